"""The plots of rates: posterior, prior, ranking and recall."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import beta

import confest
from confest import plot

ADS = {"ad": ["a", "b", "c"], "n": [1, 100, 30], "x": [1, 90, 3]}


@pytest.fixture
def ax():
    """Axes that must still render once the test has drawn on them."""
    figure = Figure(figsize=(4, 3), dpi=40)
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png")


def row_labels(ax):
    return [tick.get_text() for tick in ax.get_yticklabels()]


@pytest.mark.parametrize(("n", "x"), [(0, 0), (4, 1), (2.5, 2.5), (10**9, 1234)])
def test_posterior_holds_alpha_above_the_bound(ax, n, x):
    assert plot.posterior(n, x, 0.9, ax=ax) is ax
    rates, density = ax.lines[0].get_data()
    above = rates >= ax.lines[1].get_xdata()[0]
    assert_allclose(np.trapezoid(density[above], rates[above]), 0.9, atol=1e-3)
    assert ax.collections[0].get_paths()[0].vertices[:, 0].min() == rates[above][0]


@pytest.mark.parametrize(
    ("n", "x", "prior"),
    [(3, 0, (0.17, 1.06)), (0, 0, (0.01, 0.01)), (1e15, 1e15, (1, 1)), (1e6, 0, (0.01, 1))],
)
def test_posterior_with_a_pole_or_a_spike(ax, n, x, prior):
    plot.posterior(n, x, prior=prior, ax=ax)
    low, high = ax.get_xlim()
    assert low <= confest.lower_bound(n, x, prior=prior) <= high
    assert 0 < ax.get_ylim()[1] < np.inf


@pytest.mark.parametrize(
    ("n", "x", "cause"), [([4, 5], 1, "one pair"), (np.nan, 1, "one pair"), (1, 4, "swap")]
)
def test_posterior_refuses(ax, n, x, cause):
    with pytest.raises(ValueError, match=cause):
        plot.posterior(n, x, ax=ax)


def test_prior_over_observed_rates(ax):
    plot.prior([4, 4, 4, 4, 0, np.nan], [0, 1, 1, 3, 0, 1], (2, 1), bins=2, ax=ax)
    assert_allclose(ax.patches[0].get_data().values, [1.5, 0.5], rtol=1e-13)
    rates, density = ax.lines[0].get_data()
    assert_allclose(density, 2 * rates, rtol=1e-13)
    with pytest.raises(ValueError, match="no observed rates"):
        plot.prior([0], [0], (1, 1), ax=ax)


def test_prior_zooms_in_past_a_few_strays(ax):
    plot.prior([1000] * 199 + [1], [5, 10] * 99 + [7, 1], (2, 200), ax=ax)
    heights, edges, _ = ax.patches[0].get_data()
    assert edges[-1] < 0.1
    assert_allclose(heights @ np.diff(edges), 199 / 200, rtol=1e-13)
    assert ax.patches[0].get_label() == "observed rates (200 rows, 1 out of view)"


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_ranking_draws_bounds_best_first(ax, table):
    plot.ranking(table(ADS), "n", "x", alpha=0.9, prior=(2, 3), top=2, ax=ax)
    assert row_labels(ax) == ["b  (90 of 100)", "a  (1 of 1)"]
    assert ax.yaxis_inverted()
    low, high = np.array(ax.collections[0].get_segments())[:, :, 0].T
    assert_allclose([low, high], confest.interval([100, 1], [90, 1], 0.8, prior=(2, 3)), rtol=1e-13)
    assert_allclose([line.get_xdata() for line in ax.lines], [low, [0.9, 1]], rtol=1e-13)


def test_ranking_keeps_the_order_of_a_ranked_table(ax):
    ranked = confest.rank(pl.DataFrame(ADS), "n", "x", estimator=confest.MLE())
    plot.ranking(ranked, "n", "x", ["ad", "n"], ax=ax)
    assert row_labels(ax) == ["a, 1  (1 of 1)", "b, 100  (90 of 100)", "c, 30  (3 of 30)"]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("ascending", [False, True])
def test_ranking_draws_the_bounds_that_it_was_ranked_with(ax, table, ascending):
    votes = {"id": [7, 8, 9], "up": [1, 90, None], "down": [0, 10, 4]}
    ranked = confest.rank(
        table(votes | {"prior_a": [2.0, 0.5, 1], "prior_b": [30, 3, 1]}),
        successes="up",
        failures="down",
        estimator=confest.LowerBound(0.975),
        prior=("prior_a", "prior_b"),
        ascending=ascending,
        details=True,
    )
    plot.ranking(ranked, successes="up", failures="down", ax=ax)
    step = -1 if ascending else 1
    labels = ["8  (90 of 100)", "7  (1 of 1)"][::step]
    assert row_labels(ax) == [*labels, "9  (no counts)"]
    bars = [bar[:, 0] for bar in ax.collections[0].get_segments()[:2]]
    assert_allclose(bars[::step], [beta(90.5, 13).interval(0.95), beta(3, 30).interval(0.95)])
    assert ax.collections[0].get_label() == "97.5% lower to 97.5% upper bound"
    assert ax.get_xlabel() == "up / (up + down)"


def test_ranking_has_the_default_prior_of_rank(ax):
    rare = pd.DataFrame({"n": [3, 9000, 8000, 7000], "x": [0, 30, 8, 14]})
    ranked = confest.rank(rare, "n", "x", details=True)
    plot.ranking(rare, "n", "x", top=2, ax=ax)
    bars = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(bars, ranked[["lower", "upper"]][:2])
    assert row_labels(ax) == ["1  (30 of 9,000)", "2  (14 of 7,000)"]


def test_scores_of_an_unknown_prior_get_no_uniform_bars(ax):
    ranked = confest.rank(pd.DataFrame(ADS), "n", "x", prior=(2, 30))
    with pytest.raises(ValueError, match="details=True"):
        plot.ranking(ranked, "n", "x", ax=ax)
    plot.ranking(ranked, "n", "x", prior=(2, 30), ax=ax)
    assert_allclose([bar[0, 0] for bar in ax.collections[0].get_segments()], ranked["score"])


def test_ratings_in_another_order_are_refused(ax):
    counts = ["bad", "fair", "good"]
    films = pd.DataFrame([[1, 2, 30], [9, 4, 1]], columns=counts)
    ranked = confest.ratings.rank(films, counts=counts, details=True)
    with pytest.raises(ValueError, match="in the same order"):
        plot.ratings(ranked, counts[::-1], ax=ax)
    assert_allclose(plot.ratings(ranked, counts, ax=ax).lines[1].get_xdata(), [95 / 33, 20 / 14])


def test_ranking_ignores_a_stray_column_of_bounds(ax):
    plot.ranking(pd.DataFrame(ADS | {"lower": 0.0, "upper": 1.0}), "n", "x", top=1, ax=ax)
    assert ax.collections[0].get_segments()[0][0, 0] == confest.lower_bound(100, 90)


def test_ranking_labels_stay_text(ax):
    data = {"ad": [r"$\oops$", "two\nlines", "w" * 500, None], r"$\n$": [9, 9, 9, None], "x": 1}
    plot.ranking(pd.DataFrame(data), r"$\n$", "x", ax=ax)
    assert row_labels(ax) == [
        r"$\oops$  (1 of 9)",
        "two lines  (1 of 9)",
        "w" * 39 + "…  (1 of 9)",
        "(missing)  (no counts)",
    ]


@pytest.mark.parametrize(("index", "names"), [([0, 1], ["1", "2"]), (["p", "q"], ["q", "p"])])
def test_ranking_without_a_column_of_names(ax, index, names):
    plot.ranking(pd.DataFrame({"n": [9, 9], "x": [1, 5]}, index=index), "n", "x", ax=ax)
    assert [label.split()[0] for label in row_labels(ax)] == names


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("others", "names"),
    [
        ({"day": ["2024-01-01", "2024-01-02", "2024-01-03"], "ad": list("abc")}, list("abc")),
        ({"shop": list("ssz"), "ad": list("abc")}, list("abc")),
        ({"id": [7, 8, 9], "shop": list("ssz")}, list("789")),
        ({"id": [7, 8, 9], "ad": list("abc")}, list("abc")),
        ({"all": list("ttt"), "shop": list("ssz"), "ad": list("aba")}, ["s, a", "s, b", "z, a"]),
        ({"cost": [1.5, 2, 3], "days": [7, 8, 9]}, list("123")),
    ],
)
def test_default_labels_tell_rows_apart(ax, table, others, names):
    plot.ranking(table(others | {"n": [9, 9, 9], "x": [3, 2, 1]}), "n", "x", ax=ax)
    assert [label.split("  ")[0] for label in row_labels(ax)] == names


def test_ranking_of_an_event_log(ax):
    log = pd.DataFrame({"ad": list("abb"), "won": [False, True, True]})
    plot.ranking(confest.rank(log, successes="won", by="ad"), successes="won", ax=ax)
    assert row_labels(ax) == ["b  (2 of 2)", "a  (0 of 1)"]


@pytest.mark.parametrize("width", [4.5, 7])
@pytest.mark.parametrize("rate", [2e-4, 1 - 2e-4])
@pytest.mark.parametrize(
    "draw",
    [
        lambda n, x, ax: plot.ranking(pd.DataFrame({"n": [n], "x": [x]}), "n", "x", ax=ax),
        lambda n, x, ax: plot.posterior(n, x, ax=ax),
    ],
)
def test_long_tick_labels_stay_apart(draw, rate, width):
    ax = draw(2e6, 2e6 * rate, Figure((width, 3), layout="constrained").subplots())
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    shown = [text for text in ax.get_xticklabels() if low <= text.get_position()[0] <= high]
    edges = np.ravel([text.get_window_extent().intervalx for text in shown])
    assert len(shown) >= 2
    assert all(low <= float(text.get_text()) <= high for text in shown)
    assert np.diff(edges).min() > 4


def test_ranking_of_nothing(ax):
    assert row_labels(plot.ranking(pd.DataFrame(ADS)[:0], "n", "x", ax=ax)) == []


@pytest.mark.parametrize(
    "settings", [{"label": "name"}, {"top": 10**6}, {"top": None}, {"alpha": 99}]
)
def test_ranking_refuses(ax, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        plot.ranking(pd.DataFrame(ADS), "n", "x", ax=ax, **settings)


def test_ranking_refuses_a_lazy_table(ax):
    with pytest.raises(TypeError, match="collect or compute"):
        plot.ranking(pl.LazyFrame(ADS), "n", "x", ax=ax)


def test_recall_curves_share_axes(ax):
    plot.recall([3, 2, 1], [1, 0, 1], label=r"$\oops$", ax=ax)
    plot.recall([1, 1, 1], [1, 0, 1], label="tied", ax=ax, linestyle="--")
    assert_allclose(
        [line.get_ydata() for line in ax.lines], [[0, 0.5, 0.5, 1], np.arange(4) / 3], rtol=1e-13
    )
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\oops$", "tied"]


def test_without_axes_each_call_makes_a_figure():
    plt.switch_backend("agg")
    first, second = plot.posterior(4, 1), plot.posterior(4, 1)
    assert first.figure is not second.figure
    plt.close(first.figure)
    plt.close(second.figure)


def test_a_bound_near_one_is_not_shown_as_one(ax):
    plot.posterior(10**6, 10**6, ax=ax)
    assert "lower bound, 0.99999539" in ax.get_legend_handles_labels()[1][1]


def test_a_score_column_that_is_no_rate_is_refused(ax):
    with pytest.raises(ValueError, match="holds 71, which is not a rate"):
        plot.ranking(pd.DataFrame(ADS | {"score": [71, 3, 90]}), "n", "x", ax=ax)


def test_groups_are_named_by_their_keys(ax):
    ads = pd.DataFrame(ADS | {"id": [501, 502, 503]})
    plot.ranking(confest.rank(ads, "n", "x", by="id"), "n", "x", top=1, ax=ax)
    assert row_labels(ax) == ["502  (90 of 100)"]
    plot.ranking(ads.groupby(["ad", "id"]).sum(), "n", "x", top=1, ax=ax)
    assert row_labels(ax) == ["b, 502  (90 of 100)"]


def test_top_is_a_whole_number(ax):
    with pytest.raises(ValueError, match=r"top is 2\.0"):
        plot.ranking(confest.rank(pd.DataFrame(ADS), "n", "x"), "n", "x", top=2.0, ax=ax)
