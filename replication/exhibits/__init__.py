"""One module for each figure or table, grouped by the results that they read. `kit` is shared."""
