"""The real matrices on which fixed degrees and fixed totals are measured."""

import pandas as pd
from common import DATA, print_row

import bilink


def senate(congress):
    """Who voted yes on what."""
    votes = pd.read_csv(DATA / "voteview" / f"S{congress}_votes.csv.gz")
    yes = votes[votes["cast_code"].between(1, 3)]
    return bilink.Bipartite.from_table(yes, "icpsr", "rollnumber")


def pollinators():
    """Visits, with plants as agents."""
    files = sorted((DATA / "pollinators").glob("*.csv"))
    return {file.stem: bilink.read_matrix(file, kind="weighted") for file in files}


def binary_matrices():
    trade = bilink.read_matrix(DATA / "trade_2016" / "exports_wide.csv.gz", kind="weighted")
    return {
        "Davis": bilink.datasets.davis(),
        "107th Senate": senate(107),
        "111th Senate": senate(111),
        "trade, RCA": trade.rca(),
    }


def header(names):
    print()
    print_row(*names.split("; "))
    print_row(*["---"] * len(names.split("; ")))


def sized(name, data):
    return "{}, {:,} x {:,}".format(name, *data.shape)


def plain(matrix):
    return bilink.Bipartite.from_matrix(matrix)
