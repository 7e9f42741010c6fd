"""Where the beta prior of a ranking comes from: numbers, columns, or a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from confest import priors
from confest._inputs.numbers import Floats, as_doubles
from confest._inputs.parameters import checked_prior
from confest._inputs.series import column_numbers
from confest._inputs.tables import Table, select, with_arrays
from confest._ranking.kinds import Prior, Shapes, Terms

_TRIALS = "__confest_trials"
_SUCCESSES = "__confest_successes"
_FOR_NO_ROWS = (1.0, 1.0)


def prior_source(prior: Any) -> Prior:
    if isinstance(prior, str) and prior == "fit":
        return _Fitted()
    if isinstance(prior, tuple | list | np.ndarray) and np.iterable(prior):
        parts = list(prior)
        if len(parts) == 2 and not any(map(np.ndim, parts)):
            a, b = checked_prior([1 if isinstance(part, str) else part for part in parts])
            pairs = zip(parts, (a, b), strict=True)
            return _Given(tuple(part if isinstance(part, str) else shape for part, shape in pairs))
    elif isinstance(prior, priors.PriorModel):
        # Settled now, since a lazy table may be ranked again once the model is fitted.
        return _Modelled(prior, fit=not prior.is_fitted)
    raise ValueError(
        f"prior is {prior!r:.60}; give two numbers (a, b), the names of two columns, "
        "'fit', or a PriorModel()"
    )


@dataclass(frozen=True)
class _Given:
    parts: tuple[float | str, ...]
    needs_all_rows = False

    @property
    def columns(self) -> Sequence[str]:
        return [part for part in self.parts if isinstance(part, str)]

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        return tuple(_shapes_in(rows, p) if isinstance(p, str) else p for p in self.parts)


def _shapes_in(rows: Table, name: str) -> Floats:
    shapes = as_doubles(column_numbers(rows.get_column(name)))
    if (strays := shapes[(shapes <= 0) | np.isinf(shapes)]).size:
        raise ValueError(
            f"column {name!r} of the prior holds {strays[0]:g}; shapes must be finite and above 0"
        )
    return shapes


class _Fitted:
    columns = ()
    needs_all_rows = True

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        if not len(rows):
            return _FOR_NO_ROWS
        try:
            return tuple(priors.BetaPrior.fit(*terms[:2]))
        except ValueError:
            return _Modelled(priors.PriorModel(), fit=True).shapes(rows, terms)


@dataclass(frozen=True)
class _Modelled:
    model: "priors.PriorModel"
    fit: bool

    @property
    def columns(self) -> Sequence[str]:
        return self.model.columns

    @property
    def needs_all_rows(self) -> bool:
        return True

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        if not len(rows):
            return _FOR_NO_ROWS
        counted = with_arrays(rows, {_TRIALS: terms[0], _SUCCESSES: terms[1]})
        frame = select(counted, [*self.columns, _TRIALS, _SUCCESSES]).to_native()
        if self.fit:
            return self.model.fit(frame, _TRIALS, _SUCCESSES).fitted_priors
        return self.model.priors(frame)
