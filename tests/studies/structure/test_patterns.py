from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_checks import uneven_links, weighted
from scipy.linalg import block_diag

import bilink
from bilink import Bipartite, fit, motif_counts, motifs, nodf, structure, structure_over_time


def pair_scores(cells):
    return [
        100 * (a @ b) / min(a.sum(), b.sum())
        if 0 < min(a.sum(), b.sum()) < max(a.sum(), b.sum())
        else 0
        for a, b in combinations(cells, 2)
    ]


def shared_neighbours(cells):
    return [sum(a @ b for a, b in combinations(layer, 2)) for layer in (cells, cells.T)]


def test_davis_nodf_matches_vegan():
    values = [nodf(bilink.datasets.davis(), layer) for layer in ("both", "agents", "events")]
    assert values == pytest.approx([48.5811865729898, 48.2057267351385, 49.2124542124542], 1e-13)


@given(st.integers(0, 10**6))
def test_nodf_and_motifs_follow_their_definitions_in_any_order(seed):
    cells, rng = uneven_links(seed, 12), np.random.default_rng(seed)
    data = weighted(3 * cells).take(*map(rng.permutation, cells.shape))
    agents, events = pair_scores(cells), pair_scores(cells.T)
    for layer, scores in ("agents", agents), ("events", events), ("both", agents + events):
        assert nodf(data, layer) == pytest.approx(np.mean(scores or 0))
    assert motif_counts(data).tolist() == shared_neighbours(cells)


@pytest.mark.parametrize("name", ["birg", "bipcm", "bicm", "biwcm"])
def test_moments_against_every_matrix(name):
    observed = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0]])
    model = fit(Bipartite.from_matrix(observed), name)
    matrices = np.reshape(list(product((0, 1), repeat=9)), (-1, 3, 3))
    p = model.link_probabilities().to_numpy()
    chances = np.where(matrices, p, 1 - p).prod(axis=(1, 2))

    counts = np.array([shared_neighbours(cells) for cells in matrices])
    mean = chances @ counts
    std = np.sqrt(chances @ (counts - mean) ** 2)
    seen = shared_neighbours(observed)
    np.testing.assert_allclose(motifs(model).T, [seen, mean, std, (seen - mean) / std], atol=1e-12)

    values = np.array([np.mean(pair_scores(cells) + pair_scores(cells.T)) for cells in matrices])
    result = bilink.nestedness(model, draws=1000)
    assert result.expected == pytest.approx(chances @ values, abs=4 * result.std / 1000**0.5)
    tails = chances @ (values > result.observed - 1e-9), chances @ (values < result.observed + 1e-9)
    wanted = tails if name == "birg" else (np.nan, np.nan)
    assert (result.p_value, result.p_lower) == pytest.approx(wanted, abs=0.06, nan_ok=True)


def test_degrees_explain_a_perfectly_nested_matrix():
    data = Bipartite.from_matrix(np.tril(np.ones((12, 12))))
    assert bilink.nestedness(fit(data, "birg"), draws=49).p_value == 1 / 50
    table = structure(fit(data, "fixed-degrees"), draws=49)
    assert table.loc["nodf", ["observed", "std", "p_value"]].tolist() == [100, 0, 1]
    assert table["z_score"].isna().all()


def test_the_table_joins_the_single_studies_and_gives_motifs_no_p_value():
    model = fit(bilink.datasets.davis(), "bicm")
    table = structure(model, {"links": lambda data: data.n_links}, draws=30, seed=4)
    assert table.at["nodf", "z_score"] == bilink.nestedness(model, 30, seed=4).z_score
    assert table["p_value"].isna().tolist() == [True, True, True, False]
    pd.testing.assert_frame_equal(table.iloc[1:3, :4], motifs(model))
    with pytest.raises(ValueError, match="already has 'nodf'"):
        structure(model, {"nodf": len})


def test_each_period_gets_its_own_fit_without_the_nodes_of_others():
    davis = bilink.datasets.davis()
    padded = Bipartite.from_matrix(np.pad(davis.matrix.toarray(), (0, 5)))
    table = structure_over_time({1936: padded, 1935: davis.T}, draws=20)
    assert table["period"].unique().tolist() == [1936, 1935]
    for period, data in (1936, davis), (1935, davis.T):
        rows = table[table["period"] == period].drop(columns="period").set_index("statistic")
        assert rows.pop("model").tolist() == ["fixed-degrees", "bicm", "bicm"]
        exact, soft = (structure(fit(data, name), draws=20) for name in ("fixed-degrees", "bicm"))
        pd.testing.assert_frame_equal(rows, pd.concat([exact[:1], soft[1:]]))
    with pytest.raises(ValueError, match=r"In 2001: .*unit="):
        structure_over_time({2001: weighted([[0.5]])}, "biwcm")


def weighted_scores(cells):
    pairs = (sorted(pair, key=np.count_nonzero) for pair in combinations(cells, 2))
    return [
        100 * np.mean(busy[quiet > 0] > quiet[quiet > 0])
        if 0 < np.count_nonzero(quiet) < np.count_nonzero(busy)
        else 0
        for quiet, busy in pairs
    ]


@given(st.integers(0, 10**6))
def test_weighted_nodf_follows_its_definition(seed):
    links = uneven_links(seed, 12)
    cells = links * np.random.default_rng(seed).integers(1, 5, links.shape) / 4
    agents, events = weighted_scores(cells), weighted_scores(cells.T)
    for layer, scores in ("agents", agents), ("events", events), ("both", agents + events):
        assert nodf(weighted(cells), layer, weighted=True) == pytest.approx(np.mean(scores or 0))


def test_weighted_nodf_needs_weights():
    with pytest.raises(ValueError, match="fixed-totals"):
        bilink.nestedness(fit(weighted([[2, 1], [1, 0]]), "fixed-degrees"), weighted=True)


@pytest.mark.parametrize(("shape", "density"), [((20, 30), 0.4), ((6, 200), 0.5), ((30, 30), 0.95)])
def test_data_with_no_structure_are_called_neither_nested_nor_the_opposite(shape, density):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(60):
        data = Bipartite.from_matrix(rng.random(shape) < density)
        result = bilink.nestedness(fit(data, "fixed-degrees"), draws=39, seed=seed)
        p_values.append((result.p_value, result.p_lower))
    assert (np.mean(np.array(p_values) <= 0.1, axis=0) < 0.22).all()
    assert (abs(np.mean(p_values, axis=0) - 0.52) < 0.13).all()

    soft = fit(data, "bicm")
    for statistic in nodf, partial(nodf, layer="agents"):
        result = bilink.ensemble(soft, statistic, draws=9)
        assert np.isnan([result.p_value, result.p_lower]).all()
        assert "fixed-degrees" in repr(result) and "z =" not in repr(result)


def test_fixed_degrees_find_both_more_and_less_nestedness_than_the_degrees_give():
    nested = Bipartite.from_matrix(np.kron(np.eye(3), np.tril(np.ones((8, 8)))))
    apart = Bipartite.from_matrix(block_diag(*(np.ones((k, k)) for k in (3, 5, 8))))
    assert bilink.nestedness(fit(nested, "fixed-degrees"), 99).p_value < 0.05
    assert bilink.nestedness(fit(apart, "fixed-degrees"), 99).p_lower < 0.05


def test_a_model_of_weights_adds_weighted_nodf_and_samples_its_motifs():
    data = weighted([[2, 1, 0], [0, 0, 1]])
    table = structure(fit(data, "fixed-totals"), draws=2000)
    assert table.index.tolist() == ["nodf", "weighted_nodf", "v_motifs", "lambda_motifs"]
    # The second agent's one unit is one of the first event's two, half the time.
    wanted = [0.5, 0.5]
    assert table.loc["v_motifs", ["expected", "std"]].tolist() == pytest.approx(wanted, abs=0.04)
