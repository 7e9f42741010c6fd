"""The page that --output FILE.html writes."""

from pathlib import Path

REPORT_SUFFIX = ".html"
_MARK = b'<meta name="generator" content="confest.report">'


def is_report_name(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == REPORT_SUFFIX


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK in file.read(256)
