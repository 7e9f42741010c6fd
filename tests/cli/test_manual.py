"""The manual's console examples print what it says they do."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from confest.cli._app import app

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"
EXAMPLES = re.findall(r"```console\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)


@pytest.mark.usefixtures("confest")
@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example):
    *files, last = (step.split("\n", 1) for step in re.split(r"(?m)^\$ ", example)[1:])
    for command, content in files:
        Path(command.removeprefix("cat ")).write_text(content, "utf-8")
    command, shown = last
    run = CliRunner().invoke(app, [*shlex.split(command)[1:], "--format", "table"])
    assert list(map(str.rstrip, run.output.splitlines())) == shown.splitlines()
