"""Conservative probabilities from sparse counts."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from confest import ufuncs
from confest._support.config import show_config
from confest._support.forks import fork_waits as _fork_waits
from confest._support.threads import get_num_threads, set_num_threads
from confest._version import VERSION as _VERSION
from confest.bounds import interval, lower_bound, upper_bound
from confest.report import report

__version__ = _VERSION
__all__ = [
    "MLE",
    "BetaPrior",
    "ClopperPearson",
    "Estimator",
    "Laplace",
    "LowerBound",
    "MaximumLikelihoodSet",
    "PosteriorMean",
    "PriorModel",
    "UpperBound",
    "Wald",
    "Wilson",
    "compare",
    "draw",
    "experiment",
    "get_num_threads",
    "interval",
    "lower_bound",
    "probability_above",
    "probability_below",
    "q_values",
    "rank",
    "report",
    "set_num_threads",
    "show_config",
    "ufuncs",
    "upper_bound",
]

# These load on first use, so that a program that only wants a bound starts quickly.
_NAMES_IN = {
    "decisions": "compare draw probability_above probability_below q_values",
    "estimators": (
        "MLE ClopperPearson Estimator Laplace LowerBound PosteriorMean UpperBound Wald Wilson"
    ),
    "pmf": "MaximumLikelihoodSet",
    "priors": "BetaPrior PriorModel",
    "ranking": "experiment rank",
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names.split()}
_SUBMODULES = [
    "cython_api",
    "decisions",
    "encoders",
    "estimators",
    "exposure",
    "ngram",
    "plot",
    "pmf",
    "priors",
    "ranking",
    "ratings",
    "rules",
    "sql",
    "trees",
]

if TYPE_CHECKING:
    from confest import decisions as decisions
    from confest import encoders as encoders
    from confest import estimators as estimators
    from confest import exposure as exposure
    from confest import ngram as ngram
    from confest import plot as plot
    from confest import pmf as pmf
    from confest import priors as priors
    from confest import ranking as ranking
    from confest import ratings as ratings
    from confest import rules as rules
    from confest import sql as sql
    from confest import trees as trees
    from confest.decisions import compare, draw, probability_above, probability_below, q_values
    from confest.estimators import (
        MLE,
        ClopperPearson,
        Estimator,
        Laplace,
        LowerBound,
        PosteriorMean,
        UpperBound,
        Wald,
        Wilson,
    )
    from confest.pmf import MaximumLikelihoodSet
    from confest.priors import BetaPrior, PriorModel
    from confest.ranking import experiment, rank
else:

    @_fork_waits()
    def __getattr__(name: str) -> object:
        if name in _MODULE_OF:
            globals()[name] = getattr(_import_module(f"confest.{_MODULE_OF[name]}"), name)
            return globals()[name]
        if name in _SUBMODULES:
            return _import_module(f"confest.{name}")
        raise AttributeError(f"module 'confest' has no attribute {name!r}")

    def __dir__() -> list[str]:
        # Without the submodules: tools that fetch every listed name would need every extra.
        return sorted({*globals(), *__all__})
