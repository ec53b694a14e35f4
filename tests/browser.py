"""Drive Chromium, and a real JupyterLab in it, with nothing allowed to leave this machine."""

import ast
import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

TIMEOUT_SECONDS = 120
REMOTE = re.compile(r"^(?!(file|data|blob|about):|(http|ws)://127\.0\.0\.1:\d+(/|$))")
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the quickest first
LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
expect.set_options(timeout=60_000)
EXECUTE = """async ([code, expression]) => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const request = { code, store_history: false, user_expressions: { value: expression } };
    return (await kernel.requestExecute(request).done).content;
}"""


@contextmanager
def launch_chromium(missing, *flags):
    """The Chromium on PATH, with these flags; `missing(reason)` is called if there is none."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        missing("browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextmanager
def watched_page(chromium, **options):
    """A page that blocks requests beyond loopback, and fails on those and on console errors.

    `options` go to `Browser.new_context`, such as `java_script_enabled=False`.
    """
    problems = []

    def block(route):
        problems.append(f"request to {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location['url']})")

    context = chromium.new_context(**{"viewport": {"width": 1200, "height": 1000}, **options})
    context.set_default_timeout(1000 * TIMEOUT_SECONDS)
    context.route(REMOTE, block)
    page = context.new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(f"uncaught: {error.stack or error}"))
    page.on("websocket", lambda socket: REMOTE.match(socket.url) and problems.append(socket.url))
    page.problems = problems
    try:
        yield page
        assert not problems, problems
    finally:
        context.close()


@contextmanager
def lab_server(folder):
    """Serve `folder` on loopback, apart from the user's own Jupyter; yields the address."""
    for name, values in LAB_SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    command = ["jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    with serving(folder, command, lambda: list(folder.glob("runtime/jpserver-*-open.html"))):
        info = json.loads(next(folder.glob("runtime/jpserver-*.json")).read_text("utf-8"))
        yield f"http://127.0.0.1:{info['port']}/lab?token={info['token']}"


@contextmanager
def serving(folder, command, is_ready):
    """Run `python -m` with a command, with all its settings and files kept in `folder`."""
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
        "XDG_CONFIG_HOME": "config",
        "XDG_STATE_HOME": "state",
    }
    environment = {**os.environ, **{name: str(folder / part) for name, part in folders.items()}}
    environment |= {"JUPYTER_TOKEN": secrets.token_hex(16), "MARIMO_SERVER_SKIP_UPDATE_CHECK": "1"}
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [sys.executable, "-u", "-m", *command]
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_ready():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.1)
        yield
    finally:
        server.terminate()
        server.wait(TIMEOUT_SECONDS)


def write_notebook(path, *sources):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


class Lab:
    """One open notebook. Its kernel lives on between runs, so imports are paid for once."""

    _numbers = itertools.count()

    def __init__(self, page, address, folder):
        self.page, self.address = page, address
        self.path = folder / f"notebook-{next(self._numbers)}.ipynb"
        write_notebook(self.path)
        self.open()

    def open(self):
        """Load the page afresh, with the notebook as it was last saved."""
        page, name = self.page, self.path.name
        page.goto(f"{self.address}&reset")
        page.wait_for_function("window.jupyterapp")
        page.evaluate(
            """async (path) => {
                await jupyterapp.restored;
                jupyterapp.shell.collapseLeft();
                const panel = await jupyterapp.commands.execute("docmanager:open", { path });
                await panel.context.ready;
                await panel.sessionContext.ready;
                await panel.sessionContext.session.kernel.info;
            }""",
            name,
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")

    def run(self, *cells):
        """Replace the notebook's cells, run them all with their code hidden, and give the page."""
        errors = self.page.evaluate(
            """async (sources) => {
                const panel = jupyterapp.shell.currentWidget;
                const notebook = panel.model.sharedModel;
                const stale = notebook.cells.length;
                const metadata = { trusted: true, jupyter: { source_hidden: true } };
                const cells = sources.map((source) => ({ cell_type: "code", source, metadata }));
                notebook.insertCells(stale, cells);
                notebook.deleteCellRange(0, stale);
                await jupyterapp.commands.execute("notebook:run-all-cells").catch(() => {});
                const outputs = panel.model.toJSON().cells.flatMap((cell) => cell.outputs);
                return outputs.flatMap((output) => output.traceback ?? []);
            }""",
            list(cells),
        )
        assert not errors, "\n".join(errors)
        return self.page

    def execute(self, code, expression="None"):
        """Run statements in the kernel, outside any cell; then give the value of `expression`."""
        reply = self.page.evaluate(EXECUTE, [code, f"repr(({expression}))"])
        result = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        assert result["status"] == "ok", "\n".join(result["traceback"])
        return ast.literal_eval(ast.literal_eval(result["data"]["text/plain"]))

    def evaluate(self, expression):
        """The value of a Python expression in the kernel; it must print as a literal."""
        return self.execute("", expression)

    def wait_until(self, expression, seconds=30):
        """Wait for a Python expression to be true, as when a click is on its way."""
        deadline = time.monotonic() + seconds
        while not self.evaluate(f"bool({expression})"):
            assert time.monotonic() < deadline, f"still false: {expression}"
            self.page.wait_for_timeout(50)

    def command(self, name):
        self.page.evaluate("async name => void await jupyterapp.commands.execute(name)", name)

    def outputs(self):
        """Every output that saving the notebook would now store."""
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
        return [output for cell in cells for output in cell["outputs"]]

    def set_theme(self, shade):
        """Switch to the "Light" or the "Dark" theme."""
        theme = f"JupyterLab {shade}"
        command = "theme => jupyterapp.commands.execute('apputils:change-theme', { theme })"
        self.page.evaluate(command, theme)
        self.page.locator(f'body[data-jp-theme-name="{theme}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


def painted(page, index=0):
    """The locator of a canvas view, once it has drawn all that it was asked to."""
    view = page.locator(".bilink-view").nth(index)
    view.scroll_into_view_if_needed()
    view.and_(page.locator('[data-painted][aria-busy="false"]')).wait_for()
    return view
