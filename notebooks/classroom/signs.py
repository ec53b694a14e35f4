"""Exercise 2: link types and signs."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink.notebooks.classroom.lesson import Lesson
from bilink.notebooks.classroom.questions import Question, choice, count, function, number

_LABELS = ["yes", "no", "abstain", "none"]
_FEWEST = np.array([[17, 3, 1, 12], [1, 8, 1, 5], [1, 1, 2, 2], [5, 6, 1, 18]])


class TypesAndSigns(Lesson):
    """The data and checks of exercise 2, on link types and signs.

    Parameters
    ----------
    seed : int or None
        Each seed gives other data. None draws one, which is kept as `seed`.

    Attributes
    ----------
    table : DataFrame
        The votes of two simulated councillors, counted by what each did.
    parliament : Bipartite
        The divisive votes of a simulated parliament.

    Examples
    --------
    >>> list(TypesAndSigns(seed=1).table)
    ['yes', 'no', 'abstain', 'none']
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([2, self.seed])
        self._table = _FEWEST + rng.binomial(_FEWEST, 0.3)
        self.table = pd.DataFrame(
            self._table, pd.Index(_LABELS, name="i"), pd.Index(_LABELS, name="j"), copy=True
        )
        votes = bilink.datasets.parliament(
            self.seed, n_members=48, n_events=500, n_switchers=0, n_caucus=0
        ).data
        self.parliament = votes.select(events="motion != routine")

    def _ask(self) -> dict[str, Question]:
        return self._about_pairs() | self._about_parliament()

    def _about_pairs(self) -> dict[str, Question]:
        table = self._table
        votes_i, votes_j, n_events = table.sum(axis=1)[:3], table.sum(axis=0)[:3], table.sum()
        n_i, n_j = votes_i.sum(), votes_j.sum()
        p_i, p_j = votes_i / n_i, votes_j / n_j
        agreements, shared = int(table[:3, :3].trace()), table[:3, :3].sum()
        agree, oppose = p_i @ p_j, p_i[0] * p_j[1] + p_i[1] * p_j[0]

        def tail(observed: int, chance: float) -> float:
            return float(bilink.overlap_pvalue(observed, n_events, n_i, n_j, chance))

        return {
            "agreements": count(
                agreements,
                "Add the cells in which both cast the same vote: yes, no or abstain.",
                {
                    table.trace(): "You included none-none. Being away on the same day is not "
                    "agreeing.",
                    shared: "That is every vote at which both were present, disagreements too.",
                    table[:2, :2].trace(): "Abstaining together is the same type of link, so it "
                    "counts as well.",
                },
            ),
            "oppositions": count(
                table[0, 1] + table[1, 0],
                "Find the two cells in which one votes yes and the other no.",
                {
                    table[0, 1]: "Opposition goes both ways: add the cell where i says no and j "
                    "yes.",
                    table[1, 0]: "Opposition goes both ways: add the cell where i says yes and j "
                    "no.",
                    shared - agreements: "You counted every disagreement. Abstaining opposes "
                    "nothing here.",
                },
            ),
            "chance_agree": number(
                agree,
                "Both say yes with chance `p_i['yes'] * p_j['yes']`. Add the same for the other "
                "two types.",
                {
                    1 / 3: "That would hold if both picked the three types equally often. Use "
                    "their own preferences.",
                    agreements / shared: "That is how often they did agree. Chance uses only "
                    "`p_i` and `p_j`.",
                    p_i[0] * p_j[0]: "They can also agree on no, and on abstaining.",
                    p_i[:2] @ p_j[:2]: "They can also agree by both abstaining.",
                },
                "Two strangers who both like to say yes will often agree.",
            ),
            "chance_oppose": number(
                oppose,
                "There are two ways to oppose: yes with no, and no with yes. Each is a product.",
                {
                    1 - agree: "Not agreeing is wider than opposing: it includes abstentions.",
                    p_i[0] * p_j[1]: "Add the other way round: i says no and j yes.",
                    p_i[1] * p_j[0]: "Add the other way round: i says yes and j no.",
                },
            ),
            "p_agree": number(
                tail(agreements, agree),
                "All five arguments of `overlap_pvalue` are variables that you have. What is "
                "observed is the number of agreements.",
                {
                    tail(agreements, 1): "Without `p=`, every shared vote counts as an agreement "
                    "by chance. Pass the chance of agreeing.",
                    tail(shared, agree): "The observed count is the agreements, not all shared "
                    "votes.",
                    tail(agreements, oppose): "That uses the chance of opposing. Use the chance "
                    "of agreeing.",
                },
                "Far below 0.01: a positive link.",
                tolerance=0.05,
            ),
            "verdict": choice(
                "negative",
                "Compare each of the two p-values with 0.01.",
                {
                    "positive": "Type a1 alone would say so, on two events. Over all types they "
                    "agree less than chance does. Look at the other test.",
                    "none": "The test of agreement finds nothing, but there is a second test.",
                },
                "One rare coincidence does not outweigh 17 opposed choices.",
            ),
            "more_absences": choice(
                "smaller",
                "Type the new number into the none-none cell, and watch the negative test.",
                {
                    "larger": "Compare the exponents: 1e-20 is smaller than 1e-07.",
                    "same": "The count of oppositions is the same, but the number of events has "
                    "grown. How often would the two now meet by chance?",
                },
                "The mixture tests when they take part as well as what they choose.",
            ),
        }

    def _about_parliament(self) -> dict[str, Question]:
        net = bilink.project(self.parliament, "hypergeometric-binomial", opposing=[("yes", "no")])
        signs = net.edges["sign"]
        n_negative = int((signs < 0).sum())
        negative = n_negative / len(signs)
        positive, opponents = 1 - negative, net.nodes["negative_degree"]

        def judge_member(answer: Any) -> str:
            if not isinstance(answer, str) or answer not in opponents:
                return 'Give one name in quotes, such as "Member 07".'
            if opponents[answer] == opponents.max():
                return ""
            return f"{answer} has {opponents[answer]} negative links. Somebody else has more."

        return {
            "n_negative": count(
                n_negative,
                'Count the rows of `net.edges` in which "sign" is -1.',
                {
                    len(signs): "That is all the links. Keep those with sign -1.",
                    len(signs) - n_negative: "Those are the positive links.",
                    -n_negative: "You added up the signs. Count the rows instead.",
                    signs.sum(): "Adding all the signs lets the positive and negative cancel. "
                    "Count the rows with -1.",
                },
            ),
            "most_opposed": Question(
                'Set Size to "negative_degree" in the view, or sort `net.nodes` by that column.',
                judge_member,
                "Their links show how they vote, not how they behave towards anyone.",
            ),
            "is_stable": function(
                _test_triads,
                "Count the negative signs, or multiply the three. What do the two stable "
                "triangles have in common?",
                "A triangle is stable when the product of its signs is positive.",
            ),
            "unstable_by_chance": number(
                3 * negative * positive**2 + negative**3,
                "Add the chance of exactly one negative side to the chance of three.",
                {
                    negative * positive**2 + negative**3: "The one negative link can be any "
                    "of three sides, so that term counts three times.",
                    3 * negative * positive**2: "Triangles with three negative sides are "
                    "unstable too.",
                    positive**3 + 3 * positive * negative**2: "That is the stable share.",
                    0.5: "Half would be right if both signs were equally common. Use `q`.",
                },
                "Now compare that with the parliament's own share, below.",
                tolerance=0.01,
            ),
        }


def _test_triads(is_stable: Callable[..., Any]) -> str:
    stories = (
        "Three friends are at ease",
        "Two of your friends dislike each other, and you are pressed to take sides",
        "Two friends with a common enemy are at ease",
        "Among three enemies, any two gain by teaming up",
    )
    for signs in product((1, -1), repeat=3):
        stable, answer = signs.count(-1) % 2 == 0, is_stable(*signs)
        if not isinstance(answer, bool | np.bool_):
            return f"Return True or False. For the signs {signs} you returned {answer!r}."
        if answer != stable:
            return f"For the signs {signs} you returned {answer}. {stories[signs.count(-1)]}."
    return ""
