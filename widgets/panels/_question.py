"""Controls for what is asked of a pair: the null, its options, and what counts as opposing."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any

import ipywidgets

import bilink
from bilink.projection.family import Family
from bilink.projection.methods import assumption
from bilink.projection.nulls import choose_null
from bilink.projection.signs import read_signs
from bilink.widgets.panels._controls import Prose, menu, named, offer, reveal, toolbar, value_of
from bilink.widgets.views._view import as_text

MOST_PAIRED_TYPES = 12
_OPTIONS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "presence": ("Presence", ("random", "given")),
    "preferences": ("Preferences of", ("agent", "population")),
    "combine": ("Combine types by", ("min", "mean", "max")),
    "draws": ("Draws", (1_000, 10_000, 100_000, 1_000_000)),
}
_ABOUT_TYPES = ("presence", "preferences", "combine")


def nulls_for(kind: str) -> list[str]:
    return [name for name, null in bilink.NULLS.items() if kind in null.kinds]


def usual_null(data: bilink.Bipartite) -> str:
    return "typed-bicm-present" if getattr(data, "kind", None) == "typed" else "bicm"


class Question:
    """`controls` by name, and the `parts` that show them."""

    def __init__(self) -> None:
        self.controls = {
            "null": menu("Null", []),
            "opposing": menu("Opposing types", []),
            "signed": ipywidgets.Checkbox(description="Negative links too", indent=False),
            **{name: menu(label, named(values)) for name, (label, values) in _OPTIONS.items()},
        }
        self.note = Prose(style="bilink-note")
        self._fixed: dict[str, Any] = {}
        for name in ("null", *_OPTIONS):
            self.controls[name].observe(self._explain, "value")

    def toolbar(self, before: Any = (), after: Any = ()) -> Any:
        return toolbar(*before, *self.controls.values(), *after)

    def reset(
        self,
        data: bilink.Bipartite,
        null: str,
        opposing: Any = None,
        signed: bool = False,
        **options: Any,
    ) -> None:
        """Offer what suits these data, starting from the arguments of `project`."""
        choose_null(null, data, options)
        read_signs(data, opposing, signed)
        self._data = data
        self._fixed = {name: value for name, value in options.items() if name not in _OPTIONS}
        offer(self.controls["null"], named(nulls_for(data.kind)), null)
        usual = {name: value for n in bilink.NULLS.values() for name, value in n.options.items()}
        for name, (_, values) in _OPTIONS.items():
            value = options.get(name, usual[name])
            offer(self.controls[name], named(dict.fromkeys([*values, value])), value)
        self.oppose(data, opposing)
        self.controls["signed"].value = bool(signed)
        reveal(self.controls["opposing"], len(data.types) > 1)
        reveal(self.controls["signed"], data.kind != "typed")
        self._explain()

    def oppose(self, data: bilink.Bipartite, opposing: Any) -> None:
        """Choose any `opposing` that `project` takes, adding it to the menu if need be."""
        relation = read_signs(data, opposing, False).get(-1)
        pairs = list(combinations(data.types, 2))
        chosen: Any = None
        if relation is not None:
            places = combinations(range(len(data.types)), 2)
            opposed = [
                p for p, place in zip(pairs, places, strict=True) if relation.relation[place]
            ]
            chosen = "any" if len(opposed) == len(pairs) > 1 else tuple(opposed)
        offered: list[Any] = [(pair,) for pair in combinations(data.types[:MOST_PAIRED_TYPES], 2)]
        if len(pairs) == 3:
            offered += combinations(pairs, 2)
        values = dict.fromkeys([None, *offered, *["any"] * (len(pairs) > 1), chosen])
        offer(self.controls["opposing"], [(_opposed(value), value) for value in values], chosen)

    def arguments(self, null: str | None = None) -> dict[str, Any]:
        """The keywords for `project` under the chosen null, or another; defaults are left out."""
        null = null or self.controls["null"].value
        values = self._fixed | {name: value_of(control) for name, control in self.controls.items()}
        if isinstance(values["opposing"], tuple):
            values["opposing"] = list(values["opposing"])
        defaults = {"opposing": None, "signed": False} | bilink.NULLS[null].options
        changed = {k: values[k] for k, usual in defaults.items() if values.get(k, usual) != usual}
        return {"null": null} | changed

    def _explain(self, _: object = None) -> None:
        null = bilink.NULLS.get(self.controls["null"].value)
        for name in _OPTIONS:
            matters = name not in _ABOUT_TYPES or len(self._data.types) > 1
            reveal(self.controls[name], null is not None and name in null.options and matters)
        if null is not None:
            options = {k: v for k, v in self.arguments().items() if k in null.options}
            family = Family.of(self._data, self.controls["null"].value, None, False, options)
            self.note.show(f"This null assumes that {assumption(family)}.")


def _opposed(value: "tuple[tuple[Hashable, Hashable], ...] | str | None") -> str:
    if not isinstance(value, tuple):
        return "any two that differ" if value else "none"
    return "; ".join(f"{as_text(first)} vs {as_text(second)}" for first, second in value)
