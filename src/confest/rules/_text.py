"""Rules as text, for people to read."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

ROWS_SHOWN = 20


def item_text(label: Hashable) -> str:
    """A label for people to read, with control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def rule_text(rule: Sequence[Any]) -> str:
    antecedent, consequent, *_ = rule
    return f"{', '.join(map(item_text, antecedent))} -> {item_text(consequent)}"


def table_text(names: Sequence[str], first_rows: Iterable[Sequence[Any]], length: int) -> str:
    """The start of a table whose columns are antecedent, consequent, n, x and then measures."""
    rows: list[tuple[str, ...]] = [("rule", *names[2:])]
    for row in first_rows:
        measures = (format(value, ".4g" if value < 1000 else ".0f") for value in row[4:])
        rows.append((rule_text(row), str(row[2]), str(row[3]), *measures))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [f"{length:,} rule{'' if length == 1 else 's'}"]
    for text, *numbers in rows:
        lines.append("  ".join([text.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]))
    if length > ROWS_SHOWN:
        lines.append(f"... and {length - ROWS_SHOWN:,} more")
    return "\n".join(lines)
