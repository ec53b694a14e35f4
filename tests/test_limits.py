"""Whatever would not fit is refused with its size, the limit and a way forward.

The attempts run in a process whose memory is really capped, where a missing refusal is a
MemoryError, and with the default limit.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bilink
from bilink import Bipartite, TooLargeError, datasets

ROOM = 1.5e9  # bytes, above what the imports take
MIXTURE = "hypergeometric-binomial"
N = 100_000


def scattered(kind):
    """N x N cells, with five links for each agent."""
    rng = np.random.default_rng(0)
    ends = np.divmod(np.unique(rng.integers(N * N, size=5 * N)), N)
    values = rng.integers(1, 3, len(ends[0])) if kind == "typed" else rng.random(len(ends[0]))
    labels = pd.RangeIndex(N)
    return Bipartite(sparse.csr_array((values, ends), (N, N)), labels, labels, kind, ["yes", "no"])


def long_file(path, header, rows, n_bytes):
    """A file of that size that takes little disk: only its start holds rows."""
    with path.open("wb") as file:
        file.write(header + rows * (3_000_000 // len(rows)))
        file.truncate(n_bytes)
    return path


def attempts(folder):
    """What to try, by a phrase from the way forward that its refusal must give."""
    from bilink import widgets
    from bilink.notebooks.runner import run_report

    binary, typed, weighted = map(scattered, ("binary", "typed", "weighted"))
    model, karate, path = bilink.fit(binary, "bicm"), datasets.karate(), nx.path_graph(N + 1)
    small_model = bilink.fit(datasets.davis(), "bicm")
    crowd = Bipartite(np.ones((6000, 20), np.int8), range(6000), range(20), "typed", ["yes"])
    spells = pd.DataFrame({"agent": range(6000), "group": "A", "first": 0, "last": 19})
    votes = long_file(folder / "votes.csv", b"who,bill,vote\n", b"Ann,1,yes\n", 3 * 10**9)
    wide = long_file(folder / "wide.csv", b"who,a,b\n", b"Ann,1,0\n", 3 * 10**9)
    packed = folder / "votes.csv.gz"
    packed.write_bytes(gzip.compress(b"who,bill\n") + gzip.compress(b"Ann,1\n" * 10**6) * 500)
    totals = [np.arange(1.0, N)] * 2
    return {
        "bilink.project": [partial(bilink.pair_tests, binary, "bicm")],
        "Leave out the draws": [
            partial(bilink.pair_detail, binary, 0, 1, "fixed-degrees", draws=9)
        ],
        "data.select": [
            partial(bilink.project, typed, "direct"),
            partial(bilink.fit, weighted, "biwcm-continuous"),
            partial(bilink.reconstruct, *totals, n_links=10 * N),
            partial(widgets.MatrixView, binary),
            partial(widgets.NetworkView, path),
        ],
        "classes()": [model.link_probabilities, model.expected_weights, model.variances],
        "to_sparse()": [binary.to_matrix, weighted.rca_values],
        "scipy.sparse": [partial(Bipartite.from_matrix, np.broadcast_to(True, (N, N)))],
        "fewer values": [partial(binary.with_attributes(events={"id": range(N)}).split, "id")],
        "Split the file": [
            partial(bilink.read, votes, "who", "bill", type="vote"),
            partial(bilink.read, packed, "who", "bill"),
            partial(bilink.read_table, votes),
            partial(bilink.read_matrix, wide),
        ],
        "fewer events": [
            partial(bilink.simulate, karate, 10**9),
            partial(bilink.record_cascades, karate, 10**9),
        ],
        "subgraph": [partial(bilink.recovery_study, path), partial(widgets.InfluenceLab, path)],
        "Ask for": [
            partial(datasets.parliament, n_events=10**9),
            partial(datasets.market, n_investors=10**9),
            partial(bilink.recovery_study, karate, 10**9),
            partial(bilink.nestedness, small_model, 10**10),
        ],
        "larger step": [partial(bilink.rolling_windows, typed, N // 2, 1)],
        "rolling_project": [partial(bilink.rolling_pair_tests, crowd, MIXTURE, window=5, step=1)],
        "fewer agents": [partial(bilink.watch_list, crowd, spells)],
        "pair_detail": [partial(bilink.single_link_study, 1000)],
        "Aggregate": [partial(widgets.charts.scatter, pd.DataFrame({"x": range(N)}), "x", "x")],
        "ulimit": [
            partial(widgets.charts.degrees(datasets.davis()).save, folder / "chart.png"),
            partial(run_report, "politics", folder / "out.html"),
        ],
    }


def try_all_under_a_cap(folder):
    import resource

    import psutil

    from bilink import widgets

    planned, refusals = attempts(folder), []
    cap = int(psutil.Process().memory_info().vms + ROOM)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for advice, calls in planned.items():
        for call in calls:
            with pytest.raises(TooLargeError) as refusal:
                call()
            refusals.append([advice, str(refusal.value)])
    chart = widgets.charts.degrees(datasets.davis())._repr_mimebundle_()[0]
    explorer = widgets.ProjectionExplorer(scattered("binary"), "bicm").error
    inspector = widgets.PairInspector()._repr_mimebundle_()[0]
    return {"refusals": refusals, "shown": [*chart, *inspector], "explorer": explorer}


@pytest.fixture(scope="module")
def capped():
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on address space")
    environment = {k: v for k, v in os.environ.items() if k != "BILINK_MEMORY_LIMIT_GB"}
    environment["MALLOC_ARENA_MAX"] = "2"  # or each thread reserves addresses of its own
    command = [sys.executable, __file__]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_refusals_give_the_size_the_limit_and_a_way_forward(capped):
    for advice, message in capped["refusals"]:
        assert advice in message
        assert re.search(r"limit is [\d,.]+|limited to \d|at most \d", message), message
        assert len(re.findall(r"\d[\d,.]*", message)) >= 2 and "e+" not in message, message


def test_widgets_and_charts_still_show_under_a_cap(capped):
    assert "100 GB; the limit is 2 GB" in capped["explorer"]
    assert {"application/vnd.vegalite.v5+json", "image/png"} <= set(capped["shown"])


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.csv.xz", "t.zip", "t.parquet", "t.xlsx"])
def test_the_limit_on_files_can_be_moved(name, tmp_path, monkeypatch):
    table, path = pd.DataFrame({"who": range(1000), "bill": 1}), tmp_path / name
    writer = {".parquet": "to_parquet", ".xlsx": "to_excel"}.get(path.suffix, "to_csv")
    getattr(table, writer)(path, index=False)
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "1e-5")
    with pytest.raises(TooLargeError, match=f"Reading {name}"):
        bilink.read(path, "who", "bill")
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.01")
    assert bilink.read(path, "who", "bill").n_links == 1000


def test_a_network_too_large_for_networkx_can_still_be_saved(tmp_path, monkeypatch):
    data = datasets.parliament().data
    net = bilink.project(data, MIXTURE)
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.001")
    for too_large in net.to_networkx, data.to_frame:
        with pytest.raises(TooLargeError, match=r"the limit is 0\.001 GB\. Use"):
            too_large()
    net.save(tmp_path / "net.graphml")
    assert nx.read_graphml(tmp_path / "net.graphml").number_of_edges() == len(net.edges)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(try_all_under_a_cap(Path(scratch))))
