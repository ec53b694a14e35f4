import pickle

import numpy as np
import pandas as pd
import pytest
from model_checks import assert_model_meets, weighted
from samples import two_camps, typed

import bilink
from bilink import MODELS, Bipartite, compare_models, fit, reconstruct
from bilink.models import solver

FRAME = pd.DataFrame(
    [[5, 0, 3, 1], [0, 2, 4, 1], [1, 3, 0, 2]], index=["z", "a", "m"], columns=[9, 2, 7, 4]
)
DATA = Bipartite.from_matrix(FRAME, kind="weighted")


def suited(name, cells):
    return typed(np.minimum(cells, 3)) if "typed" in name else weighted(cells)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("cells", [[[0, 0], [0, 0]], [[2]], [[1, 0, 3]], [[2, 0], [0, 0]]])
def test_degenerate_matrices(name, cells):
    model = fit(suited(name, cells), name)
    assert_model_meets(model)
    assert model.sample().shape == np.shape(cells)
    assert len(model.cell_pvalues()) == np.count_nonzero(cells)
    assert name in repr(model)


@pytest.mark.parametrize("name", MODELS)
def test_order_of_nodes_does_not_matter(name):
    data, rng = suited(name, two_camps(3)), np.random.default_rng(0)
    moved = data.take(rng.permutation(24), rng.permutation(80))
    expected = fit(data, name).expected_weights().loc[moved.agents, moved.events]
    pd.testing.assert_frame_equal(fit(moved, name).expected_weights(), expected, rtol=1e-8)


def test_outputs_keep_labels_and_order():
    model = fit(DATA, "biecm")
    cells = model.cell_pvalues().set_index(["agent", "event"])
    assert cells["observed"].to_dict() == FRAME.stack().loc[lambda w: w > 0].to_dict()
    assert cells.at[("a", 7), "expected"] == model.expected_weights().at["a", 7]
    for layer, axis in ("agents", 1), ("events", 0):
        totals = model.node_totals(layer)
        assert totals["strength"].to_dict() == FRAME.sum(axis=axis).to_dict()
        np.testing.assert_allclose(totals["expected_strength"], FRAME.sum(axis=axis))
        np.testing.assert_allclose(totals["expected_degree"], (FRAME > 0).sum(axis=axis))
    rebuilt = reconstruct(FRAME.sum(axis=1), FRAME.sum().to_dict(), n_links=9)
    pd.testing.assert_frame_equal(rebuilt.variances(), fit(DATA, "ecapm").variances())
    assert "totals alone" in repr(rebuilt)


def test_models_are_immutable_and_can_be_pickled():
    model = fit(DATA, "bicm")
    with pytest.raises(AttributeError):
        model.residual = 0
    with pytest.raises(ValueError, match="read-only"):
        model.classes()[2][:] = 0
    table = model.link_probabilities()
    table.iloc[:] = 0
    assert pickle.loads(pickle.dumps(model)).link_probabilities().to_numpy().min() > 0


def test_an_unconverged_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_STEPS", 1)
    with pytest.raises(bilink.ConvergenceError, match="did not converge"):
        fit(DATA, "biecm")


def test_whatever_would_not_fit_in_memory_is_refused(monkeypatch):
    data = typed(two_camps(0, 40, 200))
    model = fit(data, "typed-bicm")
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.00005")
    for action in (
        model.link_probabilities,
        model.type_probabilities,
        model.expected_weights,
        model.variances,
        model.sample,
        lambda: fit(data, "typed-bicm-present"),
    ):
        with pytest.raises(ValueError, match=r"would take .* the limit is"):
            action()


def test_models_are_ranked_only_by_comparable_likelihoods():
    models = {name: fit(DATA, name) for name in MODELS if "typed" not in name}
    table = compare_models(models["bicm"], models["birg"], models["ecapm"])
    assert table["aic"].to_dict() == {name: models[name].aic for name in table.index}
    assert table["delta_aic"].tolist() == sorted(table["aic"] - table["aic"].min())
    for other in models["bicm"], models["biwcm-continuous"], fit(DATA, "biwcm", unit=0.5):
        with pytest.raises(ValueError, match="cover different things"):
            compare_models(models["biwcm"], other)
    with pytest.raises(ValueError, match="different data"):
        compare_models(models["bicm"], fit(DATA.rca(), "bicm"))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: fit(FRAME, "bicm"), "must be a Bipartite"),
        (lambda: fit(DATA, "bcim"), "one of 'birg'"),
        (lambda: fit(DATA, "typed-bicm"), "does not suit weighted data"),
        (lambda: fit(typed([[1]]), "biwcm"), "does not suit typed data"),
        (lambda: fit(DATA.take([]), "bicm"), "nothing to fit"),
        (lambda: fit(DATA, "bicm", unit=2), "does not depend on a unit"),
        (lambda: fit(DATA, "biwcm", unit=0), "positive number"),
        (lambda: fit(weighted([[1, -1]]), "biwcm"), "negative"),
        (lambda: fit(weighted([[1, np.inf]]), "biwcm"), "finite"),
        (lambda: fit(DATA, "bicm").type_probabilities(), "has no types"),
        (lambda: reconstruct([1, 2], [1, 3], n_links=2), "add up to 3 but the events' to 4"),
        (lambda: reconstruct({"a": -1, "b": 2}, [1], n_links=1), "-1 at 'a'"),
        (lambda: reconstruct([1, np.nan], [1], n_links=1), "finite numbers"),
        (lambda: reconstruct([1, "n/a"], [1], n_links=1), "'n/a' at 1"),
        (lambda: reconstruct(FRAME, [1], n_links=1), "one number per node"),
        (lambda: reconstruct([1, 1], [2]), "needs n_links"),
        (lambda: reconstruct([1, 1, 0], [2], n_links=3), "between 1 and 2"),
        (lambda: reconstruct([1, 1], [2], n_links=0), "between 1 and 2"),
        (lambda: reconstruct([1], [1], "mecapm", n_links=1), "only 'ecapm' takes n_links"),
        (lambda: reconstruct([0.5], [0.5], "mecapm"), "unit="),
        (lambda: reconstruct([3], [2, 1], "bicm"), "whole numbers up to 2"),
        (lambda: reconstruct([1], [1], "biecm"), "needs the data"),
        (lambda: reconstruct([1], [1], "bicm").cell_pvalues(), "no observed cells"),
    ],
)
def test_bad_input_names_its_cause(action, message):
    with pytest.raises((ValueError, TypeError), match=message):
        action()
