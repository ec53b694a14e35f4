import numpy as np
import pandas as pd
import pytest
from samples import YES_NO, blocks, two_camps, typed

from bilink import pair_detail, pair_from_table, pair_tests

LABELS = ["a1", "a2", "a3", "none"]
TABLE = pd.DataFrame([[2, 0, 1, 1], [1, 0, 12, 7], [0, 5, 0, 11], [0, 2, 7, 51]], LABELS, LABELS)


def test_worked_example_of_the_paper():
    data = pair_from_table(TABLE)
    detail = pair_detail(data, "i", "j", "hypergeometric-binomial", opposing=[("a2", "a3")])
    assert (detail.table.to_numpy() == TABLE.to_numpy()).all()
    assert detail.tests.observed.tolist() == [2, 17]
    np.testing.assert_allclose(detail.tests.p_value, [0.9667, 1.702e-7], rtol=3e-4)


@pytest.mark.parametrize(
    "null", ["hypergeometric-binomial", "typed-bicm", "hypergeometric", "bicm"]
)
def test_the_distribution_has_the_mean_and_tail_of_the_test(null):
    data, signs = typed(two_camps(2, 9)), {"opposing": YES_NO}
    if null in ("hypergeometric", "bicm"):
        data, signs = data.binary(), {"signed": True}
    detail = pair_detail(data, 5, 2, null, **signs)
    tests = pair_tests(data, null, **signs)
    pd.testing.assert_frame_equal(tests.detail(5, 2).distribution, detail.distribution)
    whole = tests.to_frame().query("source == 2 and target == 5")
    assert detail.tests.log10_p.tolist() == whole.log10_p.tolist()
    for test in detail.tests.itertuples():
        law = detail.distribution.query(f"sign == {test.sign}")
        side = -1 if test.sign < 0 and "signed" in signs else 1
        assert law.overlap @ law.probability == pytest.approx(test.expected)
        tail = law.probability[side * law.overlap >= side * test.observed].sum()
        assert tail == pytest.approx(test.p_value)


def test_a_combined_test_has_no_single_distribution():
    assert pair_detail(pair_from_table(TABLE), "i", "j", "hypergeometric").distribution.empty


def test_bad_input():
    with pytest.raises(ValueError, match="two different agents"):
        pair_detail(blocks(2, 2), 0, "nobody", "hypergeometric")
    with pytest.raises(ValueError, match="whole numbers"):
        pair_from_table(-TABLE)
