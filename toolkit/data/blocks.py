"""Blocks of events that may depend on each other, such as a sitting, and who was active in them."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_count, did_you_mean, listing
from bilink._options import Refusal, Use
from bilink._words import counted
from bilink.data.bipartite import Bipartite
from bilink.data.dates import PERIODS, is_period, periods
from bilink.data.labels import Array, Index, Series, factorize, locate, matching_columns
from bilink.data.spells import agent_groups, event_ticks


class Blocks(NamedTuple):
    """Each event's block, numbered in time order; their labels; and "12 blocks (one a day)"."""

    codes: Array
    labels: Index
    words: str


def event_times(data: Bipartite) -> "Series | None":
    """When the events took place, if their times or their labels tell."""
    times = data.times
    if times is None and data.events.dtype.kind == "M":
        times = data.events.to_series()
    return None if times is None or times.isna().all() else times


def event_order(data: Bipartite) -> Array:
    """The events' positions in time order."""
    return np.argsort(event_ticks(data.events, event_times(data)))


def labelled_blocks(data: Bipartite, labels: Any, how: str) -> Blocks:
    """The blocks that a label for each event makes. Events with no label share one."""
    order = event_order(data)
    codes = np.empty(len(order), dtype=np.int64)
    found, names = factorize(pd.Series(labels).iloc[order])
    codes[order], used = pd.factorize(found)
    shown = pd.Index([*names, None], dtype=object, tupleize_cols=False)[used].infer_objects()
    return Blocks(codes, shown, f"{counted(len(used), 'block')} ({how})")


def event_blocks(data: Bipartite, within: Any) -> Blocks:
    """The blocks of a period, an event attribute, a number of events, or a label for each event.

    >>> event_blocks(Bipartite.from_matrix([[1, 0, 1, 1, 0]]), 2).codes.tolist()
    [0, 0, 1, 1, 2]
    """
    if isinstance(within, Blocks):
        return within
    if isinstance(within, str):
        attributes = data.event_attributes
        for column in matching_columns(attributes.columns, within):
            return labelled_blocks(data, attributes[column], f"one for each {column}")
        if not is_period(within):
            choices = [*PERIODS, *attributes]
            raise Refusal(
                Use("within"),
                " takes a period, an attribute of the events or a number of events; got "
                f"{within!r}. There are {listing(choices, 30)}.{did_you_mean(within, choices)}",
            )
        if (times := event_times(data)) is None:
            raise Refusal(
                *(Use("within", within), " needs the events' dates: name them with ", Use("time")),
                ", or give a number of consecutive events.",
            )
        return labelled_blocks(data, periods(times, within), f"one for each {within}")
    if isinstance(within, Integral):
        check_count("within", within)
        runs = np.argsort(event_order(data)) // min(int(within), max(data.shape[1], 1)) + 1
        return labelled_blocks(data, runs, f"runs of {int(within):,} events")
    if isinstance(within, Mapping | pd.Series):
        within = pd.Series(within)
        if within.index.is_unique and (places := locate(within.index, data.events)).min() >= 0:
            within = within.iloc[places]
    if np.ndim(within) != 1 or len(within) != data.shape[1]:
        raise Refusal(Use("within"), f" needs a label for each of the {data.shape[1]:,} events.")
    return labelled_blocks(data, within, "as labelled")


def attendance(data: Bipartite, blocks: Blocks, given: Any = None) -> sparse.csr_array:
    """Agents x blocks: 1 + the agent's group where it has a link in the block, and else 0.

    Agents with no group make one group. Someone who changes group inside a block counts with the
    group at its middle.
    """
    cells = data.matrix
    parts = np.ones(cells.nnz, bool), blocks.codes[cells.indices], cells.indptr.copy()
    active = sparse.csr_array(parts, shape=(data.shape[0], len(blocks.labels)))
    active.sum_duplicates()
    active = active.astype(np.int32)
    if given is not None and active.nnz:
        order, sizes = event_order(data), np.bincount(blocks.codes)
        by_block = order[np.argsort(blocks.codes[order], kind="stable")]
        middles = by_block[sizes.cumsum() - (sizes + 1) // 2]
        agent = np.repeat(np.arange(data.shape[0]), np.diff(active.indptr))
        groups = agent_groups(data, given).at(agent, middles[active.indices], nearest=True)
        active.data = (1 + pd.factorize(groups)[0]).astype(np.int32)
    return active
