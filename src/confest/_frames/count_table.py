"""A sparse two-way table of counts with labels, which needs no table library."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# 800 MB of doubles, of which an estimator holds a few copies.
MOST_DENSE_CELLS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class CountTable:
    """How often each pair of labels was seen, as `table` returns it.

    Attributes
    ----------
    counts : scipy.sparse.csr_array
    rows, columns : tuple
        The labels of the first column of observations and of the second, sorted.
    missing : int
        How many observations were left out for a missing label.

    Examples
    --------
    >>> from confest.pmf import table
    >>> table(["a", "a", "b"], [1, 1, 2]).to_dict()
    {('a', 1): 2, ('b', 2): 1}
    """

    counts: "csr_array[Any]"
    rows: tuple[Hashable, ...]
    columns: tuple[Hashable, ...]
    missing: int = 0

    def to_dict(self) -> dict[tuple[Hashable, Hashable], int]:
        """The count of each pair that was seen. Its `entropy` is the joint entropy."""
        cells = self.counts.tocoo()
        entries = zip(cells.row.tolist(), cells.col.tolist(), cells.data.tolist(), strict=True)
        return {(self.rows[i], self.columns[j]): count for i, j, count in entries}

    def to_pandas(self) -> Any:
        """The table as a dense DataFrame."""
        import pandas as pd

        require_dense_size(self.counts.shape, "the table")
        return pd.DataFrame(self.counts.toarray(), list(self.rows), list(self.columns))

    def __repr__(self) -> str:
        return (
            f"<CountTable: {len(self.rows):,} x {len(self.columns):,} labels, "
            f"{self.counts.sum():,} observations, {self.missing:,} missing>"
        )


def require_dense_size(shape: tuple[int, ...], what: str) -> None:
    """Refuse to fill in the zeros of a large sparse table."""
    if (cells := math.prod(map(int, shape))) > MOST_DENSE_CELLS:
        raise ValueError(
            f"{what} is sparse, and this call needs all its {cells:,} cells in memory, above the "
            f"limit of {MOST_DENSE_CELLS:,}; give fewer rows at a time. entropy and "
            "mutual_information take any size, by default or with MaximumLikelihood()"
        )
