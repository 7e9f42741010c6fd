"""Ranking in batches: what is held, and that nothing depends on where the batches are cut."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confest import BetaPrior
from confest.cli._commands.rank import command
from confest.cli._reading import blocks
from confest.cli._reading.reader import TableReader
from confest.ranking import _stages

ROWS = 150
COUNTS = "--trials n --successes x"
KINDS = [
    COUNTS,
    "--failures n --successes x",
    "--trials n --rate rate",
    "--exposure hours --events x",
    "--ratings n,x,won",
]
LOGS = ["--successes won", "--rating stars"]


@pytest.fixture
def cut(confest, monkeypatch):
    """Run a command on one batch and on tiny ones, and insist on the same output."""
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 32)

    def run(text, options, sizes=(40,)):
        Path("t.csv").write_text(text, encoding="utf-8")
        whole = confest(f"rank t.csv {options}")
        for size in sizes:
            with monkeypatch.context() as patch:
                patch.setattr(blocks, "BLOCK_BYTES", size)
                assert confest(f"rank t.csv {options}") == whole
        return whole

    return run


@pytest.fixture
def readings(monkeypatch):
    """How many batches each reading of the files had."""
    counts, iterate = [], TableReader.__iter__

    def counted(reader):
        counts.append(0)
        for batch in iterate(reader):
            counts[-1] += 1
            yield batch

    monkeypatch.setattr(TableReader, "__iter__", counted)
    return counts


def messy(seed):
    """Ties, gaps, impossible rows, and a late fraction, long rate and level of rating."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 30, ROWS)
    x = rng.binomial(n, rng.beta(2, 4, ROWS))
    columns = {
        "id": [f"item {row}" for row in range(ROWS)],
        "shop": rng.choice(["a", "b", "B", "", *"cdefghijklmno"], ROWS),
        "site": rng.choice(["north", "south", "west"], ROWS),
        "n": n,
        "x": x,
        "rate": (x / n).round(1),
        "hours": (n / 7).round(2),
        "won": rng.integers(0, 2, ROWS),
        "stars": rng.integers(2, 5, ROWS),
    }
    cells = {name: list(map(str, column)) for name, column in columns.items()}
    for name in list(cells)[3:]:
        for row, cell in zip(
            rng.choice(ROWS, 4, replace=False), ["", " --", "-1", "NA"], strict=True
        ):
            cells[name][row] = cell.replace("-1", "1") if name == "stars" else cell
    late = rng.integers(ROWS // 2, ROWS)
    cells["n"][late], cells["rate"][late], cells["stars"][late] = "31.5", "0.1234", "5"
    return "".join(",".join(row) + "\n" for row in [cells, *zip(*cells.values(), strict=True)])


def table(header, usual, **unusual):
    """Thirty rows of one text, but for those named by their row's number, as in r17."""
    rows = [f"k{row % 3},{unusual.get(f'r{row}', usual)}\n" for row in range(2, 32)]
    return f"k,{header}\n" + "".join(rows)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
@pytest.mark.parametrize(
    "options", ["--details", "--within site --ascending", "--within site --within shop --prior fit"]
)
def test_the_best_rows_are_the_first_of_the_whole_ranking(cut, seed, kind, options):
    options = f"{kind} {options} --invalid skip"
    best, whole = cut(messy(seed), f"{options} --top 3", [300]), cut(messy(seed), options, [])
    assert best.err == whole.err
    seen = {}
    for row in whole.rows:
        seen.setdefault(tuple(row[n] for n in ("site", "shop") if n in options), []).append(row)
    expected = [row for rows in seen.values() for row in rows[:3]]
    assert best.column("id") == [row["id"] for row in expected]
    scores = [[float(row["score"] or 0) for row in rows] for rows in (best.rows, expected)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-12)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS + LOGS)))
@pytest.mark.parametrize("options", ["", "--within site --top 2 --prior fit --details"])
def test_sums_do_not_depend_on_the_cuts(cut, seed, kind, options):
    run = cut(messy(seed), f"{kind} --by shop {options} --invalid skip --format json", [300])
    assert run.status == 0
    notes = run.err.splitlines()
    assert len(notes) == len(set(notes)) >= 3


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--top 5 --format table",
        "--top 5 --above average",
        "--top 5 --prior-group site --prior-covariate hours --details",
        "--by shop --by stars --prior-covariate stars",
    ],
)
def test_options_that_need_every_row(cut, options):
    assert cut(messy(9), f"{COUNTS} --invalid skip {options}", [300]).status == 0


def test_a_model_gives_the_best_rows_the_priors_of_the_whole_ranking(cut):
    options = f"{COUNTS} --invalid skip --prior-group site --details"
    assert cut(messy(1), f"{options} --top 5", [300]).rows == cut(messy(1), options, []).rows[:5]


@pytest.mark.parametrize(
    ("unusual", "phrases"),
    [
        (
            {"r9": "01,02", "r10": "1.5,1", "r30": "1,5"},
            ["row 9", "'2' is more", "the 1 in", "2 row"],
        ),
        ({"r4": "1,2", "r20": "9,many", "r21": "few,1"}, ["row 20", "not a number"]),
        ({"r4": "1.200,1", "r29": "1,2"}, ["row 4", "thousands or a fraction"]),
        ({"r4": "1,2", "r29": "1,2,3"}, ["row 29", "cells"]),
        ({"r4": f"{2**53 + 1},1", "r29": "1.5,1"}, ["row 4", "above 2**53"]),
    ],
)
def test_errors_do_not_depend_on_the_cuts(cut, unusual, phrases):
    run = cut(table("n,x", "9,1", r3="9,", **unusual), f"{COUNTS} --top 1")
    run.assert_refused(*phrases)
    assert "Note" not in run.err


@pytest.mark.parametrize("options", ["", "--top 1", "--by k", "--top 1 --prior fit"])
def test_an_unreadable_cell_stops_the_reading(rank, monkeypatch, readings, options):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    run = rank("k,n,x\na,9,1\nb,9,many\n" + "c,9,1\n" * 500, options)
    run.assert_refused("row 3", "not a number")
    assert readings == [1]


@pytest.mark.parametrize("mark", ["", "\N{BYTE ORDER MARK}"])
@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("k,n,x", "9,1", COUNTS),
        ('"k","n","x"', "9,1", f"{COUNTS} --by k"),
        ("k,1,2", "9,1", "--ratings 1,2"),
        ("k,y", "0", "--successes y --by k"),
    ],
)
def test_files_joined_with_their_headers(cut, mark, header, row, options):
    rows = "".join(f"{key},{row}\n" for key in "abcdefghijklmnopqrstuvwxyz")
    run = cut(f"{mark}{header}\n{rows}" * 3, options)
    assert "repeats of the header: 2 row(s), first in row 28" in run.err
    assert run.rows == cut(f"{header}\n{rows * 3}", options).rows


@pytest.mark.parametrize("options", ["", "--by g"])
def test_stray_quotes_that_enclose_rows_are_refused(cut, options):
    top = "k\tg\tn\tx\n" + "a\tg\t9\t1\n" * 30
    run = cut(top + '"Weird\tg\t9\t2\nb\tg\t9\t3\n12"\tg\t9\t4\n', f"{COUNTS} {options}")
    run.assert_refused("row 32", "--quoting none")
    assert not cut(top + '"two\nlines"\tg\t9\t4\n', f"{COUNTS} {options}").err


def test_a_row_may_equal_a_header_of_numbers(cut):
    assert cut("0,1,2\n0,1,2\n", "--trials 2 --successes 1").column("0") == ["0"]


def test_columns_are_swapped_only_if_every_row_says_so(cut):
    assert "swapped" in cut(table("n,x", "1,9"), COUNTS).err
    assert "swapped" not in cut(table("n,x", "1,9", r30="9,1"), COUNTS).err


@pytest.mark.parametrize(("doubtful", "sure"), [("r3", "r30"), ("r30", "r3")])
def test_a_sure_fraction_settles_a_point_in_another_batch(cut, doubtful, sure):
    text = table("n,x", "9,0", **{doubtful: "1.200,1", sure: "0.5,0"})
    assert cut(text, f"{COUNTS} --top 1").column("n") == ["1.2"]


@pytest.mark.parametrize("options", ["--top 1", "--by k --top 1"])
def test_one_late_fraction_makes_floats_of_a_column(cut, confest, monkeypatch, options):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    Path("t.csv").write_text(table("n,x", "9,8", r30="9.5,0", r31="9,0.0"))
    confest(f"rank t.csv {COUNTS} {options} -o r.parquet")
    assert pq.read_table("r.parquet").select(["n", "x"]).schema.types == [pa.float64(), pa.int64()]


def test_a_late_rate_can_change_how_earlier_ones_are_read(cut):
    options = "--trials n --rate pct --by k --prior 1,1"
    run = cut(table("n,pct", "1000,0.5", r31="0,2.5"), options)
    assert run.column("successes") == ["50", "50", "45"]
    assert cut(table("n,pct", "3,0.3"), options).column("successes") == ["10"] * 3
    run = cut(table("n,pct", "3,0.3", r31="0,0.125"), options)
    assert run.column("successes", float) == pytest.approx([9, 9, 8.1], rel=1e-12)
    cut(table("n,pct", "9,0.5", r31="9,5%"), options).assert_refused("row 2", "lacks the %")


def test_a_late_level_joins_the_scale(cut):
    run = cut(table("r", "2", r3="1", r4="3", r31="4"), "--rating r --by k --prior 1,2,3,4")
    assert run.err == "Note: the scale is taken to be 1, 2, 3, 4; --values gives another.\n"
    many = "k,r\n" + "".join(f"a,{rating}\n" for rating in range(300))
    cut(many, "--rating r --by k", [200]).assert_refused("round it")


def test_the_default_label_is_judged_on_the_whole_file(cut, monkeypatch):
    monkeypatch.setenv("COLUMNS", "28")
    rows = [
        f"{f'early{i}' if i < 40 else 'same'},{'x' if i < 40 else f'late{i}'},9,1\n"
        for i in range(500)
    ]
    run = cut(
        "one_column,other_column,n,x\n" + "".join(rows), f"{COUNTS} --top 1 --format table", [500]
    )
    assert "other_column" in run.out
    assert "one_column" not in run.out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (f"{COUNTS} --top 3", 1),
        (f"{COUNTS} --top 3 --prior fit", 2),
        (f"{COUNTS} --top 3 --prior-group site", 2),
        (f"{COUNTS} --top 3 --above 0.5 --prior 1,1", 2),
        (f"{COUNTS} --top 3 --above average --prior 1,1", 3),
        (f"{COUNTS} --top 3 --above average", 4),
        (f"{COUNTS} --top 3 --above average --prior-group site", 5),
        (f"{COUNTS} --above average", 1),
        ("--exposure n --events x --top 3", 2),
        (f"{COUNTS} --by shop --top 3 --prior fit", 1),
        ("--rating won --by shop", 1),
        ("--rating stars --by shop", 2),
    ],
)
def test_how_often_the_file_is_read(confest, monkeypatch, readings, options, expected):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 600)
    text = messy(0).replace(",-1,", ",1,")
    assert confest(f"rank - {options} --invalid skip", text).status == 0
    assert len(readings) == expected
    assert min(readings) > 5


def test_a_prior_that_is_fitted_in_batches_is_the_librarys(cut):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 60, 200)
    x = rng.binomial(n, rng.beta(2, 5, n.size))
    text = "n,x\n" + "".join(f"{a},{b}\n" for a, b in zip(n, x, strict=True))
    (row,) = cut(text, f"{COUNTS} --prior fit --top 1 --details", [200]).rows
    assert (float(row["prior_a"]), float(row["prior_b"])) == BetaPrior.fit(n, x)


@pytest.mark.parametrize(
    "options", ["--top 3", "--top 3 --within k", "--by k", "--top 3 --prior fit"]
)
def test_batches_are_let_go(confest, monkeypatch, options):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 15)
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 2000)
    held = []

    @contextmanager
    def watched(stage):
        yield lambda **_: held.append(pa.total_allocated_bytes())

    monkeypatch.setattr(command, "progress", watched)
    Path("t.csv").write_text("k,n,x\n" + f"{'a' * 50},9,1\n{'b' * 50},9,7\n" * 40_000)
    assert confest(f"rank t.csv {COUNTS} {options}").status == 0
    assert max(held) - held[0] < Path("t.csv").stat().st_size / 4


def test_progress_is_by_bytes(confest, monkeypatch):
    updates = []

    @contextmanager
    def watched(stage):
        yield lambda completed=0, total=None, **_: total and updates.append((completed, total))

    monkeypatch.setattr(command, "progress", watched)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    # Longer than the first bytes, which are read at once to tell the file's form.
    size = Path("t.csv").write_bytes(b"n,x\n" + b"9,1\n" * 500)
    confest(f"rank t.csv {COUNTS} --top 1")
    assert updates == sorted(updates)
    assert updates[0] < updates[-1] == (size, size)


def test_several_files_are_one_table(confest, rank):
    Path("mon.csv").write_text("k,n,x\na,9,1\nb,4,4\n")
    Path("tue.csv").write_text("x;k;n\n2;a;5.5\n")
    pq.write_table(pa.table({"k": ["b"], "n": pa.array([6], pa.int8()), "x": [0]}), "wed.parquet")
    line = f"rank mon.csv tue.csv wed.parquet {COUNTS}"
    for options in "--by k", "--top 2", "":
        expected = rank("k,n,x\na,9,1\nb,4,4\na,5.5,2\nb,6,0\n", options)
        assert confest(f"{line} {options}").rows == expected.rows
    confest(f"{line} -o tue.csv").assert_refused("--output is the input")
    Path("tue.csv").write_text("k,n,x\na,1,2\n")
    confest(line).assert_refused("row 2 of 'tue.csv'", "1 row(s)")


def test_two_hyphens_are_a_missing_count(rank, confest):
    run = rank("k,n,x\na,9, --\nb,9,1\n")
    assert run.column("x") == ["1", ""]
    assert "a count is missing" in run.err
    assert confest("rank - --trials n --rate r", "n,r\n9, --\n4,50%\n").column("successes") == [
        "2",
        "",
    ]
