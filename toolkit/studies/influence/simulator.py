"""Simulating typed events on a graph, with or without a record of every decision."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_memory
from bilink.data import Bipartite
from bilink.studies.influence.model import Graph, InfluenceModel, PerAgent, Seed, generator


def simulate(
    graph: Graph,
    n_events: int = 100,
    *,
    seed: Seed = 0,
    types: int | Sequence[Hashable] | None = None,
    activity: PerAgent = (0, 1),
    copying: PerAgent = (0, 1),
    preferences: PerAgent | None = None,
    concentration: PerAgent | None = None,
    spread: str = "all",
    progress: bool = True,
) -> Bipartite:
    """Simulate typed events in which neighbours in a networkx graph copy each other.

    Each event starts with a random agent, who joins with a type drawn from its preferences. The
    graph is then walked breadth-first. Each agent decides once, when first reached: it joins with
    chance `activity`; if so, it copies a random neighbour who has joined with chance `copying`,
    and otherwise draws from its preferences.

    Parameters
    ----------
    graph : networkx.Graph
        Who can influence whom. In a directed graph influence follows the arrows.
    n_events : int
        How many events to simulate.
    seed : int or None
        None draws afresh. The pair `(seed, r)` repeats run r of a `recovery_study`.
    types : int or list, optional
        How many types there are (3 by default, named a1, a2, ...), or their labels.
    activity, copying : float, tuple, dict, Series or array
        One chance for all, a range `(low, high)` from which each agent draws uniformly, or a
        chance for each agent (an array is in node order).
    preferences : list, dict or DataFrame, optional
        A weight for each type (a list, or a dict by type), for all agents or for each (a dict of
        those, or a frame). By default they are uniform draws.
    concentration : float, tuple, dict, Series or array, optional
        In place of `preferences`, the sum of their squares: from 1 / types (even) to 1 (one type
        only). It is given like `activity`.
    spread : {"all", "joined"}
        Whether the walk goes on through all agents, or only through those who joined.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    Bipartite
        Typed data, labelled simulated, with the nodes' plain attributes.

    Notes
    -----
    The model is our reading of the main text of Baltakys (Scientific Reports, 2023).

    Examples
    --------
    >>> import bilink
    >>> data = bilink.simulate(bilink.datasets.karate(), n_events=50, copying=(0.5, 1))
    >>> data.shape, data.types, data.simulated
    ((34, 50), ('a1', 'a2', 'a3'), True)
    """
    model = InfluenceModel(
        graph, n_events, types=types, activity=activity, copying=copying,
        preferences=preferences, concentration=concentration, spread=spread,
    )  # fmt: skip
    rng = generator(seed)
    blocks = model.walk(model.draw_traits(rng), rng, progress)
    return model.to_data(blocks, _node_attributes(graph, model.agents))


@dataclass(frozen=True, eq=False, repr=False)
class Cascades:
    """A simulation with every decision recorded. `record_cascades` makes one.

    Attributes
    ----------
    data : Bipartite
        What `simulate` gives for the same arguments.
    steps : DataFrame
        A row for each decision, in order: event, step (0 starts the event), agent, action
        ("started", "copied", "chose" or "stayed out"), type, reached_from and copied_from (None
        if nobody).
    traits : DataFrame
        Each agent's activity, copying, concentration and `prefers_<type>`.
    edges : DataFrame
        The source and target of each link of the true graph, or of each arrow if it is directed.

    Examples
    --------
    >>> import bilink
    >>> len(bilink.record_cascades(bilink.datasets.karate(), n_events=2).edges)
    78
    """

    data: Bipartite
    steps: pd.DataFrame
    traits: pd.DataFrame
    edges: pd.DataFrame

    def __repr__(self) -> str:
        actions = self.steps["action"].value_counts(sort=False)
        return (
            f"Simulated cascades: {self.data.shape[1]:,} events on {self.data.shape[0]:,} agents "
            f"and {len(self.edges):,} edges\nDecisions: "
            + ", ".join(f"{count:,} {action}" for action, count in actions.items())
        )


def record_cascades(graph: Graph, n_events: int = 100, *, seed: Seed = 0, **model: Any) -> Cascades:
    """Run `simulate`, and record who decided what and after whom.

    Parameters
    ----------
    graph : networkx.Graph
        Who can influence whom.
    n_events : int
        How many events to simulate.
    seed : int or None
        As for `simulate`.
    **model
        The options of `simulate`: `types`, `activity`, `copying`, `preferences`, `concentration`
        and `spread`.

    Returns
    -------
    Cascades

    Examples
    --------
    >>> import networkx as nx, bilink
    >>> record = bilink.record_cascades(nx.path_graph(3), n_events=1, activity=1, copying=1)
    >>> record.steps["action"].tolist()
    ['started', 'copied', 'copied']
    """
    influence = InfluenceModel(graph, n_events, **model)
    agents = influence.agents
    check_memory(
        "The record", 150 * len(agents) * n_events, "Record fewer events, or use simulate()."
    )
    rng = generator(seed)
    traits = influence.draw_traits(rng)
    blocks = list(influence.walk(traits, rng))
    event, agent, code, reached_from, copied_from = np.concatenate(
        [steps + np.array([start, 0, 0, 0, 0], np.int32) for start, steps in blocks]
    ).T
    action = np.select([reached_from < 0, copied_from >= 0, code > 0], [0, 1, 2], 3)
    or_nobody = np.append(agents.to_numpy(dtype=object), np.array([None]))
    steps = {
        "event": influence.events[event],
        "step": np.arange(len(event)) - np.searchsorted(event, event),
        "agent": agents[agent],
        "action": pd.Categorical.from_codes(
            action, pd.Index(["started", "copied", "chose", "stayed out"])
        ),
        "type": pd.Categorical.from_codes(code - 1, pd.Index(influence.types)),
        "reached_from": pd.Series(or_nobody[reached_from], dtype=object),
        "copied_from": pd.Series(or_nobody[copied_from], dtype=object),
    }
    chances = {
        "activity": traits.activity,
        "copying": traits.copying,
        "concentration": (traits.preferences**2).sum(axis=1),
    } | {f"prefers_{label}": traits.preferences[:, k] for k, label in enumerate(influence.types)}
    arrows = influence.followers if graph.is_directed() else sparse.triu(influence.followers)
    source, target = arrows.nonzero()
    return Cascades(
        influence.to_data(iter(blocks), _node_attributes(graph, agents)),
        pd.DataFrame(steps),
        pd.DataFrame(chances, index=agents),
        pd.DataFrame({"source": agents[source], "target": agents[target]}),
    )


def _node_attributes(graph: Graph, agents: pd.Index[Any]) -> pd.DataFrame:
    """The nodes' plain attributes; positions, sets and the like do not fit a table."""
    rows = [
        {name: value for name, value in attributes.items() if pd.api.types.is_scalar(value)}
        for attributes in graph.nodes.values()
    ]
    return pd.DataFrame(rows, index=agents)
