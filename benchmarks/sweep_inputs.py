"""The sweep's inputs, each made when first needed.

`scale` multiplies the work: the events of a parliament, the pairs of a market or a graph, the cells
of a matrix, the rows of a table or the links of a network.
"""

from functools import cached_property

import networkx as nx
import numpy as np
import pandas as pd
from common import DATA, workloads
from reading import write
from scale import planted_sparse

import bilink

MIXTURE = "hypergeometric-binomial"
YES_NO = [("yes", "no")]


class Simulated:
    real = False

    def __init__(self, folder, seed, scale):
        folder.mkdir()
        self.folder, self.seed, self.scale = folder, seed, scale
        self.rng = np.random.default_rng(seed)

    def side(self, usual):
        """A number of nodes, where the work grows with its square."""
        return round(usual * self.scale**0.5)

    @cached_property
    def parliament(self):
        return bilink.datasets.parliament(self.seed, n_events=1500 * self.scale)

    @cached_property
    def long_term(self):
        """The switches scale, and so do the events between the first and the last 450."""
        sizes = {"n_events": 900 + 1000 * self.scale, "n_switchers": 4 * self.scale}
        return self.parliament if self.real else bilink.datasets.parliament(self.seed, **sizes)

    @property
    def votes(self):
        return self.parliament.data

    @cached_property
    def session(self):
        """Fewer votes, for the methods that fit a regression or a model for every window."""
        return self.votes.take(events=slice(300 * self.scale))

    @cached_property
    def ballots(self):
        table = self.votes.to_frame()
        return table.assign(party=table["agent"].map(self.votes.agent_attributes["party"]))

    @cached_property
    def volumes(self):
        return bilink.datasets.market_volumes(self.seed, n_investors=3100 * self.scale)

    @cached_property
    def market(self):
        return bilink.datasets.market(self.seed, n_investors=self.side(1000))

    @cached_property
    def weights(self):
        cells = workloads.weighted(self.side(100), self.side(300), 0.3, 1.0, seed=self.seed)
        return bilink.Bipartite.from_matrix(cells, "weighted")

    @cached_property
    def links(self):
        return self.weights.binary()

    @cached_property
    def model(self):
        return bilink.fit(self.links, "bicm")

    @cached_property
    def weighted_model(self):
        return bilink.fit(self.weights, "biwcm-continuous")

    @cached_property
    def periods(self):
        return {2000 + year: self.model.sample(year) for year in range(5)}

    @cached_property
    def chamber(self):
        """Votes whose network has some 18,000 links at the usual size."""
        return bilink.datasets.parliament(self.seed, n_members=self.side(300), n_events=800).data

    @cached_property
    def tests(self):
        return bilink.pair_tests(self.chamber, MIXTURE, opposing=YES_NO)

    @cached_property
    def net(self):
        return self.tests.validate()

    @cached_property
    def peers_net(self):
        return bilink.project(self.votes, "peers-present", opposing=YES_NO)

    @cached_property
    def sparse(self):
        n = 20_000 * self.scale
        return bilink.Bipartite.from_matrix(planted_sparse(n, n, 5 * n, self.seed))

    @cached_property
    def sparse_net(self):
        return bilink.project(self.sparse, "bicm", signed=True)

    @cached_property
    def detail(self):
        return bilink.pair_detail(self.votes, *self.votes.agents[:2], MIXTURE, opposing=YES_NO)

    @cached_property
    def graph(self):
        return nx.powerlaw_cluster_graph(self.side(34), 2, 0.5, seed=self.seed)

    @cached_property
    def cascade_tests(self):
        return bilink.pair_tests(bilink.simulate(self.graph, seed=self.seed), MIXTURE)

    @cached_property
    def recovery_study(self):
        return bilink.recovery_study(self.graph, 50, seed=self.seed)

    @cached_property
    def single_link(self):
        return bilink.single_link_study(14 if self.scale == 1 else 20)

    @cached_property
    def switching(self):
        return bilink.switching_study(*self.parliament)

    @cached_property
    def rolling(self):
        return bilink.rolling_pair_tests(self.votes, MIXTURE, step=120)

    @cached_property
    def points(self):
        n = 400 * self.scale
        groups = self.rng.choice(list("abcd"), n)
        return pd.DataFrame({"x": np.arange(n), "y": self.rng.random(n), "group": groups})

    def saved(self, name, make):
        """The path of a file that holds the table `make()`."""
        path = self.folder / name
        if not path.exists():
            writers = {".parquet": pd.DataFrame.to_parquet, ".xlsx": pd.DataFrame.to_excel}
            writers.get(path.suffix, write)(make().rename(columns=str), path)
        return path

    @property
    def votes_file(self):
        names = {"agent": "member_id", "event": "rollcall", "type": "vote"}
        return self.saved("votes.csv", lambda: self.ballots.rename(columns=names))

    @property
    def volumes_file(self):
        def table():
            volumes = bilink.datasets.market_volumes(self.seed, n_investors=self.side(1000))
            return volumes.rename(columns={"investor": "broker", "day": "date"})

        return self.saved("volumes.csv", table)

    @property
    def weights_file(self):
        return self.saved("weights.csv", lambda: self.weights.to_matrix().reset_index())

    @property
    def wide_votes_file(self):
        return self.saved("wide.csv", lambda: self.votes.T.to_matrix().reset_index())

    @property
    def voteview_file(self):
        def table():
            links = self.votes.matrix.tocsc().tocoo()
            columns = {"congress": 1, "chamber": "Senate", "rollnumber": links.col + 1}
            casts = np.array([0, 1, 6, 7])[links.data]
            return pd.DataFrame(columns | {"icpsr": 10_000 + links.row, "cast_code": casts})

        ids = 10_000 + np.arange(self.votes.shape[0])
        members = {"congress": 1, "chamber": "Senate", "state_abbrev": "VT", "party_code": 100}
        members |= {"icpsr": ids, "bioname": self.votes.agents, "bioguide_id": self.votes.agents}
        self.saved("S001_members.csv", lambda: pd.DataFrame(members))
        return self.saved("S001_votes.csv", table)


class Real(Simulated):
    """The Seimas, NEPSE's brokers, world trade in 2016, the US Senate and the karate club."""

    real = True
    votes_file = DATA / "seimas/derived/votes_long.csv.xz"
    wide_votes_file = DATA / "seimas/derived/votes_wide.csv.gz"
    volumes_file = DATA / "nepse/broker_days_nicgf.csv"
    weights_file = DATA / "trade_2016/exports_wide.csv.gz"
    voteview_file = DATA / "voteview/S111_votes.csv.gz"
    seimas_folder = DATA / "seimas/original"

    @cached_property
    def parliament(self):
        return bilink.datasets.seimas(self.seimas_folder)

    @cached_property
    def chamber(self):
        return self.votes

    @cached_property
    def session(self):
        return self.votes.take(events=slice(1000)).select(min_events_per_agent=100)

    @cached_property
    def volumes(self):
        table = bilink.read_table(DATA / "nepse/broker_days_top20.csv.gz")
        return table.rename(columns={"broker": "investor", "date": "day"})

    @cached_property
    def market(self):
        table = bilink.read_table(self.volumes_file)
        return bilink.trading_states(table, "broker", "date", bought="bought", sold="sold")

    @cached_property
    def weights(self):
        return bilink.read_matrix(self.weights_file, "weighted")

    @cached_property
    def links(self):
        return self.weights.rca()

    @cached_property
    def graph(self):
        return bilink.datasets.karate()
