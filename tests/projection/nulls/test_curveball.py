"""The null "fixed-degrees" when it is asked to sample."""

import numpy as np
import pytest
from fixed_checks import listed_tails
from known_answers import davis_pairs
from samples import blocks

import bilink
from bilink import Bipartite, pair_tests, project

NULL = "fixed-degrees"


def test_against_every_matrix_with_the_same_degrees():
    matrix = np.array([[1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [1, 0, 0, 1, 0]])
    wanted, means = listed_tails(matrix)
    tests = pair_tests(Bipartite.from_matrix(matrix), NULL, signed=True, draws=40_000)
    np.testing.assert_allclose(10**tests.log10_p, wanted, atol=0.01)
    np.testing.assert_allclose(tests.expected[0], means, atol=0.015)


@pytest.fixture(scope="module")
def davis_tails():
    return 10 ** pair_tests(bilink.datasets.davis(), NULL, signed=True, draws=100_000).log10_p


def test_davis_against_long_chains_of_checkerboard_swaps(davis_tails):
    matrix, n_chains = bilink.datasets.davis().matrix.toarray().astype(int), 10_000
    rng, start = np.random.default_rng(0), 18 * np.arange(n_chains)
    rows = np.tile(matrix @ 2 ** np.arange(14), n_chains)
    for _ in range(4000):
        i, j = start + rng.integers(18, size=(2, n_chains))
        mask = np.bitwise_xor(*(1 << rng.integers(14, size=(2, n_chains))))
        mask *= ((rows[i] ^ rows[j]) & mask == mask) & (np.bitwise_count(rows[i] & mask) == 1)
        rows[i] ^= mask
        rows[j] ^= mask
    rows, (first, second) = rows.reshape(-1, 18), np.triu_indices(18, 1)
    excess = np.bitwise_count(rows[:, first] & rows[:, second]) - (matrix @ matrix.T)[first, second]
    error = np.sqrt((davis_tails * (1 - davis_tails) + 1e-4) * (1 / n_chains + 1e-5))
    assert (abs(davis_tails - [(excess >= 0).mean(0), (excess <= 0).mean(0)]) < 4 * error).all()


def test_davis_against_backbone(davis_tails):
    """Pairs of equal degrees and overlap have one true p-value, which backbone's tables miss."""
    known = davis_pairs()
    for ours, tail in zip(davis_tails, ("upper", "lower"), strict=True):
        alike = known.assign(ours=ours).groupby(["low", "high", "overlap"])["ours"]
        least, most = known[f"fixed_{tail}_least"], known[f"fixed_{tail}_most"]
        assert alike.agg(np.ptp).max() < 0.008
        assert np.maximum(ours - least, most - ours).max() < (most - least).max() < 0.04


def test_p_values_are_never_zero():
    assert pair_tests(blocks(3, 40), NULL, draws=99).to_frame().p_value.min() == pytest.approx(0.01)


def test_one_seed_gives_one_result():
    data = bilink.datasets.davis()
    one, two, other = (
        pair_tests(data, NULL, draws=5000, seed=seed, n_jobs=n_jobs).log10_p
        for seed, n_jobs in ((1, 1), (1, 2), (2, 2))
    )
    assert (one == two).all() and (one != other).any()


def test_too_few_draws_say_how_many_are_needed():
    with pytest.raises(ValueError, match="draws=1499 at least"):
        project(blocks(3, 40), NULL, draws=1498)
    assert len(project(blocks(3, 40), NULL, draws=1499).edges) == 6
    with pytest.raises(ValueError, match="draws=1499 at least"):
        pair_tests(blocks(3, 40), NULL, draws=50).validate(correction="bh")
    assert len(project(blocks(3, 40), NULL, draws=300, correction="bh").edges) == 6
