"""One row of the prior model: its beta or gamma distribution."""

import numpy as np

from confest._families.family import Family
from confest._families.poisson import POISSON
from confest._inputs.numbers import Floats

_MOST_LOG_ODDS = 50.0
_MOST_LOG_RATE = 500.0  # exposures come in any unit


def _rates(log_odds: Floats) -> tuple[Floats, Floats]:
    """The rates of success and of failure, each to full precision."""
    odds = np.exp(np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    failure = 1 / (1 + odds)
    return odds * failure, failure


def _rate(log_rate: Floats) -> Floats:
    return np.exp(np.clip(log_rate, -_MOST_LOG_RATE, _MOST_LOG_RATE))


def shapes(family: Family, log_odds: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The prior with this mean, and about this variance, in log-odds or else in log rate."""
    if family.name == POISSON.name:
        return 1 / variance, 1 / (variance * _rate(log_odds))
    success, failure = _rates(log_odds)
    return 1 / (variance * failure), 1 / (variance * success)
