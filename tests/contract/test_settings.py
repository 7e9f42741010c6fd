"""Whatever takes a confidence level or a prior judges it alike."""

from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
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
        with pytest.raises(ValueError, match=r"outside \[0.5, 1\]"):
            call(alpha=alpha)
    with pytest.raises(TypeError, match="not a real number"):
        call(alpha="0.99")


@every_level
def test_a_level_below_one_half_is_refused(call):
    for alpha in 0.05, Decimal("0.01"), np.array(0.49), 0:
        with pytest.raises(ValueError, match=r"below 0.5, but it is the confidence level"):
            call(alpha=alpha)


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
