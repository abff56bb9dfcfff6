"""From a `Comparison` to text, tables and a plot."""
