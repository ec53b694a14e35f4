"""Every report, through papermill: with its defaults, on real data, and in a browser."""

import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
import yaml
from browser import Lab, lab_server, launch_chromium, painted, watched_page
from report_tools import Page, bilink_command, summary_of

from bilink.notebooks.reports.catalogue import REPORTS

HOSTILE = '</script><img src=x onerror="document.title=1">$x$ *a*'
EBA_ROWS = "Country != Total and Exposure not in [Total assets, Common tier1 equity capital]"


def run_all(folder, runs):
    entries = [{"name": name, **parameters} for name, parameters in runs.items()]
    (folder / "runs.yaml").write_text(yaml.safe_dump(entries), encoding="utf-8")
    result = bilink_command("report", "-f", folder / "runs.yaml", "-o", folder)
    assert result.exit_code == 0, result.output
    return {name: folder / f"{name}.html" for name in runs}


@pytest.fixture(scope="module")
def defaults(tmp_path_factory):
    return run_all(tmp_path_factory.mktemp("defaults"), {n: {"report": n} for n in REPORTS})


@pytest.fixture(scope="module")
def real(tmp_path_factory, shared):
    data = shared / "data"

    def run(report, file, **parameters):
        return {"report": report, "file": str(data / file), **parameters}

    wiod = {"agent": "country", "event": "industry", "weight": "exports_musd", "time": "year"}
    eba = {"agent": "Bank_name", "event": "Country,Exposure", "weight": "Total_Amount"}
    un = {"agent": "country", "event": "rcid", "type": "vote", "time": "date", "opposing": "yes,no"}
    un |= {"event_attributes": str(data / "un_votes/un_roll_calls.csv.gz"), "start": 2010}
    nepse = {"agent": "broker", "day": "date", "security": "symbol", "start": "2022-04"}
    years = {"negative": "clip", "start": 2007, "draws": 50}
    runs = {
        "seimas": run("politics", "seimas/original", end="2008-12-23", min_voters=71),
        "senate": run("politics", "voteview/S111_votes.csv.gz", span=120, window=60, step=30),
        "nepse": run("investors", "nepse/broker_days_top20.csv.gz", **nepse),
        "trade": run("null-models", "trade_2016/exports_wide.csv.gz", draws=50),
        "wiod": run("null-models", "trade_1995_2011/exports_long.csv.gz", **wiod, **years),
        "eba": run("null-models", "eba/eba_exposures_2016.csv.gz", **eba, where=EBA_ROWS, draws=50),
        "flowers": run("null-models", "pollinators/M_PL_006.csv", links="all", nouns="plants,bees"),
        "un": run("projection", "un_votes/un_votes.csv.xz", **un, null="typed-bicm-present"),
    }
    return run_all(tmp_path_factory.mktemp("real"), runs)


@pytest.fixture(scope="module")
def chromium(missing):
    with launch_chromium(missing) as browser:
        yield browser


def table(page, name):
    return pd.read_csv(page.with_name(f"{page.stem}_files") / f"{name}.csv")


def assert_reads_cleanly(path):
    page = Page(path)
    assert not re.findall(r"\b(?:nan|NaN|inf|Warning|Traceback)\b|\$|\\\w", page.text)
    headings = re.findall(r"<h2 id=[^>]*>(.*?)</h2>", path.read_text(encoding="utf-8"))
    assert headings[-4:] == ["Findings", "Limits", "Methods paragraph", "This run"]
    assert all(page.text.count(finding) == 2 for finding in summary_of(path)["findings"])
    addresses = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:", "#")) for address in addresses)


@pytest.mark.parametrize("name", REPORTS)
def test_default_reports_are_small_labelled_and_complete(defaults, name):
    assert_reads_cleanly(defaults[name])
    summary = summary_of(defaults[name])
    assert defaults[name].stat().st_size < 5e6
    assert summary["simulated"] and "Simulated data" in Page(defaults[name]).text
    assert summary["seed"] == 0 and len(summary["headline"]) >= 4 and summary["findings"]
    for file in summary["files"]:
        if file.endswith(".csv"):
            assert "simulated" in table(defaults[name], file.removesuffix(".csv"))


def test_default_reports_find_what_was_planted(defaults):
    politics = summary_of(defaults["politics"])
    assert politics["headline"]["switches"] == 14
    shuffles = table(defaults["politics"], "shuffles").set_index(["null", "ballots"])["links"]
    assert shuffles["mixture", "Shuffled within roll calls"] > 1000
    assert shuffles["typed BiCM", "Shuffled within roll calls"] == 0
    assert len(table(defaults["investors"], "communities")) == 12
    assert table(defaults["null-models"], "communities")["share"].min() > 0.9
    assert summary_of(defaults["reconstruction"])["headline"]["mean_AUC"] == pytest.approx(
        0.78, abs=0.02
    )


def test_real_reports_read_cleanly(real):
    for page in real.values():
        assert_reads_cleanly(page)
        assert not summary_of(page)["simulated"] and "imulated" not in Page(page).text


def test_real_reports_give_the_known_figures(real, shared):
    seimas = summary_of(real["seimas"])
    assert list(seimas["headline"].values()) == [141, 474, 4560, 600, 3389 + 2352, 0]
    assert "fully balanced: it has 108,661 triangles" in Page(real["seimas"]).text
    sums = (shared / "data/seimas/SHA256SUMS").read_text(encoding="utf-8").split()[::2]
    assert {entry["sha256"] for entry in seimas["inputs"]} == set(sums)
    assert table(real["senate"], "switches")["name"].str[:7].tolist() == ["SPECTER"]
    assert summary_of(real["trade"])["headline"]["links"] == 30095
    expected_links = table(real["eba"], "reconstruction")["expected_links"]
    assert expected_links.round().tolist() == [2060, 12838, 3370]
    assert set(table(real["wiod"], "structure_over_time")["period"]) == set(range(2007, 2012))
    assert "17 plants and 61 bees" in Page(real["flowers"]).text
    edges = table(real["un"], "edges")
    assert {"Israel", "United States"} in [{*pair} for pair in edges[["source", "target"]].values]


@pytest.mark.parametrize("name", REPORTS)
def test_reports_work_offline(chromium, defaults, name):
    with watched_page(chromium, offline=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(defaults[name].as_uri())
        page.locator("body[data-ready]").wait_for()
        assert page.locator("figure").count() == page.locator("figure[data-live]").count() > 1
        assert page.locator("figure > img:visible").count() == 0

        view = painted(page, 1 if name == "null-models" else 0)
        drawn = view.locator("canvas").first.screenshot()
        view.get_by_label("Labels").click()
        painted(page, 1 if name == "null-models" else 0)
        assert view.locator("canvas").first.screenshot() != drawn

        bar = page.locator(".chart .mark-rect.role-mark path").first
        bar.hover(force=True)
        page.locator("#vg-tooltip-element.visible").wait_for()

        assert not page.locator(".code").first.is_visible()
        page.get_by_label("Show code").check()
        assert page.locator(".code").first.is_visible()
        assert {url.split(":")[0] for url in requests[1:]} <= {"data", "blob"}


@pytest.mark.parametrize("name", REPORTS)
def test_reports_show_pictures_and_formulas_without_javascript(chromium, defaults, name):
    with watched_page(chromium, java_script_enabled=False) as page:
        page.goto(defaults[name].as_uri())
        pictures = page.locator("figure > img").all()
        assert len(pictures) == page.locator("figure").count() == page.locator(".caption").count()
        assert all(picture.bounding_box()["height"] > 80 for picture in pictures)
        assert page.locator(".formula img").first.bounding_box()["width"] > 60


def test_labels_stay_text_and_nodes_can_be_selected(chromium, tmp_path):
    rows = [(who, event) for who in (HOSTILE, "=1+1") for event in range(30)]
    rows += [(who, event) for who in "CD" for event in range(30, 60)]
    pd.DataFrame(rows, columns=["who", "what"]).to_csv(tmp_path / "in.csv", index=False)
    run = {"report": "projection", "file": "in.csv", "agent": "who", "event": "what"}
    path = run_all(tmp_path, {"out": run | {"null": "hypergeometric"}})["out"]
    assert table(path, "edges")["target"].tolist() == ["'=1+1", "D"]
    with watched_page(chromium) as page:
        page.goto(path.as_uri())
        view = painted(page)
        assert page.get_by_role("cell", name=HOSTILE, exact=True).is_visible()
        view.get_by_placeholder("Search").fill("onerror")
        view.get_by_placeholder("Search").press("Enter")
        view.get_by_text(re.compile("1 found|selected")).wait_for()
        assert page.title() == "A validated projection: in.csv"


def test_plain_papermill_runs_a_copy(tmp_path):
    bilink_command("notebooks", tmp_path)
    (tmp_path / "ring.csv").write_text(
        "a,b\n" + "".join(f"n{k},n{(k + 1) % 8}\n" for k in range(8)), encoding="utf-8"
    )
    given = {"file": "ring.csv", "source": "a", "target": "b", "n_runs": 20, "sweep_runs": 5}
    given |= {"n_events": 60, "direct_runs": 1, "save_to": "out_files"}
    options = [word for key, value in given.items() for word in ("-p", key, str(value))]
    command = [sys.executable, "-m", "papermill", "reconstruction.ipynb", "done.ipynb", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "unknown parameter" not in done.stderr and "Unable to parse" not in done.stderr
    assert summary_of(tmp_path / "out.html")["headline"]["true_links"] == 8


def test_jupyterlab_runs_a_copy(chromium, tmp_path):
    bilink_command("notebooks", tmp_path)
    cells = nbformat.read(tmp_path / "politics.ipynb", as_version=4).cells
    with lab_server(tmp_path) as address, watched_page(chromium) as page:
        Lab(page, address, tmp_path).run(*(c.source for c in cells if c.cell_type == "code"))
        painted(page, 1)
        page.locator(".vega-embed svg.marks").nth(5).wait_for(state="attached")
        assert "The mixture validates" in page.locator(".finding").first.inner_text()
