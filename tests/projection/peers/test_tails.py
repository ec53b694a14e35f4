"""The tabled saddlepoint against exact convolution, and the results' symmetries."""

import numpy as np
import pandas as pd
import pytest
from chambers import chamber
from samples import YES_NO, typed
from scipy.stats import binom

import bilink
from bilink import datasets, pair_tests, project
from bilink.projection.peers.agreement import Agreement
from bilink.projection.peers.cumulants import tabulate
from bilink.projection.peers.design import Design
from bilink.projection.peers.tails import _log_saddlepoint_tail
from bilink.projection.signs import read_signs


def exact_tail(samples, gain, step):
    """P(sum of a draw from each sample >= gain), with values rounded to multiples of `step`."""
    law, lowest = np.ones(1), 0
    for sample in samples:
        places = np.rint(sample / step).astype(int)
        law = np.convolve(law, np.bincount(places - places.min()) / len(places))
        lowest += places.min()
    return law[int(np.ceil(gain / step)) - lowest :].sum()


@pytest.mark.parametrize("n_members", [40, 400], ids=["every peer", "binned"])
@pytest.mark.parametrize("sign", [1, -1])
def test_tails_are_those_of_the_permutation_law(n_members, sign):
    data, sitting, _ = chamber(1, n_members, 40)
    signs = read_signs(data, YES_NO, False)
    scaled = Design(data, signs[-1].relation, sitting).take_residuals()
    agreement = Agreement(scaled, signs[sign])
    cumulants = tabulate(agreement, 1, False)
    for agent in (0, 7):
        samples, blocks = [], np.flatnonzero(scaled.active[agent])
        for block in blocks:
            peers = scaled.members[block]
            left, right = agreement.factors(block, peers)
            values = right[peers != agent] @ left[peers == agent][0]
            samples.append(values - values.mean())
        deviation = np.sqrt(sum(np.var(sample) for sample in samples))
        sums = cumulants.table[cumulants.cell[agent, blocks], 0].sum(axis=0, dtype=float)
        for score in (2, 4, 6):
            gain = score * deviation
            found = _log_saddlepoint_tail(gain, sums, cumulants.first_tilt[agent], 1.0)
            wanted = np.log(exact_tail(samples, gain, deviation / 1000))
            assert found == pytest.approx(wanted, abs=0.15)


def test_a_perfect_pair_gets_the_chance_of_that_many_draws():
    """In each of 30 votes, 9 of an agent's 19 peers are on its side."""
    camp = np.arange(20) % 2
    tests = pair_tests(typed(1 + (camp[:, None] + np.arange(30)) % 2), "peers-present", within=1)
    assert tests.log10_p.min() == pytest.approx(np.log10(binom.sf(29, 30, 9 / 19)), abs=0.05)


def test_p_values_are_uniform_or_larger_where_blocks_are_exchangeable():
    data, sitting, _ = chamber(2, 120, 80, parties=3)
    dealt = bilink.shuffle(data, sitting)
    p = 10 ** pair_tests(dealt, "peers-present", opposing=YES_NO, within=sitting).log10_p
    for level in (0.2, 0.05, 0.01):
        assert 0.5 * level < (p <= level).mean() < 1.1 * level


@pytest.mark.parametrize("opposing", [YES_NO, "any", None])
@pytest.mark.parametrize("grouped", [False, True])
def test_swapping_yes_and_no_changes_no_p_value(opposing, grouped):
    data, _, party = chamber(3, parties=2)
    codes = data.matrix.toarray()
    swapped = np.random.default_rng(0).random(codes.shape[1]) < 0.5
    other = typed(np.where(swapped, np.array([0, 2, 1, 3])[codes], codes))
    options = {"opposing": opposing, "given": party if grouped else None}
    first, second = (pair_tests(d, "peers-present", **options).log10_p for d in (data, other))
    assert first.min() < -2
    np.testing.assert_allclose(first, second, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("null", ["peers", "peers-present"])
def test_the_order_of_agents_changes_no_p_value(null):
    data, sitting, party = chamber(4, parties=2)
    order = np.random.default_rng(0).permutation(len(party))
    tables = [
        pair_tests(d, null, opposing=YES_NO, within=sitting, given=groups).to_frame()
        for d, groups in ((data, party), (data.take(order), party[order]))
    ]
    first, second = (
        table.set_index(["sign", *np.sort(table[["source", "target"]], axis=1).T]).sort_index()
        for table in tables
    )
    np.testing.assert_allclose(first["log10_p"], second["log10_p"], rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("correction", bilink.CORRECTIONS)
def test_screening_keeps_what_the_whole_family_keeps(correction):
    states = datasets.market(1, n_investors=200, n_groups=2)
    question = {"null": "peers", "opposing": [("b", "s")], "given": "category"}
    table = pair_tests(states, **question).to_frame()
    table = table[bilink.adjust_pvalues(table["p_value"], correction) <= 0.05]
    edges = project(states, **question, alpha=0.05, correction=correction).edges
    assert len(edges) > 20
    wanted = table.groupby(["source", "target"])["log10_p"].min()
    pd.testing.assert_series_equal(edges.set_index(["source", "target"])["log10_p"], wanted)


def test_a_pairs_detail_is_its_test_block_by_block():
    data, sitting, party = chamber(5, parties=2, pairs=1)
    tests = pair_tests(data, "peers-present", opposing=YES_NO, within=sitting, given=party)
    detail, whole = tests.detail(1, 0), tests.to_frame().query("source == 0 and target == 1")
    np.testing.assert_allclose(detail.tests["log10_p"], whole["log10_p"])
    agreeing, blocks = detail.tests.iloc[0], detail.blocks.query("sign == 1")
    assert blocks["excess"].sum() == pytest.approx(agreeing["observed"] - agreeing["expected"])
    codes = data.matrix.toarray()
    assert set(blocks["block"]) == set(sitting[codes[0] > 0]) & set(sitting[codes[1] > 0])
    assert len(detail.events) == agreeing["shared"] == (codes[:2] > 0).all(axis=0).sum()
    assert detail.events.eval("source_type == target_type").sum() == agreeing["observed"]
