"""Exercise 4: choosing a null."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.special import expit

import bilink
from bilink.notebooks.classroom.lesson import N_SEEDS, Lesson
from bilink.notebooks.classroom.questions import Question, choice, count, number

Drawn = TypeVar("Drawn")

N_READERS, N_BOOKS = 40, 300
_MIXTURE, _PRESENT = "hypergeometric-binomial", "typed-bicm-present"


class ChoosingANull(Lesson):
    """The data and checks of exercise 4, on choosing a null.

    Parameters
    ----------
    seed : int or None
        Each seed gives other data. None draws one, which is kept as `seed`.

    Attributes
    ----------
    strangers, clubs : Bipartite
        The loans of two simulated libraries: one with no tie, and one with three book clubs.
    keenest : tuple
        The two strangers who borrow most.
    parliament, shuffled : Bipartite
        Simulated votes, and the same with each sitting's records dealt out anew.

    Examples
    --------
    >>> ChoosingANull(seed=1).strangers.shape
    (40, 300)
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([4, self.seed])
        # Even a valid test errs now and then, so data are drawn until they show what the text says.
        self.strangers = _first(lambda: _draw_loans(rng, 0), _links_only_clubs)
        self.clubs = _first(lambda: _draw_loans(rng, 3), _links_only_clubs)
        self.parliament, self.shuffled = _first(lambda: _draw_votes(rng), _fools_only_the_bicm)
        loans = self.strangers.to_matrix().sum(axis=1)
        self.keenest: tuple[str, ...] = tuple(loans.nlargest(2).index)

    def _ask(self) -> dict[str, Question]:
        return self._about_library() | self._about_votes() | _CASES

    def _about_library(self) -> dict[str, Question]:
        n_loans = self.strangers.n_links
        first, second = self.strangers.to_matrix().loc[list(self.keenest)].to_numpy(int)
        chances = bilink.fit(self.strangers, "bicm").link_probabilities()
        p_a, p_b = chances.loc[list(self.keenest)].to_numpy()
        density = n_loans / (N_READERS * N_BOOKS)
        alike = first.sum() * second.sum() / N_BOOKS
        return {
            "density": number(
                density,
                "Divide the number of loans by the number of cells in the table.",
                {
                    n_loans / N_READERS: "That is loans per reader. Divide by the books too.",
                    n_loans / N_BOOKS: "That is loans per book. Divide by the readers too.",
                },
            ),
            "expected_birg": number(
                N_BOOKS * density**2,
                "Both borrow a given book with chance `density * density`. There are 300 books.",
                {
                    N_BOOKS * density: "That is one reader's expected loans. Both must borrow the "
                    "book.",
                    density**2: "That is the chance for one book. Add it up over all of them.",
                    alike: "That uses their own activity, which the BiRG does not know.",
                },
            ),
            "expected_bipcm": number(
                alike,
                "The chance that a borrows a given book is `table.loc[a].sum() / 300`. Find b's, "
                "and go on as for the BiRG.",
                {
                    N_BOOKS * density**2: "That is the BiRG's. These two borrow more than most.",
                    alike / N_BOOKS: "That is the chance for one book. There are 300.",
                },
                "The same formula as in exercise 1, and still short of what they share.",
            ),
            "expected_bicm": number(
                p_a @ p_b,
                "Multiply the rows `chances.loc[a]` and `chances.loc[b]`, and add up.",
                {
                    alike: "Multiply book by book before you add. Averaging first treats all "
                    "books as alike, which is the BiPCM.",
                    first @ second: "That is the observed overlap. Use `chances`, not `table`.",
                    p_a @ p_b / N_BOOKS: "That is the average over books. Add them up.",
                },
                "Keen readers and bestsellers explain about all of their overlap.",
                tolerance=0.005,
            ),
            "library_null": choice(
                "bicm",
                "Run `bilink.project(strangers, null)` for each null. Every link is false.",
                {
                    "birg": "It expects the same overlap of everyone, so it links keen readers.",
                    "bipcm": "It allows for keen readers but not for bestsellers, which everybody "
                    "shares.",
                    "bipcm-events": "It allows for bestsellers but not for keen readers.",
                },
                "The other tests are computed correctly. They reject a null that is false for "
                "a dull reason.",
            ),
        }

    def _about_votes(self) -> dict[str, Question]:
        return {
            "shuffle_destroys": choice(
                "C",
                "A member's whole record of a sitting goes to somebody else, and the next "
                "sitting is dealt out afresh. Compare the two pictures.",
                {
                    "A": "A record moves as a whole, so its runs of one colour stay together.",
                    "B": "The same ballots are dealt out, so a vote of 50 to 2 stays 50 to 2.",
                },
                "So no link in the shuffled data can reflect a lasting alliance.",
            ),
            "shuffled_links": count(
                _count_links(self.shuffled, _PRESENT),
                "Project `shuffled` as the cell above projects `parliament`, and take the `len` "
                "of its `.edges`.",
                {
                    _count_links(self.parliament, _PRESENT): "That is for the ballots as they "
                    "were cast. Use `shuffled`.",
                    0: f'You might hope so. Try it, with "{_PRESENT}".',
                },
                "Every one is false, and that is after a Bonferroni correction.",
            ),
            "why_false": choice(
                "B",
                "Two strangers happen to take the same side on a bill that gets 20 votes. How "
                "many coincidences is that, and how many does the null count?",
                {
                    "A": "Bonferroni at 0.01 lets luck make a link in only 1 run in 100, provided "
                    "that the null is true. Here there are dozens.",
                    "C": "This null keeps each roll call's tally, so it expects that agreement.",
                },
                "Events that depend on each other hold less evidence than their number suggests.",
            ),
            "votes_null": choice(
                "peers-present",
                "Run the placebo under each of the three nulls. Every link in a placebo is false.",
                {
                    _MIXTURE: "It finds hundreds of links in its placebo, where no tie lasts.",
                    _PRESENT: "It finds the most links, but its placebo shows that it also finds "
                    "them where there is no tie.",
                },
                "It finds fewer links, and those are the ones that you can defend.",
            ),
        }


_CASES = {
    "senate": choice(
        "peers-present",
        "Which dull explanations does the story mention? The null must contain them all.",
        {
            _MIXTURE: "It treats all votes as alike and attendance as a choice, so serving in the "
            "same years would pass for an alliance.",
            _PRESENT: "It counts each of the many votes on one bill as new evidence.",
            "peers": "It also counts being there at the same votes as agreement. For senators, "
            "attendance is a dull explanation.",
        },
    ),
    "traders": choice(
        "peers",
        "Is acting on the same day a nuisance here, or the evidence? Are the days independent?",
        {
            "peers-present": "It takes who traded when as given, and so throws away the timing "
            "that you suspect.",
            _PRESENT: "It throws away the timing that you suspect, and takes days as independent.",
            _MIXTURE: "It takes days as independent, so two bursts that happen to coincide would "
            "make a link.",
        },
        "A null should hold what you want to rule out, and leave out what you want to find.",
    ),
    "beyond_party": choice(
        "given",
        "One option groups the events, and the other the agents. Which does a party group?",
        {"within": "`within` groups events that depend on each other. A party groups members."},
        "Each senator is then compared only with others of the same party.",
    ),
}


def _first(draw: Callable[[], Drawn], fits: Callable[[Drawn], bool]) -> Drawn:
    while not fits(drawn := draw()):
        pass
    return drawn


def _links_only_clubs(loans: bilink.Bipartite) -> bool:
    """Does the BiCM link every two members of a club, and nobody else?"""
    edges = bilink.project(loans, "bicm").edges
    club = loans.agent_attributes.get("club", pd.Series("none", loans.agents))
    members = club[club != "none"]
    ties = {pair for _, one in members.groupby(members) for pair in combinations(one.index, 2)}
    return set(zip(edges["source"], edges["target"], strict=True)) == ties


def _count_links(votes: bilink.Bipartite, null: str, **options: Any) -> int:
    return len(bilink.project(votes, null, opposing=[("yes", "no")], **options).edges)


def _fools_only_the_bicm(votes: tuple[bilink.Bipartite, bilink.Bipartite]) -> bool:
    _, shuffled = votes
    fooled = _count_links(shuffled, _PRESENT) >= 24
    return fooled and not _count_links(shuffled, "peers-present", within="day")


def _draw_votes(rng: np.random.Generator) -> tuple[bilink.Bipartite, bilink.Bipartite]:
    seed = int(rng.integers(N_SEEDS))
    votes, _ = bilink.datasets.parliament(
        seed, n_members=60, n_events=800, n_switchers=0, n_caucus=0
    )
    return votes, bilink.shuffle(votes, within="day", seed=seed)


def _draw_loans(rng: np.random.Generator, n_clubs: int) -> bilink.Bipartite:
    keenness = rng.permutation(np.linspace(-1.5, 1.5, N_READERS))
    popularity = rng.permutation(np.linspace(0, 1, N_BOOKS)) ** 3 * 5 - 2.6
    odds = keenness[:, None] + popularity
    club = np.full(N_READERS, "none", dtype=object)
    reading_lists = np.argsort(popularity)[:150].reshape(-1, 3).T
    for place, books in enumerate(reading_lists[:n_clubs]):
        members = slice(5 * place, 5 * place + 5)
        club[members], odds[members] = f"Club {place + 1}", popularity - 1.6
        odds[members, books] = 3.5
    return bilink.Bipartite(
        (rng.random(odds.shape) < expit(odds)).astype(np.int8),
        pd.Index([f"Reader {n + 1:02}" for n in range(N_READERS)], name="reader"),
        pd.RangeIndex(1, N_BOOKS + 1, name="book"),
        "binary",
        agent_attributes=pd.DataFrame({"club": club}) if n_clubs else None,
        simulated=True,
    )
