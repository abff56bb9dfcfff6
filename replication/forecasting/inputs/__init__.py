"""From a table to a validated `ForecastProblem`. `reading` runs the stages."""
