"""What the ranked rows are like as a whole: whether a prior can be fitted, or is far from them."""

import numpy as np

from confest._inputs.numbers import Floats
from confest.cli._writing.terminal import note

_FEWEST_ROWS = 30
# The uniform prior lifts small rows towards one half. Where that is the good direction, it puts
# them first, and so it misleads sooner than where it only holds them back.
_RARE_IF_GOOD = 0.05
_RARE_IF_BAD = 0.01
# The prior adds one of each outcome, which matters little to a row that expects more than this.
_SWAYED_BELOW = 10
_SWAYED_SHARE = 0.1
# Sizes are tallied by their leading bits as float32, which tell them apart to 2%.
_DROPPED_BITS = 17
_SIZES = (np.arange(255 << (23 - _DROPPED_BITS), dtype=np.int32) << _DROPPED_BITS).view(np.float32)


class Overview:
    """Of trials and successes that come a part at a time."""

    def __init__(self) -> None:
        self._trials = self._successes = self._rates = 0.0
        self._sizes = np.zeros(_SIZES.size, np.int64)

    def add(self, n: Floats, x: Floats) -> None:
        if not (tried := (n >= x) & (n > 0)).all():
            n, x = n[tried], x[tried]
        self._trials += n.sum()
        self._successes += x.sum()
        self._rates += (x / n).sum()
        bins = n.astype(np.float32).view(np.int32) >> _DROPPED_BITS
        self._sizes += np.bincount(bins, minlength=_SIZES.size)

    def require_both_outcomes(self) -> None:
        successes = self._successes
        for outcome, seen in ("successes", successes), ("failures", successes < self._trials):
            if not seen:
                raise ValueError(
                    f"no beta prior fits: there are no {outcome}; give a prior such as --prior 1,1"
                )

    def note_distant_prior(self, ascending: bool) -> None:
        """Say so if one outcome is rare, and many rows are too small to outweigh the prior."""
        rows = int(self._sizes.sum())
        shares = (self._successes, self._trials), (self._rates, rows)
        if rows < _FEWEST_ROWS or not all(_is_extreme(x, n, ascending) for x, n in shares):
            return
        rate = self._successes / self._trials
        if self._sizes[_SIZES * min(rate, 1 - rate) < _SWAYED_BELOW].sum() >= _SWAYED_SHARE * rows:
            note(
                f"the overall rate is {100 * rate:.{3 if rate < 0.5 else 6}g}%, far from the 50% "
                "that the default prior expects, which misplaces rows with few trials; "
                "try --prior fit"
            )


def _is_extreme(successes: float, trials: float, ascending: bool) -> bool:
    good = trials - successes if ascending else successes
    return 0 < good < _RARE_IF_GOOD * trials or 0 < trials - good < _RARE_IF_BAD * trials
