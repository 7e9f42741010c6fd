import numpy as np
import pytest
from scipy.stats import beta, gamma

TABLE = "ad,site,n,x\na,s,10,0\nb,s,60,5\nc,t,9,7\nd,t,400,40\ne,s,200,50\nf,t,30,3\n"


def running_means(errors):
    return [errors[errors <= error].mean() for error in errors]


@pytest.mark.parametrize("prior", ["--prior 2,9", "--prior fit", "--prior-group site", ""])
@pytest.mark.parametrize(
    ("option", "error", "rate"),
    [("--above 12%", beta.cdf, 0.12), ("--below average", beta.sf, 105 / 709)],
)
def test_q_values_use_the_prior_of_the_ranking(rank, prior, option, error, rate):
    run = rank(TABLE, f"{option} {prior} --details")
    n, x, a, b = (np.array(run.column(name, float)) for name in ("n", "x", "prior_a", "prior_b"))
    expected = running_means(error(rate, x + a, n - x + b))
    assert run.column("q_value", float) == pytest.approx(expected)
    assert f"{(np.array(expected) <= 0.05).sum()} of 6 row(s)" in run.err
    assert ("try --prior fit" in run.err) == (not prior)


@pytest.mark.parametrize("cut", ["--top 2", "--top 2 --within site", "--top 1 --ascending --by ad"])
def test_top_cuts_after_the_q_values(rank, cut):
    whole = {row["ad"]: row["q_value"] for row in rank(TABLE, "--above average").rows}
    run = rank(TABLE, f"--above average {cut} --plot best.svg")
    assert run.column("ad") == rank(TABLE, cut).column("ad")
    assert run.column("q_value") == [whole[ad] for ad in run.column("ad")]


def test_exposures_and_missing_counts(confest):
    table = "q_value,e,d\na,2,9\nb,40,44\nc,7,\nd,0,0\n"
    run = confest("rank - --exposure e --events d --above 1", table)
    assert run.column("input_q_value") == ["a", "b", "d", "c"]
    *found, unexposed, missing = run.column("q_value")
    assert list(map(float, found)) == pytest.approx(running_means(gamma.cdf([2, 40], [10, 45])))
    assert unexposed == missing == ""


def test_votes_and_logs(confest):
    votes = confest("rank - --successes up --failures down --below 0.5", "up,down\n0,3\n")
    log = confest("rank - --successes up --by id --below 0.5", "id,up\na,0\na,0\na,0\n")
    assert votes.column("q_value", float) == log.column("q_value", float) == [pytest.approx(1 / 16)]


def test_refusals(rank):
    rank(TABLE, "--above 5").assert_refused("'--above'", "0.05 or 5%")
    rank(TABLE, "--above 0.1 --below 0.2").assert_refused("give one of them")
    rank(TABLE, "--below 0.1 --estimator wilson").assert_refused("needs a prior")
    rank("n,x\n5,0\n", "--above average").assert_refused("give --above a rate")
    assert rank("n,x\n", "--above 0.1 --top 1").out.strip().endswith("q_value")
