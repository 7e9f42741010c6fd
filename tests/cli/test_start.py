"""A command loads only the libraries that it uses."""

import subprocess
import sys

import pytest

from confest.cli._app import app

HEAVY = {"pyarrow", "pyarrow.parquet", "scipy", "narwhals", "rich", "pandas", "matplotlib"}
SCRIPT = """
import atexit, runpy, sys
atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))
runpy.run_module("confest", run_name="__main__")
"""


def loaded(line):
    command = [sys.executable, "-c", SCRIPT, *line.split()]
    run = subprocess.run(command, input="n,x\n2,1\n", capture_output=True, text=True, check=True)
    return set(run.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(
    "line", ["bound 10 3", "bound 10 3 --format table", "compare 9 1 9 2 --format json", "table"]
)
def test_a_few_numbers_need_no_heavy_library(line):
    modules = loaded(line)
    assert "confest._core" in modules
    assert not modules & HEAVY


def test_ranking_into_a_pipe_loads_neither_scipy_nor_rich():
    assert not loaded("rank - --trials n --successes x --top 1") & {
        "scipy",
        "rich",
        "matplotlib",
        "pandas",
    }


def test_a_program_that_calls_main_can_still_give_pandas_to_arrow():
    pytest.importorskip("pandas")
    script = """
import contextlib
from confest.cli import main
with contextlib.suppress(SystemExit):
    main()
import pandas, pyarrow
print(pyarrow.array(pandas.Series([0.5, None])).null_count)
"""
    command = [sys.executable, "-c", script, "rank", "-", "--trials", "n", "--successes", "x"]
    run = subprocess.run(command, input="n,x\n2,1\n", capture_output=True, text=True, check=True)
    assert run.stdout.splitlines()[-1] == "1"


def test_help_lists_every_command(confest):
    listed = confest("--help").out.partition("Commands:\n")[2].splitlines()
    names = ["bound", "compare", "demo", "experiment", "ngram", "rank", "rules", "table"]
    assert [line.split()[0] for line in listed] == names
    for line, name in zip(listed, names, strict=True):
        assert line.split()[1:3] == app.commands[name].help.split()[:2]
    confest("options").assert_refused("No such command")
