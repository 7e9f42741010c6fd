"""Every public way in for counts, levels and priors. A new one is one more line here."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import confest
from confest import BetaPrior, MaximumLikelihoodSet, exposure, plot, pmf, ratings
from tests.contract.columns import SAMPLE, as_levels, as_table, fits_a_table, in_memory

ESTIMATORS = [
    confest.LowerBound(),
    confest.LowerBound(0.9, confest.BetaPrior(0.17, 1.06)),
    confest.UpperBound(),
    confest.MLE(),
    confest.Laplace(),
    confest.PosteriorMean([2, 6]),
    *(
        kind(side=side)
        for kind in (confest.ClopperPearson, confest.Wilson, confest.Wald)
        for side in ("lower", "upper")
    ),
]


def axes():
    return Figure().subplots()


def drawn(ax):
    """The coordinates of a plot's curves and markers."""
    return np.concatenate([line.get_xydata().ravel() for line in ax.lines])


def scores(rank):
    return lambda table: in_memory(rank(table)["score"])


def on_levels(function):
    """Takes n and x as the counts of a rating's two levels."""
    return lambda n, x, **options: function(as_levels(n, x), **options)


def flat(result):
    return np.ravel(list(result.values()) if isinstance(result, dict) else result)


def family(entry):
    """The kind of count that an entry takes, from its name."""
    module = entry.partition(".")[0]
    return module if module in ("exposure", "ratings") else "rates"


# Called with a table whose columns are n and x, and any options.
RANKS = {
    "rank": partial(confest.rank, trials="n", successes="x"),
    "exposure.rank": partial(exposure.rank, exposure="n", events="x"),
    "ratings.rank": partial(ratings.rank, counts=["n", "x"]),
}
# Called as (n, x, invalid=...), for one result a pair, in the caller's container.
ELEMENTWISE = {
    "lower_bound": confest.lower_bound,
    "upper_bound": confest.upper_bound,
    "interval": lambda n, x, **options: confest.interval(n, x, prior=(2, 3), **options)[1],
    "probability_above": partial(confest.probability_above, rate=0.3),
    "probability_below": partial(confest.probability_below, rate=0.3),
    "compare A": lambda n, x, **options: confest.compare(n, x, 10, 3, **options).probability,
    "compare B": lambda n, x, **options: confest.compare(10, 3, n, x, **options).high,
    "exposure.lower_bound": lambda n, x, **options: exposure.lower_bound(n, x, **options),
    "exposure.upper_bound": lambda n, x, **options: exposure.upper_bound(n, x, **options),
    "exposure.interval": lambda n, x, **options: exposure.interval(n, x, **options)[1],
    "exposure.probability_above": lambda n, x, **o: exposure.probability_above(n, x, 0.3, **o),
    "exposure.probability_below": lambda n, x, **o: exposure.probability_below(n, x, 0.3, **o),
    "ratings.lower_bound": on_levels(ratings.lower_bound),
    "ratings.upper_bound": on_levels(ratings.upper_bound),
    **{repr(estimator): estimator for estimator in ESTIMATORS},
}
# The same, but a result depends on its position too.
DRAWS = {"draw": partial(confest.draw, rng=0), "exposure.draw": partial(exposure.draw, rng=0)}
# Called as (n, x, prior=(a, b), invalid=...), where each row may have its own shapes.
ROW_PRIORS = {
    "lower_bound": confest.lower_bound,
    "upper_bound": confest.upper_bound,
    "interval": lambda n, x, **options: confest.interval(n, x, **options)[1],
    "probability_above": partial(confest.probability_above, rate=0.3),
    "compare": lambda n, x, **options: confest.compare(n, x, 10, 3, **options).low,
    "exposure.lower_bound": exposure.lower_bound,
    "exposure.interval": ELEMENTWISE["exposure.interval"],
    "exposure.probability_above": ELEMENTWISE["exposure.probability_above"],
}
# Called as (n, x), for numbers that describe all the pairs but the missing ones.
SUMMARIES = {
    "BetaPrior.fit": BetaPrior.fit,
    "BetaPrior.fit moments": lambda n, x: BetaPrior.fit(n, x, "moments"),
    "exposure.GammaPrior.fit": exposure.GammaPrior.fit,
    "ratings.DirichletPrior.fit": on_levels(ratings.DirichletPrior.fit),
    "plot.prior": lambda n, x: drawn(plot.prior(n, x, ax=axes())),
}
# Called with a table whose columns are n and x.
TABLES = {
    **{name: scores(rank) for name, rank in RANKS.items()},
    "PriorModel.fit": lambda table: confest.PriorModel().fit(table, "n", "x").fitted_priors,
    "plot.funnel": lambda table: drawn(plot.funnel(table, "n", "x", ax=axes())),
    "plot.ranking": lambda table: drawn(plot.ranking(table, "n", "x", ax=axes())),
}
PAIRS = {
    **ELEMENTWISE,
    **DRAWS,
    **SUMMARIES,
    **{name: lambda n, x, call=call: call(as_table(n=n, x=x)) for name, call in TABLES.items()},
}
# One entry for each way of reading columns. These meet every kind, and the others a sample.
READERS = {
    *RANKS,
    "lower_bound",
    "probability_above",
    "compare A",
    "draw",
    "Laplace()",
    "BetaPrior.fit",
    "PriorModel.fit",
    "exposure.lower_bound",
    "exposure.GammaPrior.fit",
    "ratings.lower_bound",
    "ratings.DirichletPrior.fit",
}
# Called with one count for each of four symbols.
SYMBOLS = {
    "MaximumLikelihood": pmf.MaximumLikelihood(),
    "AddBeta": pmf.AddBeta(0.5),
    "GoodTuring": pmf.GoodTuring(),
    "adjusted_counts": pmf.GoodTuring().adjusted_counts,
    "unseen_mass": pmf.GoodTuring().unseen_mass,
    "MLS": pmf.MLS(),
    "MLS zipf": pmf.MLS("zipf"),
    "MaxEntropy": pmf.MaxEntropy([[1, 1, 0, 0]], penalty=1),
    "MaximumLikelihoodSet": lambda counts: MaximumLikelihoodSet(counts).select(),
    "entropy": pmf.entropy,
    "log_likelihood": lambda counts: pmf.log_likelihood(counts, [0.1, 0.2, 0.3, 0.4]),
    "type_class_size": lambda counts: float(pmf.type_class_size(counts)),
    "log_type_class_size": pmf.log_type_class_size,
}
# Called with counts and a pmf for the same three symbols.
MATCHED = {
    "MLS": lambda counts, p: pmf.MLS(p)(counts),
    "select": lambda counts, p: MaximumLikelihoodSet(counts).select(p),
    "reference_pmf": lambda counts, p: MaximumLikelihoodSet(counts).reference_pmf(p),
    "check": lambda counts, p: MaximumLikelihoodSet(counts).check(p).violation,
    "entropy": lambda counts, p: pmf.entropy(counts, pmf.MLS(p)),
    "log_likelihood": pmf.log_likelihood,
    "plot.simplex": lambda counts, p: drawn(plot.simplex(3, counts=counts, reference=p, ax=axes())),
}
_TABLE = pd.DataFrame({"n": [10, 20], "x": [3, 4]})
# Called with alpha= or prior=.
SETTINGS = {
    "lower_bound": lambda **given: confest.lower_bound(10, 3, **given),
    "upper_bound": lambda **given: confest.upper_bound([10], [3], **given),
    "interval": lambda **given: confest.interval(_TABLE.n, _TABLE.x, **given),
    "compare": lambda **given: confest.compare(10, 3, 20, 9, **given).low,
    "LowerBound": lambda **given: confest.LowerBound(**given)(10, 3),
    "UpperBound": lambda **given: confest.UpperBound(**given)(_TABLE.n, _TABLE.x),
    "exposure.lower_bound": lambda **given: exposure.lower_bound(2, 7, **given),
    "exposure.upper_bound": lambda **given: exposure.upper_bound(_TABLE.x, _TABLE.n, **given),
    "exposure.interval": lambda **given: exposure.interval([2], [7], **given),
    "plot.posterior": lambda **given: drawn(plot.posterior(10, 3, ax=axes(), **given)),
    "plot.ranking": lambda **given: drawn(plot.ranking(_TABLE, "n", "x", ax=axes(), **given)),
}
LEVELS = {
    **SETTINGS,
    "ClopperPearson": lambda alpha: confest.ClopperPearson(alpha)(10, 3),
    "Wilson": lambda alpha: confest.Wilson(alpha)(10, 3),
    "Wald": lambda alpha: confest.Wald(alpha)(10, 3),
    "ratings.lower_bound": lambda alpha: ratings.lower_bound([2, 0, 7], alpha),
    "ratings.upper_bound": lambda alpha: ratings.upper_bound(_TABLE, alpha),
    "exposure.rank": lambda alpha: exposure.rank(_TABLE, "x", "n", alpha=alpha).score,
    "ratings.rank": lambda alpha: ratings.rank(_TABLE, ["x", "n"], alpha=alpha).score,
}
PRIORS = {
    **SETTINGS,
    "probability_below": lambda prior: confest.probability_below(10, 3, 0.3, prior=prior),
    "exposure.probability_below": lambda prior: exposure.probability_below(2, 7, 3, prior=prior),
    "draw": lambda prior: confest.draw(10, 3, prior=prior, rng=0),
    "exposure.draw": lambda prior: exposure.draw(2, 7, prior=prior, rng=0),
    "PosteriorMean": lambda prior: confest.PosteriorMean(prior)(10, 3),
    "plot.prior": lambda prior: drawn(plot.prior(_TABLE.n, _TABLE.x, prior, ax=axes())),
}


def across(entries, kinds):
    """Run a test for each entry with the kinds of column that it should meet."""
    cases = [
        (entry, kind)
        for entry in entries
        for kind in kinds
        if (entry in READERS or kind in SAMPLE) and (entry not in TABLES or fits_a_table(kind))
    ]
    return pytest.mark.parametrize(("entry", "kind"), cases)
