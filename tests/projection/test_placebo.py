import numpy as np
import pytest
from chambers import chamber
from samples import YES_NO

import bilink
from bilink import datasets, project


def test_it_shows_which_null_suits_dependent_votes():
    data, sitting, _ = chamber(0, parties=2, aisle=True)
    naive = project(data, "typed-bicm-present", opposing=YES_NO).placebo(3)
    assert naive.links.min() > 0
    assert "false links in 3 of 3 runs" in repr(naive)
    net = project(data, "peers-present", opposing=YES_NO, within=sitting)
    placebo = net.placebo(3)
    assert (placebo.links.tolist(), placebo.real) == ([0, 0, 0], len(net.edges))
    assert placebo.real > 200


def test_groups_keep_their_ties_only_if_they_are_given_to_the_placebo_alone():
    data, sitting, party = chamber(0, parties=2, aisle=True)
    net = project(data, "peers-present", opposing=YES_NO, within=sitting)
    assert net.placebo(1, given=party).links[0] > 200
    beyond = project(data, "peers-present", opposing=YES_NO, within=sitting, given=party)
    assert "of one group" in beyond.placebo(1).how


@pytest.mark.parametrize("null", bilink.NULLS)
def test_every_null_has_one_and_a_seed_repeats_it(null):
    data = datasets.parliament(n_members=14, n_events=120).data
    data = data if "typed" in bilink.NULLS[null].kinds else data.binary()
    net = project(data, null, alpha=0.3, correction="none")
    first, second = (net.placebo(2, seed=4) for _ in range(2))
    assert first.links.any()
    assert np.array_equal(first.links, second.links)
    assert "simulated" in repr(first)
