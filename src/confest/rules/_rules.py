"""A table of rules, best first."""

import os
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TextIO, overload

import numpy as np
from numpy.typing import NDArray

from confest._support.extras import require
from confest.rules import _arrow, _csv, _frames
from confest.rules._columns import NAMES, NUMBERS, Columns
from confest.rules._evaluate import evaluate
from confest.rules._evaluation import Evaluation
from confest.rules._items import Named, chosen_items
from confest.rules._selection import check_column, chosen_rows, is_one_row, row_blocks
from confest.rules._text import ROWS_SHOWN, table_text
from confest.rules._transactions import as_transactions

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

Score = Literal["confidence", "lift", "excess", "mutual"]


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


class Rules:
    """Association rules, best first, as `pairs` and `mine` return them.

    ``rules[3]`` is a `Rule`, and ``rules["score"]`` a column as a NumPy array. A slice, a boolean
    mask or an array of positions gives another `Rules`. Two tables are equal when their rows are.
    ``rules["antecedent"] == ("eggs", "flour")`` marks the rules with just those items on the left.

    Attributes
    ----------
    columns : tuple of str
        ``antecedent`` (a tuple of items), ``consequent``, ``n`` (baskets with the antecedent),
        ``x`` (baskets with both), ``support`` (x over all baskets), ``confidence`` (x / n),
        ``lift`` (confidence over the consequent's share of all baskets) and ``score``.
    by : {"confidence", "lift", "excess", "mutual"} or None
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

    def __init__(self, data: Columns, by: Score | None, alpha: float | None) -> None:
        if not isinstance(data, Columns):
            raise TypeError("Rules come from mine, pairs, Rules.read_csv or Rules.read_parquet")
        self._data = data
        self.by = by
        self.alpha = alpha

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Rule]:
        for rows in row_blocks(len(self)):
            block = self._data.take(rows)
            yield from map(Rule, *(block.column(name).tolist() for name in NAMES))

    @overload
    def __getitem__(self, key: int) -> Rule: ...
    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | list[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Rule | NDArray[Any] | Self:
        if isinstance(key, str):
            check_column(key, NAMES)
            return self._data.column(key)
        chosen = type(self)(self._data.take(chosen_rows(key)), self.by, self.alpha)
        return next(iter(chosen)) if is_one_row(key) else chosen

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules):
            return NotImplemented
        return all(np.array_equal(self[name], other[name]) for name in reversed(NAMES))

    def __repr__(self) -> str:
        return table_text(NAMES, self[:ROWS_SHOWN], len(self))

    def having(self, antecedent: Named = None, consequent: Named = None) -> Self:
        """Return the rules with this item among those on the left, and that one on the right.

        Parameters
        ----------
        antecedent, consequent : item or iterable of items, optional
            Of several, any one will do; to require another, call `having` again. An unknown item
            is an error, and rules from a file know only the items that they hold.

        Examples
        --------
        >>> from confest.rules import pairs
        >>> pairs([["tea", "milk"], ["tea", "milk"], ["tea"]]).having("tea")
        1 rule
        rule         n  x  support  confidence  lift   score
        tea -> milk  3  2   0.6667      0.6667     1  0.1409
        """
        data, known = self._data, "basket that these rules know of"
        left = chosen_items("antecedent", antecedent, data.labels, known)
        right = chosen_items("consequent", consequent, data.labels, known)
        left = np.append(left, False)  # NO_ITEM is -1.
        return self[left[data.antecedent].any(axis=1) & right[data.consequent]]

    def evaluate(self, held_out: Any) -> Evaluation:
        """Count each rule in baskets that the search did not see, and test it there.

        ``p_value`` is that of Fisher's exact test, one-sided: are baskets with the antecedent
        likelier to hold the consequent than those without? ``adjusted_p_value`` is Holm's, over
        all of these rules. Keep those at or below 0.05, and the chance of keeping any rule that
        has no such association is at most 5%.

        Parameters
        ----------
        held_out : Transactions, or anything that `mine` takes
            Baskets that played no part in finding or choosing these rules, such as the second
            result of `Transactions.split`. They may have other items, and lack some.

        Examples
        --------
        >>> from confest.rules import pairs
        >>> rules = pairs([["tea", "milk"], ["tea", "milk"], ["tea"]])
        >>> rules.evaluate(5 * [["tea", "milk"], ["jam"]] + [["tea"]])
        2 rules
        rule         n  x  confidence   lift  p_value  adjusted_p_value
        milk -> tea  5  5           1  1.833  0.01299           0.02597
        tea -> milk  6  5      0.8333  1.833  0.01299           0.02597
        """
        return Evaluation(self._data, evaluate(self._data, as_transactions(held_out)._local()))

    def to_pandas(self) -> "pd.DataFrame":
        """Return a pandas table, in which an antecedent is a tuple."""
        return _frames.to_pandas({name: self[name] for name in NAMES})

    def to_polars(self) -> "pl.DataFrame":
        """Return a Polars table. Labels of mixed types become text, as in `to_arrow`."""
        return _frames.to_polars(self._data, {name: self[name] for name in NUMBERS})

    def to_arrow(self) -> "pa.Table":
        """Return an Arrow table. A column has one type, so labels of mixed types become text."""
        return _frames.to_arrow(self._data)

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
