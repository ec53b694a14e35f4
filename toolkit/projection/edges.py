"""The columns of edge tables and pair tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink.data import Bipartite
from bilink.data.attributes import name_column
from bilink.projection.counts import Overlap
from bilink.projection.family import Family
from bilink.projection.tiles import Positions, Tile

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
    overlap = Overlap.of_any_type(data.matrix)
    return overlap(Tile.listing(*ends, data.shape[0])).astype(np.int64)
