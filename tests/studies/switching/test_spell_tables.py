"""Spells as users write them all give the clean table's study, or a message naming the cause."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from bilink import Bipartite, switching_study

TINY = {"span": 10, "window": 6, "step": 4}
STAYERS = [("Bo", "A"), ("Cy", "A"), ("Di", "B"), ("Ed", "B")]


@pytest.fixture(scope="module")
def data():
    """Roll calls 101 to 140, two a day from 1 March 2021."""
    cells = np.random.default_rng(0).integers(0, 3, (5, 40))
    times = pd.Timestamp("2021-03-01 09:00") + pd.to_timedelta(12 * np.arange(40), unit="h")
    agents = pd.Index(["Žana", *dict(STAYERS)], name="mp")
    return Bipartite(cells, agents, range(101, 141), "typed", ["yes", "no"], times=times)


def table(first, left, joined, last, columns=("agent", "group", "first", "last")):
    rows = [("Žana", "A", first, left), ("Žana", "B", joined, last)]
    return pd.DataFrame(rows + [(*stayer, first, last) for stayer in STAYERS], columns=columns)


def assert_clean(data, spells):
    study, clean = (switching_study(data, s, **TINY) for s in (spells, table(101, 124, 125, 140)))
    assert clean.switches[["agent", "event", "n_before"]].to_numpy().tolist() == [["Žana", 125, 24]]
    assert_frame_equal(study.switches, clean.switches, check_dtype=False)
    assert_frame_equal(study.curves, clean.curves)


@pytest.mark.parametrize(
    "bounds",
    [
        ("101", "124.0", " 125", "140"),
        (1, 124, 125, 999),
        (101, 125, 125, 140),
        (None, 124, 125, None),
        (101, None, 125, "Present"),
        ("2021-03-01", "2021-03-12", "2021-03-13", "2021-03-20"),
        ("2020-11-13", "2021-03-13", "2021-03-13", "9999-12-31"),
        ("01/03/2021", "12/03/2021", "13/03/2021", ""),
        ("3/1/2021", "3/12/2021", "3/13/2021", "3/20/2021"),
        ("1 March 2021", "12 Mar 2021", "March 13, 2021", None),
        (20210301, 20210312, 20210313, 20210320),
        ("2021-03-01", "2021-03-12 21:00", "2021-03-13 09:00", "2021-03-20"),
        tuple(pd.to_datetime(["2021-03-01", "2021-03-12", "2021-03-13", None])),
    ],
)
def test_spellings_of_bounds(data, bounds):
    assert_clean(data, table(*bounds))


def test_other_column_names_repeats_and_letter_case(data):
    spells = table(101, 124, 125, 140, ["MP", "Party", "From", "To"])
    spells.loc[3, "Party"] = " a"
    assert_clean(
        data, pd.concat([spells, spells.iloc[[0]], spells.iloc[[2]].assign(From=105, To=110)])
    )


def test_start_dates_alone(data):
    spells = table("2021-03-01", None, "2021-03-13", None).drop(columns="last")
    earlier = pd.DataFrame(
        {"agent": "Bo", "group": ["B", "A"], "first": ["2015-01-01", "2010-01-01"]}
    )
    assert_clean(data, pd.concat([spells, earlier]).rename(columns={"first": "Start date"}))
    with pytest.raises(ValueError, match="no column 'last'"):
        switching_study(data, spells.assign(quit="2021-03-15"), **TINY)


def test_files(data, tmp_path):
    spells = table("01.03.2021", "12.03.2021", "13.03.2021", None)
    path = tmp_path / "my spells.csv"
    path.write_text("Factions\n\n" + spells.to_csv(sep=";", index=False) + ";;;\n", "utf-8-sig")
    assert_clean(data, path)
    spells.to_excel(tmp_path / "spells.xlsx", index=False)
    assert_clean(data, str(tmp_path / "spells.xlsx"))


def test_bounds_at_events_that_were_filtered_out(data):
    kept = data.select(events=data.events.drop([101, 124, 125]))
    study = switching_study(kept, table(101, 124, 125, 140), **TINY)
    assert study.switches[["event", "n_before", "n_after"]].to_numpy().tolist() == [[126, 22, 15]]


def test_events_newest_first(data):
    assert_clean(data.take(events=slice(None, None, -1)), table(101, 124, 125, 140))


@pytest.mark.parametrize(
    ("spells", "message"),
    [
        (table(101, 130, 125, 140), "rows 0, 1 overlap"),
        (table(101, None, 101, None), "rows 0, 1 overlap"),
        (table(101, 124, 135, 125), "end before they begin in row 1"),
        (table(101, 124, 126, 125), "end before they begin in row 1"),
        (table(2020, 2020, 2021, 2022), "years or events"),
        (table("2001-01-01", "2001-02-01", "2001-03-01", "2001-04-01"), "same period"),
        (table("01/03/2021", "02/03/2021", "03/03/2021", None), "day or the month first"),
        (table(101, "soon", 125, 140), "'soon' cannot be read"),
        (table(101, 124, 125, 140).drop(columns="group"), "no column 'group'"),
        (table(101, 124, 125, 140).assign(agent=range(6)), "same ids"),
        (table(101, 124, 125, 140).iloc[:0], "same ids"),
    ],
)
def test_refusals(data, spells, message):
    with pytest.raises(ValueError, match=message):
        switching_study(data, spells, **TINY)


def test_dates_need_dated_events(data):
    undated = Bipartite(data.matrix, data.agents, data.events, "typed", data.types)
    with pytest.raises(ValueError, match="time="):
        switching_study(undated, table("2021-03-01", "2021-03-12", "2021-03-13", None), **TINY)
    with pytest.raises(TypeError, match="affiliations"):
        switching_study(data, {"Bo": "A"}, **TINY)
