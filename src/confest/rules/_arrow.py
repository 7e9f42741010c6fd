"""Rules as Arrow tables and Parquet files."""

import json
import os
from collections.abc import Hashable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from confest._support.files import draft_of
from confest.rules._columns import NAMES, NUMBERS, Columns
from confest.rules._stored import check_names, from_json, restore, to_json

if TYPE_CHECKING:
    import pyarrow as pa

_METADATA_KEY = b"confest.rules"
_FORMAT_VERSION = 1


def _fit_one_column(labels: Sequence[Any]) -> bool:
    types = set(map(type, labels))
    if types == {int}:
        return all(-(2**63) <= label < 2**63 for label in labels)
    return len(types) <= 1 and types <= {str, bytes, float, bool, date}


def of_one_type(labels: Sequence[Hashable]) -> list[Hashable]:
    return list(labels if _fit_one_column(labels) else map(str, labels))


def table(data: Columns, labels: Sequence[Hashable]) -> "pa.Table":
    import pyarrow as pa

    # The large types, because a column of many rules can hold more than 2 GB of text.
    is_text = all(isinstance(label, str) for label in labels)
    values = pa.array(labels, type=pa.large_string() if is_text else None)
    starts, items = data.antecedent_lists()
    return pa.table(
        {
            "antecedent": pa.LargeListArray.from_arrays(starts, values.take(items)),
            "consequent": values.take(data.consequent),
        }
        | {name: getattr(data, name) for name in NUMBERS}
    )


def write_parquet(
    data: Columns, by: str | None, alpha: float | None, path: str | os.PathLike[str]
) -> None:
    import pyarrow.parquet as pq

    as_json = not _fit_one_column(data.labels)
    about = {"version": _FORMAT_VERSION, "by": by, "alpha": alpha, "json_labels": as_json}
    rules = table(data, list(map(to_json, data.labels)) if as_json else data.labels)
    with draft_of(path) as file:
        pq.write_table(rules.replace_schema_metadata({_METADATA_KEY: json.dumps(about)}), file)


def _check_contents(rules: "pa.Table") -> None:
    """Another program may have rewritten the file."""
    import pyarrow as pa
    import pyarrow.compute as pc

    antecedent = rules["antecedent"]
    is_list = pa.types.is_list(antecedent.type) or pa.types.is_large_list(antecedent.type)
    if not is_list or not all(pa.types.is_integer(rules[name].type) for name in ("n", "x")):
        raise ValueError(
            "this is not a table of rules: antecedent must hold lists, and n and x whole numbers"
        )
    columns = [pc.list_flatten(antecedent), *(rules[name] for name in NAMES)]
    if any(c.null_count for c in columns) or pc.min(pc.list_value_length(antecedent)).as_py() == 0:
        raise ValueError("this table of rules has empty cells; read it as a plain table")


def read_parquet(path: str | os.PathLike[str]) -> tuple[Columns, Any, float | None]:
    """The rules, what they were scored by, and alpha."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    with pa.OSFile(os.fspath(path)) as file:
        rules = pq.ParquetFile(file).read()
    about = json.loads((rules.schema.metadata or {}).get(_METADATA_KEY, "{}"))
    if about.get("version", _FORMAT_VERSION) != _FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {about['version']}, and this confest reads version "
            f"{_FORMAT_VERSION}; upgrade confest"
        )
    check_names(rules.column_names)
    _check_contents(rules)
    items, consequent = pc.list_flatten(rules["antecedent"]), rules["consequent"]
    values = pa.chunked_array(
        items.cast(consequent.type).chunks + consequent.chunks, consequent.type
    ).unique()
    labels = values.to_pylist()
    data = restore(
        list(map(from_json, labels)) if about.get("json_labels") else labels,
        pc.list_value_length(rules["antecedent"]).to_numpy().astype(np.int64),
        pc.index_in(items, values).to_numpy(),
        pc.index_in(consequent, values).to_numpy(),
        {name: rules[name].to_numpy() for name in NUMBERS},
    )
    return data, about.get("by"), about.get("alpha")
