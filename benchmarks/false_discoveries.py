"""False discoveries on simulated rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

import confest
from benchmarks.harness import print_table

LEVEL, ROWS, REPEATS = 0.05, 5000, 40
# The true prior, and the share of rows that come from a second one with five times the mean.
WORLDS = {
    "Beta(2, 198): near 1%": ((2, 198), 0),
    "Beta(6, 14): near 30%": ((6, 14), 0),
    "Beta(50, 4950), and a tenth near 5%": ((50, 4950), 0.1),
}


def _calls(n: Any, x: Any, rate: float, above: bool) -> dict[str, Any]:
    error = confest.probability_below if above else confest.probability_above
    p_values = stats.binom.sf(x - 1, n, rate) if above else stats.binom.cdf(x, n, rate)
    fitted = error(n, x, rate, prior=confest.BetaPrior.fit(n, x))
    return {
        "fitted": confest.q_values(fitted) <= LEVEL,
        "uniform": confest.q_values(error(n, x, rate)) <= LEVEL,
        "bound": fitted <= LEVEL,
        "adjusted": stats.false_discovery_control(p_values) <= LEVEL,
    }


def _shares() -> Iterator[list[str]]:
    for name, ((a, b), mixed) in WORLDS.items():
        for above in True, False:
            rng, rate, runs = np.random.default_rng(0), a / (a + b) * (1 + 4 * mixed), []
            for _ in range(REPEATS):
                rates = rng.beta(a, b, ROWS) * np.where(rng.random(ROWS) < mixed, 5, 1)
                n = (10 ** rng.uniform(1, 4, ROWS)).astype(int)
                wrong = (rates > rate) != above
                calls = _calls(n, rng.binomial(n, rates), rate, above).values()
                runs.append([(c.sum(), wrong[c].sum() / max(c.sum(), 1)) for c in calls])
            cells = [f"{found:,.0f} ({share:.1%})" for found, share in np.mean(runs, axis=0)]
            yield [name, "above" if above else "below", *cells]


if __name__ == "__main__":
    methods = ["q, fitted prior", "q, uniform prior", "95% bound, fitted", "Benjamini-Hochberg"]
    print_table(["True rates", "Side", *methods], _shares())
