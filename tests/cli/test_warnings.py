"""The library's warnings reach the user as notes."""

import pytest

TABLE = "n,x\n100,50\n"


@pytest.mark.parametrize(
    ("line", "stdin"),
    [
        ("bound 100 50", None),
        ("table --max-n 3", None),
        ("rank - --trials n --successes x", TABLE),
        ("rank - --trials n --successes x --plot r.png", TABLE),
        ("rules -", "tea,jam\ntea,jam\negg,ham\n"),
        ("rules - --by lift --keep-redundant --plot r.png", "tea,jam\ntea,jam\negg,ham\n"),
        ("rules - --pairs", "tea,jam\ntea,jam\negg,ham\n"),
    ],
)
def test_a_small_alpha_is_refused(confest, line, stdin):
    confest(f"{line} --alpha 0.05", stdin).assert_refused("give 0.95")
