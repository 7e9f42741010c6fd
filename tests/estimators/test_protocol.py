"""What every estimator promises, beside the input rules in tests/contract."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from confest import estimators
from tests.contract.entries import ESTIMATORS

N = np.array([1, 10, 10, 10, 255])
X = np.array([1, 0, 3, 10, 255])


@pytest.fixture(params=ESTIMATORS, ids=repr)
def estimator(request):
    return request.param


def test_every_class_is_covered():
    assert {type(e).__name__ for e in ESTIMATORS} == set(estimators.__all__) - {"Estimator"}


def test_is_an_immutable_value(estimator):
    assert isinstance(estimator, confest.Estimator)
    copy = pickle.loads(pickle.dumps(estimator))
    assert copy == estimator
    assert hash(copy) == hash(estimator)
    assert [other for other in ESTIMATORS if other == estimator] == [estimator]
    assert eval(repr(estimator), vars(estimators)) == estimator
    assert_array_equal(copy(N, X), estimator(N, X))
    with pytest.raises(dataclasses.FrozenInstanceError):
        estimator.alpha = 0.5


def test_scores_are_rates_that_rise_with_successes(estimator):
    rng = np.random.default_rng(0)
    n = 10 ** rng.uniform(-2, 15, size=(40, 1))
    scores = estimator(n, n * np.linspace(0, 1, 9))
    assert ((scores >= 0) & (scores <= 1)).all()
    if not isinstance(estimator, confest.Wald):
        assert (np.diff(scores) >= 0).all()
