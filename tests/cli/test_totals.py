"""Totals and footnotes are told from the table's rows, wherever the batches are cut."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confest.cli._reading import blocks

HEAD, BODY = "k,type,n,x\n", "a,V,10,3\nb,V,5,1\nc,S,20,4\n"
MANY = "".join(f"r{i},{'VS'[i // 30]},10,3\n" for i in range(60))
V, S = MANY[: MANY.index("r30")], MANY[MANY.index("r30") :]


@pytest.fixture(autouse=True, params=[100, blocks.BLOCK_BYTES])
def block_bytes(request, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)


# The rows proper, and the table that holds them.
SURE = {
    "report": (BODY, BODY + "Total: V,V,15,4\nTotal: Account,,35,8\nTotal: Smart,,0,0\n"),
    "dashes": (BODY, BODY + "Total - filtered, --,35,8\nTotal - other, --,0,0\n"),
    "report, on top": (MANY, "Total: Account,,600,180\nTotal: V,V,300,90\n" + MANY),
    "top": (MANY, "Total,,600,180\n" + MANY),
    "sections": (MANY, f"{V},V Total,300,90\n{S},S Total,300,90\n,Grand Total,600,180\n"),
    "subtotals": (MANY, f"{V}Subtotal,,300,90\n{S}Subtotal,,300,90\n"),
    "with a cereal": (f"{V}Total,V,7,2\n{S}", f"{V}Total,V,7,2\n{S}Total,,607,182\n"),
    "above a cereal": (f"{V}Total,V,7,2\n{S}", f"Total,,607,182\n{V}Total,V,7,2\n{S}"),
    "with a film": (f"{V}Total Recall,V,7,2\n", f"{V}Total Recall,V,7,2\nTotal,,307,92\n"),
}
IN_DOUBT = {
    "off by one": (MANY, "Total,,601,181\n" + MANY),
    "a cereal": (MANY, f"{V}Total,V,7,2\n{S}"),
    "filtered report": (BODY, BODY + "Total: Account,,90,20\nTotal: Search,,0,0\n"),
    "top, unnamed": (MANY, ",,600,180\n" + MANY),
    "any name": (BODY, BODY + "Yhteensä,V,35,8\n"),
    "of two rows": ("a,V,10,3\nb,V,5,1\n", "All campaigns,V,15,4\na,V,10,3\nb,V,5,1\n"),
    "below subtotals": (MANY, f"{V}V Total,V,300,90\n{S}Sum,S,600,180\n"),
    "both ends": (MANY, f"All,,600,180\n{MANY}Sum of all,,600,180\n"),
    "by group": (MANY, f"{V}Total V,V,300,90\n{S}Total S,S,300,90\nTotal,,600,180\n"),
}


@pytest.mark.parametrize("form", [*SURE, *IN_DOUBT])
def test_totals_are_left_out_or_stop_the_command(rank, form):
    clean, table = (SURE | IN_DOUBT)[form]
    count = table.count("\n") - clean.count("\n")
    right = rank(HEAD + clean, "--by type --totals keep").rows
    run, dropped = rank(HEAD + table, "--by type"), rank(HEAD + table, "--by type --totals drop")
    if form in SURE:
        assert (run.rows, run.err) == (right, dropped.err)
    else:
        run.assert_refused(f"{count} row(s) may be totals", "--totals drop", "--totals keep")
    assert dropped.rows == right
    assert dropped.err.count(f"left out as totals (--totals keep keeps them): {count} row") == 1
    assert len(rank(HEAD + table, "--totals keep").rows) == table.count("\n")


@pytest.mark.parametrize("name", ["Total Recall", "Totally", "All", ""])
@pytest.mark.parametrize("table", ["{}" + MANY, V + "{}" + S, MANY + "{}"], ids=range(3))
def test_other_names_are_ranked(rank, name, table):
    assert name in rank(HEAD + table.format(f"{name},,7,2\n")).column("k")


def test_what_is_no_sign_of_a_total(rank, confest):
    assert len(rank("k,n,x\na,10,1\nb,20,2\nc,30,3\n").rows) == 3
    assert len(rank(HEAD + MANY.replace("V", "Total").replace("S", "Total")).rows) == 60
    assert len(confest("rank - --successes x --by k", "k,x\na,0\nb,0\nc,1\nTotal,1\n").rows) == 4


def test_a_total_whose_trials_are_not_a_sum(rank):
    table = "note,year,n,x\n,2020,1000,3\n,2020,1000,4\nTotal,2020,1000,7\n"
    rank(table, "--by year").assert_refused("row 4", "--totals drop")
    assert rank(table, "--by year --totals drop").column("x") == ["7"]


@pytest.mark.parametrize("name", ["All", "Total"])
def test_margins_in_parquet(confest, name):
    names = pa.array(["a", "b", name]).dictionary_encode()
    pq.write_table(pa.table({"k": names, "n": [10, 20, 30], "x": [1, 5, 6]}), "t")
    line = "rank t --trials n --successes x"
    assert confest(line).status == (name == "All")
    assert confest(f"{line} --totals drop").column("k") == ["b", "a"]


@pytest.mark.parametrize("padding", range(0, 100, 9))
def test_a_subtotal_may_begin_a_batch(rank, padding):
    table = f"{'a' * padding}z,V,0,0\n{V},V Total,300,90\n{S}"
    assert rank(HEAD + table, "--by type --totals drop").column("n") == ["300", "300"]


def test_each_file_has_its_own_totals(confest, tmp_path):
    (tmp_path / "a").write_text(f"{HEAD}{BODY}Total,,35,8\n")
    (tmp_path / "b").write_text(f"{HEAD}Total,,600,180\n{MANY}")
    run = confest("rank a b --trials n --successes x --by type")
    assert sorted(run.column("n")) == ["315", "320"]
    assert "2 row(s), first in row 5 of 'a'" in run.err


@pytest.mark.parametrize(
    "notes",
    [
        '"---"\n"Source: a, b"\n"---"\n"More"\n',
        '\n---\nSome "odd, text\n',
        "---,,,\nNote,,,",
        "---",
    ],
)
def test_footnotes(rank, notes):
    run = rank(f"{HEAD}{MANY}Total,,600,180\n{notes}")
    assert run.rows == rank(HEAD + MANY).rows
    assert "left out as footnotes" in run.err


def test_rows_below_dashes_are_never_footnotes(rank):
    assert len(rank(f"{HEAD}{BODY}---,,,\n{BODY}").rows) == 7
    rank(f"{HEAD}{BODY}---\n{BODY}").assert_refused("row 5 has 1 cells", "remove the row")


def test_dashes_for_a_count_are_missing(rank):
    assert rank(f"{HEAD}{BODY}d,V, --, --\n").rows == rank(f"{HEAD}{BODY}d,V,,\n").rows
