"""The words of the `null-models` report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Ensemble, Model
from bilink._options import Refusal, Use
from bilink._words import number
from bilink.notebooks.article import Finding
from bilink.notebooks.cases.common import LEVEL
from bilink.notebooks.parameters import Names, as_names
from bilink.notebooks.reports.wording import count, join, p_value, percent, some

NAMES = {
    "birg": "BiRG",
    "bipcm": "BiPCM of the rows",
    "bipcm-events": "BiPCM of the columns",
    "bicm": "BiCM",
    "biwcm": "BiWCM",
    "biecm": "BiECM",
    "mecapm": "MECAPM",
    "ecapm": "ECAPM",
}


def plural_nouns(nouns: Names, simulated: bool) -> list[str]:
    """What the text calls the rows and the columns."""
    words = as_names(nouns) or (["countries", "products"] if simulated else ["agents", "events"])
    if len(words) != 2:
        example = Use("nouns", "plants,insects")
        raise Refusal("Give two plurals, for the rows and the columns, as in ", example, ".")
    return words


def describe(by_year: Mapping[Any, Bipartite], nouns: Sequence[str]) -> str:
    years = list(by_year)
    data, text = by_year[years[-1]], ""
    weights = data.matrix.data
    if len(years) > 1:
        text = f"The data cover {len(years):,} periods from {years[0]} to {years[-1]}; we look "
        text += "first at the last. "
    largest = np.sort(weights)[::-1][: math.ceil(len(weights) / 10)]
    text += (
        f"The matrix has {data.shape[0]:,} {nouns[0]} and {data.shape[1]:,} {nouns[1]}, "
        f"not counting any that are empty. Of its cells, {data.n_links:,} "
        f"({percent(data.n_links, math.prod(data.shape))}) hold a weight, from "
        f"{number(weights.min())} to {number(weights.max())}; the largest tenth of these hold "
        f"{percent(largest.sum(), weights.sum())} of the total."
    )
    return text + " These data are simulated." * data.simulated


def describe_links(weighted: Bipartite, binary: Bipartite, links: str, threshold: float) -> str:
    if links == "all":
        return "This run does not use that filter: every filled cell is a link."
    return (
        f"A threshold of {threshold:g} for the RCA keeps {binary.n_links:,} of the "
        f"{count(weighted.n_links, 'filled cell')} ({percent(binary.n_links, weighted.n_links)}). "
        "These are the links from here on; they fill "
        f"{percent(binary.n_links, math.prod(binary.shape))} of the matrix."
    )


def model_table(compared: pd.DataFrame) -> pd.DataFrame:
    """The table of `compare_models`, with the models' names and what they keep."""
    table = compared.reset_index()
    keeps = [
        bilink.MODELS[name].keeps.replace("agents", "rows").replace("events", "columns")
        for name in table["model"]
    ]
    table.insert(1, "keeps", keeps)
    names = {"n_parameters": "parameters", "aic": "AIC", "delta_aic": "\u0394AIC"}
    return table.assign(model=table["model"].map(NAMES)).rename(columns=names)


def on_models(table: pd.DataFrame, what: str) -> Finding:
    best, second = table.iloc[0], table.iloc[1]
    gap = second["\u0394AIC"]
    return Finding(
        f"models of the {what}",
        f"Of those tried, the best model of the {what} is the {best['model']}, "
        f"which keeps {best['keeps']}"
        f"{'' if gap >= 10 else ', though its lead is small'}.",
        f"Its AIC is {number(gap)} below that of the {second['model']}, which comes next.",
    )


def describe_unit(data: Bipartite, model: Model) -> str:
    text = f"Weights are counted in whole multiples of {model.unit:g}"
    lost = 0 if model.data is None else data.n_links - model.data.n_links
    return text + (f", at which {lost:,} of {data.n_links:,} round to zero." if lost else ".")


def _too_few(draws: int) -> bool:
    return 1 / (1 + draws) > LEVEL / 2


def on_nestedness(density: Ensemble, degrees: Ensemble) -> Finding:
    """The test against fixed degrees has two sides, which share the level."""
    draws, nested = len(degrees.values), density.p_value <= LEVEL
    if _too_few(draws):
        conclusion = "Too few matrices were drawn to judge nestedness."
    elif degrees.p_value <= LEVEL / 2:
        conclusion = "The matrix is more nested than its degrees alone would make it."
    elif degrees.p_lower <= LEVEL / 2:
        but = "more nested than a random one of its density, but " * nested
        conclusion = f"The matrix is {but}less nested than its degrees alone would make it."
    elif nested:
        conclusion = "The matrix is nested, but its degrees alone can account for that."
    else:
        conclusion = "The matrix is not shown to be more nested than a random one of its density."
    p = min(1, 2 * degrees.p_value, 2 * degrees.p_lower)
    return Finding(
        "nestedness",
        conclusion,
        f"Its NODF is {degrees.observed:.2f}. Random matrices of the same density score "
        f"{density.expected:.2f} \u00b1 {density.std:.2f} (mean and standard deviation), and those "
        f"with the same degrees {degrees.expected:.2f} \u00b1 {degrees.std:.2f} (two-sided "
        f"{p_value(p)}, from {draws:,} draws).",
    )


def motif_table(motifs: pd.DataFrame, nouns: Sequence[str]) -> pd.DataFrame:
    table = motifs.rename(columns={"std": "standard deviation", "z_score": "z"})
    table.insert(0, "motif", [f"V (pairs of {nouns[0]})", f"\u039b (pairs of {nouns[1]})"])
    return table.reset_index(drop=True)


def on_years(table: pd.DataFrame, draws: int) -> Finding | None:
    if _too_few(draws):
        return None
    nodf = table[table["statistic"] == "nodf"]
    above, below = (nodf["period"][nodf[tail] <= LEVEL / 2] for tail in ("p_value", "p_lower"))
    which = [f" ({join(ps)})" * (0 < len(ps) < len(nodf)) for ps in (above, below)]
    return Finding(
        "years",
        f"Nestedness is significantly above what the degrees would give in {some(len(above))} of "
        f"the {len(nodf):,} periods{which[0]}, and below it in {some(len(below))}{which[1]}.",
        f"Each period is tested alone, with two sides at the {percent(LEVEL)} level, so about one "
        "in twenty would differ by chance.",
    )


def scores_table(models: Sequence[Model], scores: "Sequence[pd.Series[float]]") -> pd.DataFrame:
    labels = [NAMES[m.name] + (f", unit {number(m.unit)}" if m.unit else "") for m in models]
    shown = ["expected_links", "true_links", "precision", "recall", "correlation", "cosine"]
    return pd.DataFrame(scores)[shown].set_axis(labels).rename_axis("model").reset_index()


def degree_points(models: list[Model], truth: Bipartite) -> pd.DataFrame:
    """Each row's true number of links against each model's."""
    true = np.diff(truth.matrix.indptr)
    frames = [
        pd.DataFrame(
            {
                "True links": true,
                "Expected links": model.node_totals()["expected_degree"],
                "Model": NAMES[model.name],
            }
        ).iloc[:: math.ceil(len(true) / 500)]
        for model in models
    ]
    return pd.concat(frames)


def on_reconstruction(scores: pd.DataFrame) -> Finding:
    ecapm, mecapm, coarser = (row for _, row in scores.iterrows())
    gap = ecapm["correlation"] - mecapm["correlation"]
    if np.isnan(gap):
        return Finding("reconstruction", "The matrix is too full to ask which cells are filled.")
    verdict = "about as well as" if abs(gap) < 0.02 else "better than" if gap > 0 else "worse than"
    conclusion = (
        f"From totals alone, the ECAPM finds the filled cells {verdict} the MECAPM at this unit "
        f"(correlation {ecapm['correlation']:.2f} against {mecapm['correlation']:.2f})."
    )
    return Finding(
        "reconstruction",
        conclusion,
        f"The ECAPM is told that there are {ecapm['true_links']:,.0f}. The MECAPM is not, and "
        f"expects {mecapm['expected_links']:,.0f}; with a unit 1,000 times larger it would expect "
        f"{coarser['expected_links']:,.0f}, with a correlation of {coarser['correlation']:.2f}. "
        f"Both expect the same weights, whose cosine with the true ones is {ecapm['cosine']:.2f}.",
    )


def methods(links: str, threshold: float, unit: float, draws: int, seed: int) -> str:
    rule = f"its RCA was at least {threshold:g}" if links == "rca" else "its weight was above zero"
    return (
        f"A cell was a link where {rule}. We fitted maximum-entropy models (reviewed by Straka, "
        "Caldarelli, Squartini and Saracco) by maximum likelihood, counting weights in multiples "
        f"of {unit:g}, and compared them by AIC. We compared NODF with {draws:,} matrices of the "
        f"same density on average, and as many with exactly the same degrees (seed {seed}), and "
        "motif counts with their exact means and variances under the BiCM."
    )
