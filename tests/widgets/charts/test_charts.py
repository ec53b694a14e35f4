import base64
import io
import re
from xml.etree import ElementTree

import altair as alt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import vl_convert
from gallery import MIXTURE, OPPOSING, gallery
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import bilink
from bilink._checks import TooLargeError
from bilink.widgets import NetworkView, charts, palette
from bilink.widgets._words import p_text
from bilink.widgets.charts._parts import histogram

NAMES = sorted(set(charts.__all__) - {"offline"})
ODD_LABELS = ["<img src=x onerror=alert(1)>", "A\u010das", "a.b['c\"]"]


def rows_with(chart, *fields):
    """The rows of all the chart's tables that have these fields."""
    tables = chart.to_dict(validate=False)["datasets"].values()
    return pd.DataFrame([row for table in tables for row in table if set(fields) <= set(row)])


def drawn_text(chart):
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    return [text for text in svg.itertext() if text.strip()]


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(n_members=40, n_switchers=4)


@pytest.fixture(scope="module")
def net(votes):
    return bilink.project(votes.data, "typed-bicm-present", opposing=OPPOSING)


def test_the_gallery_has_every_chart():
    assert sorted(gallery()) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_chart_draws_and_says_that_its_data_are_simulated(name):
    text = " ".join(drawn_text(gallery()[name]))
    assert ("Simulated data" in text) != name.startswith("single_link")  # those are enumerated
    assert not re.search("NaN|undefined", text)


def test_display_needs_no_network_and_ignores_the_users_settings():
    chart = gallery()["balance"]
    before = alt.renderers.active, alt.theme.active, alt.data_transformers.active
    data, metadata = chart._repr_mimebundle_()
    assert before == (alt.renderers.active, alt.theme.active, alt.data_transformers.active)
    assert sorted(data) == ["application/vnd.vegalite.v5+json", "image/png"]
    image = Image.open(io.BytesIO(base64.b64decode(data["image/png"])))
    assert image.convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)
    assert metadata["image/png"]["width"] == round(image.width / 1.5)
    with alt.theme.enable("dark"), alt.data_transformers.enable("json"):
        assert chart._repr_mimebundle_()[0] == data
    assert "font" not in alt.Chart().mark_point().to_dict()["config"]


def test_changed_and_joined_charts_stay_offline(tmp_path):
    first, second = gallery()["balance"], gallery()["degrees"]
    for chart in (first | second, first & second, second | first, first.properties(width=99)):
        assert "image/png" in chart._repr_mimebundle_()[0]
    config = first.configure_axis(labelFontSize=20).to_dict()["config"]["axis"]
    assert (config["labelFontSize"], config["labelColor"]) == (20, "currentColor")
    first.save(tmp_path / "a chart.svg")
    assert "Structural balance" in (tmp_path / "a chart.svg").read_text(encoding="utf-8")


def test_group_links_counts_what_pandas_counts(net):
    party = net.nodes["party"]
    links = net.edges.assign(
        groups=[frozenset((party[u], party[v])) for u, v in net.edges[["source", "target"]].values]
    )
    cells = rows_with(charts.group_links(net, "party"), "pairs")
    cells["groups"] = [frozenset(pair) for pair in cells[["label", "other_label"]].values]
    assert cells["pairs"].sum() == 2 * 40 * 39 // 2
    found = cells.groupby("groups", sort=False)["links"].sum()
    assert found[found > 0].to_dict() == links["groups"].value_counts().to_dict()


def test_balance_and_type_shares_show_the_right_counts(votes, net):
    triads = net.balance()
    counts = rows_with(charts.balance(net), "count").set_index("label")["count"]
    assert counts.filter(like="unstable").sum() == triads.unstable
    assert counts["+ \u2212 \u2212  stable"] == triads.two_negative
    frame = votes.data.to_frame()
    party = votes.data.agent_attributes["party"][frame.iloc[:, 0]].to_numpy()
    expected = pd.crosstab(party, frame["type"].to_numpy()).stack()
    shares = rows_with(charts.type_shares(votes.data, "party"), "links")
    assert shares.set_index(["label", "series"])["links"].to_dict() == expected.to_dict()


def test_null_comparison_counts_set_differences(votes):
    tests = {
        n: bilink.pair_tests(votes.data, n, opposing=OPPOSING) for n in (MIXTURE, "typed-bicm")
    }
    chart = charts.null_comparison(tests, alphas=[1e-6, 0.01], correction="bh")
    first, second = (
        {*map(tuple, t.validate(0.01, "bh").edges[["source", "target", "sign"]].values)}
        for t in tests.values()
    )
    counts = rows_with(chart, "count").query("alpha == 0.01")["count"].tolist()
    assert counts == [len(first & second), len(first - second), len(second - first)]
    assert rows_with(chart, "jaccard")["jaccard"].iloc[1] == len(first & second) / len(
        first | second
    )


@pytest.mark.parametrize("n_events", [30, 6000])
def test_the_coloured_bars_add_up_to_each_tail(n_events):
    both, alone = n_events // 4 + 2, n_events // 4 - 2
    sizes = [both, alone, alone, n_events - both - 2 * alone]
    data = bilink.Bipartite.from_matrix(np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], sizes, axis=1))
    chart = charts.pair_distribution(bilink.pair_detail(data, 0, 1, "hypergeometric", signed=True))
    bars = rows_with(chart, "tail").query("tail")
    bars["area"] = bars["mass"] * (bars["high"] - bars["low"]).round()
    law = stats.hypergeom(n_events, both + alone, both + alone)
    assert bars["area"].sum() == pytest.approx(law.sf(both - 1) + law.cdf(both), abs=1e-4)


def test_p_values_counts_the_tests_at_each_level(votes):
    tests = bilink.pair_tests(votes.data, MIXTURE)
    curve = rows_with(charts.p_values(tests), "depth").query("series == 'positive'")
    assert curve["value"].iloc[0] == 780
    depth, count = curve[["depth", "value"]].iloc[40]
    assert count == (tests.to_frame()["log10_p"] <= -depth).sum()


def test_the_roc_dot_lies_at_the_links_kept():
    graph = bilink.datasets.karate()
    tests = bilink.pair_tests(bilink.simulate(graph, 400), MIXTURE)
    chart = charts.roc(bilink.score_recovery(tests, graph, correction="bh"), alpha=0.05)
    kept = tests.validate(0.05, "bh").edges
    true = sum(graph.has_edge(*pair) for pair in kept[["source", "target"]].values)
    assert [{"x": (len(kept) - true) / (561 - 78), "y": true / 78}] in chart.to_dict()[
        "datasets"
    ].values()


def test_switch_curves_of_one_member(votes):
    study = bilink.switching_study(*votes)
    agent = study.switches["agent"].iloc[-1]
    own = study.switch_curves.query("agent == @agent")
    drawn = rows_with(charts.switch_curves(study, agent), "log10_p")
    np.testing.assert_array_equal(drawn["log10_p"].astype(float), own["log10_p"])
    with pytest.raises(ValueError, match="agent must be one of"):
        charts.switch_curves(study, "nobody")


def test_the_network_keeps_the_views_positions_and_colours_and_dashes_negative_links(net):
    view = NetworkView(net, color="party")
    chart = charts.network(net, color="party", positions=view.positions)
    nodes = rows_with(chart, "area").set_index("label")
    assert np.corrcoef(nodes["x"], view.positions["x"][nodes.index])[0, 1] > 0.9999
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    assert re.search(f'stroke="{palette.NEGATIVE}"[^>]* stroke-dasharray="4,3"', svg)
    for party, (color, _) in palette.category_marks(net.nodes["party"]).items():
        drawn = re.findall(f'aria-label="[^"]*: {party}[;"][^>]* fill="(#\\w+)"', svg)
        assert drawn == [color] * (net.nodes["party"] == party).sum()


def test_a_network_chart_says_when_it_leaves_links_out():
    chart = charts.network(nx.complete_graph(230)).to_dict(validate=False)
    assert "Only the 25,000 most significant" in chart["title"]["subtitle"][1]


@pytest.mark.parametrize("matrix", [np.eye(3), np.ones((1, 2)), np.zeros((2, 2))])
def test_empty_networks_and_single_nodes_draw(matrix):
    data = bilink.Bipartite.from_matrix(matrix)
    tests = bilink.pair_tests(data, "hypergeometric", signed=True)
    empty = tests.validate()
    made = [
        charts.network(empty, color="community"),
        charts.group_links(empty, "component"),
        charts.components(empty),
        charts.balance(empty),
        charts.comparison(empty.compare(empty)),
        charts.null_comparison({"a": tests, "b": tests}),
        charts.p_values(tests),
        charts.degrees(data),
        charts.model_fit(bilink.fit(data, "birg")),
    ]
    for chart in made:
        assert not re.search("NaN|undefined", " ".join(drawn_text(chart)))
    assert f"{len(matrix)} node" in " ".join(drawn_text(made[0]))


def test_odd_labels_stay_text():
    frame = pd.DataFrame({ODD_LABELS[2]: ODD_LABELS, "n": [1, 2, 3]})
    data = bilink.Bipartite.from_matrix(np.kron(np.eye(3), np.ones((3, 30))))
    data = data.with_attributes({ODD_LABELS[2]: np.repeat(ODD_LABELS, 3)})
    groups = bilink.project(data, "hypergeometric")
    for chart in (
        charts.bars(frame, ODD_LABELS[2], "n"),
        charts.lines(frame, "n", "n", color=ODD_LABELS[2]),
        charts.scatter(frame, "n", "n", color=ODD_LABELS[2]),
        charts.network(groups, color=ODD_LABELS[2]),
        charts.components(groups, ODD_LABELS[2]),
    ):
        assert set(ODD_LABELS) <= set(drawn_text(chart))


def test_lines_take_dates_and_say_what_a_log_axis_hides():
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=4, freq="YS"), "n": [0, 1, 10, 1e3]})
    text = drawn_text(charts.lines(frame, "day", "n", log_y=True))
    assert {"2022", "1,000", "1 at or below zero not shown"} <= set(text)


def test_labels_follow_every_series_even_if_the_first_starts_late():
    months = ["Jan", "Feb", "Mar", "Apr"]
    frame = pd.DataFrame({"month": months[2:] + months, "n": range(6), "who": [*"aabbbb"]})
    text = drawn_text(charts.lines(frame, "month", "n", color="who"))
    assert [label for label in text if label in months] == months


def test_refusals_name_the_cause(net):
    with pytest.raises(TypeError, match=r"bilink\.project; got DataFrame"):
        charts.balance(net.edges)
    with pytest.raises(ValueError, match=r"by must be one of .*'party'"):
        charts.group_links(net, "Party name")
    with pytest.raises(ValueError, match="aggregate"):
        charts.bars(net.edges, "source", "observed")
    with pytest.raises(TypeError, match="'source' must hold numbers"):
        charts.scatter(net.edges, "source", "observed")
    with pytest.raises(TooLargeError, match="20,000"):
        charts.scatter(pd.DataFrame({"x": range(20_001)}), "x", "x")


@given(st.lists(st.integers(-(10**9), 10**9) | st.floats(-1e18, 1e18), max_size=50))
def test_a_histogram_loses_nothing(values):
    bins = histogram(values)
    assert bins["count"].sum() == len(values)
    assert len(bins) <= 31


@pytest.mark.parametrize(
    ("log10_p", "text"), [(0, "1"), (-2, "0.01"), (-5, "1.0e-5"), (-6.00001, "1.0e-6")]
)
def test_p_text_rounds_across_powers_of_ten(log10_p, text):
    assert p_text(log10_p) == text


@pytest.mark.parametrize("name", ["corp\\user\\", "if", "constructor", "a\u2028b", "image"])
def test_names_that_vega_would_take_for_code_stay_text(name):
    frame = pd.DataFrame({name: [name, "z"], "n": [1, 2]})
    data = bilink.Bipartite.from_matrix(pd.DataFrame([[1, 0, 1], [1, 1, 0]], [name, "z"]))
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, name, name)
    for chart in (
        charts.bars(frame, name, "n", color=name, title=name),
        charts.bars(frame.assign(all="all"), "all", "n", color=name),
        charts.lines(frame, "n", "n", color=name),
        charts.scatter(frame, "n", "n", color=name),
        charts.type_shares(bilink.Bipartite.from_matrix([[name, "z"], ["z", "z"]])),
        charts.network(graph, color=name),
        charts.pair_table(bilink.pair_detail(data, name, "z", "hypergeometric")),
    ):
        drawn = {" ".join(text.replace("\u2216", "\\").split()) for text in drawn_text(chart)}
        assert " ".join(name.split()) in drawn
        assert '"title": "image"' not in chart.to_json()  # a tooltip would fetch the value


def test_a_dense_networks_png_is_that_of_vega():
    graph = nx.gnm_random_graph(90, 1400, seed=0)
    nx.set_edge_attributes(graph, {(u, v): (-1) ** (u + v) for u, v in graph.edges}, "sign")
    chart = charts.network(graph)
    quick = base64.b64decode(chart._repr_mimebundle_()[0]["image/png"])
    slow = vl_convert.vegalite_to_png(chart.to_dict(), scale=1.5)
    quick, slow = (np.array(Image.open(io.BytesIO(png)).reduce(8), float) for png in (quick, slow))
    assert np.abs(quick - slow).mean() < 0.15 * (255 - slow).mean()


def test_joined_charts_keep_their_own_colours():
    def fills(chart):
        svg = vl_convert.vegalite_to_svg(chart.to_dict())
        return re.findall(r'aria-roledescription="bar"[^>]* fill="(#\w+)"', svg)

    first, second = gallery()["balance"], gallery()["components"]
    assert len(set(fills(second))) > 2
    assert fills(first | second) == fills(first & second) == fills(first) + fills(second)


def test_the_network_takes_positions_as_the_view_does():
    graph = nx.path_graph(3)
    nodes = rows_with(charts.network(graph, positions={n: (n, 0) for n in graph}), "area")
    assert np.diff(nodes.sort_values("label")["x"]).tolist() == [90, 90]
    with pytest.raises(ValueError, match="finite"):
        charts.network(graph, positions=dict.fromkeys(graph, (np.nan, 0)))
