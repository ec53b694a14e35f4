"""The direct null's error rates and power, as Markdown rows. Name sections to run only those."""

import sys
from functools import cache
from unittest.mock import patch

import networkx as nx
import numpy as np
from common import DATA, best_time, print_row

import bilink

SKEWED = [0.9, 0.05, 0.05]
GRAPHS = {
    "karate club": nx.karate_club_graph(),
    "Florentine families": nx.florentine_families_graph(),
    "Les Miserables": nx.les_miserables_graph(),
    "7 x 7 grid": nx.grid_2d_graph(7, 7),
    "binary tree": nx.balanced_tree(2, 4),
    "small world": nx.watts_strogatz_graph(60, 4, 0.1, seed=0),
    "scale-free": nx.barabasi_albert_graph(60, 2, seed=0),
    "three dense groups": nx.planted_partition_graph(3, 12, 0.7, 0.03, seed=0),
}


def typed(codes):
    types = range(1, max(codes.max(), 3) + 1)
    return bilink.Bipartite(codes, *map(range, codes.shape), "typed", types, simulated=True)


def independent(n_agents, n_events, preferences=None, activity=None):
    """A function from a seed to agents who ignore each other."""

    def draw(seed):
        rng = np.random.default_rng(seed)
        shares = rng.dirichlet([1, 1, 1], n_agents)
        if preferences is not None:
            shares = np.resize(preferences, (n_agents, np.shape(preferences)[-1]))
        chance = rng.random(n_agents) if activity is None else activity(rng, n_agents)
        edges = shares.cumsum(axis=1)[:, None, :-1]
        codes = 1 + (rng.random((n_agents, n_events, 1)) > edges).sum(axis=2)
        return typed(codes * (rng.random(codes.shape) < np.reshape(chance, (-1, 1))))

    return draw


@cache
def seimas():
    return bilink.datasets.seimas(DATA / "seimas" / "original").data


@cache
def assembly():
    import pandas as pd

    votes = pd.read_csv(DATA / "un_votes" / "un_votes.csv.xz", keep_default_na=False)
    return bilink.Bipartite.from_table(votes, agent="country", event="rcid", type="vote")


def shuffled(source, n_agents, n_events, kept=1.0):
    """A function from a seed to real ballots of some voters and votes, dealt out again."""

    def draw(seed):
        rng, data = np.random.default_rng(seed), source()
        start = rng.integers(data.shape[1] - n_events + 1)
        codes = data.take(events=slice(start, start + n_events)).matrix.toarray()
        codes = rng.permutation(codes[codes.any(axis=1)])[:n_agents]
        return bilink.shuffle(typed(codes * (rng.random(codes.shape) < kept)), seed=seed)

    return draw


def whole(last, least):
    def draw(seed):
        data = seimas().take(events=slice(last))
        data = data.select(min_agents_per_event=least, min_events_per_agent=1)
        return bilink.shuffle(data, seed=seed)

    return draw


def tests_of(data, null="direct", signed=False):
    opposing = [data.types[:2]] if signed else None
    return bilink.pair_tests(data, null, opposing=opposing, progress=False)


def error_rows(cases):
    print_row("data", "runs", "refused", "any link at 0.05", "at 0.01", "signed, 0.05", "at 0.01")
    for name, runs, draw in cases:
        least = []
        for seed in range(runs):
            try:
                p = 10 ** tests_of(draw(seed), signed=True).log10_p
            except ValueError:
                continue
            least.append([p[0].min() * p[0].size, p.min() * p.size])
        rates = [(np.array(least)[:, k] <= alpha).mean() for k in (0, 1) for alpha in (0.05, 0.01)]
        print_row(name, len(least), runs - len(least), *(f"{rate:.1%}" for rate in rates))


def independence():
    """How often Bonferroni keeps any link among independent agents."""

    def always(rng, n):
        return 1

    def heavy_tailed(rng, n):
        return 0.03 * (1 + rng.pareto(1.3, n))

    cases = {
        "34 x 1,000, any activity and preferences": independent(34, 1000),
        "34 x 1,000, 90/5/5": independent(34, 1000, SKEWED),
        "20 x 40, 90/5/5, always present": independent(20, 40, SKEWED, always),
        "20 x 300, 90/5/5 against 5/90/5": independent(20, 300, [SKEWED, np.roll(SKEWED, 1)]),
        "20 x 300, 99/0.5/0.5": independent(20, 300, [0.99, 0.005, 0.005]),
        "20 x 2,000, 90/5/5, heavy-tailed activity": independent(20, 2000, SKEWED, heavy_tailed),
        "20 x 2,000, heavy-tailed activity": independent(20, 2000, None, heavy_tailed),
        "20 x 2,000, 2% dense": independent(20, 2000, None, lambda rng, n: 0.02),
        "20 x 300, two types": independent(20, 300, [0.5, 0.5]),
        "20 x 500, six types": independent(20, 500, [1 / 6] * 6),
        "3 x 1,000, always present": independent(3, 1000, None, always),
    }
    error_rows((name, 300, draw) for name, draw in cases.items())


def shuffles():
    """The same, for real ballots shuffled within each roll call."""
    error_rows(
        [
            ("Seimas, 5 x 3,000", 400, shuffled(seimas, 5, 3000)),
            ("Seimas, 10 x 100", 400, shuffled(seimas, 10, 100)),
            ("Seimas, 10 x 6,000", 200, shuffled(seimas, 10, 6000)),
            ("Seimas, 30 x 150", 400, shuffled(seimas, 30, 150)),
            ("Seimas, 30 x 2,000", 200, shuffled(seimas, 30, 2000)),
            ("Seimas, 30 x 2,000, a tenth of ballots", 400, shuffled(seimas, 30, 2000, 0.1)),
            ("UN, 20 x 100", 400, shuffled(assembly, 20, 100)),
            ("UN, 20 x 3,000", 200, shuffled(assembly, 20, 3000)),
        ]
    )


def parliaments():
    """The same, for the whole Seimas."""
    autumn = int((seimas().times < "2008-12-24").sum())
    error_rows(
        [
            ("Seimas, autumn 2008, 141 x 474", 60, whole(autumn, 71)),
            ("Seimas, 2008-2012, 151 x 6,759", 5, whole(9825, 71)),
        ]
    )


def mean_scores(graph, n_events, runs, alpha, correction, nulls, **model):
    study = bilink.recovery_study(
        graph, runs, nulls=nulls, n_events=n_events, alphas=alpha, correction=correction,
        progress=False, **model,
    )  # fmt: skip
    return study.scores.groupby("null").mean()


def power():
    """F1 and precision at Benjamini-Hochberg 0.05."""
    print_row(
        "graph", "agents, links", "events", "mixture F1", "precision", "direct F1", "precision"
    )
    cases = [(name, 1000, 100 if name == "karate club" else 20) for name in GRAPHS]
    for name, n_events, runs in [*cases, ("karate club", 300, 100), ("karate club", 10_000, 10)]:
        graph, nulls = GRAPHS[name], ["mixture", "direct"]
        means = mean_scores(graph, n_events, runs, 0.05, "bh", nulls).loc[nulls]
        cells = (f"{value:.2f}" for value in means[["f1", "precision"]].to_numpy().ravel())
        print_row(name, f"{len(graph)}, {graph.number_of_edges()}", f"{n_events:,}", *cells)


def signs():
    """Half the karate club swaps two types, so that its links to the other half are negative."""
    print_row("swapped", "negative links in truth", "found", "right sign", "wrong sign", "false")
    graph = GRAPHS["karate club"]
    first, second = np.triu_indices(len(graph), 1)
    linked = nx.to_numpy_array(graph, weight=None)[first, second] > 0
    for share in (0, 0.5):
        rows = []
        for seed in range(50):
            codes = bilink.simulate(graph, 1000, seed=seed).matrix.toarray()
            swapped = np.random.default_rng([seed, 1]).random(len(graph)) < share
            codes[swapped] = np.array([0, 2, 1, 3])[codes[swapped]]
            p = 10 ** tests_of(typed(codes), signed=True).log10_p
            kept, negative = (bilink.adjust_pvalues(p, "bh") <= 0.05).any(axis=0), p[1] < p[0]
            opposed = swapped[first] != swapped[second]
            right = linked & (negative == opposed)
            rows.append([linked & opposed, *(kept & [negative, right, linked & ~right, ~linked])])
        print_row(f"{share:.0%}", *(f"{mean:.1f}" for mean in np.sum(rows, axis=2).mean(axis=0)))


def short():
    """Why short data are refused: false links at Bonferroni 0.01 with the refusal lifted."""
    print_row("events per predictor", "true links kept", "false links kept")
    with patch("bilink.projection.nulls.direct.EVENTS_PER_PREDICTOR", 0):
        for ratio in (0.5, 0.75, 1, 1.5, 2, 4):
            means = mean_scores(
                GRAPHS["karate club"], int(66 * ratio), 100, 0.01, "bonferroni", "direct",
                activity=1, copying=(0.8, 1),
            )  # fmt: skip
            print_row(ratio, *(f"{value:.2f}" for value in means.loc["direct", ["found", "false"]]))


def speed():
    print_row("data", "seconds", "signed")
    cases = {
        "karate, 34 x 1,000": bilink.simulate(GRAPHS["karate club"], 1000),
        "karate, 34 x 10,000": bilink.simulate(GRAPHS["karate club"], 10_000),
        "small world, 300 x 3,000": bilink.simulate(nx.watts_strogatz_graph(300, 4, 0.1, 0), 3000),
        "Seimas, 214 x 12,211": seimas(),
    }
    tests_of(cases["karate, 34 x 1,000"])
    for name, data in cases.items():
        calls = (lambda d=data, s=signed: tests_of(d, signed=s) for signed in (False, True))
        print_row(name, *(best_time(call, repeats=1, warm=False) for call in calls))


if __name__ == "__main__":
    sections = {
        f.__name__: f for f in (power, signs, short, independence, shuffles, parliaments, speed)
    }
    for name in sys.argv[1:] or sections:
        print(f"\n{name}")
        sections[name]()
