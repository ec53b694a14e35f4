"""What the benchmarks share: their inputs, a timer and the table they print."""

import os
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("BILINK_SHARED", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data"
sys.path += [str(SHARED / "tools"), str(Path(__file__).parents[1] / "tests")]

import dependent  # noqa: E402
import planted  # noqa: E402
import scipy_baseline  # noqa: E402
import workloads  # noqa: E402

__all__ = [
    "DATA",
    "baseline_seconds",
    "best_time",
    "dependent",
    "planted",
    "print_header",
    "print_row",
    "workloads",
]


def best_time(function, repeats=3, warm=True):
    """The shortest wall time of `function()` in seconds, after one untimed call if `warm`."""
    if warm:
        function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def baseline_seconds(repeats=2):
    """The SciPy baseline's time on the market workload."""
    codes = workloads.market()
    return best_time(lambda: scipy_baseline.signed_pvalues(codes), repeats, warm=False)


def print_row(*cells):
    """Print one row of a Markdown table."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*names):
    """Begin a Markdown table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
