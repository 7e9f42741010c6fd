"""Default and fitted priors, and the note that gives them."""

from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import betaincinv, expit

from confest import BetaPrior, PriorModel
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
    assert run.column("score", float) == pytest.approx(expected[run.column("id", int)], rel=1e-12)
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
        ("--prior-group k --estimator mle", "--prior-group needs a prior"),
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


def simulated(shapes):
    rng = np.random.default_rng(0)
    n = np.exp(rng.uniform(0, 8, 200)).astype(int)
    x = rng.binomial(n, rng.beta(*shapes, 200))
    return n, x, as_csv(id=range(200), n=n, x=x)


@pytest.mark.parametrize("cut", ["", "--top 1", "--by id"])
@pytest.mark.parametrize(
    ("shapes", "options", "fitted"),
    [
        ((2, 200), "", True),
        ((2, 200), "--prior 1,1", False),
        ((2, 200), "--estimator wilson", False),
        ((2, 200), "--ascending", False),
        ((200, 2), "--ascending", True),
        ((2, 12), "", False),
        ((2, 12), "--estimator mean", True),
        ((2, 12), "--above 0.1", True),
    ],
)
def test_the_prior_is_uniform_unless_a_note_gives_it(rank, shapes, options, fitted, cut):
    n, x, table = simulated(shapes)
    run = rank(table, f"{options} {cut} --details")
    a, b = BetaPrior.fit(n, x) if fitted else (1, 1)
    assert (run.column("prior_a", float)[0], run.column("prior_b", float)[0]) == (a, b)
    assert (f"the fitted prior is Beta({a:.5g}, {b:.5g})" in run.err) if fitted else not run.err


@pytest.mark.parametrize("option", ["--prior-group", "--prior-covariate"])
def test_a_column_of_the_prior_must_not_split_a_group(rank, option):
    table = "k,shop,day,n,x\na,s,1,9,1\na,s,2,9,5\nb,t,1,9,3\n"
    options = f"--by k --prior-group shop {option} day"
    rank(table, options).assert_refused(f"{option} 'day' differs", "give it to --by too")
    rank(table, f"{options} --label day").assert_refused("'day' differs")
    for remedy in "--by day", "--within day":
        assert len(rank(table, f"{options} {remedy}").rows) == 3


def test_covariates_that_tell_nothing(rank):
    assert "no slope on 'p'" in rank("p,n,x\n1,5,2\n1,5,1\n", "--prior-covariate p").err
    rank("p,n,x\n1,5,2\n1e999,5,1\n", "--prior-covariate p").assert_refused("row 3", "not finite")
