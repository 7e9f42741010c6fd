"""The best association rules, with the uncertainty of each."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from confest._families.binomial import BINOMIAL
from confest._inputs.parameters import checked_alpha
from confest.plot._axes import axes_or_new, percent, rows_to_draw, short_label
from confest.plot._bars import owe_nothing_to_a_prior
from confest.plot._ticks import space_ticks
from confest.rules import Rule, Rules
from confest.ufuncs import betainccinv, betaincinv

_MAX_ITEMS = 4
_QUANTITIES = {
    "confidence": "confidence",
    "lift": "lift",
    "excess": "extra cases",
    "mutual": "confidence in the weaker direction",
}


def rules(
    rules: Rules,
    *,
    top: int = 20,
    by: Literal["confidence", "lift", "excess", "mutual"] | None = None,
    alpha: float | None = None,
    prior: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best rules, each with its score, its observed value, and its bounds.

    A bar runs from the lower bound to the upper bound, each one-sided at ``alpha``, so its left
    end is the score that `confest.rules.mine` gives. By mutual score, it is that of the weaker
    direction.

    Parameters
    ----------
    rules : confest.rules.Rules
    top : int
        How many rules to draw, at most 200.
    by : {"confidence", "lift", "excess", "mutual"}, optional
        What the rules were scored by. Needed only after ``Rules.read_csv``.
    alpha : float, optional
        The level of the bars. By default that of the rules, or 0.99 if they have none.
    prior : pair of float or BetaPrior, optional
        The prior of the bars by confidence or mutual score: give the one that `pairs` was given.
        Without it the bars are uniform, and scores that need another prior are refused.
        By lift and excess, the prior is centred on the consequent's share of the baskets.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot
    >>> from confest.rules import mine
    >>> from matplotlib.figure import Figure
    >>> baskets = 12 * [["flour", "eggs", "sugar"], ["flour"], ["eggs"], ["tea"]]
    >>> ax = confest.plot.rules(mine(baskets, consequents=["sugar"]), top=2, ax=Figure().subplots())
    >>> [tick.get_text() for tick in ax.get_yticklabels()]
    ['eggs, flour → sugar  (12 of 12)', 'eggs → sugar  (12 of 24)']
    """
    if not isinstance(rules, Rules):
        raise TypeError(f"expected the Rules that pairs or mine returns, not {type(rules)}")
    top = rows_to_draw(top)
    by = by or rules.by
    if by not in _QUANTITIES:
        raise ValueError(
            "say what the rules were scored by, with by='confidence', by='lift', by='excess' or "
            "by='mutual'"
        )
    if rules.by not in (None, by):
        raise ValueError(f"these rules were scored by {rules.by}; leave by= out, or score by {by}")
    if alpha is None:
        alpha = 0.99 if rules.alpha is None else rules.alpha
    alpha = checked_alpha(alpha)

    shown = rules[:top]
    n, x = shown["n"], shown["x"]
    share = shown["confidence"] / shown["lift"]
    if by == "mutual":
        n = np.maximum(n, np.rint(share * x / shown["support"]))
    if by in ("lift", "excess"):
        a, b = x + 1.0, n - x + (1 - share) / share
    else:
        if prior is None and not owe_nothing_to_a_prior(shown["score"], n, x, alpha):
            raise ValueError(
                f"the scores are not those of the uniform prior at alpha {alpha:g}; "
                "give the prior= and alpha= that the rules were scored with"
                + ("" if rules.by else ", and their by=")
            )
        prior_successes, prior_failures = BINOMIAL.checked_prior((1, 1) if prior is None else prior)
        a, b = x + prior_successes, n - x + prior_failures
    values = np.array([betainccinv(a, b, alpha), betaincinv(a, b, alpha), x / n])
    if by in ("lift", "excess"):
        values = values / share if by == "lift" else n * (values - share)
    low, high, observed = values
    # CSV keeps neither `by` nor `alpha`. An excess near 0 has no relative precision.
    guessed = rules.by is None and by in ("lift", "excess")
    if guessed and not np.allclose(low, shown["score"], rtol=1e-3, atol=1e-6):
        raise ValueError(
            f"the scores are not those by {by} at alpha {alpha:g}; "
            "give the by= and alpha= that the rules were scored with"
        )
    labels = [_label(rule) for rule in shown]
    rows = np.arange(len(shown))

    width = 5.2 + 0.075 * max(map(len, labels), default=0)
    ax = axes_or_new(ax, size=(width, 1.6 + 0.24 * len(shown)))
    bounds = f"{percent(alpha)} lower to {percent(alpha)} upper bound"
    ax.hlines(rows, low, high, color="C0", alpha=0.4, linewidth=4, label=bounds)
    ax.plot(shown["score"], rows, "o", color="C0", label="score")
    ax.plot(observed, rows, "x", color="0.25", markersize=5, label="observed")
    if by in ("lift", "excess"):  # No association.
        ax.axvline(1 if by == "lift" else 0, color="0.25", linewidth=0.8, linestyle=":")
    ax.set_yticks(rows, labels, parse_math=False, usetex=False)
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.set_xlabel(_QUANTITIES[by])
    space_ticks(ax)
    ax.grid(axis="x", alpha=0.3)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def _label(rule: Rule) -> str:
    """Each item is shortened on its own, so that the consequent is never cut off."""
    items = [short_label(str(item)) for item in rule.antecedent[:_MAX_ITEMS]]
    if len(rule.antecedent) > _MAX_ITEMS:
        items[-1] = f"{len(rule.antecedent) - _MAX_ITEMS + 1} more"
    return f"{', '.join(items)} → {short_label(str(rule.consequent))}  ({rule.x:,} of {rule.n:,})"
