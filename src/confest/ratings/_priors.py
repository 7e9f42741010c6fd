"""Where a ranking's Dirichlet prior comes from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from confest._families.ratings import PRIOR_RULE, checked_prior_counts, is_invalid_prior
from confest._frames.series import column_doubles
from confest._frames.tables import Table
from confest._inputs.numbers import Floats
from confest._ranking.kinds import Prior, Shapes, Terms
from confest.priors import DirichletPrior


def prior_source(prior: Any, values: tuple[float, ...]) -> Prior:
    levels = len(values)
    if isinstance(prior, str):
        if prior != "fit":
            raise ValueError(
                f"prior is {prior!r:.60}; give 'fit', or a count or a column's name for each level"
            )
        return _Fitted(values)
    if not (isinstance(prior, list | tuple) and any(isinstance(part, str) for part in prior)):
        return _Given(checked_prior_counts(prior, levels))
    if len(prior) != levels:
        raise ValueError(f"prior is {prior!r:.60}; give one part for each of the {levels} levels")
    numbers = checked_prior_counts([1 if isinstance(part, str) else part for part in prior])
    pairs = zip(prior, numbers, strict=True)
    return _Given(tuple(part if isinstance(part, str) else number for part, number in pairs))


@dataclass(frozen=True)
class _Fitted:
    values: tuple[float, ...]
    columns = ()
    needs_all_rows = True

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        return self.shapes_of_parts([terms])

    def shapes_of_parts(self, parts: Iterable[Terms]) -> Shapes:
        return tuple(DirichletPrior._fit_parts((terms[1:] for terms in parts), self.values))


@dataclass(frozen=True)
class _Given:
    parts: tuple[float | str, ...]
    needs_all_rows = False

    @property
    def columns(self) -> Sequence[str]:
        return [part for part in self.parts if isinstance(part, str)]

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        return tuple(_read(rows, part) if isinstance(part, str) else part for part in self.parts)


def _read(rows: Table, name: str) -> Floats:
    counts = column_doubles(rows, name)
    if (strays := counts[is_invalid_prior(counts)]).size:
        raise ValueError(f"column {name!r} of the prior holds {strays[0]:g}; {PRIOR_RULE}")
    return counts
