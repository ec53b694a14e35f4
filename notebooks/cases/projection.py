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
    names = [f" ({layer.name})" if layer.name else "" for layer in (data.agents, data.events)]
    text = (
        f"The data tie {count(n_agents, 'agent')}{names[0]} to {count(n_events, 'event')}{names[1]}"
        f"{period(data.times)}. They have {count(data.n_links, 'entry', 'entries')}, which fill "
        f"{percent(data.n_links, n_agents * n_events)} of the matrix. Agents have from "
        f"{degrees.min():,} to {count(int(degrees.max()), 'event')}, with a median of "
        f"{np.median(degrees):,.0f}."
    )
    text += f" The entries are {common.type_shares(data)}." if data.types else ""
    return " ".join([text, *data.notes]) + " These data are simulated." * data.simulated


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
    found = count(int(most), "link") if least == most else f"from {least:,} to {most:,} links"
    conclusion = f"Other nulls find {found}, against {some(n_links)} here."
    if not n_links:
        return Finding("other nulls", conclusion)
    fewest = table["shared"].min()
    if fewest == n_links:
        return Finding("other nulls", conclusion, "Each of them has every link of this network.")
    return Finding(
        "other nulls",
        conclusion,
        f"Each has at least {percent(fewest, n_links)} of this network's links; the fewest are in "
        f"{join(table['null'][table['shared'] == fewest])}.",
    )


def describe_links(links: Text, threshold: float) -> str:
    if links == "rca":
        return (
            f"We kept the cells with a revealed comparative advantage of at least {threshold:g}. "
        )
    return "We counted every filled cell as a link. " * (links == "all")
