import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import bilink
from bilink import Bipartite, switching_study
from bilink.studies.switching.timeline import Timeline

SHORT = {"span": 60, "window": 40, "step": 20}
TINY = {"span": 10, "window": 5, "step": 5}


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(seed=1, n_members=30, n_events=240, n_switchers=4)


@pytest.fixture(scope="module")
def study(votes):
    return switching_study(*votes, **SHORT)


@pytest.fixture(scope="module")
def seimas_study(seimas):
    return switching_study(*seimas)


def chamber(*careers):
    """Forty votes, and the spells of careers such as "AABB": a letter is ten votes, "." none."""
    cells = np.random.default_rng(0).choice(["yes", "no"], (len(careers), 40))
    rows = [
        (agent, group, 10 * place, 10 * place + 9)
        for agent, career in enumerate(careers)
        for place, group in enumerate(career)
        if group != "."
    ]
    return Bipartite.from_matrix(cells), pd.DataFrame(
        rows, columns=["agent", "group", "first", "last"]
    )


def mixture_log10_p(first, second):
    n_i, n_j = np.count_nonzero(first), np.count_nonzero(second)
    same = np.sum((first == second) & (first > 0))
    if not same:
        return 0.0
    chance = sum(np.sum(first == k) * np.sum(second == k) for k in (1, 2, 3)) / (n_i * n_j)
    shared = np.arange(min(n_i, n_j) + 1)
    weights = stats.hypergeom.pmf(shared, len(first), n_i, n_j)
    return np.log10(weights @ stats.binom.sf(same - 1, shared, chance))


def test_curves_match_a_scipy_loop(votes, study):
    (data, spells), offset = votes, 20
    cells = pd.DataFrame(data.to_sparse().toarray(), data.agents, data.events)
    own = study.switch_curves.set_index(["switch", "offset", "curve"])["log10_p"]
    pooled = {curve: [] for curve in study.CURVES}
    assert len(study.switches) == 4 and study.offsets == (-20, 0, 20, 40, 60)
    for switch in study.switches.itertuples():
        staying = spells[
            (spells["first"] <= switch.event - 60) & (spells["last"] >= switch.event + 59)
        ]
        old, new = (
            staying["agent"][staying["group"] == group] for group in (switch.old, switch.new)
        )
        me, window = (
            [switch.agent],
            cells.loc[:, switch.event + offset - 40 : switch.event + offset - 1],
        )
        pairs = product(me, old), product(me, new), combinations(old, 2), combinations(new, 2)
        for curve, chosen in zip(study.CURVES, [*pairs, product(old, new)], strict=True):
            values = [mixture_log10_p(*window.loc[list(pair)].to_numpy()) for pair in chosen]
            median = pd.Series(values, dtype=float).median()
            assert own[switch.Index, offset, curve] == pytest.approx(median, abs=1e-9, nan_ok=True)
            pooled[curve] += values
    for row in study.curves.query("offset == @offset").itertuples():
        quartiles = np.quantile(pooled[row.curve], [0.25, 0.5, 0.75])
        assert [row.lower, row.log10_p, row.upper] == pytest.approx(quartiles, abs=1e-9)
        assert row.n_pairs == len(pooled[row.curve])


def test_band_is_scipys_paired_test(seimas_study):
    own = seimas_study.switch_curves.pivot(
        index=["offset", "switch"], columns="curve", values="log10_p"
    )
    for row in seimas_study.band.itertuples():
        both = own.loc[row.offset, ["switcher-old", "switcher-new"]].dropna()
        p_value = stats.ttest_rel(*both.to_numpy().T).pvalue
        assert (row.n_switches, row.equal) == (len(both), p_value > 0.01)
        assert row.p_value == pytest.approx(p_value)


def test_another_null_is_fitted_to_the_whole_window(votes):
    study = switching_study(*votes, null="typed-bicm-present", **SHORT)
    window = study.window_data(1, -20)
    role = window.agent_attributes["role"]
    tests = bilink.pair_tests(window, "typed-bicm-present").to_frame()
    roles = tests["source"].map(role) + tests["target"].map(role)
    expected = tests["log10_p"][roles.isin(["switcherold", "oldswitcher"])].median()
    row = study.switch_curves.query("switch == 1 and offset == -20 and curve == 'switcher-old'")
    assert row["log10_p"].item() == pytest.approx(expected, abs=1e-6)


def test_window_data_and_network(votes, study):
    switch = study.switches.loc[2]
    before, after = study.window_data(2, 0), study.window_data(2, 40)
    assert before.events.tolist() == list(range(switch.event - 40, switch.event))
    assert after.events[0] == switch.event and after.agents.equals(before.agents)
    assert before.agent_attributes.loc[switch.agent, "group"] == switch.old
    assert after.agent_attributes.loc[switch.agent, ["group", "role"]].tolist() == [
        switch.new,
        "switcher",
    ]
    expected = bilink.project(votes.data.select(events=after.events), study.null, correction="none")
    assert_frame_equal(study.network(2, 40, correction="none").edges, expected.edges)
    assert after.simulated and study.curves.attrs["simulated"] and "simulated" in repr(study)
    with pytest.raises(ValueError, match="from -20 to 60"):
        study.window_data(0, 61)
    with pytest.raises(ValueError, match="switch must be one of 0, 1, 2, 3"):
        study.window_data(4, 0)


STAYERS = ("AAAA",) * 3 + ("BBBB",) * 3


@pytest.mark.parametrize(
    ("careers", "options", "reasons"),
    [
        (["AABB"], {}, []),
        (["AABB"], {"span": 20}, []),
        (["AABB"], {"span": 21}, ["short before, short after"]),
        (["AAAB"], {"span": 11}, ["short after"]),
        (["AABB"], {"unaffiliated": "b"}, ["unaffiliated"]),
        (["A..B"], {}, ["gap"]),
        (["A.BB"], {}, []),
        (["AABB"], {"max_jaccard": 0.1}, ["similar groups"]),
        (["CCDD"] * 2, {}, ["similar groups, few distinct members"] * 2),
        (["AACC"] * 2, {}, ["few distinct members"] * 2),
        (["AACC"], {}, []),
        (["AABB", *["CC.."] * 4], {}, ["turnover"]),
    ],
)
def test_each_filter(careers, options, reasons):
    study = switching_study(*chamber(*careers, *STAYERS), **TINY | options)
    assert study.rejected["reason"].tolist() == reasons
    assert study.switches["agent"].tolist() == ([] if reasons else [0])
    assert study.curves.empty == study.band.empty == study.switch_curves.empty == bool(reasons)
    assert f"{len(study.switches)} switch" in repr(study)


def test_leaving_and_returning():
    study = switching_study(*chamber("ABBA", "A..A", *STAYERS), **TINY)
    assert study.switches[["old", "new", "event"]].to_numpy().tolist() == [
        ["A", "B", 10],
        ["B", "A", 30],
    ]
    assert study.rejected.empty and study.switches["n_old"].tolist() == [3, 3]


def test_a_short_stay_in_no_group_is_part_of_a_switch():
    study = switching_study(*chamber("ANBB", "ANAA", "ANNB", *STAYERS), **TINY, unaffiliated="N")
    assert study.switches[["agent", "old", "new", "event", "n_between"]].to_numpy().tolist() == [
        [0, "A", "B", 20, 10]
    ]
    assert set(study.rejected["agent"]) == {1, 2}
    assert set(", ".join(study.rejected["reason"]).split(", ")) <= set(study.REASONS)


def test_large_groups_are_sampled_but_the_switchers_pairs_are_not():
    votes = bilink.datasets.parliament(n_members=200, n_events=240, n_switchers=3)
    whole, sampled = (switching_study(*votes, max_pairs=n, **SHORT).curves for n in (None, 400))
    own = whole["curve"].str.startswith("switcher")
    assert_frame_equal(sampled[own], whole[own])
    assert sampled["n_pairs"].equals(whole["n_pairs"]) and not sampled.equals(whole)
    error = (sampled["log10_p"] - whole["log10_p"]).abs()
    assert (error <= 0.15 * (whole["upper"] - whole["lower"]) + 1e-9).all()


def test_a_window_that_cannot_be_fitted_is_left_out_and_listed(votes, study, monkeypatch):
    agreement, lost = Timeline.agreement, votes.data.events.get_loc(study.switches["event"][1]) + 20

    def failing(self, start, stop, *rest):
        if stop == lost:
            raise bilink.ConvergenceError("did not converge")
        return agreement(self, start, stop, *rest)

    monkeypatch.setattr(Timeline, "agreement", failing)
    partly = switching_study(*votes, **SHORT)
    assert partly.untested.to_numpy().tolist() == [[1, 20]] and study.untested.empty
    there = partly.switch_curves["log10_p"].notna()
    assert_frame_equal(partly.switch_curves[there], study.switch_curves[there])
    assert partly.curves.query("offset == 20")["n_switches"].max() == 3
    assert "Left out: 1 of the windows" in repr(partly)


def test_a_null_sees_each_windows_dates_and_attributes(votes):
    options = {"null": "peers-present", "within": "bill"}
    study = switching_study(*votes, span=60, window=60, step=60, **options)
    part = study.window_data(0, 60).select(min_events_per_agent=1)
    tests, role = bilink.pair_tests(part, **options).to_frame(), part.agent_attributes["role"]
    pairs = tests["source"].map(role) + tests["target"].map(role)
    expected = tests["log10_p"][pairs == "oldold"].median()
    curve = study.switch_curves.query("switch == 0 and offset == 60 and curve == 'old-old'")
    assert expected < 0 and curve["log10_p"].item() == pytest.approx(expected, rel=1e-4)


def test_a_misspelt_attribute_is_not_looked_for_as_a_file(votes):
    with pytest.raises(ValueError, match=r"no attribute or file 'prty'.*'party'"):
        switching_study(votes.data, "prty", **SHORT)


def dated(votes, times):
    return votes[0].with_attributes(events={"when": times}, time="when"), votes[1]


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        (pd.date_range("2020-01-01 09:00", periods=40), ("10 days", "5 days", "5d")),
        (pd.date_range("2020-01-01", periods=40, freq="MS"), ("10 months", "5 months", "5 months")),
        (range(1980, 2020), ("1 decade", "5 years", "5 years")),
    ],
)
def test_periods_with_one_event_each_are_numbers_of_events(times, periods):
    votes = dated(chamber("AABB", "ABBB", "AAAB", *STAYERS), list(times))
    spells = votes[1].rename(columns={"first": "first_event", "last": "last_event"})
    by_count = switching_study(votes[0], spells, **TINY)
    by_time = switching_study(votes[0], spells, **dict(zip(TINY, periods, strict=True)))
    # The last month's event is on its first day, so the data end before that month does.
    kept = len(by_time.switches)
    assert kept == 3 - (by_time.unit == "months") and by_time.offsets == by_count.offsets
    assert_frame_equal(by_time.switch_curves, by_count.switch_curves.query(f"switch < {kept}"))
    assert by_time.window_data(0, 5).events.equals(by_count.window_data(0, 5).events)


def test_a_window_in_a_recess_has_no_curves():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta([*range(20), *range(30, 50)], "D")
    votes = dated(chamber("AABB", *STAYERS), days)
    study = switching_study(*votes, span="20 days", window="1 week", step="1 week")
    assert study.untested["offset"].tolist() == [0] and study.window_data(0, 0).shape == (7, 0)
    assert study.window_data(0, -7).events.tolist() == [16, 17, 18, 19]


def test_the_span_that_suits_the_data(votes):
    study = switching_study(*votes, span="auto")
    kept = {n: len(switching_study(*votes, span=n, window=n).switches) for n in (40, 60, 100)}
    assert study.span == max(kept, key=lambda n: n * kept[n]) and study.window < study.span / 3
    assert study.span_note in repr(study) and "450 would keep none" in study.span_note
    assert switching_study(*votes, span="auto", window=80).span == 100
    assert "No span" in switching_study(*chamber(*STAYERS), span="auto").span_note


def test_an_empty_group_gives_nan_and_aliases_mend_it():
    data, spells = chamber("AAAD", "BCDD", "BCDD", "AAAA", "AAAA")
    options = {"span": 10, "window": 10, "step": 10}
    alone = switching_study(*chamber("AACC", *STAYERS), **options)
    assert alone.curves.groupby("curve")["log10_p"].count().to_dict() == {
        "new-new": 0, "old-new": 0, "old-old": 2, "switcher-new": 0, "switcher-old": 2,
    }  # fmt: skip
    assert alone.band["p_value"].isna().all() and not alone.band["equal"].any()
    assert len(switching_study(data, spells, **options).rejected) == 4
    chained = switching_study(data, spells, aliases={"b": "C", "C": "D"}, **options)
    assert chained.rejected.empty and chained.switches[["new", "n_new"]].to_numpy().tolist() == [
        ["D", 2]
    ]


def test_a_switcher_without_votes_is_listed_as_rejected():
    data, spells = chamber(*STAYERS, "AABB")
    study = switching_study(data.take(slice(6)), spells, **TINY)
    assert study.rejected[["agent", "reason"]].to_numpy().tolist() == [[6, "not in the data"]]


@given(st.lists(st.text("ABC", min_size=4, max_size=4), min_size=1, max_size=8), st.integers(0, 99))
def test_every_change_is_listed_once_with_its_jaccard_index(careers, seed):
    data, spells = chamber(*careers)
    study = switching_study(data, spells.sample(frac=1, random_state=seed), **TINY)
    listed = [*study.switches.itertuples(), *study.rejected.itertuples()]
    expected = {}
    for (agent, career), k in product(enumerate(careers), (1, 2, 3)):
        if career[k - 1] != career[k]:
            old, new = ({a for a, c in enumerate(careers) if c[i] == career[i]} for i in (k - 1, k))
            expected[agent, 10 * k] = len(old & new) / len(old | new)
    assert len(listed) == len(expected)
    assert {(row.agent, row.event): row.jaccard for row in listed} == expected


def test_a_study_can_be_pickled(study):
    assert_frame_equal(pickle.loads(pickle.dumps(study)).band, study.band)


def test_threads_do_not_change_the_result(votes, study, monkeypatch):
    monkeypatch.setattr("bilink.studies.switching.curves.LINKS_WORTH_A_THREAD", 0)
    assert_frame_equal(
        switching_study(*votes, n_jobs=2, **SHORT).switch_curves, study.switch_curves
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"span": 450}, "longer than the data"),
        ({"window": 61}, "does not fit"),
        ({"step": 0}, "step must be"),
        ({"span": "1 month"}, "all be numbers of events, or all periods"),
        ({"span": "9 years", "window": None, "step": None}, "span='auto'"),
        ({"span": "1 week", "window": "5 hours", "step": None}, "whole days"),
        ({"max_jaccard": 50}, "max_jaccard must be a number between"),
        ({"alpha": 1}, "alpha must be"),
        ({"null": "bicm"}, "not for typed data"),
        ({"unaffiliated": ["MG"]}, "no group 'MG'"),
        ({"aliases": {"Amber": "Birch", "Birch": "Amber"}}, "circle"),
    ],
)
def test_refusals(votes, options, message):
    with pytest.raises(ValueError, match=message):
        switching_study(*votes, **SHORT | options)


def test_the_21_seimas_switches(shared, seimas, seimas_study):
    known = pd.read_csv(shared / "data/seimas/derived/faction_changes.csv")
    known = known.rename(columns={"member_id": "agent", "first_rollcall": "event"})
    keys = ["agent", "event", "old", "new"]
    found = known.merge(seimas_study.switches, on=keys, suffixes=("", "_found"))
    assert len(found) == len(seimas_study.switches) == 21
    assert (found["long_enough"] & found["distinct_groups"]).all()
    assert found["jaccard_found"].tolist() == pytest.approx(found["jaccard"].tolist(), abs=0.005)
    assert found["n_before_found"].tolist() == found["n_before"].tolist()
    rejected = known.merge(seimas_study.rejected, on=keys)
    assert len(rejected) == 105 - 21
    similar = rejected["reason"].str.contains("similar|distinct")
    assert (similar & rejected["long_enough"]).sum() == 44
    between_groups = switching_study(*seimas, unaffiliated="MG", step=450).switches
    by_way_of_no_group = between_groups["agent"] == 47211
    assert by_way_of_no_group.sum() == 1 and (~by_way_of_no_group).sum() == 5


def test_the_seimas_curves(seimas_study):
    curves = seimas_study.curves.pivot(index="offset", columns="curve", values="log10_p")
    old, new = curves["switcher-old"], curves["switcher-new"]
    assert [old[-330], old[450]] == pytest.approx([-1.4, -0.4], abs=0.1)
    assert [new[-330], new[450]] == pytest.approx([-0.4, -1.5], abs=0.1)
    assert (old < new).loc[:30].all() and (old > new).loc[90:].all()
    assert new.min() > -2


@pytest.mark.parametrize(
    "dropped", [["first_date", "last_date"], ["first_rollcall", "last_rollcall"]]
)
def test_the_seimas_spells_from_a_file(shared, seimas, seimas_study, tmp_path, dropped):
    spells = pd.read_csv(shared / "data/seimas/derived/faction_spells.csv").drop(columns=dropped)
    spells.rename(columns={"member_id": "agent"}).to_csv(tmp_path / "spells.csv", index=False)
    found = switching_study(seimas.data, tmp_path / "spells.csv", step=450).switches
    keys = ["agent", "old", "new"]
    assert sorted(found[keys].to_numpy().tolist()) == sorted(
        seimas_study.switches[keys].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("file", "name", "new"),
    [
        ("S107_votes.csv.gz", "JEFFORDS", "Independent"),
        ("sen107kh.ord", "JEFFORDS", "Independent"),
        ("S111_votes.csv.gz", "SPECTER", "Democrat"),
    ],
)
def test_senators_are_found_with_shorter_spans(shared, file, name, new):
    senate = bilink.read_voteview(shared / "data/voteview" / file)
    too_long = switching_study(*senate)
    assert too_long.rejected["reason"].tolist() == ["short before"] and "span=" in repr(too_long)
    study = switching_study(*senate, span="auto", window=60)
    assert study.span == 150
    (switch,) = study.switches.itertuples()
    assert switch.name.startswith(name) and (switch.old, switch.new) == ("Republican", new)
    to_new = study.curves.query("curve == 'switcher-new'").set_index("offset")["log10_p"]
    assert to_new.isna().all() if name == "JEFFORDS" else to_new[60] < -2 < to_new[0]
