"""Baskets in a Dask collection, and their pairs.

Each partition counts its own pairs. The counts are cut into shards by antecedent, and each shard is
summed over the partitions, scored and trimmed on the cluster. Every task is a pure function, so the
scheduler can run it again when a worker is lost.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from confest._frames.labels import Codes, in_order, positions
from confest._frames.tables import check_columns, is_table
from confest._inputs.options import Progress
from confest.rules._cooccurrence import PairCounter, Pairs, best_pairs, too_many
from confest.rules._incidence import (
    Incidence,
    LineColumns,
    encode_lines,
    read_baskets,
    read_matrix,
    read_order_lines,
)
from confest.rules._pair_scores import PairScorer, Request, Totals

_MOST_SHARDS = 32
_FAN_IN = 8
_SECONDS_BETWEEN_LOOKS = 1.0


@dataclass(frozen=True)
class Partitions:
    """Delayed `Incidence` objects. A basket lies wholly in one of them."""

    parts: list[Any]


def _task(function: Callable[..., Any], **options: Any) -> Any:
    from dask.delayed import delayed

    return delayed(function, **options)


def split(collection: Any, read: Callable[[Any], Incidence]) -> Partitions:
    if not hasattr(collection, "to_delayed"):
        raise TypeError(f"expected a Dask bag, table, series or array, not {type(collection)}")
    if getattr(collection, "ndim", 1) == 2 and not is_table(collection):
        parts = collection.rechunk({1: -1}).to_delayed().ravel()
    else:
        parts = collection.to_delayed()
    return Partitions([_task(read)(part) for part in parts])


def split_baskets(baskets: Any) -> Partitions:
    if getattr(baskets, "ndim", None) == 1 and str(baskets.dtype) in ("str", "string"):
        raise TypeError(
            "this Dask series holds text, not lists of items; split the text first. If it was made "
            "from lists, Dask turned them into text: set dataframe.convert-string to False in "
            "dask.config before making it"
        )
    return split(baskets, read_baskets)


def split_matrix(matrix: Any, labels: Sequence[Hashable] | None) -> Partitions:
    return split(matrix, partial(read_matrix, labels=labels))


def _with_route(lines: Any, keys: Sequence[Hashable]) -> Any:
    """Add a hash of the basket's clean labels, so that "17" and "17 " meet in one partition."""
    route = np.zeros(len(lines), dtype=np.int64)
    for key in keys:
        numbers, labels = encode_lines(lines[key])
        hashes = np.array([zlib.crc32(ascii(label).encode()) for label in labels], dtype=np.int64)
        route = route * 31 + hashes[numbers]
    return lines.assign(route=route)


def split_order_lines(table: Any, given: LineColumns) -> Partitions:
    if not is_table(table):
        raise TypeError(f"order lines must be a Dask table, not {type(table)}")
    check_columns(list(table.columns), given.names)
    roles = LineColumns(
        [f"basket {k}" for k in range(len(given.basket))],
        [f"item {k}" for k in range(len(given.item))],
        ["quantity" for _ in given.quantity],
    )
    lines = table[given.names].rename(columns=dict(zip(given.names, roles.names, strict=True)))
    meta = {**lines.dtypes, "route": np.int64}
    routed = lines.map_partitions(partial(_with_route, keys=roles.basket), meta=meta)
    # Unlike the other methods, a shuffle made of tasks keeps no state on a worker.
    together = routed.shuffle("route", ignore_index=True, shuffle_method="tasks")
    return split(together, partial(read_order_lines, lines=roles))


def _reduce(combine: Callable[..., Any], parts: list[Any]) -> Any:
    while len(parts) > 1:
        parts = [_task(combine)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts[0]


def _totals(data: Incidence) -> Totals:
    return Totals(data.labels, data.counts, data.n_baskets)


def _add_totals(*parts: Totals) -> Totals:
    counts: Counter[Hashable] = Counter()
    for part in parts:
        counts.update(dict(zip(part.labels, part.counts.tolist(), strict=True)))
    labels = in_order(counts)
    in_label_order = np.array([counts[label] for label in labels], dtype=np.int64)
    return Totals(labels, in_label_order, sum(part.n_baskets for part in parts))


def _check_size(count: int, max_pairs: int) -> None:
    if count > max_pairs:
        raise ValueError(
            f"one Dask task would hold {count:,} pairs or more, and max_pairs is {max_pairs:,}. "
            "Drop the longest baskets, use more partitions, or raise max_pairs if each worker "
            "thread has 80 bytes of memory for each pair"
        )


def _counter(data: Incidence, scorer: PairScorer) -> tuple[PairCounter, Codes]:
    """What counts one partition's pairs, and its items' numbers among those of all partitions."""
    code = positions(data.labels, scorer.totals.labels)
    counter = PairCounter(data, scorer.consequents[code])
    fewest = int(counter.fewest_partners()[scorer.antecedents[code]].sum())
    _check_size(fewest, scorer.request.max_pairs)
    return counter, code


def _count_shard(
    partition: tuple[PairCounter, Codes], scorer: PairScorer, shard: int, n_shards: int
) -> Any:
    """One partition's joint counts for the antecedents shard, shard + n_shards, and so on."""
    counter, code = partition
    blocks, held = [], 0
    for block in counter.blocks(
        np.flatnonzero((code % n_shards == shard) & scorer.antecedents[code])
    ):
        blocks.append(counter.count(block))
        held += len(blocks[-1][0])
        _check_size(held, scorer.request.max_pairs)
    antecedent, consequent, x = map(np.concatenate, zip(*blocks, strict=True))
    entries = (code[antecedent] // n_shards, code[consequent])
    n_items = len(scorer.totals.labels)
    return sparse.csr_array((x, entries), shape=(n_items // n_shards + 1, n_items))


def _add_counts(total: Any, *others: Any, max_pairs: int) -> Any:
    for other in others:
        total = total + other
        _check_size(total.nnz, max_pairs)
    return total


def _score_shard(joint: Any, scorer: PairScorer, shard: int, n_shards: int) -> Pairs:
    entries = joint.sorted_indices().tocoo()
    antecedent = (entries.row * n_shards + shard).astype(np.int32)
    found = scorer.scored(antecedent, entries.col.astype(np.int32), entries.data)
    return found if scorer.request.top is None else best_pairs([found], scorer.request.top)


def _size(found: Pairs) -> int:
    return len(found.x)


def _check_result(*sizes: int, top: int | None, max_pairs: int) -> None:
    if (top is None or top > max_pairs) and sum(sizes) > max_pairs:
        raise too_many(sum(sizes), max_pairs)


def _compute(tasks: list[Any], progress: Progress) -> Sequence[Any]:
    """Run the tasks on Dask's current scheduler. Nothing is gathered unless all of them succeed."""
    from dask.base import compute, get_scheduler

    client = getattr(get_scheduler(), "__self__", None)  # type: ignore[no-untyped-call]
    if not hasattr(client, "gather"):
        results: Sequence[Any] = compute(*tasks)  # type: ignore[no-untyped-call]
    else:
        results = _compute_on_cluster(client, tasks, progress)
    progress(len(tasks), len(tasks))
    return results


def _compute_on_cluster(client: Any, tasks: list[Any], progress: Progress) -> list[Any]:
    from distributed import wait

    futures = client.compute(tasks)
    try:
        while True:
            progress(min(sum(future.done() for future in futures), len(tasks) - 1), len(tasks))
            try:
                with client.as_current():
                    wait(futures, _SECONDS_BETWEEN_LOOKS)  # type: ignore[no-untyped-call]
                break
            except TimeoutError:
                # Dask's scheduler does not look at its queue when it loses a worker, and can then
                # idle for ever beside queued tasks. Releasing any task makes it look.
                client.submit(int, pure=False).release()
        results: list[Any] = client.gather(futures)
        return results
    finally:
        for future in futures:
            future.release()


def pairs(data: Partitions, request: Request, progress: Progress) -> tuple[Totals, Pairs]:
    top, max_pairs = request.top, request.max_pairs
    # A shard's counts are dropped once it is trimmed, so many small ones take the least memory.
    n_shards = _MOST_SHARDS if request.per_antecedent else min(len(data.parts), _MOST_SHARDS)
    totals = _reduce(_add_totals, [_task(_totals)(part) for part in data.parts])
    scorer = _task(partial(PairScorer, request))(totals)
    counters = [_task(_counter)(part, scorer) for part in data.parts]
    add = partial(_add_counts, max_pairs=max_pairs)
    shards = []
    for shard in range(n_shards):
        pieces = [_task(_count_shard)(counter, scorer, shard, n_shards) for counter in counters]
        shards.append(_task(_score_shard)(_reduce(add, pieces), scorer, shard, n_shards))
    # The check fails on the cluster, before anything is gathered.
    check = _task(_check_result)(*map(_task(_size), shards), top=top, max_pairs=max_pairs)
    _, totals, *shards = _compute([check, totals, *shards], progress)
    found = Pairs(*map(np.concatenate, zip(*shards, strict=True)))
    return totals, best_pairs([found.take(np.argsort(found.antecedent, kind="stable"))], top)
