"""Many files, other formats and other libraries' tables."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from planted import brazil
from scipy import io, sparse

import bilink
from bilink import Bipartite, Source, TooLargeError

TABLE = pd.DataFrame(
    {"member": ["Ann", "Bo", "Ann"], "bill": [1, 1, 2], "vote": ["yes", "no", "no"]}
)
LINKS = TABLE.values.tolist()
CLUBS = [[1, 0, 1], [0, 1, 1]]


def links(data):
    return data.to_frame().iloc[:, :3].values.tolist()


def test_a_file_for_each_vote(save, tmp_path):
    files = [
        save("member,vote\nAnn,no\n", "v/10.csv"),
        save("Vote;Member\nyes;Ann\nno;Bo\n", "v/9.csv"),
    ]
    for given in tmp_path / "v/*.csv", files[::-1]:
        data = bilink.read(given, "member", "file", type="vote")
        assert links(data) == [["Ann", "9", "yes"], ["Bo", "9", "no"], ["Ann", "10", "no"]]
    save("member,choice\nAnn,no\n", "v/11.csv")
    with pytest.raises(ValueError, match=r"11\.csv .*column 'vote'"):
        bilink.read(tmp_path / "v/*.csv", "member", "file", type="vote")


def test_matrices_in_several_files(save):
    files = [save("n,a,b\n1,yes,no\n2,no,no\n", "1.csv"), save("n,b,c\n3,yes,no\n", "2.csv")]
    data = bilink.read_matrix(files, transpose=True)
    assert data.to_matrix().values.tolist() == [
        ["yes", "no", None],
        ["no", "no", "yes"],
        [None, None, "no"],
    ]


def test_a_column_for_each_choice(save):
    text = "member,bill,yes,no\nAnn,1,1,0\nBo,1,0,1\nAnn,2,,1\nBo,2,0,0\n"
    assert links(bilink.read(save(text), "member", "bill", type=["yes", "no"])) == LINKS
    with pytest.raises(ValueError, match=r"More than one .* row 6"):
        bilink.read(save(text + "Cy,1,1,1\n"), "member", "bill", type=["yes", "no"])


@pytest.mark.parametrize("ending", ["dta", "feather", "parquet"])
def test_formats_that_store_types(tmp_path, ending):
    path = tmp_path / f"votes.{ending}"
    getattr(TABLE.astype({"vote": "category"}), f"to_{ending.replace('dta', 'stata')}")(path)
    assert links(bilink.read(path, "member", "bill", type="vote")) == LINKS


@pytest.mark.parametrize(
    "body",
    [
        "*Edges\n1 3\n1 5 1\n4 2\n2 5 1.0 c Blue\n",
        "*Arcs\n% none\n*Edgeslist\n1 3 5\n2 4 5\n",
        "*Matrix\n1 0 1\n0 1 1\n",
    ],
)
def test_two_mode_pajek(save, body):
    text = '% clubs\n*Vertices 5 2\n 1 "Ann Lee" 0.1 0.2\n2 Bo\n3 "x"\n4 "y"\n5 "z"\n' + body
    data = bilink.read(save(text.replace("\n", "\r\n"), "clubs.net"))
    assert (data.kind, data.agents.tolist(), data.events.tolist()) == (
        "binary",
        ["Ann Lee", "Bo"],
        list("xyz"),
    )
    assert data.matrix.toarray().tolist() == CLUBS


@pytest.mark.parametrize("sep", " \t")
def test_konect(save, sep):
    rows = "1 1\n1 3 \n2 2\n2 3\n".replace(" ", sep)
    data = bilink.read(save("% bip unweighted\n% 4 2 3\n" + rows, "out.clubs"))
    assert (data.kind, data.matrix.toarray().tolist()) == ("binary", CLUBS)
    rated = save("% bip posweighted\n" + "1 1 2.5 1e9\n2 1 4 1e9\n".replace(" ", sep), "out.rated")
    assert bilink.read(rated).matrix.data.tolist() == [2.5, 4]


def test_matrix_market(tmp_path):
    io.mmwrite(path := tmp_path / "m.mtx", sparse.coo_array(CLUBS), field="pattern")
    (packed := tmp_path / "m.mtx.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert bilink.read(packed).matrix.toarray().tolist() == CLUBS
    io.mmwrite(path, 2.5 * np.array(CLUBS))
    assert bilink.read(path).matrix.sum() == 10


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("votes.rda", b"\x1f\x8b\x08", "files of R"),
        ("votes.RData.gz", b"\x1f\x8b\x08", "files of R"),
        ("clubs.dl", "dl nr=2, nc=3", "UCINET"),
        ("clubs.txt", "DL\nNR=2, NC=3\ndata:\n1 0 1\n", "UCINET"),
        ("friends.net", "*Vertices 2\n*Edges\n1 2\n", "two-mode"),
        ("clubs.net", "*Vertices 3 2\n*Edges\n1 2\n", "one mode"),
        ("clubs.net", "*Vertices 3 2\n*Edges\n1 x\n", "clubs.net cannot be read"),
        ("out.friends", "% sym unweighted\n1 2\n", "two-mode"),
    ],
)
def test_formats_that_are_refused_by_name(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        bilink.read(save(content, name))


@pytest.mark.parametrize("library", ["polars", "arrow", "pandas"])
def test_polars_and_arrow_tables(library):
    days = pd.to_datetime(["2024-01-31", "2024-01-31", "2024-02-01"]).date
    table = pa.Table.from_pandas(
        TABLE.astype({"vote": "category", "member": "category"}).assign(day=days)
    )
    frame = {
        "polars": pl.from_arrow(table),
        "arrow": table,
        "pandas": table.to_pandas(types_mapper=pd.ArrowDtype),
    }[library]
    data = Bipartite.from_table(
        frame, "member", "bill", type="vote", time="day", where="day > 2023"
    )
    assert (links(data), list(data.split("month"))) == (LINKS, ["2024-01", "2024-02"])
    assert len(bilink.affiliations(frame, "member", "bill", "vote")) == 3


def test_a_polars_matrix_and_attributes():
    data = Bipartite.from_matrix(pl.DataFrame({"who": ["a", "b"], "p": [1, 0], "q": [1, 1]}))
    described = data.with_attributes(pl.DataFrame({"who": ["b", "a"], "age": [2, 1]}))
    assert described.agent_attributes["age"].to_dict() == {"a": 1, "b": 2}


def test_too_many_columns_are_refused_from_the_first_line(save):
    with pytest.raises(TooLargeError, match="1,000,000 columns; the limit is 250,000"):
        bilink.read_matrix(save(",e" * 1_000_000 + "\n"))


def test_a_matrix_for_each_year(save):
    path = save("c,p,v,year,r\nA,x,1,2000,N\nB,y,2,2000,S\nA,x,3,2001,N\n")
    years = (
        Source(path, agent="c", event="p", weight="v", time="year")
        .wanting(["r", "other"])
        .by_year()
    )
    assert {year: data.matrix.toarray().tolist() for year, data in years.items()} == {
        2000: [[1, 0], [0, 2]],
        2001: [[3]],
    }
    assert years[2001].agent_attributes.to_dict() == {"r": {"A": "N"}}


def test_the_senate_of_brazil_as_it_is(shared):
    data = brazil(shared / "data")
    assert (data.shape[1], data.types, data.n_links) == (766, ("yes", "no"), 33_866 + 10_264)
    table = pd.read_csv(shared / "data/brazil/senate_votes.csv.xz").dropna(subset="senator_id")
    last = (
        table[table["vote_date"].str.startswith("1996")]
        .groupby("senator_id")["senator_party"]
        .last()
    )
    assert data.split("year")[1996].agent_attributes["party"][last.index].tolist() == last.tolist()
    assert len(bilink.project(data, "peers-present", opposing=[("yes", "no")]).edges)


def test_a_matrix_for_each_session(save):
    files = [save("m,p,q\nAnn,y,n\nBo,n,n\n", "1.csv"), save("m,r\nCy,y\nAnn,n\n", "2.csv")]
    cells = bilink.read_matrix(files).to_matrix().fillna("")
    assert cells.T.to_dict("list") == {"Ann": [*"ynn"], "Bo": [*"nn", ""], "Cy": ["", "", "y"]}
    save("m,p\nAnn,n\n", "2.csv")
    with pytest.raises(ValueError, match="repeated"):
        bilink.read_matrix(files)


def test_long_ids_beside_blanks_are_not_rounded(tmp_path):
    frame = pl.DataFrame({"a": [2**53 + 1, 2**53, None], "e": 1})
    frame.write_parquet(path := tmp_path / "ids.parquet")
    for given in frame, path:
        data = Source(given, agent="a", event="e", blank_ids="drop").load()
        assert data.agents.tolist() == [2**53 + 1, 2**53]


def test_a_pajek_project_with_a_partition(save):
    text = '*Network x\n*Vertices 2 1\n1 "a"\n2 "b"\n*Edges\n1 2\n*Partition p\n*Vertices 2\n1\n2\n'
    assert bilink.read_matrix(save(text, "x.paj")).to_frame().values.tolist() == [["a", "b"]]


def test_columns_listed_with_commas(save):
    path = save('who,day,bill,"a,b"\nAnn,1,x,k\n')
    assert bilink.read(path, "who", "day,bill").events.tolist() == ["1 | x"]
    assert bilink.read(path, "who", "a,b").events.tolist() == ["k"]
