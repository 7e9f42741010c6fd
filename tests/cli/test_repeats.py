"""No option, given twice, is dropped in silence."""

from contextlib import nullcontext

import click
import pytest

from confest.cli._app import app

COMMANDS = [(app, name) for name in app.commands if name != "ngram"]
COMMANDS += [(app.commands["ngram"], name) for name in app.commands["ngram"].commands]


@pytest.mark.parametrize(("group", "name"), COMMANDS)
def test_every_option_of_every_command(group, name):
    for option in group.commands[name].params:
        if isinstance(option, click.Option) and not option.is_flag:
            a, b = (option.nargs * [value] for value in "ab")
            words = [name, option.opts[-1], *a, option.opts[0], *b]
            refusal = pytest.raises(click.UsageError, match=f"{option.opts[0]} was given as")
            with nullcontext() if option.multiple else refusal:
                group.resolve_command(click.Context(group), words)


@pytest.mark.parametrize(
    "line",
    [
        "bound --alpha=0.5 10 3 --alpha 0.9",
        "rank - --ratings a,b --ratings c,d",
        "compare 9 1 9 2 --priors 1,1 2,2 --priors 1,1 3,3",
        "ngram fit - --order 2 -oa --output b",
    ],
)
def test_two_values_are_a_usage_error(confest, line):
    run = confest(line, "a,b,c,d\n1,2,3,4\n")
    assert run.status == 2
    run.assert_refused("give it once")


def test_the_same_value_twice_is_silent(confest):
    assert confest("bound 10 3 --alpha 0.9 --alpha=0.9").err == ""


def test_a_value_that_looks_like_an_option_is_a_value(rank):
    run = rank("--top,n,x\na,2,1\n", "--details --label --top --top 1 --details")
    assert run.column("n") == ["2"]


def test_a_missing_value_is_still_a_usage_error(confest):
    confest("bound 10 3 --alpha 0.9 --alpha").assert_refused("requires an argument")
