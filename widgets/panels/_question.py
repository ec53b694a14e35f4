"""Controls for what is asked of a pair: the null, its options, and what counts as opposing."""

from itertools import combinations
from typing import Any, TypeVar

import numpy as np

import bilink
from bilink.data.bipartite import check_data
from bilink.projection.family import Family
from bilink.projection.methods import assumption
from bilink.projection.nulls import NULL_OPTIONS, advised_null, choose_null
from bilink.projection.signs import read_signs
from bilink.widgets._words import as_text
from bilink.widgets.panels._controls import Menu, checkbox, label_of, reveal, value_of
from bilink.widgets.panels._panel import Setting

Asking = TypeVar("Asking", bound=type)

MOST_PAIRED_TYPES = 12


def nulls_for(kind: str) -> list[str]:
    return [name for name, null in bilink.NULLS.items() if kind in null.kinds]


def null_words(family: Family) -> str:
    """What the null assumes, what was chosen for the user, and what limits the result."""
    return " ".join([f"This null assumes that {assumption(family)}.", *family.notes])


def with_null_options(widget: Asking) -> Asking:
    """Give a widget's class an attribute for each option of the nulls."""
    for name in NULL_OPTIONS:
        setattr(widget, name, Setting(name))
    return widget


class Question:
    """`controls` by name, with a menu for each option that any null declares."""

    def __init__(self) -> None:
        self.controls = {
            "null": Menu("Null"),
            "opposing": Menu("Opposing types"),
            "signed": checkbox("Negative links too"),
        }
        for name, option in NULL_OPTIONS.items():
            self.controls[name] = Menu(label_of(option), open=not option.choices)
            self.controls[name].tooltip = option.help

    def reset(
        self,
        data: bilink.Bipartite,
        null: str | None = None,
        opposing: Any = None,
        signed: bool = False,
        **options: Any,
    ) -> None:
        """Offer what suits these data, starting from the arguments of `project`."""
        check_data(data)
        null = null or advised_null(data)
        choose_null(null, data, options)
        read_signs(data, opposing, signed)
        self._data = data
        self.controls["null"].offer(nulls_for(data.kind))
        self.controls["null"].choose(null)
        for name, option in NULL_OPTIONS.items():
            values = [option.default, *option.suggested(data)]
            values += [options[name]] if name in options else []
            self.controls[name].offer(values)
            self.controls[name].choose(options.get(name, option.default))
        self.oppose(opposing)
        self.controls["signed"].value = bool(signed)

    def carry_over(self, data: bilink.Bipartite) -> None:
        """Turn to other data, keeping each choice that still applies."""
        asked = self.arguments() if self.controls["null"].value else {}
        self.reset(data)
        opposing = _unordered(asked.pop("opposing", None))
        for words, choice in self.controls["opposing"].options:
            if _unordered(choice) == opposing:
                self.controls["opposing"].label = words
        self.controls["signed"].value = asked.pop("signed", False) and data.kind != "typed"
        for name, value in asked.items():
            if value in [choice for _, choice in self.controls[name].options]:
                self.controls[name].choose(value)

    def oppose(self, opposing: Any) -> None:
        """Choose any `opposing` that `project` takes, adding it to the menu if need be."""
        types, negative = self._data.types, read_signs(self._data, opposing, False).get(-1)
        pairs = list(combinations(types, 2))
        places: Any = [] if negative is None else np.argwhere(np.triu(negative.relation, 1))
        chosen: Any = tuple((types[first], types[second]) for first, second in places) or None
        chosen = "any" if len(places) == len(pairs) > 1 else chosen
        offered: list[Any] = [(pair,) for pair in combinations(types[:MOST_PAIRED_TYPES], 2)]
        offered += combinations(pairs, 2) if len(pairs) == 3 else []
        values = [None, *offered, *["any"] * (len(pairs) > 1), chosen]
        self.controls["opposing"].offer({_opposed(value): value for value in values})
        self.controls["opposing"].choose(chosen)

    def arguments(self, null: str | None = None) -> dict[str, Any]:
        """The keywords for `project` under the chosen null, or another; defaults are left out."""
        null = null or self.controls["null"].value
        defaults = {"opposing": None, "signed": False} | bilink.NULLS[null].options
        values = {name: value_of(self.controls[name]) for name in defaults}
        if isinstance(values["opposing"], tuple):
            values["opposing"] = list(values["opposing"])
        usual = {k for k, v in values.items() if type(v) is type(defaults[k]) and v == defaults[k]}
        return {"null": null} | {k: value for k, value in values.items() if k not in usual}

    def reveal(self, *nulls: str | None) -> None:
        """Show the controls that matter to these nulls."""
        wanted = {name for null in nulls if null for name in bilink.NULLS[null].options}
        typed = len(self._data.types) > 1
        reveal(self.controls["opposing"], typed)
        reveal(self.controls["signed"], self._data.kind != "typed")
        for name, option in NULL_OPTIONS.items():
            reveal(self.controls[name], name in wanted and (typed or not option.typed))


def _unordered(opposing: Any) -> Any:
    return {*map(frozenset, opposing)} if isinstance(opposing, list | tuple) else opposing


def _opposed(value: Any) -> str:
    if not isinstance(value, tuple):
        return "any two that differ" if value else "none"
    return "; ".join(f"{as_text(first)} vs {as_text(second)}" for first, second in value)
