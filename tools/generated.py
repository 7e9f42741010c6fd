"""The command line that every generator shares: write a file, or check that it is current."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def write_or_check(description: str, files: dict[str, Callable[[], str]]) -> None:
    """Write each file's text, or with --check exit with an error if one differs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check
    for name, make_text in files.items():
        path, text = ROOT / name, make_text()
        if not check:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date; run the same command without --check")
