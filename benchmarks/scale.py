"""Large simulated data: python benchmarks/scale.py [sparse | typed | populations | dask] [TEXT]

Each row runs in a process of its own, whose peak memory it reports. TEXT picks some of the rows.
"""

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

MIXTURE, SIGNS = "hypergeometric-binomial", {"opposing": [(1, 2)]}


def planted_market(n_agents, n_groups=240, size=40, seed=1):
    """The market, where each of some groups follows a leader on most of 15 to 120 days."""
    rng, codes = np.random.default_rng(seed), workloads.market(n_agents, min_days=1, seed=seed)
    for members in rng.permutation(n_agents)[: n_groups * size].reshape(n_groups, size):
        leader = rng.integers(1, 4, 253) * (rng.random(253) < rng.uniform(15, 120) / 253)
        codes[members] = np.where(rng.random((size, 253)) < 0.7, leader, codes[members])
    return codes


def planted_sparse(n_agents, n_events, n_links, seed=1):
    """One agent in a hundred is in a group of 10, which joins most of 12 events. Three events draw
    1% of the agents each, and three agents join 5% of the events."""
    rng = np.random.default_rng(seed)
    members = rng.permutation(n_agents)[: n_agents // 100].reshape(-1, 10, 1)
    shared = rng.integers(n_events, size=(len(members), 1, 12))
    groups = np.array(np.broadcast_arrays(members, shared)).reshape(2, -1)
    ends = [workloads.sparse(n_agents, n_events, n_links).nonzero()]
    ends.append(groups[:, rng.random(groups.shape[1]) < 0.8])
    for agent, event in rng.integers((n_agents, n_events), size=(3, 2)):
        ends.append(np.broadcast_arrays(rng.permutation(n_agents)[: n_agents // 100], event))
        ends.append(np.broadcast_arrays(agent, rng.permutation(n_events)[: n_events // 20]))
    ends = np.hstack(ends).astype(np.int32)
    return sparse.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (n_agents, n_events))


def european_term(n_members=720, n_votes=18_000, seed=0):
    """Eight parties, each with a line on every vote, which members mostly follow if they come."""
    rng, shape = np.random.default_rng(seed), (n_members, n_votes)
    lines = rng.choice([1, 2, 3], (8, n_votes), p=[0.55, 0.38, 0.07])
    loyal = rng.random(shape) < rng.uniform(0.8, 0.98, (n_members, 1))
    codes = np.where(loyal, lines[rng.integers(8, size=n_members)], rng.integers(1, 4, shape))
    turnout = rng.uniform(0.7, 1, (n_members, 1)) * rng.uniform(0.85, 1, n_votes)
    return codes * (rng.random(shape) < turnout)


SMALL, MILLION = (100_000, 100_000, 500_000), (1_000_000, 200_000, 5_000_000)
INPUTS = {
    "100,000 x 100,000": partial(workloads.sparse, *SMALL),
    "100,000 x 100,000, planted": partial(planted_sparse, *SMALL),
    "1,000,000 x 200,000": partial(workloads.sparse, *MILLION),
    "1,000,000 x 200,000, planted": partial(planted_sparse, *MILLION),
    "term, 720 x 18,000": european_term,
    "market, 200,000 x 50": partial(workloads.market, 200_000, 50),
    "market, 48,000 x 253": partial(workloads.market, 48_000, min_days=1),
    "planted market, 48,000 x 253": partial(planted_market, 48_000),
}
TABLES = {
    "sparse": [
        (name, null, correction)
        for name in list(INPUTS)[:4]
        for null in ("A @ A.T", "bicm", MIXTURE)
        for correction in ("bonferroni", "bh")[: 1 if null == "A @ A.T" else 2]
    ],
    "typed": [
        ("term, 720 x 18,000", "typed-bicm", "bonferroni"),
        ("term, 720 x 18,000", "typed-bicm-present", "bonferroni"),
        ("market, 200,000 x 50", "typed-bicm", "bonferroni"),
        ("planted market, 48,000 x 253", "typed-bicm", "bonferroni"),
    ],
    "populations": [
        ("market, 48,000 x 253", MIXTURE, "bonferroni"),
        ("market, 48,000 x 253", MIXTURE, "none"),
        ("planted market, 48,000 x 253", MIXTURE, "bonferroni"),
        ("planted market, 48,000 x 253", MIXTURE, "bh"),
    ],
}


def seconds_of(job):
    """The best of five, or a single time if it is over a second."""
    once = best_time(job, 1, warm=False)
    return once if once > 1 else best_time(job, 5, warm=False)


def run_row(path, name, null, correction):
    matrix, cells = sparse.load_npz(path), ["", "", ""]
    if null == "A @ A.T":
        matrix = matrix.astype(np.int32)
        seconds = seconds_of(lambda: matrix @ matrix.T)
    else:
        kind, types, signs = ("typed", (1, 2, 3), SIGNS)
        if matrix.max() == 1:
            kind, types, signs = "binary", (), {"signed": True}
        data = bilink.Bipartite(matrix, *map(range, matrix.shape), kind, types)
        project = partial(bilink.project, null=null, **signs, correction=correction, progress=False)
        project(data.take(slice(2000), slice(200 if kind == "typed" else None)))  # loads the code
        nets = []
        seconds = seconds_of(lambda: nets.append(project(data)))
        cells = [correction, f"{nets[0].n_tests:.2g}", f"{len(nets[0].edges):,}"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print_row(name, null, *cells, seconds, peak)


def print_table(rows):
    print_row("data", "null", "correction", "tests", "links", "seconds", "peak GB")
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            path = Path(folder, f"{row[0]}.npz")
            if not path.exists():  # in a process of its own too: children inherit the peak
                subprocess.run([sys.executable, __file__, "save", path, row[0]], check=True)
            subprocess.run([sys.executable, __file__, "row", path, *row], check=True)


def on_dask():
    from distributed import Client

    data = bilink.Bipartite.from_matrix(planted_market(48_000), "typed", absent=[0])
    job = partial(bilink.project, data, MIXTURE, **SIGNS, progress=False)
    print_row("planted market, 48,000 x 253, on", "seconds", "client's processor seconds")
    print_row("threads", best_time(job, 1), "")
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **cluster), joblib.parallel_config(backend="dask"):
        job()
        start = time.process_time()
        seconds = best_time(job, 1, warm=False)
        print_row("Dask, 2 worker processes", seconds, time.process_time() - start)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["save", path, name]:
            cells = sparse.csr_array(INPUTS[name]()).astype(np.int8)
            sparse.save_npz(path, cells, compressed=False)
        case ["row", *row]:
            run_row(*row)
        case ["dask"]:
            on_dask()
        case [table, *texts]:
            print_table(row for row in TABLES[table] if all(t in " ".join(row) for t in texts))
        case _:
            for rows in TABLES.values():
                print_table(rows)
            on_dask()
