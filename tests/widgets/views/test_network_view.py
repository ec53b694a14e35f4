import base64
import io
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bilink
from bilink.widgets import NetworkView, palette
from bilink.widgets.views import _graph

ODD_LABELS = ["<img src=x onerror=alert(1)>", "Ačas", "a&b\x01", ("t", 1), 1, "1"]


@pytest.fixture(scope="module")
def tests():
    votes = bilink.datasets.parliament(n_members=40, n_events=300).data
    return bilink.pair_tests(votes, null="typed-bicm-present", opposing="any", progress=False)


@pytest.fixture
def net(tests):
    return tests.validate(alpha=0.01)


def elements(view, tag):
    return ElementTree.fromstring(view.picture().svg).findall(f".//{{*}}{tag}")


def texts(view):
    return [element.text for element in elements(view, "text")]


def test_filters_give_the_rows_of_the_edge_table(net):
    view, edges = NetworkView(net), net.edges
    pd.testing.assert_frame_equal(view.visible_edges, edges)
    view.show_positive, view.max_log10_p = False, -8
    expected = edges.query("sign < 0 and log10_p <= -8")
    assert 0 < len(expected) < (edges.sign < 0).sum()
    pd.testing.assert_frame_equal(view.visible_edges, expected)
    assert f"{len(expected)} negative" in texts(view)


def test_defaults_come_from_the_data(net):
    view = NetworkView(net)
    assert view.color == "party"
    assert {"Simulated data", *net.nodes.party} <= set(texts(view))
    assert "Simulated data" not in texts(NetworkView(nx.path_graph(3)))


def test_swapping_keeps_places_and_what_is_still_there(tests, net):
    view = NetworkView(net, color="degree")
    weakest = net.edges.loc[net.edges.log10_p.idxmax()]
    view.selected, view.selected_edge = [weakest.source], (weakest.target, weakest.source)
    assert view.selected_edge == (weakest.source, weakest.target)
    before, strict = view.positions, tests.validate(alpha=1e-12)
    view.show(strict)
    assert view.network is strict and view.positions.equals(before)
    assert (view.selected, view.selected_edge, view.color) == ((weakest.source,), None, "degree")
    view.relayout()
    assert not view.positions.equals(before)


def test_swapping_to_other_nodes():
    view = NetworkView(nx.karate_club_graph(), selected=[1, 30], selected_edge=(0, 1))
    before = view.positions
    view.show(nx.path_graph([1, 0, "new"]))
    assert (view.selected, view.selected_edge, view.color) == ((1,), (1, 0), "")
    assert view.positions.loc[[0, 1]].to_numpy().tolist() == before[:2].to_numpy().tolist()
    view.show(nx.path_graph("abc"))
    assert view.positions.index.tolist() == ["a", "b", "c"] and view.selected == ()


def test_an_empty_view_keeps_its_options_for_the_first_network(net):
    view = NetworkView(color="community", size="degree", show_labels=False)
    view.show(net)
    assert (view.color, view.size, view.show_labels) == ("community", "degree", False)


def test_a_click_on_a_replaced_network_is_ignored():
    view = NetworkView(nx.path_graph("abc"))
    click = {**view._picked, "nodes": [2]}
    view.show(nx.path_graph("cb"))
    view.set_state({"_picked": click})
    assert view.selected == ()


def test_observers_see_one_whole_selection():
    view, seen = NetworkView(nx.path_graph("abc")), []
    view.observe(lambda _: seen.append((view.selected, view.selected_edge)), "selected_edge")
    view.set_state({"_picked": {**view._picked, "nodes": [1, 2], "edge": 1}})
    assert seen == [(("b", "c"), ("b", "c"))]


def test_positions_are_matched_by_label(net):
    first = NetworkView(net, seed=5).positions
    assert NetworkView(net, positions=first[::-1]).positions.equals(first)
    graph = nx.grid_2d_graph(2, 3)
    view = NetworkView(graph, positions={node: node for node in graph})
    assert view.positions.to_numpy().tolist() == [list(node) for node in graph]


def test_the_picture_draws_links_where_they_are_and_dashes_negative_ones():
    graph = nx.Graph([(0, 1, {"sign": 1}), (2, 3, {"sign": -1})])
    places = {0: (0, 1), 1: (3, 1), 2: (0, 0), 3: (3, 0)}
    view = NetworkView(graph, positions=places, show_labels=False)
    pixels = np.asarray(Image.open(io.BytesIO(view.picture().png)).convert("RGB"), int)
    centres = [[1.5 * float(c.get(a)) for a in ("cx", "cy")] for c in elements(view, "circle")]
    (left, top), (right, _), (_, bottom), _ = np.array(centres, int) + np.array([0, 39])
    solid, dashed = (pixels[y, left + 20 : right - 20] for y in (top, bottom))
    assert (solid[:, 2] > solid[:, 0] + 30).all()
    assert 0.4 < np.mean(dashed[:, 0] > dashed[:, 2] + 50) < 0.8
    assert (pixels[(top + bottom) // 2] == 255).all()


def test_highlights_need_no_link_and_end_with_the_network():
    view = NetworkView(nx.path_graph(4), colors={"start": "#123456"})
    view.highlight(nodes={"start": [0]}, edges={"false": [(0, 2)], "missed": []})
    assert {"start", "false", "missed"} <= set(texts(view))
    circles = elements(view, "circle")[:4]
    lit = [circle.get("fill") for circle in circles if circle.get("fill-opacity") is None]
    assert lit == ["#123456", palette.GROUPS[0]]
    view.show(nx.path_graph(4))
    assert "start" not in texts(view)


@pytest.mark.parametrize(
    "values",
    [
        [0.5, np.nan, np.inf],
        [None, None, None],
        [True, False, True],
        [[1], {2}, "three"],
        pd.to_datetime(["2020-01-01", None, "2021-06-01"]),
        pd.to_timedelta([1, 2, 3], "D"),
        [7.0, 7.0, 7.0],
    ],
)
def test_any_column_colours_and_sizes(values):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, dict(enumerate(values)), "value")
    circles = elements(NetworkView(graph, color="value", size="value"), "circle")
    assert len(circles) > 3 and all(0 < float(circle.get("r")) < 15 for circle in circles)


def test_sizes_and_colours_follow_a_quantity():
    view = NetworkView(nx.star_graph(3), color="degree", size="degree")
    hub, leaf = elements(view, "circle")[:2]
    assert float(hub.get("r")) > 2 * float(leaf.get("r"))
    assert (leaf.get("fill"), hub.get("fill")) == palette.NODE_SEQUENTIAL[::4]


def test_labels_stay_text_and_keep_their_type():
    places = {label: (0, row) for row, label in enumerate(ODD_LABELS)}
    view = NetworkView(nx.path_graph(ODD_LABELS), positions=places, title="</svg>")
    assert {*ODD_LABELS[:2], "a&b ", "t, 1", "</svg>"} <= set(texts(view))
    view.selected = [("t", 1), "1"]
    assert view.selected == (ODD_LABELS[3], ODD_LABELS[5])


@pytest.mark.parametrize("n", [0, 1, 3])
def test_networks_with_no_links_have_a_picture(n):
    view = NetworkView(nx.empty_graph(n))
    data, _ = view._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).width == 1200
    assert len(elements(view, "circle")) == n
    assert ("No links" if n else "No nodes") in texts(view)


def test_long_codes_are_drawn_by_their_ends_and_long_names_whole():
    code, name = "0x" + "0123456789" * 4, "Hubertus von Hohenlohe-Langenburg"
    drawn = NetworkView(nx.Graph([(code, name)])).picture().svg
    assert ">0x012345\u2026456789<" in drawn and f">{name}<" in drawn


def test_pictures_are_saved(tmp_path):
    picture = NetworkView(nx.path_graph(["Ačas", "b"])).picture()
    picture.save(tmp_path / "a b.PNG")
    picture.save(tmp_path / "a b.svg")
    assert Image.open(tmp_path / "a b.PNG").width == 2400
    assert "Ačas" in (tmp_path / "a b.svg").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match=r"'\.png', '\.svg'"):
        picture.save(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "party"}, "color must be one of '', 'degree'"),
        ({"colour": "degree"}, "got 'colour'"),
        ({"colors": {1: "red"}}, "must look like"),
        ({"selected": ["z"]}, "not among the nodes: 'z'"),
        ({"selected_edge": ("a", "c")}, "No link joins"),
        ({"positions": {"z": (0, 0)}}, "none of this network's labels"),
        ({"positions": {"a": (0, np.nan)}}, "must be finite"),
        ({"max_log10_p": 0.01}, "logarithm"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        NetworkView(nx.path_graph("abc"), **options)


def test_other_things_and_huge_networks_are_refused(monkeypatch):
    with pytest.raises(TypeError, match=r"bilink\.project"):
        NetworkView(bilink.datasets.davis())
    monkeypatch.setattr(_graph, "MOST_EDGES", 5)
    with pytest.raises(ValueError, match=r"6 links.*smaller alpha"):
        NetworkView(nx.complete_graph(4))


def loose_graph():
    graph = nx.path_graph(4)
    graph.add_nodes_from(range(4, 12))
    return graph


def test_highlighted_pairs_take_their_ends_out_of_the_grid():
    view = NetworkView(loose_graph())
    home = view.positions
    assert home["y"][4:].nunique() == 1
    view.highlight(edges={"missed": [(4, 9), (9, 11), (11, 4), (0, 7)]})
    positions = view.positions
    assert positions["y"][[4, 7, 9, 11]].min() > positions["y"][[5, 6, 8, 10]].max()
    assert abs(np.linalg.det(positions.loc[[9, 11]] - positions.loc[4])) > 0.5  # not in a line
    view.highlight(edges=[(4, 7)])
    view.relayout()
    assert view.positions["y"][[4, 7]].min() > view.positions["y"][[5, 9, 11]].max()
    view.highlight()
    assert view.positions.equals(home)


def test_a_highlight_moves_no_node_that_the_user_placed():
    given = NetworkView(loose_graph(), positions=NetworkView(loose_graph()).positions)
    dragged = NetworkView(loose_graph())
    dragged._moved = {"revision": dragged._revision, "nodes": {"0": [9, 9]}}
    dragged.show(loose_graph())
    for view in given, dragged:
        positions = view.positions
        view.highlight(edges=[(4, 9)])
        assert view.positions.equals(positions)


def test_a_dragged_node_stays_when_it_gains_its_first_link():
    view = NetworkView(nx.Graph({0: [1], 1: [2], 2: [], 3: [], 4: []}))
    view._moved = {"revision": view._revision, "nodes": {"3": [9, 9]}}
    parked = view.positions.loc[4].tolist()
    view.show(nx.path_graph(5))
    assert view.positions.loc[3].tolist() == [9, 9]
    assert view.positions.loc[4].tolist() != parked


def test_highlighted_nodes_show_when_unlinked_ones_are_hidden():
    positions = {0: (0, 0), 1: (1, 0), 2: (0, -50), 3: (5, 5)}
    graph = nx.Graph({0: [1], 2: [], 3: []})
    view = NetworkView(graph, positions=positions, show_unlinked=False, color="")
    view.highlight(edges=[(0, 2)])
    assert len(elements(view, "circle")) == 3
    assert view.picture().png


def test_a_faded_node_keeps_its_hue_in_the_png():
    view = NetworkView(nx.empty_graph(2), selected=[0])
    circles = ElementTree.fromstring(view.picture().svg).findall(".//{*}circle")
    (faded,) = (circle for circle in circles if circle.get("fill-opacity"))
    opacity, color = float(faded.get("fill-opacity")), np.array(palette.rgb(faded.get("fill")))
    pixels = np.array(Image.open(io.BytesIO(view.picture().png)).convert("RGB"), float)
    assert (abs(pixels - (255 + opacity * (color - 255))).max(axis=2) < 8).sum() > 100


def test_many_camps_are_categories():
    graph = nx.path_graph(12)
    nx.set_node_attributes(graph, {node: node for node in graph}, "camp")
    svg = NetworkView(graph, color="camp").picture().svg
    assert all(color in svg for color in palette.GROUPS)
