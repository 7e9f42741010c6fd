import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import betaincinv

from confest import LowerBound
from confest.rules import Rules, mine, pairs

BASKETS = 12 * [["flour", "eggs", "sugar"], ["flour"], ["eggs"], ["tea"]]
TEXT = "".join(",".join(basket) + "\n" for basket in BASKETS)
LINES = "order,product\n" + "".join(
    f"{order:03},{item}\n" for order, basket in enumerate(BASKETS) for item in basket
)
COLUMNS = "antecedent,consequent,n,x,support,confidence,lift,score\n"


def test_confidence(rules):
    (row,) = rules(TEXT, "--consequent sugar --top 1 --alpha 0.9").rows
    assert json.loads(row.pop("antecedent")) == ["eggs", "flour"]
    assert row.pop("consequent") == "sugar"
    assert list(map(float, row.values())) == pytest.approx(
        [12, 12, 0.25, 1, 4, 0.1 ** (1 / 13)], rel=1e-12
    )


def test_lift(rules):
    (score,) = rules(TEXT, "--by lift --top 1").column("score", float)
    assert score == pytest.approx(betaincinv(13, 3, 0.01) * 4, rel=1e-12)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        ("--max-antecedent 1 --by LIFT", {"max_antecedent": 1, "by": "lift"}),
        ("--keep-redundant --top 500", {"keep_redundant": True, "top": 500}),
        ("--consequent a --consequent b", {"consequents": ["a", "b"]}),
        ("--by excess --alpha 0.5", {"by": "excess", "alpha": 0.5}),
        ("--antecedent a --antecedent c", {"antecedents": ["a", "c"]}),
        ("--pairs --by lift --alpha 0.9", {"by": "lift", "estimator": LowerBound(0.9)}),
        ("--pairs --by mutual --per-antecedent 2", {"by": "mutual", "per_antecedent": 2}),
        ("--pairs --antecedent a --consequent b", {"antecedents": "a", "consequents": "b"}),
    ],
)
def test_options_reach_the_search(rules, options, arguments):
    rng = np.random.default_rng(0)
    baskets = [rng.choice(list("abcdefgh"), rng.integers(1, 6)).tolist() for _ in range(60)]
    run = rules("\n".join(map(",".join, baskets)), options)
    find = pairs if "--pairs" in options else mine
    assert Rules.read_csv(io.StringIO(run.out)) == find(baskets, **arguments)


@pytest.mark.parametrize("options", ["--by excess", "--pairs --by mutual"])
def test_a_readable_table_of_other_scores_with_a_holdout(rules, options):
    out = rules(5 * TEXT, f"{options} --antecedent sugar --holdout 0.5 --format table").out
    assert [line.split()[0] for line in out.splitlines()[2:4]] == ["sugar", "sugar"]
    assert "adjusted_p_value" in out


def test_the_segments_of_a_table_that_fail_most(rules):
    text = (
        "Region,Plan,Failed\n" + 30 * "east,free,yes\neast,paid,yes\nwest,free,no\nwest,paid,no\n"
    )
    options = "--layout table --by excess --consequent failed=yes --antecedent region"
    (row,) = rules(text, options).rows
    assert (row["antecedent"], row["consequent"]) == ('["Region=east"]', "Failed=yes")
    assert float(row["score"]) == pytest.approx(60 * (0.01 ** (1 / 61) - 0.5), rel=1e-12)
    rules(text.replace("Plan", "REGION"), options).assert_refused("'region'")


def test_pairs_count_a_repeat_once(rules):
    rows = rules("a,a,b\na\n", "--pairs").rows
    assert [(row["consequent"], row["n"], row["x"]) for row in rows] == [
        ("a", "1", "1"),
        ("b", "2", "1"),
    ]
    assert len(rules(TEXT, "--pairs --top 3").rows) == 3


def test_all_pairs_of_an_enormous_basket_are_refused(rules):
    basket = " ".join(map(str, range(20_000)))
    rules(basket, "--pairs").assert_refused("399,980,000 pairs", "top")
    rules(TEXT, "--pairs --max-pairs 5").assert_refused("limit of 5")


def test_files_read_back_the_same(rules):
    names = {"flour": "=1+1", "eggs": "007", "sugar": 'a "b"; c', "tea": "茶"}
    baskets = [[names[item] for item in basket] for basket in BASKETS]
    text = "\n".join(map("\t".join, baskets))
    for name in ("r.csv", "r.parquet", "r.json"):
        assert rules(text, f"--separator tab -o {name}").status == 0
    expected = mine(baskets)
    assert Rules.read_csv("r.csv") == Rules.read_parquet("r.parquet") == expected
    assert json.loads(Path("r.json").read_bytes()) == expected.to_arrow().to_pylist()
    piped = rules(text, "--separator tab")
    assert piped.out == Path("r.csv").read_text("utf-8")
    assert not any(cell.startswith("=") for row in piped.rows for cell in row.values())


def test_readable_table(rules):
    out = rules(TEXT.replace("eggs", "[red]\x1b"), "--consequent sugar --format table").out
    assert out.splitlines()[2].split()[:5] == [r"[red]\x1b,", "flour", "sugar", "12", "12"]


@pytest.mark.parametrize("text", ["", "a\nb\na\n"])
def test_no_rules_give_an_empty_table(rules, text):
    run = rules(text)
    assert (run.status, run.out) == (0, COLUMNS)
    assert "no rule" in run.err
    assert json.loads(rules(text, "--format json").out) == []
    assert "antecedent" in rules(text, "--format table").out


def test_order_lines(rules):
    expected = rules(TEXT).rows
    assert rules(LINES, "--basket order --item product").rows == expected
    untidy = "Orders\n\n" + LINES.replace(",", " ; ").replace("order", "ORDER") + ";\n999;\n"
    run = rules(untidy, "--basket order --item product")
    assert run.rows == expected
    assert "1 row(s), first in row 77" in run.err


def test_order_numbers_stay_as_typed(rules):
    assert "2 basket(s)" in rules("o,i\n07,a\n7,b\n", "--basket o --item i").err


def test_returns_are_left_out(rules):
    lines = LINES.replace("\n", ",1\n").replace("product,1", "product,q")
    run = rules(lines + "001,tea,-2\n999,tea,\n", "--basket order --item product --quantity q")
    assert run.rows == rules(TEXT).rows
    assert "above zero: 2 row(s)" in run.err


@pytest.mark.parametrize("coded", [False, True])
def test_parquet_order_lines(confest, coded):
    items = pa.array([10, 2, 10, 2, 3, None])
    items = items.dictionary_encode() if coded else items
    pq.write_table(pa.table({"o": [1, 1, 2, 2, 3, 4], "i": items}), "t.parquet")
    run = confest("rules t.parquet --basket o --item i --consequent 2 --keep-redundant")
    assert [list(row.values())[:4] for row in run.rows] == [["[10]", "2", "2", "2"]]
    confest("rules t.parquet").assert_refused("--basket and --item")


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--basket order", "both"),
        ("--basket order --item order", "twice"),
        ("--basket order --item products", "did you mean 'product'"),
        ("--basket order --item product --skip 1", "--skip"),
        ("--basket order --item product --consequent Sugar", "did you mean 'sugar'"),
        ("--basket order --item product --max-antecedent 0", "--max-antecedent"),
        ("--basket order --item product --alpha 1", "give one below 1"),
        ("--quantity q", "--basket and --item"),
        ("--pairs --by excess", "--max-antecedent 1"),
        ("--by mutual", "add --pairs"),
        ("--per-antecedent 3", "is for --pairs"),
        ("--basket order --item product --antecedent Sugar", "--antecedent 'Sugar'"),
        ("", "give --basket and --item"),
    ],
)
def test_refusals(rules, options, phrase):
    rules(LINES, options).assert_refused(phrase)


@pytest.mark.parametrize(
    "options", ["", "--by lift", "--by excess", "--pairs", "--pairs --by mutual"]
)
def test_plot(rules, options):
    assert rules(TEXT, f"--plot r.svg {options}").rows == rules(TEXT, options).rows
    assert "sugar" in Path("r.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ("--pairs --max-pairs 5", "--max-pairs"),
        ("--max-antecedent 17", "--max-antecedent"),
        ("--alpha 1", "--alpha"),
        ("--top 99999999999 --max-antecedent 16", "--top"),
    ],
)
def test_errors_name_the_flag(rules, options, flag):
    rules(" ".join(map(str, range(40))), options).assert_refused(flag)


def test_a_consequent_in_a_column_that_was_left_out(rules):
    text = "site,shift,failed\nnorth,day,yes\nsouth,night,no\n"
    options = "--layout table --by excess --consequent failed=yes --item site --item shift"
    rules(text, options).assert_refused("no column 'failed' was read")
