"""From a table, a DataFrame or an array file to a `Target`."""
