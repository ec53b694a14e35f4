"""Every report as a page: through papermill, once, and in a browser."""

import io
import re
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from browser import painted, watched_page
from report_tools import Page, assert_reads_cleanly, bilink_command, summary_of

from bilink.notebooks.reports.catalogue import REPORTS
from bilink.notebooks.reports.export import to_html
from bilink.notebooks.reports.tables import bundle

HOSTILE = '</script><img src=x onerror="document.title=1">$x$ *a*'
FEWER_DRAWS = {
    "reconstruction": {"n_runs": 150, "sweep_runs": 4, "direct_runs": 1},
    "null-models": {"draws": 40},
}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
MARK = ".chart :is(.mark-rect, .mark-symbol).role-mark path"
PAPER = {"width": 717, "height": 1000}  # A4 between Chromium's default margins
CUT_OFF = """() => [...document.querySelectorAll("td, th")]
    .filter((cell) => cell.getBoundingClientRect().right > document.body.clientWidth + 0.5
        || cell.scrollWidth > cell.clientWidth + 1)
    .map((cell) => cell.textContent)"""
CHART_TEXT_SIZES = """() => [...document.querySelectorAll("svg.marks text")].map(
    (text) => parseFloat(getComputedStyle(text).fontSize)
    * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))"""


def run_all(folder, runs):
    entries = [{"name": name, **parameters} for name, parameters in runs.items()]
    (folder / "runs.yaml").write_text(yaml.safe_dump(entries), encoding="utf-8")
    result = bilink_command("report", "-f", folder / "runs.yaml", "-o", folder)
    assert result.exit_code == 0, result.output
    return {name: folder / f"{name}.html" for name in runs}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each report on its example, and one on 40 agents with hostile ids, or of 42 characters."""
    folder, rng = tmp_path_factory.mktemp("pages"), np.random.default_rng(0)
    ids = [HOSTILE, "=1+1", *(f"0x{rng.bytes(20).hex()}" for _ in range(38))]
    agent, event = np.nonzero(np.kron(np.eye(2), np.ones((20, 60))) * (rng.random((40, 120)) < 0.9))
    links = pd.DataFrame({"who": np.array(ids)[agent], "what": event})
    links.to_csv(folder / "in.csv", index=False)
    own = {"report": "projection", "file": "in.csv", "agent": "who", "event": "what"}
    own |= {"null": "hypergeometric", "signed": True}
    runs = {name: {"report": name} | FEWER_DRAWS.get(name, {}) for name in REPORTS}
    return run_all(folder, runs | {"long": own})


def table(page, name):
    return pd.read_csv(page.with_name(f"{page.stem}_files") / f"{name}.csv")


def opened(page, path):
    page.goto(path.as_uri())
    page.locator("body[data-ready]").wait_for()


@pytest.mark.parametrize("name", REPORTS)
def test_default_reports_are_small_labelled_and_complete(pages, name):
    page, summary = Page(pages[name]), summary_of(pages[name])
    assert not re.findall(r"\b(?:nan|NaN|inf|Warning|Traceback)\b|\$|\\\w", page.text)
    assert_reads_cleanly(" ".join(summary["findings"]))
    headings = re.findall(r"<h2 id=[^>]*>(.*?)</h2>", pages[name].read_text(encoding="utf-8"))
    assert [headings[0], *headings[-3:]] == ["Findings", "Limits", "Methods paragraph", "This run"]
    assert all(page.text.count(finding) == 2 for finding in summary["findings"])
    addresses = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert pages[name].stat().st_size < 5e6
    assert summary["simulated"] and "Simulated data" in Page(pages[name]).text
    assert summary["seed"] == 0 and len(summary["headline"]) >= 4 and summary["findings"]
    for file in summary["files"]:
        if file.endswith(".csv"):
            assert "simulated" in table(pages[name], file.removesuffix(".csv"))


def test_default_reports_find_what_was_planted(pages):
    politics = summary_of(pages["politics"])
    assert politics["headline"]["switches"] == 14
    assert (
        politics["network"]["null"] == "peers-present"
        and politics["headline"]["opposed_camps"] == 2
    )
    assert table(pages["politics"], "party_camps")["camp"].value_counts().tolist() == [3, 3]
    beyond = table(pages["politics"], "beyond_party_edges")
    caucus = table(pages["politics"], "nodes").set_index("agent")["caucus"]
    assert len(beyond) and caucus[beyond["source"]].all() and caucus[beyond["target"]].all()
    assert "Ties moved before the switch." in politics["findings"]
    assert len(table(pages["investors"], "communities")) == 12
    assert table(pages["null-models"], "communities")["share"].min() > 0.9
    assert summary_of(pages["reconstruction"])["headline"]["mean_AUC"] == pytest.approx(
        0.78, abs=0.02
    )


@pytest.mark.parametrize("name", REPORTS)
def test_reports_work_offline(chromium, pages, name):
    with watched_page(chromium, offline=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        opened(page, pages[name])
        assert page.locator("figure").count() == page.locator("figure[data-live]").count() > 1
        assert page.locator("figure > img:visible").count() == 0

        view = painted(page, 1 if name == "null-models" else 0)
        drawn = view.locator("canvas").first.screenshot()
        view.get_by_label("Labels").click()
        painted(page, 1 if name == "null-models" else 0)
        assert view.locator("canvas").first.screenshot() != drawn

        page.locator(MARK).first.hover(force=True)
        page.locator("#vg-tooltip-element.visible").wait_for()

        tables = page.locator("table.data").count()
        assert page.get_by_role("button", name="Download CSV").count() == tables > 0

        assert not page.locator(".code").first.is_visible()
        page.get_by_label("Show code").check()
        assert page.locator(".code").first.is_visible()
        assert {url.split(":")[0] for url in requests[1:]} <= {"data", "blob"}


@pytest.mark.parametrize("name", REPORTS)
def test_reports_show_pictures_and_formulas_without_javascript(chromium, pages, name):
    with watched_page(chromium, java_script_enabled=False) as page:
        page.goto(pages[name].as_uri())
        pictures = page.locator("figure > img").all()
        assert len(pictures) == page.locator("figure").count() == page.locator(".caption").count()
        assert all(picture.bounding_box()["height"] > 80 for picture in pictures)
        assert page.locator(".formula img").first.bounding_box()["width"] > 60


def test_labels_stay_text_and_nodes_can_be_selected(chromium, pages):
    assert "'=1+1" in table(pages["long"], "nodes")["agent"].tolist()
    with watched_page(chromium) as page:
        opened(page, pages["long"])
        page.get_by_label("Find rows in table 1").fill("onerror")
        assert page.get_by_role("cell", name=HOSTILE, exact=True).first.is_visible()
        view = painted(page)
        view.get_by_placeholder("Search").fill("onerror")
        view.get_by_placeholder("Search").press("Enter")
        view.get_by_text(re.compile("1 found|selected")).wait_for()
        assert page.title() == "long: A validated projection: in.csv"


def test_a_table_sorts_searches_and_downloads_whole_with_only_the_page(chromium, pages, tmp_path):
    edges, alone = table(pages["long"], "edges"), tmp_path / "alone.html"
    alone.write_bytes(pages["long"].read_bytes())
    with watched_page(chromium, offline=True) as page:
        opened(page, alone)
        links = page.locator(".output:has(table.data)").first
        rows, status = links.locator("tbody tr"), links.get_by_role("status")
        assert status.inner_text() == f"The first 8 of {len(edges)} rows"

        for wanted in edges["observed"].min(), edges["observed"].max():
            links.get_by_role("button", name="observed").click()
            assert rows.first.locator("[data-label=observed]").inner_text() == str(wanted)
        while links.get_by_role("button", name="Show more").is_visible():
            links.get_by_role("button", name="Show more").click()
        assert rows.count() == len(edges) > 700

        last = edges["target"].iloc[-1]
        links.get_by_role("searchbox").fill(f"{last.upper()} negative")
        found = edges[(edges["target"] == last) & (edges["sign"] < 0)]
        assert status.inner_text().endswith(f"{len(found)} found in {len(edges)} rows")

        with page.expect_download() as download:
            links.get_by_role("button", name="Download CSV").click()
        saved = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert sorted(saved.iloc[:, [0, 1, -1]].values.tolist()) == sorted(
        edges[["source", "target", "log10_p"]].values.tolist()
    )


def test_rows_that_the_script_writes_read_like_those_that_python_wrote(chromium, tmp_path):
    values = [0, 1, 0.5, 0.004, 0.9995, 0.995, 1e-5, 1.5e-9, 0.012345, 12.0, 99.99, 1234.5, np.nan]
    values += [-3.14159, 123456789.0, 0.1, 2.5e-300, 0.125, 1e-4, 2.5e13]
    frame = pd.DataFrame({"number": values, "share": np.clip(values, 0, 1)})
    shown = bundle(frame, "Numbers.", 1, ["share"], False)
    cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", shown)])
    summary = {"created": "", "parameters": {}, "versions": {}, "files": []}
    html = to_html(nbformat.v4.new_notebook(cells=[cell]), summary)
    (tmp_path / "numbers.html").write_text(html, encoding="utf-8")
    with watched_page(chromium) as page:
        opened(page, tmp_path / "numbers.html")
        page.get_by_role("button", name="Show more").click()
        written = page.locator("table.data td").all_inner_texts()
    whole = bundle(frame, "Numbers.", len(frame), ["share"], False)["text/html"]
    assert written == re.findall(r"<td[^>]*>(.*?)</td>", whole)


def test_no_number_is_cut_off_on_a_screen_or_on_paper(chromium, pages):
    with watched_page(chromium) as page:
        opened(page, pages["long"])
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate(
            "[...document.querySelectorAll('.output')].every(o => o.scrollWidth <= o.clientWidth)"
        )
        page.set_viewport_size(PAPER)
        page.emulate_media(media="print")
        assert page.evaluate(CUT_OFF) == []
        assert page.locator("figure > img:visible").count() == page.locator("figure").count()
        assert not page.locator("button:visible:not(th button), input:visible").count()


@pytest.mark.parametrize("name", [*REPORTS, "long"])
def test_a_phone_shows_every_number_and_legible_charts(chromium, pages, name):
    with watched_page(chromium, **PHONE) as page:
        opened(page, pages[name])
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate(CUT_OFF) == []
        assert min(page.evaluate(CHART_TEXT_SIZES)) >= 9
        page.locator(MARK).first.tap(force=True)
        page.wait_for_timeout(100)
        assert page.locator("#vg-tooltip-element.visible").is_visible()


def test_on_a_phone_a_network_zooms_by_a_pinch_and_lets_the_page_scroll(chromium, pages):
    with watched_page(chromium, **PHONE) as page:
        opened(page, pages["long"])
        canvas = painted(page).locator("canvas").first
        canvas.evaluate("canvas => canvas.scrollIntoView({ block: 'center' })")
        drawn, top = canvas.screenshot(), page.evaluate("scrollY")
        box, fingers = canvas.bounding_box(), page.context.new_cdp_session(page)

        def drag(*tracks):
            for step, share in enumerate(np.linspace(0, 1, 6)):
                heights = [box["y"] + box["height"] / 2 + a + share * (b - a) for a, b in tracks]
                touches = [{"x": 195, "y": y, "id": k} for k, y in enumerate(heights)]
                event = {"type": "touchMove" if step else "touchStart", "touchPoints": touches}
                fingers.send("Input.dispatchTouchEvent", event)
            fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        drag((30, 70), (-30, -70))
        painted(page)
        assert canvas.screenshot() != drawn
        assert page.evaluate("[scrollY, visualViewport.scale]") == [top, 1]
        drag((80, -80))
        page.wait_for_function(f"scrollY > {top + 50}")


def test_the_index_sorts_its_runs(chromium, pages):
    with watched_page(chromium, **PHONE) as page:
        page.goto(pages["long"].with_name("index.html").as_uri())
        runs = page.locator("table:has(a[href='./long.html'])")
        runs.get_by_role("button", name="agents").click()
        assert runs.locator("a").all_inner_texts() == ["long", "projection"]
        assert page.evaluate(CUT_OFF) == []


def test_plain_papermill_runs_a_copy_and_takes_false_for_false(tmp_path):
    bilink_command("notebooks", tmp_path)
    (tmp_path / "in.csv").write_text("who,p,q,r\nZo\xe9,1,0,1\nBo,1,1,0\n", encoding="cp1252")
    given = {"file": "in.csv", "null": "bicm", "encoding": "cp1252", "save_to": "out_files"}
    given |= {"signed": "false", "transpose": "false"}
    options = [word for key, value in given.items() for word in ("-p", key, value)]
    command = [sys.executable, "-m", "papermill", "projection.ipynb", "done.ipynb", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert re.findall(r"unknown parameter: (\w+)|Unable to parse", done.stderr) == ["encoding"]
    headline = summary_of(tmp_path / "out.html")["headline"]
    assert (headline["agents"], headline["events"]) == (2, 3) and "negative_links" not in headline


def test_jupyterlab_runs_a_copy(lab, tmp_path):
    bilink_command("notebooks", tmp_path)
    cells = nbformat.read(tmp_path / "politics.ipynb", as_version=4).cells
    page = lab.run("%reset -f", *(c.source for c in cells if c.cell_type == "code"))
    painted(page, 1)
    page.locator(".vega-embed svg.marks").nth(4).wait_for(state="attached")
    assert "The peers test finds" in page.locator(".finding").first.inner_text()
