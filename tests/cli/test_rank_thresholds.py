import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, gamma

import confest

TABLE = "ad,site,n,x\na,s,10,0\nb,s,60,5\nc,t,9,7\nd,t,400,40\ne,s,200,50\nf,t,30,3\n"


def running_means(errors):
    return [errors[errors <= error].mean() if error <= 0.5 else 1 for error in errors]


@pytest.mark.parametrize(
    ("option", "error", "rate"),
    [("--above 12%", beta.cdf, 0.12), ("--below average", beta.sf, 105 / 709)],
)
def test_q_values_use_the_prior_that_is_given(rank, option, error, rate):
    run = rank(TABLE, f"{option} --prior 2,9 --details")
    n, x, a, b = (np.array(run.column(name, float)) for name in ("n", "x", "prior_a", "prior_b"))
    expected = running_means(error(rate, x + a, n - x + b))
    assert run.column("q_value", float) == pytest.approx(expected, rel=1e-12)
    assert f"{(np.array(expected) <= 0.05).sum()} of 6 row(s)" in run.err
    assert run.column("probability", float) == pytest.approx(
        1 - error(rate, x + a, n - x + b), rel=1e-10
    )
    assert "the fitted prior" not in run.err


@pytest.mark.parametrize(
    ("option", "prior"),
    [("", None), ("--prior fit", "fit"), ("--prior-group site", confest.PriorModel(["site"]))],
)
def test_q_values_under_a_fitted_prior_are_the_librarys(rank, option, prior):
    run = rank(TABLE, f"--below average {option}")
    found = confest.rank(pd.read_csv(io.StringIO(TABLE)), "n", "x", below="average", prior=prior)
    assert run.column("probability", float) == pytest.approx(found.probability.tolist(), rel=1e-12)
    expected = running_means(1 - found.probability.to_numpy())
    assert run.column("q_value", float) == pytest.approx(expected, rel=1e-10)
    assert "the fitted prior" in run.err


@pytest.mark.parametrize("cut", ["--top 2", "--top 2 --within site", "--top 1 --ascending --by ad"])
def test_top_cuts_after_the_q_values(rank, cut):
    whole = {row["ad"]: row["q_value"] for row in rank(TABLE, "--above average").rows}
    run = rank(TABLE, f"--above average {cut} --plot best.svg")
    assert run.column("ad") == rank(TABLE, f"{cut} --prior fit").column("ad")
    assert run.column("q_value") == [whole[ad] for ad in run.column("ad")]


def test_exposures_and_missing_counts(confest):
    table = "q_value,e,d\na,2,9\nb,40,44\nc,7,\nd,0,0\n"
    run = confest("rank - --exposure e --events d --above 1 --prior 1,0", table)
    assert run.column("input_q_value") == ["a", "b", "d", "c"]
    *found, unexposed, missing = run.column("q_value")
    assert list(map(float, found)) == pytest.approx(
        running_means(gamma.cdf([2, 40], [10, 45])), rel=1e-12
    )
    assert unexposed == missing == ""


def test_votes_and_logs(confest):
    votes = confest(
        "rank - --successes up --failures down --below 0.5 --prior 1,1", "up,down\n0,3\n"
    )
    log = confest("rank - --successes up --by id --below 0.5 --prior 1,1", "id,up\na,0\na,0\na,0\n")
    assert (
        votes.column("q_value", float)
        == log.column("q_value", float)
        == [pytest.approx(1 / 16, rel=1e-12)]
    )


def test_ratings(confest):
    line, table = "rank - --ratings bad,good --prior 1", "probability,bad,good\na,1,9\nb,4,3\n"
    run = confest(f"{line} --above average", table)
    assert run.column("input_probability") == ["a", "b"]
    assert run.column("probability", float) == pytest.approx(
        beta.sf(12 / 17, [10, 4], [2, 5]), rel=1e-12
    )
    confest(f"{line} --above 3", table).assert_refused("between 1 and 2")
    confest(f"{line} --above 150%", table).assert_refused("not a rating")


def test_rows_with_no_rare_success_are_not_above_average(rank):
    rng = np.random.default_rng(0)
    n = np.exp(rng.uniform(0, 6, 1000)).astype(int)
    x = rng.binomial(n, rng.beta(3, 110, n.size))
    run = rank("n,x\n" + "".join(map("{},{}\n".format, n, x)), "--above average")
    called = [int(row["x"]) for row in run.rows if float(row["q_value"]) <= 0.05]
    assert min(called) > 0
    assert f"{len(called)} of 1,000 row(s) are above the average" in run.err


def test_a_ranking_with_q_values_is_replaced_without_force(rank):
    for _ in range(2):
        assert rank(TABLE, "--above 0.1 --details -o best.csv").status == 0


def test_refusals(rank):
    rank(TABLE, "--above 5").assert_refused("'--above'", "0.05 or 5%")
    rank(TABLE, "--above 0.1 --below 0.2").assert_refused("give one of them")
    rank(TABLE, "--below 0.1 --estimator wilson").assert_refused("needs a prior")
    rank("n,x\n5,0\n", "--above average").assert_refused("tells none")
    assert rank("n,x\n", "--above 0.1 --top 1").out.strip().endswith("q_value")


def test_places_and_clusters_are_the_librarys(rank):
    run = rank(TABLE, "--by site --cluster ad --ranks")
    found = confest.rank(
        pd.read_csv(io.StringIO(TABLE)), "n", "x", "site", cluster="ad", ranks=True
    )
    assert run.column("score", float) == found.score.tolist()
    assert run.column("rank_high", int) == found.rank_high.tolist()
    rank(TABLE, "--cluster ad").assert_refused("--cluster needs --by")
    rank(TABLE, "--ranks --estimator wilson").assert_refused("--ranks needs a prior")
