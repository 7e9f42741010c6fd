"""What the CSV and Parquet forms of rules share."""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM, Codes, Counts, lists_to_tuples
from confest.rules._columns import NAMES, Columns

# Loose enough for a file that has been through a spreadsheet, which rounds.
_MEASURE_TOLERANCE = 1e-4


def _refuse_label(label: object) -> None:
    raise TypeError(
        f"the item {label!r} can't be stored so that it reads back the same; "
        "use text, numbers or tuples of them as items, or write rules.to_pandas()"
    )


def to_json(value: Hashable) -> str:
    return json.dumps(value, ensure_ascii=False, default=_refuse_label)


def from_json(text: str) -> Any:
    return lists_to_tuples(json.loads(text))


def check_names(found: Sequence[str]) -> None:
    if missing := [name for name in NAMES if name not in found]:
        raise ValueError(f"this is not a table of rules: it lacks the columns {', '.join(missing)}")


def restore(
    labels: Sequence[Hashable],
    lengths: Counts,
    items: Codes,
    consequent: Codes,
    numbers: Mapping[str, NDArray[Any]],
) -> Columns:
    """Rebuild stored rules. Support and lift give back the totals that they were derived from."""
    antecedent = np.full((len(lengths), lengths.max(initial=1)), NO_ITEM, dtype=np.int32)
    antecedent[np.arange(antecedent.shape[1]) < lengths[:, None]] = items
    n, x, score = numbers["n"], numbers["x"], numbers["score"]
    item_counts = np.zeros(len(labels), dtype=np.int64)
    with np.errstate(all="ignore"):  # Damaged numbers are reported below.
        n_baskets = (
            int(np.rint(np.median(x / numbers["support"])).astype(np.int64)) if len(x) else 0
        )
        item_counts[consequent] = np.rint(x / n / numbers["lift"] * n_baskets)
        data = Columns(tuple(labels), item_counts, n_baskets, antecedent, consequent, n, x, score)
        for name in ("confidence", "support", "lift"):
            agrees = np.isclose(getattr(data, name), numbers[name], _MEASURE_TOLERANCE, atol=0)
            if not agrees.all():
                raise ValueError(
                    f"the {name} of rule {agrees.argmin() + 1} disagrees with the counts: the file "
                    "was edited, or joins rules from different baskets; read it as a plain table"
                )
    return data
