"""A table of rules in pandas, Polars and Arrow."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from confest._support.extras import require
from confest.rules import _arrow
from confest.rules._columns import Columns

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


def to_pandas(columns: Mapping[str, NDArray[Any]]) -> "pd.DataFrame":
    import pandas as pd

    plain = {name: np.asarray(column) for name, column in columns.items()}
    return pd.DataFrame(plain, copy=False).infer_objects()


def to_polars(data: Columns, numbers: Mapping[str, NDArray[Any]]) -> "pl.DataFrame":
    import polars as pl

    labels = pl.Series(_arrow.of_one_type(data.labels), dtype=None if data.labels else pl.String)
    padded = labels.extend_constant(None, 1)  # NO_ITEM is -1, so it gathers this null.
    width = data.antecedent.shape[1]
    antecedent = padded.gather(data.antecedent.ravel()).reshape((-1, width)).arr.to_list()
    if width > 1:
        antecedent = antecedent.list.drop_nulls()
    return pl.DataFrame(
        {"antecedent": antecedent, "consequent": labels.gather(data.consequent)}
        | {name: pl.Series(column) for name, column in numbers.items()}
    )


def to_arrow(data: Columns) -> "pa.Table":
    require("pyarrow", extra="cli")
    return _arrow.table(data, _arrow.of_one_type(data.labels))
