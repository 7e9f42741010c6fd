"""The manual's console examples print what it says they do."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from confest.cli._app import app

PAGES = sorted((Path(__file__).parents[2] / "docs" / "command-line").glob("*.md"))
CONSOLE = re.compile(r"```console\n(.*?)```", re.DOTALL)
EXAMPLES = {
    f"{page.stem}-{place}": example
    for page in PAGES
    for place, example in enumerate(
        re.findall(r"(?s)```console\n(.*?)```", page.read_text("utf-8"))
    )
}


@pytest.mark.usefixtures("confest")
@pytest.mark.parametrize("example", EXAMPLES.values(), ids=list(EXAMPLES))
def test_example(example):
    for step in re.split(r"(?m)^\$ ", example)[1:]:
        command, shown = step.split("\n", 1)
        program, *arguments = shlex.split(command)
        if program == "cat":
            Path(*arguments).write_text(shown, "utf-8")
            continue
        if not command.startswith(("confest ngram fit", "confest ngram generate")):
            arguments += ["--format", "table"]
        run = CliRunner().invoke(app, arguments)
        assert list(map(str.rstrip, run.output.splitlines())) == shown.splitlines()
