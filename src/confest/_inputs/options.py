"""What a `top`, a size, a seed and a progress callback may be."""

import operator
from collections.abc import Callable
from typing import Any

Progress = Callable[[int, int], object]


class NotWholeError(TypeError, ValueError):
    """A size such as 2.5, which is wrong in both its type and its value."""


def positive_integer(name: str, value: object, most: int | None = None) -> int:
    return whole_number(name, value, 1, most)


def checked_top(top: object, least: int = 0) -> int | None:
    """How many rows to keep, or None for all."""
    return None if top is None else whole_number("top", top, least, None)


def checked_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, None)


def whole_number(name: str, value: Any, least: int, most: int | None) -> int:
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None:
        raise NotWholeError(f"{name} is {value!r:.60}, but {name} must be a whole number")
    if number < least or (most is not None and number > most):
        allowed = f"{least} or more" if most is None else f"{least} to {most:,}"
        raise ValueError(f"{name} is {number}, but {name} must be {allowed}")
    return number


def checked_progress(progress: Progress | None) -> Progress:
    if progress is None:
        return lambda done, total: None
    if not callable(progress):
        raise TypeError(f"progress must be a function of (done, total), or None, not {progress!r}")
    return progress
