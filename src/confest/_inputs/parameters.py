"""What a confidence level, a prior and the `invalid` option may be."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import as_float, as_numbers


def refuse_prior_as_alpha(alpha: Any) -> None:
    """A `BetaPrior` in alpha's place would otherwise pass for two confidence levels."""
    if isinstance(alpha, tuple) and getattr(alpha, "_fields", None) == ("a", "b"):
        raise TypeError(f"alpha is {alpha!r}; give a prior by name, as prior=...")


def checked_alpha(alpha: Any) -> float:
    """One confidence level."""
    if type(alpha) is not float:
        refuse_prior_as_alpha(alpha)
        array = as_numbers(alpha, "alpha")
        if array.ndim:
            raise TypeError(f"alpha has shape {array.shape}; give one number, such as 0.99")
        alpha = float(array)
    if not 0 <= alpha <= 1:
        raise ValueError(
            f"alpha is {alpha}, outside [0, 1]; give the confidence level as a fraction, "
            "such as 0.99 for 99%"
        )
    return float(alpha)


def check_alphas(alphas: NDArray[Any]) -> None:
    """An array of confidence levels, of which some may be missing."""
    for extreme in np.fmin, np.fmax:
        checked_alpha(extreme.reduce(alphas, axis=None, dtype=np.float64, initial=0.5))


def checked_prior(prior: Any) -> tuple[float, float]:
    """The two shapes of a beta prior."""
    try:
        a, b = prior
        if type(a) is not float or type(b) is not float:
            a, b = as_float(a, "prior"), as_float(b, "prior")
    except (TypeError, ValueError):
        raise ValueError(
            f"prior is {prior!r:.60}; give two numbers (a, b), such as (1, 1) or a BetaPrior"
        ) from None
    if not (0 < a < math.inf and 0 < b < math.inf):
        raise ValueError(
            f"prior is ({a}, {b}); both shapes must be finite and above 0, as in (0.5, 0.5)"
        )
    return a, b


def check_invalid_option(invalid: str) -> None:
    if invalid not in ("raise", "nan"):
        raise ValueError(f"invalid is {invalid!r}; give 'raise' or 'nan'")
