"""The Maximum Likelihood Set beside NumPy with a root finder, and beside a convex solver."""

import warnings

import numpy as np

from confest.pmf import MLS, AddBeta, GoodTuring, MaxEntropy, MaximumLikelihoodSet

from .harness import best_seconds, print_table

WORKLOADS = ["words", "uniform", "sparse", "dense", "large", "matched"]
SMOOTHERS = {
    "`AddBeta(1)`": AddBeta(1),
    "`AddBeta(0.5)`": AddBeta(0.5),
    "`GoodTuring()`": GoodTuring(),
    "`MLS()`": MLS(),
    '`MLS("zipf")`': MLS("zipf"),
}


def workload(name, k):
    """Counts and a reference pmf. The manual describes each."""
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, k + 1)
    zipf /= zipf.sum()
    flat = rng.dirichlet(np.ones(k))
    if name == "words":
        truth = zipf * rng.lognormal(size=k)
        return rng.multinomial(5 * k, truth / truth.sum()), zipf
    if name == "uniform":
        return rng.multinomial(5 * k, rng.permutation(zipf)), np.full(k, 1 / k)
    if name == "matched":
        return rng.multinomial(10_000 * k, flat), flat
    mean = {"sparse": 0.1, "dense": 5, "large": 10_000}[name]
    return rng.poisson(mean, k), flat


def brentq_select(counts, reference):
    """The same rule in NumPy, with the root in log s and a tight bracket."""
    from scipy.optimize import brentq

    low = counts.astype(float)
    high = low + 1

    def balance(log_scale):
        scaled = np.exp(log_scale) * reference
        weights = np.clip(scaled, low, high)
        # Not `@`, whose threads stall on a busy machine and would flatter the ratio.
        return np.einsum("i,i", weights, np.log(weights / scaled))

    log_scale = brentq(balance, np.log(low.sum()) - 1e-9, np.log((high / reference).max()))
    weights = np.clip(np.exp(log_scale) * reference, low, high)
    return weights / weights.sum()


def cvxpy_select(counts, reference, pairwise):
    """With the k (k - 1) constraints of the definition, or 2 k and one more variable."""
    import cvxpy as cp

    p = cp.Variable(len(counts), nonneg=True)
    if pairwise:
        inside = [MaximumLikelihoodSet(counts).constraints() @ p <= 0]
    else:
        scale = cp.Variable()
        inside = [counts * scale <= p, p <= (counts + 1) * scale]
    problem = cp.Problem(cp.Minimize(cp.sum(cp.rel_entr(p, reference))), [cp.sum(p) == 1, *inside])
    with warnings.catch_warnings(action="ignore"):
        problem.solve()
    return p.value


class MillionSymbols:
    params = WORKLOADS
    param_names = ("workload",)

    def setup(self, name):
        self.counts, self.reference = workload(name, 10**6)
        self.mls = MaximumLikelihoodSet(self.counts)
        self.member = self.mls.select(self.reference)

    def time_construct(self, name):
        MaximumLikelihoodSet(self.counts)

    def time_select(self, name):
        self.mls.select(self.reference)

    def time_contains(self, name):
        self.mls.contains(self.member)

    def time_entropy_range(self, name):
        self.mls.entropy_range()

    def time_good_turing(self, name):
        GoodTuring()(self.counts)

    def peakmem_select(self, name):
        self.mls.select(self.reference)


class SmallAlphabets:
    def setup(self):
        counts, self.reference = workload("words", 100)
        self.mls = MaximumLikelihoodSet(counts)
        self.table = np.random.default_rng(0).poisson(1, (100_000, 10))

    def time_select(self):
        self.mls.select(self.reference)

    def time_table(self):
        MLS()(self.table)


class MaximumEntropy:
    params = ("exact", "epsilon", "penalty")
    param_names = ("form",)

    def setup(self, form):
        from scipy import sparse

        k, size = 100_000, 1000
        rng = np.random.default_rng(0)
        cells = rng.integers(size, size=3 * k), np.tile(np.arange(k), 3)
        features = sparse.coo_array((np.ones(3 * k), cells), shape=(size, k))
        options = {"exact": {}, "epsilon": {"epsilon": 1e-4}, "penalty": {"penalty": 1}}[form]
        self.estimator = MaxEntropy(features, **options)
        self.counts = workload("words", k)[0]

    def time_estimate(self, form):
        self.estimator(self.counts)


def against_numpy(name):
    counts, reference = workload(name, 10**6)
    mls = MaximumLikelihoodSet(counts)
    member = mls.select(reference)
    np.testing.assert_allclose(member, brentq_select(counts, reference), rtol=1e-9)
    select = best_seconds(lambda: mls.select(reference), 15)
    built = best_seconds(lambda: MaximumLikelihoodSet(counts).select(reference), 15)
    peer = best_seconds(lambda: brentq_select(counts, reference))
    contains = best_seconds(lambda: mls.contains(member), 25)
    division = best_seconds(lambda: counts / member, 25)
    return (
        name,
        f"{select * 1e3:.1f}",
        f"{peer / select:.1f}",
        f"{peer / built:.1f}",
        f"{contains * 1e3:.1f}",
        f"{contains / division:.2f}",
    )


def against_cvxpy(pairwise):
    counts, reference = workload("words", 100)
    mls = MaximumLikelihoodSet(counts)
    gap = np.abs(mls.select(reference) - cvxpy_select(counts, reference, pairwise)).max()
    select = best_seconds(lambda: [mls.select(reference) for _ in range(100)], 20) / 100
    peer = best_seconds(lambda: cvxpy_select(counts, reference, pairwise))
    form = "k(k - 1) pairs" if pairwise else "2k, with a scale variable"
    return form, f"{peer * 1e3:.1f}", f"{select * 1e6:.1f}", f"{peer / select:,.0f}", f"{gap:.0e}"


def divergences(shape, n, k=1000, samples=200):
    """The mean D(truth || estimate) of each smoother, in nats."""
    from scipy.stats import entropy

    rng = np.random.default_rng(0)
    if shape == "Zipf":
        weights = np.tile(1 / np.arange(1, k + 1), (samples, 1))
    else:
        weights = rng.exponential(size=(samples, k))
    truths = weights / weights.sum(axis=1, keepdims=True)
    counts = rng.multinomial(n, truths)
    means = [entropy(truths, smooth(counts), axis=1).mean() for smooth in SMOOTHERS.values()]
    cells = [f"**{mean:.3f}**" if mean == min(means) else f"{mean:.3f}" for mean in means]
    return shape, f"{n:,}", *cells


def main():
    print_table(
        ["Truth", "n", *SMOOTHERS],
        (divergences(shape, n) for shape in ("Zipf", "flat") for n in (100, 1000, 10_000)),
    )
    print_table(
        [
            "A million symbols",
            "`select`, ms",
            "Times faster than `brentq`",
            "The same, building the set too",
            "`contains`, ms",
            "Time over `counts / p`",
        ],
        map(against_numpy, WORKLOADS),
    )
    print_table(
        ["Constraints, 100 symbols", "CVXPY, ms", "`select`, µs", "Times faster", "Largest gap"],
        map(against_cvxpy, [True, False]),
    )


if __name__ == "__main__":
    main()
