"""What the compiled ufuncs promise without the checks of the public functions."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from confest import _core

UFUNCS = {name: value for name, value in vars(_core).items() if isinstance(value, np.ufunc)}
WITH_PRIOR = [ufunc for ufunc in UFUNCS.values() if ufunc.nin == 5]


@pytest.mark.parametrize("ufunc", WITH_PRIOR, ids=lambda ufunc: ufunc.__name__)
@pytest.mark.parametrize("shape", [-0.5, -0.0, 0, np.inf, np.nan])
@pytest.mark.parametrize("which", [0, 1])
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
    assert len(UFUNCS) > 6
    for name, ufunc in UFUNCS.items():
        # Each call describes Beta(2, 1), whose distribution function is the square.
        inputs = (2, 1, 0.25) if name.startswith("beta") else (1, 1, 0.25, 1, 1)[: ufunc.nin]
        below = 0.75 if "lower" in name or name == "betainccinv" else 0.25
        for loop in ufunc.types:
            typed = [np.array(value, code) for value, code in zip(inputs, loop, strict=False)]
            assert ufunc(*typed) == pytest.approx(below**0.5, rel=1e-15, abs=0)
