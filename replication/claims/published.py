"""The numbers that the two sources, and the forecasters they are compared with, published."""

QELM_QUBITS = 5
QELM_OBSERVABLES = 33
QELM_R2 = 1.0000
QELM_MSE = 1.773e-6
QELM_SWEEP = {"weak": (0.799, 0.8, 0.995, 0.964), "strong": (0.8, 1.0, 0.993, 0.833)}
"""Test R² at 1 to 4 uploads, for reservoir times 0.15 (weak) and 0.6 (strong)."""

EMBEDDED_STATES = 49
CHAIN_RMSE = {
    (5, 1): (0.437, 0.072),
    (5, 2): (0.106, 0.036),
    (5, 3): (0.060, 0.038),
    (9, 1): (0.149, 0.101),
    (9, 2): (0.038, 0.028),
    (9, 3): (0.045, 0.034),
}
"""Table 1: (nodes, chain multiple) -> (RMSE, its printed ±)."""

FORECAST_GAP = 20.0
MOST_CORRELATED = {
    "OH": 0.204, "FL": 0.163, "NV": 0.178, "NH": 0.167, "PA": 0.155,
    "IA": 0.152, "MI": 0.145, "NC": 0.137, "CO": 0.130, "AZ": 0.127,
}  # fmt: skip
LEAST_CORRELATED = {
    "IL": 0.002, "NE": 0.004, "AL": 0.005, "OK": 0.006, "CA": 0.008,
    "WV": 0.008, "DE": 0.008, "OR": 0.009, "ID": 0.015, "AR": 0.016,
}  # fmt: skip
"""The two halves of Table 2."""

TIPPING_POINTS = ("FL", "PA", "MI", "NC", "VA", "CO", "OH", "WI", "MN", "NV")
"""FiveThirtyEight's ten likeliest tipping points on election day."""
TIPPING_POINTS_SHARED = 7

BRIER_2016 = {
    "FiveThirtyEight polls-plus": (0.0664, 0.0928),
    "FiveThirtyEight polls-only": (0.0672, 0.0936),
    "Princeton": (0.0744, 0.1169),
    "PredictWise": (0.0783, 0.1276),
    "New York Times": (0.0801, 0.1208),
    "Daily Kos": (0.0864, 0.1439),
    "HuffPost": (0.0892, 0.1505),
}
"""BuzzFeed News's scores of the November 7 state forecasts: flat, then weighted by electors."""
