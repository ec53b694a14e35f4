"""Every null and every model, on idle agents, empty strata, other row orders and short windows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_checks import assert_model_meets
from samples import YES_NO, two_camps, typed

import bilink
from bilink import MODELS, NULLS, Bipartite, fit, pair_tests, project

SEEDS = st.integers(0, 10**6)


def questions():
    """Each null on each kind of data, with each value that a menu offers for one option."""
    for name, null in NULLS.items():
        for kind in null.kinds:
            yield pytest.param(name, kind, {}, id=f"{name}-{kind}")
            for option in null.declared:
                values = option.choices if kind == "typed" or not option.typed else ()
                for value in values or (option.name == "strata") * (3, "degree"):
                    if value != option.default:
                        label = f"{name}-{kind}-{option.name}={value}"
                        yield pytest.param(name, kind, {option.name: value}, id=label)


def as_kind(codes, kind):
    if kind == "typed":
        return typed(codes)
    return Bipartite.from_matrix(codes == 1 if kind == "binary" else codes, kind)


def both_signs(kind):
    return {"opposing": YES_NO} if kind == "typed" else {"signed": True}


def awkward_codes(seed, n_agents, n_events):
    """Two agents are idle, one is seen only at the fullest event, and one event is empty."""
    rng = np.random.default_rng(seed)
    codes = two_camps(seed, n_agents, n_events, activity=(rng.uniform(0.05, 0.9), 1))
    codes[:, rng.integers(n_events)] = 0
    *idle, visitor = rng.permutation(n_agents)[:3]
    codes[[*idle, visitor]] = 0
    codes[visitor, np.count_nonzero(codes == 1, axis=0).argmax()] = 1
    return codes, idle


def p_values(data, null, options):
    """Log10 p as [sign, agent, agent]. Whatever was observed is possible, so none is infinite."""
    tests = pair_tests(data, null, **both_signs(data.kind), **options)
    assert np.isfinite(tests.log10_p).all() and (tests.log10_p <= 0).all()
    table = np.zeros((len(tests.signs), *(data.shape[0],) * 2))
    table[:, *np.triu_indices(data.shape[0], 1)] = tests.log10_p
    return table + table.mT


@pytest.mark.parametrize(("null", "kind", "options"), list(questions()))
@settings(max_examples=5)
@given(seed=SEEDS)
def test_idle_agents_get_no_link_in_any_row_order(null, kind, options, seed):
    codes, idle = awkward_codes(seed, 14, 200 if null == "direct" else 30 + seed % 50)
    data, order = as_kind(codes, kind), np.random.default_rng(seed).permutation(len(codes))
    if null == "direct":  # it refuses agents who are seldom there
        data = typed(np.where(codes.any(axis=1)[:, None], two_camps(seed, 14, 200, (0.7, 1)), 0))
    log10_p = p_values(data, null, options)
    reordered = p_values(data.take(order), null, options)
    noise = 0.04 if "draws" in NULLS[null].options else 0
    wanted = 10 ** log10_p[:, order][:, :, order]
    np.testing.assert_allclose(10**reordered, wanted, rtol=1e-6, atol=noise)
    # Where all agents are alike, an idle one does share remarkably little with the rest.
    surprising = null in ("birg", "bipcm-events")
    assert (log10_p[: 1 if surprising else 2, idle] > -1e-12).all()
    edges = project(data, null, **both_signs(kind), **options, correction="none").edges
    assert len(edges) == np.count_nonzero(np.triu(log10_p.min(axis=0) <= -2 + 1e-11, 1))


@pytest.mark.parametrize(
    ("null", "kind"),
    [
        (name, kind)
        for name, null in NULLS.items()
        if "given" in null.options
        for kind in null.kinds
    ],
)
@settings(max_examples=5)
@given(seed=SEEDS)
def test_an_idle_group_changes_no_p_value_beside_empty_blocks(null, kind, seed):
    codes, idle = awkward_codes(seed, 14, 80)
    codes[:, 30:40] = codes[:, 70:] = 0
    groups = np.array(["A", "B"] * 7)
    groups[idle] = "C"
    whole = as_kind(codes, kind).with_attributes({"group": groups})
    active, options = np.setdiff1d(range(14), idle), {"within": 10, "given": "group"}
    log10_p = p_values(whole, null, options)
    wanted = p_values(whole.take(active), null, options)
    np.testing.assert_allclose(10 ** log10_p[:, active][:, :, active], 10**wanted, rtol=1e-4)
    assert not log10_p[:, idle].any()


def test_davis_in_strata_has_no_negative_link():
    net = project(bilink.datasets.davis(), "hypergeometric-binomial", signed=True, strata=3)
    assert not (net.edges.sign < 0).any()


def suited(model, codes):
    kinds = MODELS[model].kinds
    return as_kind(codes, "weighted" if "weighted" in kinds else kinds[0])


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=10)
@given(seed=SEEDS)
def test_models_of_idle_agents_in_any_row_order(model, seed):
    codes, _ = awkward_codes(seed, 5 + seed % 20, 2 + seed % 13)
    data, order = suited(model, codes), np.random.default_rng(seed).permutation(len(codes))
    fitted = fit(data, model)
    assert_model_meets(fitted)
    pd.testing.assert_frame_equal(
        fit(data.take(order), model).node_totals(), fitted.node_totals().iloc[order], rtol=1e-7
    )
    assert fitted.sample().shape == data.shape


@pytest.fixture(scope="module")
def windows(shared, seimas):
    """Codes of a Brazilian excerpt, and of a few members of two chambers over a few votes."""
    excerpt = np.loadtxt(shared / "data/brazil/chamber_excerpt.csv", np.int8, delimiter=",")
    rng, found = np.random.default_rng(0), [excerpt, excerpt.T]
    senate = bilink.read_voteview(shared / "data/voteview/S111_votes.csv.gz").data
    for votes in (seimas.data.matrix.toarray(), senate.matrix.toarray()) * 10:
        start, length = rng.integers(votes.shape[1] - 20), rng.integers(1, 20)
        members = rng.permutation(len(votes))[: rng.integers(5, 60)]
        found.append(votes[members, start : start + length])
    return [codes for codes in found if codes.any()]


@pytest.mark.parametrize("model", MODELS)
def test_models_fit_short_real_windows(model, windows):
    for codes in windows:
        assert_model_meets(fit(suited(model, codes), model))


@pytest.mark.parametrize("null", NULLS)
def test_nulls_test_short_real_windows(null, windows):
    for codes in windows:
        for kind in NULLS[null].kinds:
            if null == "direct":
                with pytest.raises(ValueError, match="direct null"):
                    p_values(as_kind(codes, kind), null, {})
            else:
                p_values(as_kind(codes, kind), null, {})
