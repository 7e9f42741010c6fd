"""A table of categories as baskets, whose items are "column=value"."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from confest._frames.series import encode_column
from confest._frames.tables import columns_of
from confest._inputs.advice import advise
from confest.rules._incidence import Incidence, read_baskets, read_matrix

_FEW_VALUES = 20
_NUMBER = re.compile(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?")


def read_categories(table: Any, names: Sequence[Hashable] | None) -> Incidence:
    """Read the named columns, or all of them with a warning for those that are no categories."""
    columns = columns_of(table, names)
    if not columns:
        return read_baskets([])
    prefixes = [str(name).strip() for name, _ in columns]
    _refuse_collisions(prefixes)
    cells = np.empty((len(columns[0][1]), len(columns)), dtype=np.int32)
    items: list[str | None] = []
    for place, (name, column) in enumerate(columns):
        codes, values = encode_column(column, f"leave out column {name!r} with columns=")
        texts = [None if value is None else str(value) for value in values]
        if names is None:
            missing = np.array([text is None for text in texts], dtype=np.bool_)
            _warn_unless_categories(name, set(filter(None, texts)), int((~missing)[codes].sum()))
        cells[:, place] = np.add(codes, len(items), dtype=np.intp)
        items += [text and f"{prefixes[place]}={text}" for text in texts]
    starts = np.arange(len(cells) + 1) * len(columns)
    entries = (np.ones(cells.size, dtype=np.bool_), cells.ravel(), starts)
    return read_matrix(sparse.csr_array(entries, shape=(len(cells), len(items))), items)


def _refuse_collisions(names: Sequence[str]) -> None:
    """The value "b=c" of column "a" would be the same item as the value "c" of column "a=b"."""
    uses = Counter(names)
    for name in names:
        if uses[name] > 1:
            raise ValueError(f"{uses[name]} columns are named {name!r}; rename all but one")
        for sign in re.finditer("=", name):
            if (start := name[: sign.start()]) in uses:
                raise ValueError(
                    f"columns {start!r} and {name!r} could spell the same item, which is "
                    "column=value; rename one, or leave it out"
                )


def _warn_unless_categories(name: Hashable, values: set[str], n_cells: int) -> None:
    if len(values) > _FEW_VALUES and (
        len(values) > n_cells / 2 or all(map(_NUMBER.fullmatch, values))
    ):
        advise(
            f"column {name!r} has {len(values):,} different values in {n_cells:,} cells, and each "
            "is an item; if they are not categories, group them or leave the column out"
        )
