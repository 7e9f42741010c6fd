"""Bounds on a mean rating, the fitted Dirichlet prior, and ranking by them."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import integrate, special, stats

import confest
from confest import ratings
from confest._families.ratings import Ratings
from confest.ratings import DirichletPrior

STARS = ["s1", "s2", "s3", "s4", "s5"]
HALF_STARS = np.arange(1, 11) / 2
TABLES = {
    "pandas": (lambda t: t, lambda t: t),
    "polars": (pl.from_pandas, pl.DataFrame.to_pandas),
    "query": (lambda t: pl.from_pandas(t).lazy(), lambda t: t.collect().to_pandas()),
    "arrow": (pa.table, pa.Table.to_pandas),
    "stream": (lambda t: pa.table(t).to_reader(37), pa.Table.to_pandas),
    "dask": (lambda t: dd.from_pandas(t, 3), lambda t: t.compute()),
}


def simulated(rows, prior, most=60, seed=0):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(prior, rows)
    return rng.multinomial(rng.integers(1, most, rows), shares), shares


def tail(above, counts, values, prior, rate):
    columns = np.atleast_2d(counts).T.astype(float)
    return Ratings(tuple(values)).tail(above, (columns[0], *columns), tuple(prior), rate)


def exact_below(shapes, values, rate):
    """For three levels: given the top level's share, the other two have a beta distribution."""
    (a, b, c), (low, middle, high) = shapes, values

    def given(p):
        top = special.betaincinv(c, a + b, p)
        rest = (rate - low - (high - low) * top) / ((middle - low) * (1 - top))
        return special.betainc(b, a, np.clip(rest, 0, 1))

    shares = max(rate - middle, 0) / (high - middle), (rate - low) / (high - low)
    start, end = special.betainc(c, a + b, shares)
    return start + integrate.quad(given, start, end, epsabs=0, epsrel=1e-9, limit=200)[0]


@pytest.mark.parametrize("counts", [[0, 0, 0], [0, 1, 0], [0, 40, 0], [0, 0, 3], [4, 0, 0]])
@pytest.mark.parametrize(("prior", "error"), [(1, 0.1), (0.1, 1e-6)])
def test_bounds_against_the_integral_of_the_posterior(counts, prior, error):
    """Under the weak prior these rows have an empty end, so their tail is exact."""
    values = [-1, 0.5, 4]
    low = ratings.lower_bound(counts, 0.95, values=values, prior=prior)
    high = ratings.upper_bound(counts, 0.95, values=values, prior=prior)
    shapes = np.add(counts, prior)
    assert exact_below(shapes, values, low) == pytest.approx(0.05, error)
    assert 1 - exact_below(shapes, values, high) == pytest.approx(0.05, error)


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], [0, 0.001, 0.5, 0.999, 1], [-9, -8, 30]])
@pytest.mark.parametrize("prior", [1, 0.2, 0.05, 1e-100])
@pytest.mark.parametrize("alpha", [0.5, 0.99, 1 - 1e-9])
def test_no_upgrade_lowers_a_bound(values, prior, alpha):
    rng, rows = np.random.default_rng(0), 1000 if prior >= 0.2 else 30
    shape, one = (rows, len(values)), np.eye(len(values))
    others = np.floor(10 ** rng.uniform(-1, rng.choice([1, 2, 4, 15], (rows, 1)), shape))
    others *= rng.random(shape) < 0.5
    level = rng.integers(len(values) - 1, size=rows)
    for bound in ratings.lower_bound, ratings.upper_bound:
        before, after = (
            bound(others + one[k], alpha, values=values, prior=prior) for k in (level, level + 1)
        )
        assert (after >= before - 1e-13).all()


def test_a_fifth_star_is_worth_more_than_a_fourth():
    found = ratings.lower_bound([[0, 32, 0, 1, 0], [0, 32, 0, 0, 1]])
    np.testing.assert_allclose(found, [1.991, 1.999], atol=0.002)
    found = ratings.lower_bound(np.eye(5)[3:], prior=0.2)
    np.testing.assert_allclose(found, [1.584, 1.683], atol=0.07)
    assert found[0] < found[1]


@pytest.mark.parametrize("prior", [[0.5, 2, 1, 3, 0.25], [0.01, 0.1, 1, 3, 0.01]])
@pytest.mark.parametrize("alpha", [0.5, 0.9, 1 - 1e-9])
def test_the_tail_beyond_a_bound_is_what_alpha_leaves(prior, alpha):
    counts, values = simulated(40, [1] * 5, 300)[0], [10, -3, 0.5, 7, 0]
    for above, bound in enumerate([ratings.lower_bound, ratings.upper_bound]):
        found = bound(counts, alpha, values=values, prior=prior)
        np.testing.assert_allclose(tail(above, counts, values, prior, found), 1 - alpha, rtol=1e-6)


@pytest.mark.parametrize("prior", [1, 0.01])
def test_tails_are_smooth_at_the_mean_and_certain_off_the_scale(prior):
    counts, values, priors = np.array([1, 0, 7]), [1, 2, 3], [prior] * 3
    mean = np.average(values, weights=counts + prior)
    steps = np.array([-1e-5, -1e-9, -1e-13, 0, 1e-13, 1e-9, 1e-5])
    found = tail(False, [counts] * 7, values, priors, mean + steps)
    np.testing.assert_allclose(found, np.interp(steps, steps[::6], found[::6]), atol=1e-9)
    found = tail(True, [counts] * 5, values, priors, np.array([0, 1, 3, np.inf, np.nan]))
    np.testing.assert_array_equal(found, [1, 1, 0, 0, np.nan])
    assert tail(True, [[1, 2]] * 2, [1, 2], priors[:2], np.array([0, 9])).tolist() == [1, 0]
    assert ratings.lower_bound(counts, 1, prior=prior) == 1
    assert ratings.upper_bound(counts, 1, prior=prior) == 3


def test_a_row_has_the_same_bits_anywhere_and_under_its_own_prior():
    counts = simulated(9000, [1] * 5, 4)[0]
    table = pd.DataFrame(counts, columns=STARS).assign(p=np.resize([1, 0.01, 0.3], 9000))
    found = ratings.rank(table, STARS, prior=("p", 1, 1, 1, 2)).score
    for row in range(0, 9000, 100):
        assert found[row] == ratings.lower_bound(counts[row], prior=(table.p[row], 1, 1, 1, 2))


def test_two_levels_give_the_bounds_on_a_rate():
    down, up = np.floor(10 ** np.random.default_rng(0).uniform(-1, 15, (2, 20_000)))
    for name in "lower_bound", "upper_bound":
        found = getattr(ratings, name)(np.c_[down, up], values=[0, 1], prior=(3, 0.5))
        expected = getattr(confest, name)(down + up, up, prior=(0.5, 3))
        np.testing.assert_allclose(found, expected, rtol=4e-15)


@pytest.mark.parametrize("level", range(5))
@pytest.mark.parametrize("count", [1e6, 1e12, 2.0**53])
@pytest.mark.parametrize("prior", [1, 2.0**-20])
def test_huge_one_sided_counts_keep_their_digits(level, count, prior):
    """Beside a huge count, the others move the mean by a sum of gammas over that count."""
    counts, values = np.eye(5)[level] * count, np.arange(5) - level
    for bound in ratings.lower_bound, ratings.upper_bound:
        found = bound(counts, values=values, prior=prior)
        limit = bound(np.eye(5)[level] * 1e7, values=values, prior=prior) * 1e7
        assert found == pytest.approx(limit / count, rel=1e-4, abs=2e-15 * (1 + 1e7 / count))


@pytest.mark.parametrize("counts", [[0, 0, 0, 1, 0], [0, 0, 0, 1, 20], [0, 0, 900, 0, 0], [9] * 5])
@pytest.mark.parametrize("prior", [1, 0.2, 0.02])
def test_a_bound_holds_its_share_of_the_dirichlet(counts, prior):
    means = np.random.default_rng(0).dirichlet(np.add(counts, prior), 100_000) @ np.arange(1, 6)
    assert 0.988 < np.mean(means >= ratings.lower_bound(counts, prior=prior)) < 0.993
    assert 0.988 < np.mean(means <= ratings.upper_bound(counts, prior=prior)) < 0.993


def test_containers_keep_their_kind_and_their_gaps():
    table = pd.DataFrame(simulated(6, [1] * 5)[0], list("abcdef"), STARS).astype(float)
    table.iloc[2, 3] = np.nan
    expected = ratings.lower_bound(table.to_numpy())
    assert np.isnan(expected).tolist() == [False, False, True, False, False, False]
    pd.testing.assert_series_equal(ratings.lower_bound(table), pd.Series(expected, table.index))
    polars = pl.from_pandas(table)
    for found in (
        ratings.lower_bound(polars).to_numpy(),
        polars.select(ratings.lower_bound([pl.col(name) for name in STARS])).to_series(),
        ratings.lower_bound([table[name] for name in STARS]),
        ratings.lower_bound(pa.table(polars)).to_numpy(),
        ratings.lower_bound(dd.from_pandas(table, 2)).compute(),
        ratings.lower_bound(da.from_array(table.to_numpy(), 2)).compute(),
        ratings.lower_bound(np.ma.masked_invalid(table.to_numpy())).filled(np.nan),
        ratings.lower_bound(table.to_numpy().reshape(2, 3, 5)).ravel(),
    ):
        np.testing.assert_array_equal(found, expected)
    assert np.isnan(ratings.lower_bound([1, None, 2]))
    assert ratings.lower_bound(np.empty((0, 5))).shape == (0,)
    for held in table, polars, dd.from_pandas(table, 2):
        assert DirichletPrior.fit(held) == DirichletPrior.fit(table.dropna().to_numpy())


@pytest.mark.parametrize(
    ("row", "cause"),
    [([1, -1, 0], "negative"), ([1, np.inf, 0], "limit"), ([2**53, 1, 0], "limit")],
)
def test_impossible_rows_are_named_or_left_out(row, cause):
    table = pd.DataFrame([[1, 2, 3], row], columns=STARS[:3])
    for call in ratings.lower_bound, DirichletPrior.fit, lambda t: ratings.rank(t, STARS[:3]):
        with pytest.raises(ValueError, match=f"position 1.*{cause}"):
            call(table)
    assert ratings.upper_bound(table, invalid="nan").isna().tolist() == [False, True]
    with pytest.warns(UserWarning, match="skipped 1 row"):
        assert len(ratings.rank(table, STARS[:3], invalid="skip")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": [1, 2]}, "values has 2 levels, but counts has 3"),
        ({"values": [1, 2, 2]}, "its own value"),
        ({"values": [1, 2, np.nan]}, "finite"),
        ({"prior": [1, 1]}, "each of the 3 levels"),
        ({"prior": [1, 0, 1]}, "above 0"),
        ({"prior": confest.BetaPrior(1, 2)}, "for each level"),
        ({"prior": "flat"}, "for each level"),
        ({"alpha": 99}, "outside"),
    ],
)
def test_wrong_settings_are_refused(options, message):
    table = pd.DataFrame([[1, 2, 3]], columns=STARS[:3])
    with pytest.raises(ValueError, match=message):
        ratings.lower_bound(table, **options)
    with pytest.raises(ValueError, match=message):
        ratings.rank(table, STARS[:3], **options)


def test_labels_give_the_values():
    table = pd.DataFrame([[1, 2, 3, 4, 5]], columns=STARS)
    for counts, values, plain in [
        (table[STARS[::-1]], [1, 2, 3, 4, 5], [1, 2, 3, 4, 5]),
        ([table[name] for name in STARS[::-1]], [1, 2, 3, 4, 5], [1, 2, 3, 4, 5]),
        (pd.Series([5, 5, 4]).value_counts(), [4, 5], [1, 2]),
        ({1: 3, 2: 0, 5: 9}, [1, 2, 5], [3, 0, 9]),
    ]:
        expected = ratings.lower_bound(plain, values=values)
        np.testing.assert_allclose(ratings.lower_bound(counts), expected, rtol=1e-12)
    backwards = ratings.rank(table, STARS[::-1], values=[5, 4, 3, 2, 1])
    assert backwards.score[0] == ratings.lower_bound(table)[0]


def test_bounds_hold_where_items_differ_in_their_means_alone():
    rng = np.random.default_rng(0)
    rates = rng.beta(12, 8, 5000)
    counts = rng.multinomial(12, stats.binom.pmf(range(10), 9, rates[:, None]))
    low = ratings.lower_bound(counts, values=range(10), prior=DirichletPrior.fit(counts))
    assert np.mean(low <= 9 * rates) > 0.975


def test_a_fitted_prior_finds_the_truth_and_its_bounds_hold():
    truth = [1, 2, 5, 9, 4]
    counts, shares = simulated(20_000, truth)
    prior = DirichletPrior.fit(counts)
    np.testing.assert_allclose(prior, truth, rtol=0.04)
    held = ratings.lower_bound(counts, prior=prior) <= shares @ np.arange(1, 6)
    assert held.mean() == pytest.approx(0.99, abs=0.004)
    assert repr(pickle.loads(pickle.dumps(prior))) == repr(prior)


@pytest.mark.parametrize(
    "counts",
    [
        [[0, 0, 0]],
        [[0, 0, 1]],
        [[0, 0, 9]] * 50,
        [[4, 0, 0], [0, 0, 7]] * 50,
        [[3, 0, 5]] * 50,
        np.eye(3).tolist() * 50,
        [[1e15, 2e15, 0]] * 20,
        [[1e15, 0, 1], [0, 1, 1e15]],
        [[1e-20, 0.3, 0], [1e-200, 0, 1e-9]],
    ],
)
def test_awkward_tables_get_a_prior(counts):
    prior = DirichletPrior.fit(counts)
    low, high = ratings.lower_bound(counts, prior=prior), ratings.upper_bound(counts, prior=prior)
    assert ((low >= 1) & (low <= high) & (high <= 3)).all()
    used = np.sum(counts, axis=0)
    assert prior[used.argmin()] <= prior[used.argmax()]


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("layout", ["counts", "log", "log with values"])
def test_rank_sums_fits_and_keeps_the_top_of_each_category(kind, layout):
    rng = np.random.default_rng(0)
    film = rng.integers(0, 30, 900)
    log = pd.DataFrame({"film": film, "stars": HALF_STARS[rng.binomial(9, (film + 3) / 36)]})
    log["shelf"] = log.film % 2
    names = [f"count_{value:g}" for value in HALF_STARS]
    wide = log.assign(**{n: 1 * (log.stars == v) for n, v in zip(names, HALF_STARS, strict=True)})
    table, options = {
        "counts": (wide, {"counts": names, "values": HALF_STARS}),
        "log": (log, {"rating": "stars"}),
        "log with values": (log, {"rating": "stars", "values": HALF_STARS[::-1]}),
    }[layout]
    ascending = layout == "log"
    options |= {"by": "film", "within": "shelf", "top": 3, "prior": "fit", "details": True}
    there, back = TABLES[kind]
    found = back(ratings.rank(there(table), ascending=ascending, **options))

    sums = wide.groupby(["film", "shelf"], as_index=False)[names].sum()
    prior = DirichletPrior.fit(sums[names])
    shapes = sums[names].to_numpy() + prior
    low, high = (
        bound(sums[names], values=HALF_STARS, prior=prior)
        for bound in (ratings.lower_bound, ratings.upper_bound)
    )
    sums = sums.assign(score=high if ascending else low, lower=low, upper=high, prior_5=prior[-1])
    sums = sums.assign(estimate=shapes @ HALF_STARS / shapes.sum(axis=1))
    sums = sums.sort_values("score", ascending=ascending)
    best = pd.concat(sums[sums.shelf == shelf].head(3) for shelf in log.shelf.unique())
    np.testing.assert_allclose(found[best.columns].astype(float), best, rtol=1e-9)


@pytest.mark.parametrize("kind", TABLES)
def test_a_log_with_gaps_and_strays(kind):
    there, back = TABLES[kind]
    log = pd.DataFrame({"k": ["b", None, "a", "b", "c", None], "r": [5, 4, None, None, 99, 4]})
    options = {"rating": "r", "by": "k", "values": range(1, 6)}
    with pytest.raises(ValueError, match=r"99 is not one of the levels.*values="):
        back(ratings.rank(there(log), **options))
    with pytest.warns(UserWarning, match="skipped 1 row"):
        found = back(ratings.rank(there(log), invalid="skip", **options))
    assert found.k.fillna("none").tolist() == ["none", "b", "a"]
    assert found["count"].tolist() == [2, 1, 0]
    expected = [*ratings.lower_bound([[0, 0, 0, 2, 0], [0, 0, 0, 0, 1]]), np.nan]
    np.testing.assert_array_equal(found.score, expected)
    assert not len(back(ratings.rank(there(log[:0].astype({"k": "string"})), **options)))


def test_ratings_in_single_precision_find_their_levels():
    log = pd.DataFrame({"k": 1, "r": np.float32([0.1, 0.2, 0.3, 0.3])})
    assert "count_0.3" in ratings.rank(log, rating="r", by="k")
    found = ratings.rank(log, rating="r", by="k", values=[0.1, 0.2, 0.3])
    assert found.loc[0, ["count_0.1", "count_0.2", "count_0.3"]].tolist() == [1, 1, 2]


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("kind", ["pandas", "dask"])
def test_a_score_out_of_a_hundred(kind):
    there, back = TABLES[kind]
    log = pd.DataFrame({"k": np.arange(101) // 51, "r": range(101)})
    found = back(ratings.rank(there(log), rating="r", by="k", details=True))
    np.testing.assert_allclose(found.estimate, [(5050 + 3775) / 151, (5050 + 1275) / 152])


def test_a_prior_in_columns():
    table = pd.DataFrame({"s1": [1, 1], "s2": [0, 0], "s3": [3, 3], "p": [1, 8]})
    found = ratings.rank(table, STARS[:3], prior=(2, 1, "p"), score="mean")
    np.testing.assert_allclose(found.score, [38 / 15, 17 / 8])
    with pytest.raises(ValueError, match="'p' of the prior holds 0"):
        ratings.rank(table.assign(p=0), STARS[:3], prior=(2, 1, "p"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give one of counts="),
        ({"counts": "r"}, "rating="),
        ({"rating": "r"}, "give by="),
        ({"rating": "k", "by": "r"}, "1 distinct rating; list its scale"),
        ({"rating": "r", "by": "k"}, "200 distinct ratings; round"),
        ({"rating": "x", "by": "k"}, "not a column"),
    ],
)
def test_rank_says_what_it_needs(options, message):
    with pytest.raises(ValueError, match=message):
        ratings.rank(pd.DataFrame({"k": 1, "r": range(200)}), **options)


def test_a_prior_of_two_levels_does_not_pass_for_a_pair():
    prior, table = ratings.DirichletPrior([1, 5]), pd.DataFrame({"n": [3], "x": [2]})
    for call in (
        lambda: confest.lower_bound(3, 2, prior=prior),
        lambda: confest.exposure.lower_bound(3, 2, prior=prior),
        lambda: confest.rank(table, "n", "x", prior=prior),
    ):
        with pytest.raises(ValueError, match="prior is DirichletPrior"):
            call()
