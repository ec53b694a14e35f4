"""Kinds of question, each of which can say what is wrong with an answer without giving it away."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import listing


class Question(NamedTuple):
    """`fault(answer)` is empty for a right answer; `hint` is for getting started."""

    hint: str
    fault: Callable[[Any], str]
    praise: str


class UnansweredError(Exception):
    """The student's function still returns its blank."""


def number(
    right: float,
    hint: str,
    mistakes: Mapping[Any, str],
    praise: str = "",
    *,
    tolerance: float = 0.02,
) -> Question:
    """A number within a relative `tolerance`; `mistakes` maps typical wrong values to advice.

    >>> question = number(0.25, "Divide.", {4: "That is upside down."})
    >>> question.fault(1 / 4), question.fault(4)
    ('', 'That is upside down.')
    """

    def fault(answer: Any) -> str:
        if isinstance(answer, np.ndarray | pd.Series) and answer.size == 1:
            answer = answer.item()
        if isinstance(answer, str):
            return "This is text. Write the number without quotes."
        if isinstance(answer, tuple):
            return "This is several numbers. Write one, without commas, such as 1250 or 0.25."
        if isinstance(answer, bool) or not isinstance(answer, Real):
            return f"One number is needed, and this is a {type(answer).__name__}. {hint}"
        if isinstance(answer, int) and answer.bit_length() > 1000:  # too large for a float
            return hint
        # Exact matches come first, since a mistake can land within rounding of the right value.
        for slack in 1e-9, tolerance:
            for value, advice in [(right, ""), *mistakes.items()]:
                if math.isclose(answer, value, rel_tol=slack):
                    return advice
        if tolerance and 0 < right <= 1 and math.isclose(answer, 100 * right, rel_tol=tolerance):
            return "Give a share between 0 and 1, not a percentage."
        if tolerance and math.isclose(answer, right, rel_tol=0.1):
            return f"Close. If you rounded, keep three significant digits. Otherwise: {hint}"
        return hint

    return Question(hint, fault, praise)


def count(right: int, hint: str, mistakes: Mapping[Any, str], praise: str = "") -> Question:
    """A whole number, which must be exact."""
    return number(right, hint, mistakes, praise, tolerance=0)


def choice(right: str, hint: str, others: Mapping[str, str], praise: str = "") -> Question:
    """One of a few words; `others` maps each wrong one to the reason why it is wrong."""

    def fault(answer: Any) -> str:
        replies = {word.casefold(): reply for word, reply in {right: "", **others}.items()}
        unknown = f"Answer with one of {listing(sorted([right, *others]))}, in quotes."
        return replies.get(answer.strip().casefold() if isinstance(answer, str) else "", unknown)

    return Question(hint, fault, praise)


def function(test: Callable[[Callable[..., Any]], str], hint: str, praise: str = "") -> Question:
    """A function that the student writes; `test` calls it and says what is wrong."""

    def fault(answer: Any) -> str:
        if not callable(answer):
            return "Give the check the function itself, without calling it."

        def call(*arguments: Any) -> Any:
            result = answer(*arguments)
            if result is ...:
                raise UnansweredError
            if result is None:
                raise TypeError("it gives nothing back. End it with `return`")
            return result

        try:
            return test(call)
        except UnansweredError:
            raise
        except Exception as error:  # a student's code may raise anything, or return anything
            return f"Trying your function gave {type(error).__name__}: {error}. {hint}"

    return Question(hint, fault, praise)
