"""Help for a name that is not among the known ones."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MOST_LISTED = 30


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """The nearest known name, in brackets after a space; or nothing, if none is near."""
    folded = {str(each).strip().casefold(): each for each in known}
    close = get_close_matches(str(name).strip().casefold(), folded, n=1)
    return f" (did you mean {folded[close[0]]!r}?)" if close else ""


def listed(known: Sequence[object]) -> str:
    """The first few names, each cut short."""
    more = ", ..." if len(known) > _MOST_LISTED else ""
    return ", ".join(f"{name!r:.60}" for name in known[:_MOST_LISTED]) + more or "none"
