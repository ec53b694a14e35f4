"""The tables and findings of the `null-models` report."""

import math

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Ensemble, Model, Network
from bilink.notebooks.article import Finding
from bilink.notebooks.cases import common
from bilink.notebooks.cases.matrices import Matrices
from bilink.notebooks.parameters import Amount
from bilink.notebooks.reports.wording import count, join, number, p_value, percent, some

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
LEVEL = 0.05


def describe(source: Matrices) -> str:
    data, weights = source.latest, source.latest.matrix.data
    text = ""
    if len(source.by_year) > 1:
        text = f"The data cover {len(source.by_year):,} periods from {next(iter(source.by_year))} "
        text += f"to {source.year}; we look first at the last. "
    largest = np.sort(weights)[::-1][: math.ceil(len(weights) / 10)]
    text += (
        f"The matrix has {data.shape[0]:,} {source.rows} and {data.shape[1]:,} {source.columns}, "
        f"not counting any that are empty. Of its cells, {data.n_links:,} "
        f"({percent(data.n_links, math.prod(data.shape))}) hold a weight, from "
        f"{number(weights.min())} to {number(weights.max())}; the largest tenth of these hold "
        f"{percent(largest.sum(), weights.sum())} of the total."
    )
    return text + " These data are simulated, with a planted edge for each region." * data.simulated


def describe_links(weighted: Bipartite, binary: Bipartite, links: str, threshold: float) -> str:
    advantage = weighted.rca(threshold)
    text = (
        f"An RCA of at least {threshold:g} keeps {advantage.n_links:,} of the "
        f"{count(weighted.n_links, 'filled cell')} ({percent(advantage.n_links, weighted.n_links)})"
    )
    share = percent(binary.n_links, math.prod(binary.shape))
    if links == "rca":
        return f"{text}. These are the links from here on; they fill {share} of the matrix."
    return f"{text}. This run does not use that filter: every filled cell is a link."


def choose_unit(data: Bipartite, unit: Amount) -> float:
    """The unit given, or else a power of ten at which nineteen weights in twenty are kept."""
    weights = data.matrix.data
    if unit is not None:
        return unit
    if (weights == np.rint(weights)).all():
        return 1.0
    return float(10.0 ** math.floor(math.log10(np.quantile(weights, 0.05))))


def model_table(models: list[Model]) -> pd.DataFrame:
    """The models by AIC, best first."""
    table = bilink.compare_models(*models).reset_index()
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
        f"The best model of the {what} is the {best['model']}, which keeps {best['keeps']}"
        f"{'' if gap >= 10 else ', though its lead is small'}.",
        f"Its AIC is {number(gap)} below that of the {second['model']}, which comes next.",
    )


def describe_unit(data: Bipartite, model: Model) -> str:
    text = f"Weights are counted in whole multiples of {model.unit:g}"
    lost = 0 if model.data is None else data.n_links - model.data.n_links
    return text + (f", at which {lost:,} of {data.n_links:,} round to zero." if lost else ".")


def on_nestedness(density: Ensemble, degrees: Ensemble) -> Finding:
    """Only the upper tail counts: the BiCM's samples tend to be more nested than their data."""
    if 1 / (1 + len(degrees.values)) > LEVEL:
        conclusion = "Too few matrices were drawn to judge nestedness."
    elif degrees.p_value <= LEVEL:
        conclusion = "The matrix is more nested than its degrees alone would make it."
    elif density.p_value <= LEVEL:
        conclusion = "The matrix is nested, but its degrees alone can account for that."
    else:
        conclusion = "The matrix is no more nested than a random one of the same density."
    as_high = round(degrees.p_value * (1 + len(degrees.values))) - 1
    return Finding(
        "nestedness",
        conclusion,
        f"Its NODF is {degrees.observed:.1f}. Random matrices of the same density score "
        f"{density.expected:.1f} \u00b1 {density.std:.1f} (mean and standard deviation), and those "
        f"of the BiCM {degrees.expected:.1f} \u00b1 {degrees.std:.1f}. Of {len(degrees.values):,} "
        f"drawn from the BiCM, {some(as_high)} scored at least as high as the data "
        f"({p_value(degrees.p_value)}).",
    )


def motif_table(model: Model, source: Matrices) -> pd.DataFrame:
    table = bilink.motifs(model).rename(columns={"std": "standard deviation", "z_score": "z"})
    table.insert(0, "motif", [f"V (pairs of {source.rows})", f"\u039b (pairs of {source.columns})"])
    return table.reset_index(drop=True)


def on_years(table: pd.DataFrame) -> Finding:
    z = table.pivot(index="period", columns="statistic", values="z_score")
    above = table.query("statistic == 'nodf' and p_value <= @LEVEL")["period"]
    which = f": {join(above, most=8)}" if 0 < len(above) < len(z) else ""
    labels = {"nodf": "NODF", "v_motifs": "V-motifs", "lambda_motifs": "\u039b-motifs"}
    moves = [
        f"from {number(z[name].iloc[0])} to {number(z[name].iloc[-1])} for {label}"
        for name, label in labels.items()
    ]
    return Finding(
        "years",
        f"Nestedness exceeds the BiCM's in {some(len(above))} of the {len(z):,} periods{which}.",
        f"Each period is tested alone, at the {percent(LEVEL)} level. Between {z.index[0]} and "
        f"{z.index[-1]}, the z-score goes {join(moves)}.",
    )


def closest_pairs(data: Bipartite, net: Network) -> tuple[pd.DataFrame, str]:
    """The strongest links or, if there are none, the pairs that come closest; and a caption."""
    what = "the columns that they share, and how many the BiCM expects."
    if len(net.edges):
        return common.strongest_links(net, 6), f"The strongest links: {what}"
    lenient = bilink.project(data, "bicm", alpha=0.05, correction="none")
    return common.strongest_links(lenient, 6), f"The closest pairs, none significant: {what}"


def totals(data: Bipartite) -> "tuple[pd.Series[float], pd.Series[float]]":
    """The sums of the rows and of the columns."""
    rows, columns = data.matrix.sum(axis=1), data.matrix.sum(axis=0)
    return pd.Series(rows, data.agents), pd.Series(columns, data.events)


def reconstruction_scores(models: list[Model], truth: Bipartite) -> pd.DataFrame:
    labels = [NAMES[m.name] + (f", unit {number(m.unit)}" if m.unit else "") for m in models]
    scores = pd.DataFrame([bilink.score_reconstruction(model, truth) for model in models])
    # Matthews' correlation: F1 would reward a model for filling every cell.
    cells, true, expected = math.prod(truth.shape), truth.n_links, scores["expected_links"]
    spread = np.sqrt(true * (cells - true) * expected * (cells - expected).clip(lower=0))
    excess = true * (scores["recall"] * cells - expected)
    scores["correlation"] = (excess / spread).where(spread > 0)
    shown = scores[["expected_links", "true_links", "precision", "recall", "correlation", "cosine"]]
    return shown.set_axis(labels).rename_axis("model").reset_index()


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
    verdict = "about as well as" if abs(gap) < 0.02 else "better than" if gap > 0 else "worse than"
    conclusion = (
        f"From totals alone, the ECAPM finds the filled cells {verdict} the MECAPM at this unit "
        f"(correlation {ecapm['correlation']:.2f} against {mecapm['correlation']:.2f})."
    )
    if np.isnan(gap):
        return Finding("reconstruction", "The matrix is too full to ask which cells are filled.")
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
        f"of {unit:g}, and compared them by AIC. We compared NODF with {draws:,} matrices drawn "
        f"from each model (seed {seed}), and motif counts with their exact means and variances."
    )
