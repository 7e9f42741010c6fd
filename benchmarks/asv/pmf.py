"""Distributions over an alphabet. The classes live beside their workloads."""

from benchmarks.pmf import MaximumEntropy, MillionSymbols, SmallAlphabets

__all__ = ["MaximumEntropy", "MillionSymbols", "SmallAlphabets"]
