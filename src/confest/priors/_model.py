"""A prior for each row, from its groups and covariates."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from confest._families.poisson import POISSON
from confest._frames.pairing import paired_counts
from confest._frames.series import column_numbers, read_counts
from confest._frames.tables import Table, check_column
from confest._inputs.counts import OneOutcomeError
from confest._inputs.numbers import Floats, as_doubles
from confest._inputs.options import Progress, checked_progress
from confest._inputs.parameters import checked_alpha
from confest.priors import _file, _fitting, _one_row
from confest.priors._design import (
    Group,
    Grouping,
    column_names,
    gathered,
    parts_of,
    read_covariate,
    read_group,
)
from confest.priors._effects import effect_columns
from confest.priors._fitted import LIBRARIES, Fitted, family_of
from confest.priors._summary import summary_columns
from confest.priors._zeros import check_zeros

_PROGRESS_STEPS = 100
_MOST_COVARIATES = 100


class PriorModel:
    """A beta prior for each row, learnt from the rows that share its groups and covariates.

    This is a beta-binomial mixed model. The log-odds of a row's prior mean are an intercept, plus
    a curve in each covariate, plus an effect for each of its groups.

    Parameters
    ----------
    groups : list of str or tuple of str
        Columns of labels, nested or crossed. A tuple of names is one column of their
        combinations, for labels that are reused inside each parent. Rows with a missing label
        form a group of their own.
    covariates : list of str
        Columns of numbers, whose effects may have any shape. A missing or outlying value widens
        the prior.
    interactions : bool
        Whether to add the pairs of columns that matter together.

    Examples
    --------
    >>> import confest, pandas as pd
    >>> ads = pd.DataFrame({
    ...     "campaign": ["shoes", "shoes", "shoes", "hats", "hats", "hats"],
    ...     "views": [900, 700, 10, 800, 600, 10],
    ...     "clicks": [92, 66, 1, 15, 14, 1],
    ... })
    >>> model = confest.PriorModel(groups=["campaign"]).fit(ads, "views", "clicks")
    >>> a, b = model.fitted_priors
    >>> print((a / (a + b))[[2, 5]].round(2))
    [0.1  0.02]
    """

    def __init__(
        self,
        groups: Iterable[Group] = (),
        covariates: Iterable[str] = (),
        interactions: bool = True,
    ) -> None:
        if not isinstance(interactions, bool | np.bool_):
            raise TypeError(f"interactions= is {interactions!r:.60}; give True or False")
        self._interactions = bool(interactions)
        self._groups: tuple[Group, ...] = _checked_terms("groups", groups)
        self._covariates: tuple[str, ...] = _checked_terms("covariates", covariates)
        if len(self._covariates) > _MOST_COVARIATES:
            raise ValueError(
                f"there are {len(self._covariates)} covariates, and the limit is "
                f"{_MOST_COVARIATES}; give categories as groups=, not as a column each"
            )
        self._fitted: Fitted | None = None
        self._fitted_priors: tuple[Floats, Floats] | None = None

    def __repr__(self) -> str:
        option = "" if self.interactions else ", interactions=False"
        return f"PriorModel(groups={list(self.groups)}, covariates={list(self.covariates)}{option})"

    @property
    def groups(self) -> tuple[Group, ...]:
        """The group columns, as given."""
        return self._groups

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariate columns, as given."""
        return self._covariates

    @property
    def interactions(self) -> bool:
        """Whether the fit looks for pairs of columns that matter together."""
        return self._interactions

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of every column that the model reads, apart from the counts."""
        return tuple(dict.fromkeys(name for _, name in self._roles()))

    @property
    def is_fitted(self) -> bool:
        """Whether the model has been fitted or loaded."""
        return self._fitted is not None

    @property
    def fitted_priors(self) -> tuple[Floats, Floats]:
        """The arrays (a, b) for the fitted rows, in order, each without that row's own counts."""
        self._require_fit()
        if self._fitted_priors is None:
            raise ValueError(
                "a loaded model does not keep the rows in order; call priors(frame) with them"
            )
        return self._fitted_priors

    def fit(
        self,
        frame: Any,
        trials: str | None = None,
        successes: str | None = None,
        *,
        failures: str | None = None,
        exposure: str | None = None,
        events: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model in place, and return it. If this fails, the model stays as it was.

        Parameters
        ----------
        frame : table
            pandas, Polars or Arrow. Of a Dask or lazy table, the columns needed are gathered.
        trials, successes : str
            Columns of counts. Rows with a missing count or no trials say nothing, but get a
            prior. With neither `trials` nor `failures`, each row is one trial.
        failures : str, optional
            In place of `trials`.
        exposure, events : str, optional
            In place of all three, for `confest.exposure`. Each prior is then a gamma's (shape,
            rate), and the terms add up to the logarithm of its mean.
        progress : callable, optional
            Called as ``progress(done, total)`` after each pass over the rows, and last with
            ``done == total``. An exception that it raises stops the fit.

        Raises
        ------
        ValueError
            If a count is invalid, a covariate is infinite, there is no success or no failure, or
            the fit does not settle.
        """
        report = checked_progress(progress)
        counts = self._count_columns(trials, successes, failures, exposure, events)
        family = family_of(counts)
        table = gathered(frame, [*counts.items(), *self._roles()])
        n, x = _usable_counts(table, **counts)
        role = family.roles[1]
        for outcome, seen in (role, x.any()), ("failures", family is POISSON or (x < n).any()):
            if not seen:
                error = OneOutcomeError(
                    f"no prior model fits: with {role}={counts[role]!r} there are no {outcome}; "
                    f"choose a prior yourself, such as the uniform {family.flat}"
                )
                error.absent = outcome
                raise error
        done = 0

        def advanced(share: float) -> None:
            nonlocal done
            done = min(max(done, int(share * _PROGRESS_STEPS)), _PROGRESS_STEPS - 1)
            report(done, _PROGRESS_STEPS)

        advanced(0)
        groupings, covariates = self._terms(table)
        library = table.implementation.value
        with np.errstate(under="ignore"):
            fitted, a, b = _fitting.fit(
                n,
                x,
                dict(zip(self.groups, groupings, strict=True)),
                covariates,
                interactions=self.interactions,
                library=library if library in LIBRARIES else "pandas",
                counts=counts,
                report=advanced,
            )
            check_zeros(family, n, x, a, b)
        report(_PROGRESS_STEPS, _PROGRESS_STEPS)
        self._fitted, self._fitted_priors = fitted, (a, b)
        return self

    def priors(
        self,
        frame: Any,
        trials: str | None = None,
        successes: str | None = None,
        *,
        failures: str | None = None,
        exposure: str | None = None,
        events: str | None = None,
    ) -> tuple[Any, Any]:
        """The arrays (a, b) for any rows, each without that row's own counts.

        A row with the labels, covariates and counts of a fitted row gets that row's value of
        `fitted_priors`. The sum of all the fitted rows that have its labels and covariates gets a
        prior without any of them. Any other row is new, and gets all that the fit learnt. A group
        that the fit never saw has no effect, and its column's spread widens the prior.

        Parameters
        ----------
        frame : table or dict
            As for `fit`. A dict is one row, and gets two floats, far sooner than a table does.
        trials, successes, failures, exposure, events : str, optional
            Columns of counts, as for `fit`. By default, the columns that were fitted. If the
            table lacks those, every row is new.

        Raises
        ------
        TypeError
            If labels are of a kind that was not fitted, such as text in place of numbers.
        ValueError
            If a model fitted to successes is given events, or the reverse.
        """
        fitted = self._require_fit()
        given = trials, successes, failures, exposure, events
        if any(name is not None for name in given):
            counts = self._count_columns(*given)
            if family_of(counts) is not fitted.family:
                known, asked = (" and ".join(f.roles) for f in (fitted.family, family_of(counts)))
                raise ValueError(
                    f"the model was fitted to {known}, so it has no priors for {asked}; "
                    f"fit a model to the {asked}"
                )
        else:
            present = frame if isinstance(frame, Mapping) else column_names(frame)
            counts = (
                fitted.counts if all(name in present for name in fitted.counts.values()) else {}
            )
        if isinstance(frame, Mapping):
            for argument, name in [*counts.items(), *self._roles()]:
                if name not in frame:
                    check_column(list(frame), name, argument)
            return _one_row.prior_of(fitted, frame, self.covariates, counts)
        table = gathered(frame, [*counts.items(), *self._roles()])
        own = _usable_counts(table, **counts) if counts else None
        return fitted.priors(*self._terms(table), len(table), own)

    def summary(self, library: str | None = None) -> Any:
        """A table of the terms that were given and those that the fit added.

        Parameters
        ----------
        library : {"pandas", "polars", "pyarrow"}, optional
            The kind of table. By default, the kind that was fitted.

        Returns
        -------
        table
            `term`; `kind`, "coefficient" or "spread"; `estimate`, in log-odds, where a spread is
            a standard deviation; `standard_error`; and `meaning`, in words. What the table can't
            show is NaN, such as the spread between rows of one trial each.
        """
        fitted = self._require_fit()
        columns = summary_columns(fitted, self.covariates)
        return _table(columns, library or fitted.library)

    def effects(self, group: Group, alpha: float = 0.99, library: str | None = None) -> Any:
        """A table with a row for each label of one of `groups`, the largest effect first.

        Parameters
        ----------
        group : str or tuple of str
        alpha : float
            The confidence level of each one-sided bound.
        library : {"pandas", "polars", "pyarrow"}, optional
            As for `summary`.

        Returns
        -------
        table
            The label; its `trials` and `successes`, or `exposure` and `events`; the outcomes
            `expected` of its rows if its effect were 0; and that `effect`, in log-odds or log
            rate, with its bounds `lower` and `upper`.
        """
        fitted, alpha = self._require_fit(), checked_alpha(alpha)
        if group not in self.groups:
            raise ValueError(f"{group!r:.60} is not among the model's groups, {list(self.groups)}")
        at = self.groups.index(group)
        if at >= len(fitted.tallies):
            raise ValueError("the model was stored without its groups' counts; fit it again")
        keys, effects = list(fitted.keys[group]), fitted.estimates.levels[at].effects
        columns = effect_columns(fitted.family, group, keys, effects, fitted.tallies[at], alpha)
        return _table(columns, library or fitted.library)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its rows' fingerprints, in a versioned format that holds no code."""
        _file.write(path, self.covariates, self.interactions, self._require_fit())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. A damaged, foreign or later file raises ValueError."""
        groups, covariates, interactions, fitted = _file.read(path)
        model = cls(groups, covariates, interactions)
        model._fitted = fitted
        return model

    def _count_columns(
        self,
        trials: str | None,
        successes: str | None,
        failures: str | None,
        exposure: str | None,
        events: str | None,
    ) -> dict[str, str]:
        counts = {"trials": trials, "failures": failures, "successes": successes}
        if exposure is not None or events is not None:
            if None in (exposure, events) or any(name is not None for name in counts.values()):
                raise TypeError(
                    "give exposure= and events= together, with no trials=, successes= or failures="
                )
            counts = {"exposure": exposure, "events": events}
        elif successes is None:
            raise TypeError("successes= is missing; name the column that counts them")
        if trials is not None and failures is not None:
            raise TypeError("trials= and failures= are both given; give one of them")
        *sizes, outcomes = counts.values()
        if outcomes in sizes:
            raise ValueError(f"column {outcomes!r} is given twice; choose different columns")
        for role, name in counts.items():
            if role not in ("trials", "exposure") and name in self.columns:
                raise ValueError(
                    f"column {name!r} holds the {role}, which must stay out of a row's own "
                    "prior; leave it out of groups= and covariates="
                )
        return {role: name for role, name in counts.items() if name is not None}

    def _roles(self) -> list[tuple[str, str]]:
        groups = [("groups", name) for group in self.groups for name in parts_of(group)]
        return groups + [("covariates", name) for name in self.covariates]

    def _terms(self, table: Table) -> tuple[list[Grouping], list[Floats]]:
        groupings = [read_group(table, group) for group in self.groups]
        return groupings, [read_covariate(table, name) for name in self.covariates]

    def _require_fit(self) -> Fitted:
        if self._fitted is None:
            raise ValueError("the model is not fitted; call fit(frame, trials, successes) first")
        return self._fitted


def _table(columns: dict[str, Any], library: Any) -> Any:
    if library not in LIBRARIES:
        raise ValueError(f"library is {library!r}; give 'pandas', 'polars' or 'pyarrow'")
    return nw.from_dict(columns, backend=library).to_native()


def _checked_terms(argument: str, given: Any) -> tuple[Any, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    terms = tuple(given) if several else () if given is None else (given,)
    for at, term in enumerate(terms):
        parts = parts_of(term) if argument == "groups" else (term,)
        if not parts or not all(isinstance(part, str | int) for part in parts):
            tuples = ", or tuples of them" if argument == "groups" else ""
            raise TypeError(f"{argument}= holds {term!r:.60}; give the names of columns{tuples}")
        if term in terms[:at]:
            raise ValueError(f"column {term!r} is given twice in {argument}=; give it once")
    return terms


def _usable_counts(table: Table, **counts: str) -> tuple[Floats, Floats]:
    """Checked counts, with 0 of 0 for a missing pair."""
    family = family_of(counts)
    size, outcomes = family.roles
    if size in counts:
        n, x = read_counts(table, counts[size], counts[outcomes], family=family)
    else:
        successes, failures = counts[outcomes], counts.get("failures")
        x = as_doubles(column_numbers(table.get_column(successes)))
        if failures is None:
            n, given = np.ones(len(x)), "one trial a row"
        else:
            n, given = x + column_numbers(table.get_column(failures)), f"failures={failures!r}"
        try:
            n, x = paired_counts(n, x)
        except ValueError as error:
            error.args = (f"with {given} and successes={successes!r}: {error}",)
            raise
    return np.nan_to_num(n), np.nan_to_num(x)
