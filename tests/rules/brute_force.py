"""Rules straight from their definition, and random baskets to try them on."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from confest import lower_bound
from confest.ufuncs import betainccinv


def count_itemsets(baskets, longest):
    counts = Counter()
    for basket, times in Counter(map(frozenset, baskets)).items():
        for size in range(longest + 1):
            for itemset in combinations(sorted(basket), size):
                counts[itemset] += times
    return counts


def best_rules(
    baskets,
    top,
    max_antecedent,
    by,
    alpha=0.99,
    keep_redundant=False,
    consequents=None,
    antecedents=None,
):
    """(antecedent, consequent, n, x, score) of the best rules, in order."""
    counts = count_itemsets(baskets, max_antecedent + 1)

    @cache
    def score(n, x, holders):
        if by == "confidence":
            return float(lower_bound(n, x, alpha))
        prior_failures = (len(baskets) - holders) / holders
        bound = float(betainccinv(x + 1, n - x + prior_failures, alpha))
        share = holders / len(baskets)
        return bound / share if by == "lift" else n * (bound - share)

    @cache
    def rule(antecedent, consequent):
        n, x = counts[antecedent], counts[tuple(sorted((*antecedent, consequent)))]
        return antecedent, consequent, n, x, score(n, x, counts[(consequent,)])

    found = []
    for itemset in counts:
        for consequent in itemset if len(itemset) > 1 else ():
            if consequents is not None and consequent not in consequents:
                continue
            if by != "confidence" and counts[(consequent,)] == len(baskets):
                continue
            antecedent = tuple(item for item in itemset if item != consequent)
            if antecedents is not None and not set(antecedent) <= set(antecedents):
                continue
            candidate = rule(antecedent, consequent)
            if by == "excess" and not keep_redundant and candidate[4] <= 0:
                continue
            subsets = (s for size in range(len(antecedent)) for s in combinations(antecedent, size))
            if keep_redundant or all(candidate[4] > rule(s, consequent)[4] for s in subsets):
                found.append(candidate)
    return sorted(found, key=lambda r: (-r[4], len(r[0]), r[0], r[1]))[:top]


def rows(rules):
    return [(r.antecedent, r.consequent, r.n, r.x, r.score) for r in rules]


def random_baskets(rng, most_items=11):
    """With what the search treats apart: twins, repeated baskets, rare and universal items."""
    n_baskets = rng.choice([1, 2, 3, 6, 15, 40, 150, 700])
    n_items = rng.integers(1, most_items + 1)
    held = rng.random((n_baskets, n_items)) < rng.random(n_items) ** rng.choice([0.3, 1, 3, 6])
    for _ in range(rng.integers(n_items + 1)):
        a, b, c = rng.integers(n_items, size=3)
        noisy = held[:, b] ^ (rng.random(n_baskets) < 0.05)
        kinds = [held[:, b], held[:, b], held[:, b] & held[:, c], held[:, b] ^ held[:, c], noisy]
        held[:, a] = [*kinds, True][rng.integers(len(kinds) + 1)]
    if rng.random() < 0.3:
        held = held[rng.integers(min(n_baskets, 5), size=n_baskets)]
    baskets = [np.flatnonzero(row).tolist() for row in held]
    if rng.random() < 0.3:
        baskets += rng.integers(200, size=(100, 2)).tolist()
    return baskets


def shop(seed=0, n_baskets=600, n_items=40):
    """Baskets of named items, a few of them common, some bought together."""
    rng = np.random.default_rng(seed)
    held = rng.random((n_baskets, n_items)) < 0.5 / np.arange(1, n_items + 1)
    held[:, 10:15] |= held[:, 1:6] & held[:, 2:7] & (rng.random((n_baskets, 5)) < 0.8)
    return [[f"item {k:02}" for k in np.flatnonzero(row)] for row in held if row.any()]
