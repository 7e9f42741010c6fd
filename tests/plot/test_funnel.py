import io
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import special, stats

from confest import BetaPrior, plot
from confest.exposure import GammaPrior
from examples import funnel_picture

BINOMIAL = {"trials": "n", "successes": "x"}
POISSON = {"exposure": "n", "events": "x"}
SHOP = {"name": ["a", "b", "c", "d"], "n": [0, 100, None, 200], "x": [0, 90, 1, 100]}


def funnel(frame, **given):
    return plot.funnel(frame, ax=Figure(layout="constrained").subplots(), **given)


def names(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("alpha", [0.6, 0.99, 1 - 1e-9])
@pytest.mark.parametrize("columns", [BINOMIAL, POISSON])
def test_outliers_are_those_of_the_exact_tails(columns, alpha):
    n, x = np.array([(n, x) for n in (1, 2, 7, 30, 400) for x in range(n + 1)]).T
    ax = funnel(pd.DataFrame({"n": n, "x": x}), **columns, rate=0.31, alpha=alpha)
    law = stats.binom(n, 0.31) if columns is BINOMIAL else stats.poisson(n * 0.31)
    above, below = law.sf(x - 1) < 1 - alpha, law.cdf(x) < 1 - alpha
    for line, chosen in zip(ax.lines, (~(above | below), above, below), strict=False):
        np.testing.assert_array_equal(line.get_xydata(), np.c_[n, x / n][chosen])


@pytest.mark.parametrize("columns", [BINOMIAL, POISSON])
def test_curves_have_the_stated_tails_around_the_pooled_rate(columns):
    ax = funnel(pd.DataFrame({"n": [1, 999_999], "x": [0, 200_000]}), **columns)
    centre, high, low = ax.lines[3:6]
    assert centre.get_ydata()[0] == 0.2
    n = high.get_xdata()
    most, least = n * high.get_ydata(), n * low.get_ydata()
    if columns is BINOMIAL:
        tails = special.betainc(most, n - most + 1, 0.2), special.betainc(n - least, least + 1, 0.8)
        reachable = 0.2**n < 0.01, 0.8**n < 0.01
    else:
        tails = special.gammainc(most, 0.2 * n), special.gammaincc(least + 1, 0.2 * n)
        reachable = n > 0, np.exp(-0.2 * n) < 0.01
    for tail, exists in zip(tails, reachable, strict=True):
        np.testing.assert_allclose(tail, np.where(exists, 0.01, np.nan), rtol=1e-10)


@pytest.mark.parametrize("rate", [None, 0.25])
@pytest.mark.parametrize("columns", [BINOMIAL, POISSON])
def test_limits_with_spread_are_the_tails_of_the_fitted_prior(columns, rate):
    rng = np.random.default_rng(0)
    n = np.geomspace(1, 5000, 2000).astype(int)
    x = rng.binomial(n, rng.beta(6, 24, n.size))
    ax = funnel(pd.DataFrame({"n": n, "x": x}), **columns, limits="spread", rate=rate, alpha=0.95)
    if columns is BINOMIAL:
        a, b = BetaPrior.fit(n, x)
        law = stats.betabinom(n, *((a, b) if rate is None else (a + b) * np.r_[rate, 1 - rate]))
    else:
        a, b = GammaPrior.fit(n, x)
        law = stats.nbinom(a, 1 / (1 + n * (rate or a / b) / a))
    above, below = law.sf(x - 1) < 0.05, law.cdf(x) < 0.05
    for line, chosen in zip(ax.lines, (~(above | below), above, below), strict=False):
        np.testing.assert_array_equal(line.get_xydata(), np.c_[n, x / n][chosen])
    high = np.interp(n, *ax.lines[4].get_data())
    assert np.mean((x / n > high) == above) > 0.995
    assert rate or 0.04 < np.mean(above | below) < 0.11


@pytest.mark.parametrize(("size", "events", "in_view"), [(0.045, 1, False), (5, 110, True)])
def test_only_evidence_stretches_the_axis(size, events, in_view):
    ax = funnel(pd.DataFrame({"n": [size, 50, 80, 900], "x": [events, 60, 70, 900]}), **POISSON)
    assert ax.get_ylim()[1] > 22 if in_view else ax.get_ylim()[1] < 2
    assert ("1 off the scale" in ax.get_legend_handles_labels()[1]) != in_view


def test_hundreds_of_outliers_are_named_apart_at_any_size():
    rng = np.random.default_rng(0)
    n = rng.integers(100, 5000, 600)
    frame = pd.DataFrame({"n": n, "x": rng.binomial(n, rng.beta(4, 4, 600))})
    ax = funnel(frame.rename(index="place {}".format), **BINOMIAL, top=100)
    canvas = FigureCanvasAgg(ax.figure)
    for size, least in ((10, 7), 20), ((4, 3), 3):
        ax.figure.set_size_inches(size)
        canvas.draw()
        boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
        assert all(text.get_visible() for text in ax.texts[:least])
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(ax.bbox.contains(*box.p0) and ax.bbox.contains(*box.p1) for box in boxes)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_names_follow_their_rows_past_the_ones_left_out(table):
    assert names(funnel(table(SHOP), **BINOMIAL)) == ["b", "d"]
    assert names(funnel(table(SHOP), **BINOMIAL, top=1, rate=0.95)) == ["d"]
    assert names(funnel(table({"n": SHOP["n"], "x": SHOP["x"]}), **BINOMIAL)) == ["2", "4"]
    assert names(funnel(table(SHOP), failures="n", successes="x", rate=0.33)) == ["b"]


@pytest.mark.parametrize("columns", [BINOMIAL, POISSON])
@pytest.mark.parametrize(("n", "x"), [([], []), ([0], [0]), ([5, 9], [0, 0]), ([5], [5])])
@pytest.mark.parametrize("limits", ["exact", "spread"])
def test_tables_without_spread_draw_no_outlier(n, x, columns, limits):
    ax = funnel(pd.DataFrame({"n": n, "x": x}), **columns, limits=limits)
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert names(ax) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trials": "n", "events": "x"}, "it was given trials=, events="),
        ({**BINOMIAL, "rate": 5}, "from 0 to 1"),
        ({**POISSON, "rate": np.nan}, "finite"),
        ({**POISSON, "rate": "average"}, "must be a number"),
        ({**POISSON, "limits": "wide"}, "'exact' or 'spread'"),
        ({**POISSON, "alpha": 1}, "below 1"),
        ({"exposure": "n", "events": "n", "label": "nmae"}, "nmae"),
    ],
)
def test_refusals(given, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        funnel(pd.DataFrame(SHOP), **given)


def test_the_manuals_picture(tmp_path):
    funnel_picture.main([str(tmp_path / "funnel.png")])
    assert (tmp_path / "funnel.png").read_bytes().startswith(b"\x89PNG")
