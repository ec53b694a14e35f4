"""Answers about matrices with fixed degrees, found without the product."""

from itertools import combinations
from math import comb, factorial, log10, perm

import numpy as np


def every_matrix(matrix):
    """All binary matrices with the same row and column sums."""
    matrix = np.asarray(matrix)
    n, m = matrix.shape
    found = np.zeros((1, 0, m), np.int8)
    for done, degree in enumerate(matrix.sum(axis=1), 1):
        rows = np.array([np.isin(range(m), c) for c in combinations(range(m), degree)], np.int8)
        left = matrix.sum(axis=0) - found.sum(axis=1)[:, None] - rows
        earlier, row = np.nonzero(((left >= 0) & (left <= n - done)).all(axis=2))
        found = np.concatenate([found[earlier], rows[row, None]], axis=1)
    return found


def listed_tails(matrix):
    """Each pair's upper and lower tail, and its mean overlap."""
    matrix, every = np.asarray(matrix), every_matrix(matrix).astype(int)
    pairs = np.triu_indices(len(matrix), 1)
    overlap, seen = (every @ every.transpose(0, 2, 1))[:, *pairs], (matrix @ matrix.T)[pairs]
    return np.array([(overlap >= seen).mean(0), (overlap <= seen).mean(0)]), overlap.mean(0)


def tails_with_two_at_each_event(degrees):
    """The log10 upper and lower tails of the first two agents' overlap, in whole numbers.

    The other agents' links are dealt out freely, and inclusion and exclusion removes the events
    that get one agent twice. `twice[j]` counts the ways to pick j such couples of links.
    """
    (a, b, *others), twice = map(int, degrees), np.ones(1, object)
    for k in others:
        twice = np.convolve(
            twice, np.array([perm(k, 2 * j) // factorial(j) for j in range(k // 2 + 1)], object)
        )
    links, ways = sum(others), []
    n_events = (a + b + links) // 2
    for shared in range(min(a, b) + 1):
        without = n_events - (a + b - shared)
        dealt = sum(
            (-1) ** j * perm(without, j) * twice[j] * factorial(links - 2 * j)
            for j in range(min(without + 1, len(twice)))
        )
        chosen = comb(n_events - a, b - shared) * comb(a, shared)
        ways.append(chosen * dealt * 2 ** (n_events - without))
    ways = np.array(ways, object)
    sums = ways[::-1].cumsum()[::-1], ways.cumsum()
    return np.array([[log10(w) if w else -np.inf for w in s] for s in sums]) - log10(ways.sum())


def two_at_each_event(degrees, shared, seed=0):
    """A matrix with two agents at each event, in which the first two share so many."""
    left, rng = np.array(degrees), np.random.default_rng(seed)
    left[:2] -= shared
    events = [(0, 1)] * shared
    while left.any():
        first = left.argmax()
        open_to = [j for j in np.flatnonzero(left) if j != first and j + first != 1]
        second = max(rng.permutation(open_to), key=lambda j: left[j])
        events.append((first, second))
        left[[first, second]] -= 1
    return np.array([np.isin(range(len(left)), event) for event in events], int).T
