import pickle
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import logit
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

import confest
from confest.encoders import RateEncoder

COLUMNS = {"town": ["b", "a", None, "a", "b", "a"], "id": [2**60, 2**60 + 1] * 3}
WON = [0, 1, 1, 1, 0, 0]
EXPECTED = np.c_[[1 / 4, 3 / 5, 2 / 3, 3 / 5, 1 / 4, 3 / 5], [2 / 5, 3 / 5] * 3]
TABLES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "categorical": lambda columns: pd.DataFrame(columns).astype("category"),
    "polars": pl.DataFrame,
    "polars categorical": lambda columns: pl.DataFrame(columns).cast({"town": pl.Categorical}),
    "arrow": pa.table,
    "objects": lambda columns: np.array(list(columns.values()), dtype=object).T,
    "lists": lambda columns: list(zip(*columns.values(), strict=True)),
}


def simulated(rows=3000, categories=200):
    rng = np.random.default_rng(0)
    codes = rng.integers(categories, size=rows)
    return codes[:, None], rng.random(rows) < rng.beta(2, 5, categories)[codes]


@checks.parametrize_with_checks([RateEncoder(random_state=0)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
    ],
)
def test_checks_of_names_and_output(check):
    check("RateEncoder", RateEncoder(prior=(1, 1), random_state=0))


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_container_gives_the_posterior_means(table):
    encoder = pickle.loads(pickle.dumps(RateEncoder(prior=(1, 1)).fit(table(COLUMNS), WON)))
    np.testing.assert_allclose(encoder.transform(table(COLUMNS)), EXPECTED, rtol=1e-13)
    assert encoder.categories_[0].tolist() == ["a", "b", None]
    unseen = table({"town": ["z", "a"], "id": [None, None]})
    np.testing.assert_allclose(encoder.transform(unseen), [[0.5, 0.5], [0.6, 0.5]], rtol=1e-13)


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series])
@pytest.mark.parametrize("labels", [("no", "yes"), (-1, 1), (False, True), (0.5, 2.5)])
def test_any_two_labels(labels, container):
    y = container([labels[won] for won in WON])
    encoder = RateEncoder(prior=(1, 1)).fit(pd.DataFrame(COLUMNS), y)
    assert tuple(encoder.classes_) == labels
    np.testing.assert_allclose(encoder.transform(pd.DataFrame(COLUMNS)), EXPECTED, rtol=1e-13)


def test_a_category_is_itself_in_another_type():
    encoder = RateEncoder(prior=(1, 1)).fit([[7], [8]], [1, 0])
    np.testing.assert_allclose(
        encoder.transform(np.array([[7.0], [np.nan]])), [[2 / 3], [1 / 2]], rtol=1e-13
    )
    days = [[datetime(2020, 1, 1)], [None]]
    encoder.fit(np.array(days, dtype="datetime64[ns]"), [1, 0])
    np.testing.assert_allclose(encoder.transform(days), [[2 / 3], [1 / 3]], rtol=1e-13)


@pytest.mark.parametrize(("fitted", "later"), [((7, 8), "7"), (("7", "8"), 7)])
def test_ids_that_change_between_text_and_numbers_are_refused(fitted, later):
    encoder = RateEncoder().fit([[fitted[0]], [fitted[1]], [None]], [1, 0, 0])
    with pytest.raises(TypeError, match=r"'x0' was fitted on (numbers|text) but holds"):
        encoder.transform([[later], [None]])


@pytest.mark.parametrize("cv", [KFold(3), GroupKFold(4)])
def test_cross_fitting_counts_only_the_other_folds(cv):
    X, y = simulated(300, 40)
    groups = np.arange(300) % 7 if isinstance(cv, GroupKFold) else None
    encoder = RateEncoder(cv=cv)
    result = encoder.fit_transform(X, y, groups=groups)
    a, b = confest.BetaPrior.fit(np.bincount(X[:, 0]), np.bincount(X[:, 0], y))
    for train, test in cv.split(X, y, groups):
        for row in test:
            alike = y[train][X[train, 0] == X[row, 0]]
            assert result[row, 0] == pytest.approx(
                (alike.sum() + a) / (alike.size + a + b), rel=1e-12
            )


def test_groups_are_routed_to_the_splitter():
    X, y = simulated(300, 40)
    groups, encoder = np.arange(300) % 7, RateEncoder(cv=GroupKFold(3))
    expected = encoder.fit_transform(X, y, groups=groups)
    with config_context(enable_metadata_routing=True):
        for step in encoder, make_column_transformer((encoder, [0])):
            found = make_pipeline(step).fit_transform(X, y, groups=groups)
            np.testing.assert_array_equal(found[:, 0], expected[:, 0])
        for inner in encoder, RateEncoder():
            pipeline = make_pipeline(inner, LogisticRegression())
            scores = cross_val_score(pipeline, X, y, cv=GroupKFold(2), params={"groups": groups})
            assert np.isfinite(scores).all()


def test_more_folds_than_rows_leave_one_out():
    result = RateEncoder(prior=(1, 1), cv=10).fit_transform([["a"]] * 3, [1, 1, 0])
    np.testing.assert_allclose(result.ravel(), [2 / 4, 2 / 4, 3 / 4], rtol=1e-13)


def test_noise_and_row_ids_leak_nothing():
    rng = np.random.default_rng(1)
    X, y = np.c_[rng.integers(2000, size=6000), np.arange(6000)], rng.random(6000) < 0.3
    encoder = RateEncoder(random_state=0)
    noise, ids = encoder.fit_transform(X, y).T
    assert abs(roc_auc_score(y, noise) - 0.5) < 0.03
    assert np.ptp(ids) == 0
    assert roc_auc_score(y, encoder.transform(X)[:, 0]) > 0.7  # the leak that was avoided


def test_log_odds_are_those_of_the_rates():
    X, y = simulated()
    rates, odds = RateEncoder(random_state=0), RateEncoder(output="log_odds", random_state=0)
    np.testing.assert_allclose(
        odds.fit_transform(X, y), logit(rates.fit_transform(X, y)), rtol=1e-12
    )
    np.testing.assert_allclose(odds.transform([[-1]]), logit(rates.priors_[0].mean), rtol=1e-13)


@pytest.mark.parametrize(
    ("n", "x"),
    [([50], [10]), ([1, 1], [0, 1]), ([9, 9], [0, 9]), ([100] * 5, [20] * 5), ([1, 900], [1, 0])],
)
def test_a_prior_is_found_where_the_likelihood_has_no_peak(n, x):
    X = np.repeat(np.arange(len(n)), n)[:, None]
    y = np.concatenate([np.arange(size) < won for size, won in zip(n, x, strict=True)])
    encoder = RateEncoder(output="log_odds", random_state=0)
    assert np.isfinite(encoder.fit_transform(X, y)).all()
    assert encoder.priors_[0] == confest.BetaPrior.fit(n, x)


def test_names_and_index_survive_a_column_transformer():
    frame = pd.DataFrame(COLUMNS, index=list("uvwxyz"))
    step = make_column_transformer((RateEncoder(), ["town"])).set_output(transform="pandas")
    result = step.fit_transform(frame, WON)
    assert result.columns.tolist() == ["rateencoder__town"]
    assert result.index.equals(frame.index)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, [0, 1, 2, 0, 1, 2], "y has 3 values"),
        ({}, [1] * 6, "only one class"),
        ({}, ["a", np.nan] * 3, "missing in row 1"),
        ({}, [0, 1], "X has 6 rows, but y has 2"),
        ({"output": "logit"}, WON, "'rate' or 'log_odds'"),
        ({"prior": "auto"}, WON, "'fit' or two numbers"),
        ({"prior": (0, 1)}, WON, "prior"),
        ({"cv": 1}, WON, "at least 2 folds"),
        ({"cv": TimeSeriesSplit(2)}, WON, "exactly one test set"),
        ({"cv": [(np.arange(6), np.arange(6))]}, WON, "both sides"),
    ],
)
def test_refusals(settings, y, message):
    with pytest.raises(ValueError, match=message):
        RateEncoder(**settings).fit_transform(pd.DataFrame(COLUMNS), y)
