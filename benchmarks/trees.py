"""Held-out log-loss of raw, Laplace and MLS leaves on scikit-learn's bundled data."""

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from confest.pmf import AddBeta
from confest.trees import MLSClassifier

from .harness import print_table

DATA = ["iris", "wine", "breast_cancer", "digits"]
MODELS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "tree, leaves of 5 or more": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
    "forest of 10": RandomForestClassifier(10, random_state=0),
    "forest of 100": RandomForestClassifier(100, random_state=0),
}


def laplace_proba(model, X):
    per_tree = []
    for tree in getattr(model, "estimators_", [model]):
        counts = tree.tree_.value[:, 0] * tree.tree_.weighted_n_node_samples[:, None]
        per_tree.append(AddBeta(1)(counts)[tree.apply(X)])
    return np.mean(per_tree, axis=0)


def log_losses(data, template):
    """Raw, Laplace and MLS on the same trees, over five folds repeated three times."""
    X, y = getattr(datasets, f"load_{data}")(return_X_y=True)
    losses = []
    for train, test in RepeatedStratifiedKFold(n_repeats=3, random_state=0).split(X, y):
        model = MLSClassifier(template).fit(X[train], y[train])
        raw, points = model.estimator_, X[test]
        pmfs = raw.predict_proba(points), laplace_proba(raw, points), model.predict_proba(points)
        losses.append([log_loss(y[test], p) for p in pmfs])
    return np.mean(losses, axis=0)


def compare(data, name):
    losses = log_losses(data, MODELS[name])
    cells = [f"**{loss:.3f}**" if loss == losses.min() else f"{loss:.3f}" for loss in losses]
    return name, data.replace("_", " "), *cells


def main():
    rows = (compare(data, name) for name in MODELS for data in DATA)
    print_table(["Model", "Data", "Raw", "Laplace", "MLS"], rows)


if __name__ == "__main__":
    main()
