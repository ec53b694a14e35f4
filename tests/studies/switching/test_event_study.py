import numpy as np
import pandas as pd
import planted
import pytest
from pandas.testing import assert_frame_equal

import bilink
from bilink import switching_study

QUICK = {"span": 200, "window": 200, "step": 200, "max_pairs": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(seed=3, n_members=80, n_events=900, n_switchers=12)


@pytest.fixture(scope="module")
def study(votes):
    return switching_study(*votes, **QUICK)


def test_the_estimates_are_a_difference_in_differences(votes):
    data, spells = votes
    moved = spells.query("first > 1").merge(spells.query("first == 1"), on="agent").iloc[0]
    stayers = spells[~spells["agent"].duplicated(keep=False)].groupby("group")["agent"]
    old, new = (stayers.get_group(moved[f"group_{end}"]) for end in "yx")
    kept = spells[spells["agent"].isin([moved["agent"], *old, *new])]
    found = switching_study(data, kept, **QUICK).event_study(100, matches=29)

    event = moved["first_x"]
    cells = data.to_matrix().loc[:, event - 200 : event + 199]

    def agreement(member, group):
        others = cells.loc[group[group != member]]
        share = others.eq(cells.loc[member]).sum() / others.count()
        return share.where(cells.loc[member].notna())

    def lean(member):
        return agreement(member, new) - agreement(member, old)

    gap = (lean(moved["agent"]) - pd.concat(map(lean, old), axis=1).mean(axis=1)).dropna()
    means = gap.groupby((gap.index - event) // 100).mean()
    effects = found.effects.query("measure == 'lean'")
    assert effects["start"].tolist() == [-200, -100, 0, 100]
    assert effects["estimate"].tolist() == pytest.approx((means - means.iloc[0]).tolist())
    before = gap.loc[: event - 1]
    assert found.trend["estimate"]["lean"] == pytest.approx(
        200 * np.polyfit(before.index, before, 1)[0]
    )


def test_planted_drift_is_found_and_abrupt_switches_show_only_afterwards(votes, study):
    data, spells = votes
    found, how = study.event_study(50), data.agent_attributes["switch"]
    assert found.moved_before and found.trend["lower"]["lean"] > 0 > found.trend["upper"]["old"]
    assert found.summary.startswith("Ties moved") and "simulated" in repr(found)
    own = found.by_switch.query("measure == 'lean'").join(study.switches["agent"], on="switch")
    by_kind = own.groupby(own["agent"].map(how))["estimate"].mean()
    assert by_kind["after drifting"] > 5 * abs(by_kind["abruptly"])

    abrupt = switching_study(data, spells[spells["agent"].map(how) != "after drifting"], **QUICK)
    found = abrupt.event_study(50)
    assert not found.moved_before
    assert (found.effects.query("measure == 'lean' and start >= 0")["lower"] > 0).all()


@pytest.mark.parametrize("together", [False, True])
def test_without_drift_it_rejects_at_about_its_nominal_rate(together):
    data, spells = bilink.datasets.parliament(n_members=80, n_events=900, n_switchers=0)
    rng, p_values = np.random.default_rng(0), []
    for _ in range(40):
        moved = planted.false_moves(data, spells, 4, 200, rng, together=together)
        p_values.append(switching_study(data, moved, **QUICK).event_study().p_value)
    assert np.sum(np.less(p_values, 0.05)) <= 4 and 0.35 < np.nanmean(p_values) < 0.65


def test_time_in_no_group_is_neither_before_nor_after(votes):
    """Members who vote with the new party while they have none did not drift before leaving."""
    data, spells = votes
    spells = spells[spells["agent"].map(data.agent_attributes["switch"]) != "after drifting"]
    later = spells.assign(first=spells["first"].mask(spells["first"] > 1, spells["first"] + 80))
    straight, by_a_gap = (switching_study(data, s, **QUICK).event_study() for s in (spells, later))
    assert by_a_gap.trend["n_switches"].max() == 6 and not by_a_gap.moved_before
    # The gap shifts the span, and so who stays throughout it: the two agree only roughly.
    trends = (found.trend.drop(columns="p_value") for found in (by_a_gap, straight))
    assert_frame_equal(*trends, atol=0.02)


def test_windows_may_be_periods(votes):
    study = switching_study(*votes, span="8 weeks", window="2 weeks", step="1 week")
    found = study.event_study("2 weeks", within="bill")
    assert found.unit == "days" and found.effects["stop"].unique().tolist() == [*range(-42, 57, 14)]
    assert found.moved_before and "56 days" in found.summary


def test_with_no_new_group_the_old_one_is_judged(votes):
    data, spells = votes
    alone = spells.assign(group=spells["group"].mask(spells["first"] > 1, spells["agent"]))
    found = switching_study(data, alone, **QUICK).event_study()
    assert found.measure == "old" and found.moved_before and found.trend["n_switches"]["new"] == 0


def test_nobody_to_compare(votes):
    data, spells = votes
    switchers = spells["agent"].duplicated(keep=False)
    for kept in spells[~switchers], spells[spells["agent"] == spells["agent"][switchers].iloc[0]]:
        found = switching_study(data, kept, **QUICK).event_study()
        assert np.isnan(found.p_value) and not found.moved_before and found.by_switch.empty
        assert "cannot be judged" in found.summary and found.effects["estimate"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 101}, "Two windows must fit"),
        ({"window": "1 week"}, "all be numbers of events"),
        ({"matches": 0}, "matches must be"),
        ({"confidence": 95}, "confidence must be"),
    ],
)
def test_refusals(study, options, message):
    with pytest.raises(ValueError, match=message):
        study.event_study(**options)
