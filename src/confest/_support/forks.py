"""Keep a fork from cutting an import in two."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_importing: list[int] = []  # threads, once for each block that they are in


@contextmanager
def fork_waits() -> Iterator[None]:
    """Around a late import: a child would wait for ever on the lock of a half-loaded module.

    Threads don't wait for each other here, so this cannot deadlock with those locks.
    """
    with _changed:
        _importing.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _importing.remove(threading.get_ident())
            _changed.notify_all()


def _wait_for_imports() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importing) <= {threading.get_ident()})


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_imports, after_in_parent=_changed.release, after_in_child=_changed.release
    )
