"""Answers about fitted models that do not go through the solver."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from bilink import Bipartite


def weighted(cells):
    return Bipartite.from_matrix(np.asarray(cells, dtype=float), kind="weighted")


def uneven_links(seed, most=8):
    """A small matrix so uneven that full, empty and forced cells are common."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, most + 1, 2)
    fitness = 2 * rng.normal(size=(n, 1)) + 2 * rng.normal(size=m)
    return (fitness + rng.logistic(size=(n, m)) > 0).astype(int)


def assert_same_totals(expected, observed):
    """Row and column sums agree to 1e-9, and exactly where they are zero."""
    for axis in 0, 1:
        sums = (np.asarray(cells).sum(axis=axis) for cells in (expected, observed))
        np.testing.assert_allclose(*sums, rtol=1e-9, atol=0)


def assert_model_meets(model):
    """The dense outputs meet whatever the model promises."""
    cells = model.data.matrix.toarray()
    assert model.residual <= 1e-9
    assert np.isfinite(model.log_likelihood) != model.exact
    for code, label in enumerate(model.types, 1):
        assert_same_totals(model.link_probabilities(label), cells == code)
    if model.name in ("bicm", "biecm", "fixed-degrees") or model.types:
        assert_same_totals(model.link_probabilities(), cells > 0)
    if model.data.kind == "weighted":
        assert_same_totals(model.expected_weights(), cells)
    if model.name in ("birg", "bipcm", "bipcm-events", "ecapm"):
        links = model.link_probabilities().to_numpy().sum()
        np.testing.assert_allclose(links, np.count_nonzero(cells), rtol=1e-9)


def assert_additive(values, tolerance=1e-7):
    """Each value is a term of its row plus one of its column."""
    np.testing.assert_allclose(values + values[0, 0], values[:, :1] + values[:1], atol=tolerance)


def can_be_positive(groups, observed):
    """Which variables are above zero in some non-negative solution, by linear programming.

    `groups` lists for each variable the sums that it counts towards; `observed` is one solution.
    """
    sums, n = {}, len(groups)
    entries = [(sums.setdefault(key, len(sums)), j) for j in range(n) for key in groups[j]]
    matrix = sparse.csr_array((np.ones(len(entries)), np.transpose(entries)))
    targets = matrix @ np.asarray(observed, float)
    # Totals may be scaled up at will, so every variable that can be positive can reach 1.
    best = linprog(
        np.r_[-np.ones(n), np.zeros(n + 1)],
        A_eq=sparse.hstack([matrix, matrix, -targets[:, None]]),
        b_eq=np.zeros(len(sums)),
        bounds=[(0, 1)] * n + [(0, None)] * (n + 1),
    )
    return best.x[:n] > 0.5


def possible_outcomes(codes, n_types, *, presence_given=False):
    """Agents x events x outcomes, no link first: what the counts of each type allow."""
    places = list(np.ndindex(*codes.shape, n_types + 1))
    groups = [[("cell", i, t), ("agent", i, k), ("event", t, k)] for i, t, k in places]
    if presence_given:
        for group, (i, t, k) in zip(groups, places, strict=True):
            group += [("absent", i, t)] * (k == 0)
    seen = [codes[i, t] == k for i, t, k in places]
    return can_be_positive(groups, seen).reshape(*codes.shape, -1)
