import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_checks import assert_additive, assert_model_meets, possible_outcomes
from samples import two_camps, typed

from bilink import fit

FORMS = ["typed-bicm", "typed-bicm-present"]


def outcome_chances(model):
    """No link first, then the types."""
    empty = 1 - model.link_probabilities().to_numpy()
    return np.dstack([empty, model.type_probabilities()])


def assert_exact_boundary(codes, n_types, name):
    model = fit(typed(codes, "abcdef"[:n_types]), name)
    possible = possible_outcomes(codes, n_types, presence_given=name.endswith("present"))
    chances = outcome_chances(model)
    assert_model_meets(model)
    assert np.array_equal(chances > 0, possible)
    assert np.array_equal(chances == 1, possible & (possible.sum(axis=2, keepdims=True) == 1))


def test_chances_have_the_stated_form():
    codes = np.random.default_rng(0).integers(4, size=(30, 40))
    chances = outcome_chances(fit(typed(codes), "typed-bicm"))
    for k in 1, 2, 3:
        assert_additive(np.log(chances[..., k] / chances[..., 0]))


def test_given_presence_matches_iterative_scaling():
    codes = two_camps(1, 30, 40, activity=(0.8, 1))
    seen = codes[..., None] == [1, 2, 3]
    scaled = np.repeat(codes[..., None] > 0, 3, axis=2) * 1.0
    for _ in range(500):
        for axis in 0, 1, 2:
            sums = scaled.sum(axis, keepdims=True)
            scaled *= seen.sum(axis, keepdims=True) / np.where(sums > 0, sums, 1)
    model = fit(typed(codes), "typed-bicm-present")
    np.testing.assert_allclose(model.type_probabilities(), scaled, atol=1e-9)
    assert np.array_equal(model.link_probabilities(), codes > 0)
    assert np.array_equal(model.sample().matrix.toarray() > 0, codes > 0)


def test_one_type_is_the_bicm():
    data = typed(two_camps(0) > 0, ["yes"])
    with_type, plain = fit(data, "typed-bicm"), fit(data, "bicm")
    np.testing.assert_allclose(with_type.link_probabilities("Yes "), plain.link_probabilities())
    assert with_type.aic == pytest.approx(plain.aic)


@pytest.mark.parametrize("name", FORMS)
@given(seed=st.integers(0, 10**6), n_types=st.integers(1, 5))
def test_forced_cells_are_those_of_a_linear_programme(name, seed, n_types):
    rng = np.random.default_rng(seed)
    (n, m), k = rng.integers(1, 9, 2), n_types + 1
    taste = rng.normal(size=(n, 1, k)) + rng.normal(size=(m, k)) + rng.gumbel(size=(n, m, k))
    assert_exact_boundary(taste.argmax(axis=2), n_types, name)


@pytest.mark.parametrize(
    "rows",
    [
        "02331300321 03320001210",
        "4400424014 2332423232 1330230233 4030433004 4422213211 4430414211 2422222230",
    ],
)
def test_cells_forced_only_by_several_types_together(rows):
    codes = np.array([[int(code) for code in row] for row in rows.split()])
    assert_exact_boundary(codes, 4, "typed-bicm")
    assert_exact_boundary(codes + 1, 5, "typed-bicm-present")


@pytest.mark.parametrize("name", FORMS)
def test_likelihood_and_cell_pvalues(name):
    codes = two_camps(2)
    model = fit(typed(codes), name)
    chances = outcome_chances(model)
    own = np.take_along_axis(chances, codes[..., None], axis=2)
    assert model.log_likelihood == pytest.approx(np.log(own).sum())
    cells, linked = model.cell_pvalues(), codes > 0
    assert cells["observed"].tolist() == [model.types[code - 1] for code in codes[linked]]
    np.testing.assert_allclose(cells["expected"], own[linked, 0])
    np.testing.assert_allclose(
        cells["p_value"], (chances * (chances <= own + 1e-12)).sum(2)[linked]
    )


@pytest.mark.parametrize("name", FORMS)
def test_many_types(name):
    codes = np.random.default_rng(0).integers(101, size=(25, 30))
    assert_model_meets(fit(typed(codes, range(1, 101)), name))
