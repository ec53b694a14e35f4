"""What is certain is done and noted; what is ambiguous is refused, with an option that works."""

import numpy as np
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


def chamber(words, gaps):
    """Half of the members never give the last word, and the others mostly do."""
    rng = np.random.default_rng(0)
    cells = rng.choice(np.array(words[:-1], object), (20, 60))
    cells[10:, 10:50] = words[-1]
    return pd.DataFrame(cells).mask(rng.random(cells.shape) < gaps)


@pytest.mark.parametrize("words", [("ja", "nein", "fehlt"), ("pour", "contre", "abst.", "x", "nv")])
def test_with_no_sides_a_chamber_that_nobody_misses_is_refused(words):
    def links(**options):
        data = Bipartite.from_matrix(chamber(words, 0), **options)
        return len(bilink.project(data, "hypergeometric-binomial", presence="given").edges)

    assert links(**advice(links)[1]) > 30
    assert links(absent=[words[-1]]) == 0


def test_with_no_sides_the_network_says_what_counts_as_agreement():
    net = bilink.project(
        Bipartite.from_matrix(chamber(["oil", "gas", "coal"], 0.1)), "hypergeometric"
    )
    assert all(word in repr(net) for word in ("oil", "gas", "coal", "none as absence"))


@pytest.mark.parametrize(
    "words", [("a1", "a2", "a3"), ("A", "B", "C"), ("type 2", "type 3", "type 1")]
)
def test_labels_that_only_count_the_types_off_are_choices(words):
    data = Bipartite.from_matrix(chamber(words, 0))
    for opposing in None, "any", [words[:2]]:
        assert len(bilink.project(data, "hypergeometric", opposing=opposing).edges) == 45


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
    for note in "'Votes of 2024'", "'absent' (2)", "1 blank type", "1 row with a blank id", "clerk":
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
    option = advice(bilink.read_matrix, path, kind)[-2] if name == "World" else {}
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
            assert column == "mp" and "Call the one that holds them 'member'" in str(refusal)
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


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def test_types_that_are_all_opposed_may_hide_absence():
    def project(**options):
        data = votes(ballots("ja", "nein", "fehlt"), **options)
        bilink.project(data, "hypergeometric", opposing="any")
        return len(data.types)

    assert [project(**option) for option in advice(project)] == [2, 3]
    assert "none as absence: 'ja', 'nein', 'fehlt'" in repr(votes(ballots("ja", "nein", "fehlt")))


@pytest.mark.parametrize(
    "options",
    [
        {"codes": {1: "yes", 2: "yes", 4: "no", 9: "absent"}},
        {"codes": "yes=1-3,no=4-6", "absent": "0,9"},
        {"codes": {"yes": [1, 2], "no": 4, "away": 9}, "absent": ["away"]},
    ],
)
def test_a_code_book_in_other_forms(options):
    data = votes(ballots(1, 2, 4, 9), **options)
    assert (data.types, data.to_matrix()[1].tolist()) == (("yes", "no"), ["yes", "yes", "no", None])


def test_a_code_has_one_name_and_no_name_hides_absence():
    with pytest.raises(Refusal, match="two names"):
        votes(ballots(1, 2), codes="yes=1,no=1,2")
    data = votes(ballots(1, 2, 9), codes="yes=1,no=2,no_show=9")
    assert advice(bilink.project, data, "hypergeometric")[0] == {"absent": ["no_show"]}


@pytest.mark.parametrize("words", [("NA", "EU", "Asia"), ("Na", "Cl", "K")])
def test_na_among_other_short_names(words):
    assert votes(ballots(*words), **advice(votes, ballots(*words))[1]).types == words
    assert votes(ballots("YES", "NO", "NA")).types == ("YES", "NO")


@pytest.mark.parametrize(
    ("kind", "text", "refused"),
    [
        (
            "weighted",
            "a,9,1 / b,2,3 / A total,11,4 / x,5,4 / y,1,1 / B total,6,5 / All,17,9",
            False,
        ),
        ("weighted", "a,9,1 / b,2,3 / x,5,4 / y,4,4 / Average,5,3", False),
        ("weighted", "a,9,1 / b,2,3 / x,5,4 / y,1,1 / 合計,17,9", True),
        ("weighted", "0,17,9 / a,9,1 / b,2,3 / x,5,4 / y,1,1", True),
        ("weighted", "a,9,1 / b,2,3 / x,5,4 / y,1,1 / Total,60,20", True),  # of a longer list
        (None, "a,Y,N / b,Y,Y / x,N,N / y,N,Y / Result,passed,failed", True),
        (None, "a,Y,N / b,Y,Y / x,N,N / y,N,Y / Total,2-2,2-2", True),
    ],
)
def test_other_rows_that_sum_up(save, kind, text, refused):
    path = save(lines("who,p,q / " + text))
    option = advice(bilink.read_matrix, path, kind)[0] if refused else {}
    assert bilink.read_matrix(path, kind, **option).agents.tolist() == list("abxy")
    assert bilink.read_matrix(path, kind, totals="keep").shape[0] == text.count("/") + 1


@pytest.mark.parametrize(
    ("last", "stays"),
    [("Total,2,3", True), ("Total,,", True), ("Total,,3", False), ("Total,Total,3", False)],
)
def test_a_last_row_called_total(save, last, stays):
    source = Source(save(lines(f"a,e,w / BP,1,1 / Shell,1,2 / {last}")), agent="a", event="e")
    assert len(source.table()) == 2 + stays
    assert len(source.replace(totals="keep").table()) == 3


@pytest.mark.parametrize(
    "text",
    [
        "Ann,1,0 / Bo,0,1 / Cy,1,1",
        "Ann,3.5,7.1 / Bo,0.2,1 / Cy,5,1.1",
        "Ann,yes,no / Bo,no,yes / Cy,yes,yes",
        "Ann,x,3 / Bo,y,4 / Cy,z,5",
        "Ann,Left / Bo,Right / Cy,Left",
    ],
)
def test_a_first_row_that_begins_with_a_name(save, text):
    path = save(lines(text))
    assert len(bilink.read_table(path, **advice(bilink.read_table, path)[0])) == 3


@pytest.mark.parametrize("header", ["land,2002,2001", "who,1,2", ",7,3", "member,9,4"])
def test_numbers_that_name_columns(save, header):
    assert bilink.read_matrix(save(lines(f"{header} / a,3,0 / b,1,8")), "weighted").shape == (2, 2)


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        ("id,name,p,q / 101,Ann,3,0 / 102,Bo,1,8", ["name"]),
        ("p,q,id / 3,0,101 / 1,8,102", []),
        (",id,p,q / 5,101,3,0 / 2,102,1,8", []),
        ("Unnamed: 0.1,Unnamed: 0,id,p,q / 0,0,101,3,0 / 1,1,102,1,8", []),
    ],
)
def test_files_and_frames_agree_on_ids(save, text, attributes):
    path = save(lines(text))
    frame = pd.read_csv(path)
    for data in bilink.read_matrix(path, "weighted"), Bipartite.from_matrix(frame, "weighted"):
        assert data.to_matrix().to_dict() == {"p": {101: 3, 102: 1}, "q": {101: 0, 102: 8}}
        assert list(data.agent_attributes) == attributes


@pytest.mark.parametrize("text", ["3,0 / 1,8", "3.5,0 / 4.5,8", "y,n / n,y"])
def test_a_first_column_of_cells_is_never_lost(save, text):
    path, kind = save(lines("p,q / " + text)), "typed" if "y" in text else "weighted"
    option = advice(bilink.read_matrix, path, kind)[1]
    assert bilink.read_matrix(path, kind, **option).shape == (2, 2)


def test_a_frame_with_names_and_parties():
    frame = pd.DataFrame({"senator": ["Ann", "Bo", "Cy"], "party": list("LRR")})
    frame = frame.assign(p=list("yny"), q=list("nny"), r=list("yyn"), s=list("nyy"))
    data = Bipartite.from_matrix(frame, **advice(Bipartite.from_matrix, frame)[0])
    assert data.agent_attributes["party"].to_dict() == {"Ann": "L", "Bo": "R", "Cy": "R"}
    assert data.types == ("y", "n")


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"party": list("DCAB")}).sort_values("party"),
        pd.DataFrame({"member_id": [11, 12, 13], "party": list("ABC")}, index=[1, 2, 3]),
        pd.DataFrame({"mp": [3, 1, 2], "party_id": [1, 2, 3], "party": list("CAB")}),
    ],
)
def test_attributes_whose_ids_are_in_doubt(table):
    data = Bipartite.from_table(pd.DataFrame({"member": [1, 2, 3], "bill": 1}), "member", "bill")
    with pytest.raises(ValueError, match="'member'"):
        data.with_attributes(table)


def test_agents_that_a_side_table_lacks_are_noted(save):
    side = save(lines("a,party / Zoe,L / Bo,R"), "members.csv")
    data = bilink.read(save(lines("a,e / Zoë,1 / Bo,1")), "a", "e", agent_attributes=side)
    assert data.notes == ("agents with no 'party': 1 ('Zoë')",)


def test_ids_that_a_program_spoiled(save):
    path = save(lines("a,e / 5,1 / NA,1 / 6,1 / 7,1"))
    option = advice(bilink.read, path, "a", "e")[0]
    assert bilink.read(path, "a", "e", **option).agents.tolist() == [5, 6, 7]
    with pytest.raises(ValueError, match=r"spreadsheet error '1.23457E\+11'"):
        bilink.read(save(lines("a,e / 1.23457E+11,1 / 1.23457E+11,2")), "a", "e")


@pytest.mark.parametrize("use", [{"agent_attributes": "p"}, {"where": "p = L"}, {"type": "p"}])
@pytest.mark.parametrize("error", ["#REF!", "#WERT!", "Err:502"])
def test_spreadsheet_errors_in_any_column_that_is_used(save, use, error):
    path = save(lines(f"a,e,p / x,1,L / y,1,{error}"))
    with pytest.raises(ValueError, match=r"spreadsheet error .* row 3"):
        bilink.read(path, "a", "e", **use)


def test_a_split_by_party_follows_a_switcher(save):
    text = "a,e,p / Ann,1,PFL / Bo,1,PSD / Ann,2,PSD / Bo,2,PSD"
    parts = bilink.read(save(lines(text)), "a", "e", agent_attributes="p").split("p")
    assert {party: part.to_frame().values.tolist() for party, part in parts.items()} == {
        "PFL": [["Ann", 1]],
        "PSD": [["Bo", 1], ["Ann", 2], ["Bo", 2]],
    }
    assert parts["PFL"].agent_attributes["p"].tolist() == ["PFL"]


def test_a_last_row_that_sums_the_ids_too(save):
    rows = "".join(f"m{n},{100 + n},x,{n}\n" for n in range(6))
    data = bilink.read(save(f"a,e,p,w\n{rows}Total,615,,15\n"), "a", "e", weight="w")
    assert (data.shape, data.notes) == ((6, 6), ("left out as totals: row 8",))


def test_side_tables_as_people_type_them(save):
    votes = save(lines("a,e,date / O'Neil,1,45304 / Bo,2,45305"))
    members = save(
        lines("Details,,Values / a,town,age / O\u2019Neil, Cork, 40 / Bo, Oslo, 41"), "m.csv"
    )
    spells = save(lines("agent,group,first / Bo,L,2024-01-01 / BO,R,2024-01-14"), "s.csv")
    data = bilink.read(votes, "a", "e", time="date", agent_attributes=members, spells=spells)
    assert data.agent_attributes[["town", "age"]].values.tolist() == [["Cork", 40], ["Oslo", 41]]
    assert data.times.dt.day.tolist() == [13, 14]
    assert data.notes == ("in the spells but not in the data: 1 agent",)


@pytest.mark.parametrize(
    ("rest", "refused"),
    [
        ("Total,40,NA,70", False),
        ("Total,40,,70", False),
        ("World,42,62,73", True),
        ("Mean,13.33,20,23.33 / SD,5.8,10,15.3", True),
        ("Total,40,60,70 / Share,0.24,0.35,0.41", True),
    ],
)
def test_totals_with_gaps_extras_or_statistics_below(save, rest, refused):
    path = save(lines(f"c,p,q,r / A,10,20,40 / B,20,10,20 / C,10,30,10 / {rest}"))
    option = advice(bilink.read_matrix, path, "weighted")[0] if refused else {}
    assert bilink.read_matrix(path, "weighted", **option).agents.tolist() == list("ABC")


def test_a_total_in_one_of_several_id_columns(shared):
    def exposures(**options):
        path = shared / "data/eba/eba_exposures_2016.csv.gz"
        return bilink.read(
            path, "Bank_name", ["Country", "Exposure"], weight="Total_Amount", **options
        )

    data = exposures(**advice(exposures)[0])
    assert (data.select(min_agents_per_event=1).shape, data.n_links) == ((51, 290), 2_060)


@pytest.mark.parametrize("turned", [False, True])
def test_tallies_beside_words_are_no_members(turned):
    rows = {"A": "YNY", "B": "NNY", "C": "YYN", "Yeas": "212", "Nays": "121"}
    frame = pd.DataFrame(map(list, rows.values()), list(rows), list("pqr"))
    frame = frame.T if turned else frame
    option = advice(Bipartite.from_matrix, frame, "typed")[-2]
    assert Bipartite.from_matrix(frame, "typed", **option).types == ("Y", "N")


@pytest.mark.parametrize("dates", [(20231120, 20240220), (45250, 45350)])
def test_a_code_for_no_date_does_not_make_dates_numbers(dates):
    frame = pd.DataFrame({"m": list("ABC"), "e": 1, "date": [*dates, 0]})
    with pytest.raises(Refusal, match='"date != 0"'):
        Bipartite.from_table(frame, "m", "e", where="date >= 2024")
    data = Bipartite.from_table(frame, "m", "e", where="date >= 2024 and date != 0")
    assert data.agents.tolist() == ["B"]


def test_a_bound_is_as_precise_as_its_column():
    frame = pd.DataFrame({"m": list("ABC"), "e": 1, "v": np.float32([0.1, 0.2, 0.3])})
    assert Bipartite.from_table(frame, "m", "e", where="v <= 0.2").agents.tolist() == ["A", "B"]


@pytest.mark.parametrize("text", ["pid,terms,party / 3,1,C / 1,2,A / 7,3,B", "1,A / 2,B / 3,C"])
def test_a_side_table_whose_ids_are_unclear_is_mended_by_naming_them(save, text):
    path = save(lines("member,e / 1,x / 2,x / 3,x"))
    with pytest.raises(ValueError, match=r"(?i)call .* 'member'"):
        bilink.read(path, "member", "e", agent_attributes=save(lines(text), "side.csv"))


def test_what_other_programs_write(save):
    truths = bilink.read_matrix(save(lines("c;p;q / A;WAHR;FALSCH / B;FALSCH;FALSCH")))
    assert (truths.kind, truths.n_links) == ("binary", 1)
    subset = save(lines('"","site","p","q" / "4",101,3,0 / "7",102,1,8 / "9",103,1,2'))
    option = advice(bilink.read_matrix, subset, "weighted")[0]
    assert bilink.read_matrix(subset, "weighted", **option).agents.tolist() == [101, 102, 103]
    stata = save(lines("m,e / 1,x / 2,y / 3,x / .,x"))
    assert advice(bilink.read, stata, "m", "e") == [{"blank_ids": "drop"}]
    reais = save(lines("m;e;w / a;x;R$ 1.234,50"))
    assert bilink.read(reais, "m", "e", weight="w").matrix.data.tolist() == [1234.5]
    dotted = save(lines("m,e,d / a,x,24.01.15"))
    option = advice(bilink.read, dotted, "m", "e", time="d")[2]
    assert bilink.read(dotted, "m", "e", time="d", **option).times.iloc[0].year == 2024


def test_relations_and_signs_in_network_files_do_not_merge(save):
    pajek = '*Vertices 3 2 / *Arcs :1 "likes" / 1 3 / *Arcs :2 "dislikes" / 2 3'
    with pytest.raises(ValueError, match="several relations"):
        bilink.read(save(lines(pajek), "both.net"))
    signed = save(lines("% bip signed / 1 1 1 / 1 2 -1 / 2 2 1"), "out.signed")
    assert bilink.read(signed).types == (-1, 1)


def test_a_file_with_no_rows_among_others_is_noted(save):
    files = [save("m,v\n", "1.csv"), save(lines("m,v / a,yes / b,no"), "2.csv")]
    data = bilink.read(files, "m", "file", type="v")
    assert (data.shape, data.notes) == ((2, 1), ("1.csv: no rows",))
