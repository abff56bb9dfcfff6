"""Exhibits that read `results/election`: the runs in params.yaml."""
