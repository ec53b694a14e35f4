import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_answers import davis_bicm_chances
from model_checks import assert_additive, assert_model_meets, possible_outcomes, uneven_links
from samples import blocks
from scipy import sparse, special, stats

import bilink
from bilink import Bipartite, fit, reconstruct


def chances(cells, name="bicm"):
    return fit(Bipartite.from_matrix(cells), name).link_probabilities().to_numpy()


def overlap_tail(p, overlap):
    """The chance that the first two agents share at least this many events."""
    law = np.ones(1)
    for both in p[0] * p[1]:
        law = np.convolve(law, [1 - both, both])
    return law[overlap:].sum()


def test_davis_matches_the_published_tables():
    model = fit(bilink.datasets.davis(), "bicm")
    np.testing.assert_allclose(model.link_probabilities(), davis_bicm_chances(), atol=1e-8)
    assert round(model.log_likelihood, 1) == -128.1


@pytest.mark.parametrize(
    ("name", "axis", "n_parameters"),
    [("birg", None, 1), ("bipcm", 1, 18), ("bipcm-events", 0, 14)],
)
def test_partial_models_spread_links_evenly(name, axis, n_parameters):
    data = bilink.datasets.davis()
    cells, model = data.matrix.toarray(), fit(data, name)
    p = np.broadcast_to(cells.mean(axis=axis, keepdims=True), cells.shape)
    log_likelihood = stats.bernoulli.logpmf(cells, p).sum()
    np.testing.assert_allclose(model.link_probabilities(), p, rtol=1e-14)
    np.testing.assert_allclose(model.variances(), p * (1 - p), rtol=1e-14)
    assert model.aic == pytest.approx(2 * n_parameters - 2 * log_likelihood)


def test_bicm_has_the_maximum_entropy_form():
    assert_additive(special.logit(chances(np.random.default_rng(0).random((30, 40)) < 0.4)))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_full_row(form):
    p = chances(form(np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]])))
    assert (p[0] == 1).all()
    assert overlap_tail(p, 2) == pytest.approx(0.6875)


def test_full_column():
    assert overlap_tail(chances([[1, 1, 0], [1, 0, 1]]), 1) == pytest.approx(1)


@pytest.mark.parametrize(
    "cells", [np.tril(np.ones((4, 4))), np.tril(np.ones((300, 300))), np.ones((2, 3)), [[0, 0]]]
)
def test_degrees_that_allow_one_matrix_give_it_exactly(cells):
    model = fit(Bipartite.from_matrix(cells), "bicm")
    assert np.array_equal(model.link_probabilities(), cells)
    assert np.array_equal(model.sample().matrix.toarray(), cells)
    assert (model.log_likelihood, model.variances().to_numpy().max()) == (0, 0)


def test_forced_cells_with_no_full_line():
    p = chances([[1, 1, 1, 0], [1, 1, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]])
    assert (p[:2, :2] == 1).all()
    assert (p[2:, 2:] == 0).all()
    np.testing.assert_allclose([p[:2, 2:], p[2:, :2]], 0.5, rtol=1e-9)


def test_two_blocks():
    assert overlap_tail(chances(blocks(3, 40).matrix), 40) == pytest.approx(1.3118e-6, rel=1e-4)


def test_two_rare_agents_that_share_one_of_many_like_events():
    cells = np.kron(np.eye(200), np.ones((2, 1)))
    assert overlap_tail(chances(cells), 1) == pytest.approx(1 - (1 - 200.0**-2) ** 200)


@given(st.integers(0, 10**6))
def test_forced_cells_are_those_of_a_linear_programme(seed):
    cells = uneven_links(seed)
    model = fit(Bipartite.from_matrix(cells), "bicm")
    p, possible = model.link_probabilities().to_numpy(), possible_outcomes(cells, 1)
    assert_model_meets(model)
    assert np.array_equal(p < 1, possible[..., 0])
    assert np.array_equal(p > 0, possible[..., 1])


def test_degrees_alone_are_accepted_exactly_when_a_matrix_has_them():
    matrices = np.array(list(product((0, 1), repeat=9))).reshape(-1, 3, 3)
    real = {(tuple(cells.sum(1)), tuple(cells.sum(0))): cells for cells in matrices}
    for agents, events in product(product(range(4), repeat=3), repeat=2):
        if sum(agents) != sum(events) or agents[0] < agents[1]:
            continue
        if (agents, events) in real:
            model = reconstruct(agents, events, model="bicm")
            cells, p = real[agents, events], model.link_probabilities()
            assert np.array_equal(p, chances(cells))
            assert model.log_likelihood == pytest.approx(np.log(np.where(cells, p, 1 - p)).sum())
        else:
            with pytest.raises(ValueError, match="No matrix has these degrees"):
                reconstruct(agents, events, model="bicm")


def test_large_sparse_data_stay_sparse():
    rng, shape = np.random.default_rng(0), (100_000, 20_000)
    ends = tuple((n * rng.random(300_000) ** 2).astype(int) for n in shape)
    data = Bipartite.from_matrix(sparse.csr_array((np.ones(300_000, bool), ends), shape))
    fit(blocks(2, 2), "bicm").sample()  # compiling is not part of the measure
    tracemalloc.start()
    model = fit(data, "bicm")
    sample, cells, totals = model.sample(), model.cell_pvalues(), model.node_totals("events")
    with pytest.raises(ValueError, match=r"100,000 agents x 20,000 events would take 16 GB"):
        model.link_probabilities()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert abs(sample.n_links - data.n_links) < 5 * data.n_links**0.5
    assert len(cells) == data.n_links
    np.testing.assert_allclose(totals["expected_degree"], totals["degree"], rtol=1e-9)
