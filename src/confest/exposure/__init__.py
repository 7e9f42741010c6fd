"""Rates of events in an exposure, such as faults an hour or deaths against expected deaths."""

from confest.exposure._bounds import interval, lower_bound, upper_bound
from confest.exposure._decisions import probability_above, probability_below
from confest.exposure._rank import rank
from confest.priors import GammaPrior

__all__ = [
    "GammaPrior",
    "interval",
    "lower_bound",
    "probability_above",
    "probability_below",
    "rank",
    "upper_bound",
]
