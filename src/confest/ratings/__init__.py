"""Mean ratings, such as stars, from how many people chose each level."""

from confest.priors import DirichletPrior
from confest.ratings._bounds import lower_bound, upper_bound
from confest.ratings._rank import rank

__all__ = ["DirichletPrior", "lower_bound", "rank", "upper_bound"]
