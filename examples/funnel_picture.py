"""Draw the manual's funnel plot: generated hospitals, a few of which really differ.

    python examples/funnel_picture.py docs/images/funnel.png

Needs Matplotlib and pandas.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import confest.plot

HOSPITALS = 150
UNUSUAL_RATES = (0.5, 0.6, 0.7, 1.4, 1.6, 2.0)


def generate_hospitals(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    expected = rng.lognormal(4, 0.9, HOSPITALS)
    true_rate = np.ones(HOSPITALS)
    true_rate[rng.choice(HOSPITALS, len(UNUSUAL_RATES), replace=False)] = UNUSUAL_RATES
    return pd.DataFrame(
        {
            "hospital": [f"hospital {number + 1}" for number in range(HOSPITALS)],
            "expected deaths": expected,
            "deaths": rng.poisson(expected * true_rate),
            "true_rate": true_rate,
        }
    )


def draw(hospitals: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    ax = figure.subplots()
    confest.plot.funnel(hospitals, exposure="expected deaths", events="deaths", rate=1, ax=ax)
    unusual = hospitals[hospitals["true_rate"] != 1]
    expected = unusual["expected deaths"]
    ax.plot(expected, unusual["deaths"] / expected, "o", color="C3", markersize=9, fillstyle="none")
    return figure


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, help="the picture to write, such as funnel.png")
    output = parser.parse_args(arguments).output
    try:
        draw(generate_hospitals()).savefig(output, dpi=110)
    except (OSError, ValueError) as error:
        parser.error(f"cannot write {output}: {error}")


if __name__ == "__main__":
    main()
