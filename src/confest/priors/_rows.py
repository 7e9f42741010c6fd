"""One row of the prior model: its beta or gamma distribution."""

import math

import numpy as np

from confest._families.family import Family
from confest._families.poisson import POISSON
from confest._inputs.numbers import Floats

_MOST_LOG_ODDS = 50.0
_MOST_LOG_RATE = 500.0  # exposures come in any unit


def shapes(
    family: Family, log_odds: Floats, variance: Floats, least: float
) -> tuple[Floats, Floats]:
    """The prior with this mean, and about this variance, in log-odds or else in log rate.

    Neither outcome's odds, nor a rate of events, fall below `least`.
    """
    floor = math.log(least) if least else -math.inf
    if family.name == POISSON.name:
        rate = np.exp(np.clip(log_odds, max(floor, -_MOST_LOG_RATE), _MOST_LOG_RATE))
        return 1 / variance, 1 / (variance * rate)
    most = min(-floor, _MOST_LOG_ODDS)
    odds = np.exp(np.clip(log_odds, -most, most))
    failure = 1 / (1 + odds)  # so that both rates have full precision
    return 1 / (variance * failure), 1 / (variance * (odds * failure))
