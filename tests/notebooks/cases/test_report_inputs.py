"""Files and options reach the reports as they reach Python. Cells run in this process."""

import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from report_tools import WRITTEN_BY_RELEASE, read_report

import bilink
from bilink._options import worded
from bilink.notebooks.reports import inputs, sources
from bilink.notebooks.reports.catalogue import find_template


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def save(frame, name="in.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([["Zo\xe9", *"ABCDEFG"], range(1, 13)], names=["who", "n"])
    return cells.to_frame(index=False).assign(
        day=lambda rows: pd.Timestamp("2023-12-31") + pd.to_timedelta(rows["n"], "D"),
        vote=rng.choice(["yes", "no"], 96),
        bought=rng.integers(0, 9, 96),
        sold=rng.integers(1, 9, 96),
    )


@pytest.mark.parametrize(
    ("name", "side_table", "parameters"),
    [
        ("politics", "members", {"event": "n", "time": "day"}),
        ("investors", "attributes", {"min_days": 1}),
        (
            "null-models",
            "attributes",
            {"event": "n", "time": "day", "weight": "bought", "draws": 5},
        ),
        ("projection", "agent_attributes", {"event": "n", "time": "day", "null": "bicm"}),
    ],
)
def test_files_from_excel_give_the_clean_file_s_data(table, name, side_table, parameters):
    as_excel = {"sep": ";", "encoding": "cp1252", "date_format": "%d/%m/%Y"}
    about = save(pd.DataFrame({"who": ["Zo\xe9"], "town": ["Li\xe8ge"]}), "about.csv", **as_excel)
    given = parameters | {"agent": "who", "end": "2024-01-09"}
    clean = read_report(name, file=save(table), **given)
    given |= {"encoding": "cp1252", "dayfirst": "true", side_table: about}
    excel = read_report(name, file=save(table, "excel.csv", **as_excel), **given)
    assert excel["summary"]["data"]["sha256"] == clean["summary"]["data"]["sha256"]
    assert excel["summary"]["data"]["shape"] == [8, 9]
    assert excel["net"].nodes["town"]["Zo\xe9"] == "Li\xe8ge"


@pytest.mark.parametrize("file", ["Seimas 2020.csv", "Simulated no.csv", "Voteview, mine.csv"])
def test_a_file_s_name_earns_it_no_credit(table, file):
    run = read_report("politics", file=save(table, file), agent="who", event="n")
    assert not run["summary"]["simulated"]
    assert not any(word in run["text"] for word in ("lrs.lt", "invented", "voteview.com"))


def test_short_data_take_a_long_span_and_periods_from_a_column(table):
    table = table.assign(party="A", term=table["n"] // 7)
    run = read_report("politics", file=save(table), agent="who", event="n", span=450, per="term")
    assert run["study"] is None and run["polarisation"]["n_events"].tolist() == [6, 6]


def test_the_simulated_volumes_as_parquet():
    bilink.datasets.market_volumes(n_investors=150, n_groups=2).to_parquet("in.parquet")
    run = read_report("investors", file="in.parquet", placebos=0)
    assert run["by"] == "category" and "planted" not in run["found"]


def test_own_votes_and_spells_give_the_simulated_parliament_and_the_party_of_the_period():
    data, spells = bilink.datasets.parliament()
    rows = data.to_frame().iloc[:, :3].set_axis(["member", "rollcall", "vote"], axis=1)
    unset = {name: p.default for name, p in find_template("politics").parameters.items()}
    own = {"file": save(rows), "spells": save(spells, "spells.csv"), "time": "date"}
    own["rollcalls"] = save(data.times.rename("date").reset_index(), "dates.csv")
    by_member = spells.groupby("agent")["group"]
    for source in sources.votes("table", unset | own), sources.votes("simulated", unset):
        votes = source.load()
        early, late = inputs.between(votes, None, "2020-02"), inputs.between(votes, "2020-11", None)
        assert early.agent_attributes["party"].to_dict() == by_member.first().to_dict()
        assert late.agent_attributes["party"].to_dict() == by_member.last().to_dict()
        assert early.times.max() == data.times[data.times < "2020-03"].max()


@pytest.mark.parametrize(
    "options",
    [
        {"null": "fixed-degrees", "draws": 400, "seed": 5},
        {"null": "hypergeometric", "strata": 2},
        {"null": "peers", "within": 3},
    ],
)
def test_the_projection_report_takes_every_null_s_options(options):
    davis = bilink.datasets.davis()
    davis.to_matrix().to_csv("in.csv")
    options = options | {"signed": True, "alpha": 0.1, "correction": "none"}
    net = read_report("projection", file="in.csv", transpose=True, **options)["net"]
    expected = bilink.project(davis.T, **options).edges
    assert len(expected) and net.edges.to_dict() == expected.to_dict()


def groups_file(groups):
    rows = [(who, 40 * k + e) for k, group in enumerate(groups) for who in group for e in range(40)]
    file = save(pd.DataFrame(rows, columns=["a", "e"]))
    return {"file": file, "agent": "a", "event": "e", "null": "hypergeometric"}


@pytest.mark.parametrize("written_by", ["0.1.0", "this version"])
def test_changes_since_an_earlier_run(written_by):
    """The stored folder is what release 0.1.0 wrote for these made-up groups."""
    before = [["=x", "007", "NA"], ["b", "c", "gone"]]
    after = [["c", "b", "NA"], ["007", "=x", "n"]]
    if written_by == "0.1.0":
        shutil.copytree(WRITTEN_BY_RELEASE, "old_files")
    else:
        read_report("projection", **groups_file(before), alpha=0.05, save_to="old_files")
    run = read_report("projection", **groups_file(after), earlier="old.html")
    old, new = ({frozenset(p) for g in gs for p in combinations(g, 2)} for gs in (before, after))
    links = run["changed"]
    for change, pairs in {"gained": new - old, "lost": old - new, "kept": old & new}.items():
        assert {frozenset(p) for p in links[links["change"] == change].to_numpy()[:, :2]} == pairs
    assert (~links["in_both_runs"]).sum() == 4 and "alpha 0.05" in run["text"]
    assert run["summary"]["headline"].items() >= {"links_gained": 4, "links_lost": 4}.items()
    with pytest.raises(ValueError, match="about other agents"):
        inputs.read_earlier("old_files/summary.json", pd.Index(["stranger"]))


def loaded(text, **parameters):
    """The data that the projection report makes of these lines."""
    with open("in.csv", "w", encoding="utf-8") as file:  # noqa: PTH123
        file.write(text.replace(" / ", "\n"))
    return read_report("projection", file="in.csv", **{"null": "bicm"} | parameters)


LONG = {"agent": "a", "event": "e"}


@pytest.mark.parametrize(
    ("text", "parameters", "agents", "events"),
    [
        ("firm,p,q / BP,1,0 / Shell,1,1 / Total,0,1", {}, ["BP", "Shell", "Total"], ["p", "q"]),
        (
            "7,20,3 / 7,21,4 / 8,20,5",
            {"agent": "0", "event": "1", "header": "false"},
            [7, 8],
            [20, 21],
        ),
        ("a,e / 1.1,x / 1.10,x", LONG, ["1.1", "1.10"], ["x"]),
        ("p,q,id / 1,0,A / 1,1,B", {"labels": "id"}, ["A", "B"], ["p", "q"]),
        ("a,e / A,x / ,x / ,y / B,y", LONG | {"blank_ids": "drop"}, ["A", "B"], ["x", "y"]),
        (
            "a,e,d / A,x,20231120 / A,y,20240301 / B,y,20240301",
            LONG | {"where": "d >= 2024"},
            ["A", "B"],
            ["y"],
        ),
    ],
)
def test_awkward_files_are_read_as_in_python(text, parameters, agents, events):
    data = loaded(text, **parameters)["data"]
    assert (data.agents.tolist(), data.events.tolist()) == (agents, events)


def test_what_was_left_out_is_said():
    run = loaded("a,e / A,x / ,x / ,y / B,y", **LONG, blank_ids="drop")
    assert run["data"].notes and all(note in run["text"] for note in run["data"].notes)


@pytest.mark.parametrize(
    ("name", "parameters", "advice"),
    [
        ("politics", {"source": "voteview"}, "-p source voteview needs -p file"),
        ("politics", {"source": "simulated", "file": "in.csv"}, "takes no -p file"),
        ("politics", {"start": 2030}, "from 7 January 2020 to"),
        ("politics", {"min_voters": 500}, "Lower -p min_voters"),
        ("politics", {"opposing": "yes"}, "-p opposing yes,no"),
        ("politics", {"opposing": "aye,nay"}, "as in -p opposing yes,no"),
        ("politics", {"file": "in.csv", "end": 2020}, "-p time"),
        ("politics", {"file": "in.csv", "party": "club"}, "club"),
        ("politics", {"file": "in.csv"}, "-p absent no_show"),
        ("projection", {"agent": "who"}, "set -p file too"),
        ("projection", {"file": "in.csv", "agent": "member", "event": "rollcall"}, "-p null peers"),
        ("projection", {"null": "bicm", "strata": 2}, "-p strata does not go with -p null bicm"),
        ("projection", {"earlier": "in.csv"}, "no saved network"),
        ("null-models", {"file": "in.csv", "agent": "member"}, "-p weight"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused_in_parameters(name, parameters, advice):
    member, rollcall = np.indices((4, 9)).reshape(2, -1)
    vote = np.random.default_rng(0).choice(["yes", "no", "no_show"], 36)
    save(pd.DataFrame({"member": member, "rollcall": rollcall, "vote": vote}))
    with pytest.raises(ValueError) as refusal:
        read_report(name, **parameters)
    message = worded(refusal.value, find_template(name).spell)
    assert advice in message and "=" not in message.replace(">=", "")
