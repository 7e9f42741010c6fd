"""Decision trees and forests with smoothed probabilities (the ``sklearn`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("sklearn", extra="sklearn")

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.options import whole_number
from confest._support.folds import dealt_folds
from confest.pmf import MLS

__all__ = ["MLSClassifier"]

_SUPPORTED = (DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier)
# Counts one apart often select equal probabilities. This share of the observed frequencies lets
# the evidence break the tie, not the order of the classes. The set is convex, so it stays inside.
_TIE_BREAK = 1e-12
# The leaf sizes that are tried are the powers of 4, up to this many rows.
_LARGEST_LEAF = 256
# Fewer weighted rows than this are a table of frequencies, whatever their classes.
_FEW_ROWS = 30


class MLSClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A tree or forest whose class probabilities are smoothed from the root down.

    Each node takes the member of its counts' Maximum Likelihood Set that is closest to its
    parent's distribution. The root's reference is uniform, and a forest averages its trees.

    Parameters
    ----------
    estimator : classifier, optional
        A ``DecisionTreeClassifier``, ``ExtraTreeClassifier``, ``RandomForestClassifier`` or
        ``ExtraTreesClassifier``. It is cloned and fitted; to smooth one that is fitted already,
        wrap it in ``sklearn.frozen.FrozenEstimator``. The default is a decision tree whose least
        leaf size, 1, 4, 16, 64 or 256, has the best cross-validated log-loss once smoothed.
    cv : int, splitter or iterable of splits
        The folds that choose the default tree's leaf size. Unused if `estimator` is given.
    random_state : int or RandomState, optional
        Replaces that of `estimator`, unless it is None. For the default tree and its folds, None
        is the same as 0.

    Attributes
    ----------
    estimator_ : classifier
        The fitted tree or forest, with its raw probabilities.
    node_probabilities_ : list of ndarray
        For each tree, the smoothed distributions, with a row a node and a column a class.
    leaf_size_ : int or None
        The chosen size; None if `estimator` is given.
    cv_log_loss_ : dict
        The held-out log-loss of each size that was tried.
    classes_, n_features_in_, feature_names_in_
        Those of `estimator_`.

    Examples
    --------
    >>> from confest.trees import MLSClassifier
    >>> model = MLSClassifier().fit([[0], [0], [0], [1]], ["no", "no", "no", "yes"])
    >>> model.predict_proba([[0], [1]]).round(3)
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    >>> model.predict([[0], [1]]).tolist()
    ['no', 'yes']
    """

    def __init__(self, estimator: Any = None, *, cv: Any = 3, random_state: Any = None) -> None:
        self.estimator = estimator
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees, then smooth them.

        Parameters
        ----------
        X : array_like, sparse matrix or DataFrame
        y : array_like
            One class a sample.
        sample_weight : array_like, optional
            A weight of 2 is two observations, and weights that sum to 1 or less are shares of
            the rows. The manual gives the exception: a forest that bootstraps.
        """
        self.leaf_size_: int | None = None
        self.cv_log_loss_: dict[int, float] = {}
        if self.estimator is None:
            model = self._chosen_tree(X, column_or_1d(y, warn=True), sample_weight)
        elif isinstance(self.estimator, FrozenEstimator):
            model = self.estimator.estimator
            _require_supported(model)
            check_is_fitted(model)
            if model.n_outputs_ != 1:
                raise ValueError("the estimator has several outputs; fit one for each")
        else:
            _require_supported(self.estimator)
            model = clone(self.estimator)
            if self.random_state is not None:
                model.set_params(random_state=self.random_state)
            model.fit(X, column_or_1d(y, warn=True), sample_weight=sample_weight)
        trees = getattr(model, "estimators_", [model])
        self.node_probabilities_ = [_smooth(tree.tree_) for tree in trees]
        self.estimator_ = model
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`, for each row of X."""
        check_is_fitted(self)
        leaves = self.estimator_.apply(X)
        total = np.zeros((len(leaves), len(self.classes_)))
        by_tree = leaves.reshape(len(leaves), -1).T
        for probabilities, reached in zip(self.node_probabilities_, by_tree, strict=True):
            total += probabilities.take(reached, axis=0)
        return total / len(by_tree)

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class for each row of X."""
        likeliest: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def classes_(self) -> NDArray[Any]:
        """The class labels."""
        return np.asarray(self.estimator_.classes_)

    @property
    def n_features_in_(self) -> int:
        """The number of features seen in `fit`."""
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the features seen in `fit`, if they had any."""
        return np.asarray(self.estimator_.feature_names_in_)

    @property
    def feature_importances_(self) -> Floats:
        """The impurity-based importances, which smoothing does not change."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.feature_importances_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        wrapped = get_tags(DecisionTreeClassifier() if self.estimator is None else self.estimator)
        tags.input_tags.sparse = wrapped.input_tags.sparse
        tags.input_tags.allow_nan = wrapped.input_tags.allow_nan
        return tags

    def _chosen_tree(self, X: Any, y: NDArray[Any], sample_weight: Any) -> Any:
        seed = 0 if self.random_state is None else self.random_state
        # Growing it in full also checks the data.
        full = DecisionTreeClassifier(random_state=seed).fit(X, y, sample_weight=sample_weight)
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights *= np.asarray(sample_weight, dtype=np.float64)
        if (weights < 0).any():
            raise ValueError("a sample weight is negative; weights must be 0 or more")
        if weights.sum() > MOST_TRIALS:
            raise ValueError("the weights are counts, and sum to more than 2**53; scale them down")
        rows = int(np.count_nonzero(weights))
        counted = bool(weights.max() > 1 and (weights % 1 == 0).all())
        weights *= _weight_scale(weights.sum(), rows)
        classes = np.searchsorted(full.classes_, y)
        frequencies = counted and _lists_frequencies(full.tree_, rows)
        folds = [
            (train, test)
            for train, test in _folds(self.cv, X, classes, weights, frequencies, seed)
            if train.any() and test.any()
        ]

        def grown(size: int, weights: Floats) -> Any:
            tree = clone(full)
            if counted:  # Half an observation less, so that rounding can't decide.
                return tree.set_params(
                    min_weight_fraction_leaf=min((size - 0.5) / weights.sum(), 0.5)
                )
            return tree.set_params(min_samples_leaf=size)

        size, observations = 1, weights.sum() if counted else rows
        while folds and size <= _LARGEST_LEAF * observations / rows:
            loss = 0.0
            for train, test in folds:
                tree = grown(size, train).fit(X, y, sample_weight=train)
                loss -= test @ np.log(_smooth(tree.tree_)[tree.apply(X), classes])
            self.cv_log_loss_[size] = float(loss / sum(test.sum() for _, test in folds))
            if 2 * size > observations:  # No larger size can split the root either.
                break
            size *= 4
        # The smallest of the sizes that tie but for rounding.
        losses = self.cv_log_loss_
        self.leaf_size_ = min(losses, key=lambda size: round(losses[size], 9), default=1)
        if self.leaf_size_ == 1:
            return full
        return grown(self.leaf_size_, weights).fit(X, y, sample_weight=sample_weight)


def _folds(
    cv: Any, X: Any, classes: NDArray[np.intp], weights: Floats, frequencies: bool, seed: Any
) -> Iterator[tuple[Floats, Floats]]:
    """The weights to train and to test with. Zeros leave rows out, and keep every class known."""
    if isinstance(cv, Integral):
        count, random = whole_number("cv", cv, 2, None), check_random_state(seed)
        rows = np.flatnonzero(weights)
        if frequencies:  # Holding out a row would hide all the cases of its class in its cell.
            rng = np.random.default_rng(random.randint(2**31))
            for test in rng.multinomial(weights.astype(np.int64), np.full(count, 1 / count)).T:
                yield weights - test, test.astype(np.float64)
            return
        splits = ((rows[a], rows[b]) for a, b in dealt_folds(classes[rows], count, random))
    else:
        splitter = check_cv(cv, classes, classifier=True)
        if not splitter.get_n_splits(X, classes):
            raise ValueError("cv has no splits; a generator is spent by one fit, so give a list")
        splits = splitter.split(X, classes)
    everyone = np.arange(len(weights))
    for split in splits:
        train, test = (np.bincount(everyone[part], minlength=len(weights)) for part in split)
        yield weights * train, weights * test


def _lists_frequencies(full: Any, rows: int) -> bool:
    """A mixed leaf of the full tree holds rows that differ only in their class."""
    classes = np.count_nonzero(full.value[:, 0], axis=1)
    mixed, weights = (full.children_left < 0) & (classes > 1), full.weighted_n_node_samples
    if (full.n_node_samples > classes)[mixed].any():  # Rows repeat, as a survey's do.
        return False
    return rows < _FEW_ROWS or bool(weights[mixed].sum() > weights[0] / 4)


def _weight_scale(total: float, rows: int) -> float:
    """Weights that sum to 1 are shares of the rows, not counts, and so is any subset of them."""
    return rows / total if 0 < total < 1 or np.isclose(total, 1) else 1


def _require_supported(model: Any) -> None:
    if not isinstance(model, _SUPPORTED):
        raise TypeError(
            f"the estimator is {model!r}; give an instance of DecisionTreeClassifier, "
            "ExtraTreeClassifier, RandomForestClassifier or ExtraTreesClassifier"
        )
    if model.monotonic_cst is not None:
        raise ValueError(
            "a tree with monotonic_cst stores clipped probabilities in place of its counts, and "
            "smoothing would not keep it monotonic; leave monotonic_cst unset"
        )


def _smooth(tree: Any) -> Floats:
    """Select for all the nodes of one depth at a time."""
    frequencies = tree.value[:, 0]
    sizes = tree.weighted_n_node_samples
    counts = frequencies * (sizes * _weight_scale(sizes[0], tree.n_node_samples[0]))[:, None]
    if not (counts >= 0).all():
        raise ValueError("a node has a negative count; sample and class weights must be 0 or more")
    left, right = tree.children_left, tree.children_right
    smoothed = np.empty(counts.shape)
    nodes, references = np.array([0]), None
    while nodes.size:
        smoothed[nodes] = MLS(references)(counts[nodes])
        parents = nodes[left[nodes] >= 0]
        nodes = np.concatenate([left[parents], right[parents]])
        references = smoothed[np.tile(parents, 2)]
    smoothed += _TIE_BREAK * (frequencies - smoothed)
    return smoothed
