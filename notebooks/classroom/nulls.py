"""Exercise 4: choosing a null."""

import numpy as np
import pandas as pd
from scipy.special import expit

import bilink
from bilink.notebooks.classroom.lesson import Lesson
from bilink.notebooks.classroom.questions import Question, choice, count, number

N_READERS, N_BOOKS = 40, 300
_MIXTURE, _PRESENT = "hypergeometric-binomial", "typed-bicm-present"


class ChoosingANull(Lesson):
    """Simulated library loans, among `strangers` and with book `clubs`, and a `parliament`.

    >>> ChoosingANull(seed=1).strangers.shape
    (40, 300)
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        rng = np.random.default_rng([4, seed])
        self.strangers, self.clubs = _draw_loans(rng, 0), _draw_loans(rng, 3)
        loans = self.strangers.to_matrix().sum(axis=1)
        self.keenest: tuple[str, ...] = tuple(loans.nlargest(2).index)
        self.parliament = bilink.datasets.parliament(
            seed, n_members=60, n_events=500, n_switchers=0
        ).data
        self.shuffled = bilink.shuffle(self.parliament, within="events", seed=seed)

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
        def n_links(data: bilink.Bipartite, null: str) -> int:
            return len(bilink.project(data, null, opposing=[("yes", "no")]).edges)

        return {
            "shuffle_destroys": choice(
                "C",
                "The same ballots are dealt out again, among the same people. Compare the two "
                "pictures.",
                {
                    "A": "Only those present get a ballot, so the blanks stay where they were.",
                    "B": "The same ballots are dealt out, so a vote of 50 to 2 stays 50 to 2.",
                },
                "So no link in the shuffled data can reflect an alliance.",
            ),
            "shuffled_links": count(
                n_links(self.shuffled, _MIXTURE),
                "Project `shuffled` as the cell above projects `parliament`, and take the `len` "
                "of its `.edges`.",
                {
                    n_links(self.parliament, _MIXTURE): "That is for the real ballots. Use "
                    "`shuffled`.",
                    0: f'You might hope so. Try it, with "{_MIXTURE}".',
                },
                "Attendance and lopsided votes alone made every one of them.",
            ),
        }


_CASES = {
    "senate": choice(
        _PRESENT,
        "Which dull explanations does the story mention? The null must contain them all.",
        {
            _MIXTURE: "It treats all votes as alike and attendance as a choice, so serving in the "
            "same years would pass for an alliance.",
            "bicm": "It ignores link types, so it cannot tell yes from no.",
        },
    ),
    "traders": choice(
        _MIXTURE,
        "Is acting on the same day a nuisance here, or the evidence?",
        {
            _PRESENT: "It takes who traded when as given, and so throws away the timing that "
            "you suspect.",
            "bicm": "It ignores link types, so it cannot tell buying from selling.",
        },
        "A null should hold what you want to rule out, and leave out what you want to find.",
    ),
    "authors": choice(
        "bicm",
        "Do these links have types?",
        {
            _PRESENT: "Who cited what is all the data there is. Take it as given, and nothing is "
            "left to test.",
            _MIXTURE: "It treats all papers as alike, so citing the same classics would make a "
            "link.",
        },
    ),
}


def _draw_loans(rng: np.random.Generator, n_clubs: int) -> bilink.Bipartite:
    keenness = rng.permutation(np.linspace(-1.5, 1.5, N_READERS))
    popularity = rng.permutation(np.linspace(0, 1, N_BOOKS)) ** 3 * 5 - 2.6
    odds = keenness[:, None] + popularity
    club = np.full(N_READERS, "none", dtype=object)
    reading_lists = np.argsort(popularity)[:150].reshape(-1, 3).T
    for place, books in enumerate(reading_lists[:n_clubs]):
        members = slice(5 * place, 5 * place + 5)
        club[members], odds[members] = f"Club {place + 1}", popularity - 1.3
        odds[members, books] = 2.5
    return bilink.Bipartite(
        (rng.random(odds.shape) < expit(odds)).astype(np.int8),
        pd.Index([f"Reader {n + 1:02}" for n in range(N_READERS)], name="reader"),
        pd.RangeIndex(1, N_BOOKS + 1, name="book"),
        "binary",
        agent_attributes=pd.DataFrame({"club": club}) if n_clubs else None,
        simulated=True,
    )
