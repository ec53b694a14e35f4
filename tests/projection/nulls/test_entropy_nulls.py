from itertools import combinations, product

import numpy as np
import pytest
from known_answers import davis_pairs
from samples import YES_NO, blocks, two_camps, typed
from scipy import sparse

import bilink
from bilink import Bipartite, fit, pair_tests, project


def first_pair(matrix, null="bicm"):
    return pair_tests(Bipartite.from_matrix(matrix), null).to_frame().loc[0]


@pytest.mark.parametrize("null", ["birg", "bipcm", "bipcm-events", "bicm"])
def test_binary_tails_by_enumeration(null):
    matrix = np.array(
        [[1, 1, 0, 1, 0], [1, 0, 0, 1, 0], [0, 1, 1, 0, 0], [1, 1, 1, 0, 1], [1, 0, 1, 0, 0]]
    )
    data = Bipartite.from_matrix(matrix)
    chance = fit(data, null).link_probabilities().to_numpy()
    rows = np.array(list(product([0, 1], repeat=5)))
    weight = np.where(rows[:, None], chance, 1 - chance).prod(axis=2)
    overlap = rows @ rows.T
    tests = pair_tests(data, null, signed=True)
    for pair, (i, j) in enumerate(combinations(range(5), 2)):
        joint, seen = np.outer(weight[:, i], weight[:, j]), matrix[i] @ matrix[j]
        wanted = joint[overlap >= seen].sum(), joint[overlap <= seen].sum()
        np.testing.assert_allclose(10 ** tests.log10_p[:, pair], wanted, rtol=1e-11)
        np.testing.assert_allclose(tests.expected[:, pair], (joint * overlap).sum(), rtol=1e-11)


@pytest.mark.parametrize("null", ["typed-bicm", "typed-bicm-present"])
def test_typed_tails_by_enumeration(null):
    codes = np.array([[1, 2, 1, 0], [2, 1, 1, 2], [1, 0, 2, 1], [0, 2, 2, 1], [2, 1, 0, 2]])
    data = typed(codes, ("yes", "no"))
    chance = fit(data, null).type_probabilities()
    chance = np.dstack([1 - chance.sum(axis=2), chance])
    rows = np.array(list(product(range(3), repeat=4)))
    weight = chance[:, np.arange(4), rows].prod(axis=2)
    tests = pair_tests(data, null, opposing=YES_NO)
    for row, match in enumerate((lambda a, b: (a == b) & (a > 0), lambda a, b: a * b == 2)):
        count = match(rows[:, None], rows).sum(axis=2)
        for pair, (i, j) in enumerate(combinations(range(5), 2)):
            wanted = np.outer(weight[i], weight[j])[count >= match(codes[i], codes[j]).sum()].sum()
            assert 10 ** tests.log10_p[row, pair] == pytest.approx(wanted, rel=1e-10)


def test_remembered_tails_equal_plain_convolution():
    matrix = (two_camps(5, 90, 12) > 0).astype(int)
    data = Bipartite.from_matrix(matrix)
    chance = fit(data, "bicm").link_probabilities().to_numpy()
    first, second = np.triu_indices(90, 1)
    mass = np.eye(1, 13).repeat(len(first), axis=0)
    for p in (chance[first] * chance[second]).T:
        mass = mass * (1 - p[:, None]) + np.roll(mass, 1, axis=1) * p[:, None]
    seen = (matrix @ matrix.T)[first, second][:, None]
    wanted = (mass * (np.arange(13) >= seen)).sum(1), (mass * (np.arange(13) <= seen)).sum(1)
    np.testing.assert_allclose(
        10 ** pair_tests(data, "bicm", signed=True).log10_p, wanted, rtol=1e-10
    )


def test_davis_against_bicm():
    tests = pair_tests(bilink.datasets.davis(), "bicm")
    wanted = davis_pairs().bicm_upper
    np.testing.assert_allclose(10 ** tests.log10_p[0], wanted, atol=1e-8, rtol=0)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_full_row(form):
    assert first_pair(form([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]])).p_value == pytest.approx(
        0.6875
    )


def test_forced_cells_are_no_evidence():
    assert first_pair([[1, 1, 0], [1, 0, 1]]).p_value == 1
    nested = Bipartite.from_matrix(np.tril(np.ones((4, 4))))
    assert (pair_tests(nested, "bicm", signed=True).log10_p == 0).all()
    assert project(nested, "bicm", signed=True).edges.empty


def test_far_tails():
    assert pair_tests(blocks(3, 40), "bicm").to_frame().p_value[0] == pytest.approx(
        1.3118e-6, rel=1e-4
    )
    for columns, wanted in ((1500, -189.069), (3000, -376.627)):
        found = project(blocks(2, columns), "bicm").edges.log10_p
        np.testing.assert_allclose(found, [wanted] * 2, atol=5e-4)


def test_one_shared_column_among_many():
    matrix = np.vstack([np.eye(1, 200), np.eye(1, 200), np.eye(200)[1:], np.eye(200)[1:]])
    assert first_pair(matrix).p_value == pytest.approx(1 - (1 - 200**-2) ** 200)


@pytest.fixture(scope="module")
def autumn(seimas):
    data = seimas.data
    events = data.events[data.times < "2008-12-24"]
    return data.select(events=events, min_agents_per_event=71, min_events_per_agent=1)


def test_seimas_given_presence(autumn):
    signs = project(autumn, "typed-bicm-present", opposing=YES_NO).edges.sign
    assert ((signs > 0).sum(), (signs < 0).sum()) == (3389, 2352)


def test_shuffled_seimas_has_no_links_given_presence(autumn):
    shuffles = [bilink.shuffle(autumn, within="events", seed=seed) for seed in range(20)]
    empty = [project(data, "typed-bicm-present", opposing=YES_NO).edges.empty for data in shuffles]
    assert sum(empty) >= 19
    assert len(project(shuffles[0], "hypergeometric-binomial", opposing=YES_NO).edges) > 100
