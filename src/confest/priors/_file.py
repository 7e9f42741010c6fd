"""The stored form of a fitted prior model, which docs/formats.md describes."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest._frames.label_keys import numbered
from confest._frames.labels import lists_to_tuples
from confest._inputs.numbers import Floats
from confest._support.files import draft_of
from confest.priors._covariates import Curve, bent
from confest.priors._design import Group, parts_of
from confest.priors._effects import Tally
from confest.priors._fitted import LIBRARIES, Fitted
from confest.priors._mixed import Estimates
from confest.priors._nesting import Level
from confest.priors._seen import NONE_SEEN, Seen
from confest.priors._terms import Factor, Term

_FORMAT = "confest-prior-model"
_VERSION = 2
_LONGEST_HEADER = 1024
_FAMILIES = {BINOMIAL: "binomial", POISSON: "poisson"}
_FORMAT_1_LACKS = {"family": "binomial", "interactions": True, "terms": []}
_SEEN_TYPES = {"fingerprints": "<u8", "a": "<f8", "b": "<f8"}


def write(
    path: str | os.PathLike[str], covariates: Sequence[str], interactions: bool, fitted: Fitted
) -> None:
    estimates = fitted.estimates
    levels = [level._asdict() for level in estimates.levels]
    model = {
        "library": fitted.library,
        "covariates": covariates,
        "family": _FAMILIES[fitted.family],
        "interactions": interactions,
        "curves": [curve._asdict() for curve in fitted.curves],
        "coefficients": estimates.coefficients,
        "covariance": estimates.covariance,
        "spreads": estimates.spreads,
        "log_spread_errors": np.nan_to_num(fitted.log_spread_errors),
        "chains": estimates.chains,
        "chain_covariances": estimates.chain_covariances,
        "groups": [
            {"name": group, "keys": list(keys), **level}
            for (group, keys), level in zip(fitted.keys.items(), levels, strict=False)
        ],
        "terms": [
            term._asdict() | level
            for term, level in zip(fitted.terms, levels[len(fitted.keys) :], strict=True)
        ],
        "tallies": [tally._asdict() for tally in fitted.tallies],
        "least_rate": fitted.least_rate,
        "counts": fitted.counts,
        "seen": {
            name: base64.b64encode(getattr(fitted.seen, name).astype(kind)).decode()
            for name, kind in _SEEN_TYPES.items()
        },
    }

    def plain(value: object) -> Any:
        if isinstance(value, np.ndarray):
            return value.tolist()
        raise TypeError(
            f"a label of {type(value)}, in the group columns {list(fitted.keys)}, has no text that "
            "would name it in another process; convert that column to text, and fit again"
        )

    body = json.dumps(model, default=plain, allow_nan=False, separators=(",", ":")).encode()
    header = {"format": _FORMAT, "version": _VERSION, "sha256": hashlib.sha256(body).hexdigest()}
    with draft_of(path) as file:
        file.writelines([json.dumps(header).encode(), b"\n", body, b"\n"])


def read(path: str | os.PathLike[str]) -> tuple[list[Group], list[str], bool, Fitted]:
    name = os.fspath(path)
    with Path(name).open("rb") as file:
        first = file.readline(_LONGEST_HEADER)
        if _FORMAT.encode() not in first:
            raise ValueError(f"{name} is not a prior model; give a file that PriorModel.save wrote")
        body = file.read().strip()
    try:
        header = json.loads(first)
        if header["version"] <= _VERSION:
            if header["sha256"] != hashlib.sha256(body).hexdigest():
                raise ValueError("its checksum does not match")
            return _restored(json.loads(body), header["version"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{name} is damaged ({error}); restore it from a copy, or fit the model again"
        ) from None
    raise ValueError(
        f"{name} has format {header['version']}, and this release reads up to {_VERSION}; "
        "upgrade confest"
    )


def _restored(model: Any, version: int) -> tuple[list[Group], list[str], bool, Fitted]:
    groups, covariates, chains = model["groups"], list(model["covariates"]), model["chains"]
    if version == 1:
        model = _FORMAT_1_LACKS | model
        curves = list(
            map(
                Curve,
                *(
                    _numbers(model[name], len(covariates)).tolist()
                    for name in ("centres", "scales")
                ),
            )
        )
        errors = np.zeros(len(groups) + 1)
    else:
        curves = [_curve(**curve) for curve in model["curves"]]
        errors = _numbers(model["log_spread_errors"], len(groups) + len(model["terms"]) + 1)
    if len(curves) != len(covariates):
        raise ValueError("its curves do not match its covariates")
    terms = [_term(term, len(groups), len(covariates)) for term in model["terms"]]
    width = 1 + len(curves) + len(bent(curves))
    keys = [numbered(lists_to_tuples(group["keys"])) for group in groups]
    sizes = [*map(len, keys), *(len(term.cells) for term in terms)]
    if sorted(column for chain in chains for column in chain) != list(range(len(sizes))):
        raise ValueError("its chains do not match its groups")
    levels = [
        Level(
            _numbers(group["effects"], size),
            _numbers(group["variances"], size),
            _numbers(group["absorbed"], width, size),
        )
        for group, size in zip([*groups, *model["terms"]], sizes, strict=True)
    ]
    estimates = Estimates(
        _numbers(model["coefficients"], width),
        _numbers(model["covariance"], width, width),
        chains,
        [_numbers(model["chain_covariances"][at], width, width) for at in range(len(chains))],
        levels,
        _numbers(model["spreads"], len(sizes) + 1),
    )
    names = [lists_to_tuples(group["name"]) for group in groups]
    counts, seen = ({}, NONE_SEEN) if version == 1 else _fitted_rows(model)
    columns = [*covariates, *counts.values(), *(part for name in names for part in parts_of(name))]
    if not all(isinstance(column, str | int) for column in columns):
        raise ValueError("a column has no name")
    if (estimates.spreads <= 0).any():
        raise ValueError("a spread is not positive")
    if model["library"] not in LIBRARIES:
        raise ValueError("it names no known table library")
    known = dict(zip(names, keys, strict=True))
    errors[errors <= 0] = np.nan
    fitted = Fitted(estimates, known, curves, terms, errors, model["library"], counts, seen)
    tallies = [
        Tally(*(_numbers(tally[name], len(labels)) for name in Tally._fields))
        for tally, labels in zip(model.get("tallies", ()), keys, strict=False)
    ]
    least_rate = _numbers(model.get("least_rate", 0)).item()
    if not 0 <= least_rate <= (1 if fitted.family is BINOMIAL else np.inf):
        raise ValueError("its least rate is out of range")
    fitted = fitted._replace(tallies=tallies, least_rate=least_rate)
    if model["family"] != _FAMILIES[fitted.family]:
        raise ValueError("its family does not match its columns of counts")
    return names, covariates, model["interactions"] is True, fitted


def _curve(centre: Any, scale: Any, clamp: Any, reach: Any, knots: Any, bends: Any) -> Curve:
    moments, clamp, reach = map(tuple, _numbers([[centre, scale], clamp, reach], 3, 2).tolist())
    knots, bends = _numbers([knots, bends], 2, len(knots))
    if moments[1] < 0 or clamp[0] > clamp[1] or reach[0] > reach[1] or (np.diff(knots) <= 0).any():
        raise ValueError("a curve is out of order")
    return Curve(moments[0], moments[1], clamp, reach, knots, bends)


def _term(stored: Any, groups: int, covariates: int) -> Term:
    factors = tuple(
        Factor(range(groups).index(column))
        if edges is None
        else Factor(range(covariates).index(column), _numbers(edges, len(edges)))
        for column, edges in stored["factors"]
    )
    cells = np.array(stored["cells"], np.int64)
    if len(factors) not in (1, 2) or cells.ndim != 1 or not cells.size:
        raise ValueError("a term needs one or two factors, and cells")
    if (np.diff(cells, prepend=-1) <= 0).any():
        raise ValueError("a term's cells are out of order")
    return Term(factors, cells)


def _fitted_rows(model: Any) -> tuple[dict[str, str], Seen]:
    counts = dict(model["counts"])
    if counts and {*counts} - {"trials", "failures"} not in ({"successes"}, {"exposure", "events"}):
        raise ValueError("its columns of counts have unknown roles")
    marks, a, b = (
        np.frombuffer(base64.b64decode(model["seen"][name]), kind)
        for name, kind in _SEEN_TYPES.items()
    )
    seen = Seen(marks, _numbers(a, len(marks)), _numbers(b, len(marks)))
    if (marks[1:] <= marks[:-1]).any() or (seen.a <= 0).any() or (seen.b <= 0).any():
        raise ValueError("its fingerprints are out of order, or a prior is not positive")
    return counts, seen


def _numbers(stored: Any, *shape: int) -> Floats:
    values = np.array(stored, np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"an array should hold {shape} finite numbers")
    return values
