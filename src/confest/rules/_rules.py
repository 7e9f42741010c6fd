"""A table of rules, best first."""

import operator
import os
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TextIO, overload

import numpy as np
from numpy.typing import NDArray

from confest._support.extras import require
from confest.rules import _arrow, _csv
from confest.rules._columns import NAMES, NUMBERS, Columns

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

_ROWS_SHOWN = 20
_ROWS_AT_ONCE = 16_384


class Rule(NamedTuple):
    """One row of `Rules`: `n` baskets hold the antecedent, and `x` of them the consequent too."""

    antecedent: tuple[Hashable, ...]
    consequent: Hashable
    n: int
    x: int
    support: float
    confidence: float
    lift: float
    score: float


def item_text(label: Hashable) -> str:
    """A label for people to read, with control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def rule_text(rule: Rule) -> str:
    return f"{', '.join(map(item_text, rule.antecedent))} -> {item_text(rule.consequent)}"


class Rules:
    """Association rules, best first, as `pairs` and `mine` return them.

    ``rules[3]`` is a `Rule`, and ``rules["score"]`` a column as a NumPy array. A slice, a boolean
    mask or an array of positions gives another `Rules`. Two tables are equal when their rows are.

    Attributes
    ----------
    columns : tuple of str
        ``antecedent`` (a tuple of items), ``consequent``, ``n`` (baskets with the antecedent),
        ``x`` (baskets with both), ``support`` (x over all baskets), ``confidence`` (x / n),
        ``lift`` (confidence over the consequent's share of all baskets) and ``score``.
    by : {"confidence", "lift"} or None
        What the score estimates. None after `read_csv`, since CSV holds only the rows.
    alpha : float or None
        The confidence level of the score, when it is known and there is one.

    Examples
    --------
    >>> from confest.rules import pairs
    >>> rules = pairs([["tea", "milk"], ["tea", "milk"], ["tea"]])
    >>> rules
    2 rules
    rule         n  x  support  confidence  lift   score
    milk -> tea  2  2   0.6667           1     1  0.2154
    tea -> milk  3  2   0.6667      0.6667     1  0.1409
    >>> rules[0].antecedent, rules["n"], len(rules[rules["confidence"] < 1])
    (('milk',), array([2, 3]), 1)
    """

    columns = NAMES

    def __init__(
        self, data: Columns, by: Literal["confidence", "lift"] | None, alpha: float | None
    ) -> None:
        if not isinstance(data, Columns):
            raise TypeError("Rules come from mine, pairs, Rules.read_csv or Rules.read_parquet")
        self._data = data
        self.by = by
        self.alpha = alpha

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            block = self._data.take(slice(start, start + _ROWS_AT_ONCE))
            yield from map(Rule, *(block.column(name).tolist() for name in NAMES))

    @overload
    def __getitem__(self, key: int) -> Rule: ...
    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | list[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Rule | NDArray[Any] | Self:
        if isinstance(key, str):
            if key not in NAMES:
                raise KeyError(f"there is no column {key!r}; the columns are {', '.join(NAMES)}")
            return self._data.column(key)
        if not isinstance(key, slice):
            if np.ndim(key) == 0:
                return next(iter(self[[operator.index(key)]]))
            is_cell = isinstance(key, tuple)  # rules[0, 1] would otherwise be two rows.
            key = np.asarray(key, dtype=None if len(key) else np.intp)
            if is_cell or key.ndim != 1 or key.dtype.kind not in "biu":
                raise TypeError(
                    "choose rules by a slice, a mask or positions, or one column by its name; "
                    "for several columns, use to_pandas()"
                )
        return type(self)(self._data.take(key), self.by, self.alpha)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules):
            return NotImplemented
        return all(np.array_equal(self[name], other[name]) for name in reversed(NAMES))

    def __repr__(self) -> str:
        rows: list[tuple[str, ...]] = [("rule", *NUMBERS)]
        for rule in self[:_ROWS_SHOWN]:
            measures = (format(value, ".4g" if value < 1000 else ".0f") for value in rule[4:])
            rows.append((rule_text(rule), str(rule.n), str(rule.x), *measures))
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = [f"{len(self):,} rule{'' if len(self) == 1 else 's'}"]
        for text, *numbers in rows:
            lines.append("  ".join([text.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]))
        if len(self) > _ROWS_SHOWN:
            lines.append(f"... and {len(self) - _ROWS_SHOWN:,} more")
        return "\n".join(lines)

    def to_pandas(self) -> "pd.DataFrame":
        """Return a pandas table, in which an antecedent is a tuple."""
        import pandas as pd

        return pd.DataFrame({name: self[name] for name in NAMES}, copy=False).infer_objects()

    def to_polars(self) -> "pl.DataFrame":
        """Return a Polars table. Labels of mixed types become text, as in `to_arrow`."""
        import polars as pl

        data = self._data
        labels = pl.Series(
            _arrow.of_one_type(data.labels), dtype=None if data.labels else pl.String
        )
        padded = labels.extend_constant(None, 1)  # NO_ITEM is -1, so it gathers this null.
        width = data.antecedent.shape[1]
        antecedent = padded.gather(data.antecedent.ravel()).reshape((-1, width)).arr.to_list()
        if width > 1:
            antecedent = antecedent.list.drop_nulls()
        return pl.DataFrame(
            {"antecedent": antecedent, "consequent": labels.gather(data.consequent)}
            | {name: pl.Series(self[name]) for name in NUMBERS}
        )

    def to_arrow(self) -> "pa.Table":
        """Return an Arrow table. A column has one type, so labels of mixed types become text."""
        require("pyarrow", extra="cli")
        return _arrow.table(self._data, _arrow.of_one_type(self._data.labels))

    def to_csv(self, file: str | os.PathLike[str] | TextIO) -> None:
        """Write CSV that `read_csv` reads back exactly.

        An antecedent is a JSON list. A consequent is written as it is, unless a spreadsheet would
        take it for a formula or its type would be lost: then it is a JSON list of one item.

        Parameters
        ----------
        file : path or open text file
            A path is replaced only once the whole table is written.
        """
        _csv.write(self._data, file)

    @classmethod
    def read_csv(cls, file: str | os.PathLike[str] | TextIO) -> Self:
        """Read rules that `to_csv` wrote."""
        return cls(_csv.read(file), None, None)

    def to_parquet(self, path: str | os.PathLike[str]) -> None:
        """Write Parquet that `read_parquet` reads back exactly, `by` and `alpha` included."""
        require("pyarrow", extra="cli")
        _arrow.write_parquet(self._data, self.by, self.alpha, path)

    @classmethod
    def read_parquet(cls, path: str | os.PathLike[str]) -> Self:
        """Read rules that `to_parquet` wrote."""
        require("pyarrow", extra="cli")
        return cls(*_arrow.read_parquet(path))
