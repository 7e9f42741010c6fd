"""Types: the vectors of counts that a sample can have."""

import itertools
import math
import operator
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from confest._frames.overloads import OneRow
from confest._frames.symbols import Labelled, PerSymbol, read_counts, read_matching, require_whole
from confest.pmf._frequencies import require_pmf

# Exact integers take time quadratic in their length: about a second at this one.
_MOST_DIGITS = 100_000
_MOST_LISTED_COUNTS = 20_000_000


def count_types(n: int, k: int) -> int:
    """The number of types of n observations over k symbols, C(n + k - 1, k - 1), exactly.

    An answer of more than 100,000 digits is refused.

    Examples
    --------
    >>> from confest.pmf import count_types
    >>> count_types(10, 3)
    66
    """
    n, k = operator.index(n), operator.index(k)
    if n < 0 or k < 1:
        raise ValueError(f"n is {n} and k is {k}; n must be 0 or more, and k 1 or more")
    few, many = sorted((n, k - 1))
    if few:
        # The exponent of Stirling's formula; lgamma would cancel where one side is huge.
        ratio = max(few / many, 1e-300)
        nats = few * (math.log(few + many) - math.log(few) + math.log1p(ratio) / ratio)
        _require_short(nats, "scipy.special.gammaln gives its logarithm")
    return math.comb(few + many, few)


def types(n: int, k: int) -> NDArray[np.int64]:
    """Every type of n observations over k symbols, as rows of counts in lexicographic order.

    A table of more than 20 million entries is refused.

    Examples
    --------
    >>> from confest.pmf import types
    >>> types(2, 3).tolist()
    [[0, 0, 2], [0, 1, 1], [0, 2, 0], [1, 0, 1], [1, 1, 0], [2, 0, 0]]
    """
    rows = count_types(n, k)
    if rows * k > _MOST_LISTED_COUNTS:
        raise ValueError(
            f"the types for n={n} and k={k} fill more than {_MOST_LISTED_COUNTS:,} entries; "
            "count_types() counts them without listing them"
        )
    if k == 1:
        return np.array([[n]], dtype=np.int64)
    # A type is a choice of k - 1 dividers among n + k - 1 places.
    choices = itertools.chain.from_iterable(itertools.combinations(range(n + k - 1), k - 1))
    dividers = np.fromiter(choices, np.int64, rows * (k - 1)).reshape(rows, k - 1)
    return np.diff(dividers, prepend=-1, append=n + k - 1) - 1


def type_class_size(counts: PerSymbol) -> int:
    """The number of sequences with these counts, n! / (n_1! ... n_k!), exactly.

    An answer of more than 100,000 digits is refused: see `log_type_class_size`.

    Examples
    --------
    >>> from collections import Counter
    >>> from confest.pmf import type_class_size
    >>> type_class_size(Counter("mississippi"))
    34650
    """
    table = read_counts(counts)
    if table.values.ndim != 1:
        raise ValueError("counts is a table; give one type, or use log_type_class_size()")
    _require_short(_log_class_sizes(table).item(), "use log_type_class_size()")
    seen = [int(count) for count in table.values[table.values > 0]]
    return math.prod(map(math.comb, itertools.accumulate(seen), seen))


@overload
def log_type_class_size(counts: OneRow) -> float: ...
@overload
def log_type_class_size(counts: PerSymbol) -> Any: ...
def log_type_class_size(counts: Any) -> Any:
    """The natural logarithm of `type_class_size`, for a type or each row of a table of them.

    Examples
    --------
    >>> from confest.pmf import log_type_class_size
    >>> round(log_type_class_size([10**6, 10**6]), 3)
    1386286.881
    """
    table = read_counts(counts)
    return table.wrap_rows(_log_class_sizes(table))


@overload
def log_likelihood(counts: OneRow, p: OneRow) -> float: ...
@overload
def log_likelihood(counts: PerSymbol, p: PerSymbol) -> Any: ...
def log_likelihood(counts: Any, p: Any) -> Any:
    """The log-probability of one sequence with these counts, sum n_i log p_i.

    Add `log_type_class_size` for the log-probability of the type.

    Parameters
    ----------
    counts, p : array_like, mapping, Series or DataFrame
        Either or both may be a table, which gives one value a row.

    Returns
    -------
    float, ndarray or Series
        -inf where a seen symbol has probability 0.

    Examples
    --------
    >>> from confest.pmf import log_likelihood
    >>> round(log_likelihood([2, 1, 0], [0.5, 0.5, 0]), 4)
    -2.0794
    """
    from scipy.special import xlogy

    table = read_counts(counts)
    pmfs = read_matching(p, table, "p")
    require_pmf(pmfs)
    shaped_like = table if table.values.ndim == 2 else pmfs
    return shaped_like.wrap_rows(xlogy(table.table, pmfs.table).sum(axis=1))


def _log_class_sizes(counts: Labelled) -> Any:
    """With Stirling's leading terms cancelled by hand: log-gammas alone would lose every digit."""
    require_whole(counts, "a type")
    n = np.maximum(counts.table.sum(axis=1, keepdims=True), 1)
    seen = counts.table > 0
    x = np.where(seen, counts.table, n)
    terms = np.where(seen, x * np.log1p((n - x) / x) - _stirling_remainder(x), 0)
    return np.where(seen.any(axis=1), terms.sum(axis=1) + _stirling_remainder(n[:, 0]), 0)


def _stirling_remainder(x: Any) -> Any:
    """log x! - (x log x - x), for x >= 1."""
    from scipy.special import gammaln

    series = np.log(2 * np.pi * x) / 2 + (1 - (1 - 2 / (7 * x**2)) / (30 * x**2)) / (12 * x)
    return np.where(x < 50, gammaln(x + 1) - x * np.log(x) + x, series)  # DLMF 5.11.1


def _require_short(nats: float, remedy: str) -> None:
    digits = nats / math.log(10)
    if digits > _MOST_DIGITS:
        raise ValueError(
            f"the answer has about {digits:.3g} digits, and the limit is {_MOST_DIGITS:,}; {remedy}"
        )
