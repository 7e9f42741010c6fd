"""The best rules with several items in the antecedent."""

import math
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM
from confest._inputs.options import Progress, checked_progress, positive_integer
from confest._inputs.parameters import checked_inner_alpha
from confest._support.threads import get_num_threads
from confest.rules._columns import Columns
from confest.rules._incidence import Incidence
from confest.rules._items import Named, chosen_items
from confest.rules._layout import lay_out
from confest.rules._native import LONGEST_ANTECEDENT, Search, Worker
from confest.rules._rules import Rules
from confest.rules._transactions import as_transactions

MOST_RULES = 10_000_000
_SECONDS_BETWEEN_REPORTS = 0.1


def mine(
    transactions: Any,
    top: int = 100,
    max_antecedent: int = 3,
    by: Literal["confidence", "lift", "excess"] = "confidence",
    alpha: float = 0.99,
    keep_redundant: bool = False,
    consequents: Named = None,
    *,
    antecedents: Named = None,
    progress: Progress | None = None,
) -> Rules:
    """Find exactly the best rules, with no minimum support.

    Parameters
    ----------
    transactions : Transactions, or baskets
        Baskets, a sparse matrix or a table of booleans may be passed as they are.
    top : int
        How many rules to return, up to ten million. There may be fewer.
    max_antecedent : int
        The most items on the left of a rule, up to 16.
    by : {"confidence", "lift", "excess"}
        By confidence, the score is ``lower_bound(n, x, alpha)``. By lift it is
        ``lower_bound(n, x, alpha, prior=(1, (1 - p) / p)) / p``, where p is the share of baskets
        that hold the consequent. By excess it is n times the difference of that bound and p: the
        extra cases that the antecedent explains, at the least. By these two, an item in every
        basket is never a consequent.
    alpha : float
        The confidence level, from 0.5 to below 1.
    keep_redundant : bool
        A rule is redundant unless it scores strictly above every rule for the same consequent
        whose antecedent is a proper subset of its own, the empty one included. By excess it must
        also score above 0.
    consequents : item or iterable of items, optional
        Find only the rules that predict one of these.
    antecedents : item or iterable of items, optional
        Find only the rules that have no other items on the left.
    progress : callable, optional
        Called as ``progress(done, total)`` from the calling thread, about ten times a second, and
        last with ``done == total``. An exception from it stops the search, as Ctrl-C does.

    Returns
    -------
    Rules
        Best first. Ties go to the shorter antecedent, then by the antecedent's labels, then by the
        consequent's, so neither basket order nor the number of threads matters.

    Examples
    --------
    >>> from confest.rules import mine
    >>> baskets = 12 * [["flour", "eggs", "sugar"], ["flour"], ["eggs"], ["tea"]]
    >>> mine(baskets, top=1, consequents=["sugar"])
    1 rule
    rule                   n   x  support  confidence  lift   score
    eggs, flour -> sugar  12  12     0.25           1     4  0.7017
    """
    top = positive_integer("top", top)
    max_antecedent = positive_integer("max_antecedent", max_antecedent)
    if by not in ("confidence", "lift", "excess"):
        hint = "; pairs scores by 'mutual'" if str(by) == "mutual" else ""
        raise ValueError(f"by must be 'confidence', 'lift' or 'excess', not {by!r}{hint}")
    alpha = checked_inner_alpha(alpha)
    progress = checked_progress(progress)
    data = as_transactions(transactions)._local()
    allowed = chosen_items("antecedent", antecedents, data.labels)
    wanted = chosen_items("consequent", consequents, data.labels)
    if by != "confidence":
        wanted &= data.counts < data.n_baskets
    layout = lay_out(data, allowed, by)
    item_at, lengths = layout.labels, np.diff(data.matrix.indptr)
    top, max_antecedent = _within_limits(lengths[layout.repeats > 0], top, max_antecedent)

    # By lift and excess, consequents with the same count have the same prior.
    keys = np.zeros_like(item_at) if by == "confidence" else data.counts[item_at]
    group_counts, group_of = np.unique(keys, return_inverse=True)
    search = Search(
        **layout._asdict(),
        allowed=allowed[item_at],
        wanted=wanted[item_at],
        group_of=group_of.astype(np.int32),
        group_counts=group_counts.astype(np.int32),
        n_baskets=data.n_baskets,
        by=str(by),
        alpha=alpha,
        keep_redundant=bool(keep_redundant),
        top=top,
        max_antecedent=max_antecedent,
    )
    _run(search, data, max_antecedent, progress)

    antecedent, consequent, n, x, score = search.rules()
    sizes = (antecedent != NO_ITEM).sum(axis=1)
    order = np.lexsort((consequent, *antecedent.T[::-1], sizes, -score))
    found = Columns(data.labels, data.counts, data.n_baskets, antecedent, consequent, n, x, score)
    return Rules(found.take(order), by, alpha)


def _within_limits(lengths: NDArray[np.integer], top: int, max_antecedent: int) -> tuple[int, int]:
    """Lower `top` and `max_antecedent` to what baskets of these lengths allow, or refuse them."""
    max_antecedent = min(max_antecedent, int(lengths.max(initial=2)) - 1)
    if max_antecedent > LONGEST_ANTECEDENT:
        raise ValueError(f"max_antecedent can be at most {LONGEST_ANTECEDENT}; lower it")
    sizes, baskets = np.unique(lengths, return_counts=True)
    most = sum(
        count * (k + 1) * math.comb(size, k + 1)
        for size, count in zip(sizes.tolist(), baskets.tolist(), strict=True)
        for k in range(1, max_antecedent + 1)
    )
    if min(top, most) > MOST_RULES:
        raise ValueError(f"top is {top:,}, but at most {MOST_RULES:,} rules can be held; lower it")
    return max(min(top, most), 1), max_antecedent


def _run(search: Search, data: Incidence, max_antecedent: int, progress: Progress) -> None:
    """Search one antecedent length at a time, so that short rules raise the bar for long ones."""
    workers = [Worker(search) for _ in range(min(get_num_threads(), len(data.labels)))]
    steps = data.matrix.nnz
    total = max(max_antecedent * steps, 1)
    with ThreadPoolExecutor(max(len(workers), 1), "confest-mine") as pool:
        for length in range(1, max_antecedent + 1):
            search.begin(length)
            longest = 0
            try:
                running = {pool.submit(worker.walk) for worker in workers}
                while running:
                    progress(min((length - 1) * steps + search.steps_done(), total - 1), total)
                    ended, running = wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for walk in ended:
                        longest = max(longest, walk.result())
            finally:
                search.stop()
            if longest < length:
                break
    progress(total, total)
