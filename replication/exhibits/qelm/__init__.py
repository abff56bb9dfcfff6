"""Exhibits that read `results/qelm`."""
