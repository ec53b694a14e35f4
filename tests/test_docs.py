"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest
from layout import MODULES, ROOT
from report_tools import bilink_command

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def follow(page):
    """Run the `python` blocks and the `$ bilink` lines of `console` blocks; give the variables."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    assert text.startswith("# ")
    for kind, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.M | re.S):
        if kind == "python":
            exec(compile(block, page.name, "exec"), namespace)
            continue
        for command in re.findall(r"^\$ bilink (.*)", block.replace("\\\n", " "), re.M):
            result = bilink_command(*shlex.split(command, comments=True))
            assert result.exit_code == 0, result.output
    return namespace


@pytest.mark.parametrize("page", [p for p in PAGES if p != TUTORIAL], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page)


def test_the_tutorial_shows_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    made = follow(TUTORIAL)
    printed = capsys.readouterr().out
    assert "Placebo: no link in 5 runs" in printed and "false links in 5 of 5 runs" in printed
    assert len(made["naive"].edges) > len(made["net"].edges) > 300
    linked = made["beyond"].nodes.query("degree > 0").index
    assert list(linked) == list(made["made"].agent_attributes.query("caucus").index)
    assert "\n".join(Path("votes.csv").read_text().split("\n")[:2]) in TUTORIAL.read_text("utf-8")
    assert "simulated" in Path("parliament.svg").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", [n for n in MODULES if not n.endswith("__main__")])
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), optionflags=flags).failed == 0
