"""Keeping text from being run as a formula when a spreadsheet opens a CSV file.

Such text is written behind an apostrophe, which the reader takes off again. Text that already has
apostrophes there gets one more, so that the round trip is exact.
"""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"
_SIGNED_NUMBER = r"^[+-]\d*[.,]?\d+(?:[eE][+-]?\d+)?$"


def escape_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would evaluate."""
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescape_formulas(cells: pa.Array) -> pa.Array:
    """Undo `escape_formulas`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")
