"""Draw the README's picture: generated reviews, ranked by the observed rate and by the bound.

    python examples/ranking_picture.py docs/images/ranking.png

Needs Matplotlib and pandas.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import confest
import confest.plot

PRODUCTS = 300
SHOWN = 8
SEED = 10  # of the first 20, the one whose result is nearest their mean
RANKINGS = {"observed rate": confest.MLE(), "confest.lower_bound": confest.LowerBound()}


def generate_reviews(seed: int = SEED) -> pd.DataFrame:
    """Products with a known true rate. Most have few reviews, and a few have hundreds."""
    rng = np.random.default_rng(seed)
    true_rate = rng.beta(3, 3, PRODUCTS)
    reviews = np.ceil(rng.lognormal(2, 1.7, PRODUCTS)).astype(int)
    return pd.DataFrame(
        {
            "product": [f"product {number + 1}" for number in range(PRODUCTS)],
            "reviews": reviews,
            "positive": rng.binomial(reviews, true_rate),
            "true_rate": true_rate,
        }
    )


def draw(products: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9.6, 3.3), layout="constrained")
    panels = figure.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    for ax, (name, estimator) in zip(panels, RANKINGS.items(), strict=True):
        best = confest.rank(products, "reviews", "positive", estimator=estimator, top=SHOWN)
        confest.plot.ranking(best, "reviews", "positive", ax=ax)
        ax.plot(best["true_rate"], range(SHOWN), "D", color="C1", markersize=4, label="true rate")
        title = f"Ranked by {name}\nmean true rate {best['true_rate'].mean():.2f}"
        ax.set(title=title, xlim=(0, 1.04), xlabel=None)
        ax.get_legend().remove()
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, help="the picture to write, such as ranking.png")
    output = parser.parse_args(arguments).output
    try:
        draw(generate_reviews()).savefig(output, dpi=110)
    except (OSError, ValueError) as error:
        parser.error(f"cannot write {output}: {error}")


if __name__ == "__main__":
    main()
