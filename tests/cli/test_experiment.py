from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from confest import experiment

COUNTS = "page,n,x\nold,2000,92\nnew,2100,125\n"
COMMAND = "experiment - --arm page --trials n --successes x"


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    user, page = rng.integers(60, size=900), rng.integers(3, size=900)
    bought = rng.random(900) < user / 90 + page / 20
    return pd.DataFrame({"page": page, "user": user, "phone": user % 2, "bought": bought})


@pytest.mark.parametrize("file", ["log.csv", "log.parquet"])
@pytest.mark.parametrize(
    "given", [{}, {"control": 1, "within": "phone", "alpha": 0.9}, {"cluster": "user", "seed": 3}]
)
def test_a_log_gives_the_librarys_table(confest, log, file, given):
    log.to_csv(file, index=False) if file.endswith("csv") else log.to_parquet(file)
    typed = " ".join(f"--{name} {value}" for name, value in given.items())
    run = confest(f"experiment {file} --arm page --successes bought {typed}")
    expected = experiment(log, successes="bought", arm="page", **given)
    assert list(run.rows[0]) == list(expected)
    for name in expected:
        found = run.column(name, lambda cell: float(cell or "nan"))
        np.testing.assert_allclose(found, expected[name], rtol=1e-12)


@pytest.mark.parametrize(
    ("table", "counts"),
    [
        ("page;f;x\na;30;10\nb;1;4\nb;4;1\n", "--failures f --successes x"),
        ("page,n,r\na,40,25%\nb,10,50%\n", "--trials n --rate r"),
        (
            "page,trials,lift\na,40,10\nb,10,5\nb,1,2\n",
            "--trials trials --successes lift --invalid skip",
        ),
    ],
)
def test_counts_are_read_as_rank_reads_them(confest, table, counts):
    run = confest(f"experiment - --arm page {counts} --prior 2,8", table)
    assert run.column("estimate", float) == pytest.approx([12 / 50, 7 / 20])


def test_a_key_gives_way_to_a_column_of_the_result(confest):
    run = confest(
        COMMAND.replace("page", "lift") + " --control old", COUNTS.replace("page", "lift")
    )
    assert run.column("input_lift") == ["old", "new"]
    assert "renamed 'input_lift'" in run.err


def test_a_terminal_gets_every_column_in_its_width(confest):
    run = confest(f"{COMMAND} --control old --format table", COUNTS)
    assert max(map(len, run.out.splitlines())) <= 80
    assert set(confest(f"{COMMAND} --control old", COUNTS).rows[0]) <= set(run.out.split())


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--arm page --trials n", "cannot compare by --trials alone"),
        ("--arm page --successes x", "is not 0 or 1"),
        ("--arm page --trials x --successes n", "swapped"),
        ("--arm x --trials n --successes x", "given twice"),
        ("--arm page --trials n --successes x --within page", "give it once"),
        ("--arm page --trials n --successes x --cluster page", "give it once"),
        ("--arm page --trials n --successes x --control Old", "did you mean 'old'"),
    ],
)
def test_refusals(confest, options, phrase):
    confest(f"experiment - {options}", COUNTS).assert_refused(phrase)


@pytest.mark.parametrize("option", ["--output out.csv", "--plot out.svg"])
def test_only_its_own_results_are_replaced(confest, option):
    for _ in range(2):
        assert confest(f"{COMMAND} {option}", COUNTS).status == 0
    path = Path(option.split()[1])
    assert "new" in path.read_text("utf-8")
    path.write_text(COUNTS)
    confest(f"{COMMAND} {option}", COUNTS).assert_refused("--force")
    assert path.read_text() == COUNTS
