"""A small job from the command line, with and without cached compilation; and Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from common import best_time, print_row, workloads

import bilink

JOBS = [
    "parliament --null peers-present --opposing yes no",
    "parliament --null hypergeometric-binomial --opposing yes no",
    "parliament --null typed-bicm-present --opposing yes no",
    "davis --null bicm --signed",
    "davis --null fixed-degrees",
]


def run(arguments, cache=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)


def seconds_to_stop(work):
    """From an interrupt one second into `work` until it has stopped using the processor."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    signal.alarm(1)
    try:
        work()
    except KeyboardInterrupt:
        while True:
            stopped, used = time.perf_counter(), time.process_time()
            time.sleep(0.05)
            if time.process_time() - used < 0.005:
                return stopped - start - 1
    raise RuntimeError("The work ended before the interrupt.")


def main():
    imports = best_time(partial(run, ["-c", "import pandas, scipy.stats, numba"]), 5)
    print_row("bilink project", "first run, s", "x imports", "later runs, s", "x imports")
    for job in JOBS:
        with tempfile.TemporaryDirectory() as cache:
            command = partial(run, ["-m", "bilink", "project", *job.split()], cache)
            first, later = best_time(command, 1, warm=False), best_time(command, warm=False)
        print_row(job, first, first / imports, later, later / imports)

    codes = np.random.default_rng(0).integers(4, size=(1200, 8000))
    typed = bilink.Bipartite.from_matrix(codes, "typed", absent=[0])
    binary = bilink.Bipartite.from_matrix(workloads.binary(1000, 1700, 0.06))
    print_row("Ctrl-C during", "seconds to stop")
    for null, data, options in (
        ("peers-present", typed, {}),
        ("hypergeometric-binomial", typed, {}),
        ("typed-bicm-present", typed, {}),
        ("fixed-degrees", binary, {"draws": 10_000}),
    ):
        work = partial(bilink.pair_tests, null=null, progress=False, **options)
        work(data.take(agents=slice(4), events=slice(50)))
        print_row(null, seconds_to_stop(partial(work, data)))


if __name__ == "__main__":
    main()
