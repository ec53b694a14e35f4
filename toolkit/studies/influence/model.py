"""The influence model: typed events simulated on a known graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from bilink._checks import check_choice, check_count, check_memory, check_seed, listing
from bilink._compile import kernel
from bilink._tasks import track
from bilink.data import Bipartite
from bilink.data.cells import MAX_TYPES

Graph: TypeAlias = Any  # networkx is imported only on use
PerAgent: TypeAlias = "ArrayLike | Mapping[Any, Any] | pd.Series[Any] | pd.DataFrame"
Seed: TypeAlias = int | Sequence[int] | None

BLOCK_STEPS = 1 << 22  # nodes and edges walked between two chances for Ctrl-C


@dataclass(frozen=True, eq=False)
class Traits:
    """One draw of every agent's chances."""

    activity: NDArray[np.float64]
    copying: NDArray[np.float64]
    preferences: NDArray[np.float64]


class InfluenceModel:
    """A graph and checked parameters, from which any number of runs can be drawn."""

    def __init__(
        self,
        graph: Graph,
        n_events: int = 100,
        *,
        types: int | Sequence[Hashable] | None = None,
        activity: PerAgent = (0, 1),
        copying: PerAgent = (0, 1),
        preferences: PerAgent | None = None,
        concentration: PerAgent | None = None,
        spread: str = "all",
    ) -> None:
        check_choice("spread", spread, ("all", "joined"))
        check_count("n_events", n_events)
        self.agents, self.followers = adjacency(graph)
        self.leaders = self.followers.T.tocsr()
        self.events = pd.RangeIndex(1, n_events + 1, name="event")
        self.through_all = spread == "all"
        self.activity = _bounds("activity", activity, self.agents)
        self.copying = _bounds("copying", copying, self.agents)
        self.types, self.preferences = _preferences(types, preferences, self.agents)
        self.concentration = None
        if concentration is not None:
            if preferences is not None:
                raise ValueError(
                    "Give preferences or concentration, not both: each sets the other."
                )
            even = 1 / len(self.types)
            self.concentration = _bounds("concentration", concentration, self.agents, least=even)

    def draw_traits(self, rng: np.random.Generator) -> Traits:
        activity, copying = np.array([rng.uniform(*self.activity), rng.uniform(*self.copying)])
        weights = 1 - rng.random((len(self.agents), len(self.types)))
        quantile = rng.random(len(self.agents))  # always drawn, so that sweeps share their noise
        if self.concentration is not None:
            low, high = self.concentration
            weights = _concentrated(weights, low + quantile * (high - low))
        elif self.preferences is not None:
            weights = self.preferences
        return Traits(activity, copying, weights / weights.sum(axis=1, keepdims=True))

    def walk(
        self, traits: Traits, rng: np.random.Generator, progress: bool = False
    ) -> Iterator[tuple[int, NDArray[np.int32]]]:
        """Blocks of steps (see `_cascades`), each with the position of its first event."""
        n_agents, n_events = len(self.agents), len(self.events)
        size = max(1, BLOCK_STEPS // (n_agents + self.followers.nnz))
        starts = range(0, n_events, size)
        for start in track(starts, len(starts), "Simulating", progress):
            count = min(size, n_events - start)
            steps = np.empty((count * n_agents, 5), np.int32)
            used = _cascades(
                rng, count, self.followers.indptr, self.followers.indices.copy(),
                self.leaders.indptr, self.leaders.indices, traits.activity, traits.copying,
                traits.preferences.cumsum(axis=1), self.through_all, steps,
            )  # fmt: skip
            yield start, steps[:used]

    def to_data(
        self,
        blocks: Iterator[tuple[int, NDArray[np.int32]]],
        attributes: pd.DataFrame | None = None,
    ) -> Bipartite:
        agents, events, codes = [], [], []
        n_links = 0
        for start, steps in blocks:
            joined = steps.compress(steps[:, CODE] > 0, axis=0)
            agents.append(joined[:, AGENT].copy())
            events.append(joined[:, EVENT] + start)
            codes.append(joined[:, CODE].astype(np.int8))
            n_links += len(joined)
            projected = n_links * len(self.events) / (int(events[-1][-1]) + 1)
            check_memory("The simulated links", 23 * projected, "Simulate fewer events.")
        matrix = sparse.csr_array(
            (np.concatenate(codes), (np.concatenate(agents), np.concatenate(events))),
            shape=(len(self.agents), len(self.events)),
        )
        return Bipartite(
            matrix, self.agents, self.events, "typed", self.types,
            agent_attributes=attributes, simulated=True,
        )  # fmt: skip

    def run(self, seed: Seed) -> Bipartite:
        rng = generator(seed)
        return self.to_data(self.walk(self.draw_traits(rng), rng))


EVENT, AGENT, CODE, REACHED_FROM, COPIED_FROM = range(5)


@kernel
def _cascades(
    rng: np.random.Generator,
    n_events: int,
    follower_start: NDArray[np.int32],
    followers: NDArray[np.int32],
    leader_start: NDArray[np.int32],
    leaders: NDArray[np.int32],
    activity: NDArray[np.float64],
    copying: NDArray[np.float64],
    thresholds: NDArray[np.float64],
    through_all: bool,
    steps: NDArray[np.int32],
) -> int:
    """Fill a row of `steps` per decision and count them. The rows double as the walk's queue."""
    n_agents, n_types = thresholds.shape
    decided_at = np.full(n_agents, -1)
    chosen = np.full(n_agents, 0)
    joined_leaders = np.full(n_agents, 0)
    used = 0
    for event in range(n_events):
        head, source, place, stop = used, -1, 0, 0
        agent = int(rng.random() * n_agents)
        while True:
            if decided_at[agent] != event:
                code, model = 0, -1
                if source < 0 or rng.random() < activity[agent]:
                    count = 0
                    if rng.random() < copying[agent]:
                        for slot in range(leader_start[agent], leader_start[agent + 1]):
                            joined_leaders[count] = leader = leaders[slot]
                            count += (decided_at[leader] == event) & (chosen[leader] > 0)
                    draw = rng.random()
                    if count:
                        model = joined_leaders[int(draw * count)]
                        code = chosen[model]
                    else:
                        code = 1
                        while code < n_types and draw >= thresholds[agent, code - 1]:
                            code += 1
                decided_at[agent], chosen[agent] = event, code
                steps[used, EVENT], steps[used, AGENT], steps[used, CODE] = event, agent, code
                steps[used, REACHED_FROM], steps[used, COPIED_FROM] = source, model
                used += 1
            while place == stop and head < used:
                source = steps[head, AGENT]
                head += 1
                if through_all or chosen[source]:
                    place, stop = follower_start[source], follower_start[source + 1]
            if place == stop:
                break
            pick = place + int(rng.random() * (stop - place))  # one step of a Fisher-Yates shuffle
            agent = followers[pick]
            followers[pick], followers[place] = followers[place], agent
            place += 1
    return used


def generator(seed: Seed) -> np.random.Generator:
    for part in seed if isinstance(seed, tuple | list) else [seed]:
        check_seed(part)
    return np.random.default_rng(seed)


def adjacency(graph: Graph) -> tuple[pd.Index[Any], sparse.csr_array]:
    """The nodes, and whom each can influence. Weights, loops and repeated edges are ignored."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise TypeError(
            f"graph must be a networkx graph, such as bilink.datasets.karate() or "
            f"networkx.from_pandas_edgelist(frame); got {type(graph).__name__}."
        )
    if not len(graph):
        raise ValueError("The graph has no nodes; add some.")
    position = {node: place for place, node in enumerate(graph)}
    rows = [sorted(position[v] for v in near if v != u) for u, near in graph.adjacency()]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.array([place for row in rows for place in row], np.int32)
    matrix = sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(rows),) * 2)
    return pd.Index(list(graph), tupleize_cols=False, name="agent"), matrix


def _in_agent_order(name: str, values: PerAgent, agents: pd.Index[Any]) -> NDArray[np.float64]:
    if isinstance(values, pd.Series | pd.DataFrame):
        values = dict(zip(values.index, values.to_numpy(), strict=True))
    if isinstance(values, Mapping):
        if lacking := [agent for agent in agents if agent not in values]:
            raise ValueError(f"{name} has no value for the agents {listing(lacking)}.")
        values = [values[agent] for agent in agents]
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must hold numbers, equally many for each agent.") from None


def _bounds(
    name: str, given: PerAgent, agents: pd.Index[Any], least: float = 0
) -> NDArray[np.float64]:
    """Each agent's lowest and highest value, as two rows."""
    values = _in_agent_order(name, given, agents)
    is_range = isinstance(given, tuple) or (isinstance(given, list) and len(agents) != 2)
    if is_range and values.shape == (2,):
        if values[0] > values[1]:
            raise ValueError(f"A range of {name} is (low, high); got {given!r}.")
        values = values[:, None]
    elif values.shape not in ((), (len(agents),)):
        raise ValueError(
            f"{name} must be a number, a range (low, high), or a value for each of the "
            f"{len(agents)} agents; got {values.size} values."
        )
    # A third is usually typed as 0.33.
    if len(outside := values[~((values >= np.floor(100 * least) / 100) & (values <= 1))]):
        raise ValueError(f"{name} must lie between {least:.2g} and 1; got {listing(outside, 3)}.")
    return np.broadcast_to(values, (2, len(agents)))


def _preferences(
    types: int | Sequence[Hashable] | None, given: PerAgent | None, agents: pd.Index[Any]
) -> tuple[tuple[Hashable, ...], NDArray[np.float64] | None]:
    """The type labels, and agents x types weights unless they are to be drawn."""
    if isinstance(given, Mapping | pd.Series):
        rows = dict(given.items())
        if all(np.isscalar(weight) for weight in rows.values()):  # by type, alike for all agents
            given = pd.DataFrame(rows, index=agents)
        elif all(isinstance(row, Mapping) for row in rows.values()):
            given = pd.DataFrame(list(rows.values()), pd.Index(rows, tupleize_cols=False)).fillna(0)
    if isinstance(given, pd.DataFrame):
        if types is None or isinstance(types, Integral):
            types = list(given.columns) if types in (None, given.shape[1]) else types
        elif isinstance(types, Sequence) and not isinstance(given.columns, pd.RangeIndex):
            if lacking := [label for label in types if label not in given.columns]:
                raise ValueError(f"preferences has no column for the types {listing(lacking)}.")
            given = given[list(types)]
    weights = None if given is None else _in_agent_order("preferences", given, agents)
    if types is None:
        types = weights.shape[-1] if weights is not None and weights.ndim else 3
    if isinstance(types, str) or not np.iterable(types):
        check_count("types, unless a list of labels,", types)
        types = [f"a{code + 1}" for code in range(min(int(types), MAX_TYPES + 1))]
    labels = tuple(types)
    if not 0 < len(labels) == len(set(labels)) <= MAX_TYPES:
        raise ValueError(f"Give 1 to {MAX_TYPES} distinct types; got {listing(labels, 5)}.")
    if weights is None:
        return labels, None
    shape = (len(agents), len(labels))
    if weights.shape not in (shape, shape[1:]):
        raise ValueError(
            f"preferences must hold {shape[1]} weights, one per type, for all agents or for each "
            f"of the {shape[0]}; got the shape {weights.shape}."
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum(axis=-1).all()):
        raise ValueError("preferences must be finite and not negative, and not all 0 for an agent.")
    return labels, np.broadcast_to(weights, shape)


def _concentrated(weights: NDArray[np.float64], target: NDArray[np.float64]) -> NDArray[np.float64]:
    """Raise each row to the power at which its Herfindahl-Hirschman index is the target."""
    logs = np.log(weights / weights.max(axis=1, keepdims=True))
    log_power = np.zeros(len(weights))
    for halving in range(32):
        weights = np.exp(logs * np.exp(log_power)[:, None])
        index = (weights**2).sum(axis=1) / weights.sum(axis=1) ** 2
        log_power += np.where(index < target, 16, -16) / 2**halving
    return weights
