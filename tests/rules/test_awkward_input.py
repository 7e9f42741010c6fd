"""Input that is easy to pass by mistake, or comes in a database's types."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from confest.rules import Rules, Transactions, mine, pairs

BASKETS = 5 * [["tea", "milk"], ["jam"]]
LINES = pd.DataFrame({"order": [1, 1, 2, 2], "product": ["tea", "milk", "tea", "milk"]})


@pytest.mark.parametrize("labels", [{"tea": 1, "milk": 0}, {0: "milk", 1: "tea"}, {"tea", "milk"}])
def test_labels_without_the_columns_order_are_refused(labels):
    with pytest.raises(TypeError, match="columns' order"):
        Transactions.from_sparse(np.eye(2), labels)


def test_a_table_does_not_lose_its_column_names():
    with pytest.raises(TypeError, match="from_one_hot"):
        Transactions.from_sparse(pd.crosstab(LINES["order"], LINES["product"]))


def test_labels_and_consequents_may_be_arrow_arrays():
    assert Transactions.from_sparse(np.eye(2), pa.array(["tea", "jam"])).items == ("jam", "tea")
    assert list(mine(BASKETS, consequents=pa.array(["tea"]))["consequent"]) == ["tea"]


def test_quantities_may_be_decimals_or_missing():
    units = [Decimal(1), Decimal("0.5"), None, Decimal(-1)]
    lines = LINES.assign(units=units)
    orders = Transactions.from_order_lines(lines, "order", "product", quantity="units")
    assert (len(orders), orders.counts.tolist()) == (1, [1, 1])
    basket = dict(zip("abcde", [*units, pd.NA], strict=True))
    assert Transactions.from_baskets([basket]).items == ("a", "b")


def test_decimal_items_are_numbers_whichever_basket_comes_first():
    baskets = [[Decimal("2.0"), Decimal("2.5"), Decimal("NaN")], [2, 3]]
    for ordered in (baskets, baskets[::-1]):
        assert list(map(str, Transactions.from_baskets(ordered).items)) == ["2", "2.5", "3"]


@pytest.mark.parametrize("rows", [[[True, False], [True, None]], [[1, 0, np.nan], [1, 1, 0]]])
def test_one_hot_rows_with_gaps_are_not_mined_as_0_and_1(rows):
    with pytest.raises(TypeError, match="from_one_hot"):
        pairs(rows)


def test_groups_and_columns_in_place_of_names_are_refused_with_the_remedy():
    for groups in (LINES.groupby("order"), LINES.groupby("order")["product"]):
        with pytest.raises(TypeError, match="from_order_lines"):
            mine(groups)
    with pytest.raises(TypeError, match="name one column"):
        Transactions.from_order_lines(LINES, LINES["order"], "product")


@pytest.mark.parametrize("find", [mine, pairs])
def test_progress_is_a_function(find):
    with pytest.raises(TypeError, match="progress must be a function"):
        find(BASKETS, progress=True)


def test_rules_are_not_a_data_frame():
    rules = pairs(BASKETS)
    assert rules[[1, 0]] == rules[::-1]
    assert len(rules[[]]) == 0
    for key in (["n", "x"], (0, 1)):
        with pytest.raises(TypeError, match="to_pandas"):
            rules[key]
    with pytest.raises(TypeError, match="come from mine"):
        Rules(rules.to_pandas(), None, None)


def test_sets_as_items_are_ordered_by_their_members():
    """0 and 8 share a slot, so these sets are printed in the order that they were filled."""
    for members in ([0, 8], [8, 0]):
        items = (frozenset(members), frozenset([1]))
        assert Transactions.from_baskets([items]).items == items
