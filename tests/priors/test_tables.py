"""What the prior model reads, what it always answers, and what it refuses."""

import signal
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest import PriorModel
from tests.priors.tables import fitted, log_odds, simulated, variance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TABLE = simulated(200)
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]
CODES = [0, 0, 1, 1, 2, 2, 0]
COUNTS = {"n": [50, 60, 70, 80, 90, 40, 5], "x": [1, 2, 30, 35, 9, 5, 0]}
LABELS = {
    "text": ["a", "é", "=1"],
    "close integers": [-3, 0, 2],
    "far integers": [-(2**63), 0, 2**63 - 1],
    "floats": [0.5, 2.0, float("inf")],
    "booleans": [True, False, None],
    "missing text": ["a", None, "b"],
    "blank text": ["a", " ", "a\0b"],
    "missing integers": [1, None, 2],
    "dates": [date(2020, 1, day) for day in (1, 2, 3)],
    "times": [datetime(2020, 1, 1, hour) for hour in (1, 2, 3)],
    "zoned times": [datetime(2020, 1, 1, hour, tzinfo=UTC) for hour in (1, 2, 3)],
    "durations": [timedelta(seconds=seconds) for seconds in (1, 2, 3)],
    "decimals": [Decimal("0.10"), Decimal("1.00"), Decimal("2.25")],
    "bytes": [b"a", b"\xff", b"c"],
}


def labelled(make, labels):
    return make({"k": [labels[code] for code in CODES], **COUNTS})


@pytest.mark.parametrize("make", LIBRARIES)
@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_type_match_in_every_library_after_saving(kind, make, tmp_path):
    plain = labelled(pd.DataFrame, "abc")
    expected, model = fitted(plain, ["k"], []), fitted(labelled(make, LABELS[kind]), ["k"], [])
    assert_allclose(model.fitted_priors, expected.fitted_priors, rtol=1e-10)
    model.save(tmp_path / "model")
    for other in LIBRARIES:
        found = PriorModel.load(tmp_path / "model").priors(labelled(other, LABELS[kind]))
        assert_allclose(found, expected.priors(plain), rtol=1e-10)


@pytest.mark.parametrize("group", ["k", ("k",), ("j", "k")])
def test_labels_of_another_kind_are_refused(group):
    kinds = ["text", "close integers", "dates", "times", "zoned times", "durations", "bytes"]
    tables = {kind: labelled(pd.DataFrame, LABELS[kind]).assign(j=1) for kind in kinds}
    models = {kind: fitted(tables[kind], [group], []) for kind in kinds}
    for first, later in permutations(kinds, 2):
        with pytest.raises(TypeError, match=r"'k' was fitted on .* convert it"):
            models[first].priors(tables[later])
    with pytest.raises(TypeError, match="fitted on numbers but holds text"):
        models["close integers"].priors(pd.DataFrame({"j": 1, "k": [0, "2"]}))


def test_missing_labels_have_no_kind():
    text, missing = (labelled(pd.DataFrame, labels) for labels in ("abc", [None] * 3))
    for first, later in (text, missing), (missing, text):
        assert np.ptp(log_odds(fitted(first, ["k"], []).priors(later))) == 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.astype({"parent": "category", "group": "Int16", "crossed": "int8"}),
        lambda table: pl.from_pandas(table).lazy(),
        lambda table: (
            pl.from_pandas(table).cast({"group": pl.String}).cast({"group": pl.Categorical})
        ),
        lambda table: pa.concat_tables([pa.table(table)[:70], pa.table(table)[70:]]),
    ],
)
def test_other_storage_gives_the_same_priors(convert):
    assert_allclose(fitted(convert(TABLE)).fitted_priors, fitted(TABLE).fitted_priors, rtol=1e-10)


def test_a_tuple_tells_reused_labels_apart():
    reused = TABLE.assign(group=TABLE.groupby("parent").group.rank(method="dense"))
    model = fitted(reused, ["parent", ("parent", "group")])
    expected = fitted(TABLE, ["parent", "group"])
    assert_allclose(model.fitted_priors, expected.fitted_priors, rtol=1e-10)
    assert model.summary().term.tolist()[:4] == ["intercept", "z", "parent", "parent:group"]


def test_failures_and_event_logs():
    votes = PriorModel(["parent"]).fit(TABLE.eval("f = n - x"), successes="x", failures="f")
    assert_array_equal(votes.fitted_priors, fitted(TABLE, ["parent"], []).fitted_priors)
    log = TABLE.assign(n=1, x=TABLE.x > 5)
    events = PriorModel(["parent"]).fit(log, successes="x")
    assert_array_equal(events.fitted_priors, fitted(log, ["parent"], []).fitted_priors)


AWKWARD = {
    "six rows": TABLE[:6],
    "one row": TABLE[:1].assign(n=2, x=1),
    "groups of one": TABLE.assign(group=range(200)),
    "one group": TABLE.assign(parent=0, group=0, crossed=0),
    "a group with no successes": TABLE.assign(x=TABLE.x * (TABLE.parent % 3 > 0)),
    "one success": TABLE.assign(x=[1] + [0] * 199),
    "all or nothing": TABLE.assign(x=TABLE.n * (TABLE.parent % 2)),
    "a constant covariate": TABLE.assign(z=0.1),
    "an empty covariate": TABLE.assign(z=None),
    "a separating covariate": TABLE.assign(x=TABLE.n * (TABLE.z > 0)),
    "a huge covariate": TABLE.assign(z=TABLE.z * 1e300),
    "missing labels": TABLE.assign(group=TABLE.group.where(TABLE.z > 0), parent=None),
    "missing counts": TABLE.assign(x=TABLE.x.where(TABLE.z > 0)),
    "rates near 1e-6": simulated(200, 1e-6, 1e4, 1e7),
    "rates near 1": simulated(200, 1 - 1e-6, 1e4, 1e7),
    "fractional counts": TABLE.assign(n=TABLE.n / 70, x=TABLE.x / 70),
    "huge counts": TABLE.assign(n=TABLE.n * 1e12, x=TABLE.x * 1e12),
    "no spread": TABLE.assign(n=1000, x=100),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_it_always_answers(case):
    table = AWKWARD[case]
    model = fitted(table.assign(twin=table.z), covariates=["z", "twin"])
    for priors in model.fitted_priors, model.priors(TABLE.assign(twin=0)):
        assert np.all(np.isfinite(priors) & np.greater(priors, 0))


@pytest.mark.parametrize("seed", range(40))
def test_small_tables_settle(seed):
    rng = np.random.default_rng(seed)
    table = simulated(
        rng.integers(6, 60), 10 ** rng.uniform(-3, -0.1), 1, 10 ** rng.uniform(1, 6), seed
    )
    table.loc[0, ["n", "x"]] = 20, 1
    assert np.isfinite(log_odds(fitted(table).fitted_priors)).all()


def test_a_fit_settles_where_acceleration_is_trapped():
    table = simulated(59, 0.00987, 1, 6.21e08, seed=4)
    table["x"] *= table.group % 2
    table.loc[0, ["n", "x"]] = 20, 1
    model = PriorModel(["group"], ["z"], interactions=False).fit(table, "n", "x")
    groups, rows = model.summary().set_index("term").estimate[["group", "rows"]]
    assert groups > 5 * rows  # half of the groups have no success


def test_a_fit_that_does_not_settle_stops(monkeypatch):
    monkeypatch.setattr("confest.priors._fixed_point._MOST_STEPS", 2)
    with pytest.raises(ValueError, match="does not settle"):
        fitted(TABLE)


def test_idle_covariates_change_nothing():
    model = fitted(TABLE.assign(twin=2 * TABLE.z, flat=7), covariates=["z", "twin", "flat"])
    assert_allclose(model.fitted_priors, fitted(TABLE).fitted_priors, rtol=1e-3)


def test_a_missing_covariate_has_the_average_effect_with_more_doubt():
    model = fitted(TABLE)
    rows = TABLE[["z"]].assign(parent=0, group=0, crossed=0)
    missing, known = model.priors(rows.assign(z=np.nan)), model.priors(rows)
    assert_allclose(log_odds(missing), log_odds(known).mean())
    assert variance(missing)[0] > np.median(variance(known))


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (TABLE.drop(columns="group"), (ValueError, KeyError), "'group'"),
        (TABLE.assign(z="a"), TypeError, "'z'.*groups="),
        (TABLE.assign(z=np.inf), ValueError, "'z' is inf"),
        (TABLE.assign(group=[[1]] * 200), TypeError, "'group'"),
        (TABLE.assign(x=0), ValueError, "'x' there are no successes"),
        (TABLE.assign(x=TABLE.n), ValueError, "'x' there are no failures"),
        (TABLE.assign(x=TABLE.n + 1), ValueError, "successes='x'"),
        (TABLE.assign(x=-1), ValueError, "successes='x'"),
        (TABLE[:0], ValueError, "'x' there are no successes"),
    ],
)
def test_a_refusal_names_the_column(table, error, message):
    with pytest.raises(error, match=message):
        fitted(table)


def test_misuse():
    with pytest.raises(ValueError, match="not fitted"):
        PriorModel().priors(TABLE)
    with pytest.raises(ValueError, match="'x' holds the successes"):
        fitted(TABLE, covariates=["x"])
    with pytest.raises(ValueError, match="'n' holds the failures"):
        PriorModel(covariates=["n"]).fit(TABLE, successes="x", failures="n")
    with pytest.raises(ValueError, match="'a' is given twice"):
        PriorModel(["a", "a"])
    with pytest.raises(ValueError, match="limit is 100"):
        PriorModel(covariates=map(str, range(101)))


def test_no_rows_get_no_priors():
    assert np.shape(fitted(TABLE).priors(TABLE[:0])) == (2, 0)


def test_progress_rises_to_its_total():
    calls = []
    fitted(TABLE, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert len(set(calls)) > 3
    assert [done == total for done, total in calls] == [False] * (len(calls) - 1) + [True]


def test_ctrl_c_leaves_the_earlier_fit():
    def interrupt(done, total):
        if done:
            signal.raise_signal(signal.SIGINT)

    model = fitted(TABLE)
    before = model.priors(TABLE)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(TABLE[:50], "n", "x", progress=interrupt)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert_array_equal(model.priors(TABLE), before)
