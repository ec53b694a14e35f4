"""The charts and the composed widgets, driven in a real JupyterLab."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import painted
from panels import enter, show
from playwright.sync_api import expect

from bilink.widgets import charts

MARKUP, ACCENTED = "<img src=x onerror=console.error(1)>", "A\u010das"


def test_every_chart_is_drawn_in_the_colours_of_either_theme(lab):
    page = lab.run("from gallery import gallery\ndisplay(*gallery().values())")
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
    expect(panel.get_by_label("Null", exact=True)).to_have_value("peers-present")
    expect(panel).to_contain_text("assumes that who took part is given")
    panel.get_by_label("Opposing types").select_option(label="yes vs no")
    enter(panel.get_by_label("Alpha"), 0.001)
    panel.get_by_label("Correction").select_option(label="Holm")
    lab.wait_until("w.network.correction == 'holm'")
    assert lab.evaluate("w.network.alpha, w.opposing") == (0.001, [("yes", "no")])
    n_links = lab.evaluate("len(w.network.edges)")
    expect(panel.locator(".bilink-table footer").first).to_contain_text(
        f"1\u20138 of {n_links} links"
    )

    panel.get_by_label("Sort by Observed").click()
    fewest = lab.evaluate("int(w.network.edges.observed.min())")
    first_row = panel.locator(".bilink-table tbody tr").first
    expect(first_row.locator("td").nth(3)).to_have_text(str(fewest))
    first_row.press("Enter")
    source, target = first_row.locator("td").all_inner_texts()[:2]
    expect(panel).to_contain_text(f" in {fewest} of the ")
    expect(panel.locator(".bilink-verdict")).to_contain_text(f"{source} and {target} have a")
    assert lab.evaluate("w.view.selected_edge") == (source, target)
    expect(panel).to_contain_text("shared blocks")
    frame = panel.locator(".bilink-table > div").first
    assert frame.evaluate("frame => frame.scrollWidth <= frame.clientWidth")
    panel.get_by_label("Next page").first.click()
    expect(panel.locator(".bilink-table footer").first).to_contain_text("9\u201316 of")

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
    expect(panel).to_contain_text(
        f"{MARKUP} and {ACCENTED} have a positive link: adjusted p = 7.3e-12"
    )
    expect(panel).to_contain_text("of 20 events that both took part in")
    expect(panel.locator('tr[aria-current="true"] td').first).to_have_text(MARKUP)
    expect(panel.locator(".bilink-figure text", has_text=ACCENTED)).to_be_visible()
    assert panel.locator("img").count() == 0


@pytest.mark.parametrize("matrix", ["np.eye(3)", "np.ones((1, 2))"])
def test_an_empty_network_and_one_node(lab, matrix):
    panel = show(lab, f"ProjectionExplorer(bilink.Bipartite.from_matrix({matrix}))")
    painted(lab.page)
    expect(panel.locator(".bilink-table").first).to_contain_text("No links")


def test_errors_progress_and_stopping(lab):
    panel = show(lab, "ProjectionExplorer(data)")
    enter(panel.get_by_label("Alpha"), 7)
    expect(panel.locator(".bilink-problem").first).to_contain_text("“Alpha” must be")
    enter(panel.get_by_label("Alpha"), 0.05)
    expect(panel.locator(".bilink-problem").first).to_be_hidden()

    panel = show(lab, "NullModelLab(draws=20)")
    enter(panel.get_by_label("Samples", exact=True), 1_000_000)
    expect(panel.locator("progress[value]")).to_be_visible()
    panel.get_by_role("button", name="Stop").click()
    expect(panel.locator(".bilink-problem")).to_contain_text("Stopped")
    enter(panel.get_by_label("Samples", exact=True), 30)
    expect(panel).to_contain_text("on average in 30 samples")


def test_editing_the_papers_example(lab):
    panel = show(lab, "PairInspector()")
    expect(panel).to_contain_text("p = 0.97")
    heading, row = (part.bounding_box() for part in panel.get_by_text("a3", exact=True).all()[:2])
    cell = panel.get_by_label("a3 with a3").bounding_box()
    assert abs(heading["x"] - cell["x"]) < 9 and abs(row["y"] - cell["y"]) < 9
    enter(panel.get_by_label("a2 with a2"), 30)
    expect(panel).to_contain_text("did the same in 32 of the 51 events that both took part in")
    assert lab.evaluate("int(w.table.loc['a2', 'a2'])") == 30
    enter(panel.get_by_label("a2 with a2"), -1)
    expect(panel.locator(".bilink-problem")).to_contain_text("whole numbers from 0 up")
    panel.get_by_role("button", name="Undo edits").click()
    expect(panel.get_by_label("a2 with a2")).to_have_value("0")


def test_the_null_model_lab(lab):
    panel = show(lab, "NullModelLab(draws=40)")
    panel.get_by_label("Model").select_option(label="birg")
    expect(panel).to_contain_text("Its AIC is 329.3")
    panel.get_by_role("button", name="Draw again").click()
    lab.wait_until("w.seed == 1 and w.fitted.name == 'birg'")
    expect(panel).to_contain_text(f"{lab.evaluate('float(w.ensemble.z_score)'):.1f} standard dev")
    expect(panel.locator(".bilink-view[data-painted]")).to_have_count(1)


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
    agent, day = lab.evaluate("[str(w.study.switches[k][1]) for k in ('agent', 'time')]")
    panel.get_by_label("Switch", exact=True).select_option(index=1)
    expect(panel.get_by_label("Switch", exact=True)).to_have_value(re.compile(day[:10]))
    expect(panel.locator(".bilink-figure").first).to_contain_text(agent)
    expect(panel).to_contain_text(re.compile(r"from \d{4}-\d\d-\d\d to \d{4}"))
    enter(panel.get_by_label("Alpha"), 1e-5)
    expect(panel.locator(".bilink-figure").first).to_contain_text("p = 1e-05")


def test_all_five_twice_on_one_page_draw_their_ten_views(lab):
    made = "ProjectionExplorer(data), PairInspector(), NullModelLab(draws=20), InfluenceLab()"
    page = lab.run(f"display(*[{made}, SwitchTimeline(data, spells)] * 2)")
    expect(page.locator(".bilink-view")).to_have_count(10)
    for index in range(10):
        painted(page, index)


def test_months_are_joined_in_their_own_order(lab):
    page = lab.run(
        "months = pd.DataFrame({'month': ['Jan', 'Feb', 'Mar', 'Apr'], 'z': [1, 2, 3, 4]})\n"
        "periods = months.set_axis(['period', 'z_score'], axis=1).assign(statistic='nodf')\n"
        "display(charts.lines(months, 'month', 'z'), charts.z_scores(periods))"
    )
    lines = page.locator(".jp-RenderedVegaLite .role-mark.mark-line path")
    expect(lines).to_have_count(2)
    for line in lines.all():
        across = [float(x) for x in re.findall(r"[ML]([\d.]+),", line.get_attribute("d"))]
        assert len(across) == 4 and across == sorted(across)


def test_within_given_camps_and_the_placebo(lab):
    panel = show(lab, "ProjectionExplorer(data, opposing=[('yes', 'no')])")
    expect(panel).to_contain_text("chosen from the data")
    panel.get_by_label("Camps").check()
    expect(painted(lab.page).locator(".bilink-legend")).to_contain_text("camp:")
    expect(panel).to_contain_text(f"frustration {lab.evaluate('float(w.camps.frustration)'):.3f}")
    panel.get_by_label("Within").select_option(label="week")
    panel.get_by_label("Given").select_option(label="party")
    panel.get_by_label("Placebo").check()
    expect(panel).to_contain_text("among the active agents of one party")
    lab.execute(
        "net = bilink.project(data, w.null, opposing=w.opposing, within='week', given='party')\n"
        "assert w.network.edges.equals(net.edges) and w.placebo.real == len(net.edges)"
    )
    panel.get_by_label("Null", exact=True).select_option(label="hypergeometric-binomial")
    panel.get_by_label("Placebo").uncheck()
    expect(panel.get_by_label("Within")).to_be_hidden()
    expect(panel.get_by_label("Strata")).to_be_visible()


def test_dragged_nodes_outlast_a_new_alpha_and_the_slider_does_not_outlast_a_null(lab):
    panel = show(lab, "ProjectionExplorer(data, 'hypergeometric-binomial', alpha=1e-150)")
    view = painted(lab.page)
    lab.execute("w.view.selected = w.network.nodes.degree.nlargest(1).index")
    expect(view).to_contain_text("selected:")
    lab.execute(
        "w.view.set_state({'_moved': {'revision': w.view._revision, 'nodes': {'0': [9, 9]}}})"
    )
    n_linked = lab.evaluate("int((w.network.nodes.degree > 0).sum())")
    enter(panel.get_by_label("Alpha"), 0.01)
    lab.wait_until(f"(w.network.nodes.degree > 0).sum() > {n_linked}")
    assert lab.evaluate("w.view.positions.iloc[0].tolist()") == [9, 9]
    expect(view).to_contain_text(f"{lab.evaluate('len(w.network.edges)')} links")
    panel.get_by_label("Significance").press("End")
    lab.wait_until("w.view.max_log10_p is not None")
    panel.get_by_label("Null", exact=True).select_option(label="peers-present")
    expect(view).to_contain_text("all links")
    lab.wait_until("len(w.view.visible_edges) == len(w.network.edges) > 0")


@pytest.mark.parametrize("given", ["data", "data.take(slice(30))"])
def test_the_python_on_show_runs_in_a_cell(lab, given):
    panel = show(lab, f"ProjectionExplorer({given}, given=data.agent_attributes.party.str[0])")
    panel.get_by_label("Show the Python").check()
    expect(panel.locator(".bilink-code")).to_contain_text("NetworkView(net")
    lab.run(panel.locator(".bilink-code p").inner_text())
    assert lab.evaluate("net.edges.equals(w.network.edges), len(net.agents) == w.data.shape[0]")


def test_the_python_on_show_follows_a_name_that_is_given_to_other_data(lab):
    lab.execute("votes = data.take(slice(9))")
    panel = show(lab, "ProjectionExplorer(votes, 'hypergeometric')")
    panel.get_by_label("Show the Python").check()
    expect(panel.locator(".bilink-code")).to_contain_text(re.compile(r"project\(\s*votes"))
    lab.execute("votes = data")
    expect(panel.locator(".bilink-code")).to_contain_text(re.compile(r"project\(\s*w.data"))


def test_a_menu_keeps_its_keys_from_jupyterlab(lab):
    panel = show(lab, "NullModelLab(draws=20)")
    for menu in panel.get_by_label("Model"), painted(lab.page).get_by_role("combobox").first:
        before = menu.input_value()
        menu.press("x")  # would cut the cell
        menu.press("ArrowUp")
        expect(menu).not_to_have_value(before)
