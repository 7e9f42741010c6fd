"""Distributions over an alphabet, estimated from counts."""

from confest.pmf._estimators import AddBeta, MaximumLikelihood, PmfEstimator
from confest.pmf._good_turing import GoodTuring

__all__ = ["AddBeta", "GoodTuring", "MaximumLikelihood", "PmfEstimator"]
