"""The pairs that the prior model finds, its summary, and one row as a dict."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from confest import PriorModel
from tests.priors.tables import fitted, log_odds, simulated


def crossed(seed, rows=1500, together=0.5):
    """The effects of a and b depend on each other, and z's slope on c. z has a hump too."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(8, size=(3, rows))
    log_z = rng.normal(size=rows)
    truth = -2 + sum(rng.normal(0, 0.4, 8)[codes] for codes in (a, b, c)) + np.cos(2 * log_z) / 2
    truth += together * (rng.normal(size=(8, 8))[a, b] + (c % 2 - 0.5) * log_z)
    x = rng.binomial(40, expit(truth + rng.normal(0, 0.2, rows)))
    return pd.DataFrame({"a": a, "b": b, "c": c, "z": np.exp(log_z), "n": 40, "x": x, "t": truth})


def pairs(model):
    return {term for term in model.summary().term if "*" in term}


TABLE = crossed(0)
MODEL = fitted(TABLE, ["a", "b", "c"])


def test_the_pairs_that_matter_are_found_and_predict_new_rows():
    table = crossed(0, 3000)
    new = table[1500:].drop(columns="x")
    full, additive = (
        PriorModel(["a", "b", "c"], ["z"], interactions).fit(table[:1500], "n", "x")
        for interactions in (True, False)
    )
    assert pairs(full) >= {"a * b", "c * z"}
    assert not pairs(additive)
    errors = [np.mean((log_odds(model.priors(new)) - new.t) ** 2) for model in (full, additive)]
    assert errors[0] < errors[1] / 3


def test_an_additive_table_gets_few_pairs_and_small_ones():
    found = pd.concat(
        fitted(crossed(seed, 600, 0), ["a", "b", "c"]).summary() for seed in range(15)
    )
    needless = found[found.term.str.contains("*", regex=False)]
    assert len(needless) <= 20  # of 90: the bar is passed by chance about 16% of the time
    assert (needless.estimate < 0.2).all()  # the rows' own spread


def test_every_term_has_a_standard_error_and_a_meaning():
    summary = MODEL.summary().set_index("term")
    assert {"z", "z (bend)", "z (4 bins)", "a * b", "rows"} <= {*summary.index}
    assert (summary.standard_error > 0).all()
    assert summary.meaning["a * b"] == "interaction, between 64 combinations"


def test_standard_errors_match_the_scatter_of_estimates():
    found = pd.concat(fitted(simulated(1000, seed=seed)).summary() for seed in range(30))
    terms = found.groupby("term")
    ratios = terms.estimate.std() / terms.standard_error.mean()
    assert ratios[["z", "parent", "group", "crossed", "rows"]].between(2 / 3, 3 / 2).all()


def test_one_trial_a_row_shows_no_spread_between_rows(tmp_path):
    PriorModel(["a"]).fit(TABLE.assign(x=TABLE.x > 5), successes="x").save(tmp_path / "model")
    rows = PriorModel.load(tmp_path / "model").summary().iloc[-1]
    assert np.isnan([rows.estimate, rows.standard_error]).all()
    assert "not estimable" in rows.meaning


@pytest.mark.parametrize(
    "counts",
    [
        {"trials": "n", "successes": "x"},
        {"failures": "n", "successes": "x"},
        {"exposure": "n", "events": "x"},
        {"successes": "won"},
    ],
)
def test_a_dict_gets_the_prior_of_a_tables_row(counts, tmp_path):
    table = TABLE.assign(flag=TABLE.index < 5, won=TABLE.x > 5)
    table.loc[::9, "z"] = table.loc[::13, "x"] = np.nan
    model = PriorModel(["a", "b", "c", ("a", "c")], ["z", "flag"]).fit(table, **counts)
    model.save(tmp_path / "model")
    loaded, rows = PriorModel.load(tmp_path / "model"), table[:40]
    changes = {}, {"a": -1}, {"b": None}, {"z": 1e300}, {"z": rows.z * 3 - 1}, {"flag": 2}
    for changed in (rows.assign(**change) for change in changes):
        for given in changed, changed[list(model.columns)]:
            found = [loaded.priors(row) for row in given.to_dict("records")]
            assert_allclose(np.transpose(found), model.priors(given), rtol=1e-10)


def test_a_dicts_labels_are_read_as_a_tables_are():
    days = pd.to_datetime(TABLE.a, unit="D")
    model = fitted(TABLE.assign(a=days, b=TABLE.b.astype(str)), ["a", "b", "c"], [])
    expected = model.priors({"a": datetime(1970, 1, 2), "b": "1", "c": 1})
    assert model.priors({"a": np.datetime64("1970-01-02", "ns"), "b": " 1", "c": 1.0}) == expected


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"a": [1]}, TypeError),
        ({"a": "1"}, TypeError),
        ({"z": "x"}, TypeError),
        ({"z": np.inf}, ValueError),
    ],
)
def test_a_refused_dict_names_the_column(change, error):
    with pytest.raises(error, match=repr(*change)):
        MODEL.priors({"a": 1, "b": 1, "c": 1, "z": 1} | change)
    with pytest.raises((KeyError, ValueError), match="'b'"):
        MODEL.priors({"a": 1, "c": 1, "z": 1})
