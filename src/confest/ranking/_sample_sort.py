"""Put the ranked partitions of a Dask DataFrame into one order, by sample sort.

Dask's ``sort_values`` will not do. It computes its input an extra time while the graph is still
being built, fails on some nearly empty tables, and sends all rows with one score to one partition.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.tables import SCORE
from confest._support.order import ascending_keys, best_first, best_first_within
from confest.ranking._keys import CATEGORY, POSITION

_DESTINATION = "__confest_destination"
_INDEX_LEVEL = "__confest_index_{}"
# With this many, the sizes of the sorted partitions differ by about a tenth.
_SAMPLES_PER_PARTITION = 128


def sort_partitions(ranked: Any, ascending: bool) -> Any:
    """Order all rows by any category, score and position, given partitions in that order."""
    count = ranked.npartitions
    if count == 1:
        return ranked
    samples = mapped(ranked, _sample).repartition(npartitions=1)
    dividers = mapped(samples, _dividers, count, ascending)
    addressed = ranked.map_partitions(
        _address,
        dividers,
        ascending,
        meta=_address(ranked._meta, dividers._meta, ascending),
        align_dataframes=False,
        clear_divisions=True,
    )
    # Unlike a shuffle, which hashes, this sends each row to the very partition that it names.
    moved = addressed.set_index(
        _DESTINATION, divisions=list(range(count + 1)), shuffle_method=shuffle_method(addressed)
    )
    return mapped(moved, _unpack, list(ranked._meta.index.names), ascending)


def shuffle_method(frame: Any) -> str | None:
    """Dask's own choice, unless the partitions may differ in their categories.

    Its shuffle on disk turns such columns into plain ones. One made of tasks unites the categories.
    """
    categorical = frame.select_dtypes("category")
    return None if all(categorical[name].cat.known for name in categorical.columns) else "tasks"


def mapped(frame: Any, step: Any, *arguments: object) -> Any:
    """Run a step on each partition."""
    # Left to infer the columns, Dask would call the step with made-up counts.
    meta = step(frame._meta, *arguments)
    return frame.map_partitions(step, *arguments, meta=meta, clear_divisions=True)


def _in_order(partition: Any, ascending: bool) -> Any:
    as_read = np.argsort(partition[POSITION].to_numpy())
    merits = _merits(partition, ascending)[as_read]
    if CATEGORY not in partition.columns:
        return partition.take(as_read[best_first(merits)])
    categories = partition[CATEGORY].to_numpy()[as_read]
    return partition.take(as_read[best_first_within(merits, categories)])


def _merits(rows: Any, ascending: bool) -> NDArray[np.float64]:
    scores: NDArray[np.float64] = rows[SCORE].to_numpy()
    return -scores if ascending else scores


def _sample(partition: Any, partition_info: dict[str, int] | None = None) -> Any:
    size = min(len(partition), _SAMPLES_PER_PARTITION)
    rng = np.random.default_rng(partition_info["number"] if partition_info else 0)
    columns = [name for name in (CATEGORY, SCORE, POSITION) if name in partition.columns]
    sample = partition[columns].iloc[rng.choice(len(partition), size, replace=False)]
    return sample.reset_index(drop=True).assign(rows=len(partition) / max(size, 1))


def _dividers(samples: Any, count: int, ascending: bool) -> Any:
    """The first row of each sorted partition after the first."""
    if samples.empty:
        return samples
    samples = _in_order(samples, ascending)
    rows_so_far = samples["rows"].to_numpy().cumsum()
    return samples.iloc[rows_so_far.searchsorted(rows_so_far[-1] * np.arange(1, count) / count)]


def _address(partition: Any, dividers: Any, ascending: bool) -> Any:
    starts = np.searchsorted(_sort_keys(partition, ascending), _sort_keys(dividers, ascending))
    sizes = np.diff(starts, prepend=0, append=len(partition))
    levels = [_INDEX_LEVEL.format(level) for level in range(partition.index.nlevels)]
    packed = partition.rename_axis(index=levels).reset_index()
    return packed.assign(**{_DESTINATION: np.repeat(np.arange(sizes.size), sizes)})


def _unpack(partition: Any, index_names: list[Any], ascending: bool) -> Any:
    levels = [_INDEX_LEVEL.format(level) for level in range(len(index_names))]
    return _in_order(partition, ascending).set_index(levels).rename_axis(index=index_names)


def _sort_keys(rows: Any, ascending: bool) -> NDArray[Any]:
    """Records that compare as the rows rank."""
    category = [rows[CATEGORY].to_numpy()] if CATEGORY in rows.columns else []
    keys = ascending_keys(_merits(rows, ascending))
    return np.rec.fromarrays([*category, keys, rows[POSITION].to_numpy()])
