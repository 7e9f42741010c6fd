"""Fitted priors, and the note that asks for one."""

import re
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import betaincinv, expit

from confest import PriorModel
from confest.cli._commands.rank import command


def as_csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture(scope="module")
def ads():
    rng = np.random.default_rng(0)
    shop, price = rng.integers(12, size=240), rng.normal(size=240).round(2)
    n = rng.integers(1, 200, 240)
    x = rng.binomial(n, expit(rng.normal(-2, 1, 12)[shop] - price / 2))
    return {
        "id": np.arange(240),
        "shop": shop,
        "set": np.arange(240) % 3,
        "price": price,
        "n": n,
        "x": x,
    }


@pytest.mark.parametrize(
    ("options", "groups", "covariates"),
    [
        ("--prior-group SHOP --prior-covariate price", ["shop"], ["price"]),
        ("--prior-group shop --prior-group shop,set --prior fit", ["shop", ("shop", "set")], []),
        ("--prior-group shop --by id --within shop", ["shop"], []),
        ("--prior-covariate price --by id", [], ["price"]),
    ],
)
def test_a_model_scores_each_row_under_its_own_prior(rank, ads, options, groups, covariates):
    run = rank(as_csv(**ads), options)
    a, b = PriorModel(groups, covariates).fit(pa.table(ads), "n", "x").fitted_priors
    expected = betaincinv(ads["x"] + a, ads["n"] - ads["x"] + b, 0.01)
    assert run.column("score", float) == pytest.approx(expected[run.column("id", int)], rel=1e-5)
    assert list(run.rows[0])[-1] == "score"
    assert run.err.count("\n") == 1
    assert ("by 'shop'" in run.err, "on 'price'" in run.err) == (bool(groups), bool(covariates))


def test_fit_answers_where_the_rows_are_alike(rank):
    run = rank("n,x\n100,10\n200,20\n50,5\n", "--prior fit --details")
    assert run.column("estimate", float) == pytest.approx([0.1] * 3, abs=0.02)
    assert "the fitted prior is" in run.err


def test_a_fit_reports_progress_and_stops_on_ctrl_c(rank, monkeypatch):
    @contextmanager
    def interrupted(stage):
        def update(completed=None, **others):
            if completed is not None:
                raise KeyboardInterrupt

        yield update

    monkeypatch.setattr(command, "progress", interrupted)
    run = rank("shop,n,x\na,100,10\na,200,20\nb,50,5\n", "--prior-group shop")
    assert (run.status, run.out, run.err) == (130, "", "Stopped.\n")


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--prior-group k --prior 2,3", "leave out --prior"),
        ("--prior-group k --estimator mle", "leave out --prior-group"),
        ("--prior-group x", "holds the outcome"),
        ("--prior-covariate x", "holds the outcome"),
        ("--prior-covariate k", "row 2, column 'k'"),
        ("--within n --by k", "give --within another column"),
        ("--prior-group kk", "no column 'kk'"),
        ("--prior-group '\"k'", "quote"),
    ],
)
def test_refusals(rank, options, phrase):
    rank("k,n,x\na,9,1\nb,9,5\n", options).assert_refused(phrase)


def simulated(shapes, rows=200, trials=(1, 2000), seed=0):
    rng = np.random.default_rng(seed)
    n = np.exp(rng.uniform(*np.log(trials), rows)).astype(int)
    return as_csv(id=range(rows), n=n, x=rng.binomial(n, rng.beta(*shapes, rows)))


@pytest.mark.parametrize("options", ["", "--top 1", "--by id", "--by id --top 1"])
def test_rare_successes_get_a_note_that_names_fit(rank, options):
    table = simulated((2, 200))
    assert re.search(r"rate is [01]\.\d+%.*--prior fit", rank(table, options).err)


@pytest.mark.parametrize("options", ["--prior 1,1", "--prior fit", "--estimator wilson"])
def test_a_chosen_prior_gets_no_advice(rank, options):
    assert "--prior" not in rank(simulated((2, 200)), options).err


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "table",
    [
        {"shapes": (1, 1)},
        {"shapes": (4, 1)},  # votes
        {"shapes": (30, 1)},  # likes
        {"shapes": (2, 12)},
        {"shapes": (2, 200), "rows": 20},
        {"shapes": (2, 200), "trials": (1e5, 1e6)},
    ],
)
def test_ordinary_and_small_tables_get_no_note(rank, table, seed):
    assert not rank(simulated(**table, seed=seed)).err


def test_the_note_judges_the_rows_that_are_ranked(confest, rank):
    def log(groups):
        table = as_csv(k=np.arange(6000) % groups, x=(np.arange(6000) % 101 == 0).astype(int))
        return confest("rank - --successes x --by k --top 1", table).err

    assert "--prior fit" in log(100)
    assert not log(5)
    assert not rank(simulated((1, 1)) + "giant,1000000000,5\n").err


def test_ascending_turns_the_criterion_round(rank):
    assert "--prior fit" in rank(simulated((30, 1)), "--ascending").err
    assert not rank(simulated((1, 30)), "--ascending").err


def test_a_column_of_the_prior_that_splits_sums_gets_a_note(rank):
    table = "k,shop,day,n,x\na,s,1,9,1\na,s,2,9,5\nb,t,1,9,3\n"
    run = rank(table, "--by k --prior-group shop --prior-group day")
    assert len(run.rows) == 3
    assert "differ in 'day', which" in run.err
    assert "differ in" not in rank(table, "--by k --within day --prior-group day").err


def test_covariates_that_tell_nothing(rank):
    assert "no slope on 'p'" in rank("p,n,x\n1,5,2\n1,5,1\n", "--prior-covariate p").err
    rank("p,n,x\n1,5,2\n1e999,5,1\n", "--prior-covariate p").assert_refused("row 3", "not finite")
