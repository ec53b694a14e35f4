from collections import Counter
from itertools import product

import numpy as np
import pytest
from model_checks import weighted
from samples import two_camps, typed
from scipy import stats

import bilink
from bilink import MODELS, Bipartite, fit

DRAWS = 1500


def draws_of(model):
    return model.samples(DRAWS)


def assert_means(draws, mean, variance):
    errors, varies = np.abs(draws.mean(axis=0) - mean), np.asarray(variance) > 0
    assert (errors <= 4.5 * np.sqrt(variance / DRAWS) + 1e-12).all()
    assert 0.4 < np.mean(DRAWS * errors[varies] ** 2 / variance[varies]) < 2


@pytest.mark.parametrize("name", [name for name in MODELS if "typed" not in name])
def test_samples_have_the_expected_links_weights_and_variances(name):
    rng = np.random.default_rng(1)
    cells = rng.geometric(0.3, (7, 9)) * (rng.random((7, 9)) < 0.6)
    cells[0], cells[1] = cells[0] + 1, 0
    model = fit(weighted(cells), name)
    draws, link = draws_of(model), model.link_probabilities().to_numpy()
    variance = model.variances().to_numpy()
    assert_means(draws, model.expected_weights().to_numpy(), variance)
    assert draws.var(axis=0).sum() == pytest.approx(variance.sum(), rel=0.05)
    if name != "biwcm-continuous":
        assert_means(draws > 0, link, link * (1 - link))


@pytest.mark.parametrize("name", ["typed-bicm", "typed-bicm-present"])
def test_samples_have_the_expected_types(name):
    model = fit(typed(two_camps(0, 8, 12, activity=(0.6, 1))), name)
    chances = model.type_probabilities()
    assert_means(draws_of(model)[..., None] == [1, 2, 3], chances, chances * (1 - chances))


def test_whole_matrices_come_with_the_chance_of_independent_cells():
    model = fit(Bipartite.from_matrix([[1, 1, 0], [0, 0, 1]]), "bicm")
    p = model.link_probabilities().to_numpy().ravel()
    counts = Counter(map(tuple, draws_of(model).reshape(DRAWS, -1)))
    matrices = list(product((0, 1), repeat=6))
    expected = DRAWS * np.where(matrices, p, 1 - p).prod(axis=1)
    assert stats.chisquare([counts[cells] for cells in matrices], expected).pvalue > 0.001


def test_samples_are_seeded_labelled_and_marked():
    data = bilink.datasets.davis().with_attributes(events={"size": range(14)})
    model = fit(data, "bicm")
    samples = [model.sample(seed) for seed in range(20)]
    assert any(np.diff(sample.matrix.indptr).min() == 0 for sample in samples)
    for sample in samples:
        assert sample.agents.equals(data.agents)
        assert sample.event_attributes.equals(data.event_attributes)
        assert sample.simulated
    assert model.sample(3).to_matrix().equals(samples[3].to_matrix())
    assert not samples[0].to_matrix().equals(samples[1].to_matrix())
    assert "simulated" in repr(fit(samples[0], "bicm"))
