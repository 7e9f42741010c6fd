"""The rows of a batch that could still displace one of the best rows so far."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest._frames import arrow
from confest._frames.tables import SCORE, Table
from confest._inputs.numbers import Floats
from confest.ranking._job import Job

# Looking up the categories takes time for each row that is kept, too.
_MOST_KEPT_PER_ROW = 4


def contenders(rows: Table, scores: Floats, best: pa.Table, job: Job) -> NDArray[np.intp] | None:
    """Their positions, or None for all. `best` ranks earlier rows, which win a tie."""
    if not job.top or not job.top <= len(best) <= _MOST_KEPT_PER_ROW * len(rows):
        return None
    floors = best[SCORE].to_numpy()
    if job.within:
        kept, categories = _categories(best, rows.to_native(), job.within)
        sizes = np.bincount(kept, minlength=categories.max() + 1)
        floors = np.where(sizes == job.top, floors[sizes.cumsum() - 1], np.nan)[categories]
    else:
        floors = floors[-1]
    return np.flatnonzero(~(scores >= floors if job.ascending else scores <= floors))


def _categories(best: pa.Table, rows: pa.Table, names: Sequence[str]) -> list[NDArray[np.int64]]:
    keys = arrow.joined([best.select(names), rows.select(names)])
    return np.split(arrow.groups(keys.columns)[0], [len(best)])
