"""Baskets of items, from any of the forms they are kept in."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from confest._frames.labels import as_python
from confest._frames.tables import (
    check_columns,
    is_boolean_table,
    is_collection,
    is_dask_table,
    is_table,
)
from confest.rules import _dask, _split
from confest.rules._categories import read_categories
from confest.rules._incidence import (
    Incidence,
    LineColumns,
    read_baskets,
    read_matrix,
    read_one_hot,
    read_order_lines,
)

_TABLE_ADVICE = (
    "use Transactions.from_order_lines(table, basket=..., item=...) for one item a row, "
    "Transactions.from_one_hot(table) for one item a column, "
    "Transactions.from_table(table) for columns of categories, or "
    "Transactions.from_baskets(table.to_numpy().tolist()) for one basket of labels a row"
)


class Transactions:
    """Baskets of items, read once and ready for `pairs` and `mine`.

    Build one with `from_baskets`, `from_order_lines`, `from_one_hot`, `from_table` or
    `from_sparse`. An item is any hashable label, and counts once in a basket. Spaces around text
    are dropped, 2.0 is the item 2, and None, NaN, NA and empty text are not items. Given a Dask
    collection, each constructor is lazy, and the result is for `pairs`.

    Examples
    --------
    >>> from confest.rules import Transactions
    >>> baskets = Transactions.from_baskets([["tea", "milk", "tea"], ["tea ", None]])
    >>> baskets
    <Transactions: 2 baskets, 2 items>
    >>> baskets.items, baskets.counts
    (('milk', 'tea'), array([1, 2]))
    """

    def __init__(self, data: Incidence | _dask.Partitions) -> None:
        if not isinstance(data, Incidence | _dask.Partitions):
            raise TypeError(
                "use Transactions.from_baskets, from_order_lines, from_one_hot, from_table or "
                "from_sparse"
            )
        self._data = data

    @classmethod
    def from_baskets(cls, baskets: Iterable[Any]) -> Self:
        """Read baskets that each list their items.

        Parameters
        ----------
        baskets : iterable of iterables
            A list, a generator (read once), a column of lists, a dict of baskets or a Dask bag.
            A basket may also map items to quantities. An empty basket counts as a basket.
        """
        if is_table(baskets):
            raise TypeError(f"a table is not a list of baskets; {_TABLE_ADVICE}")
        if _are_groups(baskets):
            raise TypeError("pass the table, not its groups, to Transactions.from_order_lines")
        if sparse.issparse(baskets) or getattr(baskets, "dtype", None) == np.bool_:
            raise TypeError("a matrix is not a list of baskets; use Transactions.from_sparse")
        if is_collection(baskets):
            return cls(_dask.split_baskets(baskets))
        return cls(read_baskets(baskets))

    @classmethod
    def from_order_lines(
        cls,
        table: Any,
        basket: Hashable | list[Any],
        item: Hashable | list[Any],
        *,
        quantity: Hashable | None = None,
    ) -> Self:
        """Read a table with one item of one basket in each row, in any order.

        Parameters
        ----------
        table : pandas, Polars, Arrow or Dask table
        basket : column name, or a list of them
            Lines that agree in all these columns are one basket. A line that lacks any of the
            values is skipped.
        item : column name, or a list of them
            Each of these cells holds an item. A line with no item is skipped.
        quantity : column name, optional
            Lines where it is not above zero, such as returns, are skipped too.

        Examples
        --------
        >>> import pandas as pd
        >>> from confest.rules import Transactions
        >>> lines = pd.DataFrame({"order": [1, 2, 1], "product": ["tea", "tea", "milk"]})
        >>> Transactions.from_order_lines(lines, basket="order", item="product")
        <Transactions: 2 baskets, 2 items>
        """
        quantities = [] if quantity is None else [quantity]
        lines = LineColumns(_names(basket, "basket"), _names(item, "item"), quantities)
        if is_collection(table):
            return cls(_dask.split_order_lines(table, lines))
        return cls(read_order_lines(table, lines))

    @classmethod
    def from_table(cls, table: Any, columns: Hashable | list[Any] | None = None) -> Self:
        """Read a table of categories: a row is a basket, and a cell is the item "column=value".

        Parameters
        ----------
        table : pandas, Polars, Arrow or Dask table
            A missing value is no item.
        columns : column name, or a list of them, optional
            By default, every column, with a warning for any that seems to hold ids or measurements.

        Examples
        --------
        >>> import pandas as pd
        >>> from confest.rules import Transactions
        >>> people = pd.DataFrame({"deck": ["A", None, "A"], "class": [1, 3, 1]})
        >>> Transactions.from_table(people).items
        ('class=1', 'class=3', 'deck=A')
        """
        names = None if columns is None else _names(columns, "columns")
        if is_dask_table(table):
            names = names or list(table.columns)  # One partition is no ground for a warning.
            check_columns(list(table.columns), names)
            return cls(_dask.split(table, partial(read_categories, names=names)))
        return cls(read_categories(table, names))

    @classmethod
    def from_one_hot(cls, table: Any) -> Self:
        """Read a table with a row for each basket and a column for each item.

        Parameters
        ----------
        table : pandas (dense or sparse), Polars, Arrow or Dask table, or a matrix
            True or a quantity above zero means present. Every column is taken as an item.
        """
        if not is_table(table):
            return cls.from_sparse(table)
        if is_collection(table):
            return cls(_dask.split(table, read_one_hot))
        return cls(read_one_hot(table))

    @classmethod
    def from_sparse(cls, matrix: Any, labels: Iterable[Hashable] | None = None) -> Self:
        """Read a matrix with a row for each basket and a column for each item.

        Parameters
        ----------
        matrix : SciPy sparse matrix, NumPy array or Dask array
            True or a quantity above zero means present.
        labels : iterable, optional
            The item of each column, in the columns' order. By default, the column's number.
        """
        if is_table(matrix):
            raise TypeError("a table names its own columns; use Transactions.from_one_hot")
        if isinstance(labels, Mapping | set | frozenset):
            raise TypeError(
                f"labels must be in the columns' order, which a {type(labels).__name__} does not "
                "give; pass a list, such as sorted(vocabulary, key=vocabulary.get)"
            )
        names = None if labels is None else list(as_python(labels))
        if is_collection(matrix):
            return cls(_dask.split_matrix(matrix, names))
        return cls(read_matrix(matrix, names))

    @property
    def items(self) -> tuple[Hashable, ...]:
        """The items that occur, in the order that breaks ties: numbers first, then text."""
        return self._local().labels

    @property
    def counts(self) -> NDArray[np.int64]:
        """How many baskets hold each of `items`."""
        return self._local().counts

    def to_sparse(self) -> "sparse.csr_array[np.bool_, tuple[int, int]]":
        """Return a boolean matrix with a row for each basket and a column for each of `items`."""
        return self._local().matrix.copy()

    def split(self, share: float, seed: int = 0) -> tuple[Self, Self]:
        """Set some baskets aside at random: return those to mine, and those for `Rules.evaluate`.

        The same baskets and seed give the same two parts, in whatever order the baskets and their
        items came. Equal baskets are drawn one by one, like any others.

        Parameters
        ----------
        share : float
            The share to hold out, between 0 and 1. It is rounded to whole baskets.
        seed : int

        Examples
        --------
        >>> from confest.rules import Transactions
        >>> Transactions.from_baskets(10 * [["tea", "milk"]]).split(0.3)
        (<Transactions: 7 baskets, 2 items>, <Transactions: 3 baskets, 2 items>)
        """
        kept, held_out = _split.split(self._local(), share, seed)
        return type(self)(kept), type(self)(held_out)

    def __len__(self) -> int:
        return self._local().n_baskets

    def __repr__(self) -> str:
        if isinstance(self._data, _dask.Partitions):
            return f"<Transactions: {len(self._data.parts):,} Dask partitions>"
        return f"<Transactions: {len(self):,} baskets, {len(self.items):,} items>"

    def _local(self) -> Incidence:
        if isinstance(self._data, _dask.Partitions):
            raise TypeError(
                "these baskets are in a Dask collection, which only pairs takes; "
                "for anything else, bring it to this machine with .compute() first"
            )
        return self._data


def as_transactions(data: Any) -> Transactions:
    """Choose the constructor, where the form of the data leaves no doubt."""
    if isinstance(data, Transactions):
        return data
    if is_table(data):
        if not is_boolean_table(data):
            raise TypeError(f"this table could be read in several ways; {_TABLE_ADVICE}")
        return Transactions.from_one_hot(data)
    if getattr(data, "ndim", None) == 2 and not _are_groups(data):
        if sparse.issparse(data) or data.dtype == np.bool_:
            return Transactions.from_sparse(data)
        if data.dtype.kind in "iuf":
            raise TypeError(
                "an array of numbers could hold quantities or item numbers; "
                "use Transactions.from_one_hot or Transactions.from_baskets"
            )
    return Transactions.from_baskets(data)


def _names(given: Any, argument: str) -> list[Hashable]:
    """One column's name or a list of them. A tuple is one name, as it is in pandas."""
    if getattr(given, "inferred_type", None):  # a pandas Index, such as table.columns[1:]
        given = list(given)
    if not isinstance(given, list):
        return [given]
    if not given:
        raise ValueError(f"{argument}= is an empty list; name at least one column")
    return given


def _are_groups(data: object) -> bool:
    """Whether this is what pandas' groupby returns."""
    return hasattr(type(data), "ngroups")
