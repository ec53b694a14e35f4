"""What the case studies share: choosing a period, and putting a network into words."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Network
from bilink._checks import listing
from bilink.data.attributes import known_names
from bilink.data.labels import find_column
from bilink.io.readers import attribute_table
from bilink.notebooks.article import Finding
from bilink.notebooks.parameters import Date, File, Flag, Names, Text, as_names
from bilink.notebooks.reports.wording import count, join, p_value, percent, some
from bilink.widgets.views._graph import MOST_EDGES, MOST_NODES

MIXTURE = "hypergeometric-binomial"
_NULL_NAMES = {MIXTURE: "mixture", "bicm": "BiCM"}
ALPHAS = (1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 0.1)


class Saved(NamedTuple):
    """How a file was saved, where the readers cannot tell."""

    encoding: Text = None
    sheet: Text = None
    sep: Text = None
    decimal: Text = None
    dayfirst: Flag = None

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def attributes(self, file: File, ids: Names = None) -> Any:
        """A table of attributes, taken to be saved like the main file."""
        encoding = self.encoding or "utf-8"
        return attribute_table(file, ids, encoding=encoding, decimal=self.decimal)


PLAIN = Saved()


def refuse_without_file(file: object, **parameters: object) -> None:
    """Settings for a file, but no file: running the example instead would mislead."""
    if file is None and (given := [name for name, value in parameters.items() if value]):
        raise ValueError(f"Set the parameter file too: {join(given)} can only describe a file.")


def optional_names(value: Names) -> list[str] | None:
    return None if value is None else as_names(value)


def opposed_pairs(opposing: Names) -> Any:
    """The `opposing` of `bilink.project`, from a flat list.

    >>> opposed_pairs("yes,no"), opposed_pairs("any")
    ([('yes', 'no')], 'any')
    """
    names = as_names(opposing)
    if names in ([], ["any"]):
        return names[0] if names else None
    if len(names) % 2:
        raise ValueError(f'opposing takes types in pairs, as in "yes,no"; got {listing(names)}.')
    return list(zip(names[::2], names[1::2], strict=True))


def source_name(file: File, where: str | None = None) -> str:
    return Path(str(file)).name + (f", where {where}" if where else "")


def date_filter(column: str, start: Date, end: Date) -> list[str]:
    """Conditions for a period that includes the whole of both its ends."""
    bounds = {">=": start, "<=": end}
    return [f"{column} {relation} {date}" for relation, date in bounds.items() if date is not None]


def between(data: Bipartite, start: Date, end: Date) -> Bipartite:
    """The events from `start` to `end`, and the agents that have a link to one."""
    if start is None and end is None:
        return data
    if data.times is None:
        raise ValueError("start and end need dated events: set time to the column of dates.")
    dates = Bipartite(
        data.matrix, data.agents, data.events, data.kind, data.types, times=data.times
    )
    try:
        events = dates.select(events=" and ".join(date_filter("time", start, end))).events
    except ValueError as error:
        raise ValueError(f"{error} The data run{period(data)}.") from None
    return data.take(events=data.events.get_indexer(events)).select(min_events_per_agent=1)


def period(data: Bipartite) -> str:
    """The words " from ... to ...", if the events are dated."""
    if data.times is None or (times := data.times.dropna()).empty:
        return ""
    return f" from {spoken(times.min())} to {spoken(times.max())}"


def spoken(time: Any) -> str:
    return f"{time.day} {time:%B %Y}" if isinstance(time, pd.Timestamp) else f"{time:g}"


def check_enough(data: Bipartite, nouns: Sequence[str], advice: str) -> Bipartite:
    if data.shape[0] < 2 or not data.n_links:
        n_agents, n_events = data.shape
        raise ValueError(
            f"Too little is left to compare: {n_agents:,} {nouns[0]} and {n_events:,} {nouns[1]}. "
            + advice
        )
    return data


def grouping(data: Bipartite, column: str | None, usual: str = "") -> str | None:
    """The agents' attribute that was asked for, or else the usual one if they have it."""
    attributes = data.agent_attributes
    if column is None:
        return next((str(name) for name in attributes if str(name).casefold() == usual), None)
    return str(find_column(attributes, column))


def type_shares(data: Bipartite) -> str:
    counts = np.bincount(data.matrix.data, minlength=len(data.types) + 1)[1:]
    shares = zip(data.types, counts, strict=True)
    return join(f"{percent(n, data.n_links)} \u201c{label}\u201d" for label, n in shares if n)


def agent_names(attributes: pd.DataFrame, labels: Any) -> list[str]:
    """Agents as a reader knows them: by their `name` and `party`, if they have them."""
    names = known_names(attributes)
    party = attributes["party"].dropna().to_dict() if "party" in attributes else {}
    return [f"{names.get(at, at)}{f' ({party[at]})' if at in party else ''}" for at in labels]


def signs(net: Network) -> tuple[int, int]:
    """The numbers of positive and of negative links."""
    sign = net.edges["sign"]
    return int((sign > 0).sum()), int((sign < 0).sum())


def is_signed(net: Network) -> bool:
    return net.n_tests > len(net.agents) * (len(net.agents) - 1) // 2


def links_in_words(net: Network) -> str:
    positive, negative = signs(net)
    if not is_signed(net):
        return count(positive, "link")
    return f"{positive:,} positive and {count(negative, 'negative link')}"


def on_network(net: Network, agents: str) -> Finding:
    edges, n_agents = net.edges, len(net.agents)
    null = _NULL_NAMES.get(net.null, f"{net.null} null")
    tested = f"{count(net.n_tests, 'test')} at \u03b1 = {net.alpha:g}"
    tested += f" with {bilink.CORRECTIONS[net.correction]}"
    if edges.empty:
        return Finding(
            "network",
            f"No pair of the {n_agents:,} {agents} overlaps more than the {null} allows.",
            f"None of the {tested} passed. That is an absence of evidence, and no proof of "
            "independence.",
        )
    linked = int((net.nodes["degree"] > 0).sum())
    among = f"all {linked:,}" if linked == n_agents else f"{linked:,} of the {n_agents:,}"
    share = percent(len(edges), n_agents * (n_agents - 1) / 2)
    detail = f"That is {share} of all pairs, after {tested}. "
    firm = int((edges["p_adjusted"] <= net.alpha / 1000).sum())
    detail += f"At a level 1,000 times stricter, {some(firm)} would remain."
    if both := int(edges["ambivalent"].sum()):
        detail += (
            f" Both tests were passed by {count(both, 'pair')}; the smaller p-value sets the sign."
        )
    conclusion = f"The {null} validates {links_in_words(net)} among {among} {agents}."
    return Finding("network", conclusion, detail)


def on_balance(net: Network) -> Finding:
    triads, (positive, negative) = net.balance(), signs(net)
    if not triads.triangles or not negative or not positive:
        lack = (
            "triangle" if not triads.triangles else "positive link" if negative else "negative link"
        )
        return Finding("balance", f"Balance cannot be judged, since the network has no {lack}.")
    by_chance = (1 - ((positive - negative) / (positive + negative)) ** 3) / 2
    share = triads.unstable / triads.triangles
    if not triads.unstable:
        conclusion = f"The network is fully balanced: it has {count(triads.triangles, 'triangle')}"
        conclusion += " and none is unstable."
    else:
        verdict = "more balanced than" if share < by_chance else "no more balanced than"
        conclusion = (
            f"The network is {verdict} random signs would make it: {triads.unstable:,} of "
            f"{count(triads.triangles, 'triangle')} ({percent(share)}) "
            f"{'is' if triads.unstable == 1 else 'are'} unstable."
        )
    detail = (
        f"Were the signs dealt to the same links at random, about {percent(by_chance)} would be."
    )
    return Finding("balance", conclusion, detail)


def mixture_and_reference(
    data: Bipartite, opposing: Any, correction: str
) -> dict[str, Callable[[float], Network]]:
    """The paper's two nulls, each as a function from alpha to its network."""

    def by_alpha(null: str, **options: Any) -> Callable[[float], Network]:
        return cache(
            lambda alpha: bilink.project(
                data, null, opposing=opposing, alpha=alpha, correction=correction, **options
            )
        )

    return {"mixture": by_alpha(MIXTURE), "per-type": by_alpha("hypergeometric", combine="raw-min")}


def reference_table(nulls: dict[str, Callable[[float], Network]], alpha: float) -> pd.DataFrame:
    """Links that both nulls validate, and that only one does, at each level."""
    rows = []
    for level in sorted({*ALPHAS, alpha}):
        compared = nulls["mixture"](level).compare(nulls["per-type"](level))
        sizes = [len(compared.shared), len(compared.only_first), len(compared.only_second)]
        rows.append((level, *sizes, compared.jaccard if any(sizes) else np.nan))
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
        f"and the per-type tests alone {some(int(per_type))}. Across the levels shown, the index "
        f"lies between {table['jaccard'].min():.2f} and {table['jaccard'].max():.2f}.",
    )


def strongest_links(net: Network, most: int = 8) -> pd.DataFrame:
    """The links with the smallest p-values, half of each sign if there are both."""
    edges, nodes = net.edges.sort_values("log10_p", kind="stable"), net.nodes
    top = edges.groupby("sign").head(most // max(edges["sign"].nunique(), 1))
    top = top.sort_values("sign", ascending=False, kind="stable")
    table = pd.DataFrame(
        {
            "between": agent_names(nodes, top["source"]),
            "and": agent_names(nodes, top["target"]),
            "sign": np.where(top["sign"] > 0, "positive", "negative"),
            "observed": top["observed"].to_numpy(),
            "expected": top["expected"].to_numpy(),
            "log\u2081\u2080 p": top["log10_p"].to_numpy(),
        }
    )
    return table if is_signed(net) else table.drop(columns="sign")


def parts(net: Network, of: str, by: str | None) -> pd.DataFrame:
    """A row for each component or community of two or more agents, the largest first.

    With `by`, each part's most over-represented value of that attribute is named, with a
    hypergeometric p-value that is Bonferroni-adjusted over all parts and values.
    """
    nodes, edges = net.nodes.sort_values("degree", ascending=False, kind="stable"), net.edges
    sizes = nodes[of].value_counts().loc[lambda size: size > 1].sort_index()
    first, second = (nodes[of].reindex(edges[end]).to_numpy() for end in ("source", "target"))
    inside = pd.Series(first[first == second]).value_counts().reindex(sizes.index, fill_value=0)
    members = nodes[nodes[of].isin(sizes.index)]
    leaders = members.groupby(of).head(3)
    names = pd.Series(agent_names(nodes, leaders.index), dtype=object)
    table = pd.DataFrame(
        {
            "size": sizes,
            "links": inside,
            "density": inside / (sizes * (sizes - 1) / 2),
            "best_linked": names.groupby(leaders[of].to_numpy()).agg("; ".join),
        }
    )
    if by is not None and members[by].notna().any():
        counts = members.groupby([of, by], observed=True).size().reset_index(name="n")
        counts.columns = pd.Index(["part", "value", "n"])
        size = sizes.reindex(counts["part"]).to_numpy()
        overall = nodes[by].value_counts().reindex(counts["value"]).to_numpy()
        chance = bilink.overlap_pvalue(counts["n"].to_numpy(), len(nodes), size, overall)
        counts = counts.assign(share=counts["n"] / size, overall=overall / len(nodes), p=chance)
        best = counts.sort_values("p", kind="stable").groupby("part").head(1).set_index("part")
        table = table.assign(
            leans_to=best["value"],
            share=best["share"],
            share_overall=best["overall"],
            p_adjusted=(best["p"] * len(sizes) * nodes[by].nunique()).clip(upper=1),
        )
    return table.rename_axis(of).reset_index()


def readable_parts(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `parts`, narrow enough for a page."""
    shares = [name for name in ("density", "share", "share_overall") if name in table]
    shown = table.assign(**{name: table[name].map(percent) for name in shares})
    if "leans_to" not in shown:
        return shown
    shown = shown.drop(columns="best_linked").assign(leans_to=shown["leans_to"].map(str))
    return shown.rename(columns={"leans_to": "most over-represented"})


def on_parts(table: pd.DataFrame, agents: str, by: str | None, alpha: float) -> Finding | None:
    if table.empty:
        return None
    of, sizes = str(table.columns[0]), table["size"]
    plural = "communities" if of == "community" else "components"
    conclusion = f"The linked {agents} form {count(len(table), of, plural)}"
    if len(table) > 1:
        conclusion += f", the largest with {sizes.max():,} members"
    if "leans_to" not in table:
        return Finding(of, f"{conclusion}.")
    leaning = table[table["p_adjusted"] <= alpha].sort_values("p_adjusted", kind="stable")
    if leaning.empty:
        return Finding(of, f"{conclusion}; none leans to one {by} by more than chance.")
    top, verb = leaning.iloc[0], "leans" if len(leaning) == 1 else "lean"
    some_of = "all" if 1 < len(leaning) == len(table) else f"{len(leaning):,}"
    return Finding(
        of,
        f"{conclusion}; {some_of} {verb} to one {by} by more than chance.",
        f"The clearest case is {of} {top[of]}, in which \u201c{top['leans_to']}\u201d makes up "
        f"{percent(top['share'])}, against {percent(top['share_overall'])} of all {agents} "
        f"(adjusted {p_value(top['p_adjusted'])}).",
    )


def mostly_linked(net: Network) -> bool:
    """Whether the unlinked agents are few enough to draw."""
    return bool(net.nodes["degree"].median() > 0)


def why_not_drawn(net: Network) -> str:
    """Why the network cannot be drawn, or nothing if it can."""
    n_links = len(net.edges)
    if not n_links:
        return "There is no network to draw. More data, or a larger alpha, may reveal weaker ties."
    too_large = len(net.agents) > MOST_NODES or n_links > MOST_EDGES
    return "The network is too large to draw; its links are saved as a table." * too_large


def network_caption(net: Network, color: str | None) -> str:
    lines = "Solid blue lines are positive links and dashed orange lines negative ones. "
    return (
        f"The validated network, coloured by {color or 'community'}. {lines * (signs(net)[1] > 0)}"
        "Nodes are drawn together by their positive links. Click a node or a link to inspect it, "
        "and move the slider to keep only the strongest links."
    )
