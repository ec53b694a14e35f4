"""The words of the `projection` report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Comparison, Network
from bilink.notebooks.article import Finding
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Text
from bilink.notebooks.reports.wording import count, join, percent, period, some


def describe(data: Bipartite) -> str:
    (n_agents, n_events), degrees = data.shape, np.diff(data.matrix.indptr)
    names = [
        f" ({layer.name})" if isinstance(layer.name, str) else ""
        for layer in (data.agents, data.events)
    ]
    text = (
        f"The data tie {count(n_agents, 'agent')}{names[0]} to {count(n_events, 'event')}{names[1]}"
        f"{period(data.times)}. They have {count(data.n_links, 'entry', 'entries')}, which fill "
        f"{percent(data.n_links, n_agents * n_events)} of the matrix. "
    )
    least, most, usual = degrees.min(), int(degrees.max()), np.median(degrees)
    if least == most:
        text += f"Every agent has {count(most, 'event')}."
    else:
        text += (
            f"Agents have from {some(least)} to {count(most, 'event')}; the median is {usual:,g}."
        )
    text += f" The entries are {common.type_shares(data)}." if data.types else ""
    return text + " These data are simulated." * data.simulated


def describe_null(net: Network) -> str:
    said = f"Here the null is {net.null}. It assumes that {net.assumption}."
    return " ".join([said, *net.notes])


def other_nulls_table(compared: Mapping[str, Comparison]) -> pd.DataFrame:
    """How many links each other null finds, and how many of them the report's network has too."""
    rows = [
        (null, bilink.NULLS[null].assumes, len(c.shared) + len(c.only_second), len(c.shared))
        for null, c in compared.items()
    ]
    return pd.DataFrame(rows, columns=["null", "assumes_that", "links", "shared"])


def on_other_nulls(table: pd.DataFrame, net: Network) -> Finding | None:
    if table.empty:
        return None
    n_links, least, most = len(net.edges), table["links"].min(), table["links"].max()
    if not most + n_links:
        return Finding("other nulls", "The other nulls tried find no link either.")
    found = count(int(most), "link")
    found = found if least == most else f"from {some(least)} to {found}"
    conclusion = f"The other nulls tried find {found}, against {some(n_links)} here."
    if not n_links:
        return Finding("other nulls", conclusion)
    fewest = table["shared"].min()
    if fewest == n_links:
        return Finding("other nulls", conclusion, "Each of them has every link of this network.")
    share = percent(fewest, n_links) if fewest else "none"
    nulls = join(table["null"][table["shared"] == fewest])
    detail = f"The fewest of this network's links, {share}, are found under {nulls}."
    return Finding("other nulls", conclusion, detail)


def describe_links(links: Text, threshold: float) -> str:
    if links == "rca":
        return (
            f"We kept the cells with a revealed comparative advantage of at least {threshold:g}. "
        )
    return "We counted every filled cell as a link. " * (links == "all")
