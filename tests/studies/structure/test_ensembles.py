import numpy as np
import pytest
from scipy import stats

import bilink
from bilink import Bipartite, ensemble, fit

DAVIS = bilink.datasets.davis()


def links(data):
    return data.n_links


def test_links_under_the_random_graph_are_binomial():
    result, law = ensemble(fit(DAVIS, "birg"), links, draws=2000), stats.binom(252, 89 / 252)
    assert (result.observed, len(result.values)) == (89, 2000)
    assert result.expected == pytest.approx(89, abs=4 * law.std() / 2000**0.5)
    assert result.std == pytest.approx(law.std(), rel=0.06)
    assert (result.p_value, result.p_lower) == pytest.approx((law.sf(88), law.cdf(89)), abs=0.04)
    assert repr(result).startswith("links under 'birg', 2,000 samples")


def test_p_values_are_never_zero():
    result = ensemble(fit(DAVIS, "bicm"), lambda data: not data.simulated, draws=99)
    assert (result.p_value, result.p_lower) == (0.01, 1)


def test_values_depend_on_the_seed_alone():
    model = fit(DAVIS, "bicm")
    values = ensemble(model, links, 120, n_jobs=1).values
    assert np.array_equal(ensemble(model, links, 130, n_jobs=2).values[:120], values)
    assert not np.array_equal(ensemble(model, links, 120, seed=1).values, values)


def test_a_reconstruction_has_samples_but_nothing_observed():
    model = bilink.reconstruct([5, 3], [4, 4], n_links=3)
    result = ensemble(model, lambda data: data.matrix.sum(), draws=500)
    assert result.expected == pytest.approx(8, abs=4 * result.std / 500**0.5)
    assert np.isnan([result.observed, result.z_score, result.p_value]).all()
    assert "observed" not in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": Bipartite.from_matrix([[1]])}, "bilink.fit"),
        ({"draws": 1}, "at least 2"),
        ({"statistic": "nodf"}, "must be a function"),
        ({"statistic": lambda data: data.shape}, "one number, not tuple"),
        ({"statistic": lambda data: np.nan}, "must be finite"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ensemble(**{"model": fit(DAVIS, "bicm"), "statistic": links} | arguments)
