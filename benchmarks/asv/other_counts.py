"""Bounds and priors for a million exposures and a million rows of ratings, on one thread."""

import numpy as np

import confest
from benchmarks.workloads import workload
from confest import exposure, ratings


class Exposures:
    def setup(self):
        confest.set_num_threads(1)
        n, self.events = workload("zipf")
        self.hours = n * np.random.default_rng(1).uniform(0.5, 2, len(n))

    def time_lower_bound(self):
        exposure.lower_bound(self.hours, self.events)

    def time_lower_bound_with_a_small_shape(self):
        """Rows without events take the steep pieces."""
        exposure.lower_bound(self.hours, self.events, prior=(0.2, 1))

    def time_fit_prior(self):
        exposure.GammaPrior.fit(self.hours, self.events)


class Ratings:
    def setup(self):
        confest.set_num_threads(1)
        n, _ = workload("zipf")
        rng = np.random.default_rng(1)
        self.counts = rng.multinomial(n, rng.dirichlet([1, 1, 2, 4, 3], len(n)))

    def time_lower_bound(self):
        ratings.lower_bound(self.counts)

    def time_lower_bound_with_a_weak_prior(self):
        ratings.lower_bound(self.counts[:20_000], prior=0.05)

    def time_fit_prior(self):
        ratings.DirichletPrior.fit(self.counts)
