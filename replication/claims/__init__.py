"""Published values, their tolerances, and the verdicts."""
