"""Arrow's columns as CSV, whose text a spreadsheet never runs as a formula.

Such text is written behind an apostrophe, which the reader takes off again. Text that already has
apostrophes there gets one more, so that the round trip is exact.
"""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from confest.cli._writing.values import as_text, python_values

_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"
_SIGNED_NUMBER = r"^[+-]\d*[.,]?\d+(?:[eE][+-]?\d+)?$"


def csv_rows(columns: list[pa.Array]) -> pa.Buffer:
    arrays = (pa.array(column) if isinstance(column, list) else column for column in columns)
    cells = pa.table(list(map(_cells, arrays)), names=[""] * len(columns))
    # Arrow quotes all text or none. Plain cells are kinder to cut and awk, so prefer none.
    texts = (column for column in cells.columns if pa.types.is_string(column.type))
    quoted = any(pc.any(pc.match_substring_regex(text, '[",;\t\r\n]')).as_py() for text in texts)
    style = "needed" if quoted else "none"
    options = arrow_csv.WriteOptions(include_header=False, quoting_style=style)
    arrow_csv.write_csv(cells, buffer := pa.BufferOutputStream(), options)
    return buffer.getvalue()


def _cells(column: pa.Array) -> pa.Array:
    """Numbers as they are, and the rest as harmless text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_integer(kind):
        return column
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(column), None, column) if kind.bit_width > 16 else column
    if kind.num_fields or any(word in str(kind) for word in ("extension", "binary", "duration")):
        column = pa.array([v if v is None else as_text(v) for v in python_values(column)])
    cells = column.cast(pa.string())
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescape_formulas(cells: pa.Array) -> pa.Array:
    """Take off the apostrophes that `csv_rows` adds."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")
