"""What is certain is done and noted; what is ambiguous is refused, with an option that works."""

import openpyxl
import pandas as pd
import pytest

import bilink
from bilink import Bipartite, Source
from bilink._options import Refusal, Use


def advice(call, *arguments, **options):
    """The options, with values, that the refusal offers."""
    with pytest.raises(Refusal) as refusal:
        call(*arguments, **options)
    return [
        {u.name: u.value} for u in refusal.value.args if isinstance(u, Use) and u.value is not ...
    ]


def ballots(*words):
    rows = [(f"m{n}", bill, word) for n, word in enumerate(words) for bill in (1, 2)]
    return pd.DataFrame(rows, columns=["member", "bill", "vote"])


def votes(frame, **options):
    return Source(frame, agent="member", event="bill", type="vote", **options).load()


@pytest.mark.parametrize(
    ("words", "opposing"),
    [
        (["yes", "no", "no_show"], [("yes", "no")]),
        (["Yes", "No", "away", "absent"], None),
        (["ja", "nein", "nichtabgegeben"], [("ja", "nein")]),
        ([1, 6, 9], [(1, 6)]),
    ],
)
def test_an_unknown_word_for_absence_makes_no_links(words, opposing):
    def project(**options):
        data = votes(ballots(*words), **options).select(min_events_per_agent=0).T.T
        bilink.project(data, "hypergeometric", opposing=opposing)
        return data.types

    absence, choice = advice(project)
    assert (project(**absence), project(**choice)) == (tuple(words[:2]), tuple(words[:3]))


@pytest.mark.parametrize(
    "words", [("NV", "CA", "TX"), ("none", "some", "all"), ("missing", "found")]
)
def test_real_types_do_not_vanish(words):
    assert votes(ballots(*words)).types == words


def test_na_among_codes_must_be_explained():
    frame = ballots("NA", "EU", "AS")
    assert [len(votes(frame, **option).types) for option in advice(votes, frame)] == [2, 3]


def test_the_summary_says_what_was_left_out(save):
    text = "Votes of 2024\n\nmember,bill,vote\nA,1,yes\nB,1,absent\nC,1,absent\nD,1,\n,1,no\n"
    summary = repr(votes(save(text + "\nSource: the clerk\n"), blank_ids="drop"))
    for note in "'Votes of 2024'", "'absent' 2", "1 blank types", "1 rows with a blank id", "clerk":
        assert note in summary


@pytest.mark.parametrize("codes", [{"yes": [1, 2, 3], "no": [4, 5, 6]}, "yes=1,2,3,no=4,5,6"])
def test_a_code_book_merges_and_names(codes, save):
    frame = ballots(4, 1, 3, 0, 9, 6)
    data = votes(frame, codes=codes, absent=[0, 7, 8, 9])
    assert data.to_matrix()[1].tolist() == ["no", "yes", "yes", None, None, "no"]
    wide = bilink.read_matrix(save(",a,b\nx,1,9\ny,6,2\n"), codes=codes, absent=[0, 7, 8, 9])
    assert wide.to_matrix().values.tolist() == [["yes", None], ["no", "yes"]]
    with pytest.raises(Refusal, match="9 have no name"):
        votes(frame, codes=codes, absent=[0])


@pytest.mark.parametrize("text", ["BP,1,0\nShell,1,1\nTotal,0,1", "BP,9,2\nShell,1,1\nTotal,3,8"])
def test_a_firm_called_total_stays(save, text):
    path = save(f"firm,p,q\n{text}\n")
    assert bilink.read_matrix(path, "weighted").agents.tolist() == ["BP", "Shell", "Total"]
    assert len(bilink.read_table(path)) == 3
    long = bilink.read(save("firm,field\nBP,p\nShell,p\nTotal,q\n"), "firm", "field")
    assert long.shape == (3, 2)


@pytest.mark.parametrize("name", ["Total:", "Row total", "ALL", "World"])
@pytest.mark.parametrize(
    ("kind", "rows", "sums"),
    [
        ("weighted", ["10.1,1", "20.2,0", "5.3,4"], "35.7,5"),
        (None, ["1,0", "1,1", "0,1"], "2,2"),
        (None, ["yes,no", "yes,", "no,yes"], "3,2"),
        ("typed", ["1,2", "1,1", "2,2"], "4,5"),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_totals_are_left_out_or_refused(save, name, kind, rows, sums, turned):
    lines = [
        ",p,q",
        *(
            f"{label},{row}"
            for label, row in zip(["a", "b", "c", name], [*rows, sums], strict=True)
        ),
    ]
    cells = [line.split(",") for line in lines]
    path = save("\n".join(map(",".join, zip(*cells, strict=True) if turned else cells)))
    option = advice(bilink.read_matrix, path, kind)[0] if name == "World" else {}
    data = bilink.read_matrix(path, kind, transpose=turned, **option)
    assert data.agents.tolist() == ["a", "b", "c"]
    assert f"left out as totals: {name!r}" in data.notes


def test_totals_in_long_tables_and_frames():
    frame = pd.DataFrame(
        {"who": ["a", "a", "b", "World", "World"], "what": list("pqppq"), "n": [1, 2, 3, 4, 2]}
    )
    options = {"agent": "who", "event": "what", "weight": "n"}
    shapes = [
        Bipartite.from_table(frame, **options, **o).shape
        for o in advice(Bipartite.from_table, frame, **options)
    ]
    assert shapes == [(2, 2), (3, 2)]
    margins = pd.crosstab(frame["who"], frame["what"], margins=True)
    assert Bipartite.from_matrix(margins).shape == (3, 2)


@pytest.mark.parametrize(
    "text", ["7,20,3\n7,21,4\n8,20,5\n", "Ann\t20\t3\nAnn\t21\t4\nBo\t20\t5\n"]
)
def test_a_first_row_of_data_is_never_lost(save, text):
    path = save(text, "ratings.data")
    assert advice(bilink.read_table, path)[0] == {"header": False}
    assert advice(bilink.read, path, 0, 1, weight=2)[0] == {"header": False}
    assert bilink.read(path, agent=0, event="1", weight=2, header=False).matrix.sum() == 12


def test_columns_by_place_under_a_header(save):
    path = save("who,bill\nAnn,1\nBo,2\n")
    assert bilink.read(path, 0, 1).agents.name == "who"
    assert len(advice(bilink.read, save("Ann,x\nBo,y\n"), 0, 1)) == 2


@pytest.mark.parametrize(
    ("text", "options", "agents"),
    [
        (",id,p,q\n0,101,3,0\n1,102,1,8\n", {}, [101, 102]),
        ('"","who","p","q"\n"1","a",3,0\n"2","b",1,8\n', {}, ["a", "b"]),
        ("p,q,who\n3,0,a\n1,8,b\n", {}, ["a", "b"]),
        ("p,n,q\n3,11,0\n1,12,8\n", {"labels": "n"}, [11, 12]),
        ("p,q\n3,0\n1,8\n", {"labels": "none"}, [0, 1]),
        ("3,0\n1,8\n", {"labels": "none", "header": False}, [0, 1]),
        ("a,3,0\nb,1,8\n", {"header": False}, ["a", "b"]),
        (",p,q\n0,3,0\n1,1,8\n", {}, [0, 1]),
    ],
)
def test_where_a_matrix_has_its_labels(save, text, options, agents):
    data = bilink.read_matrix(save(text), "weighted", **options)
    assert (data.agents.tolist(), data.matrix.toarray().tolist()) == (agents, [[3, 0], [1, 8]])


@pytest.mark.parametrize("ids", [{"member": [7, 5]}, {"who": ["a", "b"]}, {"mp": [101, 102]}])
def test_ids_in_a_frame_are_no_event(ids):
    frame = pd.DataFrame(ids | {"p": [3, 1], "q": [0, 8]})
    option = advice(Bipartite.from_matrix, frame, "weighted")[0] if "mp" in ids else {}
    data = Bipartite.from_matrix(frame, "weighted", **option)
    assert (data.agents.tolist(), data.events.tolist()) == (*ids.values(), ["p", "q"])


def test_a_bare_matrix_of_real_votes(shared):
    path = shared / "data/brazil/chamber_excerpt.csv"
    assert advice(bilink.read_matrix, path, "typed", [0])[0] == {"header": False}
    assert advice(bilink.read_matrix, path, "typed", [0], header=False) == [{"labels": "none"}]
    assert bilink.read_matrix(path, "typed", [0], header=False, labels="none").shape == (31, 8)


@pytest.mark.parametrize("column", ["member_id", "mp"])
def test_attributes_are_not_matched_by_row_numbers(save, column):
    data = Bipartite.from_table(pd.DataFrame({"member": [1, 2, 3], "bill": 1}), "member", "bill")
    table = pd.DataFrame({column: [3, 1, 2], "party": list("CAB")}).sort_values("party")
    from_r = save(f'"","{column}","party"\n"1",3,"C"\n"2",1,"A"\n"3",2,"B"\n')
    for source in table, table.set_axis([2, 3, 1]), from_r:
        try:
            described = Source(data, agent_attributes=source).load()
        except ValueError as refusal:
            assert column == "mp" and "Call the column that holds them 'member'" in str(refusal)
        else:
            assert described.agent_attributes["party"].to_dict() == {1: "A", 2: "B", 3: "C"}


@pytest.mark.parametrize(
    "ids", [("1.1", "1.10"), ("2.50", "2.500"), ("1e1", "10"), ("1.1", "1.10", "1.1")]
)
def test_read_table_keeps_ids_apart(save, ids):
    frame = bilink.read_table(save("id,x\n" + "".join(f"{label},a\n" for label in ids)))
    assert frame["id"].tolist() == list(ids)


def workbook(tmp_path, rows, merge=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    ("cell", "merge"), [("#DIV/0!", None), ("#REF!", None), ("=C2", None), (None, "C2:C3")]
)
@pytest.mark.parametrize("role", ["type", "weight", "matrix"])
def test_excel_cells_without_a_value_are_refused(tmp_path, cell, merge, role):
    path = workbook(tmp_path, [["a", "e", "v"], ["x", 1, 1], ["y", 1, cell]], merge)
    options = {"matrix": True} if role == "matrix" else {"agent": "a", "event": "e", role: "v"}
    with pytest.raises(ValueError, match=r"#(DIV|REF|FORMULA|MERGED).* (row 3|\('y', 'v'\))"):
        bilink.read(path, **options)
    assert bilink.read(path, "a", "e").n_links == 2  # that column is not read


def test_excel_numbers_beside_text(tmp_path):
    def weights(*cells, **options):
        rows = [["a", "e", "w"], *(["x", at, cell] for at, cell in enumerate(cells))]
        return bilink.read(
            workbook(tmp_path, rows), "a", "e", weight="w", **options
        ).matrix.data.tolist()

    assert weights(1.234, "1,5") == [1.234, 1.5]
    assert [weights("1.500", 200, **o) for o in advice(weights, "1.500", 200)] == [
        [1.5, 200],
        [1500, 200],
    ]


def test_quoted_line_breaks_at_any_place_in_a_large_file(tmp_path):
    title = "An Act\nto amend, repeal, extend, or renew"
    frame = pd.DataFrame({"member": range(120_000), "title": title, "bill": 1, "vote": "yes"})
    frame.to_csv(tmp_path / "large.csv", index=False)
    data = votes(tmp_path / "large.csv", event_attributes="title")
    assert data.agents.tolist() == frame["member"].tolist()
    assert data.event_attributes["title"].tolist() == [title]


@pytest.mark.parametrize(
    ("dates", "option", "years"),
    [
        (["24-01-15", "24-02-20"], 2, [2024, 2024]),
        (["1/26/46", "12/14/69"], 1, [1946, 1969]),
        (["01/02/2024", "03/02/2024"], 0, [2024, 2024]),
    ],
)
def test_unclear_dates_are_refused(save, dates, option, years):
    path = save("a,e,d\n" + "".join(f"x,{at},{date}\n" for at, date in enumerate(dates)))
    chosen = advice(bilink.read, path, "a", "e", time="d")[option]
    assert bilink.read(path, "a", "e", time="d", **chosen).times.dt.year.tolist() == years


def test_side_tables_inherit_the_format(save):
    path = save("mp:bill:date\nZoë:1:01/02/2024\nZoë:2:05/02/2024\n".encode("cp1252"))
    members = save("mp;town;share\nZoë;Besançon;1,234\n".encode("cp1252"), "members.csv")
    spells = save(
        "agent,group,first\nZoë,Écolo,01/02/2024\nZoë,PS,03/02/2024\n".encode("cp1252"), "s.csv"
    )
    how = {"encoding": "cp1252", "dayfirst": True, "sep": ":", "decimal": ","}
    source = Source(
        path, agent="mp", event="bill", time="date", agent_attributes=members, spells=spells, **how
    )
    data = source.load()
    assert data.agent_attributes.values.tolist() == [["Besançon", 1.234, "PS"]]
    assert data.spells().values.tolist() == [["Zoë", "Écolo", 1, 1], ["Zoë", "PS", 2, 2]]
    assert set(source.files) == {path, members, spells}
