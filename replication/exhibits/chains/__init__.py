"""Exhibits that read `results/chains`: the chain-length study."""
