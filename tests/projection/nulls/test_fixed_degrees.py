"""The computed tails of the null "fixed-degrees"."""

import pickle

import numpy as np
import pytest
from fixed_checks import listed_tails, tails_with_two_at_each_event, two_at_each_event
from hypothesis import given
from hypothesis import strategies as st
from model_checks import uneven_links
from samples import blocks, two_camps
from scipy import stats

import bilink
from bilink import Bipartite, pair_detail, pair_tests, project

NULL = "fixed-degrees"


def computed(matrix, **options):
    return pair_tests(Bipartite.from_matrix(matrix), NULL, signed=True, **options)


def uneven(seed, shape, spread=1.0):
    rng = np.random.default_rng(seed)
    fitness = spread * (rng.normal(size=(shape[0], 1)) + rng.normal(size=shape[1]))
    return (fitness + rng.logistic(size=shape) > 0).astype(int)


@given(st.integers(0, 10**6))
def test_tiny_matrices_get_the_tails_of_every_matrix_with_their_degrees(seed):
    for matrix in uneven_links(seed, 7), uneven(seed, (5, 5), 0.5):
        if len(matrix) > 1:
            tests, (tails, means) = computed(matrix), listed_tails(matrix)
            np.testing.assert_allclose(10**tests.log10_p, tails, rtol=1e-9)
            np.testing.assert_allclose(tests.expected[0], means, atol=1e-9)


@pytest.mark.parametrize(
    "degrees", [[40] * 12, [30] * 40, [80, 50] + [20] * 30, [5, 5] + [3] * 100, [1, 1] + [2] * 99]
)
def test_tails_of_any_depth_are_just_above_the_exact_ones(degrees):
    exact, top = tails_with_two_at_each_event(degrees), min(degrees[:2])
    for shared in {0, 1, top // 4, top // 2, top - 1, top}:
        error = computed(two_at_each_event(degrees, shared)).log10_p[:, 0] - exact[:, shared]
        assert (abs(error) < 0.1).all()
        assert (error[exact[:, shared] < -1] > 0).all()


def test_two_blocks_reach_the_end_of_the_range_far_below_the_smallest_float():
    # Four agents, two at each event: k events pair 0 with 1, as many pair 2 with 3, and so on.
    k = np.arange(601)
    ways = 2 * stats.binom.logpmf(k, 600, 0.5)
    ways += stats.binom.logpmf(600 - k, 2 * (600 - k), 0.5) + 2 * (600 - k) * np.log(2)
    wanted = (ways[-1] - np.logaddexp.reduce(ways)) / np.log(10)
    assert wanted < -500
    assert pair_tests(blocks(2, 600), NULL).log10_p[0, 0] == pytest.approx(wanted)
    signs = project(blocks(3, 40), NULL, signed=True).edges["sign"]
    assert signs.value_counts().to_dict() == {-1: 9, 1: 6}


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (bilink.datasets.davis().matrix.toarray(), "were computed by a saddlepoint"),
        (two_camps(0, 30, 60) == 1, "were computed by a saddlepoint"),
        (two_camps(1, 7, 60, activity=(0.6, 1)) == 1, "were estimated by curveball"),
    ],
)
def test_both_tails_agree_with_sampling(matrix, words):
    tests, sampled = computed(matrix), computed(matrix, draws=20_000, seed=1)
    resolved = (sampled.log10_p < -0.5) & (sampled.log10_p > -2.3)
    error = (tests.log10_p - sampled.log10_p)[resolved]
    assert len(error) >= 5 and np.quantile(abs(error), 0.9) < 0.1
    np.testing.assert_allclose(tests.expected, sampled.expected, atol=0.07)
    assert words in tests.validate().methods()


def test_forced_cells_only_shift_overlaps_and_separate_parts_cannot_be_linked():
    large, small = uneven(0, (25, 30)), np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]] * 2)
    small[2, 1:3] = 1, 0
    joined = np.block([[np.ones((6, 30)), small], [large, np.zeros((25, 4))], [np.zeros(34)]])
    tests, (first, second) = computed(joined), np.triu_indices(32, 1)
    inside = second < 6, (first >= 6) & (second < 31)
    for pairs, part, forced in zip(inside, (small, large), (30, 0), strict=True):
        alone = computed(part)
        np.testing.assert_allclose(tests.log10_p[:, pairs], alone.log10_p, atol=2e-3)
        np.testing.assert_allclose(tests.expected[:, pairs], alone.expected + forced, atol=2e-3)
    across = ~(inside[0] | inside[1])
    assert (tests.log10_p[:, across] == 0).all()
    assert (tests.expected[:, across] == tests.observed[:, across]).all()
    assert "approximation or, in a smaller part" in tests.validate().methods()


def test_a_nested_matrix_has_no_link():
    net = project(Bipartite.from_matrix(np.tril(np.ones((9, 9)))), NULL, signed=True)
    assert net.edges.empty and "one matrix only" in net.methods()


@pytest.mark.parametrize("shape", [(30, 40), (12, 300), (150, 12)])
def test_data_with_no_structure_get_no_more_small_p_values_than_chance(shape):
    log10_p = np.array([computed(uneven(seed, shape)).log10_p for seed in range(25)])
    assert np.mean(log10_p < -2) < 0.012
    assert np.mean(log10_p.min(axis=(1, 2)) < np.log10(0.05 / log10_p[0].size)) < 0.15


@pytest.mark.parametrize("correction", ["none", "bonferroni", "bh"])
@pytest.mark.parametrize("seed", range(3))
def test_screening_loses_no_link(seed, correction):
    data = Bipartite.from_matrix(two_camps(seed, 40, 40 * 4**seed) == 1)
    direct = project(data, NULL, signed=True, correction=correction).edges
    tests = pickle.loads(pickle.dumps(pair_tests(data, NULL, signed=True, n_jobs=1)))
    assert direct.equals(tests.validate(correction=correction).edges)
    assert len(direct) or not seed


def test_a_pair_shows_its_whole_law():
    data = bilink.datasets.davis()
    detail = pair_detail(data, data.agents[0], data.agents[2], NULL, signed=True)
    for _, law in detail.distribution.groupby("sign"):
        assert law["probability"].sum() == pytest.approx(1)
        assert law["probability"] @ law["overlap"] == pytest.approx(
            detail.tests["expected"].iloc[0], abs=0.02
        )
