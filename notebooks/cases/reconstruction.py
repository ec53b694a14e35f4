"""The words of the `reconstruction` report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import Recovery, RecoveryStudy, SingleLinkStudy
from bilink._words import number
from bilink.notebooks.article import Finding
from bilink.notebooks.reports.wording import count, join, p_value, percent, some

MIXTURE, MINIMUM = "mixture", "per-type minimum"
LEVEL = 0.01  # of the paired t-tests
# Baltakys (2023), from 1,000 runs of 100 events on the karate club.
PUBLISHED = {
    "AUC, mixture": 0.78,
    "AUC, per-type minimum": 0.76,
    "AUC, per-type mean": 0.75,
    "AUC, per-type maximum": 0.64,
    "Highest F1, mixture": 0.476,
    "Lowest F1, mixture": 0.057,
}


def on_single_link(study: SingleLinkStudy) -> Finding:
    grid, smallest = study.grid.dropna(subset="share_below_min"), study.smallest
    low = grid["concentration_low"]
    spread, one_type = (
        np.average(part["share_below_min"], weights=part["configurations"])
        for part in (grid[low == low.min()], grid[low == low.max()])
    )
    return Finding(
        "single link",
        f"The mixture gives a smaller p-value than every per-type test in {percent(spread)} of the "
        f"cases where the overlap is spread most evenly over the types, and in {percent(one_type)} "
        "of those where it is most concentrated.",
        f"Over all {study.configurations:,.0f} tables of {study.n_events} events, its smallest "
        f"p-value is {number(smallest[MIXTURE])}, against {number(smallest[MINIMUM])} for a test "
        "of one type.",
    )


def describe_run(name: str, graph: Any, recovery: Recovery, n_events: int, alpha: float) -> str:
    outcomes = recovery.pairs(alpha)["outcome"].value_counts()
    found, false, missed = (int(outcomes.get(key, 0)) for key in ("found", "false", "missed"))
    return (
        f"The true network is {name}, with {count(len(graph), 'node')} and "
        f"{count(graph.number_of_edges(), 'link')}. In one simulated run of {n_events:,} events, "
        f"the mixture at \u03b1 = {alpha:g} finds {some(found)} of the links, misses "
        f"{some(missed)} and adds {count(false, 'false one')}. Its AUC is {recovery.auc:.2f}."
    )


def outcomes(recovery: Recovery, alpha: float) -> dict[str, pd.DataFrame]:
    pairs = recovery.pairs(alpha)
    return {key: pairs[pairs["outcome"] == key] for key in ("found", "missed", "false")}


def _scores(study: RecoveryStudy, metric: str, null: str = MIXTURE) -> pd.DataFrame:
    summary = study.summary
    return summary[(summary["metric"] == metric) & (summary["null"] == null)]


def mean_auc(study: RecoveryStudy, null: str = MIXTURE) -> float:
    return float(_scores(study, "auc", null)["mean"].iloc[0])


def best_f1(study: RecoveryStudy) -> float:
    return float(_scores(study, "f1")["mean"].max())


def on_auc(study: RecoveryStudy) -> Finding:
    tests = study.compare(MIXTURE).query("metric == 'auc'")
    rival = tests.sort_values("difference").iloc[0]
    verdict = "neither significantly better nor worse than"
    if rival["p_value"] <= LEVEL:
        verdict = "better than" if rival["difference"] > 0 else "worse than"
    return Finding(
        "auc",
        f"The mixture ranks the true links {verdict} the best per-type test: its mean AUC is "
        f"{mean_auc(study):.3f}, against {mean_auc(study, rival['second']):.3f} for the "
        f"{rival['second']}.",
        f"A paired t-test over the {count(int(rival['runs']), 'run')} gives "
        f"{p_value(rival['p_value'])}." * bool(pd.notna(rival["p_value"])),
    )


def on_f1(study: RecoveryStudy) -> Finding:
    f1 = _scores(study, "f1")
    best = f1.sort_values("mean").iloc[-1]
    precision, recall = (
        _scores(study, metric).set_index("alpha")["mean"][best["alpha"]]
        for metric in ("precision", "recall")
    )
    tests = study.compare(MIXTURE, MINIMUM).query("metric == 'f1' and p_value <= @LEVEL")
    if not best["mean"] > 0:
        return Finding("f1", "The mixture finds no true link at any of the levels tried.")
    edges = {f1["alpha"].min(): "smallest", f1["alpha"].max(): "largest"}
    edge = edges.get(best["alpha"], "")
    return Finding(
        "f1",
        f"Of the levels tried, \u03b1 = {best['alpha']:g}{f', the {edge},' * bool(edge)} gives the "
        f"mixture its highest F1, {best['mean']:.3f}: {percent(precision)} of the links found are "
        f"true, and {percent(recall)} of the true links are found.",
        "A level beyond it might do better still. "
        * bool(edge)
        + "Against the per-type minimum, its F1 is significantly higher at "
        f"{some((tests['difference'] > 0).sum())} of the {len(f1)} levels and lower at "
        f"{some((tests['difference'] < 0).sum())} (paired t-tests at {LEVEL:g}).",
    )


def beside_published(study: RecoveryStudy) -> pd.DataFrame:
    """This study's figures beside the paper's."""
    f1 = _scores(study, "f1").sort_values("mean")
    ours = pd.concat([*(_scores(study, "auc", null) for null in study.nulls), f1.iloc[[-1, 0]]])
    table = pd.DataFrame({"figure": list(PUBLISHED), "published": list(PUBLISHED.values())})
    table[["here", "standard_error"]] = ours[["mean", "std_error"]].to_numpy()
    return table.assign(difference=table["here"] - table["published"])


def on_published(table: pd.DataFrame) -> Finding:
    rows, gaps = table.set_index("figure"), table["difference"].abs().sort_values()
    auc, f1 = rows.loc["AUC, mixture"], rows.loc["Highest F1, mixture"]
    worst = table.iloc[gaps.index[-1]]
    return Finding(
        "published",
        f"The paper gives the mixture an AUC of {auc['published']:g} and a highest F1 of "
        f"{f1['published']:g}; this run gives {auc['here']:.3f} and {f1['here']:.3f}.",
        f"The largest gap is {gaps.iloc[-1]:.3f}, for \u201c{worst['figure']}\u201d; the next is "
        f"{gaps.iloc[-2]:.3f}.",
    )


def on_sweeps(sweeps: dict[str, pd.DataFrame]) -> Finding:
    auc = pd.concat(sweeps.values()).query("metric == 'auc'")
    auc = auc.pivot(index=["parameter", "low", "high"], columns="null", values="mean")
    lead = auc[MIXTURE] - auc[MINIMUM]
    ranges = auc[MIXTURE].groupby("parameter").agg(["min", "max"])
    name = str((ranges["max"] - ranges["min"]).idxmax())

    def setting(key: Any) -> str:
        return f"{lead[key]:+.3f}, for {key[0]} from {key[1]:.2g} to {key[2]:.2g}"

    return Finding(
        "sweeps",
        f"Of the three traits, {name} moves the mixture's mean AUC most, from "
        f"{ranges['min'][name]:.2f} to {ranges['max'][name]:.2f}.",
        f"Its mean AUC is above the per-type minimum's in {(lead > 0).sum()} of the {len(lead)} "
        f"settings. The gap is largest at {setting(lead.idxmax())}, and smallest at "
        f"{setting(lead.idxmin())}.",
    )


def direct_table(studies: Sequence[RecoveryStudy]) -> pd.DataFrame:
    """The mean scores of each null, by number of events."""
    frames = [
        study.scores.groupby("null", sort=False)[["found", "false", "precision", "recall", "f1"]]
        .mean()
        .assign(auc=study.auc.groupby("null")["auc"].mean(), events=study.n_events)
        for study in studies
    ]
    table = pd.concat(frames).reset_index().rename(columns={"f1": "F1", "auc": "AUC"})
    return table[["events", *table.columns.drop("events")]]


def on_direct(table: pd.DataFrame) -> Finding:
    mixture, direct = (table[table["null"] == null] for null in (MIXTURE, "direct"))
    last, rival = direct.iloc[-1], mixture.iloc[-1]
    wins = direct["events"][direct["F1"].to_numpy() > mixture["F1"].to_numpy()]
    where = "none of these sizes" if wins.empty else f"{join(map(number, wins))} events"
    return Finding(
        "direct",
        f"With {last['events']:,} events, the direct null keeps "
        f"{count(last['false'], 'false link')} "
        f"on average and the mixture {number(rival['false'])}; they find "
        f"{percent(last['recall'])} and {percent(rival['recall'])} of the true ones.",
        f"The direct null has the higher F1 at {where}.",
    )


def methods(name: str, study: RecoveryStudy, sweep_runs: int, direct_runs: int, seed: int) -> str:
    return (
        f"With bilink {bilink.__version__} and seed {seed}, we simulated "
        f"{count(study.auc['run'].nunique(), 'run')} of an influence model on {name}, each with "
        f"{study.n_events:,} events and three link types. We tested every pair with exact tails of "
        "the hypergeometric-binomial mixture (Baltakys, Scientific Reports, 2023) and with "
        "hypergeometric tests of each type, taking their uncorrected minimum, mean or maximum, and "
        "scored the p-values against the true links with no correction for multiple tests. Each "
        f"setting of the sweeps had {count(sweep_runs, 'run')}, and each size in the comparison "
        f"with the direct null {direct_runs:,}, with Benjamini-Hochberg correction."
    )
