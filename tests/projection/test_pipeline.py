import numpy as np
import pandas as pd
import pytest
from samples import YES_NO, blocks, two_camps, typed

import bilink
from bilink import Bipartite, adjust_pvalues, pair_tests, project
from bilink.projection import family, validation
from bilink.projection.tiles import Tile

MIXTURE = "hypergeometric-binomial"
QUESTIONS = [
    (MIXTURE, {"opposing": YES_NO}),
    (MIXTURE, {"opposing": "any", "presence": "given"}),
    (MIXTURE, {"opposing": YES_NO, "strata": 2}),
    *(("hypergeometric", {"opposing": YES_NO, "combine": c}) for c in ("min", "mean", "max")),
    ("typed-bicm", {"opposing": YES_NO}),
    ("typed-bicm-present", {"opposing": YES_NO}),
    *((null, {"signed": True}) for null in ("hypergeometric", "birg", "bipcm-events", "bicm")),
]


@pytest.mark.parametrize(("null", "options"), QUESTIONS)
@pytest.mark.parametrize("correction", bilink.CORRECTIONS)
def test_screened_tiles_keep_what_the_whole_family_keeps(null, options, correction, monkeypatch):
    codes = two_camps(7, 40, 200)
    data = Bipartite.from_matrix(codes == 1) if "signed" in options else typed(codes)
    tests = pair_tests(data, null, **options)
    table = tests.to_frame()
    table["p_adjusted"] = adjust_pvalues(table.p_value, correction)
    monkeypatch.setattr(family, "MAX_TILE_PAIRS", 97)
    monkeypatch.setattr(validation, "PROVISIONAL_RANK", 20)
    for alpha in (1e-4, 0.05, 0.7):
        kept = table[table.p_adjusted <= alpha].sort_values("log10_p", kind="stable")
        wanted = kept.assign(ambivalent=kept.duplicated(["source", "target"], keep=False))
        wanted = wanted.drop_duplicates(["source", "target"]).sort_values(["source", "target"])
        found = project(data, null, **options, alpha=alpha, correction=correction, n_jobs=1).edges
        pd.testing.assert_frame_equal(
            found[list(wanted)], wanted.reset_index(drop=True), rtol=1e-12, atol=0
        )
        pd.testing.assert_frame_equal(
            found, tests.validate(alpha, correction).edges, check_exact=True
        )
    assert len(found)


def test_holm_when_most_tests_are_kept():
    matrix = np.random.default_rng(0).random((12, 60)) < np.repeat([0.93, 0.1], 30)
    tests = pair_tests(Bipartite.from_matrix(matrix), "hypergeometric")
    assert len(tests.validate(1e-6, "holm").edges) == sum(
        adjust_pvalues(10 ** tests.log10_p[0], "holm") <= 1e-6
    )
    assert (
        len(tests.validate(1e-3, "holm").edges)
        == sum(adjust_pvalues(10 ** tests.log10_p[0], "holm") <= 1e-3)
        > 33
    )


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(family, "MAX_TILE_PAIRS", 200)
    data = Bipartite.from_matrix(two_camps(1, 120, 30) == 1)
    one, two = (pair_tests(data, "bicm", n_jobs=n).to_frame() for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize("size", [1, 4, 13, 100])
def test_tiles_cover_each_pair_once(size):
    tiles = [Tile.spanning(start, min(start + size, 55), 11) for start in range(0, 55, size)]
    pairs = [(i, j) for tile in tiles for i, a, b in tile.runs for j in range(a, b)]
    assert pairs == list(zip(*np.triu_indices(11, 1), strict=True))


def test_a_p_value_equal_to_alpha_is_kept():
    data = Bipartite.from_matrix(np.eye(1, 20).repeat(2, axis=0))
    assert project(data, "hypergeometric", alpha=0.05).edges.p_adjusted.tolist() == pytest.approx(
        [0.05]
    )


def test_labels_and_order_are_kept():
    frame = pd.DataFrame(blocks(2, 30).matrix.toarray(), index=["z", "007", "NA", "a"])
    edges = project(Bipartite.from_matrix(frame), "hypergeometric").edges
    assert edges[["source", "target"]].to_numpy().tolist() == [["z", "007"], ["NA", "a"]]


def test_results_do_not_change():
    tests = pair_tests(blocks(3, 8), "hypergeometric")
    loose, strict = tests.validate(0.01), tests.validate(1e-6)
    edges = loose.edges
    edges["sign"] = 0
    assert (loose.edges.sign.sum(), len(strict.edges)) == (6, 0)
    with pytest.raises(ValueError, match="read-only"):
        tests.log10_p[0, 0] = 0


@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (3, 2)])
@pytest.mark.parametrize("fill", [0, 1])
@pytest.mark.parametrize("null", ["hypergeometric", MIXTURE, "birg", "bicm"])
def test_data_with_nothing_to_find(shape, fill, null):
    data = Bipartite.from_matrix(np.full(shape, fill))
    net = project(data, null, signed=True, correction="bh")
    assert net.edges.empty and len(net.nodes) == shape[0] and net.balance().triangles == 0
    assert (pair_tests(data, null, signed=True).to_frame().p_value == 1).all()


@pytest.mark.parametrize(
    ("null", "options", "message"),
    [
        (None, {}, "null='peers-present' for votes"),
        ("sdsm", {}, "null must be one of"),
        ("bicm", {}, r"data.binary\(\)"),
        (MIXTURE, {"signed": True}, "opposing="),
        (MIXTURE, {"opposing": [("yes", "nay")]}, "'abstain'"),
        (MIXTURE, {"opposing": ("yes", "no")}, "list of pairs"),
        (MIXTURE, {"opposing": "all"}, "list of pairs"),
        (MIXTURE, {"opposing": [("yes", "YES")]}, "oppose itself"),
        (MIXTURE, {"combine": "min"}, "'preferences', 'presence', 'strata'"),
        (MIXTURE, {"strata": 0}, "strata.*must be a whole number"),
        (MIXTURE, {"alpha": 5}, "alpha must"),
        (MIXTURE, {"correction": "fdr"}, "'bh'"),
    ],
)
def test_bad_questions(null, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        project(typed(two_camps(0)), null, **options)


def test_wrong_kinds_of_data():
    with pytest.raises(ValueError, match=r"rca\(\).*binary\(\)"):
        project(Bipartite.from_matrix([[2.5, 1], [0, 3]], "weighted"), "bicm")
    with pytest.raises(ValueError, match="signed=True"):
        project(blocks(2, 3), "bicm", opposing="any")
    with pytest.raises(TypeError, match="from_matrix"):
        project(np.eye(3), "bicm")


def test_what_would_not_fit_is_refused(monkeypatch):
    data = Bipartite.from_matrix(np.ones((30_000, 1)))
    with pytest.raises(ValueError, match=r"9 GB; the limit is 2 GB.*bilink.project"):
        pair_tests(data, "hypergeometric")
    data = blocks(20, 40)
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "1e-5")
    with pytest.raises(ValueError, match="links found so far"):
        project(data, "hypergeometric")
