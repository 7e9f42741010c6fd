import pandas as pd
import pytest

from benchmarks.league_tables import patients
from confest import rank

LOG = "rank p.csv --successes died --by hospital"


@pytest.fixture
def table(confest):
    table = patients(0, 8, 100)[0]
    table.to_csv("p.csv", index=False)
    return table


def test_numbers_are_a_quantity_and_words_are_categories(confest, table):
    run = confest(f"{LOG} --adjust age --adjust entry")
    wanted = rank(table, successes="died", by="hospital", adjust=["age", "entry"])
    assert list(run.rows[0]) == list(wanted)
    assert run.column("score", float) == pytest.approx(wanted["score"].tolist(), rel=1e-3)
    assert "'age' for a quantity" in run.err
    assert "'entry' for categories" in run.err


def test_a_late_word_makes_the_whole_column_categories(confest, table):
    table["age"] = table["age"].astype(int).astype(str)
    late = table.head(1).assign(age="old")
    table.to_csv("p.csv", index=False)
    late.to_csv("q.csv", index=False)
    run = confest(f"{LOG} q.csv --adjust age")
    wanted = rank(pd.concat([table, late]), successes="died", by="hospital", adjust="age")
    assert run.column("score", float) == pytest.approx(wanted["score"].tolist(), rel=1e-3)
    assert "--missing 'old'" in run.err


def test_a_result_may_be_replaced(confest, table):
    for _ in range(2):
        assert confest(f"{LOG} --adjust age --details --output r.csv").status == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{LOG} --adjust hospital", "give it once"),
        (f"{LOG} --adjust died", "holds the outcome"),
        (f"{LOG} --adjust beds", "--within"),
        (f"{LOG} --adjust age --prior-group beds", "one prior"),
        (f"{LOG} --prior-group entry", "--adjust"),
        ("rank p.csv --trials age --successes beds --adjust entry", "needs --by"),
        ("rank p.csv --rating beds --by hospital --adjust age", "does not apply"),
    ],
)
def test_refusals(confest, table, line, message):
    table.assign(beds=table["hospital"] % 3).to_csv("p.csv", index=False)
    confest(line).assert_refused(message)
