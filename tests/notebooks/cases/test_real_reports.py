"""The reports on real files, against figures known from elsewhere. Cells run in this process."""

import pytest
from report_tools import read_report

from bilink.notebooks.reports.catalogue import find_template
from bilink.notebooks.runner import Run

EBA_ROWS = "Country != Total and Exposure not in [Total assets, Common tier1 equity capital]"


@pytest.fixture
def read(shared):
    def run(report, file, **parameters):
        found = read_report(report, file=str(shared / "data" / file), **parameters)
        assert not found["summary"]["simulated"] and "imulated " not in found["text"].replace(
            "simulated annealing", ""
        )
        return found

    return run


def test_the_seimas_has_the_papers_network_in_its_own_section(read, shared):
    run = read("politics", "seimas/original", end="2008-12-23", min_voters=71, placebos=1)
    assert run["data"].shape == (141, 474) and "www.lrs.lt" in run["text"]
    assert run["mixture"].edges["sign"].value_counts().tolist() == [4560, 600]
    assert "of 108,661 triangles, none is unstable" in run["text"]

    given = {"file": str(shared / "data/seimas/original")}
    inputs = Run(find_template("politics"), given, shared)._record()["inputs"]
    sums = (shared / "data/seimas/SHA256SUMS").read_text(encoding="utf-8").split()[::2]
    assert {entry["sha256"] for entry in inputs} == set(sums)


def test_a_us_senate_has_two_camps_and_one_switcher(read):
    run = read("politics", "voteview/S111_votes.csv.gz", span=120, placebos=1)
    assert run["study"].switches["name"].str[:7].tolist() == ["SPECTER"]
    assert run["places"]["camp"].to_dict() == {"Democrat": 0, "Republican": 1}


def test_brazils_senate_is_read_as_it_is(read):
    columns = {"agent": "senator_id", "event": "vote_date,bill_id", "type": "senator_vote"}
    columns |= {"time": "vote_date", "party": "senator_party", "name": "senator_name"}
    cleaning = {"blank_ids": "drop", "duplicates": "number", "codes": "yes=1,no=0"}
    run = read("politics", "brazil/senate_votes.csv.xz", **columns, **cleaning, placebos=1)
    assert run["data"].shape[1] == 766 and len(run["study"].switches)
    assert run["places"]["members"].sum() == run["net"].nodes["main_party"].count()
    assert ("watch" in run) == run["backtest"].has_skill


def test_markets(read):
    columns = {"agent": "broker", "day": "date", "security": "symbol", "start": "2022-04"}
    assert read("investors", "nepse/broker_days_top20.csv.gz", **columns)["leaders"] is None
    columns = {"agent": "Account", "day": "Timestamp", "security": "Market", "side": "Type"}
    run = read("investors", "polymarket/trades.csv.gz", **columns, quantity="Shares", placebos=1)
    assert set(run["leaders"].edges["source"]) == {"account-0013"}


def test_weighted_matrices(read):
    trade = read("null-models", "trade_2016/exports_wide.csv.gz", draws=5)
    assert trade["summary"]["headline"]["links"] == 30095
    columns = {"agent": "Bank_name", "event": "Country,Exposure", "weight": "Total_Amount"}
    banks = read("null-models", "eba/eba_exposures_2016.csv.gz", **columns, where=EBA_ROWS, draws=5)
    assert banks["scores"]["expected_links"].round().tolist() == [2060, 12838, 3370]
    columns = {"agent": "country", "event": "industry", "weight": "exports_musd", "time": "year"}
    years = {"negative": "clip", "start": 2007, "draws": 50}
    wiod = read("null-models", "trade_1995_2011/exports_long.csv.gz", **columns, **years)
    assert set(wiod["history"]["period"]) == set(range(2007, 2012))
    flowers = read("null-models", "pollinators/M_PL_006.csv", links="all", nouns="plants,bees")
    assert "17 plants and 61 bees" in flowers["text"]


def test_the_united_nations(read, shared):
    columns = {"agent": "country", "event": "rcid", "type": "vote", "time": "date", "start": 2010}
    dates = {"event_attributes": str(shared / "data/un_votes/un_roll_calls.csv.gz")}
    test = {"null": "typed-bicm-present", "opposing": "yes,no", "placebos": 1}
    edges = read("projection", "un_votes/un_votes.csv.xz", **columns, **dates, **test)["net"].edges
    assert {"Israel", "United States"} in [{*pair} for pair in edges[["source", "target"]].values]
