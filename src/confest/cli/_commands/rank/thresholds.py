"""--above and --below: a q-value for each ranked row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import click
import pyarrow as pa

from confest._frames.columns import column_values
from confest.cli._commands import options
from confest.cli._commands.rank.families import RATES, Family
from confest.cli._commands.rank.ranked import Ranked
from confest.cli._commands.rank.rows import totals_and_outcomes
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._writing.terminal import note
from confest.decisions import q_values

Q_VALUE = "q_value"
_AVERAGE = "average"
_COUNTED_UP_TO = 0.05

threshold_options = options.together(
    *(
        click.option(
            f"--{side}",
            metavar=f"RATE|{_AVERAGE}",
            help=f"Add {Q_VALUE}: the share of wrong calls, if this row and all surer ones "
            f"are called {side} this rate.",
        )
        for side in ("above", "below")
    )
)


@dataclass(frozen=True)
class Threshold:
    """A rate of None stands for that of all the rows together."""

    side: str
    rate: float | None


def choose_threshold(given: Mapping[str, Any], scoring: Scoring) -> Threshold | None:
    sides = [side for side in ("above", "below") if given[side] is not None]
    if not sides:
        return None
    if len(sides) > 1:
        raise click.UsageError("--above and --below each add a q-value; give one of them")
    (side,) = sides
    if not scoring.has_prior:
        raise click.UsageError(
            f"--{side} needs a prior, and --estimator {scoring.name} uses none; leave one out"
        )
    with options.as_bad_parameter(f"--{side}"):
        return Threshold(side, _parse_rate(given[side], scoring.family))


def _parse_rate(text: str, family: Family) -> float | None:
    if text.lower() == _AVERAGE:
        return None
    rate = options.float_or_nan(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < rate < (1 if family is RATES else math.inf):
        wanted = "between 0 and 1, such as 0.05 or 5%" if family is RATES else "above 0, like 1.5"
        raise ValueError(f"{text!r} is not a rate {wanted}, or '{_AVERAGE}'")
    return rate


def with_q_values(ranked: Ranked, scoring: Scoring, threshold: Threshold) -> Ranked:
    """All the ranked rows are one family, each under the prior that ranked it."""
    assert ranked.details is not None
    n, x = totals_and_outcomes(ranked)
    side, rate = threshold.side, threshold.rate
    if rate is None:
        known = n + x >= 0
        total, outcomes = n[known].sum(), x[known].sum()
        if not outcomes or (scoring.family is RATES and outcomes == total):
            raise ValueError(
                f"the rows add up to {outcomes:g} in {total:g}, an average that tells none apart; "
                f"give --{side} a rate"
            )
        rate = outcomes / total
    prior = tuple(column_values(ranked.details[name]) for name in ("prior_a", "prior_b"))
    found = q_values(scoring.family.tails[side](n, x, rate, prior=prior))
    note(
        f"{(found <= _COUNTED_UP_TO).sum():,} of {(found >= 0).sum():,} row(s) are {side} "
        f"{'the average of ' * (threshold.rate is None)}{rate:.6g} with a q-value of "
        f"{_COUNTED_UP_TO} or less"
    )
    if scoring.unchosen:
        note("q-values are only as good as the prior, and the default is flat; try --prior fit")
    column = pa.array(found, from_pandas=True)
    return replace(ranked, table=ranked.table.append_column(Q_VALUE, column))
