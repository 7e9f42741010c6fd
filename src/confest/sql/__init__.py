"""The bounds and tails as functions of DuckDB's SQL (the ``sql`` extra)."""

# ruff: noqa: E402 (a missing extra is reported before anything imports it)
from confest._support.extras import require

require("duckdb", "pyarrow", extra="sql")

import ctypes
import os
import sys
import threading
from functools import cache, partial
from typing import Any

import duckdb
import pyarrow as pa

from confest.sql import _native
from confest.sql._functions import FUNCTIONS

__all__ = ["connect", "register"]

_REGISTERING = threading.Lock()
_SAMPLE = (7, 3, 0.5, 2, 5)
_SLOWER = "confest.sql.register(connection) gives any connection the same functions, though slower"
_DROPS_NAMES = duckdb.__version__.startswith("1.")  # as in b := 2, except in a macro
_NAME_IS_TAKEN = """
    SELECT count(*) > 0 FROM duckdb_functions()
    WHERE lower(function_name) = '{name}' AND function_type IN ('scalar', 'macro', 'aggregate')
        AND (database_name IN ('system', 'temp') OR in_search_path(database_name, schema_name))
"""


def connect(
    database: str | os.PathLike[str] = ":memory:", **options: Any
) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB database whose bounds and tail probabilities run in compiled code.

    It has the functions that `register` describes, with the same results. They run on all of
    DuckDB's threads, without the GIL. Other databases don't get them, and nothing is stored.

    Parameters
    ----------
    database : str or path
    **options
        As for ``duckdb.connect``: ``read_only`` and ``config``.

    Raises
    ------
    RuntimeError
        If DuckDB is older than 2.0 or hides its C API, or if this process has already opened the
        database in another way. `register` works in those cases.
    ValueError
        If a macro in the database has the name of one of the functions.

    Examples
    --------
    >>> import confest
    >>> connection = confest.sql.connect()
    >>> connection.sql("SELECT round(probability_above(100, 95, 0.9), 4)").fetchall()
    [(0.9458,)]
    """
    with _REGISTERING:
        _install()
    connection = _native.with_functions(partial(duckdb.connect, os.fspath(database), **options))
    with connection.cursor() as cursor:
        is_native = _answers(cursor, "confest_native", "lower_bound")
        hidden = [name for name in FUNCTIONS if not _answers(cursor, name, name)]
    if is_native and not hidden:
        return connection
    del connection  # A traceback would hold it open. It may be DuckDB's default, so don't close it.
    if is_native:
        raise _name_taken(hidden[0])
    raise RuntimeError(
        f"{database!r} is already open in this process, and DuckDB takes native functions only as "
        f"it opens a database; close its other connections first. Or {_SLOWER}"
    )


@cache
def _install() -> None:
    library = ctypes.CDLL(sys.modules["_duckdb"].__file__)
    try:
        _native.install(lambda name: ctypes.cast(getattr(library, name), ctypes.c_void_p).value)
    except AttributeError as error:
        raise RuntimeError(
            "native functions need DuckDB 2.0 or later, in a build that exports its C API, and "
            f"this DuckDB {duckdb.__version__} is not one; {_SLOWER}"
        ) from error


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Give a DuckDB connection, and its cursors, the bounds and tails as Python functions.

    ``lower_bound`` and ``upper_bound`` take ``(n, x)``, ``(n, x, alpha)`` or
    ``(n, x, alpha, a, b)``. ``probability_above`` and ``probability_below`` take ``(n, x, rate)``
    or ``(n, x, rate, a, b)``. Any argument may be a column. A row gets the bits that the Python
    function gives for its numbers, or NULL if one of them is missing. Invalid counts, priors,
    levels or rates fail the query, unless the call is inside ``TRY(...)``.

    On large tables, the functions of `connect` are much faster.

    Nothing is stored in the database, which may be read-only. A second call changes nothing.

    Parameters
    ----------
    connection : duckdb.DuckDBPyConnection
        If a transaction is open, it gets the functions when that ends.

    Raises
    ------
    ValueError
        If another function or macro has one of the names.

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
        for name in [name for name in FUNCTIONS if not _is_registered(connection, name)]:
            _create(connection, name)


def _create(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    # With no types declared, DuckDB makes no cast that could round a count into range.
    options: dict[str, Any] = {"return_type": "DOUBLE", "type": "arrow", "null_handling": "special"}
    inner = f"confest_{name}" if _DROPS_NAMES else name
    with connection.cursor() as cursor:  # which sees past an open transaction
        forms = () if _is_taken(cursor, inner) else FUNCTIONS[name].values()
    for form in forms:
        with connection.cursor() as cursor:  # each takes a name only once
            cursor.create_function(inner, form, **options)
    if _DROPS_NAMES:
        overloads = ", ".join(f"({form}) AS {inner}({form})" for form in FUNCTIONS[name])
        if not _is_taken(connection, inner):
            raise ValueError("a transaction is open; on DuckDB 1.x, register before it begins")
        connection.execute(f"CREATE TEMP MACRO {name}{overloads}")


def _is_taken(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    return connection.execute(_NAME_IS_TAKEN.format(name=name)).fetchall() == [(True,)]


def _is_registered(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    """Whether the name is ours already. Another's function would answer in its place, unnoticed."""
    if not _is_taken(connection, name):
        return False
    if not _answers(connection, name, name):
        raise _name_taken(name)
    return True


def _answers(connection: duckdb.DuckDBPyConnection, name: str, like: str) -> bool:
    """Whether the SQL function `name` gives what our function `like` does."""
    *_, longest = FUNCTIONS[like].values()
    ours = longest(*(pa.chunked_array([[value]]) for value in _SAMPLE))[0].as_py()
    try:
        return connection.execute(f"SELECT {name}{_SAMPLE}").fetchall() == [(ours,)]
    except duckdb.Error:
        return False


def _name_taken(name: str) -> ValueError:
    return ValueError(
        f"this database already has another function or macro called {name}; drop or rename it"
    )
