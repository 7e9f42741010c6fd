"""Every co-occurring pair, scored and sorted."""

from typing import Any

import numpy as np

from confest._inputs.estimator import check_estimator
from confest._inputs.options import Progress, checked_progress, checked_top, positive_integer
from confest.estimators import Estimator, LowerBound
from confest.rules import _dask
from confest.rules._columns import Columns
from confest.rules._cooccurrence import (
    PairCounter,
    Pairs,
    best_pairs,
    score_range,
    scored,
    too_many,
)
from confest.rules._incidence import Incidence
from confest.rules._rules import Rules
from confest.rules._transactions import as_transactions

_DEFAULT_ESTIMATOR = LowerBound()


def pairs(
    transactions: Any,
    estimator: Estimator = _DEFAULT_ESTIMATOR,
    top: int | None = None,
    *,
    max_pairs: int = 50_000_000,
    progress: Progress | None = None,
) -> Rules:
    """Score every rule a -> b whose two items share a basket.

    Parameters
    ----------
    transactions : Transactions, or baskets
        Baskets, a sparse matrix or a table of booleans may be passed as they are. A Dask
        collection is counted where it lies, and only the result is gathered.
    estimator : callable
        ``estimator(n, x)`` scores float64 arrays of counts, element by element. Pairs that score
        NaN are left out, so ``MLE(min_support=k)`` gives Apriori's pairs.
    top : int, optional
        Keep only this many. Memory then follows the data and `top`, not the number of pairs.
    max_pairs : int
        A larger result is refused with a ValueError. A pair takes up to 80 bytes while sorting.
    progress : callable, optional
        Called as ``progress(done, total)`` from the calling thread as the work goes on, and last
        with ``done == total``. On Dask's local schedulers that is the only call.

    Returns
    -------
    Rules
        Best first. Ties go by the antecedent's label, then the consequent's.

    Examples
    --------
    >>> from confest.rules import pairs
    >>> baskets = [["tea", "milk"]] * 9 + [["tea"], ["milk"], ["milk"], ["caviar", "toast"]]
    >>> pairs(baskets, top=3)
    3 rules
    rule              n  x  support  confidence   lift   score
    tea -> milk      10  9   0.6923         0.9  1.064  0.5302
    milk -> tea      11  9   0.6923      0.8182  1.064  0.4627
    caviar -> toast   1  1  0.07692           1     13     0.1
    """
    check_estimator(estimator)
    top = checked_top(top, least=1)
    max_pairs = positive_integer("max_pairs", max_pairs)
    progress = checked_progress(progress)
    data = as_transactions(transactions)._data
    if isinstance(data, _dask.Partitions):
        (labels, counts, n_baskets), found = _dask.pairs(data, estimator, top, max_pairs, progress)
    else:
        labels, counts, n_baskets = data.labels, data.counts, data.n_baskets
        found = _local_pairs(data, estimator, top, max_pairs, progress)
    antecedent, consequent, x, score = found
    columns = Columns(
        labels, counts, n_baskets, antecedent[:, None], consequent, counts[antecedent], x, score
    )
    return Rules(columns, "confidence", getattr(estimator, "alpha", None))


def _local_pairs(
    data: Incidence, estimator: Estimator, top: int | None, max_pairs: int, progress: Progress
) -> Pairs:
    counter = PairCounter(data)
    ceiling, always_scored = score_range(estimator, data.counts)
    if top is not None and top <= max_pairs:
        max_pairs = np.iinfo(np.int64).max
    elif (fewest := counter.fewest_pairs(always_scored)) > max_pairs:
        raise too_many(fewest, max_pairs)

    candidates = np.flatnonzero(~np.isnan(ceiling))
    done, total = 0, int(counter.steps[candidates].sum()) + 1  # The last step is the sort.
    kept: list[Pairs] = []
    n_kept = 0
    cutoff = None  # Once `top` pairs are held, later ones must beat this: they lose ties.
    for block in counter.blocks(candidates):
        progress(done, total)
        done += int(counter.steps[block].sum())
        if cutoff is not None:
            block = block[ceiling[block] > cutoff]
        if not len(block):
            continue
        found = scored(*counter.count(block), data.counts, estimator)
        kept.append(found if cutoff is None else found.take(found.score > cutoff))
        n_kept += len(kept[-1].x)
        if n_kept > max_pairs:
            raise too_many(n_kept, max_pairs)
        if top is not None and n_kept >= 2 * top:
            kept, n_kept = [best_pairs(kept, top)], top
            cutoff = kept[0].score[-1]
    found = best_pairs(kept, top)
    progress(total, total)
    return found
