"""`python -m benchmarks [NAME ...]` times each benchmark beside its peer, in CPU time. Run it on an idle machine.

A benchmark is a module of this package with a function `run_benchmark() -> pandas.DataFrame`. The table's
columns include `case`, `ours_seconds`, `peer`, `peer_seconds` and `ratio`.
"""

import sys
import time
from importlib import import_module
from pkgutil import iter_modules

from threadpoolctl import threadpool_limits

import benchmarks


def run_benchmarks(names: list[str]) -> None:
    """Print the table of each named benchmark, or of all if `names` is empty."""
    modules = iter_modules(benchmarks.__path__)
    available = [module.name for module in modules if not (module.ispkg or module.name.startswith("_"))]
    if unknown := [name for name in names if name not in available]:
        sys.exit(f"error: unknown benchmark {unknown[0]!r}; expected one of {', '.join(available)}")
    for name in names or available:
        start, benchmark = time.perf_counter(), import_module(f"benchmarks.{name}")
        with threadpool_limits(1):
            table = benchmark.run_benchmark()
        print(f"## {name} ({time.perf_counter() - start:.0f} s)", end="\n\n")
        print(table.to_markdown(index=False, floatfmt=".3g"), end="\n\n", flush=True)


if __name__ == "__main__":
    run_benchmarks(sys.argv[1:])
