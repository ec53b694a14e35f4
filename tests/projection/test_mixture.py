from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_answers import mixture_tails
from scipy.stats import binom, hypergeom

from bilink import overlap_pvalue


def test_reference_tails():
    rows = mixture_tails()
    found = overlap_pvalue(rows.observed, rows.n_events, rows.n_i, rows.n_j, rows.p, log10=True)
    np.testing.assert_allclose(found, rows.log10_p, rtol=0, atol=1e-9)


def test_worked_examples_of_the_paper():
    found = overlap_pvalue(
        [2, 2, 19, 17], 100, [3, 40, 40, 40], [4, 30, 30, 30], [1, 118 / 300, 182 / 300, 32 / 75]
    )
    np.testing.assert_allclose(found, [3.587e-3, 0.9667, 6.482e-7, 1.702e-7], rtol=3e-4)


@given(st.data())
def test_against_rational_arithmetic(data):
    n = data.draw(st.integers(1, 40))
    a, b = data.draw(st.integers(0, n)), data.draw(st.integers(0, n))
    p = Fraction(data.draw(st.integers(0, 16)), 16)
    mass = [
        sum(
            Fraction(comb(a, x) * comb(n - a, b - x), comb(n, b))
            * (comb(x, y) * p**y * (1 - p) ** (x - y))
            for x in range(y, b + 1)
        )
        for y in range(n + 2)
    ]
    exact = [float(sum(mass[y:])) for y in range(n + 2)]
    np.testing.assert_allclose(overlap_pvalue(range(n + 2), n, a, b, float(p)), exact, rtol=1e-11)


def test_special_cases_at_size():
    counts = np.arange(0, 6000, 97)
    np.testing.assert_allclose(
        overlap_pvalue(counts, 100_000, 20_000, 25_000),
        hypergeom.sf(counts - 1, 100_000, 20_000, 25_000),
        rtol=1e-8,
    )
    np.testing.assert_allclose(
        overlap_pvalue(counts, 10_000, 10_000, 10_000, 0.5),
        binom.sf(counts - 1, 10_000, 0.5),
        rtol=1e-9,
    )


def test_shapes():
    assert isinstance(overlap_pvalue(1, 5, 2, 2), float)
    assert overlap_pvalue([[1], [2]], 9, [2, 3, 4], 3).shape == (2, 3)
    assert overlap_pvalue([], 9, 2, 3).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.5, 9, 2, 2), "observed must hold whole"),
        ((1, 9, -2, 2), "n_i must hold whole"),
        ((1, np.nan, 2, 2), "n_events must hold whole"),
        ((1, 1e12, 2, 2), "10,000,000"),
        ((1, 9, 10, 2), "cannot exceed"),
        ((1, 9, 2, 2, 1.1), "between 0 and 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        overlap_pvalue(*arguments)
