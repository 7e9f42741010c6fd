"""The bounds as functions of DuckDB's SQL (the ``sql`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("duckdb", "pyarrow", extra="sql")

import math
import threading
from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from confest._families.binomial import BINOMIAL
from confest._frames.containers import run_on_chunk
from confest._frames.vectors import one_or_each, vector_numbers
from confest._inputs.numbers import Floats
from confest._inputs.parameters import check_alphas, checked_if_single

__all__ = ["register"]

_DEFAULT_ALPHA = 0.99
_REGISTERING = threading.Lock()
_WAY_OUT = "put the call inside TRY(...) to get NULL for such rows"
_FORMS = ("n, x", "n, x, alpha", "n, x, alpha, a, b")
_DROPS_NAMES = duckdb.__version__.startswith("1.")  # as in b := 2, except in a macro
_NAME_IS_TAKEN = """
    SELECT count(*) > 0 FROM duckdb_functions()
    WHERE lower(function_name) = '{name}' AND function_type IN ('scalar', 'macro', 'aggregate')
        AND (database_name IN ('system', 'temp') OR in_search_path(database_name, schema_name))
"""


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Give a DuckDB connection, and its cursors, the functions ``lower_bound`` and ``upper_bound``.

    Each takes ``(n, x)``, ``(n, x, alpha)`` or ``(n, x, alpha, a, b)``, where any argument may be
    a column. A row gets the bits that `confest.lower_bound` gives for its numbers. It gets NULL if
    one of them is missing. Invalid counts, priors or levels fail the query, unless the call is
    inside ``TRY(...)``.

    Nothing is stored in the database, which may be read-only. A second call changes nothing.

    Parameters
    ----------
    connection : duckdb.DuckDBPyConnection
        If a transaction is open, it gets the functions when that ends.

    Raises
    ------
    ValueError
        If another function or macro has one of the two names.

    Examples
    --------
    >>> import confest, duckdb
    >>> connection = duckdb.connect()
    >>> confest.sql.register(connection)
    >>> connection.sql("SELECT round(lower_bound(100, 95), 4), TRY(upper_bound(1, 2))").fetchall()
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
            _create(connection, name)


def _create(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    # With no types declared, DuckDB makes no cast that could round a count into range.
    options: dict[str, Any] = {"return_type": "DOUBLE", "type": "arrow", "null_handling": "special"}
    inner = f"confest_{name}" if _DROPS_NAMES else name
    with connection.cursor() as cursor:  # which sees past an open transaction
        forms = () if _is_taken(cursor, inner) else _FUNCTIONS[name]
    for form in forms:
        with connection.cursor() as cursor:  # each takes a name only once
            cursor.create_function(inner, form, **options)
    if _DROPS_NAMES:
        overloads = ", ".join(f"({form}) AS {inner}({form})" for form in _FORMS)
        if not _is_taken(connection, inner):
            raise ValueError("a transaction is open; on DuckDB 1.x, register before it begins")
        connection.execute(f"CREATE TEMP MACRO {name}{overloads}")


def _is_taken(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    return connection.execute(_NAME_IS_TAKEN.format(name=name)).fetchall() == [(True,)]


def _is_registered(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    """Whether the name is ours already. Another's function would answer in its place, unnoticed."""
    if not _is_taken(connection, name):
        return False
    sample = (7, 3, 0.9, 2, 5)
    ours = _FUNCTIONS[name][-1](*(pa.chunked_array([[value]]) for value in sample))[0].as_py()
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


def _forms(ufunc: np.ufunc) -> tuple[Callable[..., pa.Array], ...]:
    """A function of any number of arguments would take named ones too, and ignore the names."""
    return (
        lambda n, x: _bounds(ufunc, (n, x)),
        lambda n, x, alpha: _bounds(ufunc, (n, x, alpha)),
        lambda n, x, alpha, a, b: _bounds(ufunc, (n, x, alpha, a, b)),
    )


# DuckDB may call a function after the cursor that registered it has let it go, so these must
# live as long as the module.
_FUNCTIONS = {
    "lower_bound": _forms(BINOMIAL.planned[True]),
    "upper_bound": _forms(BINOMIAL.planned[False]),
}


def _bounds(ufunc: np.ufunc, columns: tuple[pa.ChunkedArray, ...]) -> pa.Array:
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
        prior = np.asarray(a), np.asarray(b)
        run_on_chunk(BINOMIAL.check, n, x, True, _WAY_OUT, prior)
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
