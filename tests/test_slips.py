"""What newcomers get wrong is met with the fix, and what could mislead them is said."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import vl_convert
from report_tools import bilink_command

import bilink
from bilink.widgets import NetworkView, charts

NULL, OPPOSING = "typed-bicm-present", [("yes", "no")]
HOUSE = bilink.datasets.parliament(n_members=14, n_events=400)
VOTES = HOUSE.data


def wide_as_long():
    return bilink.Bipartite.from_table(VOTES.to_matrix().reset_index(names="who"), "who", "bill")


@pytest.mark.parametrize(
    ("slip", "fix"),
    [
        (lambda: VOTES.select(agents=["membre 12"]), "Did you mean 'Member 12'"),
        (lambda: VOTES.select(agents="prty = A"), "Did you mean 'party'"),
        (lambda: bilink.project(VOTES, "typed_bicm_present"), f"Did you mean '{NULL}'"),
        (lambda: bilink.project(VOTES.binary(), "BiCM"), "Did you mean 'bicm'"),
        (lambda: bilink.project(VOTES, NULL, oposing=OPPOSING), "Did you mean 'opposing'"),
        (lambda: bilink.project(VOTES, "zzz"), r"got 'zzz'\.$"),
        (lambda: bilink.project(HOUSE, NULL), r"Pass its \.data"),
        (lambda: bilink.fit(HOUSE, "typed-bicm"), r"Pass its \.data"),
        (lambda: bilink.project(VOTES.split("year"), NULL), "one part at a time"),
        (lambda: bilink.project(VOTES.binary(), NULL), "read it with type="),
        (lambda: bilink.project(VOTES.binary(), "bicm", opposing=OPPOSING), "read it with type="),
        (lambda: bilink.pair_tests(VOTES, NULL, alpha=0.05), r"\.validate"),
        (wide_as_long, "use bilink.read_matrix"),
    ],
)
def test_a_refusal_names_the_fix(slip, fix):
    with pytest.raises((ValueError, TypeError), match=fix):
        slip()


def test_agents_who_took_no_part_are_not_counted_silently():
    data = bilink.Bipartite.from_matrix([[1, 1, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]])
    assert "with no link: 2 of the agents, 1 of the events" in repr(data)
    assert "4 agents (2 of them in no event)" in bilink.project(data, "hypergeometric").methods()
    assert "no link" not in repr(VOTES) and "no event" not in repr(bilink.project(VOTES, NULL))


def countries():
    """Two blocs of three, and a seventh that shares nothing with either."""
    cells = np.zeros((7, 120))
    cells[:3, :40] = cells[3:6, 40:80] = cells[6, 80:] = 1
    return pd.DataFrame(cells.astype(int), pd.Index(list("ABCDEFG"), name="country"))


@pytest.mark.parametrize("column", ["name", "Name", "country_name"])
def test_names_stand_in_for_codes_and_the_summary_lists_the_blocs(column, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    countries().to_csv("in.csv")
    names = pd.DataFrame({"country": list("ABCDEF"), column: [f"Land {c}" for c in "ABCDEF"]})
    names.to_csv("names.csv", index=False)
    options = "--matrix --null hypergeometric --agent-attributes names.csv"
    output = bilink_command("project", "in.csv", *options.split()).output
    assert "Largest of 2 communities" in output
    assert "3  Land A; Land B; Land C\n" in output and "3  Land D; Land E; Land F\n" in output

    net = bilink.project(bilink.read_matrix("in.csv", agent_attributes=names), "hypergeometric")
    NetworkView(net).picture().save("net.svg")
    assert ">Land A<" in (tmp_path / "net.svg").read_text("utf-8")
    assert "Land A" in charts.network(net).to_json()


def test_a_node_with_only_opponents_is_no_community_in_the_legend():
    net = bilink.project(bilink.Bipartite.from_matrix(countries()), "hypergeometric", signed=True)
    assert net.nodes.loc["G", ["degree", "community"]].tolist() == [6, 2]
    words = set(ElementTree.fromstring(NetworkView(net).picture().svg).itertext())
    assert words & {"0", "1", "2", "none"} == {"0", "1", "none"}


@pytest.mark.parametrize("after", [[], ["-j", "1"]])
def test_opposed_types_may_be_written_as_in_reports(after, tmp_path):
    VOTES.to_frame().to_csv(tmp_path / "in.csv", index=False)
    options = f"--agent agent --event event --type type --null {NULL} --opposing yes,no"
    output = bilink_command("project", tmp_path / "in.csv", *options.split(), *after).output
    assert repr(bilink.project(VOTES, NULL, opposing=OPPOSING)).splitlines()[0] in output


def test_the_legend_of_bars_is_clear_of_their_numbers():
    frame = pd.DataFrame({"votes": "real", "null": ["a", "b"], "links": [2387, 1779]})
    svg = vl_convert.vegalite_to_svg(charts.bars(frame, "votes", "links", color="null").to_dict())
    place = r'transform="translate\(([\d.]+),([\d.]+)\)"'
    left, top = map(float, re.search(f"role-legend.*?{place}", svg).groups())
    for number in "2,387", "1,779":
        x, y = map(float, re.search(f"{place}[^>]*>{number}<", svg).groups())
        assert top > y + 12 or left > x + 8 * len(number)
