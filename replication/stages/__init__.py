"""The DVC stages, one per module. Each module's `main` is the stage's entry point.

A stage that writes a directory of `results` also has `recompute_results`, through which notebooks compute the same
files for other parameters.
"""
