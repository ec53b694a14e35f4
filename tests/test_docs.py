"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys

import pytest
from layout import MODULES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """`python` blocks run, and so do the `$ bilink` lines of `console` blocks, in order."""
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    assert text.startswith("# ")
    for kind, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.M | re.S):
        if kind == "python":
            exec(compile(block, page.name, "exec"), namespace)
            continue
        for command in re.findall(r"^\$ (bilink .*)", block.replace("\\\n", " "), re.M):
            subprocess.run([sys.executable, "-m", *shlex.split(command, comments=True)], check=True)


@each_page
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
