"""Decision trees and forests with smoothed probabilities (the ``sklearn`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("sklearn", extra="sklearn")

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from confest._inputs.numbers import Floats
from confest.pmf import MLS

__all__ = ["MLSClassifier"]

_SUPPORTED = (DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier)
# Counts one apart often select equal probabilities. This share of the observed frequencies lets
# the evidence break the tie, not the order of the classes. The set is convex, so it stays inside.
_TIE_BREAK = 1e-12


class MLSClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A tree or forest whose class probabilities are smoothed from the root down.

    Each node takes the member of its counts' Maximum Likelihood Set that is closest to its
    parent's distribution. The root's reference is uniform, and a forest averages its trees.

    Parameters
    ----------
    estimator : classifier, optional
        A ``DecisionTreeClassifier`` (the default), ``ExtraTreeClassifier``,
        ``RandomForestClassifier`` or ``ExtraTreesClassifier``. It is cloned and fitted; to smooth
        one that is fitted already, wrap it in ``sklearn.frozen.FrozenEstimator``.
    random_state : int or RandomState, optional
        Replaces that of `estimator`, unless it is None.

    Attributes
    ----------
    estimator_ : classifier
        The fitted tree or forest, with its raw probabilities.
    node_probabilities_ : list of ndarray
        For each tree, the smoothed distributions, with a row a node and a column a class.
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

    def __init__(self, estimator: Any = None, *, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees, then smooth them.

        Parameters
        ----------
        X : array_like, sparse matrix or DataFrame
        y : array_like
            One class a sample.
        sample_weight : array_like, optional
            A weight of 2 is two observations, and weights that sum to 1 are shares of the rows.
            The manual gives the exception: a forest that bootstraps.
        """
        if isinstance(self.estimator, FrozenEstimator):
            model = self.estimator.estimator
            _require_supported(model)
            check_is_fitted(model)
            if model.n_outputs_ != 1:
                raise ValueError("the estimator has several outputs; fit one for each")
        else:
            _require_supported(self._template())
            model = clone(self._template())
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
        tags, wrapped = super().__sklearn_tags__(), get_tags(self._template())
        tags.input_tags.sparse = wrapped.input_tags.sparse
        tags.input_tags.allow_nan = wrapped.input_tags.allow_nan
        return tags

    def _template(self) -> Any:
        return DecisionTreeClassifier() if self.estimator is None else self.estimator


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
    if np.isclose(sizes[0], 1):  # Weights that sum to 1 are shares of the rows, not counts.
        sizes = sizes * tree.n_node_samples[0]
    counts = frequencies * sizes[:, None]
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
