"""Reading CSV cells of any length."""

import csv
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_CELL = 2**31 - 1  # the limit is a C long, which has 32 bits on Windows
_lock = threading.Lock()
_replaced: list[int] = []


@contextmanager
def long_csv_cells() -> Iterator[None]:
    """Lift the csv module's limit, which the whole process shares, until the last reader ends."""
    with _lock:
        _replaced.append(csv.field_size_limit(_LONGEST_CELL))
    try:
        yield
    finally:
        with _lock:
            csv.field_size_limit(_replaced.pop())
