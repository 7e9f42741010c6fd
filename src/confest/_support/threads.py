"""How many threads a call may use."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_MOST_AHEAD = 4  # each thread holds a result, and more would only wait for their consumer
_chosen: int | None = None


def set_num_threads(k: int | None) -> None:
    """Set how many threads a long call may use. Results never depend on it.

    Parameters
    ----------
    k : int or None
        None restores the default: ``CONFEST_NUM_THREADS``, else ``OMP_NUM_THREADS``, else the
        number of usable cores.

    Examples
    --------
    >>> import confest
    >>> confest.set_num_threads(1)
    >>> confest.get_num_threads()
    1
    >>> confest.set_num_threads(None)
    """
    global _chosen
    if k is not None and operator.index(k) < 1:
        raise ValueError(f"the number of threads is {k}; give 1 or more, or None for the default")
    _chosen = None if k is None else operator.index(k)


def get_num_threads() -> int:
    """Return how many threads a long call may use; see `set_num_threads`."""
    if _chosen is not None:
        return _chosen
    if own := os.environ.get("CONFEST_NUM_THREADS", "").strip():
        if not own.isdecimal() or int(own) < 1:
            raise ValueError(f"CONFEST_NUM_THREADS is {own!r}; set it to 1 or more, or unset it")
        return int(own)
    # OpenMP allows a list, a count for each level of nesting. A bad value is not ours to refuse.
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) >= 1:
        return int(outermost)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ahead(tasks: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    """The results in order. If making a task fails, that is raised in its turn too."""
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(threads, _MOST_AHEAD)
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        tasks = iter(tasks)
        while True:
            try:
                pending.append(pool.submit(next(tasks)))
            except Exception as error:
                yield from (future.result() for future in pending)
                if isinstance(error, StopIteration):
                    return
                raise
            if len(pending) > threads + 1:
                yield pending.popleft().result()
