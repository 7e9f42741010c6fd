"""Whatever takes a confidence level or a prior judges it alike."""

import pickle
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta

import confest
from tests.contract import entries
from tests.contract.entries import LEVELS, PRIORS, family

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

every_level = pytest.mark.parametrize("call", LEVELS.values(), ids=LEVELS)
every_prior = pytest.mark.parametrize("call", PRIORS.values(), ids=PRIORS)


@every_level
def test_a_level_may_be_any_real_number(call):
    for alpha in Decimal("0.75"), np.float32(0.75), np.array(0.75):
        assert_array_equal(call(alpha=alpha), call(alpha=0.75))


@every_level
def test_a_bad_level_is_refused(call):
    for alpha in 99, -0.1, np.nan, None:
        with pytest.raises(ValueError, match=r"outside \[0, 1\]"):
            call(alpha=alpha)
    with pytest.raises(TypeError, match="not a real number"):
        call(alpha="0.99")


@every_level
@pytest.mark.parametrize("alpha", [0.05, 0.1, Decimal("0.01"), np.array(0.05)], ids=repr)
def test_a_significance_level_is_warned_of_once_at_the_callers_line(call, alpha):
    with pytest.warns(UserWarning, match="alpha is the confidence level") as caught:
        call(alpha=alpha)
    assert [warning.filename for warning in caught] == [entries.__file__]


def test_the_warning_changes_no_number():
    with pytest.warns(UserWarning, match=r"for 95% confidence, give 0\.95"):
        ends = confest.interval(100, 50, 0.05)
    assert_allclose(ends, beta.interval(0.05, 51, 51), rtol=1e-14)


def test_other_levels_and_small_tails_are_not_warned_of():
    assert confest.lower_bound(0, 0, 0.125) == 0.875
    assert confest.interval(0, 0, 0.875) == (0.0625, 0.9375)
    assert confest.upper_bound(0, 0, [0.0625, 0.03125]).tolist() == [0.0625, 0.03125]


def test_an_estimator_warns_only_when_it_is_made():
    with pytest.warns(UserWarning, match="confidence level"):
        estimator = confest.UpperBound(0.0625)
    assert type(estimator.alpha) is float
    assert pickle.loads(pickle.dumps(estimator))(0, 0) == 0.0625


@pytest.mark.parametrize("entry", PRIORS)
def test_a_prior_may_be_any_pair_of_real_numbers(entry):
    call = PRIORS[entry]
    named = confest.exposure.GammaPrior if family(entry) == "exposure" else confest.BetaPrior
    for prior in named(0.5, 2), [Decimal("0.5"), np.int8(2)], np.array([0.5, 2]):
        assert_array_equal(call(prior=prior), call(prior=(0.5, 2)))


@every_prior
def test_a_bad_prior_is_refused(call):
    for prior in (0, 1), (1, -1), (np.inf, 1), (np.nan, 1), 1, (1, 2, 3), "12":
        with pytest.raises(ValueError, match="prior is"):
            call(prior=prior)
