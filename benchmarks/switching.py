"""The studies of votes against the SciPy baseline, and how they grow with the chamber."""

from common import DATA, baseline_seconds, best_time, print_header, print_row

import bilink

QUIET = {"progress": False}
MIXTURE = "hypergeometric-binomial"


def seconds(votes):
    """Each task's wall time, by its name."""
    data, studies = votes.data, []
    tasks = {
        "switching_study": lambda: studies.append(bilink.switching_study(*votes, **QUIET)),
        "event_study": lambda: studies[0].event_study(),
        "rolling_project": lambda: bilink.rolling_project(data, MIXTURE, **QUIET),
        "watch_list": lambda: bilink.watch_list(*votes),
        "watch_backtest": lambda: bilink.watch_backtest(*votes, **QUIET),
        "polarization": lambda: bilink.polarization(data, [("yes", "no")], "year", **QUIET),
    }
    times = {name: best_time(task, 1, warm=False) for name, task in tasks.items()}
    return {"switches": len(studies[0].switches), **times}


def main():
    columns = seconds(bilink.datasets.parliament(n_members=30))  # loads the compiled code
    print_header("seconds", *columns)
    for name, votes in (
        ("Seimas", bilink.datasets.seimas(DATA / "seimas/original")),
        ("simulated", bilink.datasets.parliament(seed=11)),
        ("simulated", bilink.datasets.parliament(seed=11, n_members=1410)),
    ):
        print_row("{}, {:,} x {:,}".format(name, *votes.data.shape), *seconds(votes).values())
    print(f"\nThe SciPy baseline takes {baseline_seconds(repeats=1):.3g} s.")


if __name__ == "__main__":
    main()
