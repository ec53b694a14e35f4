"""The data and findings of the `projection` report."""

from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Network
from bilink.io.readers import filter_layers
from bilink.notebooks.article import Finding
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Date, File, Names, Text, as_names
from bilink.notebooks.reports.wording import count, join, percent

MOST_AGENTS_TO_COMPARE = 1000  # a lax null links nearly every pair
MOST_CELLS_TO_COMPARE = 5_000_000
_NODE_COLUMNS = ("community", "component", "degree", "positive_degree", "negative_degree")
_OTHER_NULLS = {
    "binary": ("birg", "bipcm", "hypergeometric", "bipcm-events", "bicm"),
    "typed": ("hypergeometric", common.MIXTURE, "typed-bicm", "typed-bicm-present"),
}


def load(
    file: File = None,
    *,
    agent: Names = None,
    event: Names = None,
    type: Text = None,
    weight: Text = None,
    kind: Text = None,
    absent: Names = None,
    time: Text = None,
    where: Text = None,
    agent_attributes: File = None,
    event_attributes: File = None,
    color: Text = None,
    duplicates: str = "error",
    negative: str = "error",
    saved: common.Saved = common.PLAIN,
    seed: int = 0,
) -> tuple[str, Bipartite]:
    """The name and the contents of a long table, or of a matrix if no columns are named.

    >>> load()[0]
    'Simulated market'
    """
    columns = {"agent": agent, "event": event, "type": type, "weight": weight}
    tables = {"agent_attributes": agent_attributes, "event_attributes": event_attributes}
    common.refuse_without_file(file, **columns, **tables, kind=kind, absent=absent, time=time)
    if file is None:
        market = bilink.datasets.market(
            seed, n_investors=400, n_days=750, n_groups=6, min_days=30
        ).binary()
        return "Simulated market", filter_layers(market, where)
    own_column = [color] if color and color not in _NODE_COLUMNS else None
    options: dict[str, Any] = {
        "absent": common.optional_names(absent),
        "time": time,
        "where": where,
        "agent_attributes": agent_attributes or own_column,
        "event_attributes": event_attributes,
        "negative": negative,
        **saved.options(),
    }
    if not any(columns.values()):
        data = bilink.read_matrix(file, kind, **options)
    elif agent and event and not kind:
        ids = as_names(agent), as_names(event)
        data = bilink.read(file, *ids, type=type, weight=weight, duplicates=duplicates, **options)
    else:
        raise ValueError(
            "For a table with a row per link, set agent and event, and perhaps type or weight. "
            "For a matrix, set none of these, and perhaps kind."
        )
    return common.source_name(file, where), data


def as_links(data: Bipartite, links: Text, threshold: float) -> Bipartite:
    """Say what counts as a link: with "rca" a large weight, with "all" any cell that is filled."""
    if links is None and data.kind == "weighted":
        raise ValueError(
            "These data are weighted, so say what counts as a link. Set links to rca for weights "
            "that are large for their row and column, or to all for every weight above zero."
        )
    return data if links is None else data.rca(threshold) if links == "rca" else data.binary()


def prepare(
    data: Bipartite,
    *,
    start: Date,
    end: Date,
    links: Text,
    threshold: float,
    transpose: bool,
    min_agents: int,
    min_events: int,
) -> Bipartite:
    """The period, the links, the layer to project, and then the filters on size."""
    data = as_links(common.between(data, start, end), links, threshold)
    data = data.T if transpose else data
    data = data.select(min_agents_per_event=min_agents, min_events_per_agent=min_events)
    return common.check_enough(data, ("agents", "events"), "Lower min_agents or min_events.")


def coloring(data: Bipartite, color: Text) -> str | None:
    return None if color in _NODE_COLUMNS else common.grouping(data, color)


def null_options(null: Text, seed: int, **options: Any) -> dict[str, Any]:
    """The options that were set, and the seed if the null draws samples."""
    given = {name: value for name, value in options.items() if value is not None}
    return given | ({"seed": seed} if null and "seed" in bilink.NULLS[null].options else {})


def describe(data: Bipartite) -> str:
    (n_agents, n_events), degrees = data.shape, np.diff(data.matrix.indptr)
    names = [f" ({layer.name})" if layer.name else "" for layer in (data.agents, data.events)]
    text = (
        f"The data tie {count(n_agents, 'agent')}{names[0]} to {count(n_events, 'event')}{names[1]}"
        f"{common.period(data)}. They have {count(data.n_links, 'entry', 'entries')}, which fill "
        f"{percent(data.n_links, n_agents * n_events)} of the matrix. Agents have from "
        f"{degrees.min():,} to {count(int(degrees.max()), 'event')}, with a median of "
        f"{np.median(degrees):,.0f}."
    )
    text += f" The entries are {common.type_shares(data)}." if data.types else ""
    return text + " These data are simulated, with planted groups." * data.simulated


def other_nulls(data: Bipartite, net: Network) -> pd.DataFrame:
    """How many links each quick null finds, and how many of them `net` has too."""
    rows = []
    n_agents, n_events = data.shape
    if n_agents <= MOST_AGENTS_TO_COMPARE and n_agents * n_events <= MOST_CELLS_TO_COMPARE:
        signs = {key: value for key, value in net.options.items() if key in ("opposing", "signed")}
        for null in _OTHER_NULLS[data.kind]:
            if null != net.null:
                other = bilink.project(
                    data, null, alpha=net.alpha, correction=net.correction, **signs
                )
                shared = len(net.compare(other).shared)
                rows.append((null, bilink.NULLS[null].assumes, len(other.edges), shared))
    return pd.DataFrame(rows, columns=["null", "assumes_that", "links", "shared"])


def on_other_nulls(table: pd.DataFrame, net: Network) -> Finding | None:
    if table.empty:
        return None
    n_links, least, most = len(net.edges), table["links"].min(), table["links"].max()
    found = count(int(most), "link") if least == most else f"from {least:,} to {most:,} links"
    conclusion = f"Other nulls validate {found}, against {n_links:,} here."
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
