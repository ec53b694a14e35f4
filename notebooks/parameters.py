"""A notebook's parameters: read from its tagged cell, and checked before anything runs.

The aliases below annotate that cell. They are plain names because papermill cannot read
`str | None` there. A comment that ends in "one of: a, b" limits a parameter to those values.

A cell that is also tagged "reading-options" or "null-options" takes all options of a `Source`, or
of the nulls, without listing them. The notebook collects those with `options_set`.
"""

import ast
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

import bilink
from bilink._checks import did_you_mean, listing
from bilink._options import Option, worded
from bilink.data.labels import as_list
from bilink.io.source import READING_OPTIONS, is_file
from bilink.projection.nulls import NULL_OPTIONS

Text: TypeAlias = str | None
File: TypeAlias = str | None
Files: TypeAlias = list[str] | str | None
Date: TypeAlias = str | int | None
Names: TypeAlias = list[str] | str | None
Count: TypeAlias = int
Amount: TypeAlias = float | None
Flag: TypeAlias = bool | None
Level: TypeAlias = float
Null: TypeAlias = str | None
Correction: TypeAlias = str

RESULTS_FOLDER = "save_to"  # the one parameter that the runner sets itself
OPTIONS_BY_TAG = {"reading-options": READING_OPTIONS, "null-options": NULL_OPTIONS}
_UNSET = ("", "null", "None")
_DATE = re.compile(r"\d{4}(-\d\d){0,2}")


def as_names(value: object) -> list[str]:
    """Names from a list, or from text with commas between them.

    >>> as_names("yes, no")
    ['yes', 'no']
    """
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    parts = [] if value is None else str(value).strip().strip("[]").split(",")
    return [part.strip().strip("'\"") for part in parts if part.strip()]


def options_set(
    options: Mapping[str, Option], variables: Mapping[str, Any], but: Collection[str] = ()
) -> dict[str, Any]:
    """The options that a notebook's variables set, `but` for those that it uses otherwise.

    >>> options_set(READING_OPTIONS, {"dayfirst": "false", "sheet": None, "alpha": 0.01})
    {'dayfirst': False}
    """
    names = [name for name in options if name not in but and variables.get(name) is not None]
    return {name: options[name].read(variables[name]) for name in names}


def _number(kind: type, fits: Callable[[float], bool]) -> Callable[[str], float]:
    def read(text: str) -> float:
        value: float = kind(text)
        if not (math.isfinite(value) and fits(value)):
            raise ValueError(text)
        return value

    return read


def _date(text: str) -> str:
    if not _DATE.fullmatch(text):
        raise ValueError(text)
    pd.Period(text)
    return text


_READERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "Count": ("a whole number, 0 or more", _number(int, lambda value: value >= 0)),
    "Amount": ("a number, 0 or more", _number(float, lambda value: value >= 0)),
    "Level": ("a number above 0, up to 1", _number(float, lambda value: 0 < value <= 1)),
    "Date": ("a year, a month or a day, such as 2009, 2009-03 or 2009-03-31", _date),
    "int": ("a whole number", int),
    "float": ("a number", _number(float, lambda value: True)),
    "bool": ("true or false", Option("", False, "", "flag").read),
}
_READERS["Flag"] = _READERS["bool"]


@dataclass(frozen=True)
class Parameter:
    """One line of the parameters cell, or an `option` that the cell takes without listing it."""

    name: str
    kind: str
    default: Any
    help: str
    option: Option | None = field(default=None, repr=False)

    @classmethod
    def of(cls, option: Option) -> "Parameter":
        kind = {"file": "File", "list": "Names"}.get(option.kind, "Text")
        return cls(option.name, kind, None, option.help, option)

    @property
    def names_files(self) -> bool:
        return self.kind in ("File", "Files")

    @property
    def choices(self) -> Collection[str]:
        if self.option:
            return [str(choice) for choice in self.option.choices]
        named = {"Null": bilink.NULLS, "Correction": bilink.CORRECTIONS}
        return named.get(self.kind) or as_names(self.help.partition("one of:")[2])

    def read(self, value: object, folder: Path) -> Any:
        """The value as the notebook needs it. Relative paths start from `folder`."""
        if self.kind in ("Names", "list") and not isinstance(value, Mapping):
            return None if value is None else as_names(value)
        if self.kind == "Files" and isinstance(value, list | tuple):
            return [self.read(str(path), folder) for path in value]
        if self.option and isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, list | tuple | Mapping):
            raise ValueError(f"The parameter {self.name} takes one value; got {value!r}.")
        text = str(value) if self.option else str(value).strip()  # a separator may be a tab
        if text in _UNSET and self.default is None:
            return None
        if self.names_files:
            path = str((folder / Path(text).expanduser()).resolve())
            names_columns = self.name.endswith("attributes") and not is_file(path)
            return as_names(text) if names_columns else path
        if self.option and not self.choices:
            return self.option.read(text)
        wanted, reader = _READERS.get(self.kind, ("text", str))
        if self.choices:
            wanted = f"one of {listing(self.choices)}"
            reader = {choice: choice for choice in self.choices}.__getitem__
        try:
            return reader(text)
        except (KeyError, ValueError):
            raise ValueError(f"The parameter {self.name} must be {wanted}; got {text!r}.") from None


def declared(source: str) -> dict[str, Parameter]:
    """The parameters that a cell's assignments declare.

    >>> declared("alpha: Level = 0.01  # significance level")["alpha"]
    Parameter(name='alpha', kind='Level', default=0.01, help='significance level')
    """
    lines, found = source.encode().splitlines(), {}
    for line in ast.parse(source).body:
        if not isinstance(line, ast.Assign | ast.AnnAssign) or line.value is None:
            continue
        name = ast.unparse(line.targets[0] if isinstance(line, ast.Assign) else line.target)
        try:
            default = ast.literal_eval(line.value)
        except ValueError:
            raise ValueError(f"The default of the parameter {name} must be a constant.") from None
        kind = type(default).__name__
        if isinstance(line, ast.AnnAssign):
            kind = ast.unparse(line.annotation).strip("'")
        comment = lines[(line.end_lineno or 0) - 1][line.end_col_offset :].decode()
        found[name] = Parameter(name, kind, default, comment.strip(" #"))
    return found


def check(
    valid: Mapping[str, Parameter], given: Mapping[str, object], folder: Path
) -> dict[str, Any]:
    """The given values in their proper types, or a refusal that lists the valid parameters."""
    checked = {}
    try:
        for key, value in given.items():
            name = key.replace("-", "_")
            if name not in valid:
                hint = did_you_mean(name, valid).replace("'", "")
                raise ValueError(f"There is no parameter {key!r}.{hint}")
            checked[name] = valid[name].read(value, folder)
    except ValueError as error:
        message = worded(error, lambda use: f"The parameter {use.name}")
        raise ValueError(f"{message}\nThe parameters are: {', '.join(valid) or 'none'}.") from None
    return checked


def spelt(value: object) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, items in value.items() for item in as_list(items)]
    if isinstance(value, list | tuple):
        return ",".join(map(spelt, value))
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
