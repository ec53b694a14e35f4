"""The exact law of an overlap, by counting the matrices with given degrees.

Events that still lack equally many links are interchangeable. So the other agents are placed one by
one, and a state is the number of events that lack 0, 1, 2, ... links. When only the pair is left,
its overlap is the number of events that lack two.
"""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import gammaln

from bilink.projection.tiles import Floats, Positions

States = tuple[Positions, Floats]
"""A row for each state, and the log of the number of ways to reach it."""

Laws = dict[tuple[int, int], Floats]
"""For each two degrees of agents, smaller first, the log chance of each overlap from 0 up."""

_STEP_OVERHEAD = 200  # what NumPy's calls in one step cost, in states


class _TooManyError(Exception):
    """The count would take more work than was allowed."""


def count_overlaps(agents: Positions, events: Positions, most_work: float) -> Laws:
    """The laws under these degrees, or none if that would visit over `most_work` states."""
    degrees, sizes = np.unique(agents, return_counts=True)
    if len(agents) * len(degrees) ** 2 * _STEP_OVERHEAD > most_work:
        return {}
    counter, laws = _Counter(events, len(agents), most_work), {}
    for a, b in combinations_with_replacement(range(len(degrees)), 2):
        others = sizes - np.bincount([a, b], minlength=len(sizes))
        if others.min() < 0:
            continue
        try:
            states, log_ways = counter.place(tuple(np.repeat(degrees, others)[::-1].tolist()))
        except _TooManyError:
            return {}
        possible = states[:, 2] <= degrees[a]
        singles, overlaps = states[possible, 1], states[possible, 2]
        law = np.full(degrees[a] + 1, -np.inf)
        law[overlaps] = log_ways[possible] + _log_choose(singles, degrees[a] - overlaps)
        laws[int(degrees[a]), int(degrees[b])] = law - np.logaddexp.reduce(law)
    return laws


class _Counter:
    def __init__(self, events: Positions, n_agents: int, most_work: float) -> None:
        self.start = np.bincount(events, minlength=3)[None], np.zeros(1)
        self.n_agents, self.work_left = n_agents, most_work
        self.after = cache(self._after)  # pairs share the agents that are placed first

    def place(self, degrees: tuple[int, ...]) -> States:
        states = self.start
        for placed in range(1, len(degrees) + 1):
            states = self.after(degrees[:placed])
        return states

    def _after(self, degrees: tuple[int, ...]) -> States:
        """Deal the last agent's links to the events that lack one, then to those that lack two."""
        states, log_ways = self.after(degrees[:-1]) if len(degrees) > 1 else self.start
        agents_after = self.n_agents - len(degrees)
        owed = np.full(len(states), degrees[-1])
        for lack in (np.flatnonzero(states[:, 1:].any(axis=0)) + 1).tolist():
            urgent = states[:, max(lack, agents_after) + 1 :].sum(axis=1)
            most = np.minimum(states[:, lack], owed - urgent)
            least = np.maximum(0, owed - states[:, lack + 1 :].sum(axis=1))
            least = states[:, lack] if lack > agents_after else least
            choices = np.maximum(most - least + 1, 0)
            self.work_left -= choices.sum() + _STEP_OVERHEAD
            if self.work_left < 0:
                raise _TooManyError
            source = np.repeat(np.arange(len(states)), choices)
            taken = np.arange(len(source)) - (choices.cumsum() - choices - least)[source]
            states, owed = states[source], owed[source] - taken
            log_ways = log_ways[source] + _log_choose(states[:, lack], taken)
            states[:, lack] -= taken
            states[:, lack - 1] += taken
            order = np.lexsort(states.T)
            states, owed = states[order], owed[order]
            first = np.flatnonzero(np.append(True, (states[1:] != states[:-1]).any(axis=1)))
            states, owed = states[first], owed[first]
            log_ways = np.logaddexp.reduceat(log_ways[order], first)
        return states[owed == 0], log_ways[owed == 0]


def _log_choose(n: Positions, k: Positions) -> Floats:
    log_choose: Floats = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return log_choose
