"""Exhibits that read `results/studies`: the recorded studies, one directory each."""
