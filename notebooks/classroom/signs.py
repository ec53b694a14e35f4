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
    """Two simulated councillors (`pair`), and the divisive votes of a simulated `parliament`.

    >>> TypesAndSigns(seed=1).pair.types
    ('yes', 'no', 'abstain')
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([2, seed])
        self._table = _FEWEST + rng.binomial(_FEWEST, 0.3)
        pair = bilink.pair_from_table(pd.DataFrame(self._table, _LABELS, _LABELS))
        cells = pair.matrix.toarray()[:, rng.permutation(pair.shape[1])]
        self.pair = bilink.Bipartite(
            cells, pair.agents, pair.events, "typed", pair.types, simulated=True
        )
        votes = bilink.datasets.parliament(seed, n_members=48, n_events=500, n_switchers=0).data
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
                    "You included none-none. Being away on the same day is not "
                    "agreeing.": table.trace(),
                    "That is every vote at which both were present, disagreements too.": shared,
                    "Abstaining together is the same type of link, so it counts as well.": table[
                        :2, :2
                    ].trace(),
                },
            ),
            "oppositions": count(
                table[0, 1] + table[1, 0],
                "Find the two cells in which one votes yes and the other no.",
                {
                    "Opposition goes both ways: add the cell where i says no and j yes.": table[
                        0, 1
                    ],
                    "Opposition goes both ways: add the cell where i says yes and j no.": table[
                        1, 0
                    ],
                    "You counted every disagreement. Abstaining opposes nothing here.": shared
                    - agreements,
                },
            ),
            "chance_agree": number(
                agree,
                "Both say yes with chance `p_i['yes'] * p_j['yes']`. Add the same for the other "
                "two types.",
                {
                    "That would hold if both picked the three types equally often. Use their own "
                    "preferences.": 1 / 3,
                    "That is how often they did agree. Chance uses only `p_i` and "
                    "`p_j`.": agreements / shared,
                    "They can also agree on no, and on abstaining.": p_i[0] * p_j[0],
                    "They can also agree by both abstaining.": p_i[:2] @ p_j[:2],
                },
                "Two strangers who both like to say yes will often agree.",
            ),
            "chance_oppose": number(
                oppose,
                "There are two ways to oppose: yes with no, and no with yes. Each is a product.",
                {
                    "Not agreeing is wider than opposing: it includes abstentions.": 1 - agree,
                    "Add the other way round: i says no and j yes.": p_i[0] * p_j[1],
                    "Add the other way round: i says yes and j no.": p_i[1] * p_j[0],
                },
            ),
            "p_agree": number(
                tail(agreements, agree),
                "Use `bilink.overlap_pvalue(agreements, n_events, n_i, n_j, p=chance_agree)`.",
                {
                    "Without `p=`, every shared vote counts as an agreement by chance. Pass the "
                    "chance of agreeing.": tail(agreements, 1),
                    "The observed count is the agreements, not all shared votes.": tail(
                        shared, agree
                    ),
                    "That uses the chance of opposing. Use the chance of agreeing.": tail(
                        agreements, oppose
                    ),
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
        positive = 1 - negative
        return {
            "n_negative": count(
                n_negative,
                'Count the rows of `net.edges` in which "sign" is -1.',
                {
                    "That is all the links. Keep those with sign -1.": len(signs),
                    "Those are the positive links.": len(signs) - n_negative,
                    "You added up the signs. Count the rows instead.": -n_negative,
                    "Adding all the signs lets the positive and negative cancel. Count the rows "
                    "with -1.": signs.sum(),
                },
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
                    "The one negative link can be any of three sides, so that term counts three "
                    "times.": negative * positive**2 + negative**3,
                    "Triangles with three negative sides are unstable too.": 3
                    * negative
                    * positive**2,
                    "That is the stable share.": positive**3 + 3 * positive * negative**2,
                    "Half would be right if both signs were equally common. Use `q`.": 0.5,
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
