"""The nulls on offer: what each assumes, the data it suits, and how its tests are built."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from bilink._checks import check_choice, did_you_mean, listing
from bilink.data.bipartite import Bipartite, check_data
from bilink.projection.nulls.activity import hypergeometric, hypergeometric_binomial
from bilink.projection.nulls.direct import direct as direct_tests
from bilink.projection.nulls.entropy import entropy_null
from bilink.projection.nulls.fixed_degrees import fixed_degrees as sampled_tests
from bilink.projection.signs import NAME_THE_TYPES
from bilink.projection.tiles import Test

BINARY, TYPED, EITHER = ("binary",), ("typed",), ("binary", "typed")
_PAPER = "(Baltakys, Scientific Reports, 2023)"
_REVIEW = "(reviewed by Straka, Caldarelli, Squartini and Saracco)"


@dataclass(frozen=True)
class Null:
    """A null hypothesis: what it `assumes`, the `kinds` of data it takes, and its `options`.

    `build(data, signs, **options)` returns a test for each sign. A builder that does long work
    also takes `n_jobs` and `progress`, before its keyword-only options.
    """

    assumes: str
    kinds: tuple[str, ...]
    method: str
    build: Callable[..., dict[int, Test]] = field(repr=False)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.build).parameters

    @property
    def options(self) -> dict[str, Any]:
        """Each option with its default."""
        return {n: p.default for n, p in self.parameters.items() if p.kind is p.KEYWORD_ONLY}


def _entropy(name: str, assumes: str, kinds: tuple[str, ...], model: str) -> dict[str, Null]:
    method = f"exact Poisson-binomial tails under {model}"
    return {name: Null(assumes, kinds, method, partial(entropy_null, name))}


NULLS: Mapping[str, Null] = MappingProxyType(
    {
        "hypergeometric-binomial": Null(
            "agents keep their activity and type preferences, and all events are alike",
            EITHER,
            f"exact tails of the hypergeometric-binomial mixture {_PAPER}",
            hypergeometric_binomial,
        ),
        "hypergeometric": Null(
            "agents keep their number of links of each type, and all events are alike",
            EITHER,
            f"exact hypergeometric tails, one link type at a time {_PAPER}",
            hypergeometric,
        ),
        **_entropy(
            "birg",
            "every link is equally likely",
            BINARY,
            f"the bipartite random graph {_REVIEW}",
        ),
        **_entropy(
            "bipcm",
            "agents keep their degrees on average, and all events are alike",
            BINARY,
            f"the bipartite partial configuration model of the agents {_REVIEW}",
        ),
        **_entropy(
            "bipcm-events",
            "events keep their degrees on average, and all agents are alike",
            BINARY,
            f"the bipartite partial configuration model of the events {_REVIEW}",
        ),
        **_entropy(
            "bicm",
            "agents and events both keep their degrees on average",
            BINARY,
            f"the bipartite configuration model {_REVIEW}",
        ),
        "fixed-degrees": Null(
            "agents and events both keep their degrees exactly",
            BINARY,
            "Monte Carlo p-values, (1 + hits) / (1 + draws), from curveball sampling",
            sampled_tests,
        ),
        **_entropy(
            "typed-bicm",
            "agents and events both keep their counts of each type on average",
            TYPED,
            "a bipartite configuration model extended to link types",
        ),
        **_entropy(
            "typed-bicm-present",
            "who took part is given, and agents and events keep their counts of each type "
            "on average",
            TYPED,
            "a bipartite configuration model of link types, given the observed links",
        ),
        "direct": Null(
            "an agent's choice of type is explained by the other agents and by lopsided events "
            "(its p-values are asymptotic, not exact)",
            TYPED,
            "asymptotic saddlepoint tails of a ridge-regression score that accounts for all other "
            "agents, averaged over both directions (p = 1 where both have too few events)",
            direct_tests,
        ),
    }
)

_ADVICE = """Choose a null: it is the question being asked, and no one answer suits all data.
  votes:         'typed-bicm-present' (attendance and lopsided votes alone make no link)
  trades:        'hypergeometric-binomial' (acting on the same days is part of the signal)
  untyped data:  'bicm' (allows for both active agents and popular events)"""


def choose_null(name: str | None, data: Bipartite, options: Mapping[str, Any]) -> Null:
    """The named null, if it suits the data and has these options."""
    check_data(data)
    if data.kind == "weighted":
        raise ValueError(
            "Weighted data cannot be projected. Say what counts as a link: data.rca() keeps the "
            "weights that are large for their row and column, and data.binary() keeps them all."
        )
    if name is None:
        raise ValueError(f"{_ADVICE}\nAll nulls: {listing(NULLS)}.")
    check_choice("null", name, NULLS)
    null = NULLS[name]
    if data.kind not in null.kinds:
        suited = listing(other for other in NULLS if data.kind in NULLS[other].kinds)
        fix = "To ignore the types, use data.binary()." if data.kind == "typed" else NAME_THE_TYPES
        raise ValueError(f"The null {name!r} is not for {data.kind} data; use {suited}. {fix}")
    for option in options.keys() - null.options.keys():
        raise TypeError(
            f"The null {name!r} has no option {option!r}. "
            f"Its options: {listing(null.options) or 'none'}."
            + did_you_mean(option, {*null.options, "opposing", "signed", "correction"} - {option})
        )
    return null
