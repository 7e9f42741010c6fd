"""A cell with one reading is read. With two, the error's advice gives the right answer."""

import pytest

from confest.cli._reading import blocks

PLAIN = "".join(f"r{i},50,3\n" for i in range(60))


@pytest.fixture(autouse=True, params=[100, blocks.BLOCK_BYTES])
def block_bytes(request, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)


def cells(run, name):
    return dict(zip(run.column("k"), run.column(name), strict=True))


@pytest.mark.parametrize(
    ("doubtful", "telling", "right"),
    [
        ("1,019", "1,234,567", "1019"),
        ("1,019", "1,234.5", "1019"),
        ("1,019", "118,5", "1.019"),
        ("1.019", "118,5", "1019"),
        ("1.019", "1.234.567", "1019"),
        ("1.019", "0.5", "1.019"),
    ],
)
def test_a_column_shows_its_decimal_mark(rank, doubtful, telling, right):
    table = f'k,n,x\na,"{doubtful}",1\n{PLAIN}'
    rank(table).assert_refused("row 2", "--decimal")
    assert cells(rank(f'{table}b,"{telling}",0\n'), "n")["a"] == right


def test_a_column_with_both_marks_is_refused(rank):
    rank(f'k,n,x\na,2.5,1\n{PLAIN}b,"2,5",1\n').assert_refused("row 2", "is not a number")


def test_more_ways_to_write_a_missing_count(rank):
    table = "k,n,x\na,9,1\nb,{},{}\nc,{},{}\n"
    right = rank(table.format(*[""] * 4)).rows
    words = table.format("Not Available", "Too Few", "#DIV/0!", "#N/A")
    rank(words).assert_refused("--missing 'Not Available'")
    assert rank(words, "--missing 'Not Available' --missing 'too few'").rows == right
    assert rank(table.format(*[999] * 4), "--missing 999").rows == right


def test_small_percentages(confest):
    line, table = "rank - --trials n --rate 'CTR %'", "k,n,CTR %\na,2000,0.45\nb,2000,0.5\n"
    confest(line, table).assert_refused("--unit percent", "--unit fraction")
    assert confest(f"{line} --unit percent", table).column("successes") == ["10", "9"]
    assert confest(f"{line} --unit fraction", table).column("successes") == ["1000", "900"]
    # No whole count is 0.456% of 57.
    assert confest(line, "k,n,CTR %\na,57,0.456\n").column("successes") == ["26"]


def test_outcomes_of_one_or_nothing(confest):
    line, table = "rank - --successes x --by k", "k,x\na,1\na,\na,\nb,1\n"
    confest(line, table).assert_refused("--empty zero", "--empty missing")
    assert cells(confest(f"{line} --empty zero", table), "trials") == {"a": "3", "b": "1"}
    assert cells(confest(f"{line} --empty missing", table), "trials") == {"a": "1", "b": "1"}


@pytest.mark.parametrize(("name", "rate", "unit"), [("x", 0.5, ""), ("CTR", 2.5, "--unit percent")])
def test_rates_given_as_successes(confest, name, rate, unit):
    table = f"k,n,{name}\na,200,{rate}\n"
    line = f"rank - --trials n --successes {name}"
    confest(line, table).assert_refused("--rate", "--unit count")
    assert confest(f"{line} --unit count", table).column(name, float) == [rate]
    run = confest(f"rank - --trials n --rate {name} {unit}", table)
    assert run.column("successes") == ["5" if unit else "100"]


def test_labels_that_stand_only_in_a_groups_first_row(rank):
    table = "k,n,x\na,10,1\n,11,2\nb,12,3\n,13,5\n"
    rank(table, "--by k").assert_refused("fill it down", "--empty missing")
    assert cells(rank(table, "--by k --empty missing"), "n") == {"a": "10", "b": "12", "": "24"}
