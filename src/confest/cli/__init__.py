"""The ``confest`` command."""

import io
import os
import sys

from confest._support.extras import require

__all__ = ["main"]

_INTERRUPTED = 130  # what a shell reports for SIGINT
_ABOUT = (
    "confest turns sparse counts into conservative probabilities. This command bounds and\n"
    "compares rates, ranks tables, finds association rules and fits n-gram models."
)


def main() -> None:
    """Run the command in ``sys.argv``, and exit with its status."""
    try:
        require("click", "rich", "pyarrow", extra="cli")
    except ImportError as error:
        sys.exit(f"{_ABOUT}\n\nError: {error}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from confest.cli._app import app

        app.main(prog_name="confest", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except OSError as error:  # from --help or --version, which run before any command
        sys.exit(f"Error: {error}")
    finally:
        _drop_unwritable_output()


def _drop_unwritable_output() -> None:
    """The failure has been reported. Python would try again as it exits, and complain at length."""
    try:
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
