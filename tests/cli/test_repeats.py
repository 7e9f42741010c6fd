"""No option, given twice, is dropped in silence."""

import click
import pytest

from confest.cli._app import app

COMMANDS = [(app, name) for name in app.commands if name != "ngram"]
COMMANDS += [(app.commands["ngram"], name) for name in app.commands["ngram"].commands]


@pytest.mark.parametrize(("group", "name"), COMMANDS)
def test_every_option_of_every_command(group, name, capsys):
    for option in group.commands[name].params:
        if isinstance(option, click.Option) and not option.is_flag:
            words = [name, option.opts[-1], "a", option.opts[0], "b"]
            group.resolve_command(click.Context(group), words)
            said = f"Note: {option.opts[0]} takes one value, so the last is used: 'b', not 'a'.\n"
            assert capsys.readouterr().err == ("" if option.multiple else said)


def test_the_last_value_counts(confest):
    run = confest("bound --alpha=0.5 10 --alpha 0.8 3 --alpha 0.9")
    assert run.out == confest("bound 10 3 --alpha 0.9").out
    assert "'0.9', not '0.5' or '0.8'" in run.err


def test_the_same_value_twice_is_silent(confest):
    assert confest("bound 10 3 --alpha 0.9 --alpha=0.9").err == ""


def test_a_value_that_looks_like_an_option_is_a_value(rank):
    run = rank("--top,n,x\na,2,1\n", "--details --label --top --top 1 --details")
    assert run.column("n") == ["2"]
    assert "takes one value" not in run.err


def test_a_missing_value_is_still_a_usage_error(confest):
    confest("bound 10 3 --alpha 0.9 --alpha").assert_refused("requires an argument")
