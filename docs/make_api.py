"""Write api.md from the signatures and docstrings of the public names."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import bilink

SECTIONS = {
    "bilink.data": ("Data", "bilink"),
    "bilink.io": ("Reading", "bilink"),
    "bilink.datasets": ("Data sets", "bilink.datasets"),
    "bilink.projection": ("Projection", "bilink"),
    "bilink.models": ("Models", "bilink"),
    "bilink.studies": ("Studies", "bilink"),
    "bilink.widgets": ("Widgets", "bilink.widgets"),
    "bilink.widgets.charts": ("Charts", "bilink.widgets.charts"),
}


def prose(thing):
    """The docstring up to its example, on one line."""
    return " ".join((thing.__doc__ or "").split(">>>")[0].split())


def signature(function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return re.sub(r"\(([^()]{60,})\)(?=[,)])", "(...)", str(inspect.Signature(parameters)))


def members(kind):
    """A class's public fields and traits on one line, then its properties and methods."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("bilink")]
    found = {name: None for base in ours for name in vars(base).get("__annotations__", ())}
    found |= {name: value for base in ours for name, value in vars(base).items()}
    plain, lines = [], []
    for name, value in found.items():
        value = getattr(value, "__func__", value)
        if name.startswith("_"):
            continue
        if inspect.isfunction(value):
            lines.append(f"- `.{name}{signature(value)}` {prose(value)}".strip())
        elif isinstance(value, property | cached_property) and value.__doc__:
            lines.append(f"- `.{name}` {prose(value)}")
        else:
            plain.append(f"`.{name}`")
    return ([f"- {', '.join(plain)}"] if plain else []) + lines


def entry(prefix, name, thing):
    if inspect.isfunction(thing):
        return [f"### {name}", f"`{prefix}.{name}{signature(thing)}`", prose(thing)]
    if inspect.isclass(thing):
        is_widget = hasattr(thing, "class_traits")
        call = f"`{prefix}.{name}{signature(thing.__init__)}`" if is_widget else ""
        return [f"### {name}", call, prose(thing), "\n".join(members(thing))]
    if inspect.ismodule(thing):
        return []
    return [f"### {name}", "A mapping with the keys " + ", ".join(f"`{k}`" for k in thing) + "."]


def reference():
    blocks = [
        "# API reference",
        "`python docs/make_api.py` writes this page. `help()` also shows types and examples.",
    ]
    for module_name, (title, prefix) in SECTIONS.items():
        module = import_module(module_name)
        blocks.append(f"## {title}")
        for name in sorted(module.__all__, key=str.lower):
            blocks += entry(prefix, name, getattr(module, name))
    blocks.append("## Running")
    for name in ("report_progress", "TooLargeError"):
        blocks += entry("bilink", name, getattr(bilink, name))
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
