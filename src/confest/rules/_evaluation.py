"""A table of how rules did on held-out baskets."""

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from confest.rules import _frames
from confest.rules._columns import Columns
from confest.rules._selection import check_column, chosen_rows, is_one_row, row_blocks
from confest.rules._text import ROWS_SHOWN, table_text

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class EvaluatedRule(NamedTuple):
    """One row of an `Evaluation`."""

    antecedent: tuple[Hashable, ...]
    consequent: Hashable
    n: int
    x: int
    confidence: float
    lift: float
    p_value: float
    adjusted_p_value: float


class Evaluation:
    """How each rule did on held-out baskets, in the rules' order, as `Rules.evaluate` returns it.

    Rows and columns are chosen as from `Rules`. Choosing rows changes no adjusted p-value.

    Attributes
    ----------
    columns : tuple of str
        ``antecedent`` and ``consequent``; ``n``, ``x``, ``confidence`` and ``lift`` among the
        held-out baskets; ``p_value`` and ``adjusted_p_value``. Where no basket holds the
        antecedent, confidence and lift are NaN; where none holds the consequent, lift is.
    """

    columns = EvaluatedRule._fields

    def __init__(self, rules: Columns, numbers: Mapping[str, NDArray[Any]]) -> None:
        if not isinstance(rules, Columns):
            raise TypeError("an Evaluation comes from Rules.evaluate")
        self._rules = rules
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[EvaluatedRule]:
        for rows in row_blocks(len(self)):
            block = self[rows]
            yield from map(EvaluatedRule, *(block[name].tolist() for name in self.columns))

    @overload
    def __getitem__(self, key: int) -> EvaluatedRule: ...
    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | list[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> EvaluatedRule | NDArray[Any] | Self:
        if isinstance(key, str):
            check_column(key, self.columns)
            return np.array(self._numbers[key]) if key in self._numbers else self._rules.column(key)
        rows = chosen_rows(key)
        numbers = {name: column[rows] for name, column in self._numbers.items()}
        chosen = type(self)(self._rules.take(rows), numbers)
        return next(iter(chosen)) if is_one_row(key) else chosen

    def __repr__(self) -> str:
        return table_text(self.columns, self[:ROWS_SHOWN], len(self))

    def to_pandas(self) -> "pd.DataFrame":
        """Return a pandas table, in which an antecedent is a tuple."""
        return _frames.to_pandas({name: self[name] for name in self.columns})

    def to_polars(self) -> "pl.DataFrame":
        """Return a Polars table. Labels of mixed types become text, as in `to_arrow`."""
        return _frames.to_polars(self._rules, {name: self[name] for name in self._numbers})

    def to_arrow(self) -> "pa.Table":
        """Return an Arrow table. A column has one type, so labels of mixed types become text."""
        table = _frames.to_arrow(self._rules).select(self.columns[:2])
        for name in self._numbers:
            table = table.append_column(name, [self[name]])
        return table
