import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import betaincinv

from confest import BetaPrior
from confest.ranking._job import Job

TABLE = "ad,site,n,x\na,s,1,1\nb,s,60,50\nc,s,1,1\nb,t,40,40\n"


def test_best_first_with_stable_ties(rank):
    run = rank(TABLE, "--alpha 0.9")
    assert run.column("ad") == ["b", "b", "a", "c"]
    expected = betaincinv([41, 51, 2, 2], [1, 11, 1, 1], 0.1)
    assert run.column("score", float) == pytest.approx(expected, rel=1e-12)
    assert not run.err


def test_groups_and_top(rank):
    (row,) = rank(TABLE, "--by AD --top 1").rows
    assert list(row.items())[:3] == [("ad", "b"), ("n", "100"), ("x", "90")]
    assert len(rank(TABLE, "--by ad --by site").rows) == 4


def test_the_prior_is_fitted_to_the_groups(rank):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 40, (200, 3))
    x = rng.binomial(n, rng.beta(6, 18, (200, 1)))
    lines = [f"g{group},{n[group, i]},{x[group, i]}\n" for i in range(3) for group in range(200)]
    run = rank("id,n,x\n" + "".join(lines), "--by id --prior fit")
    n, x = n.sum(axis=1), x.sum(axis=1)
    a, b = BetaPrior.fit(n, x)
    expected = np.sort(betaincinv(x + a, n - x + b, 0.01))[::-1]
    assert run.column("score", float) == pytest.approx(expected, rel=1e-12)
    assert f"Beta({a:.5g}, {b:.5g})" in run.err


def test_fitting_sums_the_groups_once_and_sees_them_all(rank, monkeypatch):
    calls, addends = [], Job.addends
    monkeypatch.setattr(Job, "addends", lambda *given: calls.append(1) or addends(*given))
    table = "id,n,x\na,20,2\nb,35,14\nc,30,9\nd,8,5\nc,20,0\ne,,\n"
    prior = BetaPrior.fit([20, 35, 50, 8], [2, 14, 9, 5])
    assert "Beta({:.5g}, {:.5g})".format(*prior) in rank(table, "--by id --prior fit --top 1").err
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("estimator", "score"),
    [
        ("lower", 0.01**0.25),
        ("upper", 0.99**0.25),
        ("mean", 0.8),
        ("mle", 1),
        ("clopper-pearson", 0.01 ** (1 / 3)),
        ("wilson", 3 / (3 + 2.3263478740408408**2)),
        ("wald", 1),
    ],
)
def test_estimators(rank, estimator, score):
    assert rank("n,x\n3,3\n", f"--estimator {estimator} --prior 1,1").column("score", float) == [
        pytest.approx(score, rel=1e-12)
    ]


def test_a_column_called_score_is_kept_under_another_name(rank, confest):
    assert rank("score,n,x\nhigh,3,2\n").column("input_score") == ["high"]
    run = confest("rank - --trials n --successes score", "n,score\n3,2\n")
    assert run.column("score") == rank("n,x\n3,2\n").column("score")


@pytest.mark.parametrize(
    ("one", "other"), [("Milk", "milk"), ("Jo's", "Jo\u2019s"), ("Ltd.", "Ltd")]
)
def test_groups_that_look_alike_stay_apart_with_a_note(rank, one, other):
    run = rank(f"id,n,x\n{one},3,2\n{other},3,1\n", "--by id")
    assert run.column("id") == [one, other]
    assert f"{one!r} and {other!r}" in run.err


def test_rows_with_no_key_form_a_group_with_a_note(rank):
    run = rank("id,n,x\na,9,9\n,3,1\n ,4,1\n", "--by id --empty missing")
    assert (run.column("id"), run.column("n")) == (["a", ""], ["9", "7"])
    assert "2 row(s), first in row 3" in run.err


@pytest.mark.parametrize(
    "options", ["", "--prior fit --top 1", "--prior-group k", "--by k --above average"]
)
def test_a_table_with_no_rows_gives_no_rows_and_no_note(rank, options):
    run = rank("k,n,x\n", options)
    assert (run.rows, run.err) == ([], "")


@pytest.mark.parametrize(("x", "absent"), [(0, "successes"), (9, "failures")])
def test_a_model_of_one_outcome_is_refused_in_the_options_words(rank, x, absent):
    run = rank(f"k,n,x\na,9,{x}\nb,9,{x}\n", "--prior-group k")
    assert run.status != 0
    assert f"no {absent}" in run.err
    assert "leave out --prior-group" in " ".join(run.err.split())


def test_refusals(rank):
    rank("id n x\na 2 1\n").assert_refused("'id n x'", "--separator")
    rank(TABLE, "--by N").assert_refused("'n' is given twice")
    rank(TABLE, "--estimator wilson --prior fit").assert_refused("uses no prior")
    rank(TABLE, "--top 0").assert_refused("--top")
    rank(TABLE, "--plot r.txt").assert_refused(".png")


@pytest.mark.parametrize("options", ["", "--by ad --by site"])
def test_plot(rank, options):
    table = TABLE.replace("a,s", r"$\frac$,s")
    assert rank(table, f"--plot r.svg {options}").rows == rank(table, options).rows
    assert r"$\frac$" in Path("r.svg").read_text("utf-8")


def test_characters_that_the_font_lacks_get_one_note(rank):
    run = rank("id,n,x\n東京,3,2\n", "--plot r.png")
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    assert run.err.count("font.family") == 1


def test_uuid_keys_are_written_as_plain_text(confest):
    key = uuid.UUID(int=7)
    ids = pa.array([key.bytes] * 2, pa.uuid())
    pq.write_table(pa.table({"id": ids, "n": [3, 4], "x": [1, 2]}), "t.parquet")
    assert confest("rank t.parquet --trials n --successes x --by id").column("id") == [str(key)]
