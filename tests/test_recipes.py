"""The recipes run as printed on the real data, and give the answers that the page states."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from report_tools import Page, bilink_command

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
    assert (frozenset({"United States", "Cuba"}), -1) in links(blocs[1980].edges)
    assert are_separate_blocs(blocs[2010], "Poland, France, United Kingdom", "Cuba")
    assert "Czechoslovakia" not in blocs[2010].agents
    assert links("blocs-1980.csv") == links(blocs[1980].edges)
    assert links("un_files/edges.csv") == links(blocs[1980].edges)


def test_countries_that_export_alike(follow):
    run = follow("Which countries", "trade_2016")
    alike = run["alike"]
    assert are_separate_blocs(alike, "BGD, KHM", "KWT, QAT", "GRL, FRO", "CZE, POL")
    assert 400 < len(alike.edges) < 600
    assert links("alike.csv") == links("alike_files/edges.csv") == links(alike.edges)
    assert "Taiwan" in run["printed"] and "Taiwan" in Page(Path("alike.html")).text
    exports, n_links = run["exports"].rca(), len(alike.edges)
    assert 0.25 < len(bilink.project(exports, "peers").edges) / n_links < 0.42
    assert 1.6 < len(bilink.project(exports, "bicm", correction="bh").edges) / n_links < 2.4


def test_brokers_who_trade_together(follow):
    run = follow("Which brokers", "nepse")
    (peers, placebo), (mixture, by_chance) = run["brokers"].values()
    assert len(mixture.edges) == 197 and by_chance.links.min() > 36
    assert mixture.edges.eval("observed / expected").max() < 1.13
    assert peers.edges.empty and not placebo.links.any()
    assert "Network: no links" in run["printed"]
    assert links("brokers_files/mixture_edges.csv") == links(mixture.edges)
