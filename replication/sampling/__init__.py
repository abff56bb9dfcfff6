"""Samplers of Ising problems, in dimod's sign convention: low energy is likely."""
