"""The options by which `bilink project` reads its input, and the choice of reader."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import bilink
from bilink import Bipartite, datasets
from bilink._checks import listing
from bilink.data.cells import KINDS
from bilink.data.filters import conditions
from bilink.data.labels import matching_columns
from bilink.data.tables import DUPLICATES
from bilink.io.readers import attribute_table, filter_layers
from bilink.io.voteview import ROLL_CALL

Result = TypeVar("Result")

DATA_SETS: dict[str, Callable[[], Bipartite]] = {
    "parliament": lambda: datasets.parliament().data,
    "market": datasets.market,
    "davis": datasets.davis,
    "seimas": lambda: datasets.seimas().data,
}
_VOTEVIEW_NAME = re.compile(r"(.*\.ord|(HS|H|S)(\d+|all)_votes\.csv)(\.\w+)?", re.IGNORECASE)
_FILE_OPTIONS = ("sep", "sheet", "encoding", "decimal")


def option(names: str, text: str, metavar: str | None = None, **settings: Any) -> click.Option:
    """An option that is None, or empty, unless given."""
    settings.setdefault("default", () if settings.get("multiple") else None)
    return click.Option(names.split(), help=text, metavar=metavar, **settings)


SECTIONS = {
    "Long tables, with a row per link": [
        option("--agent", "Column of the agents; repeat for several.", "COLUMN", multiple=True),
        option("--event", "Column of the events; repeat for several.", "COLUMN", multiple=True),
        option("--type", "Column of the links' types, such as the vote.", "COLUMN"),
        option("--weight", "Column of the links' weights; needs --rca or --binary.", "COLUMN"),
        option("--duplicates", "For weights that share a cell.", type=click.Choice(DUPLICATES)),
    ],
    "Wide matrices, with labels in the first row and column": [
        option("--matrix", "Read FILE as a matrix with agents as rows.", is_flag=True),
        option("--kind", "What the cells are; implies --matrix.", type=click.Choice(KINDS)),
    ],
    "Trades or daily volumes, with --agent": [
        option("--day", "Column of dates or time stamps.", "COLUMN"),
        option("--bought", "Column of volumes bought.", "COLUMN"),
        option("--sold", "Column of volumes sold.", "COLUMN"),
        option("--side", "Column that says buy or sell, for single trades.", "COLUMN"),
        option("--quantity", "Column of the trades' sizes.", "COLUMN"),
        option("--security", "Column of securities: each one's day is an event.", "COLUMN"),
        option("--theta", "Net share that makes a day buy or sell.  [default: 0.1]", type=float),
        option("--min-days", "Keep agents that traded on N days or more.", "N", type=int),
    ],
    "Voteview files": [
        option("--voteview", "Read FILE as Voteview's, whatever its name.", is_flag=True),
        option("--members", "The members' file, if it is not beside FILE.", "FILE"),
        option("--rollcalls", "The roll calls' file, if it is not beside FILE.", "FILE"),
    ],
    "Reading": [
        option("--absent", "A value that is no link; repeat for several.", "VALUE", multiple=True),
        option("--no-absent", "Every value, even 0 or 'absent', is a type.", is_flag=True),
        option("--where", 'Keep rows, as in "year >= 2000"; repeatable.', "FILTER", multiple=True),
        option(
            "--agent-attributes", "A table of agents, or columns.", "FILE|COLUMN", multiple=True
        ),
        option(
            "--event-attributes", "A table of events, or columns.", "FILE|COLUMN", multiple=True
        ),
        option("--time", "Column or event attribute that holds the dates.", "COLUMN"),
        option("--negative", "For negative weights.", type=click.Choice(["error", "clip"])),
        option("--dayfirst/--monthfirst", "How to read a date such as 01/02/2024."),
        option("--sep", "The separator, if it is not found by itself.", "CHARACTER"),
        option("--decimal", "The decimal mark, where 1,234 is unclear.", type=click.Choice(".,")),
        option("--encoding", "The text encoding.  [default: utf-8]", "NAME"),
        option("--sheet", "The sheet of an Excel file.", "NAME"),
    ],
}


def _only(given: dict[str, Any], accepted: Any, what: str) -> None:
    if unused := [f"--{name.replace('_', '-')}" for name in given if name not in accepted]:
        raise ValueError(f"{', '.join(unused)} cannot be used with {what}.")


def _call(reader: Callable[..., Result], source: Any, given: dict[str, Any], what: str) -> Result:
    _only(given, inspect.signature(reader).parameters, what)
    return reader(source, **given)


def _described(read: Callable[[dict[str, Any]], Bipartite], given: dict[str, Any]) -> Bipartite:
    """Data whose reader takes no attributes or filter, with both applied afterwards."""
    tables = [
        attribute_table(given.pop(f"{layer}_attributes", None)) for layer in ("agent", "event")
    ]
    if columns := [table for table in tables if isinstance(table, str | list)]:
        raise ValueError(f"Attributes must come from one file here; got {listing(columns)}.")
    where, time = given.pop("where", None), given.pop("time", None)
    return filter_layers(read(given).with_attributes(*tables, time=time), where)


def _trades(file: str, given: dict[str, Any]) -> Bipartite:
    if "agent" not in given or "day" not in given:
        raise ValueError("Trades need the columns --agent and --day.")
    how = {name: given.pop(name) for name in _FILE_OPTIONS if name in given}
    if "agent_attributes" in given:
        given["agent_attributes"] = attribute_table(given["agent_attributes"], given["agent"])
    frame = bilink.read_table(file, text=given["agent"], **how)
    return _call(bilink.trading_states, frame, given, "trades")


def _voteview(file: str, given: dict[str, Any]) -> Bipartite:
    """Conditions on the ballots' own columns go to the reader; the others are on attributes."""
    asked = conditions(given.get("where"))
    own = [c for c in asked if matching_columns([*ROLL_CALL, "icpsr"], c.column)]
    return _described(
        lambda rest: (
            _call(bilink.read_voteview, file, rest | {"where": own}, "Voteview files").data
        ),
        given | {"where": [c for c in asked if c not in own]},
    )


def _data_set(name: str, given: dict[str, Any]) -> Bipartite:
    _only(given, (), f"the data set {name}")
    return DATA_SETS[name]()


def read_input(file: str, options: dict[str, Any], transpose: bool) -> Bipartite:
    """Read FILE with the reader that the given options, or else its name, call for."""
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    for name, value in given.items():
        if isinstance(value, tuple):
            given[name] = value[0] if len(value) == 1 else list(value)
    if given.pop("no_absent", False):
        if "absent" in given:
            raise ValueError("Give --absent or --no-absent, not both.")
        given["absent"] = []

    if given.pop("matrix", False) or "kind" in given:
        return _call(bilink.read_matrix, file, given | {"transpose": transpose}, "a matrix")
    if file in DATA_SETS and not Path(file).is_file():
        data = _described(lambda rest: _data_set(file, rest), given)
    elif given.pop("voteview", False) or (
        _VOTEVIEW_NAME.fullmatch(Path(file).name) and "agent" not in given
    ):
        data = _voteview(file, given)
    elif given.keys() & {"day", "bought", "sold", "side", "quantity"}:
        data = _trades(file, given)
    elif "agent" in given and "event" in given:
        data = _call(bilink.read, file, given, "a long table")
    elif not Path(file).expanduser().is_file():
        raise ValueError(f"There is no file {file}. The data sets are {listing(DATA_SETS)}.")
    else:
        columns = bilink.read_table(file, **{k: given[k] for k in _FILE_OPTIONS if k in given})
        raise ValueError(
            "Say how to read the file: --agent and --event for a table with a row per link, or "
            f"--matrix for a wide one. Its columns are {listing(columns, 12)}."
        )
    return data.T if transpose else data
