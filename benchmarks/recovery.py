"""The recovery experiment against the paper's figures, and its speed against a plain loop."""

import random
import time
from collections import deque
from itertools import combinations

import networkx as nx
import numpy as np
from common import best_time, print_row
from scipy import stats

import bilink
from bilink.studies.influence.recovery import PAPER_NULLS
from bilink.studies.influence.scoring import ALPHAS, true_links

KARATE = nx.karate_club_graph()
PLAIN_RUNS = 20  # about as long as the whole of ours, so that both meet the same noise


def plain_simulation(graph, n_events, rng):
    activity, copying = ({node: rng.random() for node in graph} for _ in range(2))
    preferences = {node: [rng.random() for _ in range(3)] for node in graph}
    codes = np.zeros((len(graph), n_events), dtype=int)
    for event in range(n_events):
        start = rng.choice(list(graph))
        codes[start, event] = rng.choices((1, 2, 3), preferences[start])[0]
        reached, queue = {start}, deque([start])
        while queue:
            near = list(graph[queue.popleft()])
            for node in rng.sample(near, len(near)):
                if node in reached:
                    continue
                reached.add(node)
                queue.append(node)
                if rng.random() < activity[node]:
                    seen = [codes[other, event] for other in graph[node] if codes[other, event]]
                    if seen and rng.random() < copying[node]:
                        codes[node, event] = rng.choice(seen)
                    else:
                        codes[node, event] = rng.choices((1, 2, 3), preferences[node])[0]
    return codes


def plain_run(graph, seed, n_events=100):
    """One run with networkx and a few SciPy calls per pair: each null's AUC and F1 scores."""
    codes = plain_simulation(graph, n_events, random.Random(seed))
    layers = codes[:, None] == np.array([[1], [2], [3]])
    counts, rows = layers.sum(axis=2), []
    for i, j in combinations(graph, 2):
        both, n_i, n_j = (layers[i] & layers[j]).sum(axis=1), counts[i].sum(), counts[j].sum()
        shared, chance = np.arange(min(n_i, n_j) + 1), counts[i] @ counts[j] / max(n_i * n_j, 1)
        mass = stats.hypergeom.pmf(shared, n_events, n_i, n_j)
        by_type = stats.hypergeom.sf(both - 1, n_events, counts[i], counts[j])
        mixture = mass @ stats.binom.sf(both.sum() - 1, shared, chance)
        rows.append([mixture, by_type.min(), by_type.mean(), by_type.max()])
    truth = np.array([graph.has_edge(*pair) for pair in combinations(graph, 2)])
    return [scores(p, truth) for p in np.transpose(rows)]


def scores(p, truth):
    auc = stats.mannwhitneyu(p[~truth], p[truth]).statistic / truth.sum() / (~truth).sum()
    kept = p <= np.array(ALPHAS)[:, None]
    return auc, *(2 * (kept & truth).sum(axis=1) / (kept.sum(axis=1) + truth.sum()))


def print_figures(label, aucs, f1):
    print_row(label, *(f"{auc:.4f}" for auc in aucs), f"{max(f1):.1%}", f"{min(f1):.1%}")


def figures():
    print_row("pairs scored, runs", *PAPER_NULLS, "best F1", "lowest F1")
    for n_runs in (1000, 10_000):
        study = bilink.recovery_study(KARATE, n_runs, progress=False)
        f1 = study.scores.query("null == 'mixture'").groupby("alpha")["f1"].mean()
        print_figures(f"all, {n_runs:,}", study.auc.groupby("null", sort=False)["auc"].mean(), f1)
    runs = []
    for run in range(1000):
        data = bilink.simulate(KARATE, seed=(0, run))
        tests = [bilink.pair_tests(data, **question) for question in PAPER_NULLS.values()]
        overlap, truth = tests[0].observed[0] > 0, true_links(KARATE, data.agents)
        runs.append([scores(10 ** t.log10_p[0, overlap].round(11), truth[overlap]) for t in tests])
    means = np.mean(runs, axis=0)
    print_figures("with a same-type overlap, 1,000", means[:, 0], means[0, 1:])


def speed():
    print_row("job", "seconds", "plain loop, seconds", "times faster")
    ours = best_time(lambda: bilink.recovery_study(KARATE, 1000, progress=False), repeats=2)
    start = time.perf_counter()
    for seed in range(PLAIN_RUNS):
        plain_run(KARATE, seed)
    plain = (time.perf_counter() - start) * 1000 / PLAIN_RUNS
    print_row("1,000 karate runs, four nulls", ours, round(plain), round(plain / ours))
    for n_agents, n_events in ((1000, 1000), (10_000, 1000)):
        graph = nx.barabasi_albert_graph(n_agents, 3, seed=0)
        ours = best_time(lambda g=graph, m=n_events: bilink.simulate(g, m, progress=False), 2)
        start = time.perf_counter()
        plain_simulation(graph, 10, random.Random(0))
        plain = (time.perf_counter() - start) * n_events / 10
        print_row(f"simulate, {n_agents:,} x {n_events:,}", ours, plain, round(plain / ours))
    print_row("single-link study", best_time(lambda: bilink.single_link_study(progress=False)))


if __name__ == "__main__":
    speed()
    figures()
