import pytest
from browser import Lab, lab_server, launch_chromium, watched_page


@pytest.fixture(scope="module")
def chromium(missing):
    with launch_chromium(missing) as browser:
        yield browser


@pytest.fixture(scope="module")
def open_lab(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with lab_server(folder) as address, watched_page(chromium) as page:
        yield Lab(page, address, folder)


@pytest.fixture
def lab(open_lab):
    """A notebook in JupyterLab; the test fails on a console error or a request beyond loopback."""
    yield open_lab
    problems = open_lab.page.problems.copy()
    open_lab.page.problems.clear()
    assert not problems
