import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_checks import (
    assert_additive,
    assert_model_meets,
    can_be_positive,
    possible_outcomes,
    uneven_links,
    weighted,
)
from scipy import special, stats

from bilink import fit, reconstruct

SMALL = np.array([[5, 0, 3, 1], [0, 2, 4, 1], [1, 3, 0, 2]])
WHOLE = ["biwcm", "biecm", "mecapm"]
WEIGHTED = [*WHOLE, "biwcm-continuous", "ecapm"]
RNG = np.random.default_rng(0)
COUNTS = RNG.geometric(0.2, (8, 12)) * (RNG.random((8, 12)) < 0.6)


def link_and_mean(model):
    return model.link_probabilities().to_numpy(), model.expected_weights().to_numpy()


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize("scale", [1, 1e3, 1e6, 1e9, 1e12, 1e18])
def test_strengths_are_met_at_any_scale(name, scale):
    assert_model_meets(fit(weighted(SMALL * scale), name))


@pytest.mark.parametrize("name", ["biwcm-continuous", "ecapm"])
@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e200])
def test_continuous_models_do_not_depend_on_the_unit(name, scale):
    link, mean = link_and_mean(fit(weighted(SMALL), name))
    scaled_link, scaled_mean = link_and_mean(fit(weighted(SMALL * scale), name))
    np.testing.assert_allclose([scaled_link, scaled_mean / scale], [link, mean], rtol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0.3, 2, 5]), st.sampled_from([0.1, 1, 1e9]))
def test_wild_weights_converge(seed, sigma, scale):
    links, rng = uneven_links(seed, 25), np.random.default_rng(seed)
    n, m = links.shape
    sizes = rng.lognormal(0, sigma, (n, 1)) * rng.lognormal(0, sigma, m)
    data = weighted(np.ceil(scale * sizes * rng.lognormal(0, sigma, (n, m))) * links)
    for name in WEIGHTED:
        model = fit(data, name)
        assert_model_meets(model)
        assert np.isfinite(model.cell_pvalues()["log10_p"]).all()


def test_biecm_with_cells_that_dwarf_their_row_and_column():
    assert_model_meets(fit(weighted([[0, 4.3e15, 0], [0, 369_793, 170_639_861]]), "biecm"))


def test_models_have_the_maximum_entropy_form():
    data = weighted(COUNTS)
    assert_additive(np.log(link_and_mean(fit(data, "biwcm"))[0]))
    assert_additive(1 / link_and_mean(fit(data, "biwcm-continuous"))[1])
    link, mean = link_and_mean(fit(data, "biecm"))
    a = 1 - link / mean
    assert_additive(np.log(a))
    assert_additive(special.logit(link) + np.log((1 - a) / a))


def test_capm_models_follow_their_formulas():
    capm = np.outer(COUNTS.sum(1), COUNTS.sum(0)) / COUNTS.sum()
    link, mean = link_and_mean(fit(weighted(COUNTS), "mecapm"))
    np.testing.assert_allclose([link, mean], [capm / (1 + capm), capm])

    model = fit(weighted(COUNTS), "ecapm")
    link, mean = link_and_mean(model)
    z = link / (1 - link) / capm
    np.testing.assert_allclose(z, z[0, 0])
    np.testing.assert_allclose([mean, model.variances()], [capm, capm**2 * (1 - link) / link])
    assert link.sum() == pytest.approx(np.count_nonzero(COUNTS), rel=1e-10)
    assert model.log_likelihood == pytest.approx(stats.bernoulli.logpmf(COUNTS > 0, link).sum())
    np.testing.assert_allclose(model.cell_pvalues()["p_value"], link[COUNTS > 0])


@pytest.mark.parametrize("name", WHOLE)
def test_whole_number_laws_against_summed_series(name):
    model = fit(weighted(COUNTS), name)
    link, mean = link_and_mean(model)
    weights = np.arange(2000)[:, None, None]
    law = np.where(weights == 0, 1 - link, link * stats.geom.pmf(weights, link / mean))
    if name != "biecm":
        np.testing.assert_allclose(law, link**weights * (1 - link), atol=1e-15)
    np.testing.assert_allclose(model.variances(), (law * (weights - mean) ** 2).sum(axis=0))
    assert model.log_likelihood == pytest.approx(np.log(law[weights == COUNTS]).sum())
    tails = (law * (weights >= COUNTS)).sum(axis=0)
    np.testing.assert_allclose(model.cell_pvalues()["p_value"], tails[COUNTS > 0])


def test_continuous_law_is_exponential():
    model = fit(weighted(COUNTS / 7), "biwcm-continuous")
    law = stats.expon(scale=model.expected_weights())
    np.testing.assert_allclose(model.variances(), law.var())
    assert model.log_likelihood == pytest.approx(law.logpdf(COUNTS / 7).sum())
    np.testing.assert_allclose(model.cell_pvalues()["p_value"], law.sf(COUNTS / 7)[COUNTS > 0])


@pytest.mark.parametrize("name", ["biwcm", "biwcm-continuous", "mecapm"])
def test_cell_log10_stays_right_where_p_underflows(name):
    cells = fit(weighted(1e12 * np.eye(1000)), name).cell_pvalues()
    assert (cells["p_value"] == 0).all()
    np.testing.assert_allclose(cells["log10_p"], -1000 / np.log(10), rtol=1e-8)


@given(st.integers(0, 10**6))
def test_biecm_boundary_is_that_of_linear_programmes(seed):
    links = uneven_links(seed)
    cells = links * np.random.default_rng(seed).choice([1, 1, 1, 2, 9], links.shape)
    model = fit(weighted(cells), "biecm")
    (link, mean), possible = link_and_mean(model), possible_outcomes(links, 1)
    assert_model_meets(model)
    assert np.array_equal(np.stack([link < 1, link > 0], axis=-1), possible)
    places = np.argwhere(possible[..., 1])
    if len(places):
        groups = [[("agent", i), ("event", t)] for i, t in places]
        can_exceed = can_be_positive(groups, (cells - links)[possible[..., 1]])
        assert np.array_equal((mean > link)[possible[..., 1]], can_exceed)


def test_biecm_of_unit_weights_is_the_bicm():
    data = weighted(COUNTS).binary()
    enhanced, plain = fit(data, "biecm"), fit(data, "bicm")
    np.testing.assert_allclose(enhanced.expected_weights(), plain.link_probabilities(), rtol=1e-9)
    assert enhanced.log_likelihood == pytest.approx(plain.log_likelihood)


@pytest.mark.parametrize("name", WHOLE)
def test_fractions_need_a_unit(name):
    with pytest.raises(ValueError, match=r"unit=.*biwcm-continuous"):
        fit(weighted([[0.001, 0.1], [0.05, 0]]), name)
    plain, scaled = fit(weighted(SMALL), name), fit(weighted(SMALL * 0.0101), name, unit=0.01)
    np.testing.assert_allclose(scaled.data.matrix.toarray(), SMALL * 0.01)
    np.testing.assert_allclose(scaled.expected_weights(), plain.expected_weights() * 0.01)
    np.testing.assert_allclose(scaled.variances(), plain.variances() * 1e-4)
    np.testing.assert_allclose(scaled.sample().to_matrix(), plain.sample().to_matrix() * 0.01)
    np.testing.assert_allclose(
        scaled.cell_pvalues().iloc[:, 2:], plain.cell_pvalues().iloc[:, 2:] * [0.01, 0.01, 1, 1]
    )
    assert scaled.log_likelihood == plain.log_likelihood


def test_links_lost_to_rounding_are_reported():
    assert "3 of 9 links rounded to zero" in repr(fit(weighted(SMALL), "biwcm", unit=3))
    with pytest.raises(ValueError, match="Every weight rounds to zero"):
        fit(weighted(SMALL), "biwcm", unit=100)


@pytest.mark.parametrize("name", ["biwcm", "biwcm-continuous", "mecapm", "ecapm"])
def test_totals_alone_give_the_same_model(name):
    options = {"n_links": 9} if name == "ecapm" else {}
    rebuilt = reconstruct(SMALL.sum(1), SMALL.sum(0), model=name, **options)
    fitted = fit(weighted(SMALL), name)
    np.testing.assert_allclose(link_and_mean(rebuilt), link_and_mean(fitted))
    np.testing.assert_allclose(rebuilt.aic, np.nan if "capm" in name else fitted.aic)


def test_ecapm_with_every_possible_link():
    model = reconstruct([3, 0, 1], [2, 2], n_links=4)
    assert model.link_probabilities().to_numpy().tolist() == [[1, 1], [0, 0], [1, 1]]
    assert model.sample().matrix.toarray().tolist() == [[1.5, 1.5], [0, 0], [0.5, 0.5]]
