"""Readers against pandas.read_csv on the same file, and the data operations at two sizes."""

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
    wide = pd.DataFrame(rng.lognormal(size=(1000, 1000))).rename(columns=str).reset_index()
    against_pandas(
        "weighted matrix, 1,000 x 1,000",
        write(wide, path),
        partial(bilink.read_matrix, kind="weighted"),
    )
    against_pandas(
        "Seimas votes, compressed",
        DATA / "seimas/derived/votes_long.csv.xz",
        partial(read_votes, agent="member_id"),
    )


def operations(scale):
    data = bilink.datasets.parliament(n_events=1500 * scale).data
    table = data.to_frame().assign(party="A")
    volumes = bilink.datasets.market_volumes(n_investors=3100 * scale)
    weighted = data.with_matrix(data.matrix, "weighted")
    return {
        "parliament": partial(bilink.datasets.parliament, n_events=1500 * scale),
        "market": partial(bilink.datasets.market, n_investors=3100 * scale),
        "from_table": partial(bilink.Bipartite.from_table, table, "agent", "event", type="type"),
        "from_matrix": partial(bilink.Bipartite.from_matrix, data.to_matrix()),
        "affiliations": partial(bilink.affiliations, table, "agent", "event", "party"),
        "trading_states": partial(
            bilink.trading_states, volumes, "investor", "day", bought="bought", sold="sold"
        ),
        "select": partial(data.select, min_agents_per_event=100, min_events_per_agent=1),
        "split by month": partial(data.split, "month"),
        "shuffle": partial(bilink.shuffle, data),
        "rca": weighted.rca,
        "to_frame": data.to_frame,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        readers(Path(scratch))
    print()
    print_row("operation", "usual size (s)", "ten times the size (s)")
    print_row(*["---"] * 3)
    usual, tenfold = operations(1), operations(10)
    for name in usual:
        print_row(name, best_time(usual[name]), best_time(tenfold[name], 2))
