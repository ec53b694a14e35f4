"""Fits against bicm 3.4 and wbnm 0.1, warm and on one thread: python benchmarks/fits.py [MODEL]...

Needs `pip install bicm==3.4.* wbnm==0.1.*`. Every tool starts from the same plain matrix, without
empty lines, which wbnm cannot fit. A peer's time is that of its fastest method that meets the
totals to 1e-4; bilink meets them to 1e-9.
"""

import contextlib
import io
import sys
import tracemalloc
import warnings
from functools import partial

import bicm
import numpy as np
import pandas as pd
import torch
import wbnm
from common import DATA, best_time, print_row, workloads
from scipy import sparse
from threadpoolctl import threadpool_limits

import bilink

# Left out for taking far longer than these: wbnm's coordinate method, and bicm's two Newton
# methods on continuous weights.
BICM_METHODS = {
    "bicm": ["newton", "quasinewton", "fixed-point"],
    "biwcm": ["newton", "quasinewton", "fixed-point"],
    "biwcm-continuous": ["fixed-point"],
}
BICM_NAMES = {"bicm": "bicm", "biwcm": "biwcm_d", "biwcm-continuous": "biwcm_c"}
WBNM_MODELS = {"bicm": wbnm.BiCM, "biwcm": wbnm.BiWCM, "biecm": wbnm.BiECM}


def sparse_binary(n_agents, n_events, n_links, seed=0):
    """Links drawn in proportion to lognormal fitnesses."""
    rng = np.random.default_rng(seed)
    fitnesses = rng.lognormal(size=n_agents), rng.lognormal(size=n_events)
    ends = tuple(rng.choice(len(f), n_links, p=f / f.sum()) for f in fitnesses)
    return sparse.csr_array((np.ones(n_links, bool), ends), (n_agents, n_events)).astype(np.int8)


def ours(matrix, model):
    kind = "binary" if model == "bicm" else "weighted"
    return bilink.fit(bilink.Bipartite.from_matrix(matrix, kind=kind), model)


def with_bicm(matrix, model, method):
    graph = bicm.BipartiteGraph(sparse.csr_matrix(matrix) if sparse.issparse(matrix) else matrix)
    graph.solve_tool(method=method, model=BICM_NAMES[model], print_error=False)
    return graph


def with_wbnm(matrix, model, method):
    return WBNM_MODELS[model](matrix).solve(method=method, max_iter=1500)


def error_of(fitted, matrix):
    """A peer's largest relative error over the row and column sums."""
    if sparse.issparse(matrix):  # too large to expand: go by the distinct fitnesses
        (x, rows), (y, columns) = (
            np.unique([fitness[node] for node in range(len(fitness))], return_inverse=True)
            for fitness in fitted.get_bicm_fitnesses()
        )
        chances = 1 - 1 / (1 + np.outer(x, y))
        sums = (np.bincount(rows) @ chances)[columns], (chances @ np.bincount(columns))[rows]
    else:
        is_bicm = isinstance(fitted, bicm.BipartiteGraph)
        expected = fitted.get_bicm_matrix() if is_bicm else fitted.expected_matrix().numpy()
        sums = expected.sum(axis=0), expected.sum(axis=1)
    return max(np.abs(sums[axis] / matrix.sum(axis=axis) - 1).max() for axis in (0, 1))


def fastest_peer(matrix, model):
    """Its time, its name and its error."""
    peers = {f"bicm {m}": partial(with_bicm, matrix, model, m) for m in BICM_METHODS.get(model, [])}
    if model in WBNM_MODELS and not sparse.issparse(matrix):
        for method in "fixed-point", "quasi-newton":
            peers[f"wbnm {method}"] = partial(with_wbnm, matrix, model, method)
    results = []
    for name, run in peers.items():
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(np.linalg.LinAlgError):
            error = error_of(run(), matrix)
            if error < 1e-4:
                seconds = best_time(run, 1, warm=False)
                if seconds < 0.2:
                    seconds = min(seconds, best_time(run, 14, warm=False))
                results.append((seconds, name, error))
    return min(results)


def cases():
    for size in (140, 330, 0.6), (150, 1200, 0.2), (1000, 1700, 0.06), (3100, 253, 0.1):
        yield "bicm", "{} x {}, density {}".format(*size), workloads.binary(*size)
    yield "bicm", "sparse 200,000 x 20,000", sparse_binary(200_000, 20_000, 2_000_000)
    weighted = {f"150 x 1200, sigma {s}": workloads.weighted(150, 1200, 0.2, s) for s in (1, 2)}
    trade = pd.read_csv(DATA / "trade_2016" / "exports_wide.csv.gz", index_col=0)
    weighted["trade 2016"] = trade.to_numpy(float)
    for model in "biwcm", "biwcm-continuous", "biecm":
        for label, matrix in weighted.items():
            yield model, label, matrix


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6)


def main(models):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    header = "model, input, bilink (ms), residual, peak (MB), fastest peer, peer (ms), error, ratio"
    print_row(*header.split(", "))
    print_row(*["---"] * 9)
    for model, label, matrix in cases():
        if models and model not in models:
            continue
        matrix = matrix[matrix.sum(axis=1) > 0][:, matrix.sum(axis=0) > 0]
        run = partial(ours, matrix, model)
        seconds = best_time(run, 15)
        peer_seconds, peer, error = fastest_peer(matrix, model)
        print_row(
            model,
            label,
            1e3 * seconds,
            f"{run().residual:.0e}",
            peak_megabytes(run),
            peer,
            f"{1e3 * peer_seconds:,.1f}",
            f"{error:.0e}",
            f"{peer_seconds / seconds:.1f}x",
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
