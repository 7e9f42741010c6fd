import csv
import io
import shlex
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from confest.cli._app import app


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name, kind=str):
        return [kind(row[name]) for row in self.rows]

    def assert_refused(self, *phrases):
        assert self.status in (1, 2)
        assert not self.out
        for phrase in phrases:
            assert phrase in self.err


@pytest.fixture
def confest(tmp_path, monkeypatch):
    """Run a command line in an empty folder. Any exception that would be a traceback fails."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(line, stdin=None):
        result = CliRunner().invoke(app, shlex.split(line), input=stdin, catch_exceptions=False)
        return Run(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def rank(confest):
    """Rank a table, with columns n and x, given on standard input."""
    return lambda table, options="": confest(f"rank - --trials n --successes x {options}", table)


@pytest.fixture
def rules(confest):
    """Mine a file given on standard input."""
    return lambda text, options="": confest(f"rules - {options}", text)
