from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import bilink
from bilink import _tasks
from bilink._checks import TooLargeError
from bilink.projection.nulls import direct
from bilink.projection.saddlepoint import tail_scores

KARATE = nx.karate_club_graph()
OPPOSED = [("a1", "a2")]


def typed(codes, types=("a1", "a2", "a3")):
    return bilink.Bipartite(codes, *map(range, np.shape(codes)), "typed", types)


def independent(seed, shape, preferences=(0.9, 0.05, 0.05), activity=1):
    rng = np.random.default_rng(seed)
    return rng.choice([1, 2, 3], shape, p=preferences) * (rng.random(shape) < activity)


def follower(leader, seed, copying=0.7):
    own = independent(seed, len(leader), (0.4, 0.4, 0.2))
    return np.where(np.random.default_rng([seed, 1]).random(len(leader)) < copying, leader, own)


def links(data, null="direct", **options):
    edges = bilink.project(data, null, **options).edges
    return set(edges[["source", "target", "sign"]].itertuples(index=False, name=None))


def runs_with_a_link(samples, alpha):
    return sum(bool(links(data, opposing=[data.types[:2]], alpha=alpha)) for data in samples)


@pytest.mark.parametrize(("n", "p", "k"), [(200, 0.05, 25), (50, 0.5, 40), (1000, 0.002, 9)])
def test_saddlepoint_tails_are_close_to_the_binomial(n, p, k):
    weights = np.tile([[1.0], [0.0]], (1, 1, n))
    law = np.array([p, 1 - p])
    z, deviation = tail_scores(np.array([[k - n * p]]), weights, weights * 0, law)
    assert stats.norm.sf(z.item()) == pytest.approx(stats.binom.sf(k - 1, n, p), rel=0.05)
    assert deviation.item() == pytest.approx(stats.binom.std(n, p))


def test_saddlepoint_tails_do_not_undercut_an_enumeration():
    rng, n = np.random.default_rng(0), 9
    weights, chances = rng.normal(size=(3, n)), rng.dirichlet([2, 2, 2], n).T
    outcomes = np.array(list(product(range(3), repeat=n)))
    sums, mass = weights[outcomes, range(n)].sum(axis=1), chances[outcomes, range(n)].prod(axis=1)
    levels = np.sort(sums)[[-1, -10, -100, -1000]]
    z, _ = tail_scores(
        (levels - mass @ sums)[:, None], weights[None], chances[None], np.full(3, 1e-9)
    )
    ratio = stats.norm.sf(z.ravel()) / [mass[sums >= level].sum() for level in levels]
    assert ratio[0] == pytest.approx(1, abs=0.01)
    assert ((ratio > 0.99) & (ratio < 8)).all()


def test_unexplained_counts_are_those_of_separate_regressions(monkeypatch):
    monkeypatch.setattr(direct, "MOST_RIDGE", 1e-9)
    codes = bilink.simulate(nx.cycle_graph(6), 300, activity=(0.5, 1)).matrix.toarray()
    found = direct._regress(codes, np.eye(3)[None], 0)[0, 0, 1:]
    cells = codes[:, codes[0] > 0]
    chosen, present = cells[:, :, None] == [1, 2, 3], cells[:, :, None] > 0
    centred = (chosen - chosen.sum(axis=1, keepdims=True) / present.sum(axis=1)[:, None]) * present
    for j, count in enumerate(found, 1):
        rest = np.hstack(np.delete(centred, [0, j], axis=0))
        residual = centred[0] - rest @ np.linalg.lstsq(rest, centred[0], rcond=1e-9)[0]
        assert count == pytest.approx((residual * centred[j]).sum())


def test_friends_of_friends_are_not_linked():
    for n in (3, 6):
        data = bilink.simulate(nx.path_graph(n), 2000, activity=1, copying=0.8)
        assert links(data) == {(i, i + 1, 1) for i in range(n - 1)}
        assert (0, 2, 1) in links(data, "hypergeometric-binomial")


def test_it_beats_the_mixture_on_the_karate_club():
    study = bilink.recovery_study(
        KARATE, 30, nulls=["direct", "mixture"], n_events=1000, alphas=0.05, correction="bh"
    )
    means = study.scores.groupby("null").mean()
    assert means["f1"]["direct"] - means["f1"]["mixture"] >= 0.15
    assert means["precision"]["direct"] >= 0.9


def test_negative_links_are_direct_too():
    codes = bilink.simulate(nx.path_graph(6), 3000, activity=1, copying=0.8).matrix.toarray()
    codes[2:4] = np.array([0, 2, 1, 3])[codes[2:4]]
    positive = {(0, 1, 1), (2, 3, 1), (4, 5, 1)}
    assert links(typed(codes), opposing=OPPOSED) == positive | {(1, 2, -1), (3, 4, -1)}
    assert positive <= links(typed(codes))
    assert all(j - i == 1 for i, j, _ in links(typed(codes)))


def test_two_strangers_with_a_common_follower_do_not_look_opposed():
    codes = independent(0, (8, 5000), (0.4, 0.4, 0.2))
    codes[2] = np.where(np.arange(5000) % 2, follower(codes[0], 1, 0.9), follower(codes[1], 2, 0.9))
    assert links(typed(codes), opposing=OPPOSED) == {(0, 2, 1), (1, 2, 1)}


def test_a_link_shows_through_lopsided_events():
    mood = independent(0, 4000, (0.5, 0.3, 0.2))
    codes = np.array([follower(mood, seed) for seed in range(1, 13)])
    codes[1] = np.where(np.arange(4000) % 3, codes[1], codes[0])
    assert links(typed(codes), opposing=OPPOSED) == {(0, 1, 1)}


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (10, 200), "preferences": (0.4, 0.3, 0.3)},
        {"shape": (10, 200)},
        {"shape": (10, 800), "activity": np.geomspace(0.02, 0.5, 10)[:, None]},
    ],
)
def test_family_wise_error_on_independent_agents(options):
    assert runs_with_a_link((typed(independent(seed, **options)) for seed in range(60)), 0.05) <= 3


def test_family_wise_error_on_shuffled_ballots(seimas):
    votes = seimas.data
    autumn = votes.select(
        events="time < 2008-12-24", min_agents_per_event=71, min_events_per_agent=1
    )
    shuffles = (bilink.shuffle(autumn, seed=seed) for seed in range(4))
    log10_p = np.array([bilink.pair_tests(data, "direct").log10_p for data in shuffles])
    assert log10_p.min() > np.log10(0.05 / log10_p[0].size)
    assert (log10_p <= -3).mean() < 1.4e-3  # about 40 of these are expected, give or take 6
    assert links(autumn)
    codes = votes.matrix[:, :3000].toarray()
    rng, seated = np.random.default_rng(0), codes[np.count_nonzero(codes, axis=1) > 1000]
    for n_agents, kept in ((5, 1), (20, 0.08)):
        some = (rng.permutation(seated)[:n_agents] for _ in range(30))
        thinned = (typed(rows * (rng.random(rows.shape) < kept)) for rows in some)
        assert runs_with_a_link((bilink.shuffle(data) for data in thinned), 0.05) <= 1


def test_order_names_of_types_and_threads_change_nothing(monkeypatch):
    codes = bilink.simulate(nx.florentine_families_graph(), 500).matrix.toarray()
    expected = bilink.pair_tests(typed(codes), "direct", n_jobs=1)
    monkeypatch.setattr(direct, "CELLS_FOR_THREADS", 0)
    renamed = typed(np.array([0, 4, 1, 3])[codes[::-1, ::-1]], "wxyz")
    square = np.zeros((15, 15))
    square[np.triu_indices(15, 1)] = bilink.pair_tests(renamed, "direct", n_jobs=2).log10_p[0]
    assert square[::-1, ::-1].T[np.triu_indices(15, 1)] == pytest.approx(expected.log10_p[0])
    signed = bilink.pair_tests(typed(codes), "direct", opposing="any")
    assert signed.log10_p[0] == pytest.approx(expected.log10_p[0])
    pairwise = bilink.pair_tests(typed(codes), "hypergeometric-binomial")
    assert np.array_equal(expected.observed, pairwise.observed)


@pytest.mark.filterwarnings("error")
def test_twins_and_agents_with_nothing_to_explain():
    codes = independent(0, (12, 5000), (0.4, 0.4, 0.2))
    codes[1], codes[2], codes[3], codes[4:6, 10:] = codes[0], 0, 1, 0
    codes[5] = codes[4]
    frame = bilink.pair_tests(typed(codes), "direct").to_frame().set_index(["source", "target"])
    assert -3000 < frame["log10_p"][0, 1] < -400
    assert frame["p_value"][[(0, 2), (0, 3), (4, 5)]].tolist() == [1, 1, 1]
    assert np.isfinite(frame[["expected", "log10_p"]]).all(axis=None)
    assert links(typed(codes)) == {(0, 1, 1)}


def test_concurrent_calls_leave_blas_threads_as_they_were():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        first, second = _tasks.one_blas_thread(), _tasks.one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} <= {1}
        assert threadpool_info() == before


def test_it_says_that_it_is_asymptotic():
    network = bilink.project(bilink.simulate(KARATE, 300), "direct")
    assert "asymptotic" in repr(network)
    assert "asymptotic" in network.methods()


@pytest.mark.parametrize(
    ("codes", "error", "message"),
    [
        (independent(0, (2, 100)), ValueError, "needs 3"),
        (np.ones((4, 100), int), ValueError, "fewer than two"),
        (np.kron(np.eye(3, dtype=int), [1, 2] * 40), ValueError, "No two agents"),
        (independent(0, (5, 29)), ValueError, "joined 29 events and needs 30"),
        (independent(0, (40, 70)), ValueError, "joined 70 events and needs 78"),
        (independent(0, (40, 1000), activity=0.02), ValueError, "too short or sparse"),
        (independent(0, (1001, 10)), TooLargeError, "at most 1,000 agents"),
        (independent(0, (600, 2000)), TooLargeError, "operations"),
    ],
)
def test_data_that_cannot_support_it_are_refused(codes, error, message):
    with pytest.raises(error, match=message):
        bilink.project(typed(codes), "direct")
