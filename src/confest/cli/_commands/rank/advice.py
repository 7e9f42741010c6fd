"""The note that the default prior is far from the data."""

from typing import Any

from confest import ranking
from confest._inputs.numbers import Floats
from confest.cli._commands.rank.ranked import totals_and_outcomes
from confest.cli._commands.rank.rows import Rows
from confest.cli._writing.terminal import note
from confest.estimators import MLE

_FEWEST_ROWS = 30
# The uniform prior lifts small rows towards one half. Where that is the good direction, it puts
# them first, and so it misleads sooner than where it only holds them back.
_RARE_IF_GOOD = 0.05
_RARE_IF_BAD = 0.01
# The prior adds one of each outcome, which matters little to a row that expects more than this.
_SWAYED_BELOW = 10
_SWAYED_SHARE = 0.1


def note_distant_prior(rows: Rows, all_ranked: Rows | None, ascending: bool) -> None:
    """Say so if one outcome is rare, and many ranked rows are too small to outweigh the prior."""
    n, x = totals_and_outcomes(rows)
    known = n >= x
    # The overall rate clears most tables without a look at their groups.
    if not _is_extreme(x[known].sum(), n[known].sum(), ascending):
        return
    if rows.keys:
        n, x = totals_and_outcomes(all_ranked) if all_ranked else _sums(rows)
    tried = (n >= x) & (n > 0)
    n, x = n[tried], x[tried]
    if n.size < _FEWEST_ROWS or not _is_extreme((x / n).sum(), n.size, ascending):
        return
    rate = x.sum() / n.sum()
    if (n * min(rate, 1 - rate) < _SWAYED_BELOW).mean() >= _SWAYED_SHARE:
        note(
            f"the overall rate is {100 * rate:.{3 if rate < 0.5 else 6}g}%, far from the 50% "
            "that the default prior expects, which misplaces rows with few trials; try --prior fit"
        )


def _is_extreme(successes: float, trials: float, ascending: bool) -> bool:
    good = trials - successes if ascending else successes
    return 0 < good < _RARE_IF_GOOD * trials or 0 < trials - good < _RARE_IF_BAD * trials


def _sums(rows: Rows) -> tuple[Floats, Floats]:
    """The counts of every group, of which --top kept only some."""
    rows = rows.renamed([str(place) for place in range(rows.table.num_columns)])  # so none clashes
    counts: dict[str, Any] = dict(rows.counts)
    table = ranking.rank(rows.table, **counts, by=rows.keys, estimator=MLE())
    if len(counts) == 1:
        counts["trials"] = "trials"
    return totals_and_outcomes(Rows(table, counts, rows.roles))
