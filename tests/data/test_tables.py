import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bilink import Bipartite, affiliations, trading_states
from bilink.data.dates import to_times
from bilink.data.filters import filter_rows


def table(*rows, columns="a e v"):
    return pd.DataFrame(rows, columns=columns.split())


def links(data):
    return {(row[0], row[1]): row[2] for row in data.to_frame().itertuples(index=False)}


def votes(*rows, **options):
    return Bipartite.from_table(table(*rows), "a", "e", type="v", **options)


def weights(*rows, **options):
    return Bipartite.from_table(table(*rows), "a", "e", weight="v", **options)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 4), st.integers(1, 9)), min_size=1)
)
def test_sums_match_a_group_by(rows):
    expected = table(*rows).groupby(["a", "e"])["v"].sum().to_dict()
    assert links(weights(*rows, duplicates="sum")) == expected
    coded = table(*sorted(rows, key=lambda row: row[1])).astype({"a": "category", "e": "category"})
    assert links(Bipartite.from_table(coded, "a", "e", weight="v", duplicates="sum")) == expected


def test_many_repeats_of_a_link_stay_one_link():
    assert links(votes(*[("A", 1, "yes")] * 256, ("A", 1, " YES"))) == {("A", 1): "yes"}
    assert dict(Bipartite.from_table(table(*[("A", 1, 0)] * 256), "a", "e").matrix.todok()) == {
        (0, 0): 1
    }


def test_small_category_codes_do_not_overflow():
    frame = table(*[(i % 100, i // 100, "yes") for i in range(10_000)], (99, 99, "yes"))
    frame = frame.astype("category")
    assert Bipartite.from_table(frame, "a", "e", type="v").n_links == 10_000
    assert Bipartite.from_table(frame, "v", ["a", "e"]).shape == (1, 10_000)
    assert len(affiliations(frame, "a", "e", "v")) == 100


def test_ids_match_across_spellings_but_codes_stay_apart():
    data = votes((1, "x", "y"), ("1", "z", "y"), (1.0, "w", "y"), ("007", "x", "y"), (7, "x ", "y"))
    assert (data.agents.tolist(), data.events.tolist()) == ([1, "007", 7], ["x", "z", "w"])


@pytest.mark.parametrize(
    "word", ["absent", "Did not vote", "NOT_VOTING", "excused", "NA", "-", None]
)
def test_not_taking_part_is_no_link(word):
    rows = ("A", 1, "yes"), ("B", 1, word), ("C", 1, "other")
    assert votes(*rows).types == ("yes", "other")
    assert votes(*rows, absent=["other"]).types == ("yes",)
    assert votes(*rows).shape == (3, 1)


def test_absence_is_a_type_only_on_request():
    assert votes(("A", 1, "yes"), ("B", 1, "absent"), absent=[]).types == ("yes", "absent")


def test_an_absent_label_may_occur_in_filtered_rows_only():
    assert votes(("A", 1, "yes"), ("A", 2, "X"), absent=["X"], where="e = 1").types == ("yes",)
    assert votes(
        ("A", 1, "yes"), ("A", 2, "X"), ("A", 3, "no"), absent=["X"], where="e = 1"
    ).types == ("yes",)


@pytest.mark.parametrize(
    ("build", "rows", "options", "message"),
    [
        (votes, [("A", 1, "yes"), ("B", 1, "no"), ("A", 1, "no")], {}, r"'A' .* 1 \(rows 0, 2\)"),
        (votes, [("A", 1, "yes"), ("A", 1, "absent")], {}, "different types"),
        (votes, [("A", 1, "yes"), (" ", 1, "no")], {}, "'a' is blank in row 1"),
        (votes, [("#REF!", 1, "yes")], {}, "spreadsheet error"),
        (votes, [("A", 1, 0)], {}, r"absent=\[0\]"),
        (votes, [("A", 1, "yes")], {"time": "day"}, "no column 'day'.*'a', 'e', 'v'"),
        (votes, [("A", 1, "yes")], {"weight": "v"}, "not both"),
        (votes, [], {}, "no rows"),
        (weights, [("A", 1, 2), ("A", 1, 2)], {}, "several weights"),
        (weights, [("A", 1, 2), ("A", 1, 3)], {"duplicates": "drop"}, "several weights"),
        (weights, [("A", 1, 2), ("A", 2, -1)], {}, "negative in row 1"),
        (weights, [("A", 1, "many")], {}, "found 'many' in row 0"),
    ],
)
def test_tables_that_are_refused(build, rows, options, message):
    with pytest.raises(ValueError, match=message):
        build(*rows, **options)


def test_weights_that_share_a_cell():
    assert links(weights(("A", 1, 2), ("A", 1, 2), duplicates="drop")) == {("A", 1): 2}
    frame = table(("A", "tea", 2, 2001), ("A", "tea", 3, 2000), columns="a e v year")
    with pytest.raises(ValueError, match="several values of 'year'"):
        Bipartite.from_table(frame, "a", "e", weight="v", time="year")
    years = Bipartite.from_table(frame, "a", "e", weight="v", time="year", duplicates="split")
    parts = [(year, part.matrix.sum()) for year, part in years.split("year").items()]
    assert parts == [(2000, 3), (2001, 2)]


@pytest.mark.parametrize(
    ("rows", "order"),
    [
        ("A3 B3 A1 A2", ["3", "1", "2"]),  # grouped by event: the table's own order
        ("A3 A1 A2 B3 B2", ["3", "1", "2"]),  # the first agent lists them all
        ("A1 A10 B1 B9 B10", ["1", "9", "10"]),  # the first agent missed one
    ],
)
@pytest.mark.parametrize("label", [int, "v{}".format])
def test_order_of_events(rows, order, label):
    data = votes(*[(row[0], label(row[1:]), row) for row in rows.split()])
    assert data.events.tolist() == list(map(label, order))
    assert all(label(row[1:]) == event for (_, event), row in links(data).items())


def test_attributes_times_and_filters_work_together():
    frame = table(("A", "x", "old"), ("A", "z", "new"), ("B", "y", "other"), ("B", "x", "other"))
    dates = pd.DataFrame({"E": list("xyzw"), "date": ["13.1.2020", "1.2.2020", "1.3.2021", ""]})
    options = {"time": "date", "agent_attributes": "v", "event_attributes": dates}
    data = Bipartite.from_table(frame, "a", "e", **options)
    assert data.times.dt.month.to_dict() == {"x": 1, "y": 2, "z": 3}
    assert data.events.tolist() == ["x", "y", "z"]
    assert data.agent_attributes["v"].tolist() == ["new", "other"]
    early = Bipartite.from_table(frame, "a", "e", where="date < 2021", **options)
    assert early.agent_attributes["v"].tolist() == ["old", "other"]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("n >= 10", [1, 2]),
        ("N == 9.0", [0]),
        ("name = Bread and butter", [0]),
        ("name != 'a, b' and n < 11", [0]),
        ('name in ["a, b", bread AND butter]', [0, 1]),
        (["n not in [9]", "name != ''"], [1]),
        ("day <= 2020-02", [0, 1]),
        ("day > 2020-02-29", [2]),
        ({"n": [9, "11"]}, [0, 2]),
        (lambda frame: frame["n"] % 2 == 0, [1]),
    ],
)
def test_filters(where, rows):
    frame = table(
        ("Bread and butter", 9, "2020-01-31 00:00"),
        ("a, b", 10, "2020-02-29 12:00"),
        (None, 11, "2020-03-01 00:00"),
        columns="name n day",
    )
    assert filter_rows(frame, where).index.tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("a", "Cannot read the filter"),
        ("a = Z", "'Z' does not occur in column 'a', which holds 'A'"),
        ("e = 1 or e = 2", 'no "or"'),
        ("e > 5", "No row passes"),
        ("a < 5", "both sides must be numbers"),
    ],
)
def test_filters_that_are_refused(where, message):
    with pytest.raises(ValueError, match=message):
        filter_rows(table(("A", 1, 1)), where)


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-02-01", "2024-02-13"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/2024", "2/13/2024"],
        ["1.2.2024", "2024-02-13"],
        ["1 Feb 2024", "February 13, 2024"],
        [20240201, 20240213],
        ["2024-02-01T23:30:00-05:00", "2024-02-13T00:30:00Z"],
    ],
)
def test_spellings_of_dates(texts):
    assert to_times(texts).dt.strftime("%Y-%m-%d").tolist() == ["2024-02-01", "2024-02-13"]


def test_unclear_dates_are_not_guessed():
    for texts, message in [
        (["01/02/2024"], "dayfirst="),
        (["13/01/2024", "01/13/2024"], "mixes"),
        (["2024-13-01"], "not dates"),
        (["09:30"], "not dates"),
    ]:
        with pytest.raises(ValueError, match=message):
            to_times(texts)


def spells(*rows, columns="a e v", **options):
    return affiliations(table(*rows, columns=columns), "a", "e", "v", **options).values.tolist()


def test_spells_of_those_who_leave_and_return():
    stayer = [("S", event, "L") for event in range(1, 8)]
    leaver = [
        ("R", 1, "L"),
        ("R", 2, "l "),
        ("R", 3, "M"),
        ("R", 4, "-"),
        ("R", 5, "M"),
        ("R", 7, "M"),
    ]
    assert spells(*stayer, *leaver) == [
        ["S", "L", 1, 7],
        ["R", "L", 1, 2],
        ["R", "M", 3, 3],
        ["R", "M", 5, 7],
    ]
    assert spells(*stayer, *leaver, max_gap=0)[-2:] == [["R", "M", 5, 5], ["R", "M", 7, 7]]
    with pytest.raises(ValueError, match="different groups for agent 'S' and event 1"):
        spells(*stayer, ("S", 1, "M"))


def test_spells_follow_time_and_terms():
    rows = ("A", "c", "M", 2003), ("A", "b", "L", 2002), ("A", "a", "L", 2001)
    assert spells(*rows, columns="a e v t", time="t") == [
        ["A", "L", "a", "b"],
        ["A", "M", "c", "c"],
    ]
    assert [spell[-1] for spell in spells(*rows, columns="a e v t", term="t")] == [2003, 2002, 2001]


@pytest.mark.parametrize("unit", [1, 0.1, 1e9 / 7])
def test_trading_states_at_the_threshold(unit):
    volumes = {"b": (56, 44), "edge": (55, 45), "-edge": (45, 55), "s": (44, 56), "idle": (0, 0)}
    frame = table(*[(k, 1, b * unit, s * unit) for k, (b, s) in volumes.items()], columns="a d b s")
    data = trading_states(frame, "a", "d", bought="b", sold="s")
    assert links(data) == {("b", 1): "b", ("edge", 1): "bs", ("-edge", 1): "bs", ("s", 1): "s"}


@pytest.fixture
def trades():
    return table(
        ("A", "2024-03-04 09:00", "Sell", 5, "X"),
        ("A", "2024-03-01 09:00", "buy", 10, "X"),
        ("A", "2024-03-01 23:59", "S", 10, "X"),
        ("B", "2024-03-01 10:00", "B", 1, "X"),
        ("B", "2024-03-01 10:00", "B", 1, "Y"),
        columns="a t side n ticker",
    )


def test_single_trades_are_summed_by_day_and_security(trades):
    options = {"agent": "a", "day": "t", "side": "side", "quantity": "n"}
    one = trading_states(trades, where="ticker = X", **options)
    assert one.to_matrix().values.tolist() == [["bs", "s"], ["b", None]]
    assert one.times.dt.day.tolist() == [1, 4]
    both = trading_states(trades, security="ticker", min_days=2, **options)
    assert links(both) == {("A", "X | 2024-03-01"): "bs", ("A", "X | 2024-03-04"): "s"}
    signed = trades.assign(n=[-5, 10, -10, 1, 1])
    assert links(trading_states(signed, where="ticker = X", **options)) == links(one)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ticker": list("XXXXY")}, "several securities"),
        ({"side": "hold"}, "buy or sell"),
        ({"n": [1, np.nan, 1, 1, 1]}, "row 1 have no 'n'"),
        ({"n": -1}, "negative"),
        ({"t": 45306.4}, "neither a date"),
        ({"t": None}, "blank"),
    ],
)
def test_trades_that_are_refused(trades, change, message):
    with pytest.raises(ValueError, match=message):
        trading_states(
            trades.assign(ticker="X").assign(**change), "a", "t", side="side", quantity="n"
        )
