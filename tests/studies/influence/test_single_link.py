from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import numpy as np
import pandas as pd
import pytest

import bilink

N, BINS = 5, 4
ALPHAS = [Fraction(1, 100), Fraction(1, 10), Fraction(1, 5), Fraction(1, 2), Fraction(1)]


@cache
def tail(y, a, b, p=Fraction(1)):
    return sum(
        Fraction(comb(a, x) * comb(N - a, b - x), comb(N, b))
        * sum(comb(x, k) * p**k * (1 - p) ** (x - k) for k in range(y, x + 1))
        for x in range(min(a, b) + 1)
    )


@cache
def every_table():
    """All 4 x 4 tables, one by one, in exact fractions."""
    rows = []
    for cells in combinations_with_replacement(range(16), N):
        table = np.bincount(cells, minlength=16).reshape(4, 4)
        a, b, same = (x[:3].tolist() for x in (table.sum(1), table.sum(0), table.diagonal()))
        if sum(a) and sum(b):
            p = tail(sum(same), sum(a), sum(b), Fraction(int(np.dot(a, b)), sum(a) * sum(b)))
            each = list(map(tail, same, a, b))
            index = Fraction(int(np.dot(same, same)), max(sum(same), 1) ** 2)
            step = min(int((index - Fraction(1, 3)) * BINS * 3 / 2), BINS - 1)
            networks = factorial(N) // prod(map(factorial, table.flat))
            rows.append([sum(same), step, 1, networks, p, min(each), sum(each) / 3, max(each)])
    names = ["overlap", "step", "tables", "networks", "p", "min", "mean", "max"]
    return pd.DataFrame(rows, columns=names)


@pytest.mark.parametrize("weighting", ["tables", "networks"])
def test_sufficient_statistics_give_what_every_table_does(weighting):
    study = bilink.single_link_study(N, weighting=weighting, bins=BINS, alphas=ALPHAS)
    tables, nulls = every_table(), ["p", "min", "mean", "max"]
    shares = [
        np.average(tables[null] <= alpha, weights=tables[weighting])
        for null in nulls
        for alpha in ALPHAS
    ]
    assert study.validated["share"].tolist() == pytest.approx(shares, rel=1e-12)
    assert study.smallest.tolist() == pytest.approx([float(tables[null].min()) for null in nulls])
    groups = tables.query("overlap > 0").groupby(["overlap", "step"])
    for row, ((overlap, step), group) in zip(study.grid.to_numpy(), groups, strict=True):
        edges = np.linspace(1 / 3, 1, BINS + 1)[step : step + 2]
        values = [group["p"].astype(float), *(group["p"] < group[null] for null in nulls[1:])]
        means = np.average(values, axis=1, weights=group[weighting])
        assert row == pytest.approx([overlap, overlap / N, *edges, group[weighting].sum(), *means])


def test_twenty_events():
    study = bilink.single_link_study()
    assert study.configurations == comb(35, 15) - 2 * comb(23, 3) + 1
    assert study.smallest["mixture"] == pytest.approx(4.5e-12, abs=0.05e-12)
    assert study.smallest["per-type minimum"] == pytest.approx(1 / comb(20, 10))
    assert "3,247,939,619 tables" in repr(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_events": 25}, "limited to 24"), ({"weighting": "x"}, "'tables'"), ({"bins": 0}, "bins")],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bilink.single_link_study(**options)
