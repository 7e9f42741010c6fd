"""Every co-occurring pair, scored and sorted."""

from typing import Any, Literal

import numpy as np

from confest._inputs.estimator import check_estimator
from confest._inputs.options import Progress, checked_progress, checked_top, positive_integer
from confest._inputs.parameters import checked_inner_alpha
from confest.estimators import Estimator, LowerBound
from confest.rules import _dask
from confest.rules._columns import Columns
from confest.rules._cooccurrence import PairCounter, Pairs, best_pairs, too_many
from confest.rules._incidence import Incidence
from confest.rules._items import Named, listed
from confest.rules._pair_scores import PairScorer, Request, Totals
from confest.rules._rules import Rules
from confest.rules._transactions import as_transactions

_DEFAULT_ESTIMATOR = LowerBound()


def pairs(
    transactions: Any,
    estimator: Estimator = _DEFAULT_ESTIMATOR,
    top: int | None = None,
    *,
    by: Literal["confidence", "lift", "mutual"] = "confidence",
    antecedents: Named = None,
    consequents: Named = None,
    per_antecedent: int | None = None,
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
    by : {"confidence", "lift", "mutual"}
        By confidence, the score is the estimator's. Lift is that of `mine`, and takes only its
        alpha from the estimator, which must be a `LowerBound` with no prior. The mutual score is
        the smaller of the estimator's for a -> b and for b -> a.
    antecedents, consequents : item or iterable of items, optional
        Score only the pairs with one of these on the left, or on the right.
    per_antecedent : int, optional
        Keep only this many for each antecedent, before `top` applies. Memory then follows the
        data and the result.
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
    >>> pairs(baskets, by="mutual", antecedents=["milk", "toast"], per_antecedent=1)
    2 rules
    rule              n  x  support  confidence   lift   score
    milk -> tea      11  9   0.6923      0.8182  1.064  0.4627
    toast -> caviar   1  1  0.07692           1     13     0.1
    """
    check_estimator(estimator)
    _check_score(by, estimator)
    if per_antecedent is not None:
        per_antecedent = positive_integer("per_antecedent", per_antecedent)
    request = Request(
        estimator,
        by,
        listed(antecedents),
        listed(consequents),
        per_antecedent,
        checked_top(top, least=1),
        positive_integer("max_pairs", max_pairs),
    )
    progress = checked_progress(progress)
    data = as_transactions(transactions)._data
    if isinstance(data, _dask.Partitions):
        totals, found = _dask.pairs(data, request, progress)
    else:
        totals = Totals(data.labels, data.counts, data.n_baskets)
        found = _local_pairs(data, PairScorer(request, totals), progress)
    antecedent, consequent, x, score = found
    columns = Columns(*totals, antecedent[:, None], consequent, totals.counts[antecedent], x, score)
    return Rules(columns, by, getattr(estimator, "alpha", None))


def _check_score(by: str, estimator: Estimator) -> None:
    if by not in ("confidence", "lift", "mutual"):
        hint = "; mine scores by 'excess'" if str(by) == "excess" else ""
        raise ValueError(f"by must be 'confidence', 'lift' or 'mutual', not {by!r}{hint}")
    if by == "lift":
        if type(estimator) is not LowerBound or estimator != LowerBound(estimator.alpha):
            raise ValueError(
                f"by='lift' is a lower bound with a prior of its own, so it can't use {estimator!r}"
                "; leave the estimator out, or give LowerBound(alpha) for another level"
            )
        checked_inner_alpha(estimator.alpha)


def _local_pairs(data: Incidence, scorer: PairScorer, progress: Progress) -> Pairs:
    top, max_pairs = scorer.request.top, scorer.request.max_pairs
    counter = PairCounter(data, scorer.consequents)
    ceiling, always_scored = scorer.score_range()
    if top is not None and top <= max_pairs:
        max_pairs = np.iinfo(np.int64).max
    else:
        most = min(scorer.request.per_antecedent or len(data.labels), len(data.labels))
        fewest = int(np.minimum(counter.fewest_partners()[always_scored], most).sum())
        if fewest > max_pairs:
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
        kept.append(scorer.scored(*counter.count(block), cutoff))
        n_kept += len(kept[-1].x)
        if n_kept > max_pairs:
            raise too_many(n_kept, max_pairs)
        if top is not None and n_kept >= 2 * top:
            kept, n_kept = [best_pairs(kept, top)], top
            cutoff = kept[0].score[-1]
    found = best_pairs(kept, top)
    progress(total, total)
    return found
