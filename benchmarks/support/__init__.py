"""Timing, test problems and peers that the benchmarks share."""
