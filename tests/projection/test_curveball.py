from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from samples import blocks

import bilink
from bilink import Bipartite, pair_tests, project

NULL = "fixed-degrees"


def test_against_every_matrix_with_the_same_degrees():
    matrix = np.array([[1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [1, 0, 0, 1, 0]])
    rows = [[np.isin(range(5), c) for c in combinations(range(5), k)] for k in matrix.sum(1)]
    every = np.array([m for m in product(*rows) if (np.sum(m, 0) == matrix.sum(0)).all()], int)
    pairs = np.triu_indices(4, 1)
    overlap, seen = (every @ every.transpose(0, 2, 1))[:, *pairs], (matrix @ matrix.T)[pairs]
    tests = pair_tests(Bipartite.from_matrix(matrix), NULL, signed=True, draws=40_000)
    wanted = (overlap >= seen).mean(0), (overlap <= seen).mean(0)
    np.testing.assert_allclose(10**tests.log10_p, wanted, atol=0.01)
    np.testing.assert_allclose(tests.expected[0], overlap.mean(0), atol=0.015)


def test_davis_against_backbone(shared):
    tests = pair_tests(bilink.datasets.davis(), NULL, signed=True, draws=100_000)
    for row, tail in enumerate(("upper", "lower")):
        table = pd.read_csv(shared / f"reference/davis/backbone_fdsm_{tail}.csv", index_col=0)
        wanted = table.loc[tests.agents, tests.agents].to_numpy()[np.triu_indices(18, 1)]
        error = np.sqrt(2 * (wanted * (1 - wanted) + 1e-5) / 100_000)
        assert (abs(10 ** tests.log10_p[row] - wanted) < 4.5 * error).all()


def test_p_values_are_never_zero():
    assert pair_tests(blocks(3, 40), NULL, draws=99).to_frame().p_value.min() == pytest.approx(0.01)


def test_one_seed_gives_one_result():
    data = bilink.datasets.davis()
    one, two, other = (
        pair_tests(data, NULL, draws=5000, seed=seed, n_jobs=n_jobs).log10_p
        for seed, n_jobs in ((1, 1), (1, 2), (2, 2))
    )
    assert (one == two).all() and (one != other).any()


def test_too_few_draws_say_how_many_are_needed():
    with pytest.raises(ValueError, match="draws=1499 at least"):
        project(blocks(3, 40), NULL, draws=1498)
    assert len(project(blocks(3, 40), NULL, draws=1499).edges) == 6
    with pytest.raises(ValueError, match="draws=1499 at least"):
        pair_tests(blocks(3, 40), NULL, draws=50).validate(correction="bh")
    assert len(project(blocks(3, 40), NULL, draws=300, correction="bh").edges) == 6
