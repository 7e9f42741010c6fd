"""Writing a file that appears whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def draft_of(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place and permissions of `path` if the block succeeds.

    A pipe or a device is written to as it is. Errors name `path`, never the draft.
    """
    name = os.fspath(path)
    try:
        with _opened(Path(name)) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, name) from None


class _AbandonedError(Exception):
    """Discards a draft."""


def check_writable(path: Path) -> None:
    """Raise now what `draft_of` would raise on opening this path after long work."""
    if not is_stream(path):
        with suppress(_AbandonedError), draft_of(path):
            raise _AbandonedError


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor, none of which may be replaced."""
    special = path.exists() and not (path.is_file() or path.is_dir())
    return special or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a name such as /dev/stdout leads to."""
    if not path.exists():  # which also rules out a loop of links
        return None
    while not (path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve()):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


def _opened(path: Path) -> AbstractContextManager[BinaryIO]:
    if (descriptor := _descriptor(path)) is not None:
        # Opening it afresh would empty a file that the shell is appending to.
        return open(descriptor, "wb", closefd=False)
    if is_stream(path):
        return path.open("wb")
    return _replacement(Path(os.path.realpath(path)))  # through a link, not over it


@contextmanager
def _replacement(target: Path) -> Iterator[BinaryIO]:
    mode = _mode_to_keep(target)
    # Beside the target: on Windows, a file from a temporary folder keeps its owner-only access.
    draft = target.with_name(f".confest-{os.urandom(8).hex()}")
    try:
        with _create(draft, 0o666 if mode is None else mode) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)  # with the bits that the umask took away
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()


def _mode_to_keep(target: Path) -> int | None:
    """The permissions of the file to replace, if there is one and the user may write it."""
    if target.is_dir():
        raise OSError(errno.EISDIR, "this is a folder, not a regular file; name a file to write")
    try:
        os.close(os.open(target, os.O_WRONLY))  # A rename would not ask the file's permission.
    except FileNotFoundError:
        return None
    except PermissionError as error:
        reason = "the file is read-only or locked; make it writable, or choose another name"
        raise OSError(error.errno, reason) from error
    return stat.S_IMODE(target.stat().st_mode)


def _create(draft: Path, mode: int) -> BinaryIO:
    try:
        return open(draft, "xb", opener=partial(os.open, mode=mode))
    except FileNotFoundError as error:
        raise OSError(error.errno, "there is no folder for this file; make it first") from error
    except PermissionError as error:
        reason = "the file's folder can't be written; make it writable, or choose another"
        raise OSError(error.errno, reason) from error
