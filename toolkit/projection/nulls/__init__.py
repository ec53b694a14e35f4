"""The nulls on offer, gathered from the modules of this package, and the choice among them."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType
from typing import Any

from bilink._checks import check_choice, did_you_mean, listing
from bilink._options import Option, Refusal, Use
from bilink.data.bipartite import Bipartite, check_data
from bilink.projection.null import Null
from bilink.projection.nulls.peers import presence_is_the_rule
from bilink.projection.signs import NAME_THE_TYPES

_FOUND: list[tuple[str, Null]] = [
    named
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for named in getattr(import_module(module.name), "OFFERED", {}).items()
]
NULLS: Mapping[str, Null] = MappingProxyType(
    dict(sorted(_FOUND, key=lambda named: not named[1].advised_for))
)
NULL_OPTIONS: Mapping[str, Option] = MappingProxyType(
    {option.name: option for null in NULLS.values() for option in null.declared}
)

_RCA, _BINARY = Use("rca", True, "data.rca()"), Use("binary", True, "data.binary()")


def advised_null(data: Bipartite) -> str:
    """The null to start from: that for votes if taking part is the rule, or else the other.

    Parameters
    ----------
    data : Bipartite

    Returns
    -------
    str
        "peers-present" or "peers".

    Examples
    --------
    >>> advised_null(Bipartite.from_matrix([["yes", "no"], ["yes", "yes"]]))
    'peers-present'
    """
    return "peers-present" if presence_is_the_rule(data) else "peers"


def choose_null(name: str | None, data: Bipartite, options: Mapping[str, Any]) -> Null:
    """The named null, if it suits the data and has these options."""
    check_data(data)
    if data.kind == "weighted":
        raise Refusal(
            *("Weighted data cannot be projected. Say what counts as a link: ", _RCA, " keeps "),
            *("the weights that are large for their row and column, and ", _BINARY),
            " keeps them all.",
        )
    if name is None:
        advice = [
            part
            for key, null in NULLS.items()
            if null.advised_for
            for part in ("\n  ", Use("null", key), f" for {null.advised_for}")
        ]
        raise Refusal(
            "Choose a null: it is the question being asked, and no one answer suits all data.",
            *advice,
            f"\nAll nulls: {listing(NULLS)}.",
        )
    check_choice("null", name, NULLS)
    null = NULLS[name]
    if data.kind not in null.kinds:
        suited = listing(other for other in NULLS if data.kind in NULLS[other].kinds)
        fix = ("To ignore the types, use ", _BINARY, ".") if data.types else NAME_THE_TYPES
        raise Refusal(f"The null {name!r} is not for {data.kind} data; use {suited}. ", *fix)
    for option in options.keys() - null.options.keys():
        raise TypeError(
            f"The null {name!r} has no option {option!r}. "
            f"Its options: {listing(null.options) or 'none'}."
            + did_you_mean(option, {*null.options, "opposing", "signed", "correction"} - {option})
        )
    for declared in null.declared:
        if declared.choices and declared.name in options:
            check_choice(declared.name, options[declared.name], declared.choices)
    return null
