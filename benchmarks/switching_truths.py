"""The event study and the watch list where the truth is known, and the list's real record.

Members who in truth stayed are given a false move, which nothing in their ballots foretells.
Name `events`, `record` or `skill` to run one part; together they take several minutes.
"""

import sys

import numpy as np
import pandas as pd
from common import DATA, planted, print_header, print_row

import bilink

QUIET = {"n_jobs": 1, "progress": False}


def chambers():
    """Each chamber's data, spells and span."""
    brazil = planted.brazil(DATA)
    return {
        "simulated": (*bilink.datasets.parliament(n_members=100, n_switchers=0), 300),
        "Seimas": (*bilink.datasets.seimas(DATA / "seimas/original"), 450),
        "Brazil's Senate": (brazil, brazil.spells("party"), 40),
        "111th US Senate": (*bilink.read_voteview(DATA / "voteview/S111_votes.csv.gz"), 150),
    }


def without_moves(data, spells):
    """Each member's longest spell alone."""
    first, last = (data.events.get_indexer(spells[end]) for end in ("first", "last"))
    return spells.iloc[np.argsort(last - first)].drop_duplicates("agent", keep="last")


def event_studies(data, spells, span, runs, n_moves, together=False, drift=0):
    """The event studies that could compare somebody."""
    rng, sizes = np.random.default_rng(0), dict.fromkeys(["span", "window", "step"], span)
    for _ in range(runs):
        moved = planted.false_moves(data, spells, n_moves, span, rng, together=together)
        n_made = len(moved) - len(spells)
        votes = planted.with_drift(data, moved, n_made, span, drift, rng) if drift else data
        study = bilink.switching_study(votes, moved, **sizes, max_pairs=1, max_turnover=1, **QUIET)
        if not np.isnan((found := study.event_study(span // 5)).p_value):
            yield found


def alone(found):
    """Each switcher's own trend."""
    return pd.concat(one.by_switch.query("measure == 'lean'").dropna() for one in found)


def events(runs=100, drifts=(0.2, 0.5)):
    null = "one switch", "8 switches", "4 together", "windows that hold 0"
    print_header("rejected at 0.05", *null, *(f"drift {d:.0%}: one, 8" for d in drifts))
    for name, (data, spells, span) in chambers().items():
        chamber = data, without_moves(data, spells), span
        apart, together = (list(event_studies(*chamber, runs, *m)) for m in [(8,), (4, True)])
        p_values = alone(apart)["p_value"], *([s.p_value for s in r] for r in (apart, together))
        cells = [f"{np.mean(np.less(p, 0.05)):.1%} of {len(p)}" for p in p_values]
        windows = pd.concat(one.effects for one in apart + together).query("measure == 'lean'")
        cells.append(f"{(windows['p_value'].dropna() > 0.05).mean():.1%}")
        for drift in drifts:
            found = list(event_studies(*chamber, runs // 4, 8, drift=drift))
            pooled = np.mean([one.trend["lower"]["lean"] > 0 for one in found])
            cells.append(f"{(alone(found)['lower'] > 0).mean():.0%}, {pooled:.0%}")
        print_row(name, *cells)


def interval(row, estimate, lower, upper):
    return f"{row[estimate]:.2f} ({row[lower]:.2f} to {row[upper]:.2f})"


def record():
    rows, flags = chambers(), {}
    print_header("AUC", "departures", "risk", "dissent", "gain", "drift", "absence", "size", "past")
    for name, no_group in ("Seimas", "MG"), ("Brazil's Senate", "Independent"):
        for unaffiliated in no_group, None:
            options = {"window": "auto", "unaffiliated": unaffiliated, **QUIET}
            test = bilink.watch_backtest(*rows[name][:2], **options)
            auc, label = test.auc, f"{name}, unaffiliated={unaffiliated}, window {test.window}"
            print_row(
                label,
                len(test.departures),
                *(interval(auc.loc[s], "auc", "lower", "upper") for s in ("risk", "dissent")),
                interval(auc.loc["risk"], "gain", "gain_lower", "gain_upper"),
                *(f"{value:.2f}" for value in auc["auc"].drop(["risk", "dissent"])),
            )
            flags[label] = test.hit_rate, test.false_alarm_rate, test.precision, test.base_rate
    for name, (data, spells, _) in rows.items():
        if name != "simulated":
            study = bilink.switching_study(data, spells, span="auto", **QUIET)
            print(f"\n{name}: {study.event_study().summary}")
    print_header("flags", "hit rate", "false alarms", "flagged who left", "all who left")
    for label, rates in flags.items():
        print_row(label, *(f"{rate:.1%}" for rate in rates))


def random_departures(data, spells, n_waves, size, rng):
    """At random votes, `size` members of a random voter's group leave it for none."""
    spells = spells[["agent", "group", "first", "last"]].reset_index(drop=True)
    first, last = (data.events.get_indexer(spells[end]) for end in ("first", "last"))
    gone = []
    for event in np.sort(rng.integers(1, data.shape[1], n_waves)):
        if len(seated := rng.permutation(np.flatnonzero((first < event) & (event < last)))):
            group = spells["group"].to_numpy()[seated]
            for row in seated[group == group[0]][:size]:
                gone.append((spells["agent"][row], "none", data.events[event], spells["last"][row]))
                spells.loc[row, "last"], last[row] = data.events[event - 1], -1
    return pd.concat([spells, pd.DataFrame(gone, columns=spells.columns)])


def skill(runs=40):
    print_header("random departures: skill claimed", "20 singly", "6 waves of 3")
    for name, (data, spells, _) in chambers().items():
        if name == "Seimas":  # a part of its first term, to save time
            data = data.take(events=slice(3000))
            spells = spells.query("first < 3000").assign(last=lambda s: s["last"].clip(upper=3000))
        rng, claims = np.random.default_rng(0), []
        for waves in (20, 1), (6, 3):
            for _ in range(runs):
                moved = random_departures(data, without_moves(data, spells), *waves, rng)
                options = {"window": "auto", "unaffiliated": "none", **QUIET}
                claims.append(bilink.watch_backtest(data, moved, **options).has_skill)
        print_row(name, *(f"{n} of {runs}" for n in np.reshape(claims, (2, -1)).sum(axis=1)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["events", "record", "skill"]:
        {"events": events, "record": record, "skill": skill}[part]()
