"""Flags built from declared options, and refusals worded with those flags."""

import re
import shlex
from collections.abc import Collection
from typing import Any

import click

from bilink._options import Option, Use
from bilink.data.labels import as_list
from bilink.data.settings import Column

_OPPOSITES = {"dayfirst": "--monthfirst"}
_REPEATABLE = ("where", "agent_attributes", "event_attributes")
_METAVARS = {"count": "N", "number": "X", "file": "FILE", "list": "VALUE"}
_TYPES = {"count": int, "number": float}


def _dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


def _opposite(name: str) -> str:
    return _OPPOSITES.get(name, _dashed(f"no_{name}"))


def plain_flag(names: str, text: str, metavar: str | None = None, **settings: Any) -> click.Option:
    """A flag that is None, or empty, unless given."""
    settings.setdefault("default", () if settings.get("multiple") else None)
    return click.Option(names.split(), help=text, metavar=metavar, **settings)


def flag(option: Option) -> click.Option:
    """The flag of a declared option."""
    name = _dashed(option.name)
    if option.kind == "flag":
        both = f"{name}/{_opposite(option.name)}" if option.default is None else name
        return plain_flag(both, option.help, is_flag=True)
    repeatable = option.kind == "list" or option.name in _REPEATABLE
    text = option.help + " Repeatable." * repeatable
    text += f"  [default: {option.default}]" * (option.default is not None)
    if option.choices:
        return plain_flag(name, text, type=click.Choice(list(map(str, option.choices))))
    metavar = "COLUMN" if isinstance(option, Column) else _METAVARS.get(option.kind, "TEXT")
    return plain_flag(name, text, metavar, type=_TYPES.get(option.kind), multiple=repeatable)


def values(options: Collection[Option], given: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that were given, as Python takes them."""
    found = {}
    for option in options:
        value = given[option.name]
        if isinstance(value, tuple):
            found[option.name] = list(value) if len(value) > 1 else next(iter(value), None)
        else:
            found[option.name] = option.read(value)
    return {name: value for name, value in found.items() if value is not None}


def spell(use: Use, flags: Collection[str]) -> str:
    """An option as it is typed in a shell, if it is one of the `flags`."""
    name = _dashed(use.name)
    if use.name not in flags:
        return str(use)
    if use.value is ... or use.value is True:
        return name
    if use.value is False or (isinstance(use.value, list) and not use.value):
        return _opposite(use.name)
    items = (as_list(item) for item in as_list(use.value))
    return " ".join(" ".join([name, *map(_word, item)]) for item in items)


def _word(value: object) -> str:
    """Double quotes, where they are safe, suit every shell."""
    text = str(value)
    if re.fullmatch(r"[\w.,=%/:-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'
