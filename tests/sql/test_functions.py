"""The functions inside DuckDB, by both routes: the library's bits, from any type of number."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta

import confest
from confest._frames.vectors import one_or_each, vector_numbers
from confest.sql import connect, register

BOUNDS = pytest.mark.parametrize("bound", [confest.lower_bound, confest.upper_bound])
OLD = duckdb.__version__.startswith("1.")
in_a_transaction = pytest.mark.skipif(OLD, reason="register refuses there")
native = pytest.mark.skipif(OLD, reason="connect refuses there")
TAILS = pytest.mark.parametrize("tail", [confest.probability_above, confest.probability_below])
SAMPLE, ANSWER = "lower_bound(100, 95, 0.9)", confest.lower_bound(100, 95, 0.9)


def one(connection, expression):
    return connection.execute(f"SELECT {expression}").fetchall()[0][0]


def has_functions(connection):
    try:
        return one(connection, SAMPLE) == ANSWER
    except duckdb.CatalogException:
        return False


def scores(connection, expression):
    """With NaN for NULL, after checking that no NaN was returned."""
    found = pa.table(connection.sql(f"SELECT {expression} FROM counts ORDER BY id")).column(0)
    assert found.type == pa.float64()
    assert np.isnan(found.to_numpy()).sum() == found.null_count
    return found.to_numpy()


def load(connection, **columns):
    table = pa.table({"id": np.arange(len(columns["n"])), **columns})
    connection.from_arrow(table).create("counts")


def with_rate(arguments):
    return f"{arguments}, 0.5" if arguments.count(",") == 1 else arguments


def counts(size=5000):
    rng = np.random.default_rng(0)
    n = (10 ** rng.uniform(0, 6, size)).astype(np.int64)
    return n, rng.binomial(n, rng.beta(0.5, 2, size))


def registered(*database, **options):
    opened = duckdb.connect(*database, **options)
    register(opened)
    return opened


@pytest.fixture(scope="module", params=[registered, pytest.param(connect, marks=native)])
def route(request):
    return request.param


@pytest.fixture
def connection(route):
    with route() as opened:
        yield opened


@pytest.fixture(scope="module", params=["false", "true"], ids=["plain", "lossless"])
def shared(request, route):
    with route(config={"arrow_lossless_conversion": request.param}) as opened:
        yield opened


@BOUNDS
def test_every_form_has_the_librarys_bits(connection, bound):
    n, x = counts()
    a, b = np.random.default_rng(1).uniform(0.01, 50, (2, len(n)))
    load(connection, n=n, x=x, a=a, b=b)
    for arguments, expected in {
        "n, x": bound(n, x),
        "n, x, 0.95": bound(n, x, 0.95),
        "n, x, 1": bound(n, x, 1),
        "n, x, 0.95e0, 0.17, 3": bound(n, x, 0.95, prior=(0.17, 3)),
        "n, x, 0.95, a, b": bound(n, x, 0.95, prior=(a, b)),
        "n, x, 0.95, 2, b": bound(n, x, 0.95, prior=(2, b)),
        "n / 3, x / 3, 0.95": bound(n / 3, x / 3, 0.95),
    }.items():
        assert_array_equal(scores(connection, f"{bound.__name__}({arguments})"), expected)


@TAILS
def test_every_form_of_tail_has_the_librarys_bits(connection, tail):
    n, x = counts()
    a, b = np.random.default_rng(1).uniform(0.01, 50, (2, len(n)))
    rate = np.where(n % 7, a / (a + b), np.nan)
    load(connection, n=n, x=x, a=a, b=b, rate=pa.array(rate, from_pandas=True))
    for arguments, expected in {
        "n, x, 0.05": tail(n, x, 0.05),
        "n, x, 0": tail(n, x, 0),
        "n, x, rate": tail(n, x, rate),
        "n, x, 0.2, 0.17, 3": tail(n, x, 0.2, prior=(0.17, 3)),
        "n, x, rate, a, b": tail(n, x, rate, prior=(a, b)),
        "n / 3, x / 3, 0.2, 2, b": tail(n / 3, x / 3, 0.2, prior=(2, b)),
    }.items():
        assert_array_equal(scores(connection, f"{tail.__name__}({arguments})"), expected)


def test_the_bounds_are_the_posteriors_quantiles(shared):
    found = one(shared, "[lower_bound(10, 3, 0.9, 2, 5), upper_bound(10, 3, 0.9, 2, 5)]")
    assert_allclose(found, beta(5, 12).ppf([0.1, 0.9]), rtol=1e-13)


@BOUNDS
def test_a_rows_bits_do_not_depend_on_the_alphas_beside_it(connection, bound):
    n, x = counts()
    rng = np.random.default_rng(2)
    alpha = np.r_[
        np.full(2500, 0.9), rng.choice([0.9, 0.99, np.nan], 2400), rng.uniform(0.5, 1, 100)
    ]
    a = rng.uniform(0.5, 2, len(n))
    load(connection, n=n, x=x, a=a, alpha=pa.array(alpha, from_pandas=True))
    expected = np.full(len(n), np.nan)
    for level in np.unique(alpha[~np.isnan(alpha)]):
        rows = alpha == level
        expected[rows] = bound(n[rows], x[rows], level, prior=(a[rows], 2))
    assert_array_equal(scores(connection, f"{bound.__name__}(n, x, alpha, a, 2)"), expected)


@pytest.mark.parametrize(
    "kind",
    [
        *(f"{u}{size}INT" for u in ("", "U") for size in ("TINY", "SMALL", "BIG", "HUGE")),
        *("INTEGER", "UINTEGER", "FLOAT", "DOUBLE"),
        *("DECIMAL(4, 1)", "DECIMAL(18, 3)", "DECIMAL(38, 0)", "DECIMAL(38, 30)"),
    ],
)
def test_every_type_of_number(shared, kind):
    rows = "(VALUES (100, 95), (NULL, 1), (3, NULL), (0, 0), (1, 2), (7, 7)) t(n, x)"
    query = f"SELECT TRY(lower_bound(n::{kind}, x::{kind}, 0.9, 2::{kind}, 1)) FROM {rows}"
    first, empty, full = confest.lower_bound([100, 0, 7], [95, 0, 7], 0.9, prior=(2, 1))
    found = [row[0] for row in shared.execute(query).fetchall()]
    assert found == [first, None, None, empty, None, full]


def test_booleans_and_their_sums(connection, route):
    log = "FROM (VALUES (true), (false), (NULL), (true)) t(hit)"
    lost, won = confest.lower_bound(1, [0, 1])
    assert one(connection, f"list(lower_bound(true, hit)) {log}") == [won, lost, None, won]
    assert one(connection, f"lower_bound(count(hit), sum(hit::INT)) {log}") == confest.lower_bound(
        3, 2
    )
    connection.execute("SET arrow_lossless_conversion = true")
    if route is connect:
        assert one(connection, f"list(lower_bound(true, hit)) {log}") == [won, lost, None, won]
    else:
        with pytest.raises(duckdb.Error, match="cast booleans first"):
            one(connection, f"lower_bound(1, hit) {log}")


@pytest.mark.parametrize(("digits", "scale"), [(9, 3), (15, 7), (18, 9), (18, 17), (38, 30)])
def test_decimals_become_the_nearest_double(connection, digits, scale):
    rows = np.random.default_rng(3).integers(0, 10, (500, digits)).tolist()
    values = [Decimal((0, row, -scale)) for row in rows]
    load(connection, n=pa.array(values, pa.decimal128(digits, scale)))
    expected = confest.upper_bound([float(value) for value in values], 0)
    assert_array_equal(scores(connection, "upper_bound(n, 0)"), expected)


@pytest.mark.parametrize("kind", [pa.int32(), pa.float64(), pa.decimal128(9, 2)])
def test_slices_and_chunks_are_read_in_place(kind):
    column = pa.chunked_array([pa.array([1, None, 2, 5, 5, 5, 7], kind)])
    assert_array_equal(one_or_each(column[1:4], "a"), [np.nan, 2, 5])
    assert_array_equal(one_or_each(column[3:], "a"), [5, 5, 5, 7])
    assert one_or_each(column[3:6], "a") == 5.0
    assert_array_equal(vector_numbers(pa.chunked_array([[1], [2, 3]], kind), "n"), [1, 2, 3])


@pytest.mark.parametrize("kind", ["BIGINT", "UBIGINT", "HUGEINT", "DECIMAL(38, 2)"])
def test_no_count_is_rounded_into_range(shared, kind):
    rows = f"(VALUES ({2**53}, 1), ({2**53 + 1}, 1), ({2**53}, {2**53 + 1})) t(n, x)"
    expected = [confest.lower_bound(2**53, 1), None, None]
    for source in (rows, f"(FROM {rows} UNION ALL SELECT NULL, NULL)"):
        found = one(shared, f"list(TRY(lower_bound(n::{kind}, x::{kind}))) FROM {source}")
        assert [value for value in found if value is not None] == expected[:1]


@pytest.mark.parametrize(
    "arguments",
    [
        *("NULL, 1", "1, NULL", "2, 1, NULL", "2, 1, NULL::DOUBLE", "2, 1, 'nan'::DOUBLE"),
        *("'nan'::DOUBLE, 1", "2, 1, 0.9, NULL, 1", "NULL::TEXT, 1"),
    ],
)
def test_missing_is_null(shared, arguments):
    assert one(shared, f"[lower_bound({arguments}), upper_bound({arguments})]") == [None, None]
    assert one(shared, f"probability_above({with_rate(arguments)})") is None


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            "1, 2",
            "-1, -2",
            "1, -1::HUGEINT",
            "'inf'::DOUBLE, 1",
            "1, 2, 1",
            "1, 2, NULL",
            f"{2**53}.01, 1",
        ),
        *(f"{2**64 + 5}, 1", f"{2**64 - 1}::HUGEINT, 1", f"{2**128 - 1}::UHUGEINT, 1"),
        *("2, 1, 0.9, 0, 1", "2, 1, 0.9, 1, -0.5", "2, 1, 0.9, 1, 'inf'::DOUBLE"),
    ],
)
def test_invalid_fails_the_query_outside_try(shared, arguments):
    with pytest.raises(duckdb.Error, match=r"invalid (counts|prior) .*inside TRY"):
        one(shared, f"lower_bound({arguments})")
    assert one(shared, f"TRY(upper_bound({arguments}))") is None
    with pytest.raises(duckdb.Error, match=r"invalid (counts|prior) .*inside TRY"):
        one(shared, f"probability_above({with_rate(arguments)})")
    assert one(shared, f"TRY(probability_below({with_rate(arguments)}))") is None


def test_named_arguments_are_never_taken_by_position(connection):
    for caller in connection, connection.cursor():
        try:
            found = one(caller, "lower_bound(100, 3, 0.99, b := 198, a := 2)")
        except (duckdb.BinderException, duckdb.CatalogException):
            continue
        assert found == confest.lower_bound(100, 3, prior=(2, 198))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("lower_bound(2, 1, 95)", "alpha is 95.0, outside"),
        ("lower_bound(2, 1, range - 0.5) FROM range(2)", "alpha is -0.5, outside"),
        ("lower_bound(2, 1, 0.05)", "give 0.95"),
        ("lower_bound(2, 1, 0.05 + range * 0.9) FROM range(2)", "give 0.95"),
        ("lower_bound(2, 1, 0.9, 1)", "No function matches|does not support the supplied"),
        ("probability_above(2, 1, 5)", "rate is 5.0; give a fraction"),
        ("probability_below(2, 1, -range) FROM range(2)", "rate holds -1.0"),
        ("probability_above(2, 1)", "No function matches|does not support the supplied"),
        ("probability_above(2, 1, 'half')", "rate holds .* not a real number"),
        ("lower_bound('2', 1)", "n holds .* not a real number"),
        ("lower_bound(2, DATE '2020-01-01')", "x holds .* not a real number"),
        ("lower_bound(2, 1, [0.9])", "alpha holds .* not a real number"),
    ],
)
def test_a_mistake_fails_the_query_and_says_why(shared, expression, message):
    with pytest.raises(duckdb.Error, match=message):
        one(shared, expression)
    assert one(shared, SAMPLE) == ANSWER


def test_parameters_and_no_rows(shared):
    assert shared.execute("SELECT lower_bound(?, ?, ?)", [100, 95, 0.9]).fetchall() == [(ANSWER,)]
    assert shared.execute("SELECT lower_bound(range, 0) FROM range(0)").fetchall() == []


def test_registering_again_and_cursors(connection):
    cursor = connection.cursor()
    if not OLD:
        assert one(cursor, SAMPLE) == ANSWER
    register(connection)
    register(cursor)
    assert one(cursor, SAMPLE) == ANSWER
    cursor.close()
    assert one(connection, SAMPLE) == ANSWER


def test_the_functions_outlive_the_cursor_that_registered_them():
    with duckdb.connect() as connection:
        with connection.cursor() as cursor:
            register(cursor)
        del cursor
        gc.collect()
        register(connection)
        assert one(connection, SAMPLE) == ANSWER


@in_a_transaction
def test_an_open_transaction_is_kept():
    with duckdb.connect() as connection:
        connection.execute("BEGIN; CREATE TABLE t AS SELECT 5 AS k")
        register(connection)
        register(connection)
        connection.execute("COMMIT")
        assert one(connection, f"[k, {SAMPLE}] FROM t") == [5, ANSWER]


@in_a_transaction
def test_registering_after_a_rollback():
    with duckdb.connect() as connection:
        connection.begin()
        register(connection)
        connection.rollback()
        register(connection)
        assert one(connection, SAMPLE) == ANSWER


@pytest.mark.parametrize("read_only", [False, True])
def test_nothing_is_stored_in_a_file(route, tmp_path, read_only):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE t AS SELECT 100 AS n, 95 AS x")
    before = path.read_bytes()
    for _ in range(2):
        with duckdb.connect(path, read_only=read_only) as connection:
            assert not has_functions(connection)
        with route(path, read_only=read_only) as connection:
            assert one(connection, "lower_bound(n, x, 0.9) FROM t") == ANSWER
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "macro", ["MACRO Upper_Bound(n, x, z)", "TEMP MACRO upper_bound(n, x, alpha, a, b)"]
)
def test_anothers_function_is_not_taken_for_ours(macro):
    with duckdb.connect() as connection:
        connection.execute(f"CREATE {macro} AS x / n")
        with pytest.raises(ValueError, match="another function or macro called upper_bound"):
            register(connection)
        with pytest.raises(duckdb.CatalogException):
            one(connection, SAMPLE)


def test_many_threads(route):
    n, x = counts(300_000)  # several row groups, so that DuckDB shares one query out too

    def work(alpha):
        with connection.cursor() as cursor:
            register(cursor)
            return scores(cursor, f"lower_bound(n, x, {alpha})")

    alphas = [0.8, 0.9, 0.95, 0.99]
    with route(config={"threads": 8}) as connection, ThreadPoolExecutor(4) as pool:
        load(connection, n=n, x=x)
        for alpha, found in zip(alphas, pool.map(work, alphas), strict=True):
            assert_array_equal(found, confest.lower_bound(n, x, alpha))


def test_what_is_not_a_connection():
    with pytest.raises(TypeError, match="give a DuckDB connection"):
        register("shop.duckdb")


def test_the_default_connection_and_a_clean_exit():
    program = f"""
import confest, duckdb
confest.sql.register(duckdb)
print(duckdb.sql("SELECT {SAMPLE}").fetchall()[0][0])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert float(done.stdout) == ANSWER


@pytest.mark.skipif(not OLD, reason="connect works here")
def test_connect_on_an_old_duckdb_names_register():
    with pytest.raises(RuntimeError, match=r"DuckDB 2\.0 or later.*sql\.register"):
        connect()
    assert not has_functions(duckdb.connect())


@native
def test_other_connections_are_left_alone_even_at_the_same_moment():
    def opened_with_functions(opener):
        with opener() as connection:
            assert one(connection, "current_setting('allow_unsigned_extensions')") is False
            return has_functions(connection)

    with pytest.raises(duckdb.Error, match="no_such_option"):
        connect(config={"no_such_option": 1, "autoload_known_extensions": False})
    assert not opened_with_functions(duckdb.connect)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(opened_with_functions, [connect, duckdb.connect] * 6))
    assert found == [True, False] * 6


@native
def test_connect_to_a_database_that_is_open(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as plain:
        with pytest.raises(RuntimeError, match=r"already open.*sql\.register"):
            connect(path)
        assert not has_functions(plain)
        register(plain)
        with pytest.raises(RuntimeError, match="already open") as kept:
            connect(path)
    with connect(path) as first, connect(path) as second:
        assert has_functions(first)
        assert has_functions(second)
    assert kept.traceback  # which did not hold the database open


@native
def test_connect_refuses_a_stored_macro_that_would_answer_instead(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE MACRO probability_above(n, x, rate) AS x / n")
    with pytest.raises(ValueError, match="another function or macro called probability_above"):
        connect(path)


@native
def test_native_functions_call_no_python():
    called = []
    with connect(config={"threads": 1}) as connection:
        sys.setprofile(lambda frame, *_: called.append(frame.f_globals["__name__"]))
        try:
            one(
                connection,
                "sum(lower_bound(range, 0) + probability_above(range, 0, 0.1)) FROM range(9)",
            )
        finally:
            sys.setprofile(None)
    assert called
    assert not [module for module in called if module.startswith("confest")]
