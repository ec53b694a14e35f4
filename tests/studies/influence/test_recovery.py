import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bilink
from bilink.studies.influence import recovery

KARATE = nx.karate_club_graph()
MIXTURE = "hypergeometric-binomial"


@pytest.fixture(scope="module")
def study():
    return bilink.recovery_study(KARATE, 1000, progress=False)


@pytest.mark.parametrize(
    ("null", "reference"),
    [("mixture", 0.7705), ("per-type minimum", 0.7487), ("per-type mean", 0.7383)],
)
def test_auc_is_that_of_an_independent_implementation(study, null, reference):
    """Its figures are from 10,000 runs; 0.005 is about three standard errors of our 1,000."""
    assert study.auc.groupby("null")["auc"].mean()[null] == pytest.approx(reference, abs=0.005)


def test_f1_and_the_order_of_the_nulls_are_the_papers(study):
    f1 = study.summary.query("null == 'mixture' and metric == 'f1'")["mean"]
    assert [f1.max(), f1.min()] == pytest.approx([0.476, 0.057], abs=0.015)
    assert study.auc.groupby("null", sort=False)["auc"].mean().is_monotonic_decreasing
    assert "1,000 simulated runs" in repr(study)


@pytest.mark.parametrize(("null", "correction"), [(MIXTURE, "none"), ("hypergeometric", "bh")])
def test_one_run_is_scored_as_sets_and_ranks_would(null, correction):
    data = bilink.simulate(KARATE, seed=5).take(agents=np.random.default_rng(0).permutation(30))
    tests = bilink.pair_tests(data, null)
    result = bilink.score_recovery(tests, KARATE, alphas=[0.05, 1e-4], correction=correction)
    frame = tests.to_frame()
    true = np.array([KARATE.has_edge(*pair) for pair in frame[["source", "target"]].to_numpy()])
    p = frame["log10_p"].round(11)
    ranks = stats.mannwhitneyu(p[~true], p[true]).statistic
    assert result.auc == pytest.approx(ranks / true.sum() / (~true).sum())
    for point in result.roc[::40].itertuples():
        assert point.true_positive_rate == (p[true] <= point.log10_p).mean()
        assert point.false_positive_rate == (p[~true] <= point.log10_p).mean()

    def links(rows):
        return set(map(frozenset, rows[["source", "target"]].to_numpy()))

    for row in result.scores.itertuples():
        kept, truth = links(tests.validate(row.alpha, correction).edges), links(frame[true])
        outcomes = {"found": kept & truth, "false": kept - truth, "missed": truth - kept}
        for outcome, expected in outcomes.items():
            assert links(result.pairs(row.alpha).query(f"outcome == '{outcome}'")) == expected
            assert getattr(row, outcome) == len(expected)
        assert row.precision == len(kept & truth) / len(kept)
        assert row.recall == len(kept & truth) / len(truth)
        assert row.f1 == pytest.approx(stats.hmean([row.precision, row.recall]))
        assert row.accuracy == pytest.approx(1 - len(kept ^ truth) / len(frame))
    assert "simulated" in repr(result)


@pytest.mark.parametrize("null", recovery.PAPER_NULLS)
def test_a_run_of_the_study_can_be_repeated_alone(study, null):
    tests = bilink.pair_tests(bilink.simulate(KARATE, seed=(0, 7)), **recovery.PAPER_NULLS[null])
    alone, chosen = bilink.score_recovery(tests, KARATE), f"run == 7 and null == '{null}'"
    assert study.auc.query(chosen)["auc"].item() == alone.auc
    rows = study.scores.query(chosen).drop(columns=["run", "null"]).reset_index(drop=True)
    pd.testing.assert_frame_equal(rows, alone.scores)


def test_the_mean_curve_encloses_the_mean_auc(study):
    curve = study.roc.query("null == 'mixture'")
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    assert area == pytest.approx(study.auc.query("null == 'mixture'")["auc"].mean(), abs=0.002)


@pytest.mark.parametrize(("metric", "alpha"), [("f1", 0.01), ("precision", 1e-8)])
def test_comparisons_are_paired_t_tests(metric, alpha):
    study = bilink.recovery_study(KARATE, 30, alphas=[0.01, 1e-8], activity=(0, 0.9))
    wide = study.scores.query("alpha == @alpha").pivot(index="run", columns="null", values=metric)
    pair = wide[["mixture", "per-type minimum"]].dropna().to_numpy().T
    table = study.compare("mixture", "per-type minimum")
    row = table.query("metric == @metric and alpha == @alpha").iloc[0]
    assert [row.t, row.p_value] == pytest.approx(list(stats.ttest_rel(*pair)), nan_ok=True)
    assert row.runs == pair.shape[1]
    assert set(study.compare()["second"]) == set(study.nulls[1:])


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(recovery, "CELLS_FOR_THREADS", 0)
    one, many = (bilink.recovery_study(KARATE, 12, n_jobs=n, seed=2) for n in (1, 3))
    pd.testing.assert_frame_equal(one.scores, many.scores)


def test_any_null_can_be_scored():
    nulls = {"untyped": "bicm", "given": {"null": MIXTURE, "presence": "given"}, "m": "mixture"}
    study = bilink.recovery_study(KARATE, 10, nulls=nulls)
    auc = study.auc.groupby("null", sort=False)["auc"].mean()
    assert list(auc.index) == list(nulls)
    assert auc["untyped"] < 0.6 < 0.7 < auc["given"]  # who joins does not depend on the graph


def test_a_sweep_is_a_study_at_each_setting():
    sweep = bilink.recovery_sweep(KARATE, "copying", [0, (0.8, 1)], n_runs=20, nulls="mixture")
    auc = sweep.query("metric == 'auc'").set_index(["low", "high"])["mean"]
    alone = bilink.recovery_study(KARATE, 20, nulls="mixture", copying=(0.8, 1))
    assert auc[0, 0] == pytest.approx(0.5, abs=0.03)
    assert auc[0.8, 1] == pytest.approx(alone.auc["auc"].mean())
    whole = bilink.recovery_sweep(KARATE, "concentration", n_runs=1, nulls="mixture", types=4)
    assert whole["low"].unique().tolist() == [0.25, 0.4, 0.55, 0.7, 0.85]


def test_bad_input_is_refused():
    tests = bilink.pair_tests(bilink.simulate(KARATE), MIXTURE)
    with pytest.raises(TypeError, match="pair_tests"):
        bilink.score_recovery(tests.validate(), KARATE)
    for call, message in [
        (lambda: bilink.score_recovery(tests, nx.path_graph(30)), "no nodes 30, 31"),
        (lambda: bilink.score_recovery(tests, KARATE, alphas=[5]), "at most 1"),
        (lambda: bilink.recovery_study(nx.complete_graph(4)), "links 6 of 6"),
        (lambda: bilink.recovery_study(KARATE, nulls=["mixed"]), "must be one of"),
        (lambda: bilink.recovery_study(KARATE, nulls=[]), "at least one"),
        (lambda: bilink.recovery_study(KARATE, 10**8), "fewer runs"),
        (lambda: bilink.recovery_study(KARATE, 2, nulls="mixture").compare(), "several nulls"),
        (lambda: bilink.recovery_sweep(KARATE, "copying", copying=1), "being swept"),
        (lambda: bilink.recovery_sweep(KARATE, "copying", [(0, 0.5, 1)]), "ranges"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
