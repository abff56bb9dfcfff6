"""Candidate seasonal periods of a target along an axis, for validation to accept or reject."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replication.qelm.readout import Floats
from replication.regression.dataset import Kind

_CALENDAR_PERIODS: dict[Kind, tuple[float, ...]] = {"dates": (1, 7, 365.2425), "years": (1,)}
_HARMONICS = 3
_MAX_ROWS = 5000
"""Regressions use at most this many rows."""
_MAX_BINS = 1 << 17


def find_candidate_seasons(times: Floats, values: Floats, kind: Kind) -> list[tuple[float, ...]]:
    """Return sets of periods: the calendar periods that lower the BIC, and the periodogram's peak if it differs."""
    distinct_times = np.unique(times)
    if len(distinct_times) < 12:
        return []
    length, step = distinct_times[-1] - distinct_times[0], float(np.median(np.diff(distinct_times)))
    positions = (times - distinct_times[0]) / length
    residuals = values - np.polynomial.Polynomial.fit(positions, values, 2)(positions)
    sample = np.random.default_rng(0).permutation(len(times))[:_MAX_ROWS]

    def compute_bic(cycles: float, harmonics: int = _HARMONICS) -> float:
        """The Bayesian information criterion of a parabola plus a Fourier series with `cycles` periods."""
        phases = 2 * np.pi * cycles * positions[sample, None] * np.arange(1, harmonics + 1)
        design = np.column_stack([np.vander(positions[sample], 3), np.sin(phases), np.cos(phases)])
        errors = residuals[sample] - design @ np.linalg.lstsq(design, residuals[sample], rcond=1e-9)[0]
        floor = 1e-20 * values.var() + 1e-300
        return len(sample) * np.log(np.mean(errors**2) + floor) + design.shape[1] * np.log(len(sample))

    calendar = tuple(
        period
        for period in _CALENDAR_PERIODS.get(kind, ())
        if 2.5 * step <= period <= length / 1.4
        and min(compute_bic(length / period, 1), compute_bic(length / period)) < compute_bic(0, 0)
    )
    seasons = [calendar] if calendar else []
    peak = _find_periodogram_peak(positions, residuals, min(round(length / step) + 1, _MAX_BINS))
    if peak is None:
        return seasons
    if any(abs(peak - multiple * length / period) < 1 for period in calendar for multiple in range(1, 7)):
        return seasons
    for width in (0.3, 0.03, 0.003):
        peak = min(peak + np.linspace(-width, width, 11), key=compute_bic)
    # The peak may be a harmonic of a longer season.
    harmonic = min(
        (divisor for divisor in (1, 2, 3) if peak / divisor >= 2), key=lambda n: compute_bic(peak / n, n * _HARMONICS)
    )
    return [*seasons, (float(length * harmonic / peak),)]


def _find_periodogram_peak(positions: Floats, residuals: Floats, bins: int) -> float | None:
    """Return the cycle count, 3 or more, of the highest peak that is significant against neighbouring frequencies."""
    padding, half_window = 4, 12
    series = np.bincount(np.round(positions * (bins - 1)).astype(int), residuals, minlength=bins)
    power = abs(np.fft.rfft(series, padding * bins)) ** 2
    cycles = np.fft.rfftfreq(padding * bins) * (bins - 1)
    windows = sliding_window_view(np.pad(power[::padding], half_window, mode="reflect"), 2 * half_window + 1)
    background = np.median(windows, axis=1).repeat(padding)[: len(power)]
    # The power of noise is exponential, so the largest of many is about log2(their number) times the median.
    is_significant = (power > 2.5 * np.log2(bins) * background) & (cycles >= 3)
    return float(cycles[np.argmax(power * is_significant)]) if is_significant.any() else None
