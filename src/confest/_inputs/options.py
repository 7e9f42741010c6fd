"""What a `top`, a size and a progress callback may be."""

from collections.abc import Callable
from numbers import Integral

Progress = Callable[[int, int], object]


def positive_integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < 1:
        raise ValueError(f"{name} must be 1 or more, not {value}")
    return int(value)


def checked_progress(progress: Progress | None) -> Progress:
    if progress is None:
        return lambda done, total: None
    if not callable(progress):
        raise TypeError(f"progress must be a function of (done, total), or None, not {progress!r}")
    return progress


def checked_top(top: object) -> int | None:
    if top is None:
        return None
    if isinstance(top, bool) or not isinstance(top, Integral):
        raise TypeError(f"top is {top!r}; give a whole number of rows, or None for all")
    if top < 0:
        raise ValueError(f"top is {top}; give 0 or more rows, or None for all")
    return int(top)
