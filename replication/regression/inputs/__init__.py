"""From a table to a validated `Dataset`."""
