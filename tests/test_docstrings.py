"""Every public name says what it takes and gives, and shows it in an example."""

import doctest
import inspect
import re
import runpy
from types import FunctionType

import pytest
from layout import ROOT
from numpydoc.docscrape import NumpyDocString

from bilink import project
from bilink.projection.nulls import NULL_OPTIONS

_PACKAGES = runpy.run_path(str(ROOT / "docs/conf.py"))["public_names"]()
PUBLIC = {
    f"{home.__name__}.{name}": getattr(home, name)
    for names in _PACKAGES.values()
    for home, name in names
    if callable(getattr(home, name))
}
METHODS = {
    f"{path}.{name}": getattr(kind, name)
    for path, kind in PUBLIC.items()
    for base in getattr(kind, "__mro__", ())
    if base.__module__.startswith("bilink")
    for name, member in vars(base).items()
    if isinstance(member, FunctionType | classmethod | staticmethod) and not name.startswith("_")
}


def arguments(thing):
    call = thing.__init__ if inspect.isclass(thing) else thing
    return {n: p for n, p in inspect.signature(call).parameters.items() if n != "self"}


def parameter_faults(thing, sections):
    """The arguments that are not listed, and what is listed but is no argument."""
    listed = {
        name.strip("*\\ "): " ".join(entry.desc)
        for entry in sections["Parameters"] + sections["Other Parameters"]
        for name in (entry.name or entry.type).split(",")
    }
    taken = arguments(thing)
    hidden = next((name for name, p in taken.items() if p.kind is p.VAR_KEYWORD), None)
    if absent := [name for name in taken if name not in listed and name != hidden]:
        yield f"Parameters lacks {', '.join(absent)}"
    others = [name for name in listed if name not in taken]
    if hidden is None and others:
        yield f"Parameters lists {', '.join(others)}, which it does not take"
    if hidden and not others and not re.search(r"`\w+`", listed.get(hidden, "")):
        yield f"Parameters does not name the options in **{hidden}"


def faults(thing, needs_example):
    text = inspect.getdoc(thing) or ""
    sections = NumpyDocString(text)
    if not text:
        yield "no docstring"
    if not inspect.isclass(thing):
        yield from parameter_faults(thing, sections)
        returns = inspect.signature(thing).return_annotation not in (None, "None")
        described = sections["Returns"] or sections["Yields"]
        if returns and not described and (needs_example or arguments(thing)):
            yield "no Returns"
    elif sections["Parameters"]:
        yield from parameter_faults(thing, sections)
    elif not sections["Attributes"] and not issubclass(thing, Exception):
        yield "no Parameters or, for a result that users never construct, Attributes"
    examples = doctest.DocTestParser().get_examples("\n".join(sections["Examples"]))
    if needs_example and not any(example.want for example in examples):
        yield "no Examples section that checks a value"


@pytest.mark.parametrize("path", PUBLIC | METHODS)
def test_the_docstring_is_complete(path):
    """A method may lean on its class's example, and say in a line what it gives for nothing."""
    found = list(faults((PUBLIC | METHODS)[path], needs_example=path in PUBLIC))
    assert not found, "; ".join(found)


def test_project_lists_every_option_of_every_null():
    listed = NumpyDocString(inspect.getdoc(project))["Other Parameters"]
    assert {entry.name for entry in listed} == set(NULL_OPTIONS)


def takes_a_seed(thing):
    is_result = inspect.isclass(thing) and "Parameters\n" not in (inspect.getdoc(thing) or "")
    return not is_result and "seed" in arguments(thing)


@pytest.mark.parametrize("path", [p for p, x in (PUBLIC | METHODS).items() if takes_a_seed(x)])
def test_a_seed_is_zero_by_default_and_may_be_none(path):
    thing = (PUBLIC | METHODS)[path]
    seed = arguments(thing)["seed"]
    kind = seed.annotation
    if isinstance(kind, str):
        kind = eval(kind, vars(inspect.getmodule(thing)))
    assert seed.default == 0
    assert {int, type(None)} <= set(getattr(kind, "__args__", ()))
