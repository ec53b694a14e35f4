from itertools import permutations

import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bilink
from bilink import polarization

OPPOSING = [("yes", "no")]


def index_by_definition(sides, block):
    present = sides != 0
    mean = sides.sum(axis=0) / present.sum(axis=0)
    weight = 1 - mean**2
    apart = block[:, None] != block
    products = weights = 0
    for i, j in permutations(range(len(sides)), 2):
        both = weight * present[i] * present[j]
        agreement = (sides[i] - mean) * (sides[j] - mean) + weight / (present.sum(axis=0) - 1)
        products += (both * agreement) @ apart @ (both * agreement)
        weights += both @ apart @ both
    return np.sqrt(max(products / weights, 0))


def small_chamber(seed):
    votes, _ = planted.chamber(0.8, n_members=12, n_sittings=6, seed=seed)
    return np.array([0, 1, -1])[votes.matrix.toarray()], votes.times.dt.day.to_numpy()


@given(st.integers(0, 999))
def test_the_index_is_its_definition_whatever_the_wording_order_or_unanimous_votes(seed):
    sides, day = small_chamber(seed)
    rng = np.random.default_rng(seed)
    changed = np.hstack([sides * rng.choice([1, -1], len(day)), np.ones_like(sides)])
    order = rng.permutation(2 * len(day))
    data = planted.ballots(rng.permutation(changed)[:, order])
    found = polarization(data, within=np.tile(day, 2)[order]).iloc[0]
    assert found["index"] == pytest.approx(index_by_definition(sides, day), abs=1e-7)
    assert 0 <= found["lower"] <= found["index"] + 1e-12 <= found["upper"] + 2e-12 <= 1 + 2e-12


@pytest.mark.parametrize(("minority", "index"), [(500, 1), (200, 0.64), (1, 0.002)])
def test_two_camps_count_by_their_balance(minority, index):
    camps = np.where(np.arange(1000) < minority, 1, -1)
    found = polarization(planted.ballots(np.outer(camps, np.ones(30, int)))).iloc[0]
    assert found[["index", "contested"]].tolist() == pytest.approx([index, index], abs=0.002)


def test_independent_members_are_not_polarised_however_few_the_votes():
    votes, _ = planted.chamber([0] * 60, n_members=40, n_sittings=8)
    found = polarization(votes, by="year")
    assert (found["lower"] > 0).mean() <= 0.05 and found["index"].mean() < 0.05


def test_a_known_trend_is_found_and_covered():
    votes, truth = planted.chamber(np.linspace(0.1, 1, 80), n_members=40, n_sittings=25)
    found = polarization(votes, OPPOSING, by="year")
    assert found.index.tolist() == list(range(2000, 2080)) and found.attrs["simulated"]
    assert ((found["lower"] <= truth) & (truth <= found["upper"])).mean() >= 0.88
    assert np.polyfit(truth, found["index"], 1) == pytest.approx([1, 0], abs=0.08)


def test_a_third_of_the_seimas_votes_gives_the_same_index(seimas):
    votes = seimas.data
    whole = polarization(votes, OPPOSING, by="year")
    third = polarization(votes.take(events=slice(None, None, 3)), OPPOSING, by="year")
    assert len(whole) == 7 and whole["index"].between(third["lower"], third["upper"]).all()


def test_types_that_take_no_side_are_absent_unless_they_are_opposed():
    cells = np.repeat([["yes", "yes", "abstain", "abstain"], ["no", "no", "no", "no"]], 9, axis=0)
    votes = bilink.Bipartite.from_matrix(np.repeat(cells.T, 10, axis=0))
    alone = polarization(votes, OPPOSING).iloc[0]
    assert np.isnan(alone["index"]) and (alone["n_blocks"], alone["contested"]) == (0, 0)
    against = polarization(votes, [("yes", "no"), ("abstain", "yes")])
    assert against["index"].item() == pytest.approx(1, abs=0.001)


def test_periods_with_too_little_to_measure():
    sides = np.kron(np.eye(3, dtype=int), [[1], [-1]])  # no pair meets twice
    data = planted.ballots(np.hstack([sides, np.zeros((6, 1), int)]))
    found = polarization(data, by=pd.Series(list("aaab")))
    assert found["index"].isna().all() and found["n_agents"].tolist() == [6, 0]


def test_refusals():
    votes = bilink.datasets.parliament(n_members=12, n_events=30).data
    with pytest.raises(ValueError, match=r"opposing=\[\('yes', 'no'\)\]"):
        polarization(votes)
    with pytest.raises(ValueError, match="type="):
        polarization(votes.binary())
    with pytest.raises(ValueError, match=r"^by=.*Did you mean 'year'"):
        polarization(votes, OPPOSING, by="yaer")
