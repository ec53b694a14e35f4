"""Exercise 3: many tests."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink.notebooks.classroom.lesson import Lesson
from bilink.notebooks.classroom.questions import Question, choice, count, function, number

N_INVESTORS, N_DAYS, GROUP_SIZE = 150, 253, 10
ALPHA = 0.05
_NULL = "hypergeometric-binomial"


class ManyTests(Lesson):
    """The data and checks of exercise 3, on many tests.

    Parameters
    ----------
    seed : int or None
        Each seed gives other data. None draws one, which is kept as `seed`.

    Attributes
    ----------
    noise, market : Bipartite
        Two simulated markets: one of independent investors, and one with three groups.

    Examples
    --------
    >>> ManyTests(seed=1).market.shape
    (150, 253)
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([3, self.seed])
        self.noise, self.market = _draw_market(rng, 0), _draw_market(rng, 3)

    def scored_pairs(self) -> pd.DataFrame:
        """The market's pairs: whether each is `real`, and whether each correction keeps it."""
        pairs = bilink.pair_tests(self.market, _NULL).to_frame()[["source", "target", "p_value"]]
        group = self.market.agent_attributes["group"]
        first, second = (group.loc[pairs[end]].to_numpy() for end in ("source", "target"))
        kept = {
            name: bilink.adjust_pvalues(pairs["p_value"], name) <= ALPHA
            for name in ("none", "bh", "bonferroni")
        }
        return pairs.assign(real=(first == second) & (first != "none"), **kept)

    def _ask(self) -> dict[str, Question]:
        return self._about_noise() | self._about_market()

    def _about_noise(self) -> dict[str, Question]:
        p_values = bilink.pair_tests(self.noise, _NULL).to_frame()["p_value"]
        n, n_tests = N_INVESTORS, len(p_values)
        return {
            "n_tests": count(
                n_tests,
                "Each investor has 149 partners. How often does that count each pair?",
                {
                    n * (n - 1): "That counts A with B, and B with A. They are one test.",
                    n * n: "That counts each pair twice, and everyone with themselves.",
                    n * n / 2: "Nobody is tested against themselves: each has 149 partners.",
                    n: "There is a test for each pair, not for each investor.",
                },
            ),
            "expected_false": number(
                ALPHA * n_tests,
                "Each test has a chance of up to 0.05 of a false alarm. How many tests are there?",
                {
                    0: "No tie is real, but a test of strangers still passes up to 5% of the time.",
                    ALPHA * n: "Multiply by the number of tests, not of investors.",
                    ALPHA: "That is the chance for one test. How many alarms in all?",
                },
            ),
            "chance_of_any": number(
                1 - (1 - ALPHA) ** 20,
                "First find the chance that all 20 stay quiet. Each does with chance 0.95.",
                {
                    20 * ALPHA: "20 x 0.05 is the expected number of alarms. Some runs have two "
                    "and some have none, so the chance of at least one is lower.",
                    (1 - ALPHA) ** 20: "That is the chance of no alarm at all.",
                    ALPHA**20: "That is the chance that all 20 ring.",
                },
                "And that is with only 20 tests.",
            ),
            "n_false": count(
                int((p_values <= ALPHA).sum()),
                "Compare `p_values` with 0.05, and add up the True values.",
                {
                    (p_values > ALPHA).sum(): "Those are the tests that stayed quiet. Small "
                    "p-values pass.",
                    n_tests: "That is every test. Use `.sum()` on the comparison, not `len`.",
                },
                "Every one is false. You predicted more, but 5% is only a ceiling: overlaps are "
                "whole numbers, so a pair's possible p-values jump past 0.05.",
            ),
            "threshold": number(
                ALPHA / n_tests,
                "Share the 0.05 equally among all the tests.",
                {
                    ALPHA / n: "Divide by the number of tests, not of investors.",
                    ALPHA * n_tests: "Multiplying loosens the threshold. It must get stricter.",
                    ALPHA / (p_values <= ALPHA).sum(): "Divide by all the tests that you ran, not "
                    "by those that passed.",
                },
            ),
        }

    def _about_market(self) -> dict[str, Question]:
        pairs = self.scored_pairs()
        real, loose, strict = pairs["real"], pairs["none"], pairs["bonferroni"]
        false, found = (loose & ~real).sum(), (strict & real).sum()
        return {
            "benjamini_hochberg": function(
                _test_step_up,
                "Sort the p-values. Go through `enumerate(sorted(p_values), start=1)` and "
                "remember the last rank whose p-value is at most `alpha * rank / m`.",
                "That is the whole procedure behind `correction='bh'`.",
            ),
            "n_bh": count(
                int(pairs["bh"].sum()),
                "In the explorer, keep Alpha at 0.05, set Correction to Benjamini-Hochberg, and "
                "read the number of links.",
                {
                    loose.sum(): "That is with no correction. Change the Correction menu.",
                    strict.sum(): "That is Bonferroni's count. Change the Correction menu.",
                },
            ),
            "false_share": number(
                false / loose.sum(),
                'Keep the rows where "none" is True. In what share of them is "real" False?',
                {
                    1 - false / loose.sum(): "That is the share that is real.",
                    false / len(pairs): "You divided by all the pairs. Divide by the links that "
                    "were kept.",
                    false / (~real).sum(): "That is the false positive rate, among strangers. "
                    "Divide by the links that were kept.",
                },
                "Alpha was 0.05, and yet most of the links are false.",
            ),
            "power": number(
                found / real.sum(),
                'Keep the rows where "real" is True. In what share of them is "bonferroni" True?',
                {
                    1 - found / real.sum(): "That is the share that it misses.",
                    found / max(strict.sum(), 1): "That is the share of its links that are real. "
                    "Divide by all the real ties.",
                },
                "Safety has a price: the other real ties are lost.",
            ),
            "power_bh": number(
                (pairs["bh"] & real).sum() / real.sum(),
                'As for `power`, with the column "bh".',
                {
                    found / real.sum(): "That is Bonferroni's share.",
                    real[pairs["bh"]].mean(): "That is the share of its links that are real. "
                    "Divide by all the real ties.",
                },
                "More real ties, for few false ones.",
            ),
            "regulator": choice(
                "bonferroni",
                "Which correction limits the chance of even one false link?",
                {
                    "bh": "BH allows a share of the links to be false. Here each false link "
                    "accuses two innocent people.",
                    "none": "You saw hundreds of false links in a market of pure noise.",
                },
            ),
            "explorer": choice(
                "bh",
                "She can bear a few false leads, as long as they are a small share.",
                {
                    "bonferroni": "That guards against even one false link, which she does not "
                    "need, and it loses many real ties.",
                    "none": "Most of those links were false. She wants most to be real.",
                },
            ),
        }


def _draw_market(rng: np.random.Generator, n_groups: int) -> bilink.Bipartite:
    """Days are alike and independent, so that the null is true and only luck makes false links."""
    activity = rng.uniform(0.12, 0.4, (N_INVESTORS, 1))
    buys = rng.random((N_INVESTORS, N_DAYS)) < rng.uniform(0.35, 0.65, (N_INVESTORS, 1))
    states = np.where(buys, 1, 2) * (rng.random(buys.shape) < activity)
    group = np.full(N_INVESTORS, "none", dtype=object)
    for place, members in enumerate(rng.choice(N_INVESTORS, (n_groups, GROUP_SIZE), replace=False)):
        signal = rng.permutation(np.repeat([0, 1, 2], [N_DAYS - 40, 20, 20]))
        heeds = rng.random((GROUP_SIZE, N_DAYS)) < np.linspace(0.4, 0.9, GROUP_SIZE)[:, None]
        states[members] = np.where(heeds & (signal > 0), signal, states[members])
        group[members] = f"Group {place + 1}"
    return bilink.Bipartite(
        states.astype(np.int8),
        pd.Index([f"Investor {n + 1:03}" for n in range(N_INVESTORS)], name="investor"),
        pd.RangeIndex(1, N_DAYS + 1, name="day"),
        "typed",
        ("b", "s"),
        agent_attributes=pd.DataFrame({"group": group}),
        simulated=True,
    )


def _test_step_up(n_kept: Callable[..., Any]) -> str:
    cases = {
        (0.3, 0.5, 0.9): "No p-value is under its threshold, so nothing is kept.",
        (0.02, 0.04, 0.09, 0.6): "Ranks start at 1, so the thresholds are 0.025, 0.05, 0.075 "
        "and 0.1.",
        (0.6, 0.09, 0.04, 0.02): "Sort the p-values first.",
        (0.01, 0.06, 0.07, 0.5): "Find the last rank that passes, and keep everything up to "
        "it, even p-values that failed their own threshold.",
        (0.05, 0.9): "A p-value equal to its threshold passes.",
    }
    for p_values, advice in cases.items():
        answer = n_kept(np.array(p_values), 0.1)
        if not isinstance(answer, int | float | np.number):
            return "Return one number: how many tests are kept."
        if answer != (bilink.adjust_pvalues(p_values, "bh") <= 0.1).sum():
            return f"For {list(p_values)} at alpha 0.1 you kept {answer}. {advice}"
    return ""
