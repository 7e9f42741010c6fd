"""From a user's arguments to the kernel's ufuncs, for the posterior tails of either family."""

from functools import partial
from typing import Any

import numpy as np

from confest._families.family import PairFamily
from confest._frames.containers import evaluate
from confest._frames.row_priors import checked_shapes
from confest._inputs.numbers import as_numbers
from confest._inputs.parameters import check_invalid_option, checked_rates


def tail(
    family: PairFamily, above: bool, n: Any, x: Any, rate: Any, prior: Any, invalid: str
) -> Any:
    """The posterior probability on one side of `rate`."""
    if hasattr(rate, "_fields"):  # it would pass for two rates
        raise TypeError(f"rate is {rate!r}; give a prior by name, as prior=...")
    if rate is None or np.isscalar(rate):
        rate = float(checked_rates(rate, family.span[1]))
    check_invalid_option(invalid)
    function = partial(_on_arrays, family, above, invalid == "raise")
    return evaluate(function, n, x, *checked_shapes(prior, family), rate)


def _on_arrays(family: PairFamily, above: bool, strict: bool, *operands: Any) -> Any:
    rate = checked_rates(operands[-1], family.span[1])
    n, x, a, b = map(as_numbers, operands[:-1], (*family.arguments, "prior", "prior"))
    run = partial(family.tails[above], n, x, rate, a, b)
    return family.checked_result(run, strict, n, x, prior=(a, b))
