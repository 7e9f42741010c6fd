"""Rules tested on held-out baskets: what is kept, how often chance passes, errors and time."""

from fractions import Fraction
from math import comb

import numpy as np
from scipy.stats import fisher_exact, hypergeom

from confest.rules import Transactions, mine
from confest.rules._significance import fisher

from .harness import best_seconds, data_file, print_table
from .rules import read

LEVEL = 0.05
SHUFFLES = 500
FILES = ["groceries.csv", "retail.dat", "mushroom.dat"]


def passing(rules, baskets, column="adjusted_p_value"):
    return np.count_nonzero(rules.evaluate(baskets)[column] <= LEVEL)


def groceries():
    baskets = read("groceries.csv")
    halves = [Transactions.from_baskets(baskets).split(0.5, seed) for seed in range(20)]
    for by, top in [("lift", 1000), ("confidence", 100)]:
        rules = mine(baskets[::2], top, by=by)
        tested = rules.evaluate(baskets[1::2])
        means = (f"{np.nanmean(table['confidence']):.2f}" for table in (rules, tested))
        kept = [passing(mine(mined, top, by=by), held_out) for mined, held_out in halves]
        name = f"top {top:,} by {by}"
        yield name, *means, passing(rules, baskets[1::2]), f"{min(kept)} to {max(kept)}"


def shuffled():
    held = Transactions.from_baskets(read("groceries.csv")).to_sparse().toarray(order="F")
    for by, top in [("lift", 1), ("lift", 100), ("confidence", 100)]:
        trials = []
        for seed in range(SHUFFLES):
            baskets = Transactions.from_sparse(np.random.default_rng(seed).permuted(held, axis=0))
            mined, held_out = baskets.split(0.5, seed)
            rules = mine(mined, top, by=by)
            ways = (held_out,), (held_out, "p_value"), (mined,)
            trials.append([passing(rules, *way) > 0 for way in ways])
        yield f"top {top:,} by {by}", *(f"{share:.1%}" for share in np.mean(trials, axis=0))


def errors():
    rng = np.random.default_rng(0)
    for total in (100, 10_000, 1_000_000):
        ours, theirs, least = 0.0, 0.0, 1.0
        for _ in range(200):
            n, holders = (int(limit ** rng.random()) for limit in (min(total, 400), total))
            x = int(rng.integers(max(0, n + holders - total), min(n, holders) + 1))
            ways = sum(comb(holders, k) * comb(total - holders, n - k) for k in range(x, n + 1))
            exact = float(Fraction(ways, comb(total, n)))
            if exact > 1e-300:
                table = [[x, n - x], [holders - x, total - n - holders + x]]
                ours = max(ours, abs(fisher(*np.c_[[n, x, holders]], total)[0] / exact - 1))
                theirs = max(theirs, abs(fisher_exact(table, "greater").pvalue / exact - 1))
                least = min(least, exact)
        yield f"{total:,}", f"{least:.0e}", f"{ours:.0e}", f"{theirs:.0e}"


def with_sets(rules, baskets):
    """What one would write by hand: intersect sets of baskets, and ask SciPy for the tails."""
    columns = baskets.to_sparse().T.tocsr()
    rows = np.split(columns.indices, columns.indptr[1:-1])
    holders = {item: set(row.tolist()) for item, row in zip(baskets.items, rows, strict=True)}
    counts = []
    for rule in rules:
        left = set.intersection(*sorted((holders.get(i, set()) for i in rule.antecedent), key=len))
        right = holders.get(rule.consequent, set())
        counts.append((len(left), len(left & right), len(right)))
    n, x, right = np.transpose(counts)
    return hypergeom.sf(x - 1, len(baskets), right, n)


def speed(name):
    baskets = Transactions.from_baskets(read(name))
    mined, held_out = baskets.split(0.5)
    rules = mine(mined, 100_000, by="lift", keep_redundant=True)
    expected = []
    theirs = best_seconds(lambda: expected.extend(with_sets(rules, held_out)), 1)
    np.testing.assert_allclose(rules.evaluate(held_out)["p_value"], expected, 1e-8, 1e-300)
    ours = best_seconds(lambda: rules.evaluate(held_out), 3)
    split = best_seconds(lambda: baskets.split(0.5), 3)
    return name, f"{len(held_out):,}", f"{split:.3f}", f"{ours:.2f}", f"{theirs:.1f}"


def main():
    print_table(["Baskets", "Least p-value", "confest", "`fisher_exact`"], errors())
    if not all(map(data_file, FILES)):
        print(f"Skipped: set CONFEST_DATA to a folder that holds {', '.join(FILES)}.")
        return
    confidences = ["Mean confidence, mined", "Held out"]
    print_table(["Rules", *confidences, "Kept", "Kept in 20 random splits"], groceries())
    tests = ["Held out, Holm", "Held out, uncorrected", "Mined baskets, Holm"]
    print_table(["Rules", *tests], shuffled())
    times = ["`split`, s", "`evaluate`, s", "Sets and SciPy, s"]
    print_table(["Data", "Held-out baskets", *times], map(speed, FILES))


if __name__ == "__main__":
    main()
