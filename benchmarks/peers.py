"""The peers nulls: python benchmarks/peers.py [errors | harsh | power | real | speed] [TEXT] [RUNS]

TEXT picks some of the rows. Chambers and markets are simulated, with a known truth.
"""

import resource
import sys
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from common import DATA, baseline_seconds, best_time, dependent, print_row, workloads

import bilink
from bilink.data.blocks import event_blocks

YES_NO = [("yes", "no")]
VOTES = {"null": "peers-present", "opposing": [(1, 2)]}
TRADES = {"null": "peers", "opposing": [(1, 2)]}


class Case(NamedTuple):
    data: bilink.Bipartite
    within: Any
    question: dict
    clique: Any = None

    def project(self, named=True, **options):
        within = self.within if named else None
        return bilink.project(self.data, **self.question | options, within=within, progress=False)


def typed(codes):
    return bilink.Bipartite(codes, *map(range, codes.shape), "typed", [1, 2, 3], simulated=True)


def chamber(seed, **options):
    codes, sitting, party, clique = dependent.chamber(**options, seed=seed)
    given = {"given": party} if party.any() else {}
    return Case(typed(codes), sitting, VOTES | given, clique)


def market(seed, untyped=False, **options):
    codes, week, _, clique = dependent.market(**options, seed=seed)
    if untyped:
        return Case(typed(codes).binary(), week, {"null": "peers", "signed": True}, clique)
    return Case(typed(codes), week, TRADES, clique)


@cache
def real_votes(name):
    if name.startswith("Seimas"):
        votes = bilink.datasets.seimas(DATA / "seimas/original").data
        first = votes.take(events=slice(600 if "600" in name else 9825))
        return first.select(min_agents_per_event=71 * ("600" not in name), min_events_per_agent=1)
    if name == "UN":
        columns = {"agent": "country", "event": "rcid", "type": "vote", "time": "date"}
        calls = DATA / "un_votes/un_roll_calls.csv.gz"
        return bilink.read(DATA / "un_votes/un_votes.csv.xz", **columns, event_attributes=calls)
    return bilink.read_voteview(DATA / f"voteview/S{name[-3:]}_votes.csv.gz").data


def placebo(name, seed, dated=True):
    """Each day's records dealt out anew, by the reference code and not by ours."""
    votes = real_votes(name)
    day = event_blocks(votes, "day").codes
    codes = dependent.placebo(votes.matrix.toarray(), day, seed=seed)
    data = votes.with_matrix(codes)
    if not dated:
        data = bilink.Bipartite(codes, *map(range, codes.shape), "typed", votes.types)
    return Case(data, day, {"null": "peers-present", "opposing": YES_NO})


PARLIAMENTS = ("Seimas 2008-2012", "UN", "Senate 107", "Senate 111")
ERRORS = {
    "`chamber(loyalty=0)`": partial(chamber, loyalty=0),
    "`chamber()`": chamber,
    "`chamber(parties=4)`, given party": partial(chamber, parties=4),
    "`market()`": market,
    "`market()`, untyped": partial(market, untyped=True),
    **{f"placebo of {name}": partial(placebo, name) for name in PARLIAMENTS},
}
HARSH = {
    "`chamber(loyalty=1)`": partial(chamber, loyalty=1),
    "`chamber(loyalty=1.5)`": partial(chamber, loyalty=1.5),
    "`chamber(loyalty=1, parties=8)`, given party": partial(chamber, loyalty=1, parties=8),
    "20 sittings": partial(chamber, n_sittings=20),
    "20 members": partial(chamber, n_members=20),
    "60 members, 2,000 sittings": partial(chamber, n_members=60, n_sittings=2000),
    "600 members": partial(chamber, n_members=600),
    "2,000 traders": partial(market, n_traders=2000),
    "1,000 days": partial(market, n_days=1000),
    **{f"persistence {p}": partial(market, persistence=p) for p in (0.98, 0.99, 0.999)},
    "placebo of Seimas, first 600": partial(placebo, "Seimas, first 600"),
    **{f"undated placebo of {n}": partial(placebo, n, dated=False) for n in PARLIAMENTS},
}
POWER = {
    "`market(cliques=10)`": partial(market, cliques=10),
    "`market(cliques=10)`, untyped": partial(market, cliques=10, untyped=True),
    "`chamber(parties=4, cliques=10)`, given party": partial(chamber, parties=4, cliques=10),
    "`chamber(cliques=10)`": partial(chamber, cliques=10),
    "the same, 50 sittings": partial(chamber, n_sittings=50, cliques=10),
    "the same, 400 sittings": partial(chamber, n_sittings=400, cliques=10),
}


def errors(cases, text, runs=200):
    print_row(f"of {runs} runs, those with any link at 0.05", "`within` named", "left out")
    for name in (name for name in cases if text in name):
        hits = np.zeros(2, int)
        for case in map(cases[name], range(runs)):
            hits += [len(case.project(named, alpha=0.05).edges) > 0 for named in (True, False)]
        print_row(name, *hits)


def power(text, runs=20):
    print_row(f"mean of {runs} runs", "planted", "found", "false", "found, left out", "false")
    for name in (name for name in POWER if text in name):
        counts = []
        for case in map(POWER[name], range(runs)):
            sizes = np.bincount(case.clique[case.clique >= 0])
            counts.append([sizes @ (sizes - 1) / 2])
            for named in (True, False):
                edges = case.project(named).edges
                ours, theirs = case.clique[edges["source"]], case.clique[edges["target"]]
                true = np.sum((ours >= 0) & (ours == theirs) & (edges["sign"] > 0))
                counts[-1] += [true, len(edges) - true]
        print_row(name, *np.mean(counts, axis=0))


def real(text, runs=3):
    nulls = ("peers-present", "typed-bicm-present", "hypergeometric-binomial")
    print_row(f"links: real / mean of {runs} placebos by day", *nulls)
    for name in (name for name in (*PARLIAMENTS, "Seimas, first 600") if text in name):
        nets = [bilink.project(real_votes(name), n, opposing=YES_NO, progress=False) for n in nulls]
        found = [net.placebo(runs, within="day", progress=False) for net in nets]
        print_row(name, *(f"{p.real:,} / {p.links.mean():,.0f}" for p in found))


def speed(text, runs=3):
    def term(**given):
        question = {"null": "peers-present", "opposing": YES_NO} | given
        return Case(real_votes(PARLIAMENTS[0]), None, question)

    cases = {
        "Seimas term": term,
        "Seimas term, given party": partial(term, given="party"),
        "3,100 traders by week": lambda: Case(typed(workloads.market()), 5, TRADES),
        "48,000 traders by week": lambda: Case(typed(workloads.market(48_000)), 5, TRADES),
    }
    baseline = baseline_seconds(1)
    print_row("data", "seconds", f"over the baseline's {baseline:.2g} s", "peak GB so far")
    for name in (name for name in cases if text in name):
        case = cases[name]()
        is_small = case.data.shape[0] < 10_000
        seconds = best_time(case.project, runs if is_small else 1, is_small)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print_row(name, seconds, seconds / baseline, peak)


if __name__ == "__main__":
    sections = {"errors": partial(errors, ERRORS), "harsh": partial(errors, HARSH, runs=100)}
    sections |= {"power": power, "real": real, "speed": speed}
    section, text, runs = [*sys.argv[1:], "", "", ""][:3]
    for name in [section] if section else sections:
        sections[name](text, **({"runs": int(runs)} if runs else {}))
