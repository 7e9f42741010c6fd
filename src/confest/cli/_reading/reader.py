"""Reading a table with named columns from Parquet or delimited text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from confest._inputs.arrow import without_views
from confest._inputs.tables import check_columns
from confest.cli._reading.delimited import read_delimited, split_rows
from confest.cli._reading.sheet import Sheet, Tally, distinct_names, find_column, joined
from confest.cli._reading.source import FileOptions, Source, is_parquet, open_source, read_text


class Pieces:
    """A table in one file or several, which each iteration reads anew, a piece at a time.

    `done` of `total` is the progress of an iteration. Remarks on rows are made when the first
    iteration ends, and not again.
    """

    def __init__(self, sheets: list[Sheet]) -> None:
        self._sheets = sheets
        self._noted = False
        self.names = sheets[0].names
        self.columns: list[str] = sheets[0].table.column_names
        self.done, self.total = 0, len(sheets)

    def __iter__(self) -> Iterator[Sheet]:
        tally = Tally(held=True, silent=self._noted)
        for done, sheet in enumerate(self._sheets, 1):
            self.done = done
            yield replace(sheet, tally=tally)
        self._noted = True
        tally.release()


def open_table(
    files: Sequence[str],
    wanted: Sequence[str],
    options: FileOptions,
    *,
    keep_others: bool,
    also: Sequence[str] = (),
    counts: Sequence[str] = (),
) -> Pieces:
    """Find the wanted columns, and with `keep_others` the rest. Cells of a text file stay text.

    The wanted columns must differ. Those in `also` are read too, and may repeat any other. Those
    of either that are in `counts` come as int64 in a piece where they hold only whole numbers.
    """
    different, wanted = len(wanted), [*wanted, *also]
    sheets = []
    for file in files:
        source = open_source(file)
        if is_parquet(source):
            sheet = _read_parquet(source, wanted, keep_others)
        else:
            text = read_text(source, options.encoding)
            sheet = read_delimited(text, wanted, keep_others, options.separator)
        check_columns(list(set(sheet.names)), sheet.names[:different])
        sheets.append(sheet)
    return Pieces(sheets)


def read_table(
    files: Sequence[str],
    wanted: Sequence[str],
    options: FileOptions,
    *,
    keep_others: bool,
    also: Sequence[str] = (),
) -> Sheet:
    """The pieces of `open_table`, joined."""
    return joined(list(open_table(files, wanted, options, keep_others=keep_others, also=also)))


def read_rows(source: Source, options: FileOptions, skip: int = 0) -> Iterator[list[str]]:
    """The cells of each row after `skip` lines, as typed. An empty line is an empty row."""
    text = "".join(source.text().split("\n", skip)[skip:])
    return islice(split_rows("\n" * skip + text, options.separator or ","), skip, None)


def _read_parquet(source: pa.NativeFile, wanted: Sequence[str], keep_others: bool) -> Sheet:
    try:
        parquet = pq.ParquetFile(source)
        names = [find_column(parquet.schema_arrow.names, name) for name in wanted]
        table = parquet.read(None if keep_others else list(dict.fromkeys(names)))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged or cut short: {error}") from error
    # A new table, since the writer's metadata describes the old order of rows.
    table = pa.table(table.columns, names=distinct_names(table.column_names))
    return Sheet(without_views(table), names, range(1, len(table) + 1), typed=True)
