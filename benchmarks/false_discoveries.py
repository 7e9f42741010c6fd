"""False discoveries on simulated rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import confest
from benchmarks.harness import best_seconds, print_table

LEVEL, ROWS, REPEATS = 0.05, 5000, 20


def _two_kinds(rng: np.random.Generator, share: float, factor: Any) -> Any:
    return rng.beta(50, 4950, ROWS) * np.where(rng.random(ROWS) < share, factor, 1)


WORLDS = {
    "Beta(2, 198): near 1%": lambda rng: rng.beta(2, 198, ROWS),
    "Beta(6, 14): near 30%": lambda rng: rng.beta(6, 14, ROWS),
    "Beta(50, 4950), and 5% outliers": lambda rng: _two_kinds(rng, 0.05, rng.uniform(2, 8, ROWS)),
    "Log-odds from Student's t(3)": lambda rng: expit(-4 + 0.3 * rng.standard_t(3, ROWS)),
    "Beta(50, 4950), and a tenth near 5%": lambda rng: _two_kinds(rng, 0.1, 5),
}


def table_of(world: str, rng: np.random.Generator) -> pd.DataFrame:
    rates, n = WORLDS[world](rng), (10 ** rng.uniform(1, 4, ROWS)).astype(int)
    return pd.DataFrame({"n": n, "x": rng.binomial(n, rates), "rate": rates})


def _calls(table: pd.DataFrame, rate: float, side: str) -> list[Any]:
    n, x = table["n"].to_numpy(), table["x"].to_numpy()
    priors = None, confest.BetaPrior.fit(n, x), (1, 1)
    ranked = (confest.rank(table, "n", "x", prior=prior, **{side: rate}) for prior in priors)
    p_values = stats.binom.sf(x - 1, n, rate) if side == "above" else stats.binom.cdf(x, n, rate)
    q_values = [each["q_value"].sort_index().to_numpy() for each in ranked]
    return [q <= LEVEL for q in (*q_values, stats.false_discovery_control(p_values))]


def _shares() -> Iterator[list[str]]:
    for world in WORLDS:
        for side in "above", "below":
            rng, runs = np.random.default_rng(0), []
            for _ in range(REPEATS):
                table = table_of(world, rng)
                rates = table["rate"].to_numpy()
                wrong = (rates > rates.mean()) != (side == "above")
                calls = _calls(table, rates.mean(), side)
                runs.append([(c.sum(), wrong[c].sum() / max(c.sum(), 1)) for c in calls])
            cells = [f"{found:,.0f} ({share:.1%})" for found, share in np.mean(runs, axis=0)]
            yield [world, side, *cells]


def _cost() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    table = pd.concat([table_of(next(iter(WORLDS)), rng) for _ in range(40)])
    for name, prior in ("The default", None), ("One beta, given", (2, 198)):
        seconds = best_seconds(
            lambda p=prior: confest.rank(table, "n", "x", prior=p, above=0.01), 2
        )
        yield [name, f"{seconds / len(table) * 1e6:.1f}"]


if __name__ == "__main__":
    methods = ["The default", "One fitted beta", "Uniform prior", "Benjamini-Hochberg"]
    print_table(["True rates", "Side", *methods], _shares())
    print_table(["Prior", "`rank(above=)`, µs a row"], _cost())
