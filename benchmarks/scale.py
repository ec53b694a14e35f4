"""Whole populations: time per test and peak memory, each case in a process of its own."""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from common import best_time, print_row, workloads
from scipy import sparse

import bilink

MIXTURE = {"null": "hypergeometric-binomial", "opposing": [(1, 2)]}


def planted_market(n_agents, n_groups=240, size=40, seed=1):
    """The market, where each of some groups follows a leader on most of 15 to 120 days."""
    rng, codes = np.random.default_rng(seed), workloads.market(n_agents, min_days=1, seed=seed)
    for members in rng.permutation(n_agents)[: n_groups * size].reshape(n_groups, size):
        leader = rng.integers(1, 4, 253) * (rng.random(253) < rng.uniform(15, 120) / 253)
        codes[members] = np.where(rng.random((size, 253)) < 0.7, leader, codes[members])
    return codes


def sparse_links(n_agents, n_events, n_links, seed=0):
    """Independent links with lognormal fitness on both layers."""
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=n_agents), rng.lognormal(size=n_events)
    ends = [rng.choice(len(w), int(1.1 * n_links), p=w / w.sum()) for w in weights]
    cells = rng.permutation(np.unique(ends[0] * n_events + ends[1]))[:n_links]
    return sparse.csr_array((np.ones(n_links), np.divmod(cells, n_events)), (n_agents, n_events))


ALL = tuple(c for c in bilink.CORRECTIONS if c != "none")
CASES = {
    "market 3,100": (workloads.market, MIXTURE, ALL),
    "market 48,000": (lambda: workloads.market(48_000, min_days=1), MIXTURE, (*ALL, "none")),
    "planted market 48,000": (lambda: planted_market(48_000), MIXTURE, ALL),
    "bicm 50,000 x 20,000": (lambda: sparse_links(50_000, 20_000, 10**6), {"null": "bicm"}, ALL),
    "typed-bicm 3,100": (workloads.market, MIXTURE | {"null": "typed-bicm"}, ALL[:1]),
}


def run_case(name, correction, path):
    matrix, options = sparse.load_npz(path), CASES[name][1] | {"progress": False}
    kind, types = ("typed", (1, 2, 3)) if "opposing" in options else ("binary", ())
    data = bilink.Bipartite(matrix, *map(range, matrix.shape), kind, types)
    best_time(lambda: bilink.project(data.take(agents=slice(2000)), **options), 1)
    start = time.perf_counter()
    net = bilink.project(data, **options, correction=correction)
    seconds = time.perf_counter() - start
    if seconds < 1:  # too short to time once
        seconds = best_time(lambda: bilink.project(data, **options, correction=correction), 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    per_test = 1e9 * seconds / net.n_tests
    print_row(name, correction, f"{net.n_tests:,}", f"{len(net.edges):,}", seconds, per_test, peak)


def on_dask():
    from distributed import Client

    data = bilink.Bipartite.from_matrix(planted_market(48_000), "typed", absent=[0])
    job = partial(bilink.project, data, **MIXTURE, progress=False)
    print_row("planted market 48,000 on", "seconds")
    print_row("threads", best_time(job, 1))
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **cluster), joblib.parallel_config(backend="dask"):
        print_row("Dask, 2 worker processes", best_time(job, 1))


def main():
    print_row("data", "correction", "tests", "links", "seconds", "ns per test", "peak GB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.npz")
        for name, (_, _, corrections) in CASES.items():
            subprocess.run([sys.executable, __file__, name, path], check=True)
            for correction in corrections:
                subprocess.run([sys.executable, __file__, name, correction, path], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name, path]:
            sparse.save_npz(path, sparse.csr_array(CASES[name][0]()).astype(np.int8))
        case [name, correction, path]:
            run_case(name, correction, path)
        case _:
            main()
            on_dask()
