"""Distributions over an alphabet, estimated from counts."""

from confest._frames.count_table import CountTable
from confest.pmf._estimators import AddBeta, MaximumLikelihood, PmfEstimator
from confest.pmf._good_turing import GoodTuring
from confest.pmf._information import entropy, mutual_information
from confest.pmf._max_entropy import MaxEntropy
from confest.pmf._references import MLS, Zipf
from confest.pmf._set import MaximumLikelihoodSet, Membership
from confest.pmf._table import table
from confest.pmf._types import (
    count_types,
    log_likelihood,
    log_type_class_size,
    type_class_size,
    types,
)
from confest.pmf._unbounded import UnboundedPmf

__all__ = [
    "MLS",
    "AddBeta",
    "CountTable",
    "GoodTuring",
    "MaxEntropy",
    "MaximumLikelihood",
    "MaximumLikelihoodSet",
    "Membership",
    "PmfEstimator",
    "UnboundedPmf",
    "Zipf",
    "count_types",
    "entropy",
    "log_likelihood",
    "log_type_class_size",
    "mutual_information",
    "table",
    "type_class_size",
    "types",
]
