import itertools
import math
from collections import Counter

import mpmath
import numpy as np
import pytest
from scipy import stats

from confest.pmf import count_types, log_likelihood, log_type_class_size, type_class_size, types


@pytest.mark.parametrize(("n", "k"), [(0, 1), (0, 3), (4, 1), (1, 4), (5, 3), (4, 4)])
def test_against_listing_every_sequence(n, k):
    sequences = itertools.product(range(k), repeat=n)
    classes = Counter(tuple(map(sequence.count, range(k))) for sequence in sequences)
    assert list(map(tuple, types(n, k))) == sorted(classes)
    assert count_types(n, k) == len(classes)
    assert {counts: type_class_size(counts) for counts in classes} == classes


@pytest.mark.parametrize("counts", [[49, 1], [50, 51], [10**15, 1], [10**15, 10**14, 0, 3], [9]])
def test_log_class_size_against_mpmath(counts):
    with mpmath.workdps(50):
        exact = mpmath.loggamma(sum(counts) + 1) - sum(mpmath.loggamma(c + 1) for c in counts)
    assert log_type_class_size(counts) == pytest.approx(float(exact), rel=1e-13)


def test_likelihood_and_class_size_make_the_multinomial():
    every_type, p = types(6, 3), [0.2, 0.8, 0]
    total = log_likelihood(every_type, p) + log_type_class_size(every_type)
    np.testing.assert_allclose(np.exp(total), stats.multinomial.pmf(every_type, 6, p), rtol=1e-13)
    assert log_likelihood([1, 0], [[0.5, 0.5], [0, 1]]).tolist() == [math.log(0.5), -math.inf]
    assert log_likelihood({"a": 1, "b": 0}, {"b": 0, "a": 1}) == 0


def test_large_arguments_with_short_answers():
    assert count_types(10**30, 2) == 10**30 + 1
    assert count_types(np.uint8(255), np.uint8(2)) == 256
    assert type_class_size([10**15, 1]) == 10**15 + 1


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (count_types, (-1, 2), "n must be 0 or more"),
        (count_types, (10**9, 10**9), "limit is 100,000"),
        (types, (100, 100), "without listing them"),
        (type_class_size, ([10**9, 10**9],), "use log_type_class_size"),
        (type_class_size, ([1.5, 2],), "whole counts"),
        (type_class_size, ([[1, 2]],), "give one type"),
        (log_likelihood, ([1, 2], [0.5, 0.6]), "not a pmf"),
    ],
)
def test_refusals(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
