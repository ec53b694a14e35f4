"""What is left when the kernel has gone, and the front ends other than JupyterLab."""

import re
import socket
import sys
import threading
from importlib.util import find_spec
from types import ModuleType

from browser import Lab, painted, serving, watched_page, write_notebook
from panels import enter
from playwright.sync_api import expect

from bilink.widgets import NullModelLab

CELLS = (
    "import networkx as nx, bilink\nfrom bilink.widgets import *",
    "view = NetworkView(nx.karate_club_graph(), height=200); view",
    "lab = NullModelLab(model='birg', draws=20); lab",
    "charts.degrees(bilink.datasets.davis())",
)


def needs(missing, package):
    if find_spec(package) is None:
        missing(f"this test needs {package}")


def use_the_widgets(page):
    painted(page).get_by_label("Search nodes").fill("33")
    expect(page.get_by_role("status").first).to_contain_text("1 found")
    enter(page.get_by_label("Samples", exact=True), 30)
    expect(page.locator(".bilink-panel")).to_contain_text("on average in 30 samples")
    expect(page.locator(".bilink-kept:visible")).to_have_count(0)


def test_a_picture_of_the_last_state_outlasts_the_kernel(chromium, server):
    with watched_page(chromium) as page:
        lab = Lab(page, *server)
        lab.run(*CELLS[:3])
        use_the_widgets(page)
        page.get_by_label("Search nodes").press("Enter")
        lab.wait_until("view.selected == (33,)")
        encoded = "[__import__('base64').b64encode(w.picture().png).decode() for w in (view, lab)]"
        last = lab.evaluate(encoded)
        stored = """pictures => {
            const text = JSON.stringify(jupyterapp.shell.currentWidget.model.toJSON());
            return pictures.every((png) => text.includes(png));
        }"""
        page.wait_for_function(stored, arg=last, polling=200)
        lab.command("docmanager:save")

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        expect(page.locator(".bilink-silence")).to_contain_text("The kernel has stopped")
        assert page.locator(".bilink-toolbar").evaluate("controls => controls.inert")

        lab.open()
        pictures = page.locator(".bilink-kept img")
        expect(pictures).to_have_count(2)
        expect(page.get_by_text("model not found")).to_have_count(2)
        expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)
        for picture, png in zip(pictures.all(), last, strict=True):
            expect(picture).to_be_visible()
            assert picture.get_attribute("src").endswith(png)

        painted(lab.run(CELLS[0], CELLS[2]))
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(page.locator(".bilink-silence")).to_contain_text("The kernel has stopped")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        page.problems[:] = [p for p in page.problems if "widget model not found" not in p]


def test_a_silent_kernel_fades_the_result(lab):
    page = lab.run("w = NullModelLab(model='birg', draws=20); w")
    painted(page)
    lab.execute(
        "answers = w._status._msg_callbacks.callbacks; w._status._msg_callbacks.callbacks = []"
    )
    page.get_by_label("Model").select_option(label="bicm")
    expect(page.locator(".bilink-silence")).to_contain_text("may not match the controls")
    expect(page.locator(".bilink-view")).to_have_css("opacity", "0.2")
    lab.execute("w._status._msg_callbacks.callbacks = answers")
    page.get_by_label("Model").select_option(label="birg")
    expect(page.locator(".bilink-silence")).to_be_hidden()


def test_notebook_7(chromium, server, missing):
    needs(missing, "notebook")
    address, folder = server
    write_notebook(folder / "seven.ipynb", *CELLS)
    with watched_page(chromium) as page:
        page.goto(address.replace("/lab?", "/notebooks/seven.ipynb?"))
        expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute(
            "data-status", "idle"
        )
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        use_the_widgets(page)
        expect(page.locator(".jp-RenderedVegaLite")).to_contain_text("Links per agent")
        # Notebook's own menus, and in 7.3 its checkpoint label, can fail so while it loads.
        notebooks = re.compile("reading '(schema|last_modified)'")
        page.problems[:] = [problem for problem in page.problems if not notebooks.search(problem)]


def test_voila(chromium, server, missing):
    needs(missing, "voila")
    address, folder = server
    write_notebook(folder / "board.ipynb", *CELLS)
    with watched_page(chromium) as page:
        page.goto(address.replace("/lab?", "/voila/render/board.ipynb?"))
        use_the_widgets(page)
        expect(page.locator(".jp-RenderedVegaLite")).to_contain_text("Links per agent")
        # Voila's own page asks CDNs, which were blocked, and cannot load Notebook's extension.
        voilas = re.compile("fontawesome|libs/mathjax|@jupyter-notebook/lab-extension")
        page.problems[:] = [problem for problem in page.problems if not voilas.search(problem)]


def test_marimo(chromium, tmp_path, missing):
    needs(missing, "marimo")
    names = "nx, bilink, charts, NetworkView, NullModelLab"
    cells = [CELLS[0].replace("*", "charts, NetworkView, NullModelLab"), *CELLS[1:]]
    program = "import marimo\napp = marimo.App()\n"
    for place, cell in enumerate(cells):
        body = re.sub(r"^|; ", "\n    ", cell, flags=re.MULTILINE)
        program += f"@app.cell\ndef _({names * bool(place)}):{body}\n    return\n"
    (tmp_path / "app.py").write_text(program, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = ["marimo", "run", "app.py", "--headless", "--host=127.0.0.1", f"--port={port}"]
    log = tmp_path / "server.log"
    with (
        serving(tmp_path, command, lambda: b"URL" in log.read_bytes()),
        watched_page(chromium) as page,
    ):
        page.goto(f"http://127.0.0.1:{port}")
        painted(page).get_by_label("Search nodes").fill("33")
        expect(page.locator(".bilink-view [role=status]")).to_contain_text("1 found")
        lab = page.locator("img[src^='data:image/png']")  # marimo runs no ipywidgets
        assert lab.bounding_box()["height"] > 500
        expect(page.locator("svg.marks")).to_contain_text("Links per agent")


def test_in_colab_results_come_on_the_thread_that_asked(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("google.colab"))
    lab, threads = NullModelLab(model="birg", draws=20), []
    lab.observe(lambda _: threads.append((threading.current_thread(), lab.fitted.name)), "revision")
    lab.model = "bipcm"
    assert threads == [(threading.current_thread(), "bipcm")]
    lab.draws = 1
    assert "draws" in lab.error and not lab._status.busy
    lab.draws = 30
    assert len(lab.ensemble.values) == 30
