import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import bilink
from bilink.notebooks.cli import main

LONG = "votes.csv --agent agent --event event --type type"
MIXTURE = "--null hypergeometric-binomial"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = bilink.datasets.parliament(n_members=14, n_events=400).data
    data.to_frame().to_csv("votes.csv", index=False)
    return data


def run(arguments, *more, status=0):
    result = CliRunner().invoke(
        main, ["project", *map(str, more), *shlex.split(arguments)], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def assert_same_links(path, network):
    saved, edges = pd.read_csv(path), network.edges
    assert len(edges)

    def tests(frame):
        rows = frame[["source", "target", "sign", "log10_p"]].itertuples(index=False)
        return {(frozenset(map(str, (a, b))), sign): p for a, b, sign, p in rows}

    assert tests(saved) == pytest.approx(tests(edges))


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (f"{MIXTURE} --opposing yes NO", {"opposing": [("yes", "no")]}),
        (f"--opposing any {MIXTURE} --presence given", {"opposing": "any", "presence": "given"}),
        (
            f"{MIXTURE} --strata 2 --preferences population",
            {"strata": 2, "preferences": "population"},
        ),
        (
            "--null hypergeometric --combine mean --alpha 0.2 --correction bh -j 1",
            {"null": "hypergeometric", "combine": "mean", "alpha": 0.2, "correction": "bh"},
        ),
    ],
)
def test_options_reach_the_projection(data, arguments, options):
    run(f"{LONG} {arguments} -o 'my links/out.csv'")
    network = bilink.project(data, **{"null": "hypergeometric-binomial"} | options)
    assert_same_links("my links/out.csv", network)


def test_every_option_of_every_null_is_offered():
    text = run("--help")
    for name, null in bilink.NULLS.items():
        assert name in text
        assert all(f"--{option} " in text for option in null.options)


def test_the_embedded_data_give_a_summary_and_every_format(data):
    output = run(
        f"parliament {MIXTURE} --opposing yes no -o a.graphml -o a.gexf "
        "-o a.parquet --nodes n.tsv --methods"
    )
    network = bilink.project(
        bilink.datasets.parliament().data, "hypergeometric-binomial", opposing=[("yes", "no")]
    )
    for text in "simulated", repr(network), network.methods(), "Within one party", "triangles":
        assert text in output
    counts = [
        nx.read_graphml("a.graphml").size(),
        nx.read_gexf("a.gexf").size(),
        len(pd.read_parquet("a.parquet")),
    ]
    assert counts == [len(network.edges)] * 3
    assert pd.read_csv("n.tsv", sep="\t")["party"].nunique() == 6


def test_matrices_filters_and_attributes(data):
    data.to_matrix().T.to_csv("wide.csv", sep=";")
    data.agent_attributes.to_csv("members.csv")
    choice = f"--agent-attributes members.csv --where 'party != Elm' {MIXTURE} -q"
    assert run(f"wide.csv --matrix --transpose {choice} -o wide-links.csv") == ""
    run(f"{LONG} {choice} -o long-links.csv")
    network = bilink.project(data.select("party != Elm"), "hypergeometric-binomial")
    assert_same_links("wide-links.csv", network)
    assert_same_links("long-links.csv", network)


def test_a_network_for_each_period(data):
    run(f"{LONG} --time time --split quarter {MIXTURE} -o net.csv.gz")
    for quarter, part in data.split("quarter").items():
        assert_same_links(f"net-{quarter}.csv.gz", bilink.project(part, "hypergeometric-binomial"))


def test_trades_and_weights(data):
    volumes = bilink.datasets.market_volumes(n_investors=100, n_groups=2)
    volumes.to_csv("days.csv", index=False)
    run(
        f"days.csv --agent investor --day day --bought bought --sold sold --min-days 15 "
        f"--agent-attributes group {MIXTURE} -o t.csv"
    )
    states = bilink.trading_states(
        volumes, "investor", "day", bought="bought", sold="sold", min_days=15
    )
    assert_same_links("t.csv", bilink.project(states, "hypergeometric-binomial"))
    run(
        "days.csv --agent investor --event day --weight bought --rca "
        "--null hypergeometric --signed -o w.csv"
    )
    amounts = bilink.Bipartite.from_table(volumes, "investor", "day", weight="bought")
    assert_same_links("w.csv", bilink.project(amounts.rca(), "hypergeometric", signed=True))


def test_shuffled_votes_have_no_links(data):
    assert "Network: no links" in run(f"{LONG} --shuffle events --seed 3 --null typed-bicm-present")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (LONG, "Choose a null"),
        ("gone.csv", "There is no file gone.csv"),
        ("votes.csv", "Its columns are 'agent', 'event', 'type', 'time'"),
        ("votes.csv --agent who --event event", "no column 'who'"),
        (f"{LONG} {MIXTURE} --absent away", "'away' does not occur"),
        (f"{LONG} {MIXTURE} --opposing yes nay", "'nay' does not occur"),
        (f"{LONG} {MIXTURE} --signed", "--opposing, or use --opposing any"),
        (f"{LONG} {MIXTURE} --draws 5", "no option 'draws'"),
        (f"{LONG} {MIXTURE} --theta 0.2", "--theta cannot be used with a long table"),
        (f"{LONG} {MIXTURE} -o out.doc", "Cannot tell how to write"),
        (f"{LONG} {MIXTURE} -o ./votes.csv", "would overwrite the input"),
        (f"{LONG} {MIXTURE} -o out.csv --nodes out.csv", "same name"),
        (f"{LONG} {MIXTURE} -o votes.csv/out.csv", "votes.csv"),
        ("votes.csv --agent agent --event type --weight event", "--duplicates sum"),
        ("davis --null bicm --type vote", "--type cannot be used with a data set"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(data, arguments, message):
    before = Path("votes.csv").read_bytes()
    assert message in run(arguments, status=1).partition("Error: ")[2]
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"votes.csv": before}


def test_no_chart_or_notebook_library_is_loaded():
    script = (
        "import sys; from bilink.notebooks.cli import main\n"
        "for line in '--help', 'project davis --null hypergeometric':\n"
        "    main(line.split(), standalone_mode=False)\n"
        "heavy = 'altair anywidget ipywidgets IPython nbconvert nbformat papermill vl_convert'\n"
        "print('loaded:', *sorted(set(heavy.split()) & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == "loaded:", result.stderr


def test_the_real_seimas_term(shared):
    output = run(
        "--agent member_id --event rollcall --type vote --where 'rollcall <= 9825' "
        f"--min-agents-per-event 71 --min-events-per-agent 1 {MIXTURE} --opposing yes no",
        shared / "data/seimas/derived/votes_long.csv.xz",
    )
    for text in (
        "151 agents x 6,759",
        "5,925 positive and 2,546 negative",
        "265,648 triangles",
        "-810.6",
    ):
        assert text in output


@pytest.mark.parametrize("name", ["S107_votes.csv.gz", "sen107kh.ord"])
def test_the_real_senate(shared, name):
    output = run("--null typed-bicm-present --opposing yes no", shared / "data/voteview" / name)
    assert "101 agents x 633 events" in output
    assert "0% of negative links" in output.partition("Within one party")[2].splitlines()[0]


def test_the_peers_null_with_blocks_groups_and_a_placebo(data):
    data.to_frame().assign(club=lambda rows: rows["agent"].factorize()[0] % 2).to_csv("votes.csv")
    peers = f"{LONG} --time time --null peers-present --opposing yes no --alpha 0.2 --within week"
    for party in "", "--party club":
        output = run(f"{peers} --given club {party} --placebo 2")
        assert "of the same " + ("party" if party else "club") in output
        assert "Placebo:" in output and "2 runs" in output
    run(f"{peers} -o net.csv")
    options = {"opposing": [("yes", "no")], "alpha": 0.2, "within": "week"}
    assert_same_links("net.csv", bilink.project(data, "peers-present", **options))


def test_no_file_that_was_read_or_is_the_user_s_is_replaced(data):
    Path("S1_votes.csv").write_text("congress,chamber,rollnumber,icpsr,cast_code\n1,Senate,1,5,1\n")
    members = (
        "congress,chamber,icpsr,state_abbrev,party_code,bioname,bioguide_id\n1,Senate,5,A,1,B,C"
    )
    Path("S1_members.csv").write_text(members)
    Path("net-2020.csv").write_text(members)
    assert "the input" in run(f"S1_votes.csv {MIXTURE} --nodes S1_members.csv", status=1)
    by_year = f"{LONG} --time time --split year {MIXTURE}"
    assert "bilink did not write it" in run(f"{by_year} -o net.csv", status=1)
    assert Path("S1_members.csv").read_text() == Path("net-2020.csv").read_text() == members
    assert all("Wrote ours-2020.csv" in run(f"{by_year} -o ours.csv") for _ in range(2))


def test_the_file_is_written_when_the_reader_of_the_summary_leaves(data):
    arguments = ["project", "davis", "--null", "hypergeometric", "-o", "links.csv"]
    command = subprocess.Popen([sys.executable, "-m", "bilink", *arguments], stdout=subprocess.PIPE)
    command.stdout.close()
    assert command.wait() == 0 and "log10_p" in Path("links.csv").read_text()


def test_the_senate_of_brazil_as_it_is(shared):
    output = run(
        "--agent senator_id --event vote_date,bill_id --type senator_vote --codes yes=1,no=0 "
        "--blank-ids drop --duplicates number --time vote_date --name senator_name "
        "--null peers-present --opposing yes no",
        shared / "data/brazil/senate_votes.csv.xz",
    )
    assert "766 events" in output and "Eduardo Suplicy" in output.partition("Strongest")[2]
