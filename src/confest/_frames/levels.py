"""A rating's counts, a column for each level, from whatever holds them."""

from collections.abc import Hashable, Mapping
from typing import Any, cast

from confest._frames.columns import imported_types, is_masked, refuse_query
from confest._frames.tables import columns_of, is_dask_table, is_table
from confest._inputs.numbers import as_numbers
from confest._inputs.scales import check_level_count
from confest._support.forks import fork_waits


@fork_waits()  # Narwhals imports its backends on first use
def level_columns(counts: Any) -> tuple[list[Any], list[Hashable]]:
    """Each level's counts, in the caller's kind of container; and the levels' labels, if any."""
    holder = "counts, which takes a column for each level,"
    if is_table(counts):
        lazy = is_dask_table(counts)
        pairs = [(name, counts[name]) for name in counts.columns] if lazy else columns_of(counts)
        check_level_count(len(pairs), holder)
        return [column for _, column in pairs], [name for name, _ in pairs]
    for part in counts[:1] if isinstance(counts, list | tuple) else [counts]:
        refuse_query(part)
    if isinstance(counts, list | tuple) and counts and all(map(_is_column, counts)):
        check_level_count(len(counts), holder)
        labels = list(map(_name_of, counts))
        return list(counts), labels if all(isinstance(label, str) for label in labels) else []
    labelled = isinstance(counts, (Mapping, *imported_types("pandas", "Series")))
    names = list(counts.keys()) if labelled else []
    if labelled:
        counts = [count for _, count in counts.items()]
    keeps_its_kind = is_masked(counts) or hasattr(type(counts), "__dask_graph__")
    if not keeps_its_kind:
        counts = as_numbers(counts, "counts")
    check_level_count(counts.shape[-1] if counts.ndim else 1, holder)
    if names and counts.ndim > 1:
        raise TypeError("counts maps each level to many counts; make a table of it first")
    return [counts[..., level] for level in range(counts.shape[-1])], names


def _name_of(column: Any) -> Hashable:
    if isinstance(column, imported_types("polars", "Expr")):
        return cast(Hashable, column.meta.output_name(raise_if_undetermined=False))
    # A Dask array's name is a hash of its graph.
    return getattr(column, "name", None) if not hasattr(column, "chunks") else None


def _is_column(part: object) -> bool:
    return any(hasattr(type(part), name) for name in ("to_numpy", "alias", "__dask_graph__"))
