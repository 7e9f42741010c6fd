"""What a `top`, a size, a seed and a progress callback may be."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from confest._support.forks import fork_waits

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


def key_of(rng: Any) -> int:
    """The 64 bits behind a call's draws, from a Generator, which moves on, or a seed or None."""
    with fork_waits():  # NumPy imports this on first use
        from numpy.random import BitGenerator, Generator, SeedSequence, default_rng
    if not isinstance(rng, Generator | BitGenerator | SeedSequence | None):
        if not isinstance(rng, int | np.integer):
            raise TypeError(f"rng is {rng!r:.60}; give a NumPy Generator, a whole number or None")
        rng = checked_seed(rng)
    return int(default_rng(rng).integers(2**64, dtype=np.uint64))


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
