"""confest demo: a million made-up pairs ranked and timed beside SciPy, and a fitted prior."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import click
import numpy as np
import pyarrow as pa

from confest._support.threads import get_num_threads
from confest.bounds import lower_bound
from confest.cli._writing.terminal import progress
from confest.cli._writing.view import show
from confest.priors import PriorModel
from confest.ranking import rank

_Result = TypeVar("_Result")
_ALPHA = 0.99
_SHOWN = 5
_ADS, _CAMPAIGNS, _BEST_ADS = 5000, 100, 100
_CAMPAIGN_SPREAD, _AD_SPREAD, _PRICE_SLOPE = 0.7, 0.3, -0.5


@click.command()
@click.option(
    "--size", type=click.IntRange(1, 10**8), default=10**6, help="How many pairs of counts."
)
def demo(size: int) -> None:
    """Rank a million made-up items, timed beside SciPy, and then fit a prior."""
    from scipy.special import betaincinv

    rng = np.random.default_rng(0)
    true_rate = rng.beta(2, 5, size)
    n = (10 ** rng.uniform(0, 4, size)).astype(np.int64)
    x = rng.binomial(n, true_rate)
    items = pa.table({"item": np.arange(size), "trials": n, "successes": x, "true rate": true_rate})
    a, b = x + 1.0, n - x + 1.0

    with progress("Scoring"):
        _, first = _timed(lambda: lower_bound(n, x, _ALPHA))
        ours, warm = _timed(lambda: lower_bound(n, x, _ALPHA))
        theirs, scipy = _timed(lambda: betaincinv(a, b, 1 - _ALPHA))
        ranked, ranking = _timed(lambda: rank(items, trials="trials", successes="successes"))
    naive = items.append_column("score", pa.array(x / n)).sort_by([("score", "descending")])

    click.echo(f"{size:,} made-up items, each with a hidden rate and 1 to 10,000 trials.")
    click.echo("\nBy successes / trials, lucky items with few trials come first:\n")
    show([naive[:_SHOWN]], set(), None)
    click.echo(f"\nBy the {_ALPHA:.0%} lower bound, an item needs evidence:\n")
    show([ranked[:_SHOWN]], set(), None)
    top = max(1, size // 1000)
    by_bound, by_ratio = (table["true rate"][:top].to_numpy().mean() for table in (ranked, naive))
    click.echo(
        f"\nMean true rate of the top {top:,}: {by_bound:.2f} by the bound, "
        f"{by_ratio:.2f} by the ratio.\n"
    )
    for label, seconds, remark in [
        ("scipy.special.betaincinv", scipy, "1 thread"),
        ("confest.lower_bound, first call", first, f"{scipy / first:.1f} times as fast"),
        ("confest.lower_bound, second call", warm, f"{scipy / warm:.1f} times as fast"),
        ("confest.rank, with the sort", ranking, ""),
    ]:
        click.echo(f"{label:<33}{seconds * 1000:>9,.1f} ms  {remark}".rstrip())
    click.echo(
        f"\nconfest had up to {get_num_threads()} thread(s). Its bounds and SciPy's differ by at "
        f"most {np.max(np.abs(ours / theirs - 1)):.0e}, relatively."
    )
    _show_fitted_model()


def _show_fitted_model() -> None:
    from scipy.special import expit

    rng = np.random.default_rng(0)
    campaign = rng.integers(_CAMPAIGNS, size=_ADS)
    log_price = rng.normal(size=_ADS)
    effects = rng.normal(0, _CAMPAIGN_SPREAD, _CAMPAIGNS)
    true_rate = expit(rng.normal(-4 + _PRICE_SLOPE * log_price + effects[campaign], _AD_SPREAD))
    views = (10 ** rng.uniform(0, 3, _ADS)).astype(np.int64)
    counts = {"views": views, "clicks": rng.binomial(views, true_rate)}
    ads = pa.table({"campaign": campaign, "log_price": log_price, **counts, "rate": true_rate})

    model = PriorModel(groups=["campaign"], covariates=["log_price"]).fit(ads, "views", "clicks")
    priors: list[Any] = [(1, 1), "fit", model]
    uniform, single, modelled = (
        rank(ads, "views", "clicks", top=_BEST_ADS, prior=prior)["rate"].to_numpy().mean()
        for prior in priors
    )
    click.echo(
        f"\n{_ADS:,} made-up ads in {_CAMPAIGNS} campaigns, with rare clicks. "
        "PriorModel finds, in log-odds:\n"
    )
    truth = pa.array([-4, _PRICE_SLOPE, _CAMPAIGN_SPREAD, _AD_SPREAD])
    terms = model.summary().select(["term", "kind", "estimate"])
    given = {"intercept", *model.columns, "rows"}
    terms = terms.filter([name in given for name in terms["term"].to_pylist()])
    show([terms.append_column("truth", truth)], set(), None)
    click.echo(
        f"\nMean true rate of the top {_BEST_ADS} ads: {modelled:.1%} with the model, "
        f"{single:.1%} with one fitted\nprior, {uniform:.1%} with the uniform prior."
    )


def _timed(job: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start
