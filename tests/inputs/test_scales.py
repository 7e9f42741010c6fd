"""A scale that is not listed is the right one, or an error."""

import numpy as np
import pandas as pd
import pytest

from confest import ratings
from confest._inputs.scales import values_of_columns, values_of_log

DOWN, UP = [5, 4, 3, 2, 1], [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (DOWN, DOWN),
        ("5|4|3|2|1", DOWN),
        ("five|four|three|two|one", DOWN),
        ("FiveStars|fourstar|THREE_STAR|two stars|One", DOWN),
        ("★★★★★|★★★★☆|★★★☆☆|★★|★", DOWN),
        ("5★|4★|3★|2★|1★", DOWN),
        ("q7_5|q7_4|q7_3|q7_2|q7_1", DOWN),
        ("star-1|star-2|star-4|star-5", [1, 2, 4, 5]),
        ("count_-1|count_0|count_1", [-1, 0, 1]),
        ("0,5|1|1.5", [0.5, 1, 1.5]),
        ("3 good|2 fair|1 poor", [3, 2, 1]),
        ([f"s{level}" for level in range(11)], range(11)),
        (range(11), range(11)),
        (range(5), UP),
        ("column_0|column_1|column_2", [1, 2, 3]),
        ("worst|2|3|4|best", UP),
        ("Terrible|Poor|Average|Very good|Excellent", UP),
        ("strongly disagree|disagree|neither agree nor disagree|agree|strongly agree", UP),
        ("q1_bad|q1_good", [1, 2]),
        ("a|b|c", [1, 2, 3]),
    ],
)
def test_values_in_names(names, values):
    names = names.split("|") if isinstance(names, str) else list(names)
    assert values_of_columns(None, len(names), names) == tuple(values)


@pytest.mark.parametrize(
    "names",
    [
        "Excellent|Very good|Average|Poor|Terrible",
        "Average|Excellent|Poor",
        "very_satisfied|satisfied",
        "upvotes|downvotes",
        "helpful|not helpful",
        "1 excellent|2 fair|3 poor",
        "5|4|3|2|1|other",
        "s1|s2|s3|s4|s5|s99",
        "1-2|3-4|5-6",
        "minus1|n0|plus1",
    ],
)
def test_names_in_doubt_need_values(names):
    names = names.split("|")
    with pytest.raises(ValueError, match="give values="):
        values_of_columns(None, len(names), names)
    listed = tuple(range(len(names)))
    assert values_of_columns(listed, len(names), names) == listed


def test_bounds_and_fits_read_the_names():
    counts = np.array([[0, 1, 2, 9, 30], [20, 5, 1, 0, 1], [3, 3, 9, 4, 2]])
    table = pd.DataFrame(counts[:, ::-1], columns=["five", "four", "three", "two", "one"])
    np.testing.assert_allclose(
        ratings.lower_bound(table, prior=1), ratings.lower_bound(counts, prior=1), rtol=1e-12
    )
    pl = pytest.importorskip("polars")
    found = pl.from_pandas(table).select(ratings.lower_bound(list(map(pl.col, table)), prior=1))
    np.testing.assert_allclose(found.to_series(), ratings.lower_bound(counts, prior=1), rtol=1e-12)
    table.columns = ["Excellent", "Good", "Average", "Poor", "Terrible"]
    for function in ratings.lower_bound, ratings.DirichletPrior.fit:
        with pytest.raises(ValueError, match="'Excellent' would be worth less than 'Good'"):
            function(table)


@pytest.mark.parametrize(
    "scale",
    [
        UP,
        [1, 2, 3],
        range(1, 8),
        np.arange(1, 11) / 2,
        np.arange(2, 11) / 2,
        range(11),
        range(101),
        np.arange(11) / 10,
        range(20, 101, 20),
        [0, 1],
        [-1, 1],
        [-1, 0, 1],
    ],
)
def test_an_ordinary_log(scale):
    assert values_of_log(np.array([*scale, np.nan])[::-1], "r") == tuple(scale)
    assert values_of_log(np.array(scale, np.float32).astype(float), "r", 6) == tuple(scale)


@pytest.mark.parametrize("seen", [[1, 2, 4, 5], [1, 3, 5], [1, 4, 5]])
def test_a_level_that_nobody_chose_is_on_the_scale(seen):
    assert values_of_log(np.array(seen, float), "r") == tuple(UP)


@pytest.mark.parametrize(
    "seen",
    [
        *([*UP, code] for code in (99, 0, -1, 7, 9, 10, 100, 3.14)),
        [*range(11), 99],
        [0, 3, 4, 5],
        [4, 5],
        [3, 4, 5],
        [1, 5],
        [1, 2],
        [5],
    ],
)
def test_a_log_in_doubt_needs_values(seen):
    with pytest.raises(ValueError, match=r"column 'r'.*values="):
        values_of_log(np.array(seen, float), "r")
