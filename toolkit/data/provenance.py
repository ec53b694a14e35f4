"""Carrying the label "simulated" on pandas objects."""

from typing import Any, TypeVar

import pandas as pd

Table = TypeVar("Table", pd.DataFrame, "pd.Series[Any]")


def mark_simulated(table: Table, simulated: bool = True) -> Table:
    if simulated:
        table.attrs["simulated"] = True
    return table


def is_simulated(table: object) -> bool:
    return bool(getattr(table, "attrs", {}).get("simulated"))
