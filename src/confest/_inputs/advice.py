"""Warnings about input that is valid, but seldom what was meant."""

import inspect
import warnings
from types import FrameType


def advise(message: str) -> None:
    """Warn at the line that called this library, however deep in it the input was read."""
    frame: FrameType | None = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "confest":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
