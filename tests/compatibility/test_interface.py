"""A program written against the release keeps working."""

import json

import click
import pytest

import confest
from tests.compatibility.breaks import breaks
from tools.generated import ROOT
from tools.interface import RECORD, describe, describe_command, interface

RELEASE = json.loads((ROOT / RECORD).read_text("utf-8"))


def test_the_release_interface_is_kept():
    assert breaks(RELEASE, interface()) == []


def test_real_losses_are_caught(monkeypatch):
    from confest.cli._app import app

    monkeypatch.setattr(confest, "__all__", [n for n in confest.__all__ if n != "Wald"])
    monkeypatch.setattr(confest, "interval", lambda n, x: None)
    monkeypatch.delattr(confest.rules.Rules, "to_polars")
    monkeypatch.delitem(app.commands, "demo")
    found = breaks(RELEASE, interface())
    for name in "confest.Wald", "confest.rules.Rules.to_polars", "$ confest demo":
        assert f"{name} is gone" in found
    assert "confest.interval: alpha is gone, or can't be passed as before" in found


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        (lambda a, /, b, c=1, *, d=2, **rest: 0, True),
        (lambda renamed, /, b, c=1, *, d=2, **others: 0, True),
        (lambda a, b=None, c=1, added=0, d=2, *, more=0, **rest: 0, True),
        (lambda a, /, b, c=1, *, d=2: 0, False),
        (lambda a, /, b, c=1, **rest: 0, False),
        (lambda a, /, renamed, c=1, *, d=2, **rest: 0, False),
        (lambda a, /, b, added=0, c=1, *, d=2, **rest: 0, False),
        (lambda a, /, b, *, c=1, d=2, **rest: 0, False),
        (lambda a, b, /, c=1, *, d=2, **rest: 0, False),
        (lambda a, /, b, c, *, d=2, **rest: 0, False),
        (lambda a, /, b, c=1, *, d=3, **rest: 0, False),
        (lambda a, /, b, c=1, *, d=2, added, **rest: 0, False),
        (3, False),
    ],
)
def test_changes_to_a_signature(new, compatible):
    old = describe("f", lambda a, /, b, c=1, *, d=2, **rest: 0)
    assert (breaks(old, describe("f", new)) == []) == compatible


def test_an_attribute_may_become_a_property_but_not_go():
    class Old:
        def __init__(self):
            self.size = 1

    class New:
        size = property(lambda self: 1)

    class Without:
        pass

    old = describe("C", Old, [Old()])
    assert breaks(old, describe("C", New)) == []
    assert breaks(old, describe("C", Without)) == ["C.size is gone"]


def command(*spellings, choices="ab", extra=(), **settings):
    settings = {"default": "a", "type": click.Choice(list(choices))} | settings
    option = click.Option(spellings or ["--by", "-b"], **settings)
    return describe_command("c", click.Command("c", params=[option, *extra]))


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        (command("--by", "-b", "--with", choices="abc"), True),
        (command(extra=[click.Option(["--more"])]), True),
        (command("--by"), False),
        (command(choices="a"), False),
        (command(default="b"), False),
        (command(extra=[click.Option(["--more"], required=True)]), False),
        (command(extra=[click.Argument(["file"])]), False),
    ],
)
def test_changes_to_a_command(new, compatible):
    assert (breaks(command(), new) == []) == compatible
