"""Every applicable model converges on every real matrix."""

import numpy as np
import pandas as pd
import pytest
from model_checks import assert_model_meets

import bilink
from bilink import MODELS, Bipartite, fit


def assert_all_converge(data, unit=None):
    for name, info in MODELS.items():
        too_many = name == "fixed-totals" and data.matrix.sum() / (unit or 1) > 2e9
        if data.kind in info.kinds and not too_many:
            options = {"unit": unit} if info.outcome == "whole-number" else {}
            model = fit(data, name, **options)
            assert_model_meets(model)
            assert np.isfinite(model.cell_pvalues()["log10_p"]).all()


@pytest.fixture(scope="module")
def trade(shared):
    return bilink.read_matrix(shared / "data/trade_2016/exports_wide.csv.gz", kind="weighted")


@pytest.fixture(scope="module")
def banks(shared):
    rows = pd.read_csv(shared / "data/eba/eba_exposures_2016.csv.gz", keep_default_na=False)
    sums = ["Total assets", "Common tier1 equity capital"]
    rows = rows[(rows["Country"] != "Total") & ~rows["Exposure"].isin(sums)]
    data = Bipartite.from_table(rows, "LEI_code", ["Country", "Exposure"], weight="Total_Amount")
    return data.select(min_agents_per_event=1)


def test_trade_in_dollars(trade):
    with pytest.raises(ValueError, match=r"at most 2,000,000,000 units.* times as large.*unit="):
        fit(trade, "fixed-totals")
    assert_model_meets(fit(trade, "fixed-totals", unit=1e4))
    assert_all_converge(trade)
    assert trade.rca().n_links == 30_095
    assert_all_converge(trade.rca())


@pytest.mark.parametrize("name", ["biwcm", "biecm"])
def test_rates_near_zero_are_still_sums_of_multipliers(trade, name):
    model = fit(trade, name)
    link, mean = model.link_probabilities().to_numpy(), model.expected_weights().to_numpy()
    rates = -np.log1p(-link / mean)
    row, column = np.unravel_index(rates.argmin(), rates.shape)
    assert rates.min() < 1e-10
    np.testing.assert_allclose(rates + rates.min(), rates[:, [column]] + rates[row], rtol=1e-9)


@pytest.mark.parametrize("unit", [1e-6, 1, 1000])
def test_banks(banks, unit):
    assert (banks.shape, banks.n_links) == ((51, 290), 2060)
    assert_all_converge(banks, unit)


def test_mecapm_links_depend_on_the_unit(banks):
    totals = banks.matrix.sum(axis=1), banks.matrix.sum(axis=0)
    assert round(fit(banks, "mecapm", unit=1).expected_links) == 12_838
    assert round(bilink.reconstruct(*totals, "mecapm", unit=1000).expected_links) == 3_370


def test_pollinators(shared):
    files = sorted((shared / "data/pollinators").glob("*.csv"))
    assert len(files) == 5
    for file in files:
        assert_all_converge(bilink.read_matrix(file, kind="weighted"))


def test_trade_year_by_year(shared):
    rows = pd.read_csv(shared / "data/trade_1995_2011/exports_long.csv.gz")
    for _, year in rows.groupby("year"):
        assert_all_converge(
            Bipartite.from_table(
                year, "country", "industry", weight="exports_musd", negative="clip"
            )
        )


def test_seimas(seimas):
    assert_all_converge(seimas.data)


def test_united_nations(shared):
    file = shared / "data/un_votes/un_votes.csv.xz"
    assert_all_converge(bilink.read(file, agent="country", event="rcid", type="vote"))


@pytest.mark.parametrize("congress", [107, 111])
def test_senate(shared, congress):
    file = shared / f"data/voteview/S{congress}_votes.csv.gz"
    assert_all_converge(bilink.read_voteview(file).data)


def test_brokers(shared):
    rows = pd.read_csv(shared / "data/nepse/broker_days_nicgf.csv")
    assert_all_converge(
        bilink.trading_states(rows, agent="broker", day="date", bought="bought", sold="sold")
    )
