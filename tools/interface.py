"""Record the public names, signatures and command-line options of the installed confest.

Run it with a release installed: python -m tools.interface. The tests hold later versions to it.
"""

import inspect
import json
import pkgutil
from importlib import import_module

import click
import numpy as np
from scipy import stats

import confest
from confest.cli._app import app
from confest.trees import MLSClassifier
from tools.generated import write_or_check
from tools.pickles import samples

RECORD = "tests/compatibility/interface.json"

_OPERATORS = {"__call__", "__len__", "__iter__", "__getitem__", "__contains__", "__bool__"}


def interface():
    """Every public name, with a description of how it is used."""
    found = {"confest.__version__": {"kind": "value"}}
    instances = [
        *samples().values(),
        confest.MaximumLikelihoodSet({1: 2}).select(stats.poisson(1)),
        MLSClassifier().fit([[0], [1]], [0, 1]),
    ]
    for module in _public_modules(confest):
        found[module.__name__] = {"kind": "module"}
        for name in module.__all__:
            found |= describe(f"{module.__name__}.{name}", getattr(module, name), instances)
    return found | describe_command("$ confest", app)


def _public_modules(module):
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from _public_modules(import_module(f"{module.__name__}.{child.name}"))


def describe(name, it, instances=()):
    """The entries for an object and its members. Some attributes show only on `instances`."""
    if inspect.ismodule(it):
        return {name: {"kind": "module"}}
    if isinstance(it, np.ufunc):
        return {name: {"kind": f"ufunc of {it.nin} to {it.nout}"}}
    if not callable(it):
        return {name: {"kind": "value"}}
    if not inspect.isclass(it):
        return {name: {"kind": "function", "parameters": _parameters(it)}}

    found = {name: {"kind": "class"}}
    if not getattr(it, "_is_protocol", False):  # whose signature depends on Python's version
        found[name]["parameters"] = _parameters(it)
    package = it.__module__.partition(".")[0]
    members = {member for one in instances if type(one) is it for member in _fields(one)}
    for base in it.__mro__:
        if base.__module__.partition(".")[0] == package:
            members |= {*vars(base), *inspect.get_annotations(base)}
    for member in sorted(members):
        # scikit-learn adds set_fit_request and its like, as its version sees fit.
        if (member in _OPERATORS or member[0] != "_") and not member.endswith("_request"):
            found[f"{name}.{member}"] = _member(it, member)
    return found


def _fields(instance):
    return getattr(instance, "__dict__", ())


def _member(cls, name):
    it = getattr(cls, name, None)
    if not inspect.isroutine(it) or not callable(it):
        return {"kind": "attribute"}
    if isinstance(inspect.getattr_static(cls, name), classmethod | staticmethod):
        return {"kind": "class method", "parameters": _parameters(it)}
    return {"kind": "method", "parameters": _parameters(it)[1:]}


def _parameters(function):
    """A name, a kind and a default for each. The default is None if there is none."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def describe_command(name, command):
    """The entries for a command, each spelling of its options, and its subcommands."""
    context = click.Context(command, **command.context_settings)
    found = {name: {"kind": "command", "parameters": []}}
    for parameter in command.get_params(context):
        default = parameter.default
        # Versions of Click differ in how they say that there is none.
        default = str(default) if isinstance(default, str | int | float) else ""
        if getattr(parameter, "is_flag", False) and default == "False":
            default = ""
        default = None if parameter.required else default
        if isinstance(parameter, click.Argument):
            found[name]["parameters"].append([parameter.name, "POSITIONAL_ONLY", default])
            continue
        for spelling in parameter.opts + parameter.secondary_opts:
            found[name]["parameters"].append([spelling, "KEYWORD_ONLY", default])
            found[f"{name} {spelling}"] = {"kind": "flag" if parameter.is_flag else "option"}
            if parameter.multiple:
                found[f"{name} {spelling} ..."] = {"kind": "repetition"}
            for choice in getattr(parameter.type, "choices", ()):
                found[f"{name} {spelling} {choice}"] = {"kind": "choice"}
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= describe_command(f"{name} {word}", subcommand)
    return found


def _text():
    lines = (f"{json.dumps(name)}: {json.dumps(it)}" for name, it in sorted(interface().items()))
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    write_or_check(__doc__, {RECORD: _text})
