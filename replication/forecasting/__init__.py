"""Election forecasts from a user's table: `inputs` reads it, `core` simulates it, and `report` writes the results."""

from replication.forecasting.core.result import Forecast
from replication.forecasting.options import Options
from replication.forecasting.report.output import save
from replication.forecasting.run import forecast

__all__ = ["Forecast", "Options", "forecast", "save"]
