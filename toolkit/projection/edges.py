"""The columns of edge tables and pair tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._compile import kernel
from bilink.data import Bipartite
from bilink.data.attributes import name_column
from bilink.projection.counts import Words, pack, popcount
from bilink.projection.family import Family
from bilink.projection.tiles import Counts, Positions

Ends = tuple[Positions, Positions]


def tests_frame(family: Family, ends: Ends, rows: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """The columns that every table of tests has."""
    columns = {
        "source": family.data.agents.take(ends[0]),
        "target": family.data.agents.take(ends[1]),
        "sign": rows["sign"].astype(np.int64),
        "observed": rows["observed"].astype(np.promote_types(rows["observed"].dtype, np.int64)),
        "expected": rows["expected"],
        "p_value": 10 ** rows["log10_p"],
        "log10_p": rows["log10_p"],
    }
    return pd.DataFrame(columns, copy=False)


def describe_ties(family: Family, ends: Ends, tests: pd.DataFrame) -> pd.DataFrame:
    """Add each pair's shared events, the size of its effect, and its names if there are any.

    The effect is the share of the shared events that the null leaves unexplained, negative where
    the pair is opposed. Where too few are shared, it is the share of the expected ones missing.
    """
    data, expected = family.data, tests["expected"].to_numpy()
    observed = tests["observed"].to_numpy()
    is_typed = data.kind == "typed"
    shared = _shared_events(data, ends) if is_typed else observed
    direction = tests["sign"].to_numpy() if is_typed else 1
    scale = np.maximum(np.maximum(shared, expected), 1)
    tests["shared"], tests["effect"] = shared, direction * (observed - expected) / scale
    attributes = data.agent_attributes
    if (column := name_column(attributes)) is not None:
        tests["source_name"], tests["target_name"] = map(attributes[column].array.take, ends)
    return tests


def _shared_events(data: Bipartite, ends: Ends) -> Positions:
    matrix, shared = data.matrix, np.zeros(len(ends[0]), dtype=np.int64)
    if data.shape[0] * data.shape[1] < 64 * matrix.nnz:  # then bits take less room than indices
        _count_bits(pack(matrix, np.ones((1, len(data.types)), bool)), *ends, shared)
    else:
        _count_indices(matrix.indptr, matrix.indices, *ends, shared)
    return shared


@kernel
def _count_bits(words: Words, first: Positions, second: Positions, out: Positions) -> None:
    for pair in range(len(out)):
        for w in range(words.shape[1]):
            out[pair] += np.int64(popcount(words[first[pair], w] & words[second[pair], w]))


@kernel
def _count_indices(
    starts: Counts, events: Counts, first: Positions, second: Positions, out: Positions
) -> None:
    for pair in range(len(out)):
        a, b = starts[first[pair]], starts[second[pair]]
        while a < starts[first[pair] + 1] and b < starts[second[pair] + 1]:
            left, right = events[a], events[b]
            out[pair] += left == right
            a, b = a + (left <= right), b + (right <= left)
