"""Writing rules, with what they did on held-out baskets if there were any."""

import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from confest.cli._writing.output import chosen_format, destination, emit
from confest.cli._writing.terminal import note, write_text

if TYPE_CHECKING:
    from confest.rules import Rules, Transactions

Added = dict[str, NDArray[Any]]

_LEVEL = 0.05
_BATCH_ROWS = 1 << 16
_ESSENTIAL = ("antecedent", "consequent", "n", "score")
_CSV_ROW = re.compile(r'((?:[^"\n]++|"[^"]*+")*+)\n')  # An item may hold a line end.


def held_out_columns(found: "Rules", held_out: "Transactions") -> Added:
    """Test the rules, say how many hold, and name the results apart from the mined columns."""
    tested = found.evaluate(held_out)
    holding = int((tested["adjusted_p_value"] <= _LEVEL).sum())
    note(
        f"{holding:,} of {len(found):,} rule(s) hold on the {len(held_out):,} held-out basket(s), "
        f"with adjusted_p_value at most {_LEVEL}"
    )
    return {
        f"held_{name}" if name in found.columns else name: tested[name]
        for name in tested.columns[2:]
    }


def emit_rules(
    found: "Rules", added: Added, output: Path | None, stream_format: str | None, shown_rows: int
) -> None:
    """Rules write their own CSV and Parquet, so that `Rules.read_csv` and its twin read them."""
    form = chosen_format(output, stream_format)
    if form == "parquet" and output:
        with _storable_items():
            _write_parquet(found, added, output)
    elif form == "csv":
        with _storable_items(), destination(output) as file:
            for rows in _batches(found):
                write_text(_csv(found, added, rows).encode(), file)
    else:
        tables = (_with_added(found[rows].to_arrow(), added, rows) for rows in _batches(found))
        if form == "table":  # x says as much, and the items need the room
            tables = (table.drop_columns("support") for table in tables)
        held = (
            "held_lift" if found.by in ("lift", "excess") else "held_confidence",
            "adjusted_p_value",
        )
        essential = (*_ESSENTIAL, *(held if added else ["x"]))
        emit(tables, output, stream_format, essential=essential, shown_rows=shown_rows)


@contextmanager
def _storable_items() -> Iterator[None]:
    """An item from Parquet may be a time or bytes, which stored rules can't hold."""
    try:
        yield
    except TypeError as error:
        cause = str(error).rpartition("; ")[0]
        raise ValueError(f"{cause}; write JSON instead, or save the column as text") from error


def _batches(found: "Rules") -> Iterator[slice]:
    for start in range(0, max(len(found), 1), _BATCH_ROWS):
        yield slice(start, start + _BATCH_ROWS)


def _with_added(table: pa.Table, added: Added, rows: slice) -> pa.Table:
    for name, column in added.items():
        table = table.append_column(name, pa.array(column[rows], from_pandas=True))
    return table


def _write_parquet(found: "Rules", added: Added, output: Path) -> None:
    if not added:
        found.to_parquet(output)
        return
    with tempfile.TemporaryDirectory() as folder:
        found.to_parquet(plain := Path(folder, "rules.parquet"))
        table = pq.ParquetFile(pa.BufferReader(plain.read_bytes())).read()
    with destination(output) as file:
        pq.write_table(_with_added(table, added, slice(None)), file)


def _csv(found: "Rules", added: Added, rows: slice) -> str:
    """Some rows, under the header if they are the first."""
    found[rows].to_csv(buffer := io.StringIO())
    text = buffer.getvalue()
    if added:
        cells = (
            [name, *("" if np.isnan(value) else repr(value) for value in column[rows].tolist())]
            for name, column in added.items()
        )
        text = "".join(
            ",".join(row) + "\n" for row in zip(_CSV_ROW.findall(text), *cells, strict=True)
        )
    return text.partition("\n")[2] if rows.start else text
