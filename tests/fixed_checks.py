"""Answers about matrices with fixed degrees, by listing every one of them."""

from itertools import combinations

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
