"""Documents: the text in one field of each record, with the rest of the record untouched.

JSON stays as the text that was read, in one pass. Only an output with columns needs a table of it.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple

from confest._support.spelling import did_you_mean, listed
from confest.cli._reading.decoding import LONGEST_ROW, TOO_LONG
from confest.cli._reading.json_text import Parsed, parse_records
from confest.cli._reading.sentences import Lines
from confest.cli._reading.source import FileOptions, Source
from confest.cli._reading.streams import Stream, naming_file, shown

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from confest.cli._writing.values import JsonRecords


class Documents(NamedTuple):
    """A missing text is empty. `fields` are those that any of the records has."""

    texts: list[str]
    records: "JsonRecords | pa.Table"
    fields: Collection[str]
    place: Callable[[int], str]

    def lines(self) -> tuple[Lines, list[int]]:
        """The lines of all the documents, and how many each has."""
        split = [text.split("\n") for text in self.texts]
        lengths = list(map(len, split))

        def row_of(index: int) -> str:
            return self.place(bisect_right(list(accumulate(lengths)), index))

        return Lines("", 1, list(chain.from_iterable(split)), row_of), lengths


def read_documents(
    streams: Iterable[Stream], field: str, options: FileOptions, *, keep_others: bool
) -> Iterator[Documents]:
    """Each file by itself, so their other fields may differ."""
    for stream in streams:
        with naming_file(stream.name):
            if stream.kind == "json":
                yield from _of_json(stream.name, stream.blocks(), field)
            elif not stream.has_no_records:
                source = Source(stream.name, options, stream.stored)
                yield from _of_table([source], field, options, keep_others, stream.report)


def read_document_table(
    streams: Iterable[Stream],
    field: str,
    options: FileOptions,
    update: Callable[..., None],
    *,
    keep_types: bool,
) -> Iterator[Documents]:
    """All the files as one table. Without `keep_types`, periods and intervals become text."""
    sources = [Source(stream.name, options, stream.stored) for stream in streams]
    for source in sources:
        if source.kind == "json":  # In a table, a list among texts would pass for one.
            with naming_file(source.name):
                for _ in _of_json(source.name, (b for b, _ in source.blocks(1 << 18)), field):
                    pass
    total = sum(source.size for source in sources)

    def report(done: int) -> None:
        update(description="Reading", completed=done, total=total)

    yield from _of_table(sources, field, options, True, report, keep_types)


def _of_json(name: str, blocks: Iterator[bytes], field: str) -> Iterator[Documents]:
    key = None
    for parsed in parse_records(blocks):
        fields = dict.fromkeys(chain.from_iterable(parsed.records))
        key = key or _spelling(field, list(fields), parsed)
        texts = [record.get(key) for record in parsed.records]
        for row, text in zip(parsed.rows, texts, strict=True):
            if not (text is None or isinstance(text, str)):
                raise ValueError(
                    f"row {row} has {str(text)[:60]} in the field {key!r}, which is not text; "
                    "make it text or null, or name another --field"
                )
        place = _placing(name, parsed.rows)
        yield Documents([text or "" for text in texts], parsed.texts, fields, place)


def _spelling(field: str, fields: list[str], first: Parsed) -> str:
    """A later record may lack the field. If all the first do, its name is taken to be wrong."""
    if field in fields:
        return field
    from confest.cli._reading.names import column_key  # which loads Arrow

    if len(matches := [name for name in fields if column_key(name) == column_key(field)]) == 1:
        return matches[0]
    raise ValueError(
        f"none of the first {len(first.rows):,} record(s) has the field {field!r}"
        f"{did_you_mean(field, fields)}; their fields are {listed(fields)}"
    )


def _placing(name: str, rows: "Sequence[int] | NDArray[np.int64]") -> Callable[[int], str]:
    return lambda index: f"{shown(name)}, row {rows[index]}"


def _of_table(
    sources: list[Source],
    field: str,
    options: FileOptions,
    keep_others: bool,
    report: Callable[[int], None],
    keep_types: bool = False,
) -> Iterator[Documents]:
    from confest.cli._reading.reader import open_table  # which loads Arrow

    options = replace(options, verbatim=True, keep_types=keep_types)
    reader = open_table(sources, [field], options, keep_others=keep_others)
    for batch in reader:
        report(reader.done)
        texts = _texts(batch.table[batch.names[0]], batch.names[0], batch.place)
        place = batch.place if batch.files else _placing(sources[0].name, batch.row_numbers)
        yield Documents(texts, batch.table, batch.table.column_names, place)


def _texts(column: Any, name: str, place: Callable[[int], str]) -> list[str]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from confest.cli._reading.batch import first_flagged
    from confest.cli._reading.names import decoded, is_string

    column = decoded(column)
    if column.null_count == len(column):
        return [""] * len(column)
    if not (is_string(column.type) or column.type in (pa.binary(), pa.large_binary())):
        raise ValueError(f"the field {name!r} holds {column.type}, not text; name another --field")
    if (long := first_flagged(pc.greater(pc.binary_length(column), LONGEST_ROW))) is not None:
        raise ValueError(f"{place(long)} {TOO_LONG}; split the document, or remove it")
    return list(column.cast(pa.large_string()).fill_null("").to_pylist())
