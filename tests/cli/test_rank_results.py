"""Order, details, labels and pictures."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import betaincinv

from confest import Wilson

TABLE = "ad,site,n,x\na,s,1,0\nb,s,60,5\nc,t,9,9\nd,t,400,40\n"


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each picture that is saved."""
    axes = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: axes.extend(figure.axes))
    return axes


def names(ax):
    return [tick.get_text().partition("  (")[0] for tick in ax.get_yticklabels()]


def test_within(rank):
    assert rank(TABLE, "--within site").column("ad") == ["b", "a", "c", "d"]
    assert rank(TABLE, "--within site --by ad --top 1").column("ad") == ["b", "c"]
    assert len(rank(TABLE, "--within site --top 1 --format table").out.splitlines()) == 4


def test_ascending_takes_upper_bounds_unless_told_otherwise(rank):
    run = rank(TABLE, "--ascending")
    assert run.column("ad") == ["d", "b", "a", "c"]
    assert run.column("score", float)[0] == pytest.approx(betaincinv(41, 361, 0.99), rel=1e-12)
    wilson = rank(TABLE, "--ascending --estimator wilson").column("score", float)
    assert wilson[0] == Wilson(side="upper")(400, 40)
    assert rank(TABLE, "--ascending --estimator lower").column("ad")[0] == "a"


@pytest.mark.parametrize("estimator", ["lower", "mean"])
def test_details(rank, estimator):
    run = rank("n,x\n10,3\n4,\n", f"--details --prior 2,5 --alpha 0.9 --estimator {estimator}")
    found = [float(run.rows[0][name]) for name in ("estimate", "lower", "upper", "prior_a")]
    assert found == pytest.approx([5 / 17, *betaincinv(5, 12, [0.1, 0.9]), 2], rel=1e-12)
    assert run.rows[1]["lower"] == ""


def test_the_ratio_has_details_at_the_given_level(rank):
    run = rank("n,x\n10,3\n", "--details --alpha 0.9 --estimator mle")
    assert run.column("score", float) == [0.3]
    assert run.column("lower", float) == pytest.approx([betaincinv(4, 8, 0.1)], rel=1e-12)


def test_a_column_is_renamed_only_if_the_result_needs_its_name(rank, drawn):
    table = "lower,n,x\na,20,2\nb,35,24\n"
    assert rank(table, "--details").column("input_lower") == ["b", "a"]
    run = rank(table, "--prior fit --plot r.png")
    assert list(run.rows[0]) == ["lower", "n", "x", "score"]
    assert names(*drawn) == run.column("lower") == ["b", "a"]


@pytest.mark.parametrize(
    "options",
    [
        "--trials n --successes x --prior 3,9 --alpha 0.8",
        "--trials n --successes x --prior fit --estimator mean --alpha 0.8",
        "--trials n --successes x --prior-group site --ascending",
        "--failures n --successes x --prior-group site --within site --top 1",
    ],
)
def test_the_plot_draws_the_bounds_of_the_ranking(confest, drawn, options):
    table = confest(f"rank - {options} --details", TABLE)
    assert confest(f"rank - {options} --plot r.png", TABLE).status == 0
    bars = np.array(drawn[0].collections[0].get_segments())[:, :, 0]
    assert bars.T.tolist() == [table.column("lower", float), table.column("upper", float)]


def test_a_log_is_plotted(confest, drawn):
    assert confest("rank - --successes x --by k --plot r.png", "k,x\na,1\na,0\n").status == 0
    assert drawn[0].get_yticklabels()[0].get_text() == "a  (1 of 2)"


@pytest.mark.parametrize(
    "first", [("2024-05-01", "2024-05-02"), ("1 May 2024", "2 May 2024"), ("UK", "UK"), ("1", "2")]
)
def test_the_default_label_tells_rows_apart(rank, drawn, first):
    table = "first,ad,n,x\n{},tea,9,8\n{},jam,9,1\n".format(*first)
    rank(table, "--plot r.png")
    rank(table, "--plot r.png --label first")
    assert list(map(names, drawn)) == [["tea", "jam"], list(first)]


def test_a_wide_table_shows_its_label(rank):
    header = "".join(f"identifier_{i}," for i in range(9)) + "name,owner,n,x\n"
    table = header + "A123456789," * 9 + "tea,ann,9,8\n" + "B123456789," * 9 + "jam,bo,9,1\n"
    assert "tea" in rank(table, "--format table").out
    assert "ann" in rank(table, "--format table --label owner").out


def test_a_label_is_kept_beside_sums_if_it_splits_no_group(rank):
    table = "id,name,site,n,x\n1,tea,s,5,1\n1,tea,t,5,2\n"
    (row,) = rank(table, "--by id --label name").rows
    assert (row["name"], row["n"]) == ("tea", "10")
    rank(table, "--by id --label site").assert_refused("--label 'site' differs")


def test_small_scores_keep_three_digits(rank):
    out = rank("n,x\n1000000,231\n1000000,226\n", "--estimator mle --format table").out
    assert "0.000231" in out
    assert "0.000226" in out


def test_the_default_label_does_not_depend_on_top(rank, drawn):
    rank("site,ad,n,x\nUK,tea,9,8\nUK,jam,9,1\n", "--top 1 --plot r.png")
    assert names(*drawn) == ["tea"]
