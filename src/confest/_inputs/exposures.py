"""What events in an exposure and their gamma prior may be, and the errors that say so."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.counts import ASK_FOR_NAN, PairRule, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS
from confest._inputs.parameters import BETA_FIELDS, two_numbers

_PRIOR_RULE = "the shape must be finite and above 0, and the rate finite and 0 or more"


def _checked_prior(prior: Any) -> tuple[float, float]:
    shape, rate = two_numbers(prior, "(shape, rate), such as (1, 0) or a GammaPrior", BETA_FIELDS)
    if not (0 < shape < math.inf and 0 <= rate < math.inf):
        raise ValueError(f"prior is ({shape}, {rate}); {_PRIOR_RULE}, as in (0.5, 0)")
    return shape, rate


def _is_invalid(
    exposure: NDArray[Any], events: NDArray[Any], *prior: NDArray[Any]
) -> NDArray[np.bool_]:
    found = (events < 0) | (events > np.int64(MOST_TRIALS)) | (exposure < 0) | np.isinf(exposure)
    found = found | ((exposure == 0) & (events > 0))
    if prior:
        shape, rate = prior
        with np.errstate(over="ignore", invalid="ignore"):
            total = np.add(exposure, rate, dtype=np.float64)
        found = found | (shape <= 0) | np.isinf(shape) | (rate < 0) | np.isinf(total)
    return unless_missing(found, exposure, events, *prior)


def _is_clean(*arrays: NDArray[Any]) -> bool:
    return not (_is_invalid(*arrays).any() or any(np.isnan(array).any() for array in arrays))


def _check(
    exposure: NDArray[Any],
    events: NDArray[Any],
    where: Any = True,
    way_out: str = ASK_FOR_NAN,
    prior: Sequence[NDArray[Any]] = (),
) -> None:
    if not (found := first_row(_is_invalid, where, exposure, events, *prior)):
        return
    position, (size, count, *shapes) = found
    if not _is_invalid(size, count):
        cause = f"shape = {shapes[0]}, rate = {shapes[1]}; {_PRIOR_RULE}"
        raise invalid_row("prior", position, cause, way_out)
    cause = f"exposure = {size}, events = {count}; {_cause(size, count)}"
    raise invalid_row("counts", position, cause, way_out)


def _cause(exposure: Any, events: Any) -> str:
    if exposure < 0 or events < 0:
        return "neither can be negative"
    if np.isinf(exposure) or np.isinf(events):
        return "both must be finite"
    return "events need an exposure above 0" if exposure == 0 else "the limit is 2**53 events"


_NAMES = ("exposure", "events")
EXPOSURES = PairRule(_NAMES, _NAMES, _is_clean, _is_invalid, _check, _checked_prior)
