"""Where the beta prior of a ranking comes from: numbers, columns, or a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._frames.tables import Table, select, with_arrays
from confest._inputs.advice import advise
from confest._inputs.numbers import Floats
from confest._ranking.given import given_pair
from confest._ranking.kinds import Prior, Shapes, Terms
from confest.priors import BetaPrior, NoFitError, PriorModel

_TRIALS = "__confest_trials"
_FOR_NO_ROWS = (1.0, 1.0)


def prior_source(prior: Any, successes: str, failures: str | None) -> Prior:
    if isinstance(prior, str) and prior == "fit":
        return _Fitted(successes)
    if given := given_pair(prior, BINOMIAL):
        return given
    if isinstance(prior, PriorModel):
        # The model sees only trials and successes, so it cannot refuse this itself.
        if failures in prior.columns:
            raise ValueError(
                f"column {failures!r} holds the failures, which must stay out of a row's own "
                "prior; leave it out of groups= and covariates="
            )
        # Settled now, since a lazy table may be ranked again once the model is fitted.
        return _Modelled(prior, successes, fit=not prior.is_fitted)
    raise ValueError(
        f"prior is {prior!r:.60}; give two numbers (a, b), the names of two columns, "
        "'fit', or a PriorModel()"
    )


@dataclass(frozen=True)
class _Fitted:
    successes: str
    columns = ()
    needs_all_rows = True

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        if not len(rows):
            return _FOR_NO_ROWS
        shapes = self.shapes_of_parts([terms])
        return shapes or _Modelled(PriorModel(), self.successes, fit=True).shapes(rows, terms)

    def shapes_of_parts(self, parts: Iterable[Terms]) -> Shapes | None:
        try:
            return tuple(BetaPrior._fit_parts(terms[:2] for terms in parts))
        except NoFitError:
            return None


class _Fit(NamedTuple):
    """The rows that a ranking fitted a model to, and the priors that they got."""

    frame: Any
    counts: Floats
    priors: tuple[Floats, Floats]


# So that ranking the same rows again gives the same result, and doesn't count them twice.
_LAST_FIT: WeakKeyDictionary[PriorModel, _Fit] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Modelled:
    model: PriorModel
    successes: str
    fit: bool

    @property
    def columns(self) -> Sequence[str]:
        return self.model.columns

    @property
    def needs_all_rows(self) -> bool:
        return self.fit or self._fitted_priors() is not None

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        if not len(rows):
            return _FOR_NO_ROWS
        counts = {_TRIALS: terms[0], self.successes: terms[1]}
        names = list(dict.fromkeys([*self.columns, *counts]))
        frame = select(with_arrays(rows, counts), names).to_native()
        if not self.fit:
            return self._from_earlier_fit(frame, np.array(terms[:2]))
        priors = self.model.fit(frame, _TRIALS, self.successes).fitted_priors
        _LAST_FIT[self.model] = _Fit(frame, np.array(terms[:2]), priors)
        return priors

    def _from_earlier_fit(self, frame: Any, counts: Floats) -> Shapes:
        priors, own = self.model.priors(frame), self._fitted_priors()
        if own is None or own[0].size != priors[0].size:
            return priors
        last = _LAST_FIT.get(self.model)
        if last is None or last.priors[0] is not own[0]:
            advise(
                "the model was fitted to as many rows as are ranked. If they are the same rows, "
                "each one's counts now count twice; give rank a model that is not yet fitted, or "
                "the model's fitted_priors as two columns"
            )
            return priors
        same_counts = np.array_equal(counts, last.counts, equal_nan=True)
        same = same_counts and np.array_equal(priors, self.model.priors(last.frame))
        return own if same else priors

    def _fitted_priors(self) -> tuple[Floats, Floats] | None:
        try:
            return self.model.fitted_priors
        except ValueError:  # a loaded model keeps no rows
            return None
