"""Small seeded inputs that several test files use."""

import numpy as np

from bilink import Bipartite

YES_NO = [("yes", "no")]


def blocks(rows, columns):
    """Two groups of agents with no event in common."""
    return Bipartite.from_matrix(np.kron(np.eye(2), np.ones((rows, columns))))


def typed(codes, types=("yes", "no", "abstain")):
    codes = np.asarray(codes, dtype=np.int8)
    return Bipartite(codes, range(codes.shape[0]), range(codes.shape[1]), "typed", types)


def two_camps(seed, n_agents=24, n_events=80, activity=(0.1, 0.95)):
    """Codes 0..3 of agents who follow one of two opposed lines to differing degrees."""
    rng = np.random.default_rng(seed)
    shape = n_agents, n_events
    line = 1 + (rng.integers(2, size=n_events) + np.arange(n_agents)[:, None]) % 2
    own = 1 + (
        rng.random((*shape, 1)) > rng.dirichlet([2, 2, 1], n_agents).cumsum(1)[:, None, :2]
    ).sum(2)
    codes = np.where(rng.random(shape) < rng.random((n_agents, 1)), line, own)
    season = rng.random((2, n_events))[np.arange(n_agents) % 3 // 2] + 0.5
    return codes * (rng.random(shape) < season * rng.uniform(*activity, (n_agents, 1)))
