"""The ``confest`` command."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from confest._support.extras import require

__all__ = ["main"]

_INTERRUPTED = 130  # what a shell reports for SIGINT


def main() -> None:
    """Run the command in ``sys.argv``, and exit with its status."""
    gc.freeze()  # NumPy's objects stay for good: no collection, nor the exit, need walk them.
    try:
        require("click", "rich", "pyarrow", extra="cli")
    except ImportError as error:
        sys.exit(f"Error: {error}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from confest.cli._app import app

        with _without_pandas():
            app.main(prog_name="confest", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except OSError as error:  # from --help or --version, which run before any command
        sys.exit(f"Error: {error}")
    finally:
        _drop_unwritable_output()


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def _without_pandas() -> Iterator[None]:
    """No command needs it, but PyArrow imports it if it can, which takes a third of a second."""
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def _drop_unwritable_output() -> None:
    """The failure has been reported. Python would try again as it exits, and complain at length."""
    try:
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
