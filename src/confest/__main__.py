"""The command line as a process of its own: ``confest``, or ``python -m confest``."""

import gc
import sys

from confest.cli import main


class _NoPandas:
    """No command needs it, but PyArrow imports it if it can, which takes a third of a second."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _run() -> None:
    """Shortcuts that a caller of `main` could not undo: PyArrow remembers that pandas is absent."""
    gc.freeze()  # NumPy's objects stay for good: no collection, nor the exit, need walk them.
    sys.meta_path.insert(0, _NoPandas())
    # Once it has freed so large a block, glibc keeps freed memory for the next batch. Otherwise
    # page faults take a fifth of the time.
    bytes(30 << 20)
    main()


if __name__ == "__main__":
    _run()
