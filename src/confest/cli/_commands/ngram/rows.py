"""The rows that `score` writes: one for each line, token or document."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from numpy.typing import NDArray

from confest.cli._commands.ngram.line_scores import Columns, Scores, measures
from confest.cli._reading.documents import Documents
from confest.cli._reading.sentences import Lines
from confest.cli._writing.formats import with_numbers
from confest.cli._writing.terminal import note
from confest.cli._writing.values import JsonRecords

if TYPE_CHECKING:
    import pyarrow as pa

TOKEN_COLUMNS = ("token", "log10_prob", "length", "unknown")


@dataclass
class Filter:
    """Keeps the rows whose perplexity is in a range or, with no limit, all of them."""

    least: float | None
    most: float | None
    _seen: int = 0
    _kept: int = 0

    def __bool__(self) -> bool:
        return self.least is not None or self.most is not None

    def keeps(self, perplexity: NDArray[np.float64]) -> NDArray[np.bool_]:
        most = math.inf if self.most is None else self.most
        kept = ((perplexity >= (self.least or 0)) & (perplexity <= most)) | (not self)
        self._seen, self._kept = self._seen + len(kept), self._kept + int(kept.sum())
        return kept

    def note_kept(self, what: str) -> None:
        if self:
            note(f"kept {self._kept:,} of {self._seen:,} {what}(s)")


def line_rows(lines: Lines, scores: Scores, wanted: Filter) -> "pa.Table":
    import pyarrow as pa

    columns = measures(scores.of_lines(lines))
    table = _placed(lines, np.arange(len(lines.texts)), arrow_columns(columns))
    table = table.append_column("text", pa.array(lines.texts, pa.string()))
    return table.filter(wanted.keeps(columns["perplexity"])) if wanted else table


def token_rows(lines: Lines, scores: Scores, wanted: Filter) -> "pa.Table":
    """A line that has no score has no rows."""
    import pyarrow as pa

    by_line = scores.of_lines(lines)
    kept = np.flatnonzero(wanted.keeps(by_line.perplexity()) & (by_line.tokens > 0))
    found = [s for at in kept for s in scores.model.token_scores(lines.texts[at], split=True)]
    columns = (
        pa.array([score.token for score in found], pa.string()),
        np.array([score.log_probability for score in found]) / math.log(10),
        np.array([score.length for score in found], np.int64),
        np.array([score.unknown for score in found], bool),
    )
    indices = np.repeat(kept, by_line.tokens[kept])
    return _placed(lines, indices, dict(zip(TOKEN_COLUMNS, columns, strict=True)))


def document_rows(
    documents: Documents, scores: Scores, wanted: Filter, prefix: str
) -> "pa.Table | JsonRecords":
    columns = measures(scores.of_documents(documents))
    kept = wanted.keeps(columns["perplexity"])
    columns = {prefix + name: column[kept] for name, column in columns.items()}
    if taken := [name for name in columns if name in documents.fields]:
        raise ValueError(
            f"the documents already have a field {taken[0]!r}; give the new ones other names, as "
            "with --prefix lm_"
        )
    if isinstance(documents.records, list):
        return with_numbers(list(compress(documents.records, kept.tolist())), columns)
    table = documents.records.filter(kept) if wanted else documents.records
    for name, column in arrow_columns(columns).items():
        table = table.append_column(name, column)
    return table


def arrow_columns(columns: Columns) -> dict[str, "pa.Array"]:
    import pyarrow as pa

    return {name: pa.array(column, mask=np.isnan(column)) for name, column in columns.items()}


def _placed(lines: Lines, indices: NDArray[np.intp], columns: dict[str, Any]) -> "pa.Table":
    import pyarrow as pa

    name = "<stdin>" if lines.file == "-" else click.format_filename(lines.file)
    numbers = indices.astype(np.int64) + lines.first
    return pa.table({"file": pa.repeat(name, len(indices)), "line": numbers, **columns})
