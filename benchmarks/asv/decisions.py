"""Tails, draws, q-values and comparisons, on one thread."""

import confest
from benchmarks.workloads import WORKLOADS, row_priors, workload
from confest import exposure

ROWS = 10**5
PAIRS = 2000


class Tails:
    params = WORKLOADS
    param_names = ("workload",)

    def setup(self, name):
        confest.set_num_threads(1)
        self.n, self.x = workload(name, ROWS)
        self.rate, self.priors = self.x.sum() / self.n.sum(), row_priors(name, ROWS)

    def time_one_prior(self, name):
        confest.probability_above(self.n, self.x, self.rate)

    def time_row_priors(self, name):
        confest.probability_above(self.n, self.x, self.rate, prior=self.priors)

    def time_exposures(self, name):
        exposure.probability_above(self.n, self.x, self.rate)


class Decisions:
    params = ("zipf", "clicks")
    param_names = ("workload",)

    def setup(self, name):
        confest.set_num_threads(1)
        self.n, self.x = workload(name, ROWS)
        self.tails = confest.probability_above(self.n, self.x, 0.01)
        self.arms = self.n[:PAIRS], self.x[:PAIRS], self.n[-PAIRS:], self.x[-PAIRS:]

    def time_draw(self, name):
        confest.draw(self.n, self.x, rng=0)

    def time_exposure_draw(self, name):
        exposure.draw(self.n, self.x, rng=0)

    def time_q_values(self, name):
        confest.q_values(self.tails)

    def time_compare(self, name):
        confest.compare(*self.arms)
