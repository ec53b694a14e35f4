"""Exercise 5: recovering a hidden network."""

from collections.abc import Callable
from itertools import count
from typing import Any

import networkx as nx
import numpy as np

import bilink
from bilink.notebooks.classroom.lesson import Lesson
from bilink.notebooks.classroom.questions import Question, choice, function, number

PASS_MARK = 0.9


class HiddenNetwork(Lesson):
    """The data and checks of exercise 5, on recovering a hidden network.

    Parameters
    ----------
    seed : int or None
        Each seed gives other data. None draws one, which is kept as `seed`.

    Attributes
    ----------
    club : networkx.Graph
        Zachary's karate club.
    choices, mystery : Bipartite
        Choices simulated on the club, and on a graph that the student does not see.

    Examples
    --------
    >>> HiddenNetwork(seed=1).mystery.shape
    (20, 1000)
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        seed = self.seed
        self.club = bilink.datasets.karate()
        for attempt in count():  # until the run makes the points that the text says it does
            self.choices = bilink.simulate(self.club, 200, seed=[5, seed, attempt])
            tests = bilink.pair_tests(self.choices, "hypergeometric-binomial")
            self._recovery = bilink.score_recovery(tests, self.club)
            scores = self._recovery.scores.set_index("alpha")
            false, missed = scores["false"][0.01], scores["missed"][0.01]
            best = scores["f1"].nlargest(2)
            if false >= 20 and abs(false - missed) > 3 and best.is_unique and best.index[0] < 0.1:
                break
        ring = nx.connected_watts_strogatz_graph(20, 4, 0.4, seed=seed)
        names = np.random.default_rng([5, seed]).permutation(list("ABCDEFGHIJKLMNOPQRST"))
        self._hidden = nx.empty_graph(sorted(names.tolist()))
        self._hidden.add_edges_from(names[np.array(ring.edges)].tolist())
        self.mystery = bilink.simulate(
            self._hidden, 1000, seed=[6, seed], activity=(0.5, 0.9), copying=(0.5, 0.9)
        )

    def _ask(self) -> dict[str, Question]:
        pairs, f1 = self._recovery.pairs(0.01), self._recovery.scores.set_index("alpha")["f1"]
        found, false, missed = ((pairs["outcome"] == o).sum() for o in ("found", "false", "missed"))
        precision, recall = found / (found + false), found / (found + missed)
        n_ties, n_pairs = found + missed, 34 * 33 / 2
        wrong = pairs.loc[pairs["outcome"] == "false", ["source", "target"]].to_numpy()
        steps = np.array([nx.shortest_path_length(self.club, *pair) for pair in wrong])
        return {
            "no_copying": choice(
                "chance",
                "Drag both ends of Copying to 0, and read the AUC. Guessing gives 0.5.",
                {
                    "better": "Copying is the only trace that a friendship leaves. Try it.",
                    "same": "Check that both ends of the slider are at 0, and look again.",
                },
                "A tie that changes nobody's behaviour cannot be found, by any method.",
            ),
            "precision": number(
                precision,
                "The links that you kept are the found and the false ones. What share is found?",
                {
                    recall: "That is recall. Precision divides by the links that you kept.",
                    1 - precision: "That is the share of kept links that is false.",
                    found / len(pairs): "Missed ties were not kept, so leave them out.",
                },
            ),
            "recall": number(
                recall,
                "The true friendships are the found and the missed ones. What share is found?",
                {
                    precision: "That is precision. Recall divides by the true friendships.",
                    1 - recall: "That is the share that was missed.",
                    found / len(pairs): "False links are not friendships, so leave them out.",
                },
            ),
            "lazy_accuracy": number(
                1 - n_ties / n_pairs,
                "It is right about every pair that is not a friendship. There are 34 * 33 / 2 "
                "pairs.",
                {
                    0: "It finds no friendship, but it is right about all the other pairs.",
                    n_ties / n_pairs: "That is the share that it gets wrong.",
                    1 - n_ties / (2 * n_pairs): "Count each pair once: 34 * 33 / 2.",
                },
                "A high score for finding nothing: accuracy misleads when ties are rare.",
            ),
            "f1_score": function(
                _test_f1,
                "Compute precision and recall from the three counts, then "
                "`2 * precision * recall / (precision + recall)`.",
            ),
            "best_alpha": number(
                f1.nlargest(1).index[0],
                'Find the row of `recovery.scores` with the largest "f1", and give its "alpha".',
                {
                    f1.max(): "That is the best F1 itself. Give the alpha that reaches it.",
                    f1.index.max(): "That finds the most ties, but look at its precision.",
                    f1.index.min(): "That has few false links, but look at its recall.",
                    f1.argmax(): "That is the row's number. Give its alpha.",
                },
                "Choosing it took the true network, which real research does not have.",
                tolerance=0,
            ),
            "friends_of_friends": number(
                (steps == 2).mean(),
                "Two people with a common friend are 2 steps apart. Use the mean of a comparison.",
                {
                    (steps == 2).sum(): "That is their number. Give the share.",
                    (steps > 2).mean(): "That is the share that is further apart.",
                    steps.mean(): "That is the average distance. Compare with 2 first.",
                    0: "True friends are 1 step apart. How far apart are friends of a friend?",
                },
                "These pairs really do act alike. The test is right, but alike is not tied.",
            ),
            "guess": Question(
                "Call `bilink.project(mystery, null, alpha=..., correction=...)`. Which null asks "
                "whether two people agree more than everybody else explains?",
                self._judge_guess,
                f"Your network reaches an F1 of {PASS_MARK} or more against the hidden one.",
            ),
        }

    def _judge_guess(self, guess: Any) -> str:
        if not isinstance(guess, bilink.Network):
            return "Give the network that `bilink.project` returns."
        if set(guess.agents) != set(self._hidden):
            return "That network is of other people. Project `mystery`."
        links = guess.edges.query("sign > 0")
        found = sum(map(self._hidden.has_edge, links["source"], links["target"]))
        false, missed = len(links) - found, self._hidden.number_of_edges() - found
        f1 = 2 * found / (2 * found + false + missed)
        if f1 >= PASS_MARK:
            return ""
        if false <= missed:
            advice = "You are too strict: try a larger alpha, or a milder correction."
        elif guess.null == "direct":
            advice = "You are too lenient: try a smaller alpha, or a correction."
        else:
            advice = "Influence passes along chains. Which null allows for everybody else?"
        return f"F1 is {f1:.3f}, with {found} found, {false} false and {missed} missed. {advice}"


def _test_f1(f1_score: Callable[..., Any]) -> str:
    for found, false, missed in (10, 30, 0), (6, 2, 14):
        precision, recall = found / (found + false), found / (found + missed)
        mistakes = {
            (precision + recall) / 2: "That is the ordinary mean, which forgives one poor score.",
            precision * recall / (precision + recall): "A factor of 2 is missing.",
        }
        hint = f"Here precision is {precision:g} and recall {recall:g}. Put them in the formula."
        question = number(2 * found / (2 * found + false + missed), hint, mistakes)
        if fault := question.fault(f1_score(found, false, missed)):
            return f"Try {found} found, {false} false and {missed} missed. {fault}"
    return ""
