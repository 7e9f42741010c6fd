"""From a user's arguments to the kernel's ufuncs, for the posterior tails of either family."""

import math
from functools import partial
from typing import Any

import numpy as np

from confest._families.family import PairFamily
from confest._frames.elementwise import Beside, apply_with_prior
from confest._inputs.numbers import Floats, as_numbers


def tail(
    family: PairFamily, above: bool, n: Any, x: Any, rate: Any, prior: Any, invalid: str
) -> Any:
    """The posterior probability on one side of `rate`."""
    if hasattr(rate, "_fields"):  # it would pass for two rates
        raise TypeError(f"rate is {rate!r}; give a prior by name, as prior=...")
    bounded = family.span[1] == 1
    if rate is None or np.isscalar(rate):
        rate = float(_read_rate(bounded, rate))
    beside = Beside(rate, partial(_read_rate, bounded))
    kernel = partial(_run, family, above)
    return apply_with_prior(kernel, n, x, prior, invalid=invalid, family=family, beside=beside)


def _run(
    family: PairFamily, above: bool, n: Floats, x: Floats, a: Floats, b: Floats, rate: Floats
) -> Any:
    return family.tail(above, (n, x), (a, b), rate)


def _read_rate(bounded: bool, rate: Any) -> Floats:
    rates = as_numbers(rate, "rate").astype(np.float64, copy=False)
    outside = (rates < 0) | (rates > (1 if bounded else math.inf))
    if not outside.any():
        return rates
    remedy = "a fraction from 0 to 1, such as 0.05 for 5%" if bounded else "0 or more"
    raise ValueError(f"rate {'holds' if rates.ndim else 'is'} {rates[outside][0]}; give {remedy}")
