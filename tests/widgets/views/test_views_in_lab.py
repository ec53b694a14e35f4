"""The canvas views, driven by mouse and keyboard in a real JupyterLab, and with no kernel."""

import base64
import io
import re
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from browser import painted, watched_page
from PIL import Image
from playwright.sync_api import expect

import bilink
from bilink.widgets import MatrixView, NetworkView, palette

HOSTILE = "<img src=x onerror=console.error(1)>"
COLORS = {"a": "#ff0000", "b": "#00ff00", "c": "#ff00ff", "d": "#00ffff"}
# Each node has a colour of its own, by which the tests find it on the screen.
SQUARE = f"""
graph = nx.Graph()
for node, name in zip("abcd", ["Ačas", {HOSTILE!r}, "Cy", "Di"]):
    graph.add_node(node, name=name, own=node)
graph.add_edge("a", "b", sign=1, log10_p=-810.6)
graph.add_edge("c", "d", sign=-1, log10_p=-20)
graph.add_edge("a", "c", sign=1, log10_p=-4)
places = dict(a=(0, 1), b=(2, 1), c=(0, 0), d=(2, 0))
view = NetworkView(graph, positions=places, color="own", colors={COLORS}, height=300)
view
"""
VOTES = f"""
cells = [["yes", "yes", "yes"], ["no", "yes", "yes"], [None, "yes", None]]
table = pd.DataFrame(cells, ["Ačas", {HOSTILE!r}, "Cy"], ["first", "second", "third"])
data = bilink.Bipartite.from_matrix(table)
view = MatrixView(data, bilink.fit(data, "typed-bicm"), height=300)
view
"""
STAND_IN = """async ([source, css, state]) => {
    state._scene = new DataView(Uint8Array.from(state._scene).buffer);
    const events = new EventTarget();
    const model = {
        get: (name) => state[name],
        set(name, value) {
            state[name] = value;
            events.dispatchEvent(new Event(`change:${name}`));
        },
        save_changes() {},
        on: (name, listener) => events.addEventListener(name, listener),
        send() {},
    };
    document.head.appendChild(document.createElement("style")).textContent = css;
    const file = new Blob([source], { type: "text/javascript" });
    const module = await import(URL.createObjectURL(file));
    module.default.render({ model, el: document.body });
}"""


def pixels(page, index=0):
    """What the canvas holds, as red, green, blue and opacity."""
    canvas = painted(page, index).locator("canvas")
    address = canvas.evaluate("canvas => canvas.toDataURL()")
    content = io.BytesIO(base64.b64decode(address.split(",")[1]))
    return np.asarray(Image.open(content).convert("RGBA"), int)


def coloured(page, color):
    image = pixels(page)
    return (np.abs(image[..., :3] - palette.rgb(color)).max(axis=2) < 12) & (image[..., 3] > 40)


def find(page, color):
    """The middle of a colour's pixels, on the page."""
    rows, columns = np.nonzero(coloured(page, color))
    assert len(rows), f"nothing is {color}"
    box = page.locator(".bilink-view canvas").bounding_box()
    return np.array([box["x"] + columns.mean(), box["y"] + rows.mean()])


def corners(page):
    return [find(page, color) for color in COLORS.values()]


def drag(page, start, end, shift=False):
    page.mouse.move(*start)
    if shift:
        page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    page.mouse.move(0, 0)


def download(page, kind):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Save as {kind}").click()
    return started.value.path()


def test_hover_click_and_box(lab):
    page = lab.run(SQUARE)
    a, b, c, d = corners(page)
    tooltip = page.locator(".bilink-tooltip")
    page.mouse.click(*b)
    lab.wait_until("view.selected == ('b',)")
    expect(tooltip).to_contain_text(HOSTILE)
    expect(page.locator(".bilink-view [role=status]")).to_contain_text(HOSTILE)
    assert page.locator(".bilink-view img").count() == 0
    page.mouse.move(*(a + b) / 2)
    expect(tooltip).to_contain_text("Positive link, p = 2.5e-811")
    page.keyboard.press("Escape")
    page.mouse.click(*(c + d) / 2)
    lab.wait_until("view.selected_edge == ('c', 'd')")
    drag(page, b + np.array([20, -15]), c + np.array([20, 15]), shift=True)
    lab.wait_until("set(view.selected) == {'b', 'd'} and view.selected_edge is None")
    page.mouse.click(*(a + d) / 2)
    lab.wait_until("view.selected == ()")


def test_pan_zoom_and_drag(lab):
    page = lab.run(SQUARE)
    a, b, _, d = corners(page)
    middle = (a + d) / 2
    drag(page, middle, middle + np.array([40, 10]))
    np.testing.assert_allclose(find(page, COLORS["a"]), a + np.array([40, 10]), atol=1.5)
    page.keyboard.press("0")
    page.mouse.move(*a)
    page.mouse.wheel(0, 100)
    page.mouse.move(0, 0)
    near_a, near_b, _, _ = corners(page)
    np.testing.assert_allclose(near_a, a, atol=1.5)
    assert near_b[0] < b[0] - 20
    page.get_by_role("button", name="Fit").click()
    painted(page)
    drag(page, d, middle)
    lab.wait_until("np.allclose(view.positions.loc['d'], (1, 0.5), atol=0.05)")
    assert lab.evaluate("view.positions.loc['a'].tolist()") == [0, 1]
    lab.execute("view.show(nx.Graph(graph.subgraph('abcd')))")
    expect(page.locator(".bilink-legend")).to_contain_text("2 positive")
    assert lab.evaluate("bool(np.allclose(view.positions.loc['d'], (1, 0.5), atol=0.05))")


def test_everything_is_in_reach_of_the_keyboard(lab):
    page = lab.run(SQUARE)
    search = painted(page).get_by_label("Search nodes")
    search.fill("acas")
    search.press("Enter")
    search.fill("cy")
    search.press("Shift+Enter")
    lab.wait_until("view.selected_edge == ('a', 'c')")
    page.get_by_title("Select d").press("Enter")
    lab.wait_until("view.selected == ('d',)")
    page.get_by_label("Significance").press("End")
    lab.wait_until("view.visible_edges.target.tolist() == ['b']")
    expect(page.locator(".bilink-legend")).to_contain_text("1 positive")
    page.get_by_label("Size", exact=True).select_option("degree")
    lab.wait_until("view.size == 'degree'")


def test_sign_toggles_and_python_both_change_the_drawing(lab):
    page = lab.run(SQUARE)
    assert coloured(page, palette.NEGATIVE).any()
    page.get_by_label("Negative").uncheck()
    lab.wait_until("len(view.visible_edges) == 2")
    assert not coloured(page, palette.NEGATIVE).any()
    lab.execute("view.highlight(edges={'missed': [('b', 'c')]})")
    expect(page.locator(".bilink-legend")).to_contain_text("missed")
    a, _, _, d = corners(page)
    np.testing.assert_allclose(find(page, palette.PAIRS[0]), (a + d) / 2, atol=8)


def test_the_last_of_many_swaps_is_shown(lab):
    page = lab.run(SQUARE)
    painted(page)
    lab.execute("for n in (400, 300, 2, 7): view.show(nx.complete_graph(n), keep_positions=False)")
    expect(page.locator(".bilink-view [role=status]")).to_have_text("7 nodes · 21 links")
    page.get_by_label("Search nodes").fill("6")
    page.get_by_label("Search nodes").press("Enter")
    lab.wait_until("view.selected == (6,)")


@pytest.mark.parametrize("cell", [SQUARE, VOTES], ids=["network", "matrix"])
def test_figures_download(lab, cell):
    page = lab.run(cell)
    width = pixels(page).shape[1]
    svg = ElementTree.parse(download(page, "SVG"))
    texts = [element.text for element in svg.findall(".//{*}text")]
    assert "Ačas" in texts and any(text and text.startswith("<img src=x") for text in texts)
    image = Image.open(download(page, "PNG")).convert("RGB")
    assert image.width == 3 * width
    assert np.abs(np.asarray(image, int) - palette.rgb(palette.NEGATIVE)).max(axis=2).min() < 30


def test_matrix_hover_select_and_sort(lab):
    page = lab.run(VOTES)
    painted(page)
    rows, columns = np.nonzero(coloured(page, palette.NEGATIVE))
    box = page.locator(".bilink-view canvas").bounding_box()
    no = np.array([box["x"] + columns.min() + 15, box["y"] + rows.min() + 15], float)
    page.mouse.click(*no)
    lab.wait_until(f"(view.selected_agents, view.selected_events) == (({HOSTILE!r},), ('first',))")
    expect(page.locator(".bilink-tooltip")).to_contain_text(f"{HOSTILE}Event firstObserved: no")
    drag(page, no, no + 36, shift=True)
    lab.wait_until("view.selection.shape == (2, 2) and 'Cy' in view.selected_agents")
    page.get_by_label("Sort events").select_option("degree")
    lab.wait_until("view.sort_events == 'degree'")
    painted(page)
    page.mouse.click(*no)
    lab.wait_until("view.selected_events == ('second',)")


def test_matrix_zooms_to_single_cells_of_a_wide_matrix(lab):
    page = lab.run(
        "cells = np.full((60, 4000), 'yes'); cells[30, 2000] = 'no'\n"
        "view = MatrixView(bilink.Bipartite.from_matrix(cells)); view"
    )
    assert not coloured(page, palette.NEGATIVE).any()
    canvas = page.locator(".bilink-view canvas")
    for _ in range(9):
        warmth = pixels(page)[40:-40, 100:-40]
        row, column = np.unravel_index((warmth[..., 0] * warmth[..., 3]).argmax(), warmth.shape[:2])
        canvas.click(position={"x": float(column + 100), "y": float(row + 40)})
        page.keyboard.press("Escape")
        page.mouse.wheel(0, -120)
        page.mouse.move(0, 0)
    page.mouse.click(*find(page, palette.NEGATIVE))
    lab.wait_until("(view.selected_agents, view.selected_events) == ((30,), (2000,))")


def test_twelve_views_draw_including_empty_ones(lab):
    page = lab.run(
        "votes = bilink.datasets.parliament(n_members=30, n_events=200).data\n"
        "net = bilink.project(votes, null='hypergeometric-binomial', opposing='any')\n"
        "networks = [net, *map(nx.wheel_graph, range(4, 10)), *map(nx.empty_graph, (3, 1, 0))]\n"
        "views = [MatrixView(votes), MatrixView(votes.binary()), *map(NetworkView, networks)]\n"
        "display(ipywidgets.HBox(views[:2]), *views[2:])"
    )
    expect(page.locator(".bilink-view[data-painted]")).to_have_count(12, timeout=60_000)
    assert [pixels(page, index)[..., 3].any() for index in range(12)] == [True] * 11 + [False]
    expect(painted(page, 11)).to_contain_text("No nodes")
    expect(painted(page, 2)).to_contain_text("Simulated data")


def test_labels_follow_the_theme(lab):
    page = lab.run(SQUARE)
    assert coloured(page, "#ffffff").sum() > coloured(page, "#111111").sum()
    lab.set_theme("Dark")
    try:
        assert coloured(page, "#111111").sum() > 3 * coloured(page, "#ffffff").sum()
    finally:
        lab.set_theme("Light")


def stand_in(page, view):
    """Run a view's module with no kernel behind it, as an exported report does."""
    page.evaluate(STAND_IN, [view._esm, view._css, {**view.get_state(), "_scene": [*view._scene]}])


def test_the_slider_needs_no_kernel(chromium):
    graph = nx.gnm_random_graph(80, 3000, seed=0)
    for rank, (_, _, values) in enumerate(graph.edges(data=True)):
        values.update(sign=(-1) ** rank, log10_p=-2 - rank / 7)
    with watched_page(chromium) as page:
        stand_in(page, NetworkView(graph))
        ink = pixels(page)[..., 3] > 0
        page.get_by_label("Significance").press("End")
        expect(page.get_by_role("status")).to_have_text("80 nodes · 4 links")
        assert (pixels(page)[..., 3] > 0).sum() < ink.sum() / 3
        expect(page.get_by_role("button", name="Lay out")).to_be_hidden()


def test_a_highlight_brings_out_hidden_unlinked_nodes(lab):
    page = lab.run(SQUARE)
    painted(page)
    lab.execute("view.show(nx.Graph({0: [1], 2: [], 3: [], 4: []}), keep_positions=False)")
    lab.execute("view.show_unlinked = False; view.highlight(edges={'missed': [(2, 4)]})")
    expect(page.locator(".bilink-legend")).to_contain_text("2 unlinked nodes")
    assert coloured(page, palette.PAIRS[0]).any()


def test_neighbours_are_selected_and_names_are_found_by_their_words(lab):
    page = lab.run(SQUARE.replace('"Di"', '"COLLINS, Susan Margaret"'))
    search = painted(page).get_by_label("Search nodes")
    search.fill("Susan Collins")
    search.press("Enter")
    lab.wait_until("view.selected == ('d',) and view.neighbours == ('c',)")
    page.get_by_role("button", name="Add the neighbours").click()
    lab.wait_until("set(view.selected) == {'c', 'd'}")


def test_laying_out_again_undoes_a_drag(lab):
    page = lab.run(SQUARE.replace("positions=places, ", ""))
    home = lab.evaluate("view.positions.to_numpy().tolist()")
    start = find(page, COLORS["a"])
    drag(page, start, start + 30)
    lab.wait_until(f"view.positions.to_numpy().tolist() != {home}")
    page.get_by_role("button", name="Lay out").click()
    lab.wait_until(f"view.positions.to_numpy().tolist() == {home}")


def test_a_link_curves_around_a_node_in_its_way_and_is_clicked_there(lab):
    page = lab.run(
        "graph = nx.Graph([('a', 'c', {'sign': -1})]); graph.add_node('b')\n"
        "nx.set_node_attributes(graph, {node: node for node in graph}, 'own')\n"
        "places = dict(a=(0, 0), b=(1, 0), c=(2, 0))\n"
        f"view = NetworkView(graph, positions=places, color='own', colors={COLORS}); view"
    )
    box = painted(page).locator("canvas").bounding_box()
    rows, columns = np.nonzero(coloured(page, palette.NEGATIVE))
    link = np.column_stack([columns + box["x"], rows + box["y"]])
    gaps = np.linalg.norm(link - find(page, COLORS["b"]), axis=1)
    assert 9 < gaps.min() < 30
    page.mouse.click(*link[gaps.argmin()].astype(float))
    lab.wait_until("view.selected_edge == ('a', 'c')")


def test_an_arrow_points_at_the_follower(lab):
    page = lab.run(
        "graph = nx.DiGraph([('b', 'a', {'sign': -1, 'log10_p': -9})])\n"
        "view = NetworkView(graph, positions=dict(a=(0, 0), b=(1, 0))); view"
    )
    rows, columns = np.nonzero(coloured(page, palette.NEGATIVE))
    barbs = columns[np.abs(rows - np.median(rows)) > 2]
    assert len(barbs) and barbs.max() < np.median(columns)
    box = page.locator(".bilink-view canvas").bounding_box()
    page.mouse.move(box["x"] + float(np.median(columns)), box["y"] + float(np.median(rows)))
    expect(page.locator(".bilink-tooltip")).to_contain_text("b leads a")


def marks(svg):
    """What an SVG draws, leaving out where: each node's look, the pens, and every word."""
    root = ElementTree.fromstring(svg)
    nodes = [
        (node.get("fill"), float(node.get("fill-opacity", 1)), float(node.get("r")))
        for node in root.findall(".//{*}circle")
    ]
    pens = {
        (pen.get("stroke"), round(float(pen.get("stroke-width")), 1))
        for pen in root.findall(".//{*}g[@stroke]")
        if len(pen) and float(pen.get("stroke-width")) < 2  # not the legend's
    }
    return (
        sorted(nodes),
        pens,
        sorted(text.text for text in root.findall(".//{*}text") if text.text),
    )


def test_the_live_view_and_the_picture_paint_the_same_scene(chromium):
    votes = bilink.datasets.parliament(n_members=30, n_events=400).data
    net = bilink.project(votes, "typed-bicm-present", opposing=[("yes", "no")])
    view = NetworkView(net, size="degree", max_log10_p=-9, selected=net.agents[:1])
    view.highlight(edges={"odd": [net.agents[[3, 20]]]})
    with watched_page(chromium, viewport={"width": 818, "height": 800}) as page:
        stand_in(page, view)
        assert pixels(page).shape[1] == view.picture().width
        live, still = marks(download(page, "SVG").read_text("utf-8")), marks(view.picture().svg)
    assert live[1:] == still[1:]
    assert live[0] == [(*look, pytest.approx(radius, abs=0.06)) for *look, radius in still[0]]


def test_a_long_matrix_is_labelled_by_names(chromium):
    view = MatrixView(bilink.datasets.parliament(n_events=50).data, sort_agents="degree")
    with watched_page(chromium) as page:
        stand_in(page, view)
        painted(page)
        for svg in (download(page, "SVG").read_text("utf-8"), view.picture().svg):
            assert len(re.findall(r">Member \d+<", svg)) > 10


def test_on_a_phone_a_tap_tells_a_pinch_zooms_and_a_swipe_scrolls(chromium):
    graph = nx.path_graph("ab")
    nx.set_node_attributes(graph, {node: node for node in graph}, "own")
    view = NetworkView(graph, color="own", colors=COLORS, height=400)
    with watched_page(chromium, viewport={"width": 390, "height": 700}, has_touch=True) as page:
        stand_in(page, view)
        page.evaluate("document.body.style.height = '3000px'")
        fingers = page.context.new_cdp_session(page)

        def gesture(*tracks):
            for step, share in enumerate(np.linspace(0, 1, 6)):
                points = [start + share * np.subtract(end, start) for start, end in tracks]
                touches = [{"x": x, "y": y, "id": k} for k, (x, y) in enumerate(points)]
                event = {"type": "touchMove" if step else "touchStart", "touchPoints": touches}
                fingers.send("Input.dispatchTouchEvent", event)
            fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        a, b = find(page, COLORS["a"]), find(page, COLORS["b"])
        page.touchscreen.tap(*(a + np.array([0, 14])))
        expect(page.locator(".bilink-tooltip")).to_be_visible()
        expect(page.locator(".bilink-tooltip")).to_contain_text("own: a")
        middle, up = (a + b) / 2, np.array([0, 30])
        gesture((middle + up, middle + 2 * up), (middle - up, middle - 2 * up))
        apart = np.linalg.norm(find(page, COLORS["a"]) - find(page, COLORS["b"]))
        assert apart == pytest.approx(2 * np.linalg.norm(a - b), rel=0.1)
        assert page.evaluate("scrollY") == 0
        gesture((middle + 4 * up, middle - 2 * up))
        page.wait_for_function("scrollY > 50")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
