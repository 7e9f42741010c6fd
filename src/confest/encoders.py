"""Categories as smoothed rates, for scikit-learn (the ``sklearn`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("sklearn", extra="sklearn")

from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.model_selection import check_cv
from sklearn.utils import ClassifierTags, check_random_state
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from confest._families.binomial import BINOMIAL
from confest._frames.label_keys import fitted_places, keys_of, numbered
from confest._frames.labels import NO_ITEM, in_order, positions
from confest._frames.series import encode_column
from confest._frames.tables import maybe_table
from confest._inputs.numbers import Floats
from confest._support.folds import dealt_folds
from confest.priors import BetaPrior

__all__ = ["RateEncoder"]

_Rows = NDArray[np.integer]
_Outcomes = NDArray[np.bool_]
_ONE_LABEL = "the argument must be a table with a string or a number in each cell"


class RateEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replace each category by its rate of a binary target, smoothed by a fitted prior.

    A category with x successes in n rows becomes (x + a) / (n + a + b), under its column's prior
    Beta(a, b). Missing values are one more category, and an unseen one gets the prior's mean.

    `fit_transform` is cross-fitted: it counts x and n on the other folds, so it differs from
    ``fit(X, y).transform(X)``, which would show a model each training row's own target.

    Parameters
    ----------
    output : {"rate", "log_odds"}
        The rate, or its log-odds, which is always finite.
    prior : "fit" or pair of float
        "fit" fits a prior to each column's categories, as `confest.rank` does.
    cv : int, splitter or iterable of (train, test)
        The folds of `fit_transform`. A number of them are shuffled and stratified. Otherwise,
        each row must be in exactly one test set.
    random_state : int or numpy.random.RandomState, optional
        Seeds the shuffle, when ``cv`` is a number.

    Attributes
    ----------
    classes_ : ndarray
        The target's two labels, sorted. The rates are those of the second.
    categories_ : list of ndarray
        Each column's categories, sorted, and then None if any value was missing.
    encodings_ : list of ndarray
        What `transform` gives for each of them.
    priors_ : list of BetaPrior
        Each column's prior.

    Examples
    --------
    >>> from confest.encoders import RateEncoder
    >>> X, y = [["a"], ["a"], ["a"], ["b"]], ["yes", "yes", "yes", "no"]
    >>> RateEncoder(prior=(1, 1)).fit(X, y).transform([["a"], ["b"], ["new"]]).round(2).tolist()
    [[0.8], [0.33], [0.5]]
    """

    def __init__(
        self,
        *,
        output: Literal["rate", "log_odds"] = "rate",
        prior: Literal["fit"] | tuple[float, float] = "fit",
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.output = output
        self.prior = prior
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the encodings from all the rows. For training data, use `fit_transform`."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any, groups: Any = None) -> Any:
        """Fit, and encode each row from the counts of the other folds.

        ``groups`` goes to a splitter such as ``GroupKFold``. The priors come from all the rows.
        """
        columns, won = self._fit(X, y)
        result = np.empty((len(won), len(columns)), order="F")
        for train, test in self._folds(X, won, groups):
            outcomes = won[train]
            for j, codes in enumerate(columns):
                tally = _tally(codes[train], outcomes, len(self.categories_[j]))
                result[:, j][test] = self._encoded(tally, self.priors_[j])[codes[test]]
        return result

    def transform(self, X: Any) -> Any:
        """Encode rows that were not fitted."""
        check_is_fitted(self, "encodings_")
        columns = self._columns(X, reset=False)
        result = np.empty((len(columns[0]), len(columns)), order="F")
        for j, (column, name) in enumerate(zip(columns, self.get_feature_names_out(), strict=True)):
            codes, labels = encode_column(column, _ONE_LABEL)
            found = fitted_places(keys_of(labels), self._places[j], name)
            values = np.where(found == NO_ITEM, self._unseen[j], self.encodings_[j][found])
            result[:, j] = values[codes]
        return result

    def get_metadata_routing(self) -> Any:
        """Under scikit-learn's metadata routing, ask for the ``groups`` that ``cv`` asks for."""
        mapping = MethodMapping().add(caller="fit_transform", callee="split")
        return MetadataRouter(type(self).__name__).add(splitter=self.cv, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)  # the one tag for a binary target
        return tags

    def _fit(self, X: Any, y: Any) -> tuple[list[_Rows], _Outcomes]:
        if self.output not in ("rate", "log_odds"):
            raise ValueError(f"output is {self.output!r}; give 'rate' or 'log_odds'")
        if isinstance(self.prior, str) and self.prior != "fit":
            raise ValueError(f"prior is {self.prior!r}; give 'fit' or two numbers (a, b)")
        given = (
            None if isinstance(self.prior, str) else BetaPrior(*BINOMIAL.checked_prior(self.prior))
        )
        columns = self._columns(X, reset=True)
        classes, won = _binary_target(y, len(columns[0]))
        codes, categories = zip(*map(_categorised, columns), strict=True)
        tallies = [_tally(c, won, len(labels)) for c, labels in zip(codes, categories, strict=True)]
        self.priors_ = [given or BetaPrior.fit(lost + x, x) for lost, x in tallies]
        self.classes_ = classes
        self.categories_ = [np.fromiter(labels, object, len(labels)) for labels in categories]
        self.encodings_ = list(map(self._encoded, tallies, self.priors_))
        self._unseen = [self._encoded(np.zeros(2), prior) for prior in self.priors_]
        self._places = [numbered(keys_of(labels)) for labels in categories]
        return list(codes), won

    def _columns(self, X: Any, reset: bool) -> list[Any]:
        """Each in its own type: one array for a whole table would round large ids to floats."""
        table = maybe_table(X)
        if isinstance(table, nw.LazyFrame):
            raise TypeError("X is a lazy table; collect it first")
        if table is None or 0 in table.shape:
            kind = None if hasattr(X, "dtype") else object  # or NumPy makes text of [["a", 1]]
            array = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
            validate_data(self, array, reset=reset, skip_check_array=True)
            return list(array.T)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return [column.to_native() for column in table.iter_columns()]

    def _encoded(self, tally: NDArray[Any], prior: BetaPrior) -> Floats:
        failures, successes = tally[0] + prior.b, tally[1] + prior.a
        if self.output == "log_odds":
            return np.asarray(np.log(successes) - np.log(failures))
        return np.asarray(successes / (successes + failures))

    def _folds(self, X: Any, won: _Outcomes, groups: Any) -> Iterable[tuple[_Rows, _Rows]]:
        if isinstance(self.cv, Integral):
            if int(self.cv) < 2:
                raise ValueError(f"cv is {self.cv}; cross-fitting needs at least 2 folds")
            if groups is not None:
                raise ValueError("groups= needs a splitter that uses it, such as cv=GroupKFold()")
            return dealt_folds(won, int(self.cv), check_random_state(self.random_state))
        folds = list(check_cv(self.cv, won, classifier=True).split(X, won, groups))
        tested = np.zeros(len(won), dtype=np.intp)
        for train, test in folds:
            before = tested[train]
            tested[test] += 1
            if (tested[train] != before).any():
                raise ValueError("cv has a row on both sides of a split, which leaks its target")
        if (tested != 1).any():
            raise ValueError("cv must put each row in exactly one test set, as KFold does")
        return folds


def _binary_target(y: Any, rows: int) -> tuple[NDArray[Any], _Outcomes]:
    if y is None:
        raise ValueError("RateEncoder requires y to be passed, but the target y is None")
    # As objects, or NumPy makes the text "nan" of a missing label in a list of strings.
    y = column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(y)}; give one label a row")
    codes, labels = _categorised(y)
    if labels[-1] is None:
        row = int(codes.argmax())
        raise ValueError(f"y is missing in row {row}; leave such rows out of the fit")
    if len(labels) == 1:
        raise ValueError(f"y has only one class, {labels[0]!r}; a rate needs rows of both")
    if len(labels) > 2:
        raise ValueError(
            f"Only binary classification is supported, but y has {len(labels):,} values; "
            "compare it with a label or a threshold, or use scikit-learn's TargetEncoder"
        )
    return y[[codes.argmin(), codes.argmax()]], codes == 1


def _categorised(column: Any) -> tuple[_Rows, tuple[Hashable, ...]]:
    """Each row's place among the sorted labels, where a missing one comes last."""
    codes, labels = encode_column(column, _ONE_LABEL)
    categories = in_order(labels) + (None,) * (None in labels)
    return positions(labels, categories)[codes], categories


def _tally(codes: _Rows, won: _Outcomes, categories: int) -> NDArray[np.intp]:
    """A row of each category's failures, and a row of its successes."""
    return np.bincount(codes * np.intp(2) + won, minlength=2 * categories).reshape(-1, 2).T
