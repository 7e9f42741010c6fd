"""The `score` option, of the kinds of count that take no estimator."""

from typing import Literal, TypeAlias, get_args

Score: TypeAlias = Literal["lower", "upper", "mean"]


def chosen_score(score: Score | None, ascending: bool) -> Score:
    """By default, the bound that is cautious about the end that comes first."""
    if score is None:
        return "upper" if ascending else "lower"
    if not (isinstance(score, str) and score in get_args(Score)):
        raise ValueError(f"score is {score!r:.60}; give 'lower', 'upper' or 'mean'")
    return score
