import pytest

from confest import compare


def test_options_reach_the_function(confest):
    (row,) = confest("compare 20 3 7.5 4 --alpha 0.9 --prior 0.5,2").rows
    assert list(row) == ["n_a", "x_a", "n_b", "x_b", "probability", "low", "high"]
    expected = [20, 3, 7.5, 4, *compare(20, 3, 7.5, 4, 0.9, prior=(0.5, 2))]
    assert list(map(float, row.values())) == expected


def test_the_default_prior_and_one_for_each_side(confest):
    for option, priors in ("", None), ("--priors 20,380 2,38", ((20, 380), (2, 38))):
        found = confest(f"compare 1000 50 100 9 {option}").column("probability", float)
        assert found == [compare(1000, 50, 100, 9, priors=priors).probability]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("10 3 4 20", "N_B and X_B swapped"),
        ("10 3 20 4 --prior 1,1 --priors 1,1 2,2", "not both"),
        ("10 -3 20 4", "not a count"),
        ("10 3 20 4 --prior 1e-20,1", "from 1e-12"),
    ],
)
def test_mistakes_are_named(confest, arguments, message):
    confest(f"compare {arguments}").assert_refused(message)
