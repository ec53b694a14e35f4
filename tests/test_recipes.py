"""The recipes run as printed on the real data, and give the answers that the page states."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from report_tools import Page, bilink_command, summary_of

import bilink

PAGE = Path(__file__).parents[1] / "docs/recipes.md"


@pytest.fixture
def follow(shared, tmp_path, monkeypatch):
    """Run a section's blocks beside copies of its data; give its variables and what it printed."""

    def run(title, folder):
        for file in (shared / "data" / folder).iterdir():
            shutil.copyfile(file, tmp_path / file.name)
        monkeypatch.chdir(tmp_path)
        (section,) = (s for s in PAGE.read_text("utf-8").split("\n## ") if s.startswith(title))
        code, shell = re.findall(r"^```(?:py|sh)\n(.*?)^```", section, re.M | re.S)
        variables = {"bilink": bilink, "printed": ""}
        exec(code, variables)
        for command in re.findall(r"^bilink (.*)", shell.replace("\\\n", " "), re.M):
            result = bilink_command(*shlex.split(command))
            assert result.exit_code == 0, result.output
            variables["printed"] += result.output
        return variables

    return run


def links(edges):
    edges = edges if isinstance(edges, pd.DataFrame) else pd.read_csv(edges, dtype=str)
    rows = edges[["source", "target", "sign"]].to_numpy()
    return {(frozenset((a, b)), int(sign)) for a, b, sign in rows}


def are_separate_blocs(net, *groups):
    community = net.nodes["community"]
    found = [set(community[group.split(", ")]) for group in groups]
    return all(len(one) == 1 for one in found) and len(set.union(*found)) == len(groups)


def test_voting_blocs(follow):
    run = follow("Voting blocs", "un_votes")
    blocs = run["blocs"]
    assert list(blocs) == list(range(1940, 2020, 10))
    west, east = "United Kingdom, France, Canada, United States", "Russia, Poland, Cuba"
    assert are_separate_blocs(blocs[1980], west, east)
    assert (frozenset({"United States", "Russia"}), -1) in links(blocs[1980].edges)
    assert are_separate_blocs(blocs[2010], "Poland, France", "United States, Israel, Palau", "Cuba")
    assert "Czechoslovakia" not in blocs[2010].agents
    assert links("blocs-1980.csv") == links(blocs[1980].edges)
    assert links("un_files/typed_bicm_edges.csv") == links(blocs[1980].edges)


def test_countries_that_export_alike(follow):
    run = follow("Which countries", "trade_2016")
    alike = run["alike"]
    assert are_separate_blocs(alike, "BGD, KHM", "KWT, QAT", "GRL, FRO", "DEU, POL")
    assert len(alike.edges) == 958
    assert links("alike.csv") == links("alike_files/edges.csv") == links(alike.edges)
    assert "Bangladesh" in run["printed"] and "Bangladesh" in Page(Path("alike.html")).text
    strict = bilink.project(run["exports"].rca(), "bicm")
    assert len(strict.edges) == 205 and 0.45 < (strict.nodes["degree"] == 0).mean() < 0.55


def test_brokers_who_trade_together(follow):
    run = follow("Which brokers", "nepse")
    (mixture, by_chance), (strict, strict_by_chance) = run["brokers"].values()
    assert len(mixture.edges) == 197 and len(by_chance.edges) > 36
    assert set(strict.edges["sign"]) == {-1} and 10 <= len(strict.edges) <= 14
    assert strict_by_chance.edges.empty
    assert all(net.edges.eval("observed / expected").max() < 1.13 for net in (mixture, strict))
    assert links("brokers.csv") == links(strict.edges)
    assert links("brokers_files/edges.csv") == links(mixture.edges)
    findings = " ".join(summary_of(Path("brokers.html"))["findings"])
    assert f"the mixture finds {len(by_chance.edges)} links" in findings
