"""The beta and gamma quantiles: the solvers, and the series and polynomials that spare them."""
