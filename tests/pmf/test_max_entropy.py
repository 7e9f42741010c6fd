import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

from confest.pmf import MaxEntropy


def problem(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(4, 12)) if seed % 2 else (rng.random((5, 12)) < 0.4) * 1.0
    return features, rng.poisson(rng.uniform(0, 6, 12)) + 1


@pytest.mark.parametrize("epsilon", [0, 0.02, 0.2])
@pytest.mark.parametrize("seed", range(6))
def test_constraints_against_the_primal_in_cvxpy(seed, epsilon):
    features, counts = problem(seed)
    targets, p = features @ counts / counts.sum(), cp.Variable(12)
    near = cp.abs(features @ p - targets) <= epsilon if epsilon else features @ p == targets
    cp.Problem(cp.Maximize(cp.sum(cp.entr(p))), [cp.sum(p) == 1, near]).solve()
    estimate = MaxEntropy(features, epsilon=epsilon)(counts)
    np.testing.assert_allclose(estimate, p.value, atol=5e-5)
    assert np.abs(features @ estimate - targets).max() <= epsilon + 1e-9


@pytest.mark.parametrize("penalty", [0.1, 10])
@pytest.mark.parametrize("seed", range(4))
def test_penalty_against_the_likelihood_in_cvxpy(seed, penalty):
    features, counts = problem(seed)
    weights = cp.Variable(len(features))
    scores = weights @ features
    likelihood = counts @ scores - counts.sum() * cp.log_sum_exp(scores)
    cp.Problem(cp.Maximize(likelihood - penalty * cp.sum_squares(weights))).solve()
    expected = np.exp(scores.value) / np.exp(scores.value).sum()
    np.testing.assert_allclose(MaxEntropy(features, penalty=penalty)(counts), expected, atol=5e-5)


@pytest.mark.parametrize("mean", [0.02, 5])
def test_row_and_column_marginals_give_independence(mean):
    table = np.random.default_rng(0).poisson(mean, (60, 90))
    rows = sparse.kron(sparse.eye(60), np.ones((1, 90)))
    columns = sparse.kron(np.ones((1, 60)), sparse.eye(90))
    estimate = MaxEntropy(sparse.vstack([rows, columns]))(table.ravel())
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum() ** 2
    np.testing.assert_allclose(estimate, expected.ravel(), atol=1e-9, rtol=0)


@pytest.mark.parametrize("offset", [1.7e9, -1e12])
def test_an_offset_in_a_feature_changes_nothing(offset):
    faces, counts = np.arange(6), [1, 0, 0, 1, 2, 4]
    expected = MaxEntropy([faces])(counts)
    assert expected @ faces == pytest.approx(31 / 8, abs=5e-9)
    for targets in None, offset + 31 / 8:
        found = MaxEntropy([faces + offset], targets=targets)(counts)
        np.testing.assert_allclose(found, expected, atol=1e-9, rtol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_loaded_die_in_any_unit(unit):
    faces = np.arange(1, 7)
    p = MaxEntropy([faces * unit], targets=[4.5 * unit])(np.zeros(6))
    assert p @ faces == pytest.approx(4.5, abs=1e-9)
    np.testing.assert_allclose(p[1:] / p[:-1], p[1] / p[0], rtol=1e-12)


@pytest.mark.parametrize(
    "features", [[], [{0, 1}, {0, 1}], [{0, 1}, {2, 3}], [set(), {0, 1, 2, 3}]]
)
def test_redundant_constraints_that_uniform_meets(features):
    np.testing.assert_allclose(MaxEntropy(features)([3, 1, 2, 2]), 0.25, rtol=1e-12)


def test_marginals_on_the_edge_of_the_simplex():
    p = MaxEntropy([{0, 1}, {1, 2}, {0, 1, 2}])([3, 0, 1, 0])
    np.testing.assert_allclose(p, [0.75, 0, 0.25, 0], atol=1e-8)


def test_features_are_matched_by_label():
    counts, expected = {"a": 7, "b": 1, "c": 2}, {"a": 0.4, "b": 0.4, "c": 0.2}
    for features in ([{"a", "b"}], {"c"}, pd.DataFrame({"c": [0], "a": [1], "b": [1]})):
        assert MaxEntropy(features)(counts) == pytest.approx(expected, rel=1e-9)


def test_each_feature_has_its_own_slack():
    p = MaxEntropy([{0}, {1}], epsilon=[0, 1])([7, 3, 0, 0])
    np.testing.assert_allclose(p, [0.7, 0.1, 0.1, 0.1], rtol=1e-9)


@pytest.mark.parametrize(
    ("targets", "epsilon", "named"),
    [
        ([0.3, 0.1, 0.5], 0, "features 0, 2;"),
        ([0.3, 0.1, 0.5], 0.05, "features 0, 2;"),
        ([0.3, 0.1, 0.300001], 0, "features 0, 2;"),
        ([0.3, -0.5, 0.1], 0, "feature 1;"),
    ],
)
def test_infeasible_constraints_are_named(targets, epsilon, named):
    estimator = MaxEntropy([{0, 1}, {2}, {0}], targets=targets, epsilon=epsilon)
    with pytest.raises(ValueError, match=f"infeasible.*{named}"):
        estimator([1, 1, 1, 1])


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ([{0}], {"epsilon": -1}, "epsilon is"),
        ([{0}], {"penalty": np.nan}, "penalty is"),
        ([{0}], {"targets": [np.inf]}, "must be finite"),
        ([{0}], {"epsilon": [1, 1]}, "one for each feature"),
        ([{7}], {}, "symbol 7, which the counts lack"),
        ([[0, 1]], {}, "an event must be a set"),
        ([[0, 1, np.nan]], {}, "NaN or infinity"),
        (sparse.eye(2), {}, "a column for each symbol"),
    ],
)
def test_bad_arguments(features, options, message):
    with pytest.raises(ValueError, match=message):
        MaxEntropy(features, **options)([1, 2, 3])


@pytest.mark.parametrize("epsilon", [1e-8, 1e-6])
@pytest.mark.parametrize("seed", range(2))
def test_more_features_than_symbols_with_a_tiny_epsilon(seed, epsilon):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(40, 8)) if seed else (rng.random((40, 8)) < 0.4) * 1.0
    counts = rng.poisson(4, 8) + 1
    observed = counts / counts.sum()
    # In units of epsilon, and with the gradient at the estimate, optimality is a linear programme.
    p = MaxEntropy(features, epsilon=epsilon)(counts)
    move = (p - observed) / epsilon
    best = linprog(
        np.log(p), np.vstack([features, -features]), np.ones(80), np.ones((1, 8)), 0, (None, None)
    )
    assert np.abs(features @ move).max() <= 1 + 1e-4
    assert np.log(p) @ move == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_targets_and_slack_are_matched_to_the_features_labels(container):
    features = pd.DataFrame([[1, 0, 0], [0, 1, 0]], index=["u", "v"])
    targets, epsilon = container({"v": 0.1, "u": 0.7}), container({"v": 0, "u": 0.1})
    p = MaxEntropy(features, targets=targets, epsilon=epsilon)([1, 1, 1])
    np.testing.assert_allclose(p, [0.6, 0.1, 0.3], rtol=1e-9)
    with pytest.raises(ValueError, match="targets has no value for the feature 'u'"):
        MaxEntropy(features, targets=container({"v": 0.1, "w": 0.7}))([1, 1, 1])


def test_newtons_method_is_the_last_resort_where_it_is_slow(monkeypatch):
    features, counts = problem(1)
    estimator = MaxEntropy(features, epsilon=0.02)
    expected = estimator(counts)
    monkeypatch.setattr("confest.pmf._dual._ROUNDS", 1)
    monkeypatch.setattr("confest.pmf._dual._QUICK_STEP", 0)
    np.testing.assert_allclose(estimator(counts), expected, atol=1e-9, rtol=1e-9)
    monkeypatch.setattr("confest.pmf._dual._SLOWEST_STEP", 0)
    with pytest.raises(RuntimeError, match="larger epsilon"):
        estimator(counts)
