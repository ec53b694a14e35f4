import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

import bilink
from bilink import datasets
from bilink.datasets import download as seimas


def agreement(data, one, others, events=slice(None)):
    cells = data.matrix.toarray()[:, events]
    mine, theirs = cells[data.agents.get_loc(one)], cells[np.asarray(others)]
    return ((theirs == mine) & (mine > 0)).sum() / ((theirs > 0) & (mine > 0)).sum()


def test_simulations_are_seeded():
    for make in (lambda s: datasets.parliament(s).data), partial(datasets.market, n_investors=200):
        first, again, other = (make(seed).to_matrix() for seed in (1, 1, 2))
        assert first.equals(again)
        assert not first.equals(other)
        assert make(1).simulated


def test_the_parliament_has_absences_lopsided_votes_and_two_sides():
    data = datasets.parliament(3).data
    cells, side = data.matrix.toarray(), data.agent_attributes["coalition"]
    assert 0.6 < (cells > 0).mean() < 0.8
    assert np.mean((cells == 1).sum(axis=0) > 0.9 * (cells > 0).sum(axis=0)) > 0.3
    for member in data.agents[data.agent_attributes["switch"] == "never"][::10]:
        own = side == side[member]
        assert agreement(data, member, own) > agreement(data, member, ~own) + 0.1


def test_switchers_have_long_spells_and_only_drifters_move_early():
    data, spells = datasets.parliament(4)
    attributes = data.agent_attributes
    assert (spells["last"] - spells["first"]).min() >= 450
    assert spells.groupby("agent")["group"].last().to_dict() == attributes["party"].to_dict()
    leads = {"abruptly": [], "after drifting": []}
    for member, (old, new) in spells[spells.duplicated("agent", keep=False)].groupby("agent")[
        "group"
    ]:
        moment = spells["last"][spells["agent"] == member].iloc[0]
        toward = partial(agreement, data, member, events=slice(moment - 80, moment))
        lead = toward(attributes["party"] == new) - toward(attributes["party"] == old)
        leads[attributes["switch"][member]].append(lead)
    assert np.mean(leads["abruptly"]) < -0.15 < 0.1 < np.mean(leads["after drifting"])


def test_the_market_has_the_size_that_was_asked_for():
    data = datasets.market(5, n_investors=600, n_groups=4)
    assert data.shape == (600, 253)
    assert np.diff(data.matrix.indptr).min() >= 10


def test_small_and_impossible_sizes():
    assert datasets.parliament(n_members=12, n_events=3, n_switchers=12).data.shape == (12, 3)
    assert datasets.market(n_investors=2, n_days=1, n_groups=1, min_days=1).shape == (2, 1)
    assert set(datasets.market(n_investors=9, n_groups=0).agent_attributes["group"]) == {"none"}
    with pytest.raises(ValueError, match="n_switchers"):
        datasets.parliament(n_switchers=200)
    with pytest.raises(ValueError, match="the limit is"):
        datasets.market(n_investors=10**8)


def test_davis():
    data = datasets.davis()
    assert (data.n_links, data.to_matrix().loc["Evelyn Jefferson"].sum()) == (89, 8)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback host that stands in for the real one, with two tiny files of its format."""
    keys = "1_2012-11-14_10:00:00", "2_2012-11-17_09:00:00"
    files = {
        "a.csv": f";7;8\r\n{keys[0]};3333;5555\r\n{keys[1]};2222;1111\r\n",
        "frakcijos_a.csv": f";7;8\r\n{keys[0]};A;-\r\n{keys[1]};A;B\r\n",
    }
    (tmp_path / "site").mkdir()
    for name, text in files.items():
        (tmp_path / "site" / name).write_bytes(text.encode())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
        monkeypatch.setattr(seimas, "ADDRESS", f"http://127.0.0.1:{host.server_port}/")
        monkeypatch.setattr(seimas, "CHECKSUMS", sums)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv(seimas.FOLDER_VARIABLE, raising=False)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_seimas_is_downloaded_once(server):
    data, spells = datasets.seimas()
    assert data.to_matrix().values.tolist() == [["no", "abstain"], [None, "yes"]]
    assert spells.iloc[:, :4].values.tolist() == [[7, "A", 1, 1], [7, "A", 2, 2], [8, "B", 2, 2]]
    stop(server)
    assert datasets.seimas().data.n_links == 3


def test_seimas_offline_says_how_to_supply_the_files(server, tmp_path, monkeypatch):
    stop(server)
    with pytest.raises(ValueError, match=r"could not be downloaded.*BILINK_SEIMAS"):
        datasets.seimas()
    with pytest.raises(ValueError, match=r"has no file a.csv"):
        datasets.seimas(tmp_path)
    monkeypatch.setenv("BILINK_SEIMAS", str(tmp_path / "site"))
    assert datasets.seimas().data.n_links == 3


def test_altered_seimas_files_are_refused(server, tmp_path):
    (tmp_path / "site/a.csv").write_bytes(b"other")
    with pytest.raises(ValueError, match="SHA256"):
        datasets.seimas()
    assert not list((tmp_path / "cache").rglob("a.csv"))
    with pytest.raises(ValueError, match="differs from the published file"):
        datasets.seimas(tmp_path / "site")


def test_seimas_equals_the_derived_tables(shared):
    folder = shared / "data/seimas"
    data, spells = datasets.seimas(folder / "original")
    ballots = pd.read_csv(folder / "derived/votes_long.csv.xz")
    expected = ballots.sort_values(["rollcall", "member_id"])[["member_id", "rollcall", "vote"]]
    long = bilink.read(folder / "derived/votes_long.csv.xz", "member_id", "rollcall", type="vote")
    for frame in data.to_frame(), long.to_frame().sort_values(["event", "agent"]):
        assert (frame.iloc[:, :3].to_numpy() == expected.to_numpy()).all()
    known = pd.read_csv(folder / "derived/faction_spells.csv")
    known = known[["member_id", "faction", "first_rollcall", "last_rollcall", "term"]]
    assert sorted(spells.values.tolist()) == sorted(known.values.tolist())
    autumn = data.select(
        events="time < 2008-12-24", min_agents_per_event=71, min_events_per_agent=1
    )
    assert autumn.shape == (141, 474)


@pytest.mark.parametrize(
    ("congress", "switcher", "parties"),
    [(107, 14240, ["Republican", "Independent"]), (111, 14910, ["Republican", "Democrat"])],
)
def test_senate_files(shared, congress, switcher, parties):
    folder = shared / "data/voteview"
    tallies = pd.read_csv(folder / f"S{congress}_rollcalls.csv")
    for name in f"S{congress}_votes.csv.gz", f"sen{congress}kh.ord":
        data, spells = bilink.read_voteview(folder / name)
        twice = spells[spells.duplicated("agent", keep=False)]
        assert twice[["agent", "group"]].values.tolist() == [[switcher, party] for party in parties]
        assert not data.agents.isin([99910, 99911, switcher + 80_000]).any()
        yeas = (data.matrix == 1).sum(axis=0)
        assert np.mean(yeas == tallies["yea_count"]) > 0.99


def test_real_weighted_data(shared):
    folder = shared / "data"
    trade = bilink.read_matrix(folder / "trade_2016/exports_wide.csv.gz", kind="weighted")
    assert (trade.shape, trade.events[0], trade.rca().n_links) == ((234, 1239), "0001", 30_095)
    banks = bilink.read(
        folder / "eba/eba_exposures_2016.csv.gz",
        "Bank_name",
        ["Country", "Exposure"],
        weight="Total_Amount",
        where=["Country != Total", "Exposure not in [Total assets, Common tier1 equity capital]"],
    ).select(min_agents_per_event=1)
    assert (banks.shape, banks.n_links) == ((51, 290), 2060)


def test_un_votes_by_decade(shared):
    folder = shared / "data/un_votes"
    data = bilink.read(
        folder / "un_votes.csv.xz",
        "country",
        "rcid",
        type="vote",
        agent_attributes="country_code",
        event_attributes=folder / "un_roll_calls.csv.gz",
    )
    assert data.agent_attributes.loc["Namibia", "country_code"] == "NA"
    decades = data.split("decade")
    assert list(decades) == list(range(1940, 2021, 10))
    assert sum(part.shape[1] for part in decades.values()) == 6203


@pytest.mark.parametrize("name", ["broker_days_nicgf.csv", "broker_days_top20.csv.gz"])
def test_nepse_end_to_end(shared, name):
    path = shared / "data/nepse" / name
    data = bilink.trading_states(
        bilink.read_table(path), "broker", "date", bought="bought", sold="sold", security="symbol"
    )
    plain = pd.read_csv(path, dtype={"broker": str}).query("bought + sold > 0")
    net, gross = 10 * (plain["bought"] - plain["sold"]), plain["bought"] + plain["sold"]
    states = np.select([net > gross, net < -gross], ["b", "s"], "bs")
    expected = set(
        zip(plain["broker"], plain["symbol"] + " | " + plain["date"], states, strict=True)
    )
    frame = data.to_frame()
    assert (
        set(zip(frame["agent"].astype(str), frame["event"], frame["type"], strict=True)) == expected
    )
    network = bilink.project(data, "hypergeometric-binomial", opposing=[("b", "s")])
    assert network.n_tests == data.shape[0] * (data.shape[0] - 1)
