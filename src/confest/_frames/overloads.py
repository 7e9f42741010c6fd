"""The kinds of container, as a type checker tells them apart in overloads.

They are known by a method, not by name: the name of a library that isn't installed would be `Any`,
and match every argument. xarray's `__getattr__` matches any method, so its overloads come first.
"""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_Method: TypeAlias = Callable[..., Any]


class XarrayOrDask(Protocol):
    @property
    def __dask_graph__(self) -> _Method: ...


class _PolarsColumn(Protocol):
    @property
    def alias(self) -> _Method: ...


class _PolarsFrame(Protocol):
    @property
    def iter_rows(self) -> _Method: ...


class _PandasFrame(Protocol):
    @property
    def iterrows(self) -> _Method: ...


class Series(Protocol):
    @property
    def reset_index(self) -> _Method: ...


class Column(Protocol):
    """Any other: a pandas Index, or one of Arrow's arrays."""

    @property
    def to_numpy(self) -> _Method: ...


Scalar: TypeAlias = float | Decimal | Fraction | np.integer[Any] | np.floating[Any] | np.bool_
Container: TypeAlias = XarrayOrDask | _PolarsColumn | Column
ContainerPrior: TypeAlias = tuple[Container, Any] | tuple[Any, Container]
# What can hold only one distribution. An array's type does not tell a row from a table.
OneRow: TypeAlias = Mapping[Any, Any] | Sequence[Scalar]
FloatSeries: TypeAlias = "pd.Series[float]"
Invalid: TypeAlias = Literal["raise", "nan"]
# Containers whose type does not name that of their values, so that a result has the same one.
Kind = TypeVar("Kind", bound=XarrayOrDask | _PolarsColumn | _PandasFrame)
Frame = TypeVar("Frame", bound=_PandasFrame | _PolarsFrame)
Symbol = TypeVar("Symbol")
