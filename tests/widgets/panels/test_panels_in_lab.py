"""The charts and the composed widgets, driven in a real JupyterLab."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import painted
from playwright.sync_api import expect

import bilink
from bilink.widgets import charts

SETUP = f"""
import sys
sys.path.append({str(Path(__file__).parents[2])!r})
import numpy as np, pandas as pd, bilink
from bilink.widgets import *
data, spells = bilink.datasets.parliament(n_members=40, n_switchers=4)
"""
MARKUP, ACCENTED = "<img src=x onerror=console.error(1)>", "A\u010das"
UNNAMED_CONTROLS = """panel => [...panel.querySelectorAll("input, select, button, [role=slider]")]
    .filter((control) => control.checkVisibility())
    .filter((c) => !(c.ariaLabel || c.title || c.labels?.[0]?.textContent || c.innerText))
    .map((control) => control.outerHTML)"""

expect.set_options(timeout=60_000)


def show(lab, code):
    """The panel that `code` makes, as `w`, once it is drawn; all its controls must have names."""
    page = lab.run(SETUP, f"w = {code}\nw")
    panel = page.locator(".bilink-panel").first
    panel.locator(".bilink-status").first.wait_for(state="attached")
    panel.locator(".bilink-figure svg, .bilink-table th, input[type=file]").first.wait_for()
    page.wait_for_function(
        f"panel => !({UNNAMED_CONTROLS})(panel).length", arg=panel.element_handle()
    )
    return panel


def enter(control, value):
    control.fill(str(value))
    control.press("Tab")


def test_every_chart_is_drawn_in_the_colours_of_either_theme(lab):
    page = lab.run(SETUP, "from gallery import gallery\ndisplay(*gallery().values())")
    drawn = page.locator(".jp-RenderedVegaLite svg.marks")
    expect(drawn).to_have_count(len(charts.__all__) - 1)
    count = "charts => charts.map((chart) => chart.querySelectorAll('.role-mark > *').length)"
    assert min(drawn.evaluate_all(count)) > 3
    title = drawn.first.locator(".role-title-text text")
    expect(title).to_have_css("fill", "rgba(0, 0, 0, 0.87)")
    lab.set_theme("Dark")
    expect(title).to_have_css("fill", "rgba(255, 255, 255, 0.87)")
    lab.set_theme("Light")


def test_the_explorers_controls_table_and_download(lab):
    panel = show(lab, "ProjectionExplorer(data)")
    painted(lab.page)
    expect(panel.get_by_label("Null", exact=True)).to_have_value("typed-bicm-present")
    expect(panel).to_contain_text("assumes that who took part is given")
    panel.get_by_label("Opposing types").select_option(label="yes vs no")
    enter(panel.get_by_label("Alpha"), 0.001)
    panel.get_by_label("Correction").select_option(label="Holm")
    lab.wait_until("w.network.correction == 'holm'")
    assert lab.evaluate("w.network.alpha, w.opposing") == (0.001, [("yes", "no")])
    n_links = lab.evaluate("len(w.network.edges)")
    expect(panel.locator(".bilink-table footer")).to_contain_text(f"1\u20138 of {n_links} links")

    panel.get_by_label("Sort by Observed").click()
    fewest = lab.evaluate("int(w.network.edges.observed.min())")
    first_row = panel.locator(".bilink-table tbody tr").first
    expect(first_row.locator("td").nth(3)).to_have_text(str(fewest))
    first_row.press("Enter")
    source, target = first_row.locator("td").all_inner_texts()[:2]
    expect(panel).to_contain_text(f"{source} and {target} did opposite things in {fewest} of")
    assert lab.evaluate("w.view.selected_edge") == (source, target)
    panel.get_by_label("Next page").click()
    expect(panel.locator(".bilink-table footer")).to_contain_text("9\u201316 of")

    panel.get_by_label("Compare with").select_option(label="typed-bicm")
    expect(panel.locator(".bilink-figure", has_text="Jaccard")).to_be_visible()
    panel.get_by_label("Show the Python").check()
    expect(panel.locator(".bilink-code")).to_contain_text("net.compare(other)")
    panel.get_by_label("Compare with").select_option(label="nothing")
    expect(panel.locator(".bilink-figure", has_text="Jaccard")).to_have_count(0)
    with lab.page.expect_download() as download:
        panel.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "edges.csv"
    assert len(pd.read_csv(download.value.path())) == n_links


def test_clicking_a_link_inspects_it_and_labels_stay_text(lab):
    frame = f"pd.DataFrame([[1] * 20 + [0] * 20] * 2, index={[MARKUP, ACCENTED]!r})"
    panel = show(
        lab, f"ProjectionExplorer(bilink.Bipartite.from_matrix({frame}), 'hypergeometric')"
    )
    painted(lab.page).locator(".bilink-area").click()  # the only link crosses the middle
    expect(panel).to_contain_text(f"{MARKUP} and {ACCENTED} both took part in 20 of 40 events")
    expect(panel.locator('tr[aria-current="true"] td').first).to_have_text(MARKUP)
    expect(panel.locator(".bilink-figure text", has_text=ACCENTED)).to_be_visible()
    assert panel.locator("img").count() == 0


@pytest.mark.parametrize("matrix", ["np.eye(3)", "np.ones((1, 2))"])
def test_an_empty_network_and_one_node(lab, matrix):
    panel = show(lab, f"ProjectionExplorer(bilink.Bipartite.from_matrix({matrix}))")
    painted(lab.page)
    expect(panel.locator(".bilink-table")).to_contain_text("No links")


def test_errors_progress_and_stopping(lab):
    panel = show(lab, "ProjectionExplorer(data)")
    enter(panel.get_by_label("Alpha"), 7)
    expect(panel.get_by_role("alert").first).to_contain_text("alpha")
    enter(panel.get_by_label("Alpha"), 0.05)
    expect(panel.locator(".bilink-problem").first).to_be_hidden()

    panel = show(lab, "NullModelLab(draws=20)")
    enter(panel.get_by_label("Samples", exact=True), 1_000_000)
    expect(panel.locator("progress[value]")).to_be_visible()
    panel.get_by_role("button", name="Stop").click()
    expect(panel.get_by_role("alert")).to_contain_text("Stopped")
    enter(panel.get_by_label("Samples", exact=True), 30)
    expect(panel).to_contain_text("on average in 30 samples")


def test_a_file_of_over_ten_megabytes_is_uploaded_and_read(lab):
    votes = bilink.datasets.parliament(n_members=30, n_events=400, n_switchers=0).data
    frame = votes.to_frame().iloc[:, :3].set_axis(["who", "bill", "vote"], axis=1)
    frame["remark"] = "x" * (11_000_000 // len(frame))
    file = io.BytesIO()
    frame.to_csv(file, sep=";", index=False)
    panel = show(lab, "ProjectionExplorer()")
    upload = {"name": "my votes.csv", "mimeType": "text/csv", "buffer": file.getvalue()}
    panel.get_by_label("Data file").set_input_files(upload)
    expect(panel).to_contain_text(f"{len(frame):,} rows")
    panel.get_by_role("button", name="Load", exact=True).click()
    expect(panel).to_contain_text("Choose the columns")
    for label, column in [
        ("Agent (who)", "who"),
        ("Event (what)", "bill"),
        ("Type of link", "vote"),
    ]:
        panel.get_by_label(label).select_option(label=column)
    panel.get_by_label("Types that mean no link").select_option(label="abstain")
    panel.get_by_role("button", name="Load", exact=True).click()
    painted(lab.page)
    lab.wait_until("w.network is not None")
    assert lab.evaluate("w.data.n_links") == (frame["vote"] != "abstain").sum()
    assert "'my votes.csv'" in lab.evaluate("w.code")

    lab.execute("w.children[0].children[0].most_megabytes = 5")
    panel.get_by_label("Data file").set_input_files(upload | {"name": "again.csv"})
    expect(panel).to_contain_text("the limit is 5 MB")
    weights = b",a,b,c\nx,9,1,0\ny,2,8,1\n"
    panel.get_by_label("Data file").set_input_files(upload | {"buffer": weights})
    panel.get_by_label("The file holds").select_option(label="a matrix of weights")
    expect(panel).to_contain_text("Agents are the rows")
    panel.get_by_role("button", name="Load", exact=True).click()
    expect(panel.get_by_label("Null", exact=True)).to_have_value("bicm")
    lab.wait_until("w.data.n_links == 3 and '.rca()' in w.code")


def test_editing_the_papers_example(lab):
    panel = show(lab, "PairInspector()")
    expect(panel).to_contain_text("p = 0.97")
    enter(panel.get_by_label("a2 with a2"), 30)
    expect(panel).to_contain_text("did the same in 32 of 130 events")
    assert lab.evaluate("int(w.table.loc['a2', 'a2'])") == 30
    enter(panel.get_by_label("a2 with a2"), -1)
    expect(panel.get_by_role("alert")).to_contain_text("whole numbers from 0 up")
    panel.get_by_role("button", name="Undo edits").click()
    expect(panel.get_by_label("a2 with a2")).to_have_value("0")


def test_the_null_model_lab(lab):
    panel = show(lab, "NullModelLab(draws=40)")
    panel.get_by_label("Model").select_option(label="birg")
    expect(panel).to_contain_text("One sample of birg")
    panel.get_by_role("button", name="Draw again").click()
    lab.wait_until("w.seed == 1 and w.fitted.name == 'birg'")
    expect(panel).to_contain_text(lab.evaluate("w._words.text"))
    expect(panel.locator(".bilink-view[data-painted]")).to_have_count(2)


def test_the_influence_lab_by_keyboard(lab):
    panel = show(lab, "InfluenceLab()")
    painted(lab.page, 1)
    panel.get_by_role("slider", name="Copying, from").press("ArrowRight")
    lab.wait_until("w.copying[0] > 0")
    assert np.allclose(lab.evaluate("w.copying"), (0.05, 1))
    panel.get_by_role("slider", name="Step").press("ArrowLeft")
    expect(panel).to_contain_text("Step 32:")
    panel.get_by_title("Back to the start").click()
    expect(panel).to_contain_text("starts the event")
    panel.get_by_title("Play or pause").click()
    lab.wait_until("w.step >= 2")
    panel.get_by_title("Back to the start").click()


def test_the_window_slider_drives_the_network(lab):
    panel = show(lab, "SwitchTimeline(data, spells)")
    panel.get_by_role("slider", name="End of the window").press("ArrowRight")
    expect(panel).to_contain_text("ends 30 events after the switch")
    n_links = lab.evaluate("len(w.study.network(0, 30).edges)")
    expect(painted(lab.page)).to_contain_text(f"{n_links} links")
    panel.get_by_label("Curves").select_option(label="this switch")
    agent = lab.evaluate("w.study.switches.agent[0]")
    expect(panel.locator(".bilink-figure")).to_contain_text(agent)


def test_all_five_twice_on_one_page_draw_their_twelve_views(lab):
    made = "ProjectionExplorer(data), PairInspector(), NullModelLab(draws=20), InfluenceLab()"
    page = lab.run(SETUP, f"display(*[{made}, SwitchTimeline(data, spells)] * 2)")
    expect(page.locator(".bilink-view")).to_have_count(12)
    for index in range(12):
        painted(page, index)
