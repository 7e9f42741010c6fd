"""Totals and footnotes are told from the table's rows, wherever the batches are cut."""

import pytest

from confest.cli._reading import blocks

HEAD, BODY = "k,type,n,x\n", "a,V,10,3\nb,V,5,1\nc,S,20,4\n"
MANY = "".join(f"r{i},{'VS'[i // 30]},10,3\n" for i in range(60))
V, S = MANY[: MANY.index("r30")], MANY[MANY.index("r30") :]


@pytest.fixture(autouse=True, params=[100, blocks.BLOCK_BYTES])
def block_bytes(request, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)


WITH_TOTALS = {
    "report": (BODY, BODY + "Total: V,V,15,4\nTotal: Account,,35,8\n", 2),
    "filtered report": (BODY, BODY + "Total: Account,,90,20\nTotal: Search,,20,4\n", 2),
    "one group's": (BODY, BODY + "Total: V,V,15,4\n", 1),
    "report, on top": (MANY, "Total: Account,,600,180\nTotal: V,V,300,90\n" + MANY, 2),
    "top": (MANY, "Total,,600,180\n" + MANY, 1),
    "top, unnamed": (MANY, ",,600,180\n" + MANY, 1),
    "unread column": (MANY, f"{V}V Total,V,300,90\n{S}Sum,S,600,180\n", 2),
    "both ends": (MANY, f"All,,600,180\n{MANY}Sum of all,,600,180\n", 2),
    "sections": (MANY, f"{V},V Total,300,90\n{S},S Total,300,90\n,Grand Total,600,180\n", 3),
    "subtotals": (MANY, f"{V}Subtotal,,300,90\n{S}Subtotal,,300,90\n", 2),
    "section of one": (BODY, "a,V,10,3\nb,V,5,1\n,V Total,15,4\nc,S,20,4\n,S Total,20,4\n", 2),
    "with a cereal": (f"{V}Total,V,7,2\n{S}", f"{V}Total,V,7,2\n{S}Total,,607,182\n", 1),
    "above a cereal": (f"{V}Total,V,7,2\n{S}", f"Total,,607,182\n{V}Total,V,7,2\n{S}", 1),
}


@pytest.mark.parametrize("form", WITH_TOTALS)
def test_totals_are_left_out(rank, form):
    clean, table, count = WITH_TOTALS[form]
    run = rank(HEAD + table, "--by type")
    assert run.rows == rank(HEAD + clean, "--by type").rows
    assert f"left out as totals of other rows (--totals keep keeps them): {count} row" in run.err
    assert len(rank(HEAD + table, "--totals keep").rows) == table.count("\n")


@pytest.mark.parametrize("name", ["Total", "Total Recall", "Total: The Film", "Colgate Total", ""])
@pytest.mark.parametrize("table", ["{}" + MANY, V + "{}" + S, MANY + "{}"], ids=range(3))
def test_a_name_alone_makes_no_total(rank, name, table):
    assert name in rank(HEAD + table.format(f"{name},,7,2\n")).column("k")


def test_a_film_that_happens_to_be_a_sum_is_kept(rank):
    film = "Total Recall,V,35,8\n"
    assert len(rank(HEAD + film + BODY).rows) == 4
    assert len(rank(HEAD + BODY + film + BODY).rows) == 7


def test_a_total_that_does_not_add_up_is_pointed_out(rank):
    table = HEAD + BODY + "Total,,99,9\n"
    assert "--totals drop leaves them out): 1 row(s), first in row 5" in rank(table).err
    assert rank(table, "--totals drop").rows == rank(HEAD + BODY).rows


def test_a_total_with_figures_but_no_name(rank):
    table = "k,spent,n,x\n{},$3.50,30,7\na,$1.00,10,3\nb,$2.50,20,4\n"
    assert rank(table.format("")).column("k") == ["a", "b"]
    assert len(rank(table.format("17")).rows) == 3


@pytest.mark.parametrize("padding", range(0, 100, 9))
def test_a_subtotal_may_begin_a_batch(rank, padding):
    table = f"{'a' * padding}z,V,0,0\n{V},V Total,300,90\n{S}"
    assert rank(HEAD + table, "--by type").column("n") == ["300", "300"]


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
