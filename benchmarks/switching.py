"""The switching study against the SciPy baseline, its scaling, and the watch list's record."""

import pandas as pd
from common import DATA, baseline_seconds, best_time, print_header, print_row

import bilink

QUIET = {"progress": False}
MIXTURE = "hypergeometric-binomial"


def print_times(name, votes):
    data = votes.data
    print_row(
        f"{name}, {data.shape[0]:,} x {data.shape[1]:,}",
        best_time(lambda: bilink.switching_study(*votes, **QUIET), 1),
        best_time(lambda: bilink.rolling_project(data, MIXTURE, **QUIET), 1, warm=False),
        best_time(lambda: bilink.watch_list(*votes)),
        best_time(lambda: bilink.watch_backtest(*votes, **QUIET), 1, warm=False),
    )


def print_record(name, history, flagged):
    leaves = history["leaves"]
    rates = flagged[leaves], flagged[~leaves], leaves[flagged], leaves
    print_row(name, *(f"{rate.mean():.1%}" for rate in rates))


def main():
    seimas = bilink.datasets.seimas(DATA / "seimas/original")
    study = best_time(lambda: bilink.switching_study(*seimas, **QUIET))
    baseline = baseline_seconds(repeats=1)
    print_header("task", "seconds", "SciPy baseline on the market", "ratio", "target")
    print_row("switching study, whole Seimas", study, baseline, study / baseline, "at most 1")

    print_header("seconds", "switching_study", "rolling_project", "watch_list", "watch_backtest")
    print_times("Seimas", seimas)
    print_times("simulated", bilink.datasets.parliament(seed=11))
    print_times("simulated", bilink.datasets.parliament(seed=12, n_members=450, n_events=4_700))

    print_header("watch list", "hit rate", "false alarms", "precision", "base rate")
    history = bilink.watch_backtest(*seimas, unaffiliated="MG", **QUIET).history
    for threshold in 0.25, 1 / 3, 0.5, 0.75:
        print_record(f"Seimas, threshold {threshold:.2f}", history, history["drift"] >= threshold)
    history = pd.concat(
        bilink.watch_backtest(*bilink.datasets.parliament(seed), **QUIET).history
        for seed in range(1, 6)
    ).reset_index()
    print_record("five simulated parliaments", history, history["flagged"])


if __name__ == "__main__":
    main()
