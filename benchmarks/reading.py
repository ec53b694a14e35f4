"""Readers against pandas.read_csv on the same file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from common import DATA, best_time, print_row
from pyarrow import csv

import bilink


def write(frame, path):
    csv.write_csv(pa.Table.from_pandas(frame), path, csv.WriteOptions(quoting_style="none"))
    return path


def votes(n_rows, n_members=500):
    rows, rng = np.arange(n_rows), np.random.default_rng(n_rows)
    ballots = pd.Categorical.from_codes(rng.integers(3, size=n_rows), ["yes", "no", "abstain"])
    return pd.DataFrame(
        {"rollcall": rows // n_members, "member": 10_000 + rows % n_members, "vote": ballots}
    )


def against_pandas(label, path, reader):
    ours = theirs = np.inf
    for _ in range(3):  # in turns, so that a busy machine slows both alike
        theirs = min(theirs, best_time(partial(pd.read_csv, path), 1, warm=False))
        ours = min(ours, best_time(partial(reader, path), 1, warm=False))
    print_row(label, ours, theirs, f"{ours / theirs:.2f}x")


def readers(folder):
    print_row("file", "bilink (s)", "pandas.read_csv (s)", "ratio")
    print_row(*["---"] * 4)
    path, rng = folder / "table.csv", np.random.default_rng(0)
    read_votes = partial(bilink.read, agent="member", event="rollcall", type="vote")
    small, large = votes(1_000_000), votes(10_000_000)
    against_pandas("votes, 1 million rows", write(small, path), read_votes)
    against_pandas("votes, 10 million rows (target: 2x)", write(large, path), read_votes)
    named = large.assign(member=large["member"].astype("category").map("Member {}".format))
    against_pandas("the same with names", write(named, path), read_votes)
    mixed = large.take(rng.permutation(len(large))).reset_index(drop=True)
    against_pandas("the same in random order", write(mixed, path), read_votes)
    against_pandas(
        "weights, 1 million rows",
        write(small.assign(vote=rng.lognormal(size=len(small))), path),
        partial(bilink.read, agent="member", event="rollcall", weight="vote"),
    )
    against_pandas("the same as a table", path, bilink.read_table)
    many = small.assign(member=rng.permutation(290_000)[small.index % 290_000])
    against_pandas("1 million rows with 290,000 members", write(many, path), read_votes)
    wide = pd.DataFrame(rng.lognormal(size=(1000, 1000))).rename(columns=str).reset_index()
    against_pandas(
        "weighted matrix, 1,000 x 1,000",
        write(wide, path),
        partial(bilink.read_matrix, kind="weighted"),
    )
    cells = rng.choice(["yes", "no", "abstain"], size=(141, 10_000))
    ballots = pd.DataFrame(cells).rename(columns=str).reset_index()
    against_pandas("typed matrix, 141 x 10,000", write(ballots, path), bilink.read_matrix)
    days = pd.date_range("2000-01-01", periods=2000).strftime("%d/%m/%Y")
    against_pandas(
        "votes with dates such as 31/01/2000, 1 million rows",
        write(small.assign(date=days[small["rollcall"]]), path),
        partial(read_votes, time="date"),
    )
    bits = rng.choice(["0", "1"], size=(100, 100_000))
    for cells in bits, bits.T:
        rows = [["", *(f"e{n}" for n in range(cells.shape[1]))]]
        rows += [[f"a{n}", *row] for n, row in enumerate(cells.tolist())]
        path.write_text("\n".join(map(",".join, rows)))
        against_pandas("binary matrix, {:,} x {:,}".format(*cells.shape), path, bilink.read_matrix)
    against_pandas(
        "Seimas votes, compressed",
        DATA / "seimas/derived/votes_long.csv.xz",
        partial(read_votes, agent="member_id"),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        readers(Path(scratch))
