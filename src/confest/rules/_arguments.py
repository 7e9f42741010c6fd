"""Arguments that `pairs` and `mine` share."""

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
