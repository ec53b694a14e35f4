"""Each default report, as a whole command, against the SciPy baseline on the market workload.

With --against PYTHON, each is also run by the bilink of that interpreter, straight afterwards.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import baseline_seconds, print_row

from bilink.notebooks.reports.catalogue import REPORTS


def seconds(python: str, name: str, page: Path) -> tuple[float, float]:
    """The time on the clock, and the CPU time of the command and its kernel."""
    command = [python, "-m", "bilink", "report", name, "-o", str(page)]
    before = os.times()
    subprocess.run(command, check=True, capture_output=True, cwd=page.parent)
    _, _, user, system, clock = (now - then for now, then in zip(os.times(), before, strict=True))
    return clock, user + system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=REPORTS)
    parser.add_argument("--against", metavar="PYTHON")
    asked = parser.parse_args()
    if asked.against:
        print_row("report", "seconds", "CPU seconds", "the other's", "its CPU seconds", "MB")
    else:
        baseline = baseline_seconds()
        print_row("report", "seconds", "CPU seconds", "times the baseline (at most 5)", "MB")
    print_row(*["---"] * (6 if asked.against else 5))
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.names:
            page = Path(folder, f"{name}.html")
            ours = seconds(sys.executable, name, page)
            size = page.stat().st_size / 1e6
            rest = seconds(asked.against, name, page) if asked.against else [ours[0] / baseline]
            print_row(name, *ours, *rest, size)
