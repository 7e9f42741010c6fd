"""confest rules --holdout."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.stats import fisher_exact

from confest.cli._commands.rules import results
from confest.rules import Rules, Transactions, mine

BASKETS = 30 * [['tea "A"', "two\nlines"], ["jam", "rye"], ["rye"]] + [
    [f"a{k}", "b"] for k in range(9)
]
csv.writer(buffer := io.StringIO()).writerows(BASKETS)
TEXT = buffer.getvalue()
ADDED = ["held_n", "held_x", "held_confidence", "held_lift", "p_value", "adjusted_p_value"]


@pytest.mark.parametrize("seed", [0, 7])
def test_rules_are_mined_on_the_rest_and_tested_on_the_share(rules, seed, monkeypatch):
    monkeypatch.setattr(results, "_BATCH_ROWS", 3)
    kept, held = Transactions.from_baskets(BASKETS).split(0.4, seed)
    run = rules(TEXT, f"--holdout 0.4 --seed {seed}")
    found = Rules.read_csv(io.StringIO(run.out))
    assert found == mine(kept)
    has = dict(zip(held.items, held.to_sparse().toarray().T, strict=True))
    for rule, row in zip(found, run.rows, strict=True):
        (a,), b = rule[:2]
        a, b = (has.get(item, np.zeros(len(held), bool)) for item in (a, b))
        counts = [[sum(a & b), sum(a & ~b)], [sum(~a & b), sum(~a & ~b)]]
        assert (int(row["held_n"]), int(row["held_x"])) == (sum(a), sum(a & b))
        assert (row["held_confidence"] == "") == (not a.any())
        assert float(row["p_value"]) == pytest.approx(
            fisher_exact(counts, "greater").pvalue, rel=1e-12
        )
    assert f"4 of {len(found)} rule(s) hold on the 40 held-out" in run.err


def test_every_format_has_the_columns_and_reads_back(rules):
    for name in ("r.csv", "r.parquet", "r.json"):
        assert rules(TEXT, f"--holdout 0.4 --by lift -o {name}").status == 0
    stored = Rules.read_parquet("r.parquet")
    assert (stored, stored.by) == (Rules.read_csv("r.csv"), "lift")
    table = pq.read_table("r.parquet")
    assert table.column_names == [*Rules.columns, *ADDED]
    assert json.loads(Path("r.json").read_bytes()) == table.to_pylist()
    for by in ("confidence", "lift"):
        shown = rules(TEXT, f"--holdout 0.4 --by {by} --format table").out.split()
        assert {f"held_{by}", "adjusted_p_value"} <= set(shown)


def test_no_rules_and_too_few_baskets(rules):
    assert rules(5 * "a\nb\n", "--holdout 0.5").out.strip().split(",")[8:] == ADDED
    rules("a,b\n", "--holdout 0.5").assert_refused("basket")


def test_a_consequent_may_be_wholly_held_out(rules):
    kept, _ = Transactions.from_baskets(BASKETS).split(0.5)
    gone = next(f"a{k}" for k in range(9) if f"a{k}" not in kept.items)
    rules(TEXT, f"--holdout 0.5 --consequent {gone}").assert_refused("only in held-out")
    run = rules(TEXT, f"--holdout 0.5 --consequent {gone} --consequent jam")
    assert run.column("consequent") == ["jam"]
