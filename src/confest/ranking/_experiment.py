"""An experiment: the ranking sums each arm's rows, and the arms of each segment are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL, UNIFORM
from confest._frames.labels import as_python, clean
from confest._frames.tables import (
    SCORE,
    Table,
    as_names,
    check_columns,
    is_dask_table,
    like,
    select,
)
from confest._inputs.counts import InvalidCountsError
from confest._inputs.numbers import Floats
from confest._inputs.options import key_of
from confest._inputs.parameters import checked_alpha
from confest._support.forks import fork_waits
from confest._support.spelling import did_you_mean, listed
from confest.decisions._compare import pooled_prior
from confest.decisions._two_pairs import checked_prior
from confest.ranking._clusters import effective
from confest.ranking._count_columns import WAY_OUT, CountColumns, Pair, Total, rate_columns
from confest.ranking._job import Job, Rows, with_gaps
from confest.ranking._keys import first_of_category
from confest.ranking._routes import opened, rank_source

_Frame = TypeVar("_Frame")
_Roles: TypeAlias = tuple[tuple[str, str], ...]  # each key, after the argument that named it
_COUNTS = ("trials", "successes")
ADDED = (*_COUNTS, "estimate", "lower", "upper", "p_best", "expected_loss")
AGAINST_CONTROL = ("p_better", "lift", "lift_low", "lift_high")


def experiment(
    frame: _Frame,
    trials: str | None = None,
    successes: str | None = None,
    *,
    arm: str,
    failures: str | None = None,
    control: object = None,
    within: str | Sequence[str] | None = None,
    cluster: str | Sequence[str] | None = None,
    alpha: float = 0.99,
    prior: tuple[float, float] | None = None,
    seed: int | np.random.Generator | None = 0,
) -> _Frame:
    """Say which arm of an experiment has the highest rate, and how each compares with a control.

    Parameters
    ----------
    frame : table
        Any table that `rank` takes. A lazy one is computed at once.
    trials, successes, failures : str
        The columns of counts, as in `rank`. With ``successes`` alone, each row is one trial.
    arm : str
        The column that names the arms. Each arm's rows are summed.
    control : optional
        The arm to compare the others with, as it stands in that column.
    within : str or sequence of str, optional
        Treat each value of these columns, or segment, as an experiment of its own.
    cluster : str or sequence of str, optional
        The column whose rows are not independent, such as a user or a question. Arms that share
        clusters are compared in pairs, by random draws.
    alpha : float
        The level of each one-sided bound, and the probability that the lift is in its interval.
    prior : pair of float, optional
        The shapes of every arm's beta prior. The default is that of `compare`, centred on the rate
        of all the segment's arms together.
    seed : int or numpy.random.Generator, optional
        For the draws, where arms share clusters.

    Returns
    -------
    table
        Of the kind that `rank` gives, with a row for each arm of each segment, in the order in
        which they first appear. After the segment and the arm come ``trials``, ``successes``, the
        posterior mean ``estimate``, its bounds ``lower`` and ``upper``, the probability ``p_best``
        that the arm's rate is the highest, and ``expected_loss``, the rate that choosing it gives
        up on average. A control adds ``p_better``, ``lift``, ``lift_low`` and ``lift_high``, where
        0.1 is 10% above the control. They are missing for the control itself, and in a segment
        that lacks it.

    Examples
    --------
    >>> import confest, pandas as pd
    >>> test = pd.DataFrame({"page": ["old", "new"], "visits": 20_000, "sales": [92, 115]})
    >>> result = confest.experiment(test, "visits", "sales", arm="page", control="old")
    >>> result[["page", "p_best", "lift"]].round(3)
      page  p_best   lift
    0  old   0.055    NaN
    1  new   0.945  0.247
    """
    counts = rate_columns(trials, successes, failures, "experiment", "arm")
    within, cluster = as_names(within), as_names(cluster)
    alpha, key = checked_alpha(alpha), key_of(seed)
    given = None if prior is None else checked_prior(BINOMIAL.checked_prior(prior))
    keys = (*(("within", name) for name in within), ("arm", arm))
    roles = (*keys, *(("cluster", name) for name in cluster))
    taken = (SCORE, *ADDED, *(() if control is None else AGAINST_CONTROL))
    for role, name in roles:
        if isinstance(name, str) and name in taken:
            raise ValueError(
                f"{role}={name!r} clashes with a column that experiment makes; rename it first"
            )

    with opened(frame) as source:
        cells = arms = _summed(source, counts, roles)
    if cluster:
        arms = _summed(cells, Pair(BINOMIAL, *_COUNTS), keys)
    segments, (n, x) = _numbered(arms, within), _counts(arms)
    is_control = None if control is None else _is_control(arms, arm, control)

    with fork_waits():  # these load SciPy
        from confest.decisions._segments import Clusters, compared

    clusters = None
    if cluster:
        owners, sums = _numbered(cells, [*within, arm]), _counts(cells)
        clusters = Clusters.of(owners, _numbered(cells, [*within, *cluster]), *sums)
        n, x = np.nan_to_num(effective(BINOMIAL, sums, owners, (n, x)))[:2]
    pooled = (np.bincount(segments, c).astype(np.float64)[segments] for c in (x, n - x))
    shapes = given or pooled_prior(*pooled)
    added = {
        "estimate": BINOMIAL.mean((n, x), shapes),
        "lower": BINOMIAL.bound(True, (n, x), shapes, alpha),
        "upper": BINOMIAL.bound(False, (n, x), shapes, alpha),
    }
    added |= compared(n, x, shapes, segments, is_control, clusters, alpha, key)
    return cast(_Frame, like(frame, _as_lazy_as(source, with_gaps(arms, added))))


@dataclass(frozen=True)
class _Summing(Job):
    """A ranking in which all rows tie, with the experiment's names for its columns."""

    roles: _Roles = ()

    def check_columns(self, columns: Sequence[str]) -> None:
        arguments, names = zip(*self.counts.roles, *self.roles, strict=True)
        check_columns(columns, names, arguments)

    def groups(self, summed: Table, totals: Sequence[Total]) -> Rows:
        whole = all(total.whole for total in totals)
        return super().groups(summed, [Total(name, k, whole) for k, name in enumerate(_COUNTS)])


def _summed(source: Any, counts: CountColumns, roles: _Roles) -> Table:
    """The keys, trials and successes of each group, with each segment's groups together."""
    job = _Summing(
        family=BINOMIAL,
        counts=counts,
        prior=UNIFORM,
        prior_columns=(),
        score=_tied,
        alpha=0.99,
        key=0,
        threshold=None,
        by=tuple(name for _, name in roles),
        top=None,
        within=tuple(name for role, name in roles if role == "within"),
        ascending=False,
        details=False,
        skip=False,
        roles=roles,
    )
    try:
        ranked = rank_source(source, job)
        table = nw.from_native(ranked.compute() if is_dask_table(ranked) else ranked)
        table = table.lazy().collect()
    except InvalidCountsError as error:  # an experiment has no option to skip rows
        error.args = (str(error).replace(WAY_OUT, "leave such rows out"),)
        raise
    return select(nw.maybe_reset_index(table), [*job.by, *_COUNTS])


def _tied(n: Any, x: Any) -> Floats:
    """Ties keep the order in which they first appear."""
    return np.zeros(len(n))


def _counts(table: Table) -> tuple[Floats, Floats]:
    n, x = (table.get_column(name).to_numpy().astype(np.float64) for name in _COUNTS)
    return n, x


def _numbered(table: Table, names: Sequence[str]) -> NDArray[np.intp]:
    """A number for each value of these columns, in the order in which they first appear."""
    if not names:
        return np.zeros(len(table), np.intp)
    firsts = first_of_category(table, names, np.arange(len(table)))
    return np.unique(firsts, return_inverse=True)[1]


def _is_control(arms: Table, arm: str, control: object) -> NDArray[np.bool_]:
    if clean(control) is None:
        raise ValueError(f"control={control!r:.60} is a missing value; give that arm a name first")
    labels = as_python(arms.get_column(arm).to_native())
    found = np.array([clean(label) is not None and label == control for label in labels], bool)
    if labels and not found.any():
        known = list(dict.fromkeys(labels))
        raise ValueError(
            f"control={control!r:.60} is not in column {arm!r}{did_you_mean(control, known)}; "
            f"the arms are {listed(known)}"
        )
    return found


def _as_lazy_as(source: Any, table: Table) -> Any:
    if is_dask_table(source):
        with fork_waits():
            from dask.dataframe import from_pandas

        return cast(Any, from_pandas)(table.to_native(), npartitions=1)
    is_query = isinstance(source, nw.LazyFrame) and source.implementation.is_polars()
    return (table.lazy() if is_query else table).to_native()
