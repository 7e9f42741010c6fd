"""The compiled mathematics of the beta quantile, one method a module."""
