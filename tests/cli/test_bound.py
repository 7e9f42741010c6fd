import pytest


def test_all_successes_have_a_closed_form(confest):
    (row,) = confest("bound 3 3 --alpha 0.9").rows
    assert (row["n"], row["x"]) == ("3", "3")
    assert float(row["lower"]) == pytest.approx(0.1**0.25, rel=1e-14)
    assert float(row["upper"]) == pytest.approx(0.9**0.25, rel=1e-14)


def test_prior_and_fractional_counts(confest):
    lower = confest("bound 2.5 2.5 --prior 1.5,1").column("lower", float)
    assert lower == pytest.approx([0.01**0.25], rel=1e-14)


def test_tiny_and_nearly_certain_bounds_stay_readable(confest):
    assert "1.01e-11" in confest("bound 1e9 0 --format table").out
    assert "0.999999995395" in confest("bound 1e9 1e9 --format table").out


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("3 10", "swapped"),
        ("10 -3", "not a count"),
        ("ten 3", "not a count"),
        ("nan 3", "not a count"),
        ("inf 3", "not a count"),
        ("9007199254740993 3", "2**53"),
        ("1,200 1", "write 1200 or 1.2000"),
        ("1.200 1", "write 1200 or 1.2000"),
        ("10 3 --alpha 95", "0.95"),
        ("10 3 --alpha nan", "from 0.5 to 1"),
        ("10 3 --prior 0,1", "positive"),
        ("10 3 --prior 2", "two"),
    ],
)
def test_bad_arguments(confest, arguments, phrase):
    confest(f"bound {arguments}").assert_refused(phrase)
