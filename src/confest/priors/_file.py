"""The stored form of a fitted prior model, which docs/formats.md describes."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from confest._frames.label_keys import numbered
from confest._frames.labels import lists_to_tuples
from confest._inputs.numbers import Floats
from confest._support.files import draft_of
from confest.priors._design import Group, parts_of
from confest.priors._fitted import LIBRARIES, Fitted, Scaling
from confest.priors._mixed import Estimates
from confest.priors._nesting import Level
from confest.priors._seen import NONE_SEEN, Seen

_FORMAT = "confest-prior-model"
_VERSION = 2
_LONGEST_HEADER = 1024
_SEEN_TYPES = {"fingerprints": "<u8", "a": "<f8", "b": "<f8"}


def write(path: str | os.PathLike[str], covariates: Sequence[str], fitted: Fitted) -> None:
    estimates = fitted.estimates
    model = {
        "library": fitted.library,
        "covariates": covariates,
        "centres": fitted.scaling.centres,
        "scales": fitted.scaling.scales,
        "coefficients": estimates.coefficients,
        "covariance": estimates.covariance,
        "spreads": estimates.spreads,
        "chains": estimates.chains,
        "chain_covariances": estimates.chain_covariances,
        "groups": [
            {"name": group, "keys": list(keys), **level._asdict()}
            for (group, keys), level in zip(fitted.keys.items(), estimates.levels, strict=True)
        ],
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


def read(path: str | os.PathLike[str]) -> tuple[list[Group], list[str], Fitted]:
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


def _restored(model: Any, version: int) -> tuple[list[Group], list[str], Fitted]:
    groups, covariates, chains = model["groups"], list(model["covariates"]), model["chains"]
    width = len(covariates) + 1
    if sorted(column for chain in chains for column in chain) != list(range(len(groups))):
        raise ValueError("its chains do not match its groups")
    keys = [numbered(lists_to_tuples(group["keys"])) for group in groups]
    levels = [
        Level(
            _numbers(group["effects"], size),
            _numbers(group["variances"], size),
            _numbers(group["absorbed"], width, size),
        )
        for group, size in zip(groups, map(len, keys), strict=True)
    ]
    estimates = Estimates(
        _numbers(model["coefficients"], width),
        _numbers(model["covariance"], width, width),
        chains,
        [_numbers(model["chain_covariances"][at], width, width) for at in range(len(chains))],
        levels,
        _numbers(model["spreads"], len(groups) + 1),
    )
    scaling = Scaling(_numbers(model["centres"], width - 1), _numbers(model["scales"], width - 1))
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
    return names, covariates, Fitted(estimates, known, scaling, model["library"], counts, seen)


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
