"""Order lines with several key or item columns, and tables of categories."""

from collections import Counter, defaultdict

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from confest.rules import Transactions, pairs
from tests.rules.test_transactions import TABLES, contents


def random_table(seed, rows=60):
    rng = np.random.default_rng(seed)
    values = {"shop": [1, 2, 11], "day": ["1", "11"], "a": list("wxy"), "b": list("xyz")}
    return {
        name: [[*options, None][k] for k in rng.integers(0, len(options) + 1, rows)]
        for name, options in values.items()
    } | {"units": rng.integers(-1, 2, rows).tolist()}


def tally(baskets):
    return Counter(map(frozenset, baskets))


@pytest.mark.parametrize(("seed", "make"), list(enumerate(TABLES)))
def test_several_keys_and_items_match_the_definition(seed, make):
    data = random_table(seed)
    expected = defaultdict(set)
    for shop, day, a, b, units in zip(*data.values(), strict=True):
        if shop and day and (a or b) and units > 0:
            expected[shop, day] |= {a, b} - {None}
    read = Transactions.from_order_lines(make(data), ["shop", "day"], ["a", "b"], quantity="units")
    assert tally(contents(read)) == tally(expected.values())


@pytest.mark.parametrize(("seed", "make"), list(enumerate(TABLES)))
def test_categories_match_the_definition(seed, make):
    data = random_table(seed)
    expected = [
        sorted(f"{name}={cells[row]}" for name, cells in data.items() if cells[row] is not None)
        for row in range(60)
    ]
    assert contents(Transactions.from_table(make(data))) == expected
    assert Transactions.from_table(make(data), "a").items == ("a=w", "a=x", "a=y")


def test_dask_gives_the_local_result():
    table = pd.DataFrame(random_table(0))
    for read in (
        Transactions.from_table,
        lambda lines: Transactions.from_order_lines(lines, ["shop", "day"], ["a", "b"]),
    ):
        assert pairs(read(dd.from_pandas(table, npartitions=3))) == pairs(read(table))


def test_a_tuple_is_one_name_and_an_index_is_several():
    table = pd.DataFrame({("o", "id"): [1, 1], ("i", "a"): ["x", "y"], ("i", "b"): ["z", None]})
    assert contents(Transactions.from_order_lines(table, ("o", "id"), table.columns[1:])) == [
        ["x", "y", "z"]
    ]


@pytest.mark.parametrize(
    ("basket", "item", "phrase"),
    [([], "a", "empty list"), (["shop", "shop"], "a", "twice"), ("shop", ["a", "c"], "no column")],
)
def test_bad_lists_of_columns(basket, item, phrase):
    with pytest.raises(ValueError, match=phrase):
        Transactions.from_order_lines(pd.DataFrame(random_table(0)), basket, item)


@pytest.mark.parametrize("names", [["a", "a"], [1, "1"], ["a", " a"], ["a=b", "a"]])
def test_names_that_could_collide_are_refused(names):
    with pytest.raises(ValueError, match="rename"):
        Transactions.from_table(pd.DataFrame([["c", "b=c"]], columns=names))


@pytest.mark.parametrize("cells", [[f"id {k}" for k in range(90)], np.arange(90) % 30 / 4])
def test_ids_and_measurements_get_a_warning_unless_asked_for(cells):
    table = pd.DataFrame({"odd": cells, "town": [f"town {k % 30}" for k in range(90)]})
    with pytest.warns(UserWarning, match="column 'odd' has .. different values") as caught:
        everything = Transactions.from_table(table)
    assert [warning.filename for warning in caught] == [__file__]
    assert contents(Transactions.from_table(table, ["odd", "town"])) == contents(everything)


def test_empty_and_nested_tables():
    assert len(Transactions.from_table(pd.DataFrame({"a": []}))) == 0
    assert contents(Transactions.from_table(pd.DataFrame({"a": [None, " "]}))) == [[], []]
    with pytest.raises(TypeError, match="leave out column 'a'"):
        Transactions.from_table(pd.DataFrame({"a": [[1], [2]]}))
