from pathlib import Path

import pytest
from browser import Lab, lab_server, launch_chromium, watched_page

SETUP = f"""
import sys
sys.path.append({str(Path(__file__).parents[1])!r})
import bilink, ipywidgets, networkx as nx, numpy as np, pandas as pd
from bilink.widgets import *
data, spells = bilink.datasets.parliament(n_members=40, n_switchers=4)
"""


@pytest.fixture(scope="module")
def chromium(missing):
    with launch_chromium(missing) as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with lab_server(folder) as address:
        yield address, folder


@pytest.fixture(scope="module")
def open_lab(chromium, server):
    """Every module opens the same notebook, so all share one kernel."""
    with watched_page(chromium) as page:
        lab = Lab(page, *server, "shared.ipynb")
        lab.execute(SETUP)
        yield lab
        lab.run("ipywidgets.Widget.close_all()")  # or the next page would fetch them all


@pytest.fixture
def lab(open_lab):
    """A notebook in JupyterLab; the test fails on a console error or a request beyond loopback."""
    yield open_lab
    problems = open_lab.page.problems.copy()
    open_lab.page.problems.clear()
    assert not problems
