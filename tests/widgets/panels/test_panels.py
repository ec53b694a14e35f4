import base64
import html
import io
import re
import threading
from xml.etree import ElementTree

import ipywidgets
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from gallery import MIXTURE, OPPOSING
from pandas.testing import assert_frame_equal
from PIL import Image
from scipy import stats

import bilink
from bilink.widgets import (
    InfluenceLab,
    NullModelLab,
    PairInspector,
    ProjectionExplorer,
    SwitchTimeline,
)


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(n_members=40, n_switchers=4)


@pytest.fixture
def explorer(votes):
    return ProjectionExplorer(votes.data, opposing=OPPOSING)


def on_show(widget):
    """The text that a reader sees, once the work is done."""
    if getattr(widget, "error", "") or widget.layout.display == "none":
        return ""
    if isinstance(widget, ipywidgets.HTML):
        return html.unescape(re.sub("<.*?>", " ", widget.value))
    cells = (cell for row in getattr(widget, "page", {}).get("rows", ()) for cell in row[1:])
    return " ".join([*cells, *map(on_show, getattr(widget, "children", ()))])


def test_every_widget_carries_a_picture(votes, explorer):
    for widget, words in [
        (explorer, "Structural balance"),
        (PairInspector(), "p = 1.7e-7"),
        (NullModelLab(draws=20), "observed 48.6"),
        (InfluenceLab(), "Recovered network"),
        (SwitchTimeline(votes), "Switcher with old group"),
    ]:
        data, _ = widget._repr_mimebundle_()
        assert "application/vnd.jupyter.widget-view+json" in data
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("L"))
        assert 0.02 < (pixels < 200).mean() < 0.6
        assert words in "".join(ElementTree.fromstring(widget.picture().svg).itertext())


def test_the_explorer_gives_what_project_gives_for_each_setting(votes):
    explorer = ProjectionExplorer(votes.data, opposing=OPPOSING)
    explorer.alpha, explorer.correction = 1e-5, "bh"
    asked = {"opposing": OPPOSING, "alpha": 1e-5, "correction": "bh"}
    expected = bilink.project(votes.data, "peers-present", **asked)
    assert_frame_equal(explorer.network.edges, expected.edges)
    assert explorer.view.network is explorer.network
    explorer.compare = MIXTURE
    other = bilink.project(votes.data, MIXTURE, **asked)
    assert explorer.comparison.jaccard == expected.compare(other).jaccard
    explorer.null, explorer.compare = MIXTURE, None
    assert_frame_equal(explorer.network.edges, other.edges)


def test_a_slow_null_never_replaces_the_one_chosen_after_it(explorer, monkeypatch):
    started, go, shown, pair_tests = threading.Event(), threading.Event(), [], bilink.pair_tests

    def slow(data, null, **options):
        tests = pair_tests(data, null, **options)
        started.set()
        assert go.wait(30)
        return tests

    monkeypatch.setattr(bilink, "pair_tests", slow)
    explorer.observe(lambda _: shown.append(explorer.network.null), "revision")
    explorer.null = "typed-bicm"
    assert started.wait(30)
    explorer.null = MIXTURE
    go.set()
    assert explorer.network.null == MIXTURE
    assert shown == [MIXTURE]


def test_the_code_reproduces_the_view(votes):
    explorer = ProjectionExplorer(votes.data, MIXTURE, presence="given", strata=2, alpha=0.05)
    explorer.opposing, explorer.compare = [("no", "yes"), ("yes", "abstain")], "typed-bicm"
    explorer.view.size, explorer.view.show_negative = "degree", False
    *_, last = explorer.code.splitlines()
    exec(explorer.code, names := {})
    assert names["net"].options.keys() == {"opposing", "presence", "strata"}
    assert_frame_equal(names["net"].edges, explorer.network.edges)
    assert_frame_equal(names["comparison"].only_second, explorer.comparison.only_second)
    assert_frame_equal(eval(last, names).visible_edges, explorer.view.visible_edges)


@pytest.mark.parametrize("null", [MIXTURE, "hypergeometric"])
def test_the_core_accepts_every_option_in_the_menus(votes, null):
    explorer = ProjectionExplorer(votes.data.take(agents=slice(5)), null)
    for name in bilink.NULLS[null].options.keys() & explorer.controls.keys():
        for _, value in explorer.controls[name].options[1:]:
            explorer.controls[name].value = value
            assert explorer.network.options[name] == value


def test_a_selection_filters_the_table_and_two_nodes_make_a_pair(explorer):
    edges, (first, second) = explorer.network.edges, explorer.network.agents[[3, 30]]
    explorer.view.selected = [first]
    expected = edges[(edges["source"] == first) | (edges["target"] == first)]
    assert_frame_equal(explorer.selected_edges, expected.sort_values("log10_p"))
    assert explorer.pair is None
    explorer.view.selected = [first, second]
    detail = bilink.pair_detail(explorer.data, first, second, explorer.null, opposing=OPPOSING)
    assert_frame_equal(explorer.pair.tests, detail.tests)
    explorer.null = MIXTURE
    assert MIXTURE in explorer.pair.description


def test_an_error_from_the_core_is_a_message_and_no_stale_network_is_returned(explorer):
    explorer.alpha = 7
    assert "“Alpha” must be" in explorer.error
    with pytest.raises(ValueError, match="alpha"):
        _ = explorer.network
    assert "must be a number" in explorer.picture().svg
    explorer.alpha = 0.05
    assert (explorer.error, explorer.network.alpha) == ("", 0.05)


def test_too_many_pairs_are_refused_with_a_way_forward(votes, monkeypatch):
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.00001")
    assert "bilink.project" in ProjectionExplorer(votes.data).error


def test_bad_arguments_raise(votes, explorer):
    weighted = bilink.Bipartite.from_matrix([[2, 3]], kind="weighted")
    for make, error, words in [
        (lambda: ProjectionExplorer(weighted), ValueError, r"rca\(\)"),
        (lambda: ProjectionExplorer(pd.DataFrame()), TypeError, "Bipartite"),
        (lambda: ProjectionExplorer(votes.data, color="Party name"), ValueError, "'party'"),
        (lambda: ProjectionExplorer(votes.data, oposing="any"), TypeError, "oposing"),
        (lambda: setattr(explorer, "null", "bicm"), ValueError, "typed-bicm"),
        (lambda: setattr(explorer, "alpha", "small"), TypeError, "alpha"),
        (lambda: setattr(explorer, "opposing", [("yes", "nay")]), ValueError, "abstain"),
        (lambda: PairInspector(votes.data, "nobody"), ValueError, "nobody"),
        (lambda: NullModelLab(model="typed-bicm"), ValueError, "bipcm"),
        (lambda: InfluenceLab(activity=(0, 2)), ValueError, "from 0 to 1"),
        (lambda: SwitchTimeline(votes.data), TypeError, "spells"),
    ]:
        with pytest.raises(error, match=words):
            make()


@pytest.mark.parametrize("matrix", [np.eye(3), np.ones((1, 2))])
def test_empty_networks_and_one_node(matrix):
    explorer = ProjectionExplorer(bilink.Bipartite.from_matrix(matrix), signed=True, compare="birg")
    assert (explorer.null, len(explorer.network.nodes)) == ("peers", len(matrix))
    assert explorer.selected_edges.empty
    assert "0 triangles" in explorer.picture().svg


def test_the_inspector_shows_the_papers_example_and_follows_edits():
    inspector = PairInspector()
    assert inspector.detail.tests["p_value"].tolist() == pytest.approx([0.9667, 1.702e-7], rel=1e-3)
    assert "about 97 times in 100" in on_show(inspector)
    inspector.table = [[3, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [2, 0, 0, 14]]
    assert inspector.detail.tests["p_value"][0] == pytest.approx(stats.hypergeom.sf(2, 20, 4, 5))
    with pytest.raises(ValueError, match="whole numbers"):
        inspector.table = -inspector.table


def test_untyped_counts_can_be_edited_and_have_a_lower_tail():
    inspector = PairInspector(bilink.datasets.davis(), null="hypergeometric", signed=True)
    inspector.table = [[2, 28], [38, 32]]
    assert inspector.detail.tests["p_value"][1] == pytest.approx(2.914e-6, rel=1e-3)
    assert "a count this low about once in 340,000 times" in on_show(inspector)


def test_edits_end_where_the_other_agents_matter(votes):
    pair = votes.data.agents[[5, 9]]
    inspector = PairInspector(votes.data, *pair, MIXTURE)
    inspector.table = inspector.table + 1
    inspector.null = "typed-bicm"
    detail = bilink.pair_detail(votes.data, *pair, "typed-bicm")
    assert_frame_equal(inspector.detail.tests, detail.tests)
    with pytest.raises(ValueError, match="hypergeometric"):
        inspector.table = inspector.table + 1


def test_the_null_model_lab_calls_the_core():
    data = bilink.datasets.davis()
    lab = NullModelLab(data, draws=50, seed=3, statistics={"Twice": lambda d: 2 * d.n_links})
    assert lab.ensemble.observed == 178
    lab.model, lab.statistic = "birg", "NODF"
    model = bilink.fit(data, "birg")
    np.testing.assert_array_equal(lab.ensemble.values, bilink.nestedness(model, 50, seed=3).values)
    assert_frame_equal(lab.sample.to_frame(), model.sample(3).to_frame())
    lab.statistic = "V-motifs"
    assert "not a test" in lab.picture().svg


def test_fractional_weights_ask_for_a_unit():
    data = bilink.Bipartite.from_matrix([[0.5, 1.5, 0], [2.5, 0, 1]], kind="weighted")
    lab = NullModelLab(data, "biwcm", draws=20)
    assert "unit" in lab.error
    lab.unit = 0.5
    assert lab.fitted.unit == 0.5


def test_the_influence_lab_scores_its_own_simulation_and_steps_through_it():
    graph = nx.relabel_nodes(nx.cycle_graph(9), lambda node: f"n{node}")
    lab = InfluenceLab(graph, 300, activity=0.8, copying=(0.5, 1), seed=4)
    lab.event, lab.step, lab.alpha = 7, 0, 0.05
    data = bilink.simulate(graph, 300, activity=0.8, copying=(0.5, 1), seed=4)
    kept = bilink.project(data, MIXTURE, alpha=0.05).edges
    found = sum(graph.has_edge(*pair) for pair in kept[["source", "target"]].values)
    outcomes = lab.pairs["outcome"].value_counts()
    assert (outcomes["found"], outcomes.get("false", 0)) == (found, len(kept) - found)
    starter = lab.cascades.steps.query("event == 7")["agent"].iloc[0]
    assert f"agent {starter} starts" in on_show(lab)


def test_the_timeline_shows_the_windows_network_in_a_fixed_layout(votes):
    study = bilink.switching_study(*votes)
    timeline = SwitchTimeline(study)
    timeline.switch = 1
    assert timeline.error == ""
    positions = timeline.view.positions
    timeline.offset = 300
    assert_frame_equal(timeline.network.edges, study.network(1, 300).edges)
    assert_frame_equal(timeline.view.positions, positions)
    assert timeline.view.selected == (study.switches["agent"][1],)


def test_a_timeline_in_periods_explains_a_recess_and_compares_with_stayers(votes):
    day = votes.data.times.iloc[int(bilink.switching_study(*votes).switches["event"][0])]
    days = (votes.data.times - day).dt.days.to_numpy()
    spells = votes.spells.assign(
        **{end: votes.data.times[votes.spells[end]].to_numpy() for end in ("first", "last")}
    )
    data = votes.data.take(events=np.flatnonzero((days < 15) | (days > 50)))
    timeline = SwitchTimeline(data, spells, span="60 days", window="20 days", step="20 days")
    timeline.offset, timeline.show_stayers = 40, True
    assert timeline.network is None
    assert "any event in the window that ends 40 days after" in on_show(timeline)
    assert timeline.study.event_study().summary in on_show(timeline)
    timeline.offset = 0
    assert timeline.network.nodes["role"].eq("switcher").sum() == 1


def test_a_pair_lists_its_events_with_what_the_data_say_of_them():
    frame = pd.DataFrame({"who": [*"aabbc"], "vote": [1, 2, 2, 3, 3], "did": [*"yynyy"]})
    bills = pd.DataFrame({"vote": [3, 2, 1], "bill": ["Roads", "Tax", "Fish"]})
    data = bilink.Bipartite.from_table(frame, "who", "vote", type="did", event_attributes=bills)
    inspector = PairInspector(data, "a", "b", MIXTURE)
    assert "2 y n Tax" in on_show(inspector) and not re.search("Roads|Fish", on_show(inspector))


def test_a_timeline_with_no_switch_says_so():
    timeline = SwitchTimeline(bilink.datasets.parliament(n_members=20, n_switchers=0))
    assert timeline.network is None
    assert "No switch passes" in timeline.picture().svg


@pytest.mark.parametrize(
    "labels", [[(n, "x") for n in range(4)], pd.date_range("2020", periods=4), [7, 0.5, "7b", 0]]
)
def test_any_labels_and_numeric_types(labels):
    agents = pd.Index(labels, tupleize_cols=False)
    codes = np.array([[1, 2] * 30] * 2 + [[2, 1] * 30] * 2, np.int8)
    data = bilink.Bipartite(codes, agents, pd.RangeIndex(60), "typed", (1, 0))
    explorer = ProjectionExplorer(data, MIXTURE, opposing=[(0, 1)], compare="hypergeometric")
    explorer.view.selected_edge = agents[1], agents[2]
    assert explorer.pair.tests["observed"].tolist() == [0, 60]
    exec(explorer.code, names := {})
    assert len(names["net"].edges) == len(explorer.selected_edges) == 6
    inspector = PairInspector(data, agents[3], null=MIXTURE)
    inspector.target = agents[2]
    inspector.table = inspector.table * 2
    assert inspector.detail.tests["observed"].tolist() == [120]


def test_a_burst_of_changes_ends_on_the_last(explorer):
    rng = np.random.default_rng(0)
    offered = {
        "null": [MIXTURE, "typed-bicm", "hypergeometric"],
        "alpha": [1e-9, 0.01, 2.0],
        "correction": ["bh", "holm"],
        "compare": [None, "typed-bicm"],
    }
    for name in rng.choice(list(offered), 60):
        setattr(explorer, name, offered[name][rng.integers(len(offered[name]))])
        explorer.view.selected = rng.choice(explorer.data.agents, 2, replace=False)
    explorer.alpha = 0.02
    shown = explorer.network
    assert (shown.null, shown.alpha, shown.correction) == (explorer.null, 0.02, explorer.correction)
    assert explorer.view.network is shown
    assert f"The {explorer.null} null" in explorer.pair.description


def test_the_code_redraws_the_comparison_and_the_labels(votes):
    explorer = ProjectionExplorer(votes.data, opposing=OPPOSING, compare=MIXTURE)
    explorer.view.show_labels = False
    exec(explorer.code, names := {})
    names["view"].height = explorer.view.height
    assert f"only {MIXTURE}" in names["view"].picture().svg
    assert names["view"].picture().svg == explorer.view.picture().svg


def test_nodes_selected_after_a_link_replace_it(explorer):
    explorer.view.selected_edge = tuple(explorer.network.edges.loc[0, ["source", "target"]])
    pair = explorer.view.selected = tuple(explorer.data.agents[[20, 31]])
    assert (explorer.pair.table.index.name, explorer.pair.table.columns.name) == pair
    assert explorer.selected_edges[["source", "target"]].isin(pair).any(axis=1).all()


def test_controls_and_words_fit_the_question():
    davis = bilink.datasets.davis()
    assert "Structural balance" not in ProjectionExplorer(davis).picture().svg
    assert PairInspector(davis, null="hypergeometric").controls["combine"].layout.display == "none"
    assert "No sample is as high" in on_show(NullModelLab(model="birg", draws=20))
    lab = InfluenceLab()
    assert f"the AUC is {lab.recovery.auc:.2f}" in on_show(lab)


def test_the_inspector_gives_a_sampling_floor_as_a_bound():
    data = bilink.Bipartite.from_matrix(np.kron(np.eye(3), np.ones((2, 20))))
    words = on_show(PairInspector(data, null="fixed-degrees", draws=1_000))
    assert "at most about once in 1,000 times" in words
