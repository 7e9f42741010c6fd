"""Exposures and ratings, from a file."""

import io

import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import beta, gamma

from confest import PriorModel, exposure, ratings

PUMPS = "pump,site,hours,faults\na,s,0.5,2\nb,s,50,100\nc,t,80,3\nc,t,20,1\nd,t,9,\n"
HOURS = "rank - --exposure hours --events faults"
FILMS = "film,bad,fair,good\na,0,0,1\nb,1,1,5\n"
LEVELS = "rank - --ratings bad,fair,good"
LOG = "film,score\na,3\n" + "b,3\n" * 5 + "b,1\nb,2\n"
STARS = "rank - --rating score --by film"


def test_exposures_rank_by_the_gamma_bound(confest):
    run = confest(f"{HOURS} --by pump --prior 2,3 --alpha 0.9", PUMPS)
    assert run.column("pump") == ["b", "a", "c", "d"]
    expected = gamma.ppf(0.1, [102, 4, 6]) / [53, 3.5, 103]
    assert list(map(float, run.column("score")[:3])) == pytest.approx(expected, rel=1e-12)
    assert confest(f"{HOURS} --ascending --top 1", PUMPS).column("hours", float) == [80]
    assert confest(f"{HOURS} --estimator mean --top 1 --prior 1,0", PUMPS).column(
        "score", float
    ) == [6]
    assert confest(HOURS, "hours,faults\n1e30,2\n").column("hours", float) == [1e30]


def test_exposures_take_a_prior_model(confest):
    run = confest(f"{HOURS} --prior-group site", PUMPS)
    pumps = pd.read_csv(io.StringIO(PUMPS))
    expected = exposure.rank(pumps, "hours", "faults", prior=PriorModel(["site"])).score
    assert list(map(float, run.column("score")[:4])) == pytest.approx(expected[:4].tolist())
    assert "in log rate" in run.err


def test_a_fitted_gamma_prior_is_reported(confest):
    prior = exposure.GammaPrior.fit([0.5, 50, 80, 20], [2, 100, 3, 1])
    run = confest(f"{HOURS} --details", PUMPS)
    assert f"Gamma({prior.shape:.5g}, {prior.rate:.5g})" in run.err
    assert run.column("prior_b", float)[0] == pytest.approx(prior.rate, rel=1e-12)


@pytest.mark.parametrize(
    ("row", "phrase"),
    [("0,2", "needs an exposure"), ("-1,0", "negative"), ("1e999,0", "infinite"), ("1,-2", "neg")],
)
def test_impossible_exposures(confest, row, phrase):
    table = f"hours,faults\n1,5\n{row}\n"
    confest(HOURS, table).assert_refused("row 3", phrase)
    assert confest(f"{HOURS} --invalid skip", table).column("faults") == ["5"]


def test_too_many_successes_point_to_exposures(rank):
    rank("n,x\n10,3\n2,5\n").assert_refused("--exposure and --events")


def test_a_funnel_has_the_rows_that_top_cuts(confest, monkeypatch):
    axes = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: axes.extend(figure.axes))
    assert confest(f"{HOURS} --by pump --top 1 --plot f.png", PUMPS).column("pump") == ["b"]
    assert {"b", "c"} <= {text.get_text() for text in axes[0].texts}
    assert confest(f"{HOURS} --plot f.png --above 2", "hours,faults\n1,50\n").rows
    assert "given rate, 2" in [line.get_label() for line in axes[1].lines]


@pytest.mark.parametrize(
    ("command", "text"),
    [(LEVELS, FILMS), (STARS, LOG), ("rank - --ratings good,fair,bad --values 3,2,1", FILMS)],
)
def test_ratings_are_drawn_with_their_bounds_and_means(confest, monkeypatch, command, text):
    axes = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: axes.extend(figure.axes))
    run = confest(f"{command} --details --plot f.png", text)
    (ax,) = axes
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["b  (7 ratings)", "a  (1 rating)"]
    bars = [tuple(bar[:, 0]) for bar in ax.collections[0].get_segments()]
    assert bars == list(zip(run.column("lower", float), run.column("upper", float), strict=True))
    assert list(ax.lines[1].get_xdata()) == pytest.approx([18 / 7, 3], rel=1e-12)


@pytest.mark.parametrize("options", ["", "--prior fit", "--prior 2", "--prior 1,2,3 --ascending"])
def test_a_log_of_ratings_ranks_as_its_counts_do(confest, options):
    counted, logged = (
        confest(f"{line} --details {options}", text)
        for line, text in ((LEVELS, FILMS), (STARS, LOG))
    )
    for name in "film", "score", "upper", "prior_3":
        assert counted.column(name) == logged.column(name)
    assert counted.column("good") == logged.column("count_3")
    assert "scale is taken to be 1, 2, 3" in logged.err
    assert "renamed" not in logged.err
    assert ("Dirichlet(" in logged.err) == ("fit" in options)


def test_ratings_follow_their_values(confest):
    run = confest("rank - --ratings good,bad --values 10,0 --top 1", FILMS)
    assert run.column("score", float) == pytest.approx([10 * beta.ppf(0.01, 6, 2)], rel=1e-12)
    run = confest(f"{STARS} --values 1,2,3,4 --top 1", LOG)
    assert run.column("score", float) == [ratings.lower_bound([1, 1, 5, 0])]
    confest(f"{STARS} --values 2,3", LOG).assert_refused("row 8", "not one of --values")
    assert confest(f"{STARS} --values 2,3 --invalid skip", LOG).column("count") == ["6", "1"]


def test_totals_and_clashing_names_among_ratings(confest):
    assert confest(LEVELS, f"{FILMS}Total,1,1,6\n").column("film") == ["b", "a"]
    assert "count_21" not in confest(STARS, f"{LOG}Total,21\n").out
    run = confest("rank - --rating score --by count", LOG.replace("film", "count"))
    assert run.column("input_count") == ["b", "a"]


@pytest.mark.parametrize(
    ("line", "text", "phrase"),
    [
        (f"{HOURS} --estimator wilson", PUMPS, "does not apply"),
        (f"{HOURS} --values 1,2", PUMPS, "--values does not apply"),
        (f"{HOURS} --prior 0,1", PUMPS, "'--prior'"),
        (f"{HOURS} --prior 1", PUMPS, "shape and rate"),
        (f"{STARS} --label score", LOG, "give --label another"),
        (f"{HOURS} --trials hours", PUMPS, "cannot rank by"),
        (f"{HOURS} --by faults", PUMPS, "faults"),
        (f"{LEVELS} --values 1,2", FILMS, "one for each column"),
        (f"{LEVELS} --values 1,2,x", FILMS, "not numbers"),
        (f"{LEVELS} --prior 1,2", FILMS, "each of the 3 levels"),
        (f"{LEVELS} --prior 0", FILMS, "above 0"),
        (LEVELS, f"{FILMS}c,1,-1,0\n", "row 4, column 'fair'"),
        ("rank - --ratings good", FILMS, "--rating with --by"),
        ("rank - --ratings good,good", FILMS, "good"),
        ("rank - --rating score", LOG, "--rating with --by"),
        (STARS, "film,score\na,5\nb,5\n", "--values 1,2,3,4,5"),
    ],
)
def test_refusals(confest, line, text, phrase):
    confest(line, text).assert_refused(phrase)
