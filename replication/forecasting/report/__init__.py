"""The outputs of a `Forecast`: tables, text and the HTML page."""
