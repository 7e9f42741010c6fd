"""Pictures, drawn with Matplotlib (the ``plot`` extra).

Each function draws on ``ax=``, or on a new figure, and returns the axes.
"""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("matplotlib", extra="plot")

from confest.plot._densities import posterior, prior
from confest.plot._experiment import experiment
from confest.plot._funnel import funnel
from confest.plot._ranking import ranking
from confest.plot._ratings import ratings
from confest.plot._recall import recall
from confest.plot._rules import rules
from confest.plot._simplex import simplex

__all__ = [
    "experiment",
    "funnel",
    "posterior",
    "prior",
    "ranking",
    "ratings",
    "recall",
    "rules",
    "simplex",
]
