"""The directed network of leaders and followers, and the tests that it comes from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import product
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bilink._checks import check_count, check_seed
from bilink._tasks import run_tasks, track
from bilink.data import Bipartite
from bilink.data.attributes import name_column
from bilink.projection import Network, Placebo
from bilink.projection.corrections import CORRECTIONS, adjust_smallest
from bilink.projection.edges import Ends, tests_frame
from bilink.projection.family import Family
from bilink.projection.mixture import log_factorials
from bilink.projection.tiles import Positions
from bilink.studies.trading.exposure import COLUMNS, MEASURES, MIN_ORDERS, followers, surroundings
from bilink.studies.trading.orders import LULL, Market, jittered

ORDERS_PER_TASK = 20_000


@dataclass(frozen=True, eq=False)
class Question:
    """Every ordered pair of agents with enough orders, for each sign. It stands in for a Family."""

    null: ClassVar[str] = "lead-lag"

    data: Bipartite
    market: Market
    signs: tuple[int, ...]
    options: dict[str, Any]

    @cached_property
    def tested(self) -> Positions:
        return np.flatnonzero(np.diff(self.market.own_at) >= MIN_ORDERS)

    @property
    def n_tests(self) -> int:
        return len(self.tested) * (len(self.tested) - 1) * len(self.signs)

    def scan(
        self, cutoff: float, alpha: float, n_jobs: int, progress: bool
    ) -> tuple[pd.DataFrame, int]:
        """The pairs that may pass with exposure up to `cutoff`, and the number of contenders."""
        batch = self.market.own_at[self.tested] // ORDERS_PER_TASK
        tasks = list(product(self.signs, np.split(self.tested, np.flatnonzero(np.diff(batch)) + 1)))
        limits = math.log(cutoff), math.log(alpha), log_factorials(self.market.sizes.max())
        bounds = {sign: surroundings(self.market, int(sign < 0)) for sign in self.signs}
        scan = partial(_scan, self.market, bounds, limits)
        found = list(run_tasks(scan, tasks, label="Leaders", n_jobs=n_jobs, progress=progress))
        rows = [row for rows, _ in found for row in rows]
        hits = pd.DataFrame(rows, columns=["sign", *COLUMNS, *MEASURES], dtype=float)
        return hits.astype(dict.fromkeys(["sign", *COLUMNS], int)), sum(n for _, n in found)

    def links(
        self, alpha: float, correction: str, n_jobs: int, progress: bool
    ) -> tuple[pd.DataFrame, Ends]:
        """The edges that pass both tests, and their ends."""
        lone, pair = alpha / max(self.n_tests, 1), ["leader", "follower"]
        cutoff = lone if correction == "bonferroni" else alpha
        hits, n_contenders = self.scan(cutoff, alpha, n_jobs, progress)
        adjusted = adjust_smallest(10 ** hits["log10_p"].to_numpy(), self.n_tests, correction)
        hits = hits.assign(p_adjusted=adjusted)[adjusted <= alpha]
        hits["ambivalent"] = hits.duplicated(pair, keep=False)
        if cutoff != lone and len(hits):  # only now is it known what passing takes
            cutoff = max(lone, 10 ** hits["log10_p"].max() * (1 + 1e-9))
            n_contenders = self.scan(cutoff, alpha, n_jobs, progress)[1]

        hits["p_direction"] = bdtrc(hits["ahead"] - 1, hits["ahead"] + hits["behind"], 0.5)
        adjusted = adjust_smallest(hits["p_direction"].to_numpy(), n_contenders, correction)
        hits["p_adjusted"] = np.maximum(hits["p_adjusted"], adjusted)
        hits = hits[hits["p_adjusted"] <= alpha].sort_values([*pair, "log10_p"], kind="stable")
        hits = hits.drop_duplicates(pair, ignore_index=True)

        hits["effect"] = hits["sign"] * (hits["observed"] - hits["expected"]) / hits["shared"]
        hits["lag"] /= 1e9
        ends = hits["leader"].to_numpy(), hits["follower"].to_numpy()
        edges = tests_frame(
            cast(Family, self), ends, {str(k): v.to_numpy() for k, v in hits.items()}
        )
        rest = ["p_adjusted", "ambivalent", "shared", "effect", "lag", "ahead", "behind"]
        edges, attributes = edges.join(hits[[*rest, "p_direction"]]), self.data.agent_attributes
        if (column := name_column(attributes)) is not None:
            edges["source_name"], edges["target_name"] = map(attributes[column].array.take, ends)
        return edges, ends


def _scan(
    market: Market,
    bounds: dict[int, Positions],
    limits: tuple[Any, ...],
    task: tuple[int, Positions],
) -> tuple[list[tuple[Any, ...]], int]:
    sign, leaders = task
    rows, n_contenders = followers(market, leaders, int(sign < 0), bounds[sign], *limits)
    return [(sign, *row) for row in rows], n_contenders


class LeadLag(Network):
    """A `Network` whose links go from a leader to a follower."""

    directed: ClassVar[bool] = True

    @property
    def _question(self) -> Question:
        return cast(Question, self._family)

    @property
    def assumption(self) -> str:
        """What counts as chance, to follow "It assumes that"."""
        return (
            f"an agent's orders fall like anyone else's in the same {self.options['within']}, and "
            "that of two agents who act together either is as likely to be first"
        )

    @property
    def notes(self) -> list[str]:
        """Sentences on what limits the result."""
        n_few = len(self.agents) - len(self._question.tested)
        few = f"{n_few:,} of the {len(self.agents):,} agents had fewer than {MIN_ORDERS} orders, "
        return [few + "too few to be tested."] if n_few else []

    def placebo(
        self,
        runs: int = 20,
        seed: int | None = 0,
        *,
        within: None = None,
        given: None = None,
        n_jobs: int = -1,
        progress: bool = True,
    ) -> Placebo:
        """Count the links that are found once each order is moved by up to ten windows.

        That keeps rush hours, sessions and split orders, and makes a leader and its follower
        merely simultaneous. The arguments are those of `Network.placebo`, less the blocks.
        """
        check_count("runs", runs)
        check_seed(seed)
        if within is not None or given is not None:
            raise TypeError("This placebo moves orders in time, and takes no blocks or groups.")
        rng, links = np.random.default_rng(seed), np.zeros(runs, dtype=np.int64)
        for run in track(range(runs), runs, "Placebo", progress):
            moved = replace(self._question, market=jittered(self._question.market, rng))
            links[run] = len(moved.links(self.alpha, self.correction, n_jobs, False)[0])
        how = f"Each order was moved at random, by up to {LULL} times the window either way."
        return Placebo(links, len(self._edges), how, self.simulated)

    def methods(self) -> str:
        """Write a paragraph for a paper: what was tested, and how."""
        window, within = self.options["window"], self.options["within"]
        sided = len(self._question.signs) > 1
        lane = "security and side" if sided else "security"
        sides = ", on the same side (a positive link) or the opposite one (a negative link)" * sided
        return (
            f"We looked for leaders and followers in {self._source()} with bilink "
            f"{version('bilink')}. An agent's trades in one {lane} that were less than {window} "
            "apart counted as one order. For each ordered pair of the "
            f"{len(self._question.tested):,} agents with at least {MIN_ORDERS} orders, we counted "
            f"the follower's orders that began within {window} after a trade of the leader{sides}. "
            f"We compared the count with the other agents' orders, and with their trades, of each "
            f"{lane} and {within}, by exact tails of a sum of hypergeometric counts, and took the "
            "larger p-value. An exact sign test then asked whether the leader was first in more "
            f"episodes than the follower; an episode ended with the {within}, or after {LULL} "
            f"times {window} without a meeting. We kept the pairs that passed both tests at alpha "
            f"= {self.alpha:g} with {CORRECTIONS[self.correction]}, over {self.n_tests:,} tests "
            "for the first and over the pairs that could have passed it in either direction for "
            f"the second, which gave {self._outcome()}."
        )

    def _source(self) -> str:
        n_trades, simulated = len(self._question.market.pieces), "simulated " * self.simulated
        return f"{n_trades:,} {simulated}trades by {len(self.agents):,} agents"

    def _about(self) -> dict[str, Any]:
        name = "Leaders and followers" + " in simulated data" * self.simulated
        return super()._about() | {"name": name}

    def __repr__(self) -> str:
        return (
            f"Network (directed, from leader to follower): {self._outcome()}\n"
            f"From {self._source()}, with a window of {self.options['window']}.\n"
            f"{self.n_tests:,} tests at alpha = {self.alpha:g} with {CORRECTIONS[self.correction]}."
        )
