"""From a `FitResult` to files and text."""
