"""The advice for a missing extra suits the way confest was installed."""

import importlib.metadata
import shlex
import sys

import pytest

from confest._support.extras import require

METADATA = """Name: confest
Requires-Dist: numpy>=2.0
Requires-Dist: click>=8; extra == "cli"
Requires-Dist: rich; extra == "cli"
Requires-Dist: matplotlib; extra == "plot"
"""
PYTHON = "/my tools/bin/python"


@pytest.mark.parametrize(
    ("installer", "start"),
    [
        ("pip", [PYTHON, "-m", "pip", "install"]),
        ("uv", ["uv", "pip", "install", "--python", PYTHON]),
        ("pipx", ["pipx", "inject", "confest"]),
    ],
)
def test_the_advice_installs_into_this_environment(installer, start, tmp_path, monkeypatch):
    (prefix := tmp_path / "confest").mkdir()
    (prefix / "METADATA").write_text(METADATA)
    (prefix / "INSTALLER").write_text(installer)
    if installer == "pipx":
        (prefix / "pipx_metadata.json").write_text("{}")
    installed = importlib.metadata.Distribution.at(prefix)
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [installed])
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "executable", PYTHON)
    with pytest.raises(ImportError, match="needs no_such_module") as caught:
        require("no_such_module", extra="cli")
    assert shlex.split(str(caught.value).partition("with: ")[2]) == [*start, "click>=8", "rich"]
