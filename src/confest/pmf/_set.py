"""The Maximum Likelihood Set."""

# mypy: disable-error-code="overload-overlap"

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from confest._frames.overloads import FloatSeries, OneRow, Series, Symbol, XarrayOrDask
from confest._frames.symbols import Labelled, PerSymbol, read_counts, read_matching
from confest._inputs.numbers import Floats
from confest.pmf import _native
from confest.pmf._frequencies import PMF_SUM_TOLERANCE, require_pmf
from confest.pmf._information import log_of_base, shannon_entropy
from confest.pmf._references import (
    Distribution,
    Reference,
    is_distribution,
    reference_weights,
    select,
)
from confest.pmf._unbounded import UnboundedPmf

if TYPE_CHECKING:
    import typing_extensions
    from scipy.sparse import csr_array

    # The kind of container that results come in. With a default, annotations need not name it.
    _Kept = typing_extensions.TypeVar("_Kept", default=Any)
else:
    _Kept = TypeVar("_Kept")

# Four million rows, about 110 MB.
_MOST_SYMBOLS_FOR_CONSTRAINTS = 2000


@dataclass(frozen=True)
class Membership:
    """What `MaximumLikelihoodSet.check` found. It is true if the pmf is inside.

    Attributes
    ----------
    inside : bool
    pair : tuple or None
        The symbols (i, j) that most violate n_i p_j <= (n_j + 1) p_i: i has too little
        probability beside j. None if the pmf is inside.
    violation : float
        The left side over the right side, less 1. It is 0 inside, and infinite if p_i is 0.

    Examples
    --------
    >>> from confest import MaximumLikelihoodSet
    >>> MaximumLikelihoodSet([3, 0]).check([0.5, 0.5])
    Membership(inside=False, pair=(0, 1), violation=2.0)
    """

    inside: bool
    pair: tuple[Hashable, Hashable] | None
    violation: float

    def __bool__(self) -> bool:
        return self.inside

    def __str__(self) -> str:
        if self.pair is None:
            return "inside"
        i, j = self.pair
        if math.isinf(self.violation):
            return f"outside: {i!r} was seen, but has probability 0"
        return f"outside: p({j!r}) / p({i!r}) is {100 * self.violation:.4g}% above its limit"


class MaximumLikelihoodSet(Generic[_Kept]):
    """The pmfs under which the observed counts are at least as likely as any other counts.

    Its members satisfy n_i p_j <= (n_j + 1) p_i for all symbols i and j. Equivalently, they are
    w / sum(w) for weights with n_i <= w_i <= n_i + 1.

    Parameters
    ----------
    counts : array_like, mapping or Series
        One count a symbol, with 0 for an unseen one; they may be fractional. Labels are kept:
        results carry them, and labelled arguments are matched by them.

    Examples
    --------
    >>> from confest import MaximumLikelihoodSet
    >>> mls = MaximumLikelihoodSet({"a": 2, "b": 0, "c": 0})
    >>> mls.select()
    {'a': 0.5, 'b': 0.25, 'c': 0.25}
    >>> mls.contains({"c": 0.1, "b": 0.2, "a": 0.7})
    True
    """

    @overload
    def __init__(self: "MaximumLikelihoodSet[Floats]", counts: XarrayOrDask) -> None: ...
    @overload
    def __init__(
        self: "MaximumLikelihoodSet[dict[Symbol, float]]", counts: Mapping[Symbol, Any]
    ) -> None: ...
    @overload
    def __init__(self: "MaximumLikelihoodSet[FloatSeries]", counts: Series) -> None: ...
    @overload
    def __init__(self: "MaximumLikelihoodSet[Floats]", counts: PerSymbol) -> None: ...
    def __init__(self, counts: Any) -> None:
        self._counts = read_counts(counts, copy=True)
        if self._counts.values.ndim != 1:
            raise ValueError(
                "counts is a table, but a set describes one distribution; "
                "confest.pmf.MLS() selects for each row of a table"
            )

    def _wrap(self, values: Floats) -> _Kept:
        kept: _Kept = self._counts.wrap(values)
        return kept

    def __repr__(self) -> str:
        return f"<MaximumLikelihoodSet: n={self.n:.15g}, k={self.k}>"

    def __contains__(self, p: PerSymbol) -> bool:
        return self.check(p).inside

    @property
    def counts(self) -> _Kept:
        """A copy of the counts, with their labels."""
        return self._wrap(self._counts.values.copy())

    @property
    def n(self) -> float:
        """The number of observations."""
        return float(self._counts.values.sum())

    @property
    def k(self) -> int:
        """The number of symbols."""
        return self._counts.values.size

    @overload
    def contains(self, p: OneRow, *, rtol: float = ...) -> bool: ...
    @overload
    def contains(self, p: PerSymbol, *, rtol: float = ...) -> Any: ...
    def contains(self, p: Any, *, rtol: float = 1e-12) -> Any:
        """Test a pmf against all k (k - 1) constraints, in one pass.

        Parameters
        ----------
        p : array_like, mapping, Series or DataFrame
            A pmf, or a table with one a row. Each must sum to 1 within 1e-6.
        rtol : float
            How far a constraint's left side may exceed its right side, as a fraction of it.
            Selected pmfs lie on the boundary, where rounding decides without it.

        Returns
        -------
        bool, or an array or Series of bool

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([3, 1]).contains([[0.7, 0.3], [0.5, 0.5]])
        array([ True, False])
        """
        pmfs = read_matching(p, self._counts, "p")
        ratios, _ = self._worst_ratios(pmfs, rtol)
        return pmfs.wrap_rows(ratios <= 1 + rtol)

    def check(self, p: PerSymbol, *, rtol: float = 1e-12) -> Membership:
        """Like `contains` for one pmf, but report the worst violated constraint.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> print(MaximumLikelihoodSet({"a": 3, "b": 1}).check([0.5, 0.5]))
        outside: p('b') / p('a') is 50% above its limit
        """
        pmf = read_matching(p, self._counts, "p")
        if pmf.values.ndim != 1:
            raise ValueError("p is a table, but this takes one pmf; use contains() for several")
        (ratio,), (i, j) = self._worst_ratios(pmf, rtol)
        if ratio <= 1 + rtol:
            return Membership(True, None, 0.0)
        return Membership(False, (pmf.symbol(i), pmf.symbol(j)), float(ratio - 1))

    def _worst_ratios(self, pmfs: Labelled, rtol: float) -> tuple[Floats, tuple[int, int]]:
        if not 0 <= rtol < math.inf:
            raise ValueError(f"rtol is {rtol}; give a finite number, 0 or more")
        ratios = np.empty(len(pmfs.table))
        pair = _native.worst_ratios(self._counts.values, pmfs.table, PMF_SUM_TOLERANCE, ratios)
        if np.isnan(ratios).any():
            require_pmf(pmfs)
        return ratios, pair

    def constraints(self) -> "csr_array":
        """Build the sparse matrix A for which a pmf p is a member if ``A @ p <= 0``.

        It has a row n_i p_j - (n_j + 1) p_i for each ordered pair of symbols, by i and then j.
        More than 2,000 symbols are refused.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([3, 1]).constraints().toarray()
        array([[-2.,  3.],
               [ 1., -4.]])
        """
        from scipy.sparse import csr_array

        counts, k = self._counts.values, self.k
        if k > _MOST_SYMBOLS_FOR_CONSTRAINTS:
            raise ValueError(
                f"{k:,} symbols need {k * (k - 1):,} constraints, and the limit is "
                f"{_MOST_SYMBOLS_FOR_CONSTRAINTS:,} symbols; use contains(), or give your solver "
                "one more variable c with counts * c <= p <= (counts + 1) * c"
            )
        i, j = (index.astype(np.int32) for index in np.nonzero(~np.eye(k, dtype=bool)))
        entries = np.column_stack([-(counts[j] + 1), counts[i]]).ravel()
        starts = np.arange(0, entries.size + 1, 2, dtype=np.int32)
        matrix = csr_array((entries, np.column_stack([i, j]).ravel(), starts), shape=(i.size, k))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix

    @overload
    def select(self, reference: Reference = ...) -> _Kept: ...
    @overload
    def select(self, reference: Distribution) -> UnboundedPmf: ...
    def select(self, reference: Any = None) -> Any:
        """Find the member p with the least divergence D(p || reference).

        Parameters
        ----------
        reference : None, "uniform", "zipf", Zipf, array_like, mapping, Series or distribution
            The estimate to use if there were no counts; uniform by default. A pmf need not be
            normalised, but must be positive for every seen symbol.

            One of SciPy's discrete distributions extends the alphabet to all the integers. The
            labels must then be integers, and an array counts 0, 1, 2 and so on. A reference that
            is too wide to give a sure answer is refused.

        Returns
        -------
        ndarray, dict, Series or UnboundedPmf
            The pmf, with the labels of the counts; an `UnboundedPmf` for a SciPy distribution.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([1, 0, 0]).select([0.1, 0.6, 0.3]).round(4)
        array([0.3333, 0.3333, 0.3333])
        """
        if is_distribution(reference):
            return UnboundedPmf(self._counts, reference)
        return self._wrap(select(self._counts, reference))

    def reference_pmf(self, reference: Reference = None) -> _Kept:
        """The pmf that `select` measures divergence from, for a reference on these symbols.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([0, 5, 2]).reference_pmf("zipf") * 11
        array([2., 6., 3.])
        """
        # With no observations, selection checks the weights and normalises them.
        unseen = Labelled(np.zeros(self.k), self._counts.symbols)
        return self._wrap(select(unseen, reference_weights(self._counts, reference)[0]))

    def bounds(self) -> tuple[_Kept, _Kept]:
        """Return (low, high): each symbol's least and greatest probability in the set.

        These describe the set. They are not a confidence interval, which is far wider.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([3, 1]).bounds()
        (array([0.6, 0.2]), array([0.8, 0.4]))
        """
        counts, n = self._counts.values, self.n
        low = counts / (n + (self.k - 1)) if self.k > 1 else np.ones(1)
        return self._wrap(low), self._wrap((counts + 1) / (n + 1))

    def entropy_range(self, base: float = math.e) -> tuple[float, float]:
        """Return (low, high): the least and greatest entropy in the set, in nats by default.

        Examples
        --------
        >>> from confest import MaximumLikelihoodSet
        >>> MaximumLikelihoodSet([1, 0, 0, 0]).entropy_range(base=2)
        (0.0, 2.0)
        """
        unit = log_of_base(base)
        low = shannon_entropy(_sharpest_member(self._counts.values))
        high = shannon_entropy(select(self._counts, None)[0])
        return float(min(low, high) / unit), float(high / unit)


def _sharpest_member(counts: Floats) -> Floats:
    """Entropy is concave, so its least is at a vertex: one that adds 1 to the largest counts."""
    weights = np.sort(counts)[::-1].copy()
    before = weights * np.log(weights, out=np.zeros_like(weights), where=weights > 0)
    after = (weights + 1) * np.log1p(weights)
    # Adding 1 to none is never best: the vertex that adds 1 to the largest majorises it.
    totals = weights.sum() + np.arange(1, weights.size + 1)
    entropies = np.log(totals) - (before.sum() + np.cumsum(after - before)) / totals
    best = entropies.argmin()
    weights[: best + 1] += 1
    weights /= totals[best]
    return weights
