"""What the compiled ufuncs promise without the checks of the public functions."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from confest import _core

UFUNCS = {name: value for name, value in vars(_core).items() if isinstance(value, np.ufunc)}
BAD_PRIORS = [
    pytest.param(ufunc, which, shape, id=f"{name}-{which}-{shape}")
    for name, ufunc in UFUNCS.items()
    for which in (0, 1)
    for shape in (-0.5, -0.0, 0, np.inf, np.nan)
    # A gamma prior's rate may be 0.
    if ufunc.nin == 5 and not ("exposure" in name and which == 1 and shape == 0)
]
# Beta(2, 1) has the distribution function p ** 2, and Gamma(1) has 1 - exp(-r).
LOW, HIGH = 0.25**0.5, 0.75**0.5
SHORT, LONG = -np.log(0.75), -np.log(0.25)
TRIAL, HOUR = (1, 1, 0.25, 1, 1), (1, 0, 0.25, 1, 0)
KNOWN = {
    "lower_bound": (TRIAL[:3], HIGH),
    "upper_bound": (TRIAL[:3], LOW),
    "betaincinv": ((2, 1, 0.25), LOW),
    "betainccinv": ((2, 1, 0.25), HIGH),
    "lower_bound_with_prior": (TRIAL, HIGH),
    "upper_bound_with_prior": (TRIAL, LOW),
    "solved_lower_bound": (TRIAL, HIGH),
    "solved_upper_bound": (TRIAL, LOW),
    "gammaincinv": ((1, 0.25), SHORT),
    "gammainccinv": ((1, 0.25), LONG),
    "exposure_lower_bound": (HOUR, LONG),
    "exposure_upper_bound": (HOUR, SHORT),
    "solved_exposure_lower_bound": (HOUR, LONG),
    "solved_exposure_upper_bound": (HOUR, SHORT),
    "probability_above": (TRIAL, 1 - 0.25**2),
    "probability_below": (TRIAL, 0.25**2),
    "exposure_probability_above": (HOUR, np.exp(-0.25)),
    "exposure_probability_below": (HOUR, -np.expm1(-0.25)),
}


@pytest.mark.parametrize(("ufunc", "which", "shape"), BAD_PRIORS)
@pytest.mark.parametrize("spoiled", [slice(None), slice(70, 71)], ids=["all", "one"])
def test_a_bad_prior_is_invalid_and_nan_is_missing(ufunc, shape, which, spoiled):
    n, prior = np.arange(10, 1290, 10), np.ones((2, 128))
    expected = ufunc(n, n // 2, 0.99, *prior)
    prior[which, spoiled], expected[spoiled] = shape, np.nan
    flags = []
    with np.errstate(all="call", call=lambda kind, _: flags.append(kind)):
        assert_array_equal(ufunc(n, n // 2, 0.99, *prior), expected)
        assert np.isnan(ufunc(10, 5, 0.99, *prior[:, 70]))
    assert flags == ([] if np.isnan(shape) else ["invalid value"] * 2)


def test_each_of_more_than_six_ufuncs_keeps_its_own_loops():
    # The two comparisons have a loop of another kind, which their own tests run.
    assert set(UFUNCS) == {*KNOWN, "probability_of_gain", "least_gain"}
    for name, (inputs, expected) in KNOWN.items():
        for loop in UFUNCS[name].types:
            typed = [np.array(value, code) for value, code in zip(inputs, loop, strict=False)]
            assert UFUNCS[name](*typed) == pytest.approx(expected, rel=1e-15, abs=0), name
