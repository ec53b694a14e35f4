"""Nulls for events that depend on each other: is a pair closer than peers are, block by block?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import TooLargeError, listing
from bilink._options import Option, Refusal, Use
from bilink._tasks import one_blas_thread
from bilink._words import counted
from bilink.data import Bipartite
from bilink.data.blocks import Blocks, event_blocks, event_order, event_times
from bilink.projection.counts import Overlap, Relation
from bilink.projection.null import EITHER, TYPED, Null, Settings
from bilink.projection.peers.agreement import Agreement
from bilink.projection.peers.carry_over import habit_covariances
from bilink.projection.peers.design import FEWEST_BLOCKS, PERIODS, Design
from bilink.projection.peers.records import FEWEST_PEERS, count_peers
from bilink.projection.peers.tails import PeersTest
from bilink.projection.signs import Opposing, Signs, read_signs
from bilink.projection.tiles import Stored, Test, Tile, count_pairs

FEW_BLOCKS = 25  # about as many coin tosses as it takes to pass a corrected threshold
ATTENDANCE_OF_VOTERS = 0.45
NOTABLE_WIDENING = 1.05
PAIRS_AT_ONCE = 1 << 20


def peers(
    data: Bipartite, signs: Signs, n_jobs: int, progress: bool, *, design: Design, guessed: bool
) -> dict[int, Test]:
    if not design.choice.active.nnz:
        shape = count_pairs(data.shape[0])
        untested = Stored(np.zeros(shape, np.int32), np.full(shape, np.nan), np.zeros(shape))
        return dict.fromkeys(signs, untested)
    with one_blas_thread():
        scaled = design.take_residuals()
        common = design.choice.widening, habit_covariances(scaled), n_jobs, progress
        return {
            value: PeersTest(data.matrix, sign, Agreement(scaled, sign), *common)
            for value, sign in signs.items()
        }


def presence_is_the_rule(data: Bipartite) -> bool:
    """Do agents take part in most events between their first and their last, as members vote?"""
    cells, links = data.matrix, np.diff(data.matrix.indptr)
    if data.kind != "typed" or not cells.nnz:
        return data.kind == "typed"
    places, starts = np.argsort(event_order(data))[cells.indices], cells.indptr[:-1][links > 0]
    tenure = np.maximum.reduceat(places, starts) - np.minimum.reduceat(places, starts) + 1
    return bool(cells.nnz >= ATTENDANCE_OF_VOTERS * tenure.sum())


def chosen_blocks(
    data: Bipartite, within: Any = None, given: Any = None, opposing: Opposing = None
) -> Blocks:
    """The blocks that `within` names, or else those that the fitting peers null would choose."""
    if within is not None:
        return event_blocks(data, within)
    signs = read_signs(data, opposing, False)
    design = Design(data, _sides(data, signs) if presence_is_the_rule(data) else None, None, given)
    try:
        return design.choice.blocks
    except TooLargeError as error:
        raise Refusal(
            "These data are too large to choose their blocks of events from. Name the blocks with ",
            *(Use("within"), ", such as a period."),
        ) from error


def _sides(data: Bipartite, signs: Signs) -> Relation:
    """The opposed types or, if none were named, the two that most often come first in an event."""
    if -1 in signs:
        return signs[-1].relation
    n_types, cells = len(data.types), data.matrix
    places = cells.indices.astype(np.int64) * n_types + cells.data - 1
    counts = np.bincount(places, minlength=data.shape[1] * n_types).reshape(-1, max(n_types, 1))
    wins = ((counts == counts.max(axis=1, keepdims=True)) & (counts > 0)).sum(axis=0)
    sided = np.isin(np.arange(counts.shape[1]), np.lexsort((-counts.sum(axis=0), -wins))[:2])
    return np.outer(sided, sided) & ~np.eye(len(sided), dtype=bool)


@dataclass(frozen=True)
class _Peers(Null):
    presence_is_given: bool = False

    def settle(self, data: Bipartite, signs: Signs, options: Settings) -> Settings:
        sides = _sides(data, signs) if self.presence_is_given else None
        guessed = self.presence_is_given and -1 not in signs and len(data.types) > 2
        design = Design(data, sides, **options)
        if not data.types and design.within is not None and _are_single(design):
            raise Refusal(
                "Who is active in a block is taken as given, so blocks of one event leave nothing "
                "to test in untyped data. Give ",
                *(Use("within"), " longer blocks, or leave it out."),
            )
        return {"design": design, "guessed": guessed}

    def assumption(self, settings: Settings) -> str:
        given = settings["design"].given
        if given is None:
            return self.assumes
        group = given if isinstance(given, str) else "group"
        return self.assumes.replace("any other", f"any other of the same {group}")

    def notes(self, data: Bipartite, settings: Settings) -> list[str]:
        design: Design = settings["design"]
        blocks, active, widening, _ = design.choice
        chosen = ", chosen from the data" * (design.within is None)
        said = [f"Events fall into {blocks.words}{chosen}."]
        if widening > NOTABLE_WIDENING:
            said.append(
                "Agreement carries over between neighbouring blocks, so the null's variance was "
                f"raised by {widening - 1:.0%}."
            )
        if settings["guessed"] and design.sides is not None:
            sides = [data.types[k] for k in np.flatnonzero(design.sides.any(axis=1))]
            said.append(
                f"No opposed types were named; the sides were taken to be {listing(sides)}."
            )
        if design.sides is None and _are_single(design):
            said.append("Each block is one event, so only types are compared, and not timing.")
        per_agent = np.diff(active.indptr)
        if active.nnz and (typical := int(np.median(per_agent[per_agent > 0]))) < FEW_BLOCKS:
            said.append(
                f"A typical agent is active in only {counted(typical, 'block')}, and few "
                "blocks hold little evidence however many events they have, so real ties may be "
                "missed. Data that cover more time would help, or shorter blocks if those are "
                "independent."
            )
        compared = (count_peers(active.toarray() - 1) >= FEWEST_PEERS).any(axis=1)
        if alone := np.count_nonzero((per_agent > 0) & ~compared):
            said.append(
                f"{alone:,} of the agents can have no link: they are never in a group of at least "
                f"{FEWEST_PEERS} active agents."
            )
        return said

    def sentences(self, data: Bipartite, settings: Settings) -> list[str]:
        traits = "taste for each type" if data.types else "activity"
        if self.presence_is_given:
            loyalty = " and loyalty to the majority" * settings["design"].choice.allows_loyalty
            traits = f"taste for types that take no side{loyalty}"
        return [
            "A pair's statistic was the weighted product of its residuals, after allowing for each "
            f"event's outcome and each agent's {traits}, and its p-value the larger of the two "
            "with either agent replaced.",
            *self.notes(data, settings),
            "Pairs that never share a block were not tested.",
        ]

    def count_pairs(self, data: Bipartite, settings: Settings) -> int:
        active = (settings["design"].choice.active > 0).astype(np.int8)
        shared, n_agents = Overlap(active, np.ones((1, 1), bool)), data.shape[0]
        n_pairs = count_pairs(n_agents)
        tiles = (
            Tile.spanning(start, min(start + PAIRS_AT_ONCE, n_pairs), n_agents)
            for start in range(0, n_pairs, PAIRS_AT_ONCE)
        )
        return sum(int(np.count_nonzero(shared(tile))) for tile in tiles)

    def blocking(self, settings: Settings) -> dict[str, Any]:
        return {"within": settings["design"].choice.blocks, "given": settings["design"].given}

    def by_block(self, settings: Settings, tests: dict[int, Any], i: int, j: int) -> pd.DataFrame:
        if not settings["design"].choice.active.nnz:
            return super().by_block(settings, tests, i, j)
        labels = settings["design"].choice.blocks.labels
        frames = [
            pd.DataFrame({"sign": sign, "block": labels, "excess": test.by_block(i, j)})
            for sign, test in tests.items()
        ]
        return pd.concat(frames).dropna(subset="excess", ignore_index=True)


def _are_single(design: Design) -> bool:
    return len(design.choice.blocks.labels) == design.data.shape[1] > 1


def _possible_blocks(data: Bipartite) -> list[Any]:
    times, n_events = event_times(data), data.shape[1]
    periods = PERIODS if times is not None and times.dtype.kind == "M" else ()
    counts: dict[Any, int] = {period: len(event_blocks(data, period).labels) for period in periods}
    counts |= data.event_attributes.nunique().to_dict()
    runs = [length for length in (10, 25, 50, 100) if n_events >= FEWEST_BLOCKS * length]
    return [name for name, count in counts.items() if FEWEST_BLOCKS <= count < n_events] + runs


def _possible_groups(data: Bipartite) -> list[Any]:
    counts = data.agent_attributes.nunique()
    return list(counts.index[counts.between(2, data.shape[0] / FEWEST_PEERS)])


_DECLARED = (
    Option(
        "within",
        None,
        "Blocks of events that may depend on each other: a period such as day, an attribute of "
        "the events, or a number of consecutive events. Left out, they are chosen from the data.",
        "count or text",
        label="Within",
        suggest=_possible_blocks,
    ),
    Option(
        "given",
        None,
        "An attribute of the agents, such as party: find the ties that it does not explain.",
        label="Given",
        suggest=_possible_groups,
    ),
)
_METHOD = "approximate (saddlepoint) tails of a permutation test within blocks of events"
OFFERED = {
    "peers-present": _Peers(
        "who took part is given, and within each block of events an agent is as likely to have "
        "voted like any other who was there (its p-values are approximate)",
        TYPED,
        _METHOD,
        peers,
        _DECLARED,
        advised_for="votes: attendance, lopsided votes and repeated questions alone make no link",
        presence_is_given=True,
    ),
    "peers": _Peers(
        "within each block of events an agent is as likely to have acted like any other who was "
        "active then (its p-values are approximate)",
        EITHER,
        _METHOD,
        peers,
        _DECLARED,
        advised_for="trades and untyped data: tenure, bursts and busy days alone make no link",
    ),
}
