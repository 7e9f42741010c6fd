"""A prior that the caller gives: each parameter is a number, or a column's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from confest._families.family import PairFamily
from confest._frames.series import column_doubles
from confest._frames.tables import Table
from confest._inputs.numbers import Floats
from confest._ranking.kinds import Prior, Shapes, Terms


def given_pair(prior: Any, family: PairFamily) -> Prior | None:
    """None if the prior is not two numbers or names."""
    if not (isinstance(prior, tuple | list | np.ndarray) and np.iterable(prior)):
        return None
    parts = list(prior)
    if len(parts) != 2 or any(map(np.ndim, parts)):
        return None
    if not any(isinstance(part, str) for part in parts):
        return _Given(family.checked_prior(prior), family)
    numbers = family.checked_prior([1 if isinstance(part, str) else part for part in parts])
    pairs = zip(parts, numbers, strict=True)
    return _Given(
        tuple(part if isinstance(part, str) else number for part, number in pairs), family
    )


@dataclass(frozen=True)
class _Given:
    parts: tuple[float | str, ...]
    family: PairFamily
    needs_all_rows = False

    @property
    def columns(self) -> Sequence[str]:
        return [part for part in self.parts if isinstance(part, str)]

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        return tuple(
            self._read(rows, place, part) if isinstance(part, str) else part
            for place, part in enumerate(self.parts)
        )

    def _read(self, rows: Table, place: int, name: str) -> Floats:
        values, one = column_doubles(rows, name), np.ones(())
        prior = (one, values) if place else (values, one)
        if (strays := values[self.rule.is_invalid(one, one, *prior)]).size:
            least = (
                "above 0" if self.rule.is_invalid(one, one, *np.eye(2)[1 - place]) else "0 or more"
            )
            raise ValueError(
                f"column {name!r} of the prior holds {strays[0]:g}; it must be finite and {least}"
            )
        return values
