"""What the five exercises share: a seed, self-checks, and a record of progress."""

import re
import secrets
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

from bilink._checks import check_choice, check_seed
from bilink.notebooks.classroom.questions import Question, UnansweredError

N_SEEDS = 10**9
RIGHT, WRONG, BLANK = "Correct", "Not yet", "Not answered"
_MARKS = {
    RIGHT: ("&#10003;", "var(--jp-success-color1, #388e3c)"),
    WRONG: ("&#10007;", "var(--jp-warn-color1, #f57c00)"),
    BLANK: ("&#9675;", "var(--jp-border-color1, #bdbdbd)"),
}


class Verdict(NamedTuple):
    """How one answer fared, and what there is to say about it."""

    name: str
    status: str
    message: str


@dataclass(frozen=True, repr=False)
class Feedback:
    """The verdicts of a check. It is true if every answer is right."""

    verdicts: tuple[Verdict, ...]

    def __bool__(self) -> bool:
        return all(verdict.status == RIGHT for verdict in self.verdicts)

    def __repr__(self) -> str:
        return "\n".join(
            f"{name}: {status}. {text}".strip() for name, status, text in self.verdicts
        )

    def _repr_html_(self) -> str:
        return "".join(map(_html, self.verdicts))


def _html(verdict: Verdict) -> str:
    mark, color = _MARKS[verdict.status]
    text = re.sub("`([^`]+)`", r"<code>\1</code>", escape(verdict.message))
    if verdict.status == BLANK:
        text = f'<details><summary style="cursor: pointer">Hint</summary>{text}</details>'
    style = f"border-left: 4px solid {color}; padding: 4px 10px; margin: 4px 0; line-height: 1.5"
    return (
        f'<div class="bilink-check mathjax_ignore" style="{style}">{mark} '
        f"<code>{escape(verdict.name)}</code> <strong>{verdict.status}.</strong> {text}</div>"
    )


def settled_seed(seed: int | None) -> int:
    """A seed that can be written down: this one, or a random one for None."""
    check_seed(seed)
    return secrets.randbelow(N_SEEDS) if seed is None else int(seed)


class Lesson:
    """One student's data for an exercise, and the checks of their answers."""

    def __init__(self, seed: int | None = 0) -> None:
        self.seed = settled_seed(seed)
        self._statuses: dict[str, str] = {}

    def check(self, **answers: Any) -> Feedback:
        """Judge answers by name. A wrong or blank one gets a hint, never an exception.

        Parameters
        ----------
        **answers
            Each answer, under the name that the exercise gives it. `progress` lists the names.

        Returns
        -------
        Feedback
            It shows the verdicts, and is true if every answer is right.

        Examples
        --------
        >>> from bilink.notebooks.classroom import ManyTests
        >>> bool(ManyTests(seed=1).check(n_tests=150 * 149 / 2))
        True
        """
        verdicts = []
        for name, answer in answers.items():
            check_choice("The name of an answer", name, self._questions)
            verdicts.append(Verdict(name, *_judge(self._questions[name], answer)))
            self._statuses[name] = verdicts[-1].status
        return Feedback(tuple(verdicts))

    def progress(self) -> Feedback:
        """How many questions were right when last checked, and which are left."""
        left = [name for name in self._questions if self._statuses.get(name) != RIGHT]
        total = len(self._questions)
        text = f"{total - len(left)} of {total} answers are right, with seed {self.seed}."
        if left:
            text += f" Still to do: {', '.join(f'`{name}`' for name in left)}."
        return Feedback((Verdict("all tasks", WRONG if left else RIGHT, text),))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(seed={self.seed}), on simulated data"

    def _ask(self) -> dict[str, Question]:
        raise NotImplementedError

    @cached_property
    def _questions(self) -> dict[str, Question]:
        return self._ask()


def _judge(question: Question, answer: Any) -> tuple[str, str]:
    if answer is ...:
        return BLANK, question.hint
    try:
        fault = question.fault(answer)
    except UnansweredError:
        return BLANK, question.hint
    return (WRONG, fault) if fault else (RIGHT, question.praise)
