"""Exercise 1: overlap by chance."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink.notebooks.classroom.lesson import Lesson
from bilink.notebooks.classroom.questions import Question, choice, count, function, number

N_MEETINGS = 60
_HABITS = {"regular": (6, 30, 41), "middling": (8, 14, 24), "occasional": (10, 7, 13)}


class OverlapByChance(Lesson):
    """The data and checks of exercise 1, on overlap by chance.

    Parameters
    ----------
    seed : int or None
        Each seed gives other data. None draws one, which is kept as `seed`.

    Attributes
    ----------
    town : Bipartite
        Which residents of a simulated town went to which meetings.
    friends : list of tuple
        The four pairs who go to meetings together.
    regulars, occasionals : tuple
        The pair that meets most, by chance, and one of the pairs of friends.
    draws : Series
        The overlaps of two strangers who are as active as the regulars, in 5,000 years.

    Examples
    --------
    >>> OverlapByChance(seed=1).town.shape
    (24, 60)
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([1, self.seed])
        while True:  # until the town makes the point that the text says it does
            self.town, self.friends = _draw_town(rng)
            pairs = bilink.pair_tests(self.town, "hypergeometric").to_frame()
            ranked = pairs.set_index(["source", "target"]).sort_values("p_value")
            busiest = ranked.nlargest(2, "observed")
            if (
                set(ranked.index[ranked["p_value"] <= 0.001]) == set(self.friends)
                and ranked["p_value"].iloc[1] > 1.5 * ranked["p_value"].iloc[0]
                and busiest["observed"].iloc[0] > max(20, busiest["observed"].iloc[1])
                and 0.08 < busiest["p_value"].iloc[0] < 0.35
            ):
                break
        self._ranked = ranked
        self.regulars: tuple[str, str] = busiest.index[0]
        self.occasionals: tuple[str, str] = ranked.index[3]
        first, second = self.town.to_matrix().loc[list(self.regulars)].to_numpy(int)
        self._sizes = int(first.sum()), int(second.sum())
        self._shared = int(first @ second)
        self.draws = pd.Series(
            rng.hypergeometric(first.sum(), N_MEETINGS - first.sum(), second.sum(), 5000),
            name="overlap",
        )

    def _ask(self) -> dict[str, Question]:
        (n_a, n_b), shared, draws = self._sizes, self._shared, self.draws
        tails = bilink.overlap_pvalue(np.arange(N_MEETINGS + 1), N_MEETINGS, n_a, n_b)
        needed = int(np.argmax(tails <= 0.01))
        n_both, n_neither = shared, N_MEETINGS - n_a - n_b + shared
        return {
            "n_a": _attendance("a", n_a, n_b),
            "n_b": _attendance("b", n_b, n_a),
            "shared": count(
                shared,
                "Multiply the two rows: the product is 1 only where both are 1. Then add up.",
                {
                    n_both + n_neither: "You counted the meetings that both missed, too. Staying "
                    "at home on the same evening is not meeting.",
                    n_a + n_b - shared: "That is the meetings that either attended. You need both.",
                    n_a + n_b: "Adding the rows counts every visit by either. Multiply them.",
                },
            ),
            "expected": number(
                n_a * n_b / N_MEETINGS,
                "At each of a's meetings, b is there with chance `n_b / 60`. How many chances "
                "does b get?",
                {
                    n_a * n_b / N_MEETINGS**2: "That is the chance that both come to one given "
                    "meeting. There are 60 meetings.",
                    shared: "That is what you observed. What would chance give, from `n_a`, `n_b` "
                    "and 60 alone?",
                    n_a * n_b / 24: "Divide by the number of meetings, not of residents.",
                },
                "So most of their overlap comes from simply going out a lot.",
                tolerance=0.005,
            ),
            "random_overlap": function(
                _test_simulation,
                "`rng.choice(n_events, n_i, replace=False)` picks one person's meetings. "
                "`set(x) & set(y)` holds what two lists share.",
                "You have built a null model: the same activity, and no friendship.",
            ),
            "simulated_p": number(
                (draws >= shared).mean(),
                "Compare `draws` with `shared`. The mean of a column of True and False is the "
                "share that is True.",
                {
                    (draws > shared).mean(): "You left out the draws that equal the observed "
                    "overlap. They are just as extreme, so use `>=`.",
                    (draws == shared).mean(): "That is the chance of exactly this overlap. Larger "
                    "ones would impress you too, so they count.",
                    (draws <= shared).mean(): "That is the lower tail. Friends would meet more "
                    "than chance, not less.",
                    (draws >= shared).sum(): "That is the number of draws. Turn it into a share.",
                },
                "Chance gives that much overlap quite often.",
            ),
            "exact_p": number(
                tails[shared],
                "The arguments are the overlap, the number of meetings, `n_a` and `n_b`.",
                {
                    tails[shared + 1]: "The tail starts at the observed overlap itself, not one "
                    "above.",
                    1 - tails[shared]: "`overlap_pvalue` already gives the upper tail. Do not "
                    "subtract it from 1.",
                },
                "The simulation came close to it.",
            ),
            "needed": count(
                needed,
                "Call `overlap_pvalue` with larger and larger overlaps, until it gives 0.01 or "
                "less.",
                {
                    needed - 1: "At that overlap the p-value is still above 0.01.",
                    needed + 1: "That would do, but so would a smaller overlap.",
                },
            ),
            "meaning": choice(
                "B",
                "Think of your simulation. Were any of the simulated pairs friends?",
                {
                    "A": "The p-value is computed by assuming that they are strangers, so it "
                    "cannot be the chance that they are. That also depends on how common "
                    "friendship is.",
                    "C": "The test sees only attendance. A shared bus route or hobby would give "
                    "the same overlap as a friendship.",
                },
            ),
            "most_surprising": Question(
                'Sort `pairs` by "p_value", and copy the two names in the first row.',
                self._judge_pair,
                "They rarely go out, so ranking by raw overlap buries them.",
            ),
        }

    def _judge_pair(self, answer: Any) -> str:
        names = set(map(str, answer)) if np.iterable(answer) else set()
        if len(names) != 2 or not names <= set(self.town.agents):
            return 'Give two names, such as ("Resident 01", "Resident 02").'
        if names == set(self._ranked.index[0]):
            return ""
        if names == set(self.regulars):
            return "They meet most often, but you have shown that chance explains it. Use p_value."
        return (
            "Another pair is more surprising. The smaller the p-value, the greater the surprise, "
            "and 2e-07 is smaller than 1e-05."
        )


def _attendance(who: str, right: int, other: int) -> Question:
    return count(
        right,
        f"`table.loc[{who}]` is that resident's row of zeros and ones. Add it up.",
        {
            N_MEETINGS: "That is all the meetings. Count only the ones, with `.sum()`.",
            other: "That is the other resident's count.",
        },
    )


def _draw_town(rng: np.random.Generator) -> tuple[bilink.Bipartite, list[tuple[str, str]]]:
    sizes = np.concatenate([rng.integers(low, high, n) for n, low, high in _HABITS.values()])
    habits = np.repeat(list(_HABITS), [n for n, _, _ in _HABITS.values()])
    urge = rng.random((len(sizes), N_MEETINGS))
    urge[-4:] = urge[-8:-4] + rng.normal(0, 0.07, (4, N_MEETINGS))
    attends = urge.argsort().argsort() < sizes[:, None]
    names = np.array([f"Resident {n + 1:02}" for n in rng.permutation(len(sizes))])
    order = names.argsort()
    town = bilink.Bipartite(
        attends[order].astype(np.int8),
        pd.Index(names[order], name="resident"),
        pd.RangeIndex(1, N_MEETINGS + 1, name="meeting"),
        "binary",
        agent_attributes=pd.DataFrame({"habit": habits[order]}),
        simulated=True,
    )
    pairs = zip(names[-8:-4].tolist(), names[-4:].tolist(), strict=True)
    return town, [(min(pair), max(pair)) for pair in pairs]


def _test_simulation(simulate: Callable[..., Any]) -> str:
    rng = np.random.default_rng(0)
    # One meeting cannot be picked twice, so this case tests only what they pick from.
    at_the_only_one = [simulate(rng, 1, 1, 1) for _ in range(20)]
    if not all(isinstance(overlap, int | float | np.number) for overlap in at_the_only_one):
        return "Return one number: how many meetings the two share."
    if min(at_the_only_one) < 1:
        return (
            "If there is only 1 meeting and both attend it, they share 1, but yours shared none. "
            "Both must pick from exactly `n_events` meetings, which need not be 60."
        )
    if max(simulate(rng, 12, 12, 12) for _ in range(20)) < 12:
        return (
            "Two people who attend all 12 of 12 meetings must share 12, but yours shared fewer. "
            "Nobody attends a meeting twice: pick with `replace=False`."
        )
    for n_events, n_i, n_j in (20, 12, 5), (50, 10, 30):
        overlaps = np.array([simulate(rng, n_events, n_i, n_j) for _ in range(1500)])
        if overlaps.std() == 0:
            return (
                "Your function always gives the same overlap. Draw afresh with the given `rng`, "
                "from all `n_events` meetings."
            )
        if overlaps.max() > min(n_i, n_j) or abs(overlaps.mean() - n_i * n_j / n_events) > 0.2:
            return (
                f"With {n_i} and {n_j} of {n_events} meetings, your overlaps average "
                f"{overlaps.mean():.1f} and reach {overlaps.max():g}. They should average "
                f"{n_i * n_j / n_events:g} and never pass {min(n_i, n_j)}. Pick exactly `n_i` "
                "of the `n_events` meetings for one person and `n_j` for the other, then count "
                "those in both."
            )
    return ""
