"""The library's warnings reach the user as notes."""

import warnings

import pytest

from confest import lower_bound, upper_bound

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
def test_a_small_alpha_gets_one_note(confest, line, stdin):
    with warnings.catch_warnings(action="error", category=UserWarning):  # as under python -W error
        run = confest(f"{line} --alpha 0.05", stdin)
    assert run.status == 0
    assert run.err.count("confidence level") == 1
    assert all(said.startswith("Note: ") for said in run.err.splitlines())
    assert "confidence level" not in confest(f"{line} --alpha 0.95", stdin).err


def test_the_numbers_are_the_ones_asked_for(confest):
    run = confest("bound 100 50 --alpha 0.05")
    for name, bound in ("lower", lower_bound), ("upper", upper_bound):
        with pytest.warns(UserWarning, match="confidence level"):
            assert run.column(name, float) == [bound(100, 50, 0.05)]
