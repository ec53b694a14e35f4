import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import bilink
from bilink import Bipartite, watch_backtest, watch_list


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(seed=2, n_members=40, n_events=600, n_switchers=6)


def party(rebel_from=200, absent=slice(0)):
    """Six members vote alike, until the last goes their own way."""
    rng = np.random.default_rng(0)
    cells = np.tile(rng.integers(1, 3, 200), (6, 1))
    cells[5, rebel_from:] = rng.integers(1, 3, 200 - rebel_from)
    cells[0, absent] = 0
    spells = pd.DataFrame({"agent": range(6), "group": "A", "first": 0, "last": 199})
    return Bipartite(cells, range(6), range(200), "typed", ["yes", "no"]), spells


def test_drift_matches_a_scipy_loop(votes):
    data, spells = votes
    listed = (
        watch_list(data, spells, at=150, window=120).query("group == 'Amber'").set_index("agent")
    )
    cells = pd.DataFrame(data.to_sparse().toarray(), data.agents, data.events).loc[:, 31:150]

    def per_vote(a, b):
        shared = (a > 0) & (b > 0)
        chance = sum(np.mean(a[a > 0] == k) * np.mean(b[b > 0] == k) for k in (1, 2, 3))
        tail = stats.binom.sf((a == b)[shared].sum() - 1, shared.sum(), chance)
        return np.log10(tail) / shared.sum() if shared.sum() >= 20 else np.nan

    rows = cells.loc[listed.index].to_numpy()
    loyalty = [
        np.nanmedian([per_vote(a, b) for b in np.delete(rows, i, 0)]) for i, a in enumerate(rows)
    ]
    assert len(listed) > 5 and listed["risk"].is_monotonic_decreasing
    assert listed["drift"].tolist() == pytest.approx(1 - loyalty / np.median(loyalty), abs=1e-9)


@settings(max_examples=8)
@given(st.integers(150, 600))
def test_no_later_data_is_used(votes, at):
    """Spells built from the ballots so far cannot know the future; the list must be the same."""
    data, spells = votes
    ballots = data.to_frame().merge(spells).query("first <= event <= last")

    def spells_from(table):
        return bilink.affiliations(table, agent="agent", event="event", group="group")

    options = {"window": 80, "horizon": 40}
    so_far = data.take(events=slice(at)), spells_from(ballots.query("event <= @at"))
    past, now = (
        watch_list(*so_far, **options),
        watch_list(data, spells_from(ballots), at, **options),
    )
    assert len(now) > 20
    assert_frame_equal(now, past)


def test_a_rebel_is_flagged_and_an_absentee_is_not():
    data, spells = party(rebel_from=100, absent=np.arange(200) % 4 > 0)
    listed = watch_list(data, spells, window=100).set_index("agent")
    assert listed.index[listed["flagged"]].tolist() == [5] and listed["n_votes"][0] == 25
    assert not watch_list(data, spells, at=99, window=100)["flagged"].any()


def test_a_newcomer_is_not_judged_on_votes_cast_for_another_group(votes):
    data, spells = votes
    joined = spells[spells["first"] > 1].iloc[0]
    row = watch_list(data, spells, at=joined["first"] + 15).set_index("agent").loc[joined["agent"]]
    assert row["group"] == joined["group"] and np.isnan(row["drift"]) and not row["flagged"]


def test_groups_with_no_line_to_drift_from():
    data, spells = party(rebel_from=0)
    assert watch_list(data, spells, unaffiliated="A").empty
    assert watch_list(data, spells.iloc[4:])["drift"].isna().tolist() == [True, True]
    assert watch_list(data, spells.iloc[5:])["closest_group"].isna().tolist() == [True]
    noise = data.with_matrix(np.random.default_rng(0).integers(1, 3, data.shape))
    assert watch_list(noise, spells)["drift"].isna().all()


def test_a_date_stands_for_its_whole_day(votes):
    day = votes.data.times[300].normalize()
    last = votes.data.events[votes.data.times.dt.normalize() == day][-1]
    assert_frame_equal(watch_list(*votes, at=str(day.date())), watch_list(*votes, at=last))


@pytest.mark.parametrize("then", ["B", "independent", None])
def test_backtest_counts_by_hand(then):
    data, spells = party(rebel_from=120)
    spells.loc[5, "last"] = 159
    spells.loc[6] = 5, then, 160, 199
    alone = then if then == "independent" else None
    test = watch_backtest(data, spells, window=40, horizon=40, step=20, unaffiliated=alone)
    leaving = test.history.query("leaves")
    assert leaving[["agent", "event"]].to_numpy().tolist() == [[5, 139], [5, 159]]
    assert (test.hit_rate, test.false_alarm_rate, test.precision) == (1, 0, 1)
    assert test.base_rate == 2 / (7 * 6)
    assert test.departures.to_numpy().tolist() == [[5, "A", 160, 2, 2, 20]]


def test_a_renaming_is_no_departure():
    data, spells = party()
    spells = pd.concat([spells.assign(last=99), spells.assign(group="B", first=100)])
    test = watch_backtest(data, spells, window=40, horizon=40)
    assert test.departures.empty and np.isnan(test.hit_rate) and "undefined" in repr(test)


def test_backtest_replays_the_lists(votes):
    test = watch_backtest(*votes, window=120, horizon=90, step=60)
    replayed = test.history.query("event == 480").drop(columns="leaves").set_index("agent")
    listed = watch_list(*votes, at=480, window=120, horizon=90).set_index("agent")
    assert_frame_equal(replayed, listed, check_like=True)
    assert len(test.departures) == 6 and "simulated" in repr(test)


def test_the_plain_signs_match_pandas(votes):
    data, spells = votes
    listed = watch_list(data, spells, at=420, window=120).set_index("agent")
    current = spells.query("first <= 420 <= last")
    ballots = data.to_frame().merge(current).query("300 < event <= 420 and first <= event")
    ballots["alike"] = ballots.groupby(["group", "event", "type"])["agent"].transform("size")
    against = ballots["alike"] < ballots.groupby(["group", "event"])["alike"].transform("max")
    current = current.set_index("agent")
    expected = {
        "dissent": against.groupby(ballots["agent"]).mean(),
        "absence": 1 - ballots["agent"].value_counts() / (421 - current["first"].clip(301)),
        "small_group": 1 / current.groupby("group")["group"].transform("size"),
        "changed_before": current["first"] > 1,
    }
    assert_frame_equal(listed[list(expected)], pd.DataFrame(expected).loc[listed.index])
    assert (listed["closest_other_group"] != listed["group"]).all()


def test_the_auc_is_scipys_rank_statistic(votes):
    test = watch_backtest(*votes, window=120, horizon=90, step=60)
    history = test.history.fillna({"drift": 0})
    left, stayed = history[history["leaves"]], history[~history["leaves"]]
    for score, row in test.auc.iterrows():
        wins = stats.mannwhitneyu(left[score].astype(float), stayed[score].astype(float)).statistic
        assert row["auc"] == pytest.approx(wins / len(left) / len(stayed))
        assert row["lower"] < row["auc"] < row["upper"]
        assert row["gain"] == pytest.approx(row["auc"] - test.auc["auc"]["dissent"])


@pytest.mark.parametrize("together", [False, True])
def test_departures_that_nothing_foretells_show_no_skill(together):
    data, spells = bilink.datasets.parliament(n_members=60, n_events=400, n_switchers=0)
    rng, claims = np.random.default_rng(0), 0
    for _ in range(15):
        moved = planted.false_moves(data, spells, 6, 80, rng, together=together)
        test = watch_backtest(data, moved, window=80, horizon=80, step=80)
        claims += test.has_skill
        assert ("Name nobody" in test.summary) != test.has_skill
    assert claims <= 1


def test_the_list_learns_what_foretells_leaving_in_this_chamber():
    """Here it is absence, which starts with no weight."""
    data, spells = bilink.datasets.parliament(n_members=120, n_events=900, n_switchers=0)
    rng = np.random.default_rng(0)
    spells = planted.false_moves(data, spells, 40, 60, rng)
    cells = data.matrix.toarray()
    for agent, _, first, _ in spells.query("first > 1").itertuples(index=False):
        cells[data.agents.get_loc(agent), max(first - 120, 0) : first - 2] *= (
            rng.random(min(first, 120) - 2) < 0.4
        )
    test = watch_backtest(data.with_matrix(cells), spells, window=60, horizon=60, step=60)
    assert test.has_skill and test.auc["gain_lower"]["risk"] > 0


def test_the_record_on_the_seimas(seimas):
    test = watch_backtest(*seimas, unaffiliated="MG", window="auto")
    assert test.window == 450 and test.hit_rate > 0.5 and test.false_alarm_rate < 0.1
    assert test.has_skill and test.auc["gain"]["risk"] >= 0


def test_the_record_on_brazils_senate(shared):
    test = watch_backtest(planted.brazil(shared / "data"), "party", window="auto")
    assert test.has_skill and test.auc["gain"]["risk"] >= 0


def test_spells_that_begin_late(votes):
    late = votes.spells.query("last > 400").assign(first=lambda spells: spells["first"].clip(400))
    assert len(watch_list(votes.data, late, window=60)) == 40
    assert watch_backtest(votes.data, late, window=60, horizon=60).history["event"].min() >= 400


def test_refusals(votes):
    data, spells = votes
    with pytest.raises(ValueError, match="type="):
        watch_list(data.binary(), spells)
    with pytest.raises(ValueError, match="later moment"):
        watch_list(data, spells, at="1999-01-01")
    with pytest.raises(ValueError, match="threshold"):
        watch_list(data, spells, threshold=33)
    with pytest.raises(ValueError, match="window plus horizon"):
        watch_backtest(data, spells)
