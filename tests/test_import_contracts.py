"""The contracts that `lint-imports` checks do catch a violation."""

import os
import shutil
import subprocess
import sys

import pytest

from tools.generated import ROOT

pytest.importorskip("importlinter", reason="needs the lint extra")

# A file, its text, and the complaint.
VIOLATIONS = [
    (
        "bounds/new.py",
        "import confest.rules",
        "confest.bounds is not allowed to import confest.rules",
    ),
    (
        "trees.py",
        "import confest.ngram",
        "confest.trees is not allowed to import confest.ngram",
    ),
    ("_inputs/new.py", "from confest import MLE", "confest._inputs is not allowed to import"),
    ("plot/new.py", "import confest.pmf._set", "confest.plot.new -> confest.pmf._set"),
    ("unplaced.py", "", "confest.unplaced"),
]


def test_violations_are_caught(tmp_path):
    binaries = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    package = shutil.copytree(ROOT / "src/confest", tmp_path / "confest", ignore=binaries)
    for file, line, _ in VIOLATIONS:
        (package / file).write_text(line)
    script = "from importlinter.cli import lint_imports_command as main; main()"
    run = subprocess.run(
        [sys.executable, "-c", script, "--no-cache", "--config", ROOT / "pyproject.toml"],
        cwd=tmp_path,
        env=os.environ | {"COLUMNS": "200", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert run.returncode == 1
    for *_, complaint in VIOLATIONS:
        assert complaint in run.stdout
