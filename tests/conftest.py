import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# Both cores are busy, so idle BLAS threads must sleep, not spin. Workers and kernels inherit this.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
for threshold in "MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_":  # reuse freed arrays' pages
    os.environ.setdefault(threshold, str(2**28))
QUICK_IMPORTS = str(Path(__file__).parent / "quick_imports")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [QUICK_IMPORTS, os.getenv("PYTHONPATH")]))
gc.set_threshold(50_000)  # imports and numba's compiler make millions of objects that all live on

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("BILINK_SHARED", Path(__file__).parents[2] / "shared"))
LAB_SETUP = f"""
%reset -f
import gc, sys
sys.path.append({str(Path(__file__).parent)!r})
import bilink, ipywidgets, networkx as nx, numpy as np, pandas as pd
from bilink.widgets import *
data, spells = bilink.datasets.parliament(n_members=40, n_switchers=4)
gc.freeze()
"""


def pytest_collection_modifyitems(items):
    """The manual's examples come first, so that one worker compiles nearly every kernel while the
    other reads files and runs bare notebooks. Files that use the browser come last:
    Playwright's event loop runs until the session ends, and other tests would take it for a
    kernel's."""
    in_browser = {item.path for item in items if "chromium" in item.fixturenames}
    first = {"test_docs.py": 0, "data": 1, "datasets": 1, "io": 1, "reports": 1}

    def turn(item):
        usual = first.get(item.path.parent.name, 3 if item.path in in_browser else 2)
        return first.get(item.path.name, usual)

    items.sort(key=turn)
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # or pytest walks all that numba and the tests have left, five times over


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something, or fail where everything is required, as in CI."""
    return pytest.fail if os.environ.get("BILINK_REQUIRE_ALL") else pytest.skip


@pytest.fixture(scope="session")
def shared(missing):
    """The folder that holds the real `data/`."""
    if not (SHARED / "data").is_dir():
        missing("the real data are not here: set BILINK_SHARED to their folder")
    return SHARED


@pytest.fixture(scope="session")
def seimas(shared):
    from bilink import datasets

    return datasets.seimas(shared / "data/seimas/original")


@pytest.fixture(scope="session")
def chromium(missing):
    from browser import launch_chromium  # slow to import, and most runs do not need it

    # No page lives long enough to repay an emulated GPU or the optimising compilers.
    no_gpu = "--disable-gpu", "--disable-software-rasterizer"
    unoptimised = "--js-flags=--max-optimized-bytecode-size=0 --no-maglev --single-threaded-gc"
    with launch_chromium(missing, *no_gpu, unoptimised) as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """JupyterLab's address, and the folder that it serves."""
    from browser import lab_server

    folder = tmp_path_factory.mktemp("my lab")
    with lab_server(folder) as address:
        yield address, folder


@pytest.fixture(scope="session")
def one_notebook(chromium, server):
    """Loading JupyterLab and starting a kernel take many seconds, so all files share one."""
    from browser import Lab, watched_page

    with watched_page(chromium) as page:
        yield Lab(page, *server)


@pytest.fixture(scope="module")
def open_lab(one_notebook):
    one_notebook.execute(LAB_SETUP)
    yield one_notebook
    one_notebook.run("import ipywidgets; ipywidgets.Widget.close_all()")


@pytest.fixture
def lab(open_lab):
    """A notebook in JupyterLab; the test fails on a console error or a request beyond loopback."""
    yield open_lab
    problems = open_lab.page.problems.copy()
    open_lab.page.problems.clear()
    assert not problems
