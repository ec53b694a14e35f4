"""Options and refusals as data, so that each front end is built from one declaration."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kind = Literal["text", "flag", "count", "number", "count or text", "list", "file"]

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_READERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "flag": ("true or false", lambda text: _TRUTH[text.lower()]),
    "count": ("a whole number", int),
    "number": ("a number", float),
    "count or text": ("text", lambda text: int(text) if text.isdecimal() else text),
    "list": ("a list", lambda text: [part.strip() for part in text.split(",") if part.strip()]),
}


class Use(NamedTuple):
    """An option that a refusal names: with the `value` that settles it, or any value (`...`).

    `python` is for the few whose Python is no keyword, such as `data.rca()`.
    """

    name: str
    value: Any = ...
    python: str = ""

    def __str__(self) -> str:
        return self.python or f"{self.name}={'' if self.value is ... else repr(self.value)}"


class Refusal(ValueError):
    """A message in parts: text, and the options that would settle it.

    >>> refusal = Refusal("Is 01/02 in February? Then give ", Use("dayfirst", True), ".")
    >>> print(refusal)
    Is 01/02 in February? Then give dayfirst=True.
    >>> refusal.worded(lambda use: f"--{use.name}")
    'Is 01/02 in February? Then give --dayfirst.'
    """

    args: tuple[str | Use, ...]

    def worded(self, spell: Callable[[Use], str]) -> str:
        """The message, with each option as one front end spells it."""
        return "".join(spell(part) if isinstance(part, Use) else part for part in self.args)

    def __str__(self) -> str:
        return self.worded(str)


def worded(error: BaseException, spell: Callable[[Use], str]) -> str:
    """Any error's message in the words of one front end."""
    return error.worded(spell) if isinstance(error, Refusal) else str(error)


@dataclass(frozen=True)
class Option:
    """One keyword, from which its flag, its control and its report parameter are built.

    `choices` are the only valid values, and `examples` are values that a menu may offer among
    others; `suggest(data)` gives those that depend on the data. `label` names a control. `typed`
    options matter only where links have several types.
    """

    name: str
    default: Any
    help: str
    kind: Kind = "text"
    choices: tuple[Any, ...] = ()
    examples: tuple[Any, ...] = ()
    label: str = ""
    typed: bool = False
    suggest: Callable[[Any], Iterable[Any]] | None = None

    def suggested(self, data: Any) -> tuple[Any, ...]:
        """The values for a menu."""
        return tuple(self.suggest(data)) if self.suggest else self.examples or self.choices

    def read(self, value: object) -> Any:
        """The value that typed text stands for. Anything but text is taken as it is."""
        if not isinstance(value, str) or self.kind not in _READERS:
            return value
        wanted, reader = _READERS[self.kind]
        try:
            return reader(value.strip())
        except (KeyError, ValueError):
            raise Refusal(Use(self.name), f" takes {wanted}; got {value!r}.") from None
