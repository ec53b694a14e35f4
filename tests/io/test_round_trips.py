"""A table written in many ways, by other libraries, reads back as the same data."""

import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bilink

NAMES = [
    "007",
    "7",
    "NA",
    "1.10",
    "1.1",
    "Zoë",
    'O"Neil',
    "Lee, B",
    "a;b",
    "two\nlines",
    "Total",
    "=x",
]
AMOUNTS = [0.5, 7, 1234.5, 1_000_000.25]
cells = st.dictionaries(
    st.tuples(st.sampled_from(NAMES), st.integers(1, 12)),
    st.tuples(st.sampled_from(["yes", "no", "NV", "none"]), st.sampled_from(AMOUNTS)),
    min_size=1,
)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.just("\r\n"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
NUMBER_STYLES = [
    str,
    "{:,.2f}".format,
    "${:,.2f}".format,
    lambda x: f"{x:,.2f}".translate({44: ".", 46: ","}),
]
DATE_STYLES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%a %d/%m/%Y %I:%M %p", "%Y%m%d"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def written(rows, data, folder):
    """The rows as a file, in a way that `data` chooses."""
    width, text = len(rows[0]), io.StringIO()
    above = data.draw(st.sampled_from([[], [["Report"], []], [["Report"] + [""] * (width - 1)]]))
    below = data.draw(st.sampled_from([[], [[]], [[""] * width, ["Source: us"]]]))
    csv.writer(text, **data.draw(dialects)).writerows([*above, *rows, *below])
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    content = text.getvalue().replace("\r\n", data.draw(st.sampled_from(["\n", "\r\n", "\r"])))
    pack, name = data.draw(st.sampled_from([(bytes, "t.csv"), (gzip.compress, "t.csv.gz")]))
    (folder / name).write_bytes(pack(content.encode(encoding)))
    return folder / name, None if encoding.startswith("utf-8") else encoding


def found(data):
    return {(str(row[0]), row[1]): row[2] for row in data.to_frame().itertuples(index=False)}


@settings(max_examples=50, deadline=None, derandomize=True)
@given(cells, st.data())
def test_long_tables(folder, links, data):
    number, date = (
        data.draw(st.sampled_from(NUMBER_STYLES)),
        data.draw(st.sampled_from(DATE_STYLES)),
    )
    days = {bill: pd.Timestamp(2024, bill, 12 + bill) for _, bill in links}
    rows = [["Member", "bill", "vote", "amount", "date"]]
    rows += [
        [who, bill, vote, number(x), f"{days[bill]:{date}}"]
        for (who, bill), (vote, x) in links.items()
    ]
    order = data.draw(st.permutations(range(5)))
    path, encoding = written([[row[at] for at in order] for row in rows], data, folder)
    for at, role in enumerate([{"type": "vote"}, {"weight": "amount", "totals": "keep"}]):
        read = bilink.read(path, "member", "bill", time="date", encoding=encoding, **role)
        assert found(read) == {cell: values[at] for cell, values in links.items()}
        assert read.times.to_dict() == days


@settings(max_examples=40, deadline=None, derandomize=True)
@given(cells, st.data())
def test_matrices(folder, links, data):
    agents, events = list(dict.fromkeys(who for who, _ in links)), range(1, 13)
    number, corner = (
        data.draw(st.sampled_from(NUMBER_STYLES)),
        data.draw(st.sampled_from(["", "who"])),
    )
    rows = [[corner, *events]]
    rows += [
        [who, *(number(links[who, e][1]) if (who, e) in links else "" for e in events)]
        for who in agents
    ]
    path, encoding = written(rows, data, folder)
    labels = 0 if {"1.1", "1.10"} & set(agents) else None  # these could be amounts
    read = bilink.read_matrix(
        path, "weighted", encoding=encoding, totals="keep", header=True, labels=labels
    )
    assert found(read) == {cell: amount for cell, (_, amount) in links.items()}


@settings(max_examples=12, deadline=None, derandomize=True)
@given(cells, st.sampled_from(["xlsx", "parquet", "feather"]))
def test_files_that_store_types(folder, links, ending):
    links = {cell: values for cell, values in links.items() if cell[0] != "=x"} or {
        ("a", 1): ("no", 7)
    }
    frame = pd.DataFrame([(*cell, *values) for cell, values in links.items()], columns=list("aevw"))
    getattr(frame, f"to_{ending.replace('xlsx', 'excel')}")(path := folder / f"t.{ending}")
    read = bilink.read(path, "a", "e", weight="w", totals="keep")
    assert found(read) == {cell: amount for cell, (_, amount) in links.items()}
