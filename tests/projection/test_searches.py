"""Visiting only some pairs must give the edges that testing every pair gives."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest
from samples import YES_NO, two_camps, typed
from scipy import sparse

import bilink
from bilink import Bipartite, pair_tests, project
from bilink.projection import searches
from bilink.projection.buffers import Buffers
from bilink.projection.counts import Overlap
from bilink.projection.tiles import Tile

MIXTURE = "hypergeometric-binomial"


def sparse_codes(seed, n_agents=260, n_events=500):
    """Few links, with planted groups, popular events, and busy agents who avoid each other."""
    rng = np.random.default_rng(seed)
    fitness = np.outer(rng.lognormal(size=n_agents), rng.lognormal(size=n_events))
    codes = rng.integers(1, 4, fitness.shape) * (rng.random(fitness.shape) < 0.003 * fitness)
    for size in range(2, 14):
        members, events = rng.permutation(n_agents)[:5, None], rng.permutation(n_events)[:size]
        codes[members, events] = rng.integers(1, 3, (5, 1)) * (rng.random((5, size)) < 0.9)
    codes[:, :3] = rng.random((n_agents, 3)) < [0.2, 0.5, 0.9]
    busy = rng.permutation(n_agents)[:6]
    codes[busy] = rng.integers(4, size=n_events) == np.arange(6)[:, None] % 4
    codes[busy[0] - 1] = codes[busy[1] - 1] = rng.integers(1, 4, n_events) * (codes[busy[2]] > 0)
    return codes


@pytest.fixture
def always_searching(monkeypatch):
    for name, value in {"FEWEST_PAIRS": 0, "_WALK": 1e9, "_HUB": 20, "_SHORTEST_TASK": 1e5}.items():
        monkeypatch.setattr(searches, name, value)


def assert_edges_of_all_pairs(data, null, options):
    tests, n_links = pair_tests(data, null, **options), 0
    for correction in bilink.CORRECTIONS:
        for alpha in 1e-6, 0.05, 0.6:
            found = project(data, null, **options, alpha=alpha, correction=correction, n_jobs=1)
            wanted = tests.validate(alpha, correction).edges
            pd.testing.assert_frame_equal(found.edges, wanted, check_exact=True)
            n_links += len(wanted) * (correction == "bonferroni")
    assert n_links


UNTYPED = ["hypergeometric", MIXTURE, "birg", "bipcm", "bipcm-events", "bicm", "fixed-degrees"]


@pytest.mark.parametrize(
    ("null", "options"),
    [
        *((null, {"signed": True}) for null in UNTYPED),
        (MIXTURE, {"signed": True, "strata": 3}),
        (MIXTURE, {"opposing": YES_NO}),
        (MIXTURE, {"opposing": "any", "preferences": "population"}),
        (MIXTURE, {"opposing": YES_NO, "presence": "given"}),
        ("hypergeometric", {"opposing": YES_NO}),
        ("hypergeometric", {"opposing": YES_NO, "combine": "raw-mean", "strata": 2}),
        ("typed-bicm", {"opposing": YES_NO}),
        ("typed-bicm-present", {"opposing": YES_NO}),
    ],
)
def test_sparse_search(null, options, always_searching):
    codes = sparse_codes(len(null) + len(options))
    data = Bipartite.from_matrix(codes > 0) if "signed" in options else typed(codes)
    assert_edges_of_all_pairs(data, null, options)


@pytest.mark.parametrize("opposing", [YES_NO, "any"])
@pytest.mark.parametrize(("n_agents", "n_events"), [(300, 12), (70, 150)])
def test_search_by_class(n_agents, n_events, opposing, monkeypatch):
    monkeypatch.setattr(searches, "FEWEST_PAIRS", 0)
    codes = two_camps(3, n_agents, n_events, activity=(0, 1))
    codes[:3] = np.arange(n_events) % 3 + 1
    codes[3:, : n_events // 2] *= np.random.default_rng(0).random((n_agents - 3, 1)) < 0.1
    assert_edges_of_all_pairs(typed(codes), "typed-bicm", {"opposing": opposing})


def test_long_records_taken_a_few_agents_at_a_time():
    """Against the product of the model's own chances, and the tail by convolution."""
    data = typed(two_camps(0, 40, 3000, activity=(0.3, 1)))
    chances = bilink.fit(data, "typed-bicm").type_probabilities()

    tests, (first, second) = pair_tests(data, "typed-bicm"), np.triu_indices(40, 1)
    match = (chances[first] * chances[second]).sum(axis=2)
    np.testing.assert_allclose(tests.expected[0], match.sum(axis=1), rtol=1e-9)
    for pair in np.argsort(tests.log10_p[0])[[100, 200, 300]]:
        mass = reduce(np.convolve, np.column_stack([1 - match[pair], match[pair]]))
        wanted = np.log10(mass[tests.observed[0, pair] :].sum())
        assert tests.log10_p[0, pair] == pytest.approx(wanted, rel=1e-8)


@pytest.mark.parametrize("null", [MIXTURE, "bicm"])
@pytest.mark.parametrize("correction", ["bonferroni", "bh"])
def test_a_trillion_tests_with_a_hub(null, correction):
    """Visiting every pair, or only the pairs at the hub, would take many minutes."""
    n, rng = 1_000_000, np.random.default_rng(0)
    twins = np.repeat([5, n - 5], 12), np.tile(np.arange(1, 13), 2)
    scattered = rng.integers(n, size=n), rng.integers(1, n, size=n)
    ends = np.hstack([twins, scattered])
    if correction == "bonferroni":
        ends = np.hstack([ends, (np.arange(n), np.zeros(n, int))])
    cells = sparse.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (n, n))
    net = project(Bipartite.from_matrix(cells), null, signed=True, correction=correction)
    strongest = net.edges.sort_values("log10_p").iloc[0]
    assert net.n_tests == n * (n - 1) and (strongest.source, strongest.target) == (5, n - 5)


def test_listed_pairs_are_counted_as_by_products():
    codes = np.tile(sparse_codes(0), 40)
    overlap = Overlap(typed(codes).matrix, np.array([[0, 1, 0], [0, 0, 0], [0, 0, 1]], bool))
    first, second = np.triu_indices(len(codes), 1)
    wanted = (codes == 1) @ (codes == 2).T.astype(float) + (codes == 3) @ (codes == 3).T.astype(
        float
    )
    assert not overlap.packed
    for tile in Tile.listing(first, second, len(codes)), Tile.spanning(0, len(first), len(codes)):
        assert np.array_equal(overlap(tile), wanted[first, second])


def test_memory_is_used_again_only_once_nothing_refers_to_it():
    buffers = Buffers()
    part = buffers.empty(100, float)[10:]
    address = part.ctypes.data - 80
    other = buffers.empty(100, np.int32)
    assert not np.shares_memory(part, other)
    del part
    assert buffers.empty(50, float).ctypes.data == address
