"""Letting a command remove its unfinished files when a signal ends it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP leave the block as Ctrl-C would, and only then end the process.

    A signal that is already handled or ignored, as under nohup, is left alone.
    """
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [s for s in _SIGNALS if may_handle and signal.getsignal(s) is signal.SIG_DFL]
    received = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        sys.exit(128 + number)  # the status of a container's first process, which outlives a signal

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
