"""Tails, draws, q-values and comparisons, on one thread."""

import confest
from benchmarks.workloads import workload
from confest import exposure

ROWS = 10**5
PAIRS = 2000


class Decisions:
    params = ("zipf", "clicks")
    param_names = ("workload",)

    def setup(self, name):
        confest.set_num_threads(1)
        self.n, self.x = workload(name, ROWS)
        self.tails = confest.probability_above(self.n, self.x, 0.01)
        self.arms = self.n[:PAIRS], self.x[:PAIRS], self.n[-PAIRS:], self.x[-PAIRS:]

    def time_probability_above(self, name):
        confest.probability_above(self.n, self.x, 0.01)

    def time_draw(self, name):
        confest.draw(self.n, self.x, rng=0)

    def time_exposure_draw(self, name):
        exposure.draw(self.n, self.x, rng=0)

    def time_q_values(self, name):
        confest.q_values(self.tails)

    def time_compare(self, name):
        confest.compare(*self.arms)
