"""From a user's arguments to the kernel, for draws from the posterior of either family."""

from typing import Any

import numpy as np

from confest._families.draws import drawn
from confest._families.family import PairFamily
from confest._frames.containers import computed, evaluate
from confest._frames.row_priors import checked_shapes
from confest._inputs.numbers import Floats, as_numbers
from confest._inputs.options import key_of, whole_number
from confest._inputs.parameters import check_invalid_option


def posterior_draws(
    family: PairFamily, n: Any, x: Any, prior: Any, size: Any, rng: Any, invalid: str
) -> Any:
    check_invalid_option(invalid)
    if size is not None:
        size = tuple(whole_number("size", k, 0, None) for k in (size if np.ndim(size) else [size]))
    # A lazy chunk doesn't know its place, so each would repeat the others' random numbers.
    operands = computed(n, x, *checked_shapes(prior, family))
    key = key_of(rng)
    results: list[Floats] = []  # a Dataset has one for each variable

    def on_arrays(*given: Any) -> Any:
        arrays = list(map(as_numbers, given, (*family.arguments, "prior", "prior")))
        shape = np.broadcast(*arrays).shape
        if size is not None:
            _check_size(size, shape, bool(results))
        start = sum(result.size for result in results)
        found, has_gaps = drawn(family.is_gamma, arrays, key, start, size or ())
        if invalid == "raise" and (has_gaps or not found.size):
            family.check(arrays[0], arrays[1], prior=arrays[2:])
        results.append(found)
        return found[()] if size is None else np.zeros(shape)

    wrapped = evaluate(on_arrays, *operands)
    return wrapped if size is None else results[0]


def _check_size(size: tuple[int, ...], shape: tuple[int, ...], is_second: bool) -> None:
    if is_second:
        raise TypeError("with size, the result is one array; pass one variable of the Dataset")
    ends = zip(shape[::-1], size[::-1], strict=False)
    if len(shape) > len(size) or any(length not in (1, wanted) for length, wanted in ends):
        raise ValueError(
            f"size is {size}, but it is the shape of the result, and the counts have the shape "
            f"{shape}; for 1000 draws of each row, give size={(1000, *shape)}"
        )
