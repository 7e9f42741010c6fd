"""Reading a table with named columns from Parquet or delimited text."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from confest._inputs.arrow import without_views
from confest._inputs.tables import check_columns
from confest.cli._reading.delimited import read_delimited
from confest.cli._reading.sheet import Sheet, distinct_names, find_column
from confest.cli._reading.source import is_parquet, open_source, read_text


def read_table(
    file: str,
    wanted: Sequence[str],
    *,
    keep_others: bool,
    encoding: str,
    separator: str | None,
    also: Sequence[str] = (),
) -> Sheet:
    """Read the wanted columns, and with `keep_others` the rest. Cells of a text file stay text.

    The wanted columns must differ. Those in `also` are read too, and may repeat any other.
    """
    different, wanted = len(wanted), [*wanted, *also]
    source = open_source(file)
    if is_parquet(source):
        sheet = _read_parquet(source, wanted, keep_others)
    else:
        sheet = read_delimited(read_text(source, encoding), wanted, keep_others, separator)
    check_columns(list(set(sheet.names)), sheet.names[:different])
    return sheet


def _read_parquet(source: pa.NativeFile, wanted: Sequence[str], keep_others: bool) -> Sheet:
    try:
        parquet = pq.ParquetFile(source)
        names = [find_column(parquet.schema_arrow.names, name) for name in wanted]
        table = parquet.read(None if keep_others else list(dict.fromkeys(names)))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged or cut short: {error}") from error
    # A new table, since the writer's metadata describes the old order of rows.
    table = pa.table(table.columns, names=distinct_names(table.column_names))
    return Sheet(without_views(table), names)
