"""Each default report, as a whole command, against the SciPy baseline on the market workload."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import baseline_seconds, best_time, print_row

from bilink.notebooks.reports.catalogue import REPORTS

if __name__ == "__main__":
    baseline = baseline_seconds()
    print_row("report", "seconds", "times the baseline (at most 5)", "MB (under 5)")
    print_row(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or REPORTS:
            page = Path(folder, f"{name}.html")
            command = [sys.executable, "-m", "bilink", "report", name, "-o", page]
            seconds = best_time(
                partial(subprocess.run, command, check=True, capture_output=True), 1
            )
            print_row(name, seconds, seconds / baseline, page.stat().st_size / 1e6)
