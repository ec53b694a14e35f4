"""Taking keywords by their declarations, which stand beside the code that uses them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar, cast

from bilink._checks import check_choice, did_you_mean
from bilink._options import Option

Settings: TypeAlias = SimpleNamespace
Documented = TypeVar("Documented", bound=Callable[..., Any])


class Column(Option):
    """An option whose value names a column, or several."""


def settings(declared: Iterable[Option], given: Mapping[str, Any]) -> Settings:
    """Every declared option, checked, with its default where none is given."""
    options = {option.name: option for option in declared}
    values = {name: option.default for name, option in options.items()}
    for name, value in given.items():
        if name not in options:
            raise TypeError(f"There is no option {name!r}.{did_you_mean(name, options)}")
        if value is not None:
            values[name] = value if options[name].kind == "list" else options[name].read(value)
            if options[name].choices:
                check_choice(name, values[name], options[name].choices)
    return SimpleNamespace(**values)


def takes(declared: Iterable[Option]) -> Callable[[Documented], Documented]:
    """Show the options behind `**options` in a function's help, and to completion."""

    def document(function: Documented) -> Documented:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        more = [option for option in declared if option.name not in signature.parameters]
        own += [inspect.Parameter(o.name, _.KEYWORD_ONLY, default=o.default) for o in more]
        listed = "\n".join(f"{option.name} : optional\n    {option.help}" for option in more)
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options", listed)
        cast(Any, function).__signature__ = signature.replace(parameters=own)
        return function

    return document
