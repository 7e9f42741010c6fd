"""The bounds as functions of DuckDB's SQL (the ``sql`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("duckdb", "pyarrow", extra="sql")

import math
import threading
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from confest._families.binomial import BINOMIAL
from confest._frames.vectors import one_or_each, vector_numbers
from confest._inputs.numbers import Floats
from confest._inputs.parameters import check_alphas, checked_if_single

__all__ = ["register"]

_DEFAULT_ALPHA = 0.99
_REGISTERING = threading.Lock()
_NAME_IS_TAKEN = """
    SELECT count(*) > 0 FROM duckdb_functions()
    WHERE lower(function_name) = '{name}' AND function_type IN ('scalar', 'macro', 'aggregate')
        AND (database_name IN ('system', 'temp') OR in_search_path(database_name, schema_name))
"""


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Give a DuckDB connection, and its cursors, the functions ``lower_bound`` and ``upper_bound``.

    Each takes ``(n, x)``, ``(n, x, alpha)`` or ``(n, x, alpha, a, b)``, where any argument may be
    a column. A row gets the bits that `confest.lower_bound` gives for its numbers. It gets NULL if
    one of them is missing, or if its counts or its prior are invalid. An alpha outside [0, 1]
    fails the query.

    Nothing is stored in the database, which may be read-only. A second call changes nothing.

    Parameters
    ----------
    connection : duckdb.DuckDBPyConnection
        If a transaction is open, its rollback takes the functions away again.

    Raises
    ------
    ValueError
        If another function or macro has one of the two names.

    Examples
    --------
    >>> import confest, duckdb
    >>> connection = duckdb.connect()
    >>> confest.sql.register(connection)
    >>> connection.sql("SELECT round(lower_bound(100, 95, 0.99), 4), upper_bound(1, 2)").fetchall()
    [(0.8753, None)]
    """
    if not hasattr(connection, "create_function") or not hasattr(connection, "sql"):
        kind = type(connection)
        raise TypeError(
            f"connection is a {kind.__module__}.{kind.__qualname__}; "
            "give a DuckDB connection, such as duckdb.connect()"
        )
    with _REGISTERING:
        for name in [name for name in _FUNCTIONS if not _is_registered(connection, name)]:
            try:
                _create(connection, name)
            except duckdb.NotImplementedException:
                # A rollback dropped the function, but this connection still counts it as made.
                with connection.cursor() as cursor:
                    _create(cursor, name)


def _create(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    # With no types declared, one function serves every number of arguments, and DuckDB makes no
    # cast that could round a count into range. Temporary macros could overload the name too, but
    # cursors would not see them.
    options: dict[str, Any] = {"return_type": "DOUBLE", "type": "arrow", "null_handling": "special"}
    connection.create_function(name, _FUNCTIONS[name], **options)


def _is_registered(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    """Whether the name is ours already. Another's function would answer in its place, unnoticed."""
    if connection.execute(_NAME_IS_TAKEN.format(name=name)).fetchall() == [(False,)]:
        return False
    sample = (7, 3, 0.9, 2, 5)
    ours = _FUNCTIONS[name](*(pa.chunked_array([[value]]) for value in sample))[0].as_py()
    taken = ValueError(
        f"this database already has another function or macro called {name}; drop or rename it"
    )
    try:
        answer = connection.execute(f"SELECT {name}{sample}").fetchall()
    except duckdb.Error as error:
        raise taken from error
    if answer != [(ours,)]:
        raise taken
    return True


def _lower_bound(*columns: pa.ChunkedArray) -> pa.Array:
    return _bounds(BINOMIAL.planned[True], columns)


def _upper_bound(*columns: pa.ChunkedArray) -> pa.Array:
    return _bounds(BINOMIAL.planned[False], columns)


# DuckDB may call a function after the cursor that registered it has let it go, so these must
# live as long as the module: a closure would be freed, and the call would crash.
_FUNCTIONS = {"lower_bound": _lower_bound, "upper_bound": _upper_bound}


def _bounds(ufunc: np.ufunc, columns: tuple[pa.ChunkedArray, ...]) -> pa.Array:
    if len(columns) not in (2, 3, 5):
        raise TypeError(
            f"a bound takes (n, x), (n, x, alpha) or (n, x, alpha, a, b), not {len(columns)} "
            "arguments; give both shapes of a prior, after alpha"
        )
    n, x = vector_numbers(columns[0], "n"), vector_numbers(columns[1], "x")
    alpha = one_or_each(columns[2], "alpha") if len(columns) > 2 else _DEFAULT_ALPHA
    a = b = 1.0
    if len(columns) == 5:
        a, b = one_or_each(columns[3], "a"), one_or_each(columns[4], "b")
    # In Arrow's memory, which any thread can free without the GIL, even while Python exits.
    size = len(n)
    values, known = pa.allocate_buffer(8 * size), None
    bounds = np.frombuffer(values, np.float64)
    with np.errstate(invalid="ignore"):
        if isinstance(alpha, float):
            ufunc(n, x, alpha if math.isnan(alpha) else checked_if_single(alpha), a, b, out=bounds)
        else:
            _by_level(ufunc, n, x, alpha, a, b, out=bounds)
    if math.isnan(bounds[bounds.argmax()]):  # NaN wins, and this is NumPy's quickest search for it
        known = pa.allocate_buffer((size + 7) // 8)
        np.frombuffer(known, np.uint8)[:] = np.packbits(bounds == bounds, bitorder="little")
    return pa.Array.from_buffers(pa.float64(), size, [known, values])


def _by_level(ufunc: np.ufunc, n: Any, x: Any, alphas: Any, a: Any, b: Any, out: Floats) -> None:
    """One call for each level, so that a row's bits don't depend on the rows that came with it."""
    check_alphas(alphas)
    order = np.argsort(alphas)[: np.count_nonzero(alphas == alphas)]  # NaN sorts last
    n, x, levels, a, b = (v[order] for v in np.broadcast_arrays(n, x, alphas, a, b))
    starts = np.unique(levels, return_index=True)[1].tolist()
    in_order = np.empty(len(order))
    for rows in map(slice, starts, [*starts[1:], None]):
        ufunc(n[rows], x[rows], levels[rows], a[rows], b[rows], out=in_order[rows])
    out[:] = np.nan
    out[order] = in_order
