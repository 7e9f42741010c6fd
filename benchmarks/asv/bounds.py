"""The bounds on a million pairs, on one thread unless a benchmark says otherwise."""

import itertools

import numpy as np

import confest
from benchmarks.workloads import WORKLOADS, row_priors, weighted, workload
from confest import exposure, ufuncs


class Workloads:
    params = WORKLOADS
    param_names = ("workload",)

    def setup(self, name):
        confest.set_num_threads(1)
        self.n, self.x = workload(name)
        self.priors, self.weighted = row_priors(name), weighted(name)
        self.unused_alphas = (0.99 + step * 1e-9 for step in itertools.count(1))
        confest.lower_bound(self.n, self.x)

    def time_lower_bound(self, name):
        confest.lower_bound(self.n, self.x)

    def time_with_prior(self, name):
        confest.lower_bound(self.n, self.x, prior=(0.5, 20))

    def time_with_row_priors(self, name):
        confest.lower_bound(self.n, self.x, prior=self.priors)

    def time_weighted(self, name):
        confest.lower_bound(*self.weighted)

    def time_cold_call(self, name):
        """A new alpha has no table yet."""
        confest.lower_bound(self.n, self.x, next(self.unused_alphas))

    def time_cold_call_with_row_priors(self, name):
        confest.lower_bound(self.n, self.x, next(self.unused_alphas), prior=self.priors)

    def time_as_exposures(self, name):
        exposure.lower_bound(self.n, self.x)


class Threads:
    params = (1, 2, 4)
    param_names = ("threads",)

    def setup(self, threads):
        confest.set_num_threads(None)
        if threads > confest.get_num_threads():
            raise NotImplementedError("too few cores")  # asv's way to skip
        confest.set_num_threads(threads)
        self.n, self.x = workload("distinct", 10**7)

    def time_lower_bound(self, threads):
        confest.lower_bound(self.n, self.x)


class Solver:
    """Every element has its own probability, so nothing is cached."""

    params = (10, 1e3, 1e9)
    param_names = ("largest shape",)

    def setup(self, largest):
        confest.set_num_threads(1)
        rng = np.random.default_rng(0)
        self.a, self.b = 10 ** rng.uniform(-2, np.log10(largest), (2, 10**5))
        self.p = rng.random(10**5)

    def time_betaincinv(self, largest):
        ufuncs.betaincinv(self.a, self.b, self.p)


class OnePair:
    def time_lower_bound(self):
        confest.lower_bound(100, 95)

    def timeraw_import_and_first_call(self):
        return "import confest; confest.lower_bound(100, 95)"


class Memory:
    """Ten million pairs. The inputs are built in place, so that the call sets the peak."""

    params = ("int32", "int64", "float32")
    param_names = ("dtype",)

    def setup(self, dtype):
        self.n, self.x = (np.tile(part.astype(dtype), 100) for part in workload("mid", 10**5))

    def peakmem_lower_bound(self, dtype):
        confest.lower_bound(self.n, self.x)
