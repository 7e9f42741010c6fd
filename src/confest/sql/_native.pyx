"""The functions as a static extension of DuckDB. Only the wording of an error takes the GIL."""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport free, malloc

from confest._core cimport bounds_of, tails_of
from confest.sql._capi cimport ANY, DOUBLE, Access, Api, Callback, Descriptor, Handle, fill_api
from confest.sql._vectors cimport MOST_TRIALS, Vector, is_constant, open_vector, read_doubles

from confest._version import VERSION
from confest.sql._functions import DEFAULT_ALPHA, refuse


cdef extern from "loop/threading.h":
    """
    /* DuckDB starts the extension for every new database, in the thread that opens it. */
    static THREAD_LOCAL int is_wanted;
    """
    bint is_wanted

cdef enum:  # the arguments, by position
    N
    X
    LEVEL  # alpha, or a tail's rate
    A
    B
    ARGUMENTS


cdef struct Rows:
    Py_ssize_t count
    double* columns[ARGUMENTS]
    bint one_level  # then its column has one number
    bint one_prior
    double* spare  # room for as many columns again, and one more


cdef Api api
cdef bytes version = VERSION.encode()
cdef const char* version_text = version
cdef double default_alpha = DEFAULT_ALPHA


cdef int read_rows(Handle chunk, Rows* rows) noexcept nogil:
    """Return the first argument that is not a number, or -1."""
    cdef Vector vectors[ARGUMENTS]
    cdef int given = <int>api.data_chunk_get_column_count(chunk), k
    for k in range(given):
        vectors[k] = open_vector(&api, api.data_chunk_get_vector(chunk, k))
    rows.columns[LEVEL][0], rows.columns[A][0], rows.columns[B][0] = default_alpha, 1, 1
    rows.one_level = given <= LEVEL or is_constant(&vectors[<int>LEVEL], rows.count)
    rows.one_prior = given <= A or (
        is_constant(&vectors[<int>A], rows.count) and is_constant(&vectors[<int>B], rows.count)
    )
    for k in range(given):
        if not read_doubles(&vectors[k], length(rows, k), rows.columns[k]):
            return k
    return -1


cdef inline Py_ssize_t length(const Rows* rows, int column) noexcept nogil:
    cdef bint is_one = rows.one_level if column == LEVEL else column >= A and rows.one_prior
    return 1 if is_one else rows.count


cdef bint levels_are_within(const Rows* rows, double least) noexcept nogil:
    cdef const double* levels = rows.columns[LEVEL]
    cdef double outside = 0  # a double, so that the loop vectorises
    cdef Py_ssize_t row
    for row in range(length(rows, LEVEL)):
        outside = 1 if (levels[row] < least) | (levels[row] > 1) else outside
    return not outside


cdef void find_bounds(const Rows* rows, bint lower, double* out) noexcept nogil:
    cdef double** given = <double**>rows.columns
    if rows.one_level and not isnan(given[LEVEL][0]):
        bounds_of(
            given[N], given[X], given[LEVEL][0], given[A], given[B], rows.one_prior,
            out, rows.count, lower,
        )
        return
    # One call for each alpha, so that a row's bits don't depend on the rows that came with it.
    cdef double* group[ARGUMENTS]
    cdef int32_t* waiting = <int32_t*>(rows.spare + ARGUMENTS * rows.count)
    cdef int32_t* members = waiting + rows.count
    cdef Py_ssize_t left = 0, size, at
    cdef int32_t row
    cdef int k
    cdef double alpha
    for row in range(rows.count):
        out[row], waiting[left] = NAN, row
        left += not (rows.one_level or isnan(given[LEVEL][row]))
    while left:
        alpha, size = given[LEVEL][waiting[0]], 0
        for at in range(left):
            members[size] = waiting[at - size] = row = waiting[at]
            size += given[LEVEL][row] == alpha
        left -= size
        for k in range(ARGUMENTS):
            group[k] = given[k] if k >= A and rows.one_prior else rows.spare + k * rows.count
            for at in range(size if k != LEVEL and group[k] != given[k] else 0):
                group[k][at] = given[k][members[at]]
        bounds_of(
            group[N], group[X], alpha, group[A], group[B], rows.one_prior, group[LEVEL], size, lower
        )
        for at in range(size):
            out[members[at]] = group[LEVEL][at]


cdef bint has_invalid_row(const Rows* rows) noexcept nogil:
    """A row with a missing count or shape is missing, not invalid."""
    cdef double n, x, a, b
    cdef Py_ssize_t row
    for row in range(rows.count):
        n, x = rows.columns[N][row], rows.columns[X][row]
        a = rows.columns[A][0 if rows.one_prior else row]
        b = rows.columns[B][0 if rows.one_prior else row]
        if not (0 <= x <= n <= <double>MOST_TRIALS and 0 < a < INFINITY and 0 < b < INFINITY):
            if not (isnan(n) or isnan(x) or isnan(a) or isnan(b)):
                return True
    return False


cdef bint mark_nulls(Handle result, const double* out, Py_ssize_t count) noexcept nogil:
    """Turn NaN into NULL, and say whether there was any."""
    cdef uint64_t bits = 0
    cdef Py_ssize_t row
    for row in range(count):
        bits |= (<const uint64_t*>out)[row]
    if not bits >> 62 & 1:  # the exponent's top bit, which NaN has and no probability does
        return False
    api.vector_ensure_validity_writable(result)
    cdef uint64_t* validity = api.vector_get_validity(result)
    for row in range(count):
        validity[row >> 6] &= ~(<uint64_t>(out[row] != out[row]) << (row & 63))
    return True


cdef bint fill(Handle result, const Rows* rows, bint is_tail, bint side) noexcept nogil:
    """Return whether the arguments are valid."""
    cdef double** given = <double**>rows.columns
    cdef double* out = <double*>api.vector_get_data(result)
    if not levels_are_within(rows, 0 if is_tail else 0.5):
        return False
    if not is_tail:
        find_bounds(rows, side, out)  # NaN for an invalid row
        return not (mark_nulls(result, out, rows.count) and has_invalid_row(rows))
    if has_invalid_row(rows):
        return False
    tails_of(
        given[N], given[X], given[LEVEL], given[A], given[B], rows.one_prior, rows.one_level,
        out, rows.count, side, False,
    )
    mark_nulls(result, out, rows.count)
    return True


cdef void complain(Handle call, const Rows* rows, bint is_tail) noexcept with gil:
    cdef int k
    columns = []
    try:
        for k in range(ARGUMENTS):
            columns.append((<char*>rows.columns[k])[:length(rows, k) * sizeof(double)])
        refuse(is_tail, columns)
    except BaseException as error:  # even Ctrl-C must fail the query
        message = f"{type(error).__name__}: {error}".encode()
        api.scalar_function_set_error(call, message)


cdef void score(Handle call, Handle chunk, Handle result, bint is_tail, bint side) noexcept nogil:
    cdef Rows rows
    cdef char message[80]
    cdef const char* names[ARGUMENTS]
    cdef int k
    rows.count = api.data_chunk_get_size(chunk)
    if not rows.count:
        return
    cdef double* memory = <double*>malloc((2 * ARGUMENTS + 1) * rows.count * sizeof(double))
    if not memory:
        api.scalar_function_set_error(call, "out of memory")
        return
    for k in range(ARGUMENTS):
        rows.columns[k] = memory + k * rows.count
    rows.spare = memory + ARGUMENTS * rows.count
    k = read_rows(chunk, &rows)
    if k >= 0:
        names[N], names[X], names[LEVEL], names[A], names[B] = "n", "x", "alpha", "a", "b"
        if is_tail:
            names[LEVEL] = "rate"
        snprintf(
            message, sizeof(message),
            "%s holds a value that is not a real number; convert it first", names[k],
        )
        api.scalar_function_set_error(call, message)
    elif not fill(result, &rows, is_tail, side):
        complain(call, &rows, is_tail)
    free(memory)


cdef void lower_bound(Handle call, Handle chunk, Handle result) noexcept nogil:
    score(call, chunk, result, False, True)


cdef void upper_bound(Handle call, Handle chunk, Handle result) noexcept nogil:
    score(call, chunk, result, False, False)


cdef void probability_above(Handle call, Handle chunk, Handle result) noexcept nogil:
    score(call, chunk, result, True, True)


cdef void probability_below(Handle call, Handle chunk, Handle result) noexcept nogil:
    score(call, chunk, result, True, False)


cdef void create(Handle connection, const char* name, Callback callback, int fewest) noexcept nogil:
    # With no types declared, DuckDB makes no cast that could round a count into range.
    cdef Handle anything = api.create_logical_type(ANY), real = api.create_logical_type(DOUBLE)
    cdef Handle overloads = api.create_scalar_function_set(name), function
    cdef int arguments
    for arguments in range(fewest, ARGUMENTS + 1):
        if arguments == B:  # a without b
            continue
        function = api.create_scalar_function()
        api.scalar_function_set_name(function, name)
        for _ in range(arguments):
            api.scalar_function_add_parameter(function, anything)
        api.scalar_function_set_return_type(function, real)
        api.scalar_function_set_special_handling(function)
        api.scalar_function_set_function(function, callback)
        api.add_scalar_function_to_set(overloads, function)
        api.destroy_scalar_function(&function)
    api.register_scalar_function_set(connection, overloads)
    api.destroy_scalar_function_set(&overloads)
    api.destroy_logical_type(&anything)
    api.destroy_logical_type(&real)


cdef uint8_t start(Handle extension, Access* access) noexcept nogil:
    """This never fails: `connect` tries the functions, and says what is wrong."""
    cdef Handle connection
    if is_wanted and not api.connect(access.get_database(extension)[0], &connection):
        create(connection, "lower_bound", lower_bound, 2)
        create(connection, "upper_bound", upper_bound, 2)
        create(connection, "probability_above", probability_above, 3)
        create(connection, "probability_below", probability_below, 3)
        create(connection, "confest_native", lower_bound, ARGUMENTS)  # which `register` lacks
        api.disconnect(&connection)
    return True


cdef int32_t describe(Descriptor* descriptor) noexcept nogil:
    descriptor.version, descriptor.name, descriptor.api_version = 1, "confest", "v1.2.0"
    descriptor.extension_version, descriptor.entry_capi_v1 = version_text, start
    return 0


def install(address_of):
    """Tell DuckDB of the extension, given a way to find its C functions by name."""
    fill_api(&api, address_of)
    api.register_static_extension(describe)


def with_functions(open_database):
    """Call this function. A database that it opens gets the SQL functions."""
    global is_wanted
    is_wanted = True
    try:
        return open_database()
    finally:
        is_wanted = False
