"""The forecasting model: a `ForecastProblem` in, a `Forecast` out. It reads and writes no files."""
