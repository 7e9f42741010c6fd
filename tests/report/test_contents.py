"""What a report says must be true of the table."""

import html
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import confest


@pytest.fixture
def said(tmp_path, monkeypatch):
    """The text of a report. Its picture takes most of the time, and is drawn only on request."""

    def text(table, drawn=False, **options):
        with monkeypatch.context() as patch:
            if not drawn:
                patch.setattr(sys.modules["confest.report._page"], "_svg", lambda *_: "")
            confest.report(table, tmp_path / "r.html", **options)
        body = (tmp_path / "r.html").read_text(encoding="utf-8").partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    __import__("confest.report._page")
    return text


def ranked(schools, **options):
    return confest.rank(schools, "pupils", "passed", details=True, **options)


@pytest.fixture
def pupils():
    rng = np.random.default_rng(1)
    log = pd.DataFrame({"school": rng.choice(list("abcdef"), 900), "room": rng.integers(0, 9, 900)})
    return log.assign(passed=rng.random(900) < 0.1 + log.room / 10)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.parametrize(
    ("alpha", "each", "both"),
    [(0.9, "90%", "80%"), (0.975, "97.5%", "95%"), (0.999999, "99.9999%", "99.9998%")],
)
def test_counts_prior_and_level_are_found(said, schools, kind, alpha, each, both):
    text = said(ranked(kind(schools), alpha=alpha, prior=(2, 6)))
    assert "“passed” out of “pupils”" in text
    assert f"we are {each} sure" in text
    assert f"holds it with a probability of {both}." in text
    assert "Beta(2, 6) for every row, and weighs as much as 8 trials at a rate of 25%" in text
    assert "Places go by the lower bound, highest first." in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ascending": True}, "the upper bound, lowest first"),
        ({"score": "mean"}, "the estimate, highest first"),
        ({"estimator": confest.Wilson()}, "the score, highest first"),
    ],
)
def test_the_order_is_named(said, schools, options, words):
    assert words in said(ranked(schools, **options))


def test_places_are_claimed_only_for_sorted_rows(said, schools):
    table = ranked(schools, within="region")
    assert "Places go" not in said(table)
    text = said(table, within="region", top=1)
    assert "lists 2 of the 60 rows" in text
    for best in table.groupby("region").head(1).itertuples():
        assert f" 1 {best.region} {best.school} " in text


def test_a_prior_is_called_learned_only_if_it_is(said, schools):
    assert "learned from all the rows" in said(ranked(schools, prior="fit"))
    assert "learned" not in said(ranked(schools))
    assert "learned" not in said(ranked(schools, prior="fit", top=10))


def test_priors_that_differ(said, schools):
    text = said(ranked(schools.assign(a=[1, 3] * 30), prior=("a", 1)))
    assert (
        "differs between rows, and weighs as much as 2 to 4 trials at a rate of 50% to 75%" in text
    )


def test_votes_exposures_and_ratings(said, schools):
    votes = confest.rank(schools, successes="passed", failures="pupils", details=True)
    assert "“passed” as a share of “passed” and “pupils”" in said(votes)
    events = confest.exposure.rank(schools, "pupils", "passed", prior=(2, 8), details=True)
    assert "as much as 8 units of “pupils” at a rate of 0.25." in said(events, drawn=True)
    log = pd.DataFrame({"film": list("abbbbbbb"), "stars": [3, 3, 3, 2, 3, 3, 3, 1]})
    stars = confest.ratings.rank(log, rating="stars", by="film", alpha=0.95, details=True)
    text = said(stars, drawn=True)
    assert (
        "Dirichlet(1, 1, 1) for every row, and weighs as much as 3 ratings at a mean of 2" in text
    )
    assert "95% sure that the true mean rating" in text


def test_q_values_and_places(said, schools):
    table = ranked(schools, above=0.65, ranks=True)
    found = (table.q_value <= 0.05).sum()
    assert f"{found} of the 60 can be called above 65%" in said(table, above=0.65)
    assert re.search("past the threshold that was tested.*Best place Worst place", said(table))


@pytest.mark.parametrize("option", ["adjust", "cluster"])
def test_changed_counts_need_the_callers_word(said, pupils, option):
    pupils = pupils if option == "adjust" else pd.concat([pupils] * 3)
    table = confest.rank(pupils, successes="passed", by="school", details=True, **{option: "room"})
    with pytest.raises(ValueError, match="cluster="):
        said(table)
    given = {"successes": "passed"} | ({"cluster": "room"} if option == "cluster" else {})
    with pytest.raises(ValueError, match="give the alpha="):
        said(table, **given)
    text = said(table, drawn=True, alpha=0.99, **given)
    assert ("Rates are adjusted" in text) == (option == "adjust")
    assert ("share a value of “room”" in text) == (option == "cluster")


def test_a_users_own_expected_column_is_no_adjustment(said, schools):
    table = schools.assign(expected=schools.pop("pupils") * 0.6)
    text = said(confest.exposure.rank(table, "expected", "passed", details=True))
    assert "per unit of “expected”" in text
    assert "adjusted" not in text


def test_doubts_and_contradictions_are_refused(said, schools, tmp_path):
    table = ranked(schools)
    for given, options, words in [
        (confest.rank(schools, "pupils", "passed"), {}, "details=True"),
        (table.round(3), {}, "don't round"),
        (table.head(0), {}, "nothing to report"),
        (table.assign(seats=table.pupils), {}, "several ways"),
        (table, {"alpha": 0.9}, "not those of alpha=0.9"),
        (table, {"exposure": "pupils", "events": "passed"}, "do not give"),
        (table, {"label": "shool"}, "school"),
    ]:
        with pytest.raises(ValueError, match=words):
            said(given, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("by", [None, "ad"])
def test_rows_with_missing_counts_or_no_trials(said, by):
    table = pd.DataFrame({"ad": list("abcd"), "n": [0, 5, None, 9], "x": [0, 5, 1, 2]})
    text = said(confest.rank(table, "n", "x", by, details=True), drawn=True)
    assert "99% sure" in text
    assert "nan" not in text.partition("How to read")[0]


def test_an_experiment(said, pages):
    table = confest.experiment(pages, "visits", "sales", arm="page", control="old", alpha=0.95)
    text = said(table, drawn=True)
    assert "“new” is the likeliest to have the highest true rate" in text
    assert f"with a probability of {table.p_best[1]:.1%}." in text
    assert "Beta(1, 36.2) for every arm" in text  # (12,000 - 322 + 1) / (322 + 1)
    assert "in its range with a probability of 95%" in text
    assert f"{table.lift[1]:+.1%} {table.lift_low[1]:+.1%} {table.lift_high[1]:+.1%}" in text


def test_an_experiments_segments_and_prior(said, pages):
    both = pd.concat([pages.assign(device="phone"), pages.assign(device="desk", sales=400)])
    options = {"arm": "page", "within": "device"}
    assert "Each of the 2 segments" in said(confest.experiment(both, "visits", "sales", **options))
    table = confest.experiment(both, "visits", "sales", **options, prior=(1, 1))
    with pytest.raises(ValueError, match="prior="):
        said(table)
    text = said(table, prior=(1, 1))
    assert "Beta(1, 1) for every arm" in text
    assert "centred" not in text


def test_the_function_outlives_the_import_of_its_package():
    code = "import confest.report, sys; assert callable(confest.report); "
    code += "assert not {'jinja2', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
