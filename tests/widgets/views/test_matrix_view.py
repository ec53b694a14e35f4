import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import bilink
from bilink.widgets import MatrixView, palette
from bilink.widgets.views._matrix_scene import make_panels


@pytest.fixture
def votes():
    rows = [
        ("Ačas", "late", "yes", "2020-03-01"),
        ("<b>", "late", "no", "2020-03-01"),
        ("<b>", "early", "no", "2020-01-01"),
        ("Cy", "early", "yes", "2020-01-01"),
    ]
    table = pd.DataFrame(rows, columns=["who", "bill", "vote", "day"])
    data = bilink.Bipartite.from_table(table, agent="who", event="bill", type="vote", time="day")
    parties = pd.DataFrame({"party": ["right", "right", "left"]}, index=["Ačas", "<b>", "Cy"])
    return data.with_attributes(agents=parties)


def shown(view, labels):
    texts = ElementTree.fromstring(view.picture().svg).findall(".//{*}text")
    return [element.text for element in texts if element.text in labels]


def cell_colors(view, shape, panel=0):
    picture = view.picture()
    image = ElementTree.fromstring(picture.svg).findall(".//{*}image")[panel]
    x, y, width, height = (1.5 * float(image.get(key)) for key in ("x", "y", "width", "height"))
    pixels = np.asarray(Image.open(io.BytesIO(picture.png)).convert("RGB"), int)
    rows = y + height * (np.arange(shape[0]) + 0.5) / shape[0]
    columns = x + width * (np.arange(shape[1]) + 0.5) / shape[1]
    return pixels[np.ix_(rows.astype(int), columns.astype(int))]


def test_by_default_rows_are_grouped_and_columns_follow_time(votes):
    view = MatrixView(votes)
    assert shown(view, votes.agents) == ["Cy", "<b>", "Ačas"]
    assert shown(view, votes.events) == ["early", "late"]
    yes, no, none = palette.rgb(palette.POSITIVE), palette.rgb(palette.NEGATIVE), (255,) * 3
    expected = [[yes, none], [no, no], [none, yes]]
    np.testing.assert_allclose(cell_colors(view, (3, 2)), expected, atol=12)


@pytest.mark.parametrize(("by", "place"), [("degree", 0), ("time", 0), ("share of yes", 2)])
def test_sorting(votes, by, place):
    assert shown(MatrixView(votes, sort_agents=by), votes.agents)[place] == "<b>"


def test_names_replace_labels_where_they_are_known(votes):
    named = votes.with_attributes(agents=pd.DataFrame({"name": ["Cyrus"]}, index=["Cy"]))
    assert shown(MatrixView(named), ["Cy", "Cyrus", "Ačas"]) == ["Cyrus", "Ačas"]


def test_a_model_of_more_data_is_matched_by_label():
    data = bilink.datasets.davis()
    model = bilink.fit(data, "bicm")
    part = data.take(agents=[17, 2, 9], events=[8, 0])
    (layer,) = make_panels({"": part}, model)[1].layers
    chances = model.link_probabilities().loc[part.agents, part.events]
    stated = [float(layer.texts[code].strip("about %")) / 100 for code in layer.codes.flat]
    np.testing.assert_allclose(stated, chances.to_numpy().ravel(), atol=0.015)
    with pytest.raises(ValueError, match="not among the model's agents"):
        MatrixView(data, bilink.fit(part, "bicm"))


def test_weights_are_named_exactly_or_by_a_range_that_holds_them():
    weights = np.array([[1, 0, 1234567], [1e12, 1000, 1001]])
    data = bilink.Bipartite.from_matrix(weights, kind="weighted")
    model = bilink.fit(data, "mecapm")
    (layer,) = make_panels({"": data}, model)[0].layers
    *exact, first, second = (layer.texts[code] for code in layer.codes.flat)
    assert exact == ["1", "no link", "1,234,567", "1,000,000,000,000"]
    low, high = (float(end.replace(",", "")) for end in first.split(" to "))
    assert first == second and low <= 1000 and 1001 <= high < 1.2 * low
    assert "Expected weight" in MatrixView(data, model).picture().svg


def test_a_lone_column_among_thousands_still_shows():
    matrix = np.zeros((4, 5000), int)
    matrix[:, 2501] = 1
    view = MatrixView(bilink.Bipartite.from_matrix(matrix), sort_events="")
    assert cell_colors(view, (4, 3000))[:, 100:-100, 0].min() < 220


def test_selections_are_labels(votes):
    view = MatrixView(votes)
    view.set_state({"_picked": {"agents": [1], "events": []}})
    assert view.selected_agents == (votes.agents[1],)
    assert view.selection.shape == (1, 2)


def test_data_with_no_links_has_a_picture():
    for kind in ("binary", "weighted"):
        view = MatrixView(bilink.Bipartite.from_matrix(np.zeros((1, 1)), kind=kind))
        assert cell_colors(view, (1, 1)).tolist() == [[[255] * 3]]


def test_refusals(votes):
    with pytest.raises(ValueError, match=r"sort_agents must be one of .*'party'"):
        MatrixView(votes, sort_agents="faction")
    with pytest.raises(ValueError, match="not among the events"):
        MatrixView(votes, selected_events=["Cy"])
    with pytest.raises(TypeError, match="from_matrix"):
        MatrixView(np.eye(2))
    with pytest.raises(TypeError, match=r"bilink\.fit"):
        MatrixView(votes, "bicm")
    with pytest.raises(ValueError, match=r"2,500,000,000 cells.*data\.select"):
        MatrixView(bilink.Bipartite.from_matrix(sparse.eye_array(50_000)))
