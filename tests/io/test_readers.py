import bz2
import gzip
import lzma
import zipfile

import pandas as pd
import pytest

import bilink

VOTES = 'member,bill,vote\n007,1,yes\nNA,1,no\n"Ąžuolas, B",2,yes\n7,2,absent\n'
EXPECTED = [["007", 1, "yes"], ["NA", 1, "no"], ["Ąžuolas, B", 2, "yes"]]
ROWS = [["member", "bill", "vote"], *EXPECTED, ["7", 2, "absent"]]


def read_votes(path, **options):
    data = bilink.read(path, agent="member", event="bill", type="vote", **options)
    assert data.agents.tolist() == ["007", "NA", "Ąžuolas, B", "7"]
    return data.to_frame().values.tolist()


def joined(sep):
    return "".join(sep.join(map(str, row)) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        VOTES,
        joined(";"),
        joined("\t"),
        joined(" | "),
        "sep=;\n" + joined(";"),
        "\ufeff" + VOTES.replace("\n", "\r\n"),
        VOTES.replace("\n", "\r"),
        VOTES.rstrip(),
        VOTES.replace("\n", ",\n"),
        VOTES.replace("\n", "\n\n"),
        VOTES.replace("member,bill,vote", " Member ,BILL,Vote"),
        VOTES.replace(",1,", ",1.0,").replace("2,yes", "2,YES "),
        VOTES.replace(",absent", ""),
        VOTES.replace("NA,", "member,bill,vote\nNA,"),
        "Votes, spring, 2024\n\n" + VOTES,
        '"A title\nof two lines",,\n,,\n' + VOTES + ",,\nFrom the clerk,,\n",
        VOTES + "Total,6,\n",
        VOTES + "Source: the clerk\n",
    ],
)
def test_files_as_people_save_them(save, text):
    assert read_votes(save(text)) == EXPECTED


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(save, ending, module):
    packed = module.compress(VOTES.encode())
    assert read_votes(save(packed, f"v.csv.{ending}")) == EXPECTED
    with pytest.raises(ValueError, match="cannot be read"):
        read_votes(save(packed[:-12], f"v.csv.{ending}"))


def test_zip_parquet_and_excel(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.csv", VOTES)
    frame.set_index("member").to_parquet(tmp_path / "v.parquet")
    with pd.ExcelWriter(tmp_path / "v.xlsx") as book:
        pd.DataFrame({"About": ["a cover"]}).to_excel(book, sheet_name="cover")
        frame.to_excel(book, sheet_name="votes", startrow=2, startcol=1, index=False)
    for name in "v.zip", "v.parquet", "v.xlsx":
        assert read_votes(tmp_path / name) == EXPECTED


def test_like_sheets_must_be_chosen(tmp_path):
    with pd.ExcelWriter(tmp_path / "v.xlsx") as book:
        for name in "2023", "2024":
            pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_excel(book, sheet_name=name)
    with pytest.raises(ValueError, match="'2023', '2024': choose one with sheet="):
        read_votes(tmp_path / "v.xlsx")
    assert read_votes(tmp_path / "v.xlsx", sheet="2024") == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1257", "utf-16"])
def test_other_encodings_must_be_named(save, encoding):
    path = save(VOTES.encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        read_votes(path)
    assert read_votes(path, encoding=encoding) == EXPECTED


LONG = "member,bill,vote\n" + "".join(f"m{n},1,yes\n" for n in range(300))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("member,bill,vote\n", "no rows below its header"),
        ("who,bill,vote,party\nA,1,yes,L\n", "no column 'member'.*'who', 'bill', 'vote', 'party'"),
        ("member,bill,vote,vote\nA,1,yes,no\n", "Several columns"),
        ("Title\n\nmember,bill,vote\nA,1,yes\n\nA,1,no\n", "rows 4, 6"),
        ("member,bill,vote\nA,1,yes\n,1,no\n", "blank in row 3"),
        ("member,bill,vote\nA,1,yes\nLee, B,1,no\n", "more values than column names in row 3"),
        (LONG + "Lee, B,1,no\n", "row 302"),
        (LONG + 'A,1,"no\nB,1,no\n', "close every quote"),
        (LONG + 'A,1,"no\nB,1,no\nC,1,"no"\nD,1,no\n', "quote"),
    ],
    ids=range(10),
)
def test_files_that_are_refused(save, text, message):
    with pytest.raises(ValueError, match=message):
        bilink.read(save(text), "member", "bill", type="vote")


@pytest.mark.parametrize("name", ["v.xlsx", "v.parquet", "v.zip", "v.xls"])
def test_files_that_are_not_what_their_name_says(save, name):
    with pytest.raises(ValueError, match="cannot be read"):
        bilink.read_table(save(VOTES, name))


def test_bytes_of_another_encoding_far_into_a_file(save):
    text = LONG + "A,1,yes\n" * 5000 + "Zoë,1,no\n"
    with pytest.raises(ValueError, match="encoding="):
        bilink.read(save(text.encode("cp1252")), "member", "bill", type="vote")


def test_line_breaks_within_values_survive_in_a_large_file(save):
    rows = "".join(f'm{n},1,"{"some words " * 10}\nmore",yes\n' for n in range(40_000))
    data = bilink.read(save("member,bill,note,vote\n" + rows), "member", "bill", type="vote")
    assert (data.n_links, data.types) == (40_000, ("yes",))


def test_labels_that_look_like_numbers_stay_apart(save):
    path = save("a,e\n1.1,007\n1.10,7\n1e1,TRUE\n10,true\n")
    data = bilink.read(path, "a", "e")
    assert data.agents.tolist() == ["1.1", "1.10", "1e1", "10"]
    assert data.events.tolist() == ["007", "7", "TRUE", "true"]


def read_weights(save, cells, sep, **options):
    rows = [f'A{sep}{n}{sep}"{cell}"\n' for n, cell in enumerate(cells)]
    path = save(sep.join("aew") + "\n" + "".join(rows))
    return bilink.read(path, "a", "e", weight="w", **options).matrix.toarray()[0].tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "0.25", ""],
        ["1,234.5", "25%", "NA"],
        ["1.234,5", "0,25", "-"],
        ["$1 234.50", "2.5e-1", "0"],
        ["1'234.5", ".25", "n/a"],
    ],
)
@pytest.mark.parametrize("sep", ",;")
def test_spellings_of_numbers(save, cells, sep):
    assert read_weights(save, cells, sep) == [1234.5, 0.25, 0]


def test_unclear_numbers_are_not_guessed(save):
    assert read_weights(save, ["1.234"], ",") == [1.234]
    assert read_weights(save, ["1.234"], ";", decimal=",") == [1234]
    assert read_weights(save, ["1,234", "1,000,000"], ",") == [1234, 1e6]
    for cells, sep in (["1.234"], ";"), (["1,234"], ","):
        with pytest.raises(ValueError, match="decimal="):
            read_weights(save, cells, sep)
    with pytest.raises(ValueError, match="mixes decimal points and commas"):
        read_weights(save, ["1.5", "1,5"], ";")


def test_attribute_files_give_times_and_filters(save):
    bills = save("Bill;date\n2;2024-02-01\n1;2023-12-31\n", "bills.csv")
    members = save("party,id\nL,007\nR,NA\nC,7\n", "members.csv")
    options = {"event_attributes": bills, "agent_attributes": str(members), "time": "date"}
    data = bilink.read(save(VOTES), "member", "bill", where="date < 2024", **options)
    assert data.agent_attributes["party"].to_dict() == {"007": "L", "NA": "R"}
    assert data.times.tolist() == [pd.Timestamp("2023-12-31")]
    with pytest.raises(ValueError, match=r"no file .*gone.csv"):
        bilink.read(save(VOTES), "member", "bill", agent_attributes="gone.csv")


def test_read_table_types_its_columns(save):
    path = save("Report,,\nid,n,share,code,land\n007,1,0.5,1.10,NA\n8,2,NA,1.1,\n")
    frame = bilink.read_table(path, text="code")
    assert frame.loc[3].tolist() == ["007", 1, 0.5, "1.10", "NA"]
    assert frame.loc[4].isna().tolist() == [False, False, True, False, True]
    assert bilink.read_table(path, ["ID"], where="n > 1").to_dict("list") == {"ID": ["8"]}


@pytest.mark.parametrize(
    "text",
    [
        ",01,fly\nNA,1.5,0\nrose ,2,3\n",
        "plant;01;fly\nNA;1,5;\nrose;2;3\n",
        '"01" "fly"\n"NA" 1.5 0\n"rose" 2 3\n',
        "Visits,,\n\n,01,fly,\nNA,1.5,0,\n,,,\nrose,2,3,\n",
        ",01,fly,Total\nNA,1.5,0,1.5\nrose,2,3,5\nTotal,3.5,3,6.5\n",
    ],
)
def test_weighted_matrices(save, text):
    frame = bilink.read_matrix(save(text), kind="weighted").to_matrix()
    assert frame.to_dict() == {"01": {"NA": 1.5, "rose": 2}, "fly": {"NA": 0, "rose": 3}}


def test_logical_and_coded_matrices(save):
    logical = bilink.read_matrix(save(",x,y\na,TRUE,FALSE\n"))
    assert (logical.kind, logical.n_links) == ("binary", 1)
    assert bilink.read_matrix(save(",x,y,z\na,6,,1\n"), kind="typed").types == (1, 6)


def test_read_table_neither_rounds_ids_nor_splits_names(save):
    long_ids = bilink.read_table(save("id,x\n9007199254740993,a\n9007199254740992,a\n,a\n"))
    assert long_ids["id"].nunique() == 2
    assert bilink.read_table(save("full name\nAnn Lee\nBo Li\n")).shape == (2, 1)


def test_matrices_in_excel_and_parquet(tmp_path):
    frame = pd.DataFrame({"x": [1, 0], "y": [1, 1]}, index=["007", "NA"])
    frame.to_excel(tmp_path / "m.xlsx")
    frame.to_parquet(tmp_path / "m.parquet")
    frame.reset_index().to_parquet(tmp_path / "flat.parquet")
    for path in tmp_path.iterdir():
        data = bilink.read_matrix(path)
        assert (data.kind, data.to_matrix().to_dict()) == ("binary", frame.to_dict())


def test_typed_matrix_with_a_describing_column(save):
    path = save("member,party,1,2,3\nA,L,yes,no,\nB,R,Yes,absent,no\n")
    with pytest.raises(ValueError, match=r"agent_attributes=\['party'\]"):
        bilink.read_matrix(path)
    data = bilink.read_matrix(path, agent_attributes="party", where=["party = R", "event > 1"])
    assert data.to_frame().values.tolist() == [["B", 3, "no"]]
    assert bilink.read_matrix(path, transpose=True, event_attributes="party").shape == (3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VOTES.replace("NA", "007"), "repeated in rows 2, 3"),
        (",x,x\na,1,0\n", "'x' occur more than once"),
        (",x,y\na,1,0\nb,,1\n", "mix 0, 1 and blanks"),
        (",x,y\na,1,2\n", r"cells \(1, 2\) could be weights"),
        (",x,y,\na,1,0,1\nb,0,1,1\n", "more values than column names"),
        ("x\n1\n2\n", "one column only"),
    ],
)
def test_matrices_that_are_refused(save, text, message):
    with pytest.raises(ValueError, match=message):
        bilink.read_matrix(save(text))
