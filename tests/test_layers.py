"""Imports point one way, and the core loads nothing that draws."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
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


def test_the_core_loads_no_chart_or_notebook_library():
    script = "import sys, bilink.notebooks.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"altair", "anywidget", "ipywidgets", "nbconvert", "papermill", "IPython"}
