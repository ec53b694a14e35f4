import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from bilink import adjust_pvalues
from bilink.projection.corrections import StepUpHistogram

families = st.lists(st.floats(0, 1) | st.floats(0, 0.01) | st.just(0.02), min_size=1, max_size=60)


@given(families, st.sampled_from(["bh", "by"]))
def test_step_up_against_scipy(p, correction):
    wanted = false_discovery_control(p, method=correction)
    np.testing.assert_allclose(adjust_pvalues(p, correction), wanted, rtol=1e-12, atol=1e-300)


@given(families)
def test_holm_by_its_definition(p):
    kept = 0
    while kept < len(p) and sorted(p)[kept] * (len(p) - kept) <= 0.1:
        kept += 1
    assert (adjust_pvalues(p, "holm") <= 0.1).sum() == kept


@given(families, st.sampled_from(["bh", "by"]), st.sampled_from([0.02, 0.05, 0.5]))
def test_histogram_cutoff_covers_every_kept_test(p, correction, alpha):
    log10_p = np.log10(np.maximum(p, 1e-300))
    histogram = StepUpHistogram(len(p), max(sum(v <= alpha for v in p), 1), alpha, correction)
    cutoff = histogram.cutoff(histogram.count(log10_p[log10_p <= histogram.last_step + 1e-11]))
    assert (log10_p[false_discovery_control(p, method=correction) <= alpha] <= cutoff + 1e-11).all()


def test_tied_p_values():
    assert (adjust_pvalues([0.05] * 3 + [1] * 3, "bh") <= 0.12).sum() == 3


def test_bad_input():
    with pytest.raises(ValueError, match="between 0 and 1"):
        adjust_pvalues([np.nan])
    with pytest.raises(ValueError, match="'holm'"):
        adjust_pvalues([0.1], "fdr")
