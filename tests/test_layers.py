"""Imports point one way, and the core loads nothing that draws."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from layout import FILES, ROOT

LAYERS = [
    "toolkit/data",
    "toolkit/io",
    "toolkit/datasets",
    "toolkit/models",
    "toolkit/projection",
    "toolkit/studies",
    "widgets",
    "notebooks",
]


@pytest.mark.parametrize("level", range(len(LAYERS) - 1), ids=LAYERS[:-1])
def test_no_layer_imports_a_later_one(level):
    later = "|".join(Path(layer).name for layer in LAYERS[level + 1 :])
    upward = re.compile(rf"^\s*(from|import) bilink(\.| import )({later})\b", re.M)
    sources = list((ROOT / LAYERS[level]).rglob("*.py"))
    assert sources
    assert [path.name for path in sources if upward.search(path.read_text("utf-8"))] == []


def test_every_imported_package_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for path in FILES
        if path.suffix == ".py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    } - {*sys.stdlib_module_names, "bilink"}
    declared, makers = set(map(plain, project["dependencies"])), packages_distributions()
    assert [name for name in imported if not declared & set(map(plain, makers[name]))] == []


def test_the_core_loads_no_chart_or_notebook_library():
    script = "import sys, bilink.notebooks.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"altair", "anywidget", "ipywidgets", "nbconvert", "papermill", "IPython"}
    assert not loaded & {"scipy.stats", "scipy.optimize"}  # a third of a second on every command
