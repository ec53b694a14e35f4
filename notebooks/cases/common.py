"""Putting data and networks into words, tables and captions, for all the case studies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import BalanceBaseline, Bipartite, Camps, Comparison, Network, Placebo
from bilink._words import number
from bilink.data.attributes import known_names, name_column
from bilink.notebooks.article import Finding, Table
from bilink.notebooks.reports.wording import count, join, p_value, percent, some
from bilink.widgets.views._graph import MOST_EDGES, MOST_NODES

LEVEL = 0.05  # of the tests that have no parameter for it
READING = "In reading the data:"
LOG_P = "log\u2081\u2080 p"
_NULL_NAMES = {
    "hypergeometric-binomial": "mixture",
    "bicm": "BiCM",
    "peers-present": "peers test",
    "peers": "peers test",
    "lead-lag": "test of leaders",
}


def type_shares(data: Bipartite) -> str:
    counts = np.bincount(data.matrix.data, minlength=len(data.types) + 1)[1:]
    shares = zip(data.types, counts, strict=True)
    return join(f"{percent(n, data.n_links)} \u201c{label}\u201d" for label, n in shares if n)


def agent_names(attributes: pd.DataFrame, labels: Any) -> Any:
    """Agents as a reader knows them: by their `name` and `party`, if they have them."""
    names, (codes, agents) = known_names(attributes), pd.factorize(pd.Index(labels))
    column = "main_party" if "main_party" in attributes else "party"
    party = attributes[column].dropna().to_dict() if column in attributes else {}
    shown = [f"{names.get(at, at)}{f' ({party[at]})' if at in party else ''}" for at in agents]
    return np.array(shown, object)[codes]


def link_counts(net: Network) -> dict[str, int]:
    """The headline's numbers of positive links and, if they were looked for, of negative ones."""
    sign = net.edges["sign"]
    counts = {"positive_links": int((sign > 0).sum()), "negative_links": int((sign < 0).sum())}
    return counts if net.signed else {"positive_links": counts["positive_links"]}


def null_name(net: Network) -> str:
    return _NULL_NAMES.get(net.null, f"{net.null} null")


def on_network(net: Network, agents: str) -> Finding:
    edges, n_agents, topic = net.edges, len(net.agents), net.null
    tested = f"{count(net.n_tests, 'test')} at \u03b1 = {net.alpha:g}"
    tested += f" with {bilink.CORRECTIONS[net.correction]}"
    if edges.empty:
        return Finding(
            topic,
            f"The {null_name(net)} finds no link among the {n_agents:,} {agents}.",
            f"We made {tested}. That none passed is an absence of evidence, and no proof of "
            "independence.",
        )
    linked = pd.concat([edges["source"], edges["target"]]).nunique()
    among = f"all {linked:,}" if linked == n_agents else f"{linked:,} of the {n_agents:,}"
    share = percent(len(edges), net.n_tests / (1 + net.signed))
    firm = int((edges["p_adjusted"] <= net.alpha / 1000).sum())
    detail = f"That is {share} of the pairs tested, after {tested}. "
    detail += f"At a level 1,000 times stricter, {some(firm)} would remain."
    if len(edges) > MOST_EDGES or n_agents > MOST_NODES:
        detail += " The network is too large to draw."
    if both := int(edges["ambivalent"].sum()):
        detail += f" Both tests were passed by {count(both, 'pair')}, where the smaller p-value "
        detail += "sets the sign."
    return Finding(
        topic, f"The {null_name(net)} finds {net.count_in_words} among {among} {agents}.", detail
    )


def links_table(net: Network, caption: str = "The links") -> Table:
    """All links, the most significant first, with the two signs taking turns."""
    edges, nodes = net.edges.sort_values("log10_p", kind="stable"), net.nodes
    edges = edges.iloc[np.argsort(edges.groupby("sign").cumcount().to_numpy(), kind="stable")]
    columns = {
        "between": agent_names(nodes, edges["source"]),
        "and": agent_names(nodes, edges["target"]),
        "sign": np.where(edges["sign"] > 0, "positive", "negative"),
        "shared events": edges["shared"],
        "observed": edges["observed"],
        "expected": edges["expected"],
        "effect": edges["effect"],
        LOG_P: edges["log10_p"],
    }
    caption += ", the most significant" + " of each sign" * (edges["sign"].nunique() > 1)
    caption += " first. Observed and expected count "
    if "opposing" in net.options:
        caption += "the same choice for a positive link, and opposed choices for a negative one."
    else:
        caption += "the events at which the two coincide."
    caption += " The effect is the gap between them, over the shared events (or over the expected "
    caption += "ones, if those are more)."
    untyped = edges["shared"].equals(edges["observed"]) and "opposing" not in net.options
    hidden = ["sign"] * (not net.signed) + ["shared events"] * untyped
    return Table(pd.DataFrame(columns).drop(columns=hidden), caption, most=8)


def agents_table(net: Network, agent: str, *columns: str | None) -> Table:
    """Every agent with its links and the given node columns, the best linked first."""
    nodes = net.nodes.sort_values("degree", ascending=False, kind="stable")
    if not any(net.edges["sign"] < 0):  # the camps are then only the components
        nodes = nodes.drop(columns="camp", errors="ignore")
    nodes["community"] = nodes["community"].astype("Int64").where(nodes["positive_degree"] > 0)
    described = dict.fromkeys(name for name in (name_column(nodes), *columns) if name in nodes)
    degrees = {"positive_degree": "positive links", "negative_degree": "negative links"}
    degrees = degrees if net.signed else {"degree": "links"}
    table = nodes[[*described, *degrees]].rename(columns=degrees)
    table.insert(0, agent, nodes.index.astype(str), allow_duplicates=True)
    return Table(
        table if len(net.edges) else table.iloc[:0],
        f"Every {agent}, the best linked first.",
        most=5,
    )


def can_draw(net: Network) -> bool:
    return 0 < len(net.edges) <= MOST_EDGES and len(net.agents) <= MOST_NODES


def mostly_linked(net: Network) -> bool:
    """Whether the unlinked agents are few enough to draw."""
    return bool(net.nodes["degree"].median() > 0)


def network_caption(net: Network, color: str | None, name: str = "The network") -> str:
    lines = "Solid blue lines are positive links and dashed orange lines negative ones. "
    return (
        f"{name}, coloured by {(color or 'community').replace('_', ' ')}. "
        f"{lines * any(net.edges['sign'] < 0)}"
        "Click or tap a node or a link to inspect it, and move the slider to keep only the most "
        "significant links."
    )


def on_placebo(placebo: Placebo, net: Network) -> Finding:
    links, several = placebo.links, len(placebo.links) > 1
    found = count(links.mean(), "link") + " on average" * several if links.any() else "no link"
    runs = count(len(links), "placebo") if several else "a placebo"
    detail = placebo.how + f" The most in one placebo is {links.max():,}." * (
        several and any(links)
    )
    if links.mean() > LEVEL * placebo.real:
        detail += " With so many where no tie lasts, do not take its links for lasting ties."
    return Finding(
        f"placebo of {net.null}",
        f"The {null_name(net)} finds {found} in {runs}, against {some(placebo.real)} in the data.",
        detail,
    )


def on_camps(camps: Camps, net: Network, agents: str) -> Finding | None:
    if not camps.n_links:
        return None
    n_negative = int((net.edges["sign"] < 0).sum())
    if not n_negative:
        return Finding("camps", "The network has no negative link, and so no opposed camps.")
    if not camps.opposed:
        return Finding(
            "camps",
            f"The {agents} do not split into opposed camps.",
            f"The best split found leaves {count(n_negative, 'negative link')} inside a group.",
        )
    sizes, others = camps.sizes[list(camps.opposed)], camps.sizes.drop(list(camps.opposed))
    of = (
        f" of {join(map(number, sizes))}"
        if len(sizes) <= 5
        else f", the largest of {sizes.max():,}"
    )
    against = "no link goes"
    basis = f"The split rests on {count(n_negative, 'negative link')}."
    is_frail = 2 * n_negative < sizes.sum() - 2  # most of them are then placed by their allies
    detail = "" if is_frail else basis
    if camps.frustrated:
        against = f"{percent(camps.frustration)} of the links go"
        detail += f" Of all {camps.n_links:,} links, it frustrates {camps.frustrated:,}."
    if len(others):
        detail += f" Another {others.sum():,} {agents}, in {count(len(others), 'group')}, have "
        detail += "allies but are opposed to no camp."
    return Finding(
        "camps",
        f"The links set {sizes.sum():,} {agents} in {len(sizes):,} opposed camps{of}, and "
        f"{against} against this split." + f" {basis}" * int(is_frail),
        detail.strip(),
    )


def on_balance(baseline: BalanceBaseline, network: str = "network") -> Finding | None:
    """Nothing where shuffling the signs cannot matter, as when all links have one sign."""
    if not baseline.std:
        return None
    verdict = "is" if baseline.p_bound <= LEVEL else "is not shown to be"
    return Finding(
        "balance",
        f"The {network} {verdict} more balanced than random signs would make it: of "
        f"{count(baseline.triangles, 'triangle')}, {some(baseline.unstable)} "
        f"{'are' if baseline.unstable > 1 else 'is'} unstable.",
        f"That is {percent(baseline.unstable, baseline.triangles)}. "
        * bool(baseline.unstable)
        + "With the same signs dealt to the same links at random, "
        f"{percent(baseline.expected, baseline.triangles)} would be, on average.",
    )


def placebo_methods(net: Network, runs: int, seed: int) -> str:
    said = f"We repeated the test on {count(runs, 'placebo')} (seed {seed}), in which each block's "
    said += "records were dealt out anew among those active in it."
    return said if runs and len(net.edges) else ""


def camps_methods(camps: Camps, seed: int) -> str:
    said = "Camps are the split with the fewest frustrated links that simulated annealing found "
    return f"{said}(seed {seed})." if camps.opposed else ""


def reference_table(compared: Mapping[float, Comparison]) -> pd.DataFrame:
    """Links that both the mixture and per-type tests find, and that only one does, by level."""
    rows = []
    for level, links in compared.items():
        sizes = [len(links.shared), len(links.only_first), len(links.only_second)]
        rows.append((level, *sizes, links.jaccard if any(sizes) else np.nan))
    return pd.DataFrame(rows, columns=["alpha", "both", "only_mixture", "only_per_type", "jaccard"])


def on_reference(table: pd.DataFrame, alpha: float) -> Finding:
    _, both, mixture, per_type, jaccard = table[table["alpha"] == alpha].iloc[0]
    at = f"\u03b1 = {alpha:g}"
    if np.isnan(jaccard):
        return Finding("reference", f"Neither the mixture nor per-type tests find a link at {at}.")
    verdict = "largely agree" if jaccard >= 0.8 else "agree in part" if jaccard >= 0.4 else "differ"
    return Finding(
        "reference",
        f"The mixture and the per-type tests {verdict}: at {at} the Jaccard index of their links "
        f"is {jaccard:.2f}.",
        f"They share {count(int(both), 'link')}; the mixture alone finds {some(int(mixture))} "
        f"and the per-type tests alone {some(int(per_type))}.",
    )


def parts_table(summary: pd.DataFrame, leanings: pd.DataFrame | None, of: str) -> pd.DataFrame:
    """From `group_summary` and `enrichment`: each part of two or more, with its clearest value."""
    table = summary.assign(links=summary["positive"] + summary["negative"]).query("size > 1")
    table = table[["group", "size", "links"]].assign(density=table["links"] / table["pairs"])
    if leanings is not None and len(leanings):
        clearest = leanings.drop_duplicates("group").drop(columns=["count", "p_value"])
        table = table.merge(clearest.rename(columns={"value": "leans_to"}), "left", "group")
    return table.rename(columns={"group": of})


def readable_parts(table: pd.DataFrame) -> Table:
    caption = "The communities, the largest first. Density is the share of pairs that are linked."
    if "leans_to" in table:
        caption += " The most over-represented value is named whether or not it is significant."
    shown = table.rename(columns={"leans_to": "most over-represented"})
    return Table(shown, caption, shares=("density", "share", "share_overall"))


def on_parts(table: pd.DataFrame, agents: str, by: str | None, alpha: float) -> Finding | None:
    if table.empty:
        return None
    of, sizes = str(table.columns[0]), table["size"]
    parts = count(len(table), of, "communities" if of == "community" else "")
    conclusion = f"{'Positive links' if of == 'community' else 'Links'} join {sizes.sum():,} "
    conclusion += f"{agents} in {parts}" + f" of up to {sizes.max():,}" * (len(table) > 1)
    if "leans_to" not in table:
        return Finding(of, f"{conclusion}.")
    leaning = table[table["p_adjusted"] <= alpha].sort_values("p_adjusted", kind="stable")
    which = "each" if len(leaning) == len(table) else f"{some(len(leaning))} of them"
    if len(table) == 1:
        conclusion += f", where {'one' if len(leaning) else 'no'} {by} is"
    else:
        conclusion += f"; in {which}, one {by} is"
    conclusion += " significantly over-represented."
    if leaning.empty:
        return Finding(of, conclusion)
    top = leaning.iloc[0]
    return Finding(
        of,
        conclusion,
        f"In {of} {top[of]}, \u201c{top['leans_to']}\u201d makes up {percent(top['share'])}, "
        f"against {percent(top['share_overall'])} of all {agents} whose {by} is known "
        f"(adjusted {p_value(top['p_adjusted'])}).",
    )
