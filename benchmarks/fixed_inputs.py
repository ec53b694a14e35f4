"""The matrices on which fixed degrees and fixed totals are measured."""

import numpy as np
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


def awkward_matrices(seed=11):
    """Simulated links whose log-odds are a term of the agent plus one of the event."""
    rng = np.random.default_rng(seed)
    normal = rng.normal
    terms = {
        "heavy tails": (rng.exponential(1, 200) - 7, rng.exponential(1, 300)),
        "very uneven": (normal(0, 4, 50), normal(0, 4, 80)),
        "almost nested": (np.arange(40) / 2, -np.arange(200) / 10),
        "very sparse": (normal(-6, 1, 200), normal(0, 1, 500)),
        "very dense": (normal(5, 1, 60), normal(0, 1, 200)),
        "three hubs": (np.append([1, 0, -1], np.full(97, -6)), normal(0, 1, 1000)),
        "few agents": (normal(0, 1, 5), normal(0, 1, 2000)),
        "few events": (normal(0, 2, 200), normal(0, 1, 12)),
        "tiny": (normal(0, 0.5, 10), normal(0, 0.5, 16)),
    }
    return {
        name: plain(np.add.outer(*both) > rng.logistic(size=[*map(len, both)]))
        for name, both in terms.items()
    }


def header(names):
    print()
    print_row(*names.split("; "))
    print_row(*["---"] * len(names.split("; ")))


def sized(name, data):
    return "{}, {:,} x {:,}".format(name, *data.shape)


def plain(matrix):
    return bilink.Bipartite.from_matrix(matrix)
