import pickle

import numpy as np
import polars as pl
import pytest

from confest.rules import Rule, Rules, mine, pairs
from tests.rules.brute_force import shop

NAMES = ["antecedent", "consequent", "n", "x", "support", "confidence", "lift", "score"]
RECORDS = [
    lambda rules: rules.to_pandas().to_dict("records"),
    lambda rules: rules.to_polars().to_dicts(),
    lambda rules: rules.to_arrow().to_pylist(),
]


@pytest.fixture(scope="module")
def rules():
    return mine(shop(), top=60)


def test_the_measures():
    found = pairs([["a", "b"], ["a", "b"], ["a"], ["a"], ["b"], [], [], []])
    assert found[1][:7] == (("a",), "b", 4, 2, 0.25, 0.5, pytest.approx(4 / 3, rel=1e-15))
    assert list(Rule._fields) == list(Rules.columns) == NAMES


def test_rows_columns_and_selections(rules):
    listed = list(rules)
    assert (rules[0], rules[-1], rules[np.int64(3)]) == (listed[0], listed[59], listed[3])
    assert list(rules[5:9]) == listed[5:9]
    assert list(rules[[4, 1]]) == [listed[4], listed[1]]
    assert list(rules[[]]) == []
    assert list(rules[rules["n"] > 20]) == [rule for rule in listed if rule.n > 20]
    for name in NAMES:
        assert rules[name].tolist() == [getattr(rule, name) for rule in listed]
    with pytest.raises(IndexError):
        rules[60]
    with pytest.raises(KeyError, match="the columns are antecedent, consequent"):
        rules["antecedents"]


def test_having(rules):
    listed, a, b, c = list(rules), "item 01", "item 02", "item 10"
    for found, wanted in [
        (rules.having(f"{a} "), lambda r: a in r.antecedent),
        (rules.having([a, b]), lambda r: {a, b} & set(r.antecedent)),
        (rules.having(a).having(b), lambda r: {a, b} <= set(r.antecedent)),
        (rules.having(consequent=[a, c]), lambda r: r.consequent in (a, c)),
        (rules.having(a, c), lambda r: a in r.antecedent and r.consequent == c),
        (rules.having(), lambda r: True),
    ]:
        assert list(found) == list(filter(wanted, listed)) != []
        assert (found.by, found.alpha) == (rules.by, rules.alpha)
    assert not rules[:0].having(a)
    with pytest.raises(ValueError, match="consequent 'tea' is in no basket"):
        rules.having(consequent="tea")


def test_an_antecedent_is_compared_whole(rules):
    antecedents = [rule.antecedent for rule in rules]
    for column in (rules["antecedent"], rules.evaluate(shop(1))["antecedent"]):
        for items in set(antecedents):
            expected = [each == items for each in antecedents]
            for spelled in (items, items[::-1], list(items), set(items), *items[: len(items) == 1]):
                assert (column == spelled).tolist() == expected == (~(column != spelled)).tolist()
        assert type(column == ("tea",)) is np.ndarray
        assert not (column == ("tea",)).any()
        assert (column == antecedents).all()
        assert (column == column.copy()).all()


def test_a_tuple_as_an_item_is_compared_whole():
    rules = pairs([[("a", 1), ("b", 2)]])
    assert (rules["consequent"] == ("a", 1)).tolist() == [False, True]
    assert (rules["antecedent"] == (("a", 1),)).tolist() == [True, False]
    assert rules.having([("a", 1)]) == rules[:1]


@pytest.mark.parametrize(("find", "by"), [(mine, "excess"), (pairs, "lift"), (pairs, "mutual")])
def test_every_score_is_stored_and_evaluated(find, by, tmp_path):
    rules = find(shop(), top=20, by=by)
    rules.to_csv(tmp_path / "r.csv")
    rules.to_parquet(tmp_path / "r.parquet")
    stored = Rules.read_parquet(tmp_path / "r.parquet")
    assert (stored, stored.by, Rules.read_csv(tmp_path / "r.csv")) == (rules, by, rules)
    assert stored.having(rules[0].antecedent) == rules.having(rules[0].antecedent)
    assert stored.evaluate(shop())["x"].tolist() == rules["x"].tolist()


def test_changing_what_is_handed_out_leaves_the_rules_alone(rules):
    before = list(rules)
    rules["score"][:] = 0
    table = rules.to_pandas()
    table.loc[0, "x"] = -1
    assert list(rules) == before


def test_equality_and_pickling(rules):
    copied = pickle.loads(pickle.dumps(rules))
    assert (copied, copied.by, copied.alpha) == (rules, "confidence", 0.99)
    assert rules != rules[::-1]
    assert rules != rules[1:]
    assert pairs([["a", "b"]]) != pairs([["a", "c"]])


@pytest.mark.parametrize("records", RECORDS)
@pytest.mark.parametrize("label", [str, lambda item: int(item[-2:])])
def test_other_libraries_get_the_same_rows(records, label):
    rules = mine([map(label, basket) for basket in shop()])
    assert {len(rule.antecedent) for rule in rules} == {1, 2, 3}
    found = [row | {"antecedent": tuple(row["antecedent"])} for row in records(rules)]
    assert found == [rule._asdict() for rule in rules]


@pytest.mark.parametrize("records", RECORDS[1:])
def test_a_typed_column_holds_mixed_labels_as_text(records):
    first = records(pairs([[1, "x"]]))[0]
    assert (first["antecedent"], first["consequent"]) == (["1"], "x")


@pytest.mark.parametrize("baskets", [[], [["a"]]])
def test_an_empty_table_has_its_columns(baskets):
    empty = pairs(baskets)
    assert list(empty.to_pandas()) == empty.to_arrow().column_names == NAMES
    assert empty.to_polars().schema == pairs([["a", "b"]]).to_polars().schema
    assert empty.to_polars().schema["antecedent"] == pl.List(pl.String)
    assert repr(empty).split() == ["0", "rules", "rule", *NAMES[2:]]


def test_repr_is_short_and_keeps_text_as_text(rules):
    lines = repr(rules).splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("60 rules", "... and 40 more", 23)
    assert r"a\x1b[2J -> b\nc" in repr(pairs([["a\x1b[2J", "b\nc"]]))
