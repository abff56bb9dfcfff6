"""Timing of competing implementations, and the rows of a benchmark's table."""

import time
from collections.abc import Callable


def measure_best_times(
    *functions: Callable[[], object],
    rounds: int = 3,
    min_seconds: float = 0.2,
    clock: Callable[[], float] = time.process_time,
) -> list[float]:
    """Return each function's shortest call, by default in CPU seconds.

    The functions alternate, so that they run under the same load. In each round a function repeats for `min_seconds`.
    """
    best_times = [float("inf")] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            deadline = clock() + min_seconds
            while (start := clock()) < deadline:
                function()
                best_times[index] = min(best_times[index], clock() - start)
    return best_times


def time_call[Result](function: Callable[..., Result], **arguments: object) -> tuple[float, Result]:
    """Return the CPU seconds and the result of one call."""
    start = time.process_time()
    result = function(**arguments)
    return time.process_time() - start, result


def make_row(case: str, seconds: float, peer: str, peer_seconds: float) -> dict[str, object]:
    """Return the standard columns of a benchmark's table."""
    ratio = peer_seconds / seconds
    return {"case": case, "ours_seconds": seconds, "peer": peer, "peer_seconds": peer_seconds, "ratio": ratio}
