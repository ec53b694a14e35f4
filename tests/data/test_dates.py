from functools import partial

import numpy as np
import pandas as pd
import pytest

import bilink
from bilink import Bipartite, Source
from bilink.data.dates import floor_times, is_period, length, periods, to_times
from bilink.data.filters import filter_rows

MOMENT = pd.Timestamp("2024-02-01 21:30")


@pytest.mark.parametrize(
    "text",
    ["Thu 01/02/2024 21:30", "21:30 01/02/2024", "Thursday, 1.2.2024, 9:30 p.m.", "1-2-24 9:30PM"],
)
def test_the_day_is_first_wherever_the_date_stands(text):
    frame = pd.DataFrame({"a": ["x"], "e": 1, "d": text})
    assert Bipartite.from_table(frame, "a", "e", time="d", dayfirst=True).times[1] == MOMENT


@pytest.mark.parametrize(
    "value",
    [
        "Thu, 01 Feb 2024 21:30:00 +0100",
        "1st of February 2024 at 21:30",
        "Feb. 1, 2024 9:30 PM",
        "2024/2/1 21:30:00,0 UTC",
        "20240201T213000",
        "2024/02/01 9:30:00 PM GMT+1",
        202402012130,
        1706823000,
        "1706823000",
        1706823000.0,
        1706823000_000,
        1706823000_000_000_000,
    ],
)
def test_spellings_of_one_moment(value):
    assert to_times([value])[0] == MOMENT


def test_an_explicit_format():
    frame = pd.DataFrame({"d": ["21h30 on 1 2 24", "open"]})
    frame = Source(frame, date_format="%Hh%M on %d %m %y").table()
    assert frame["d"].tolist() == [str(MOMENT), "open"]


def test_zones_give_the_true_order_and_else_the_local_day():
    texts = ["2024-03-01T09:00:00-05:00", "2024-03-01T12:00:00+01:00", "2024-03-01T13:00+01:00"]
    assert to_times(texts).dt.hour.tolist() == [15, 12, 13]
    assert to_times(["2024-01-01T00:00+01:00", "2024-07-01T00:00+02:00"]).dt.day.tolist() == [1, 1]
    clocks_go_back = pd.date_range("2024-10-27 00:30", periods=3, freq="20min", tz="UTC")
    assert to_times(clocks_go_back.tz_convert("Europe/Paris")).is_monotonic_increasing


@pytest.mark.parametrize(
    ("values", "where", "rows"),
    [
        ([20231120, 20240205], "d >= 2024", [1]),
        (["20231120", "20240205"], "d = 2024-02", [1]),
        ([45250, 45327], "d >= 2024", [1]),
        ([45250, 45327.5], "d = 2024-02-05", [1]),
        ([1700000000, 1707100000], "d < 2024", [0]),
        ([2023, 2024], "d >= 2024", [1]),
        ([20231120, 20240205], "d >= 20240101", [1]),
        (["2024-02-05 00:00", "2024-02-05 10:00", "2024-02-06 00:00"], "d = 2024-02-05", [0, 1]),
        (["2024-02-05", "2024-02-05 10:00", "2024-02-06"], "d != 2024-02-05", [2]),
        (pd.to_datetime(["2023-02-05 10:00", "2024-02-05 10:00"]), "d in [2024, 2023-02]", [0, 1]),
        (["2023-02-05", "2024-02-05"], "d = 2024", [1]),
        (["2008-12", "2012-16"], "d = 2012-16", [1]),
    ],
)
def test_filters_on_dates(values, where, rows):
    assert filter_rows(pd.DataFrame({"d": values}), where).index.tolist() == rows


def test_amounts_are_not_taken_for_dates():
    frame = pd.DataFrame({"salary": [30_000, 45_250], "sales": [2e8, 3e9]})
    with pytest.raises(ValueError, match=r"2000-01.*2000\.0"):
        filter_rows(frame, "salary >= 2000")
    assert len(filter_rows(frame, "salary >= 2000.0 and sales >= 2000.0")) == 2


@pytest.mark.parametrize(
    ("period", "name"),
    [
        ("5 years", 2020),
        ("6 months", "2024-01"),
        ("week", "2024-01-29/2024-02-04"),
        ("hour", "2024-02-01 21:00:00"),
        ("20min", "2024-02-01 21:20:00"),
        ("60s", "2024-02-01 21:30:00"),
    ],
)
def test_periods(period, name):
    assert periods(pd.Series([MOMENT, pd.NaT]), period).dropna().tolist() == [name]


def test_lengths_of_time():
    years = pd.Series([1994, 1995, np.nan])
    assert floor_times(years, "5 years").dropna().tolist() == [1990, 1995]
    assert length("decade").offset(years) == 10
    assert not any(map(is_period, ["5", "3m", "0 days", "1.5 months", "party"]))
    with pytest.raises(ValueError, match="plain numbers"):
        floor_times(years, "month")


def test_stamps_in_two_zones_keep_their_true_gaps():
    times = to_times(["2024-03-01T10:00:00+01:00", "2024-03-01T10:00:30-05:00"])
    assert times.diff()[1] == pd.Timedelta("6h 30s")


@pytest.mark.parametrize(
    ("dates", "date_format"),
    [([202311, 202402], None), ([231120, 240205], "%y%m%d"), ([20112023, 5022024], "%d%m%Y")],
)
def test_dates_written_as_other_numbers(dates, date_format):
    frame = pd.DataFrame({"a": "x", "e": [1, 2], "date": dates})
    kept = Bipartite.from_table(frame, "a", "e", where="date >= 2024", date_format=date_format)
    assert kept.events.tolist() == [2]
    if date_format:
        with pytest.raises(ValueError, match="date_format="):
            Bipartite.from_table(frame, "a", "e", where="date >= 2024")


def test_whatever_reads_dates_takes_the_format_that_it_advises():
    frame = pd.DataFrame({"a": "x", "day": ["24-02-01", "24-02-02"], "n": 1, "none": 0})
    matrix = Bipartite.from_matrix(pd.DataFrame([[1, 1]], columns=frame["day"]))
    for call in (
        partial(bilink.trading_states, frame, "a", "day", bought="n", sold="none"),
        partial(bilink.affiliations, frame, "a", "day", "n", time="day"),
        partial(matrix.with_attributes, time="day"),
    ):
        with pytest.raises(ValueError, match="date_format='%y-%m-%d'"):
            call()
        assert "2024-02-02" in repr(call(date_format="%y-%m-%d"))
