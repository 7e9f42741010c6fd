"""Writing a file that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path that takes the place and permissions of `path` if the block succeeds."""
    target = Path(path).resolve()  # through a link, not over it
    with tempfile.TemporaryDirectory(prefix=".confest-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
