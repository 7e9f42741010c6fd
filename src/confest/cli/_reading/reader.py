"""Reading a table with named columns, from one file or from several."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from confest._frames.tables import check_columns
from confest._support.spelling import listed
from confest.cli._reading import workbook
from confest.cli._reading.batch import FILE_STRIDE, Batch, Remarks, as_array, joined, shifted
from confest.cli._reading.blocks import Grid
from confest.cli._reading.names import column_key, is_string
from confest.cli._reading.source import FileOptions, Source
from confest.cli._reading.text import TextGrid
from confest.cli._reading.typed import TypedGrid


class TableReader:
    """A table that each iteration reads anew, a batch at a time, under the first file's names.

    `done` of `total` bytes is the progress of an iteration. Remarks on rows are made when the
    first iteration ends, and not again.
    """

    def __init__(self, grids: Sequence[Grid], options: FileOptions) -> None:
        self.options = options
        self.names = grids[0].names
        self.columns: list[str] = grids[0].schema.names
        self.done, self.total = 0, sum(grid.source.size for grid in grids)
        self.empty_rows = [0] * len(grids)  # left out of each file, once it is read
        self._grids = grids
        self._files = [grid.source.name for grid in grids] if len(grids) > 1 else []
        self._spellings = [_spelling(grids[0], grid) for grid in grids]
        self._types = {
            name: _common_type(name, grids, [spelling[position] for spelling in self._spellings])
            for position, name in enumerate(self.columns)
            if name not in grids[0].counts
        }
        self._noted = False

    def __iter__(self) -> Iterator[Batch]:
        remarks, before = Remarks(held=True, silent=self._noted), 0
        for index, grid in enumerate(self._grids):
            for batch, done in self._read(index, remarks):
                self.done = before + done
                yield batch
            before += grid.source.size
        self._noted = True
        remarks.release()

    def every_column(self) -> list[str]:
        """The first file's columns, including those that were not asked for."""
        source = self._grids[0].source
        return open_table([source], [], self.options, keep_others=True, also=self.names).columns

    def _read(self, index: int, remarks: Remarks) -> Iterator[tuple[Batch, int]]:
        grid, first = self._grids[index], True
        with naming(grid.source.name, bool(self._files)):
            empty_rows = 0
            for block in grid.blocks():
                self.empty_rows[index] = empty_rows = empty_rows + block.empty_rows
                table = block.table
                if self._files:
                    table = table.select(self._spellings[index]).rename_columns(self.columns)
                    fields = (f.with_type(self._types.get(f.name, f.type)) for f in table.schema)
                    table = table.cast(pa.schema(fields))
                found = {"left out as footnotes": as_array(block.footnotes), **block.remarks}
                for remark, rows in found.items():
                    if len(rows):
                        file = f" of {grid.source.name!r}" if self._files else ""
                        row = index * FILE_STRIDE + int(rows[0])
                        remarks.add(remark, len(rows), row, f"row {rows[0]}{file}")
                if len(table) or block.last:
                    numbers = shifted(block.row_numbers, index * FILE_STRIDE)
                    place = numbers, self._files, remarks, first, block.last
                    yield Batch(table, self.names, *place, grid.typed, block.unread), block.done
                    first = False


def open_table(
    files: Sequence[str | Source],
    wanted: Sequence[str],
    options: FileOptions,
    *,
    keep_others: bool,
    also: Sequence[str] = (),
    counts: Sequence[str] = (),
) -> TableReader:
    """Find the wanted columns, and with `keep_others` the rest. Cells of a text file stay text.

    The wanted columns must differ. Those in `also` are read too, and may repeat any other. Those
    of either that are in `counts` may come as int64, in a batch where they are whole numbers.
    """
    names = [file if isinstance(file, str) else file.name for file in files]
    refuse_repeats(names)
    grids: list[Grid] = []
    for file, name in zip(files, names, strict=True):
        with naming(name, len(files) > 1):
            source = Source(file, options) if isinstance(file, str) else file
            form = workbook.SheetGrid if source.kind == "workbook" else TextGrid
            grid = TypedGrid if source.typed else form
            grids.append(grid(source, [*wanted, *also], counts, options, keep_others))
            check_columns(list(set(grids[-1].names)), grids[-1].names[: len(wanted)])
    return TableReader(grids, options)


def read_table(
    files: Sequence[str | Source], wanted: Sequence[str], options: FileOptions, *, keep_others: bool
) -> Batch:
    return joined(list(open_table(files, wanted, options, keep_others=keep_others)))


def refuse_repeats(names: Sequence[str]) -> None:
    """Stop at a file that is given twice, under any name, since its rows would count twice."""
    seen: dict[object, str] = {}
    for name in names:
        status = None if name == "-" else os.stat(name)
        identity = (status.st_dev, status.st_ino) if status and status.st_ino else name
        if identity in seen:
            alias = "" if seen[identity] == name else f", once as {seen[identity]!r}"
            raise ValueError(f"the file {name!r} is given twice{alias}; give it once")
        seen[identity] = name


@contextmanager
def naming(file: str, among_several: bool) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if among_several:
            raise ValueError(f"in {file!r}, {error}") from None
        raise


def _spelling(first: Grid, other: Grid) -> list[str]:
    """The other file's name for each of the first file's columns."""
    ours, theirs = first.schema.names, other.schema.names
    pairs = {name: name for name in set(ours) & set(theirs)}
    pairs |= dict(zip(first.names, other.names, strict=True))
    taken = set(pairs.values())
    unpaired = {column_key(name): name for name in theirs if name not in taken}
    for name in ours:
        if name not in pairs and column_key(name) in unpaired:
            pairs[name] = unpaired.pop(column_key(name))
    for has, lacks, paired in (first, other, set(pairs)), (other, first, set(pairs.values())):
        if extra := [name for name in has.schema.names if name not in paired]:
            raise ValueError(
                f"{has.source.name!r} has the column(s) {listed(extra)}, which "
                f"{lacks.source.name!r} lacks; give files with the same columns, in any order"
            )
    return [pairs[name] for name in ours]


def _common_type(name: str, grids: Sequence[Grid], spellings: Sequence[str]) -> pa.DataType:
    """The type that holds a column's values from every file. Whole numbers can pass for text."""
    files = {
        grid.schema.field(spelling).type: grid.source.name
        for grid, spelling in zip(grids, spellings, strict=True)
    }
    if len(files) == 1:
        return next(iter(files))
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in files]
    if any(map(is_string, kinds)):
        kinds = [pa.string() if pa.types.is_integer(kind) else kind for kind in kinds]
    try:
        schemas = [pa.schema({name: kind}) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive").field(name).type
    except pa.ArrowException:
        found = " and ".join(f"{kind} in {file!r}" for kind, file in files.items())
        raise ValueError(f"column {name!r} holds {found}; save the files in one form") from None
