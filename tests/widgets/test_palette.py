import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from bilink.widgets import palette

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.412, 0.358, 0.180], [0.213, 0.715, 0.072], [0.019, 0.119, 0.950]])


def differences(colors, vision):
    """CIE76 distances, of which about 2.3 is just noticeable."""
    linear = (np.array([palette.rgb(color) for color in colors]) / 255) ** 2.2
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1)
    x, y, z = np.cbrt(seen @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    return pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)]))


@pytest.mark.parametrize("vision", VISION)
def test_colours_differ_under_colour_blindness(vision):
    assert differences(palette.CATEGORIES, vision).min() > 10
    assert differences([palette.POSITIVE, palette.NEGATIVE], vision).min() > 50


def test_shapes_take_over_from_colours_and_then_grey():
    marks = list(palette.category_marks(range(30)).values())
    assert len(set(marks[:24])) == 24
    assert {color for color, _ in marks[24:]} == {palette.NEUTRAL}


def test_an_ordered_categorical_pins_its_colours():
    column = pd.Series(pd.Categorical(["b", "b", "a"], ["a", "b"], ordered=True))
    assert list(palette.category_marks(column)) == ["a", "b"]


def test_types_never_share_a_colour():
    for types in (["yes", "no", "abstain"], ["yes", "y"], ["a", "b", "c"], [1, 2]):
        assert len(set(palette.type_colors(types).values())) == len(types)
