"""pandas, Polars, Arrow, xarray and Dask, in and out."""

from importlib import import_module
from typing import TYPE_CHECKING

from confest._support.forks import fork_waits

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`arrow` needs PyArrow, so it is imported late, from many places."""
        if name != "arrow":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with fork_waits():
            return import_module(f"{__name__}.arrow")
