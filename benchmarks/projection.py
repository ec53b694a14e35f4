"""Signed projections against vectorised SciPy, and on real votes."""

from common import DATA, baseline_seconds, best_time, print_row, workloads

import bilink

SIGNED = {"null": "hypergeometric-binomial", "opposing": [(1, 2)], "progress": False}


def market(*args, **options):
    return bilink.Bipartite.from_matrix(workloads.market(*args, **options), "typed", absent=[0])


def main():
    data, baseline = market(), baseline_seconds()
    print_row("market, 3,100 x 253", "seconds", "times faster")
    print_row("SciPy baseline", baseline, 1)
    for correction in ("bonferroni", "holm", "bh"):
        seconds = best_time(lambda c=correction: bilink.project(data, **SIGNED, correction=c), 7)
        print_row(f"project, {correction}", seconds, baseline / seconds)
    seconds = best_time(lambda: bilink.pair_tests(data, **SIGNED), 7)
    print_row("pair_tests", seconds, baseline / seconds)
    seconds = best_time(lambda: bilink.project(data, **SIGNED | {"null": "typed-bicm"}), 5)
    print_row("project, typed-bicm", seconds, baseline / seconds)

    seimas = bilink.datasets.seimas(DATA / "seimas/original").data.take(events=slice(9825))
    un = bilink.read(DATA / "un_votes/un_votes.csv.xz", agent="country", event="rcid", type="vote")
    term = seimas.select(min_agents_per_event=71, min_events_per_agent=1)
    print_row("real votes, signed project", "null", "seconds", "times faster")
    for name, votes in (("Seimas 2008-2012", term), ("UN", un)):
        for null in ("hypergeometric-binomial", "typed-bicm-present", "typed-bicm"):
            options = {"null": null, "opposing": [("yes", "no")], "progress": False}
            seconds = best_time(lambda v=votes, o=options: bilink.project(v, **o), 3)
            size = f"{votes.shape[0]} x {votes.shape[1]:,}"
            print_row(f"{name}, {size}", null, seconds, baseline / seconds)


if __name__ == "__main__":
    main()
