from itertools import combinations

import numpy as np
import pytest
from known_answers import davis_pairs
from samples import YES_NO, blocks, two_camps, typed
from scipy.stats import binom, hypergeom

import bilink
from bilink import Bipartite, pair_tests, project

MIXTURE = "hypergeometric-binomial"


def plain_mixture(codes, opposed, preferences="agent", presence="random"):
    """[sign, pair, (observed, expected, p)], one pair at a time."""
    n = codes.shape[1]
    counts = np.array([[(row == k).sum() for k in (1, 2, 3)] for row in codes])
    if preferences == "population":
        counts = np.tile(counts.sum(0), (len(codes), 1))
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    results = []
    for matches in ([(1, 1), (2, 2), (3, 3)], opposed + [(b, a) for a, b in opposed]):
        results.append([])
        for i, j in combinations(range(len(codes)), 2):
            y = sum(((codes[i] == a) & (codes[j] == b)).sum() for a, b in matches)
            p = min(1, sum(shares[i, a - 1] * shares[j, b - 1] for a, b in matches))
            x = np.arange(n + 1)
            mass = hypergeom.pmf(x, n, (codes[i] > 0).sum(), (codes[j] > 0).sum())
            if presence == "given":
                mass = x == (codes[i] * codes[j] > 0).sum()
            results[-1].append((y, p * mass @ x, mass @ binom.sf(y - 1, x, p)))
    return np.array(results)


@pytest.mark.parametrize("preferences", ["agent", "population"])
@pytest.mark.parametrize("presence", ["random", "given"])
@pytest.mark.parametrize(
    ("opposing", "opposed"), [(YES_NO, [(1, 2)]), ("any", [(1, 2), (1, 3), (2, 3)])]
)
def test_mixture_against_scipy(preferences, presence, opposing, opposed):
    codes = two_camps(1, 8)
    codes[3] = 0
    options = {"preferences": preferences, "presence": presence}
    tests = pair_tests(typed(codes), MIXTURE, opposing=opposing, **options)
    found = np.stack([tests.observed, tests.expected, 10**tests.log10_p], axis=2)
    np.testing.assert_allclose(found, plain_mixture(codes, opposed, **options), rtol=1e-10)


@pytest.mark.parametrize(
    ("combine", "rule"),
    [
        ("min", lambda p: len(p) * min(p)),
        ("mean", lambda p: 2 * np.mean(p)),
        ("max", max),
        ("raw-min", min),
        ("raw-mean", np.mean),
    ],
)
def test_per_type_against_scipy(combine, rule):
    codes = two_camps(2, 6)
    tests = pair_tests(typed(codes), "hypergeometric", opposing=YES_NO, combine=combine)
    for found, matches in zip(
        tests.log10_p, ([(1, 1), (2, 2), (3, 3)], [(1, 2), (2, 1)]), strict=True
    ):
        for log10_p, (i, j) in zip(found, combinations(codes, 2), strict=True):
            sides = [(i == a, j == b) for a, b in matches]
            p = [hypergeom.sf((a & b).sum() - 1, len(a), a.sum(), b.sum()) for a, b in sides]
            assert 10**log10_p == pytest.approx(min(1, rule(p)), rel=1e-10)


def test_strata_are_tested_apart_and_corrected():
    codes = two_camps(3, 10)
    degree = (codes > 0).sum(0)
    parts = [
        pair_tests(typed(codes[:, degree == value]), MIXTURE, opposing=YES_NO).log10_p
        for value in np.unique(degree)
    ]
    found = pair_tests(typed(codes), MIXTURE, opposing=YES_NO, strata="degree")
    wanted = np.minimum(np.min(parts, axis=0) + np.log10(len(parts)), 0)
    np.testing.assert_allclose(found.log10_p, wanted, atol=1e-12)


def test_strata_remove_links_made_by_popular_events():
    chance = np.repeat([0.9, 0.05], 150)
    data = Bipartite.from_matrix(np.random.default_rng(0).random((30, 300)) < chance)
    assert len(project(data, "hypergeometric").edges) == 435
    assert project(data, "hypergeometric", strata=2).edges.empty


@pytest.mark.parametrize("null", ["hypergeometric", MIXTURE])
def test_davis_against_backbone(null):
    tests = pair_tests(bilink.datasets.davis(), null, signed=True)
    for row, tail in enumerate(("upper", "lower")):
        wanted = davis_pairs()[f"hypergeometric_{tail}"]
        np.testing.assert_allclose(10 ** tests.log10_p[row], wanted, rtol=1e-12)


def test_lower_tail_of_the_paper():
    matrix = np.zeros((2, 100))
    matrix[0, :30] = matrix[1, 28:68] = 1
    lower = (
        pair_tests(Bipartite.from_matrix(matrix), "hypergeometric", signed=True).to_frame().loc[1]
    )
    assert (lower.sign, lower.observed, lower.expected) == (-1, 2, 12)
    assert lower.p_value == pytest.approx(2.914e-6, rel=2e-4)


def test_pairs_with_no_overlap_are_tested():
    signs = project(blocks(3, 40), "hypergeometric", signed=True).edges.sign
    assert ((signs > 0).sum(), (signs < 0).sum()) == (6, 9)


def test_sparse_counting_matches_matrix_products():
    rng = np.random.default_rng(4)
    codes = rng.integers(1, 4, (700, 4000)) * (rng.random((700, 4000)) < 0.01)
    layers = [(codes == k).astype(np.float32) for k in (1, 2, 3)]
    opposed = layers[0] @ layers[1].T
    wanted = np.array([sum(x @ x.T for x in layers), opposed + opposed.T])
    found = pair_tests(typed(codes), MIXTURE, opposing=YES_NO).observed
    np.testing.assert_array_equal(found, wanted[:, *np.triu_indices(700, 1)])


@pytest.mark.parametrize(
    ("before", "shape", "figures", "smallest"),
    [
        ("2008-12-24", (141, 474), (4560, 600, 0, 108_661, 0), -89.8126),
        ("2012-11-15", (151, 6759), (5925, 2546, 20, 265_648, 15_449), -810.5742),
    ],
)
def test_seimas(seimas, before, shape, figures, smallest):
    data = seimas.data
    data = data.select(
        events=data.events[data.times < before], min_agents_per_event=71, min_events_per_agent=1
    )
    net = project(data, MIXTURE, opposing=YES_NO)
    edges, balance = net.edges, net.balance()
    assert data.shape == shape
    counts = (edges.sign > 0).sum(), (edges.sign < 0).sum(), edges.ambivalent.sum()
    assert (*counts, balance.triangles, balance.unstable) == figures
    assert edges.log10_p.min() == pytest.approx(smallest, abs=5e-5)
