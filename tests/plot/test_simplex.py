import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import multinomial

from confest.plot import simplex
from confest.pmf import types

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def draw(n, **options):
    return simplex(n, ax=Figure().subplots(), **options)


@pytest.mark.parametrize("n", [1, 3, 10])
def test_a_pmf_lies_in_the_cell_of_its_likeliest_type_alone(n):
    cells, dots = draw(n).collections
    every_type = types(n, 3)
    np.testing.assert_allclose(dots.get_offsets(), every_type / n @ CORNERS, rtol=1e-13)
    pmfs = np.random.default_rng(n).dirichlet([1, 1, 1], 2000)
    likeliest = multinomial.logpmf(every_type[:, None], n, pmfs).argmax(axis=0)
    inside = np.array([cell.contains_points(pmfs @ CORNERS) for cell in cells.get_paths()])
    np.testing.assert_array_equal(inside, np.arange(len(every_type))[:, None] == likeliest)


def test_counts_are_shaded_and_the_selection_is_marked():
    ax = draw(10, counts={"a": 7, "b": 2, "c": 1}, reference=pd.Series({"c": 2, "a": 1, "b": 1}))
    faces = ax.collections[0].get_facecolor()
    assert types(10, 3)[(faces != faces[0]).any(axis=1)].tolist() == [[7, 2, 1]]
    marks = {line.get_label(): line.get_xydata()[0] for line in ax.lines}
    np.testing.assert_allclose(marks["reference"], np.array([1, 1, 2]) / 4 @ CORNERS, rtol=1e-13)
    np.testing.assert_allclose(marks["selected"], np.array([7, 3, 2]) / 12 @ CORNERS, rtol=1e-13)
    assert [text.get_text() for text in ax.texts] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("counts", "reference", "weights"),
    [
        ({"c": 1, "a": 7, "b": 2}, {"b": 1, "c": 2, "a": 1}, [1, 1, 2]),
        ([7, 2, 1], {"b": 1, "c": 2, "a": 1}, [1, 1, 2]),
        (None, pd.Series({"b": 1, "c": 2, "a": 1}), [1, 1, 2]),
        ({"c": 1, "a": 7, "b": 2}, [2, 1, 1], [1, 1, 2]),
        ({"x": 7, "y": 2, "z": 1}, "uniform", [1, 1, 1]),
        ({"c": 1, "a": 7, "b": 2}, "zipf", [6, 3, 2]),
    ],
)
def test_each_symbol_goes_to_the_corner_with_its_name(counts, reference, weights):
    ax = draw(10, counts=counts, reference=reference, labels="abc")
    assert [text.get_text() for text in ax.texts] == ["a", "b", "c"]
    np.testing.assert_allclose(
        ax.lines[0].get_xydata()[0], weights @ CORNERS / sum(weights), rtol=1e-13
    )
    faces = ax.collections[0].get_facecolor()
    shaded = types(10, 3)[(faces != faces[0]).any(axis=1)].tolist()
    assert shaded == ([] if counts is None else [[7, 2, 1]])


def test_labels_stay_text():
    ax = draw(2, reference=[1, 1, 1], labels=[r"$\oops$", "two\nlines", 3])
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == [r"$\oops$", "two lines", "3"]


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (0, {}, "from 1 to 200"),
        (10**9, {}, "from 1 to 200"),
        (3, {"counts": [1, 2]}, "three symbols"),
        (3, {"labels": "ab"}, "three symbols"),
        (3, {"counts": [1, 1, 2]}, "sum to 3"),
        (3, {"counts": [1.5, 1.5, 0]}, "whole counts"),
        (3, {"counts": [4, -1, 0]}, "count of symbol 1"),
        (3, {"reference": [1, -1, 1]}, "not negative"),
        (3, {"counts": [1, 1, 1], "reference": [1, 0, 1]}, "symbol 1 was seen"),
    ],
)
def test_bad_input_draws_nothing(n, options, message):
    ax = Figure().subplots()
    with pytest.raises(ValueError, match=message):
        simplex(n, ax=ax, **options)
    assert not ax.has_data()
