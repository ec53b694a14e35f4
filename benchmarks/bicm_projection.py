"""The exact BiCM projection, fit included, against the bicm package; one thread each.

Needs `pip install bicm==3.4.0`.
"""

import contextlib
import io
import warnings

import bicm
from common import best_time, print_row, workloads
from threadpoolctl import threadpool_limits

import bilink

CASES = [
    (140, 330, 0.6, "poisson"),
    (150, 1200, 0.2, "poisson"),
    (1000, 1700, 0.06, "poisson"),
    (3100, 253, 0.1, "poisson"),
    (140, 330, 0.6, "poibin"),
]


def theirs(matrix, method):
    quiet = io.StringIO()
    with (
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
        warnings.catch_warnings(action="ignore"),
    ):
        graph = bicm.BipartiteGraph(biadjacency=matrix)
        graph.compute_projection(approx_method=method, threads_num=1, progress_bar=True)


def ours(matrix, function, **options):
    function(bilink.Bipartite.from_matrix(matrix), "bicm", n_jobs=1, progress=False, **options)


def compare(n_agents, n_events, density, method):
    matrix = workloads.binary(n_agents, n_events, density)
    theirs(matrix[:20], method)
    peer = best_time(
        lambda: theirs(matrix, method),
        3 if n_agents < 200 and method == "poisson" else 1,
        warm=False,
    )
    times = [
        best_time(lambda: ours(matrix, bilink.project)),
        best_time(lambda: ours(matrix, bilink.project, alpha=0.05, correction="bh")),
        best_time(lambda: ours(matrix, bilink.pair_tests)),
    ]
    cells = [f"{seconds:.3g} ({peer / seconds:,.0f}x)" for seconds in times]
    print_row(f"{n_agents:,} x {n_events:,}, {density}", method, peer, *cells)


if __name__ == "__main__":
    print_row("matrix, density", "bicm's method", "bicm, s", "project", "project, BH", "pair_tests")
    with threadpool_limits(1):
        for case in CASES:
            compare(*case)
