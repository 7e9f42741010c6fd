"""Removing unfinished files when a signal ends the process, which runs no `finally` block."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SIGNALS = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]

# Each file and the process that is writing it, since a forked child inherits this.
_unfinished: dict[Path, int] = {}


@contextmanager
def removed_on_termination(path: Path) -> Iterator[None]:
    """Remove `path` before SIGTERM or SIGHUP ends the process during the block.

    A signal that the program handles or ignores is left alone. Only the main thread may set a
    handler, so another thread's file is removed only while the main thread is in such a block too.
    """
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [s for s in _SIGNALS if may_handle and signal.getsignal(s) is signal.SIG_DFL]
    _unfinished[path] = os.getpid()
    try:
        for number in taken:
            signal.signal(number, _remove_and_end)
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is _remove_and_end:
                signal.signal(number, signal.SIG_DFL)
        del _unfinished[path]


def _remove_and_end(number: int, frame: object) -> None:
    for path, writer in _unfinished.copy().items():
        if writer == os.getpid():
            with suppress(OSError):
                path.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    sys.exit(128 + number)  # A container's first process outlives its own signal.
