"""What a confidence level, a rate, a prior, a least count and the `invalid` option may be."""

import math
from decimal import Decimal
from numbers import Number, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats, as_float, as_numbers

# A product such as 0.28 * 50 misses the count that it stands for by no more than this.
_ROUNDING_ULPS = 4
BETA_FIELDS, GAMMA_FIELDS = ("a", "b"), ("shape", "rate")
_SINGLE = (float, int, np.generic, str, type(None))


class LevelCounts(tuple[float, ...]):
    """A prior on ratings. With two levels it is no beta's (a, b): the failures come first."""

    __slots__ = ()


def refuse_prior_as_alpha(alpha: Any) -> None:
    """A named prior in alpha's place would otherwise pass for two confidence levels."""
    if isinstance(alpha, tuple) and getattr(alpha, "_fields", None) in (BETA_FIELDS, GAMMA_FIELDS):
        raise TypeError(f"alpha is {alpha!r}; give a prior by name, as prior=...")


def checked_alpha(alpha: Any) -> float:
    """One confidence level. Below one half, a lower bound would lie above the upper."""
    level = alpha if type(alpha) is float else _one_level(alpha)
    if 0.5 <= level <= 1:
        return level
    if 0 <= level < 0.5:
        raise ValueError(
            f"alpha is {level}, below 0.5, but it is the confidence level, not the significance "
            f"level; for {100 * (1 - level):.10g}% confidence, give {1 - level:.12g}"
        )
    raise ValueError(
        f"alpha is {level}, outside [0.5, 1]; give the confidence level as a fraction, "
        "such as 0.99 for 99%"
    )


def checked_inner_alpha(alpha: Any) -> float:
    """As `checked_alpha`, but not 1, where every bound would be the same."""
    if _one_level(alpha) == 1:
        raise ValueError(f"alpha is {alpha}, which ties every row; give one below 1, like 0.99")
    return checked_alpha(alpha)


def _one_level(alpha: Any) -> float:
    refuse_prior_as_alpha(alpha)
    array = as_numbers(alpha, "alpha")
    if array.ndim:
        raise TypeError(f"alpha has shape {array.shape}; give one number, such as 0.99")
    return float(array)


def checked_if_single(alpha: Any) -> Any:
    """One level as `checked_alpha` gives it; a container is left for `check_alphas`."""
    if isinstance(alpha, _SINGLE):
        return checked_alpha(alpha)
    refuse_prior_as_alpha(alpha)
    if isinstance(alpha, Number) or (type(alpha) is np.ndarray and not alpha.ndim):
        level = float(as_numbers(alpha, "alpha"))
        return alpha if math.isnan(level) else checked_alpha(level)
    return alpha


def check_alphas(alphas: NDArray[Any]) -> bool:
    """Check an array of confidence levels, and say whether those that are not missing differ."""
    least, most = (
        float(extreme.reduce(alphas, axis=None, dtype=np.float64, initial=np.nan))
        for extreme in (np.fmin, np.fmax)
    )
    if not math.isnan(least):
        checked_alpha(most)
        checked_alpha(least)
    return least < most


def checked_rates(rate: Any, most: float) -> Floats:
    rates = as_numbers(rate, "rate").astype(np.float64, copy=False)
    outside = (rates < 0) | (rates > most)
    if not outside.any():
        return rates
    remedy = "a fraction from 0 to 1, such as 0.05 for 5%" if most == 1 else "0 or more"
    raise ValueError(f"rate {'holds' if rates.ndim else 'is'} {rates[outside][0]}; give {remedy}")


def two_numbers(prior: Any, wanted: str, foreign: tuple[str, str]) -> tuple[float, float]:
    """A prior's parameters. `foreign` is the fields of the other family's named pair."""
    try:
        if type(prior) is not tuple and (
            getattr(prior, "_fields", None) == foreign or isinstance(prior, LevelCounts)
        ):
            raise TypeError
        a, b = prior
        if type(a) is not float or type(b) is not float:
            a, b = as_float(a, "prior"), as_float(b, "prior")
    except (TypeError, ValueError):
        raise ValueError(f"prior is {prior!r:.60}; give two numbers {wanted}") from None
    return a, b


def check_min_support(min_support: Any) -> None:
    """The fewest successes that get a score."""
    if not isinstance(min_support, Real | Decimal):
        raise TypeError(f"min_support is {min_support!r}; give a number of successes")
    count = as_float(min_support, "min_support")
    if not 0 <= count < math.inf:
        raise ValueError(
            f"min_support is {min_support}; give a finite number of successes, 0 or more"
        )
    if 0 < count < 1 - _ROUNDING_ULPS * math.ulp(count):
        raise ValueError(
            f"min_support is {count:g}, but it is a count of successes, not a share; "
            f"for a share, give {count:g} times the number of rows or baskets"
        )


def least_count(min_support: float) -> float:
    """The smallest count that meets a threshold, which may have been rounded up on its way here."""
    count = as_float(min_support, "min_support")
    if count.is_integer():
        return count
    return max(count - _ROUNDING_ULPS * math.ulp(count), math.floor(count))


def check_invalid_option(invalid: str) -> None:
    if invalid not in ("raise", "nan"):
        raise ValueError(f"invalid is {invalid!r}; give 'raise' or 'nan'")
