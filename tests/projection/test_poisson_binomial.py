import numpy as np
import pytest
from scipy.stats import binom

from bilink.projection.bounds import near_mean, squared_score_limit, tail_above
from bilink.projection.poisson_binomial import log_tail


def log_masses(chances):
    """Convolution in logarithms, one trial at a time."""
    mass = np.array([0.0])
    with np.errstate(divide="ignore"):
        for p in chances:
            mass = np.logaddexp(
                np.r_[mass + np.log1p(-p), -np.inf], np.r_[-np.inf, mass + np.log(p)]
            )
    return mass


def trials(seed):
    """Chances from tiny to nearly certain, some exactly 0 or 1, and how often each occurs."""
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 2, 5, 30, 120])
    logits = rng.normal(rng.choice([-9, -3, 0, 3]), rng.choice([0.01, 1, 3, 9]), size)
    chances = 1 / (1 + np.exp(-logits))
    chances[rng.random(size) < 0.05] = rng.integers(2)
    return chances, rng.integers(1, rng.choice([2, 4, 14]), size)


@pytest.mark.parametrize("seed", range(60))
def test_both_tails_at_every_count(seed):
    chances, repeats = trials(seed)
    mass = log_masses(np.repeat(chances, repeats))
    tails = np.logaddexp.accumulate(mass[::-1])[::-1], np.logaddexp.accumulate(mass)
    for lower, wanted in enumerate(tails):
        found = [log_tail(chances.copy(), repeats * 1.0, y, bool(lower)) for y in range(len(mass))]
        np.testing.assert_allclose(found, wanted, rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize(("n", "p"), [(1_000_000, 0.3), (1_000_000, 1e-6), (20_000, 0.999)])
def test_many_trials(n, p):
    counts = np.minimum(n, n * p + np.array([-9, -1, 0, 1, 5, 25]) * (n * p * (1 - p)) ** 0.5)
    for y in counts.astype(int):
        found = log_tail(np.array([p]), np.array([n], float), y, False)
        assert found == pytest.approx(binom.logsf(y - 1, n, p), abs=1e-9)


def test_bounds_never_rule_out_a_tail_at_the_cutoff():
    n_useful = n_tails = 0
    for seed in range(300):
        p = np.repeat(*trials(seed))
        mean, variance = p.sum(), p @ (1 - p)
        if variance == 0:
            continue
        chance = p**2 @ (1 - p) / variance
        for y, tail in enumerate(np.logaddexp.accumulate(log_masses(p)[::-1])[::-1]):
            if -60 < tail < np.log(0.499):
                assert not tail_above(y - mean, variance, chance, tail)
                assert not near_mean(y - mean, mean, variance, squared_score_limit(tail, len(p)))
                n_useful += tail_above(y - mean, variance, chance, 1.5 * tail - 4)
                n_tails += 1
    assert n_useful > n_tails / 2
