"""The models that keep their totals exactly."""

import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from fixed_checks import every_matrix
from hypothesis import given
from hypothesis import strategies as st
from model_checks import uneven_links, weighted
from scipy import sparse, stats

import bilink
from bilink import Bipartite, compare_models, ensemble, fit


def one_by_one_and_together(model):
    return [model.sample(seed).matrix.toarray() for seed in range(1500)], model.samples(1500)


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 500]))
def test_every_sample_has_the_totals(seed, heaviest):
    links = uneven_links(seed)
    cells = links * np.random.default_rng(seed).integers(1, heaviest + 1, links.shape)
    for name, kept, unit in ("fixed-degrees", links, None), ("fixed-totals", cells / 4, 0.25):
        model = fit(weighted(cells / 4), name, unit=unit)
        for sample, axis in product([model.sample(seed).matrix, *model.samples(2, seed)], (0, 1)):
            np.testing.assert_array_equal(sample.sum(axis=axis), kept.sum(axis=axis))


@pytest.mark.parametrize(
    "cells",
    [
        [[1, 0], [0, 1]],
        [[1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [1, 0, 0, 1, 0]],
        [[1, 1, 1, 0], [1, 1, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
        [[1, 1, 1, 1, 0], [1, 1, 1, 0, 1], [1, 1, 0, 1, 0], [1, 0, 1, 0, 0], [0, 1, 0, 0, 0]],
    ],
)
def test_all_matrices_with_the_degrees_are_equally_likely(cells):
    model, every = fit(Bipartite.from_matrix(cells), "fixed-degrees"), every_matrix(cells)
    for drawn in one_by_one_and_together(model):
        counts = Counter(matrix.tobytes() for matrix in drawn)
        assert set(counts) == {matrix.tobytes() for matrix in every}
        assert stats.chisquare(list(counts.values())).pvalue > 0.001
    np.testing.assert_allclose(model.link_probabilities(), every.mean(axis=0), atol=0.08)


def almost_nested():
    rng = np.random.default_rng(0)
    return np.subtract.outer(range(40), range(40)) + rng.logistic(size=(40, 40)) > 0


def hubs():
    cells = np.random.default_rng(0).random((150, 150)) < 0.02
    cells[:2, :70] = cells[:70, :2] = True
    return cells


@pytest.mark.parametrize("cells", [almost_nested(), hubs()])
def test_draws_forget_the_data_and_each_other_where_trades_mix_slowly(cells):
    model, start = fit(Bipartite.from_matrix(cells), "fixed-degrees"), sparse.csr_array(cells)

    def kept(data):
        return data.matrix.multiply(start).sum()

    def first_overlap(data):
        return data.matrix[[0]].multiply(data.matrix[[1]]).sum()

    for statistic in kept, first_overlap:
        chain = ensemble(model, statistic, 500).values
        fresh = [statistic(model.sample(seed)) for seed in range(200)]
        if chain.std():
            assert abs(np.corrcoef(chain[1:], chain[:-1])[0, 1]) < 0.15
            assert stats.ttest_ind(chain, fresh).pvalue > 0.001


def test_sparse_data_need_no_dense_table(monkeypatch):
    rng = np.random.default_rng(0)
    cells = sparse.random_array((20_000, 20_000), density=1e-4, random_state=rng) > 0
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.02")
    for name in "fixed-degrees", "fixed-totals":
        sample = fit(Bipartite.from_matrix(cells), name).sample().matrix
        assert (sample.sum(axis=0) == cells.sum(axis=0)).all()
        assert sample.multiply(cells).sum() < 100


@pytest.mark.parametrize(
    "cells", [[[2, 1, 0], [0, 1, 1]], [[5, 1, 0], [0, 3, 4]], [[1, 2, 50], [1, 0, 60]]]
)
def test_tables_come_with_the_chance_of_random_pairing(cells):
    model, law = fit(weighted(cells), "fixed-totals"), stats.random_table(*margins(cells))
    for drawn in one_by_one_and_together(model):
        tables, counts = np.unique(drawn, axis=0, return_counts=True)
        chances = law.pmf(tables)
        assert chances.sum() > 0.99
        assert stats.chisquare(counts, 1500 * chances / chances.sum()).pvalue > 0.001


def margins(cells):
    return np.sum(cells, axis=1), np.sum(cells, axis=0)


@pytest.mark.parametrize("scale", [1, 400])
def test_each_cell_of_a_table_is_hypergeometric(scale):
    cells = scale * np.array([[9, 0, 3, 1], [0, 2, 4, 1], [1, 3, 0, 20]])
    model, (agents, events) = fit(weighted(cells), "fixed-totals"), margins(cells)
    law = stats.hypergeom(cells.sum(), agents[:, None], events)
    np.testing.assert_allclose(model.link_probabilities(), law.sf(0))
    np.testing.assert_allclose(model.variances(), law.var())
    wanted = law.logsf(cells - 1)[cells > 0] / np.log(10)
    np.testing.assert_allclose(model.cell_pvalues()["log10_p"], wanted, atol=1e-9)


def test_an_exact_model_says_so_and_has_no_aic():
    davis = bilink.datasets.davis()
    model = fit(davis, "fixed-degrees")
    first = model.sample(3).to_matrix()
    assert pickle.loads(pickle.dumps(model)).sample(3).to_matrix().equals(first)
    assert "keeps exactly both layers' degrees" in repr(model)
    with pytest.raises(ValueError, match="no AIC"):
        compare_models(model, fit(davis, "bicm"))
