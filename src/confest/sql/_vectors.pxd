"""A DuckDB vector of any type of number as the nearest doubles, with NaN for NULL."""

from libc.math cimport NAN, pow
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcmp, memcpy

from confest.sql cimport _capi as capi


cdef extern from * nogil:
    const uint64_t MOST_TRIALS "(UINT64_C(1) << 53)"
    const uint64_t BITS_OF_2_TO_52 "UINT64_C(0x4330000000000000)"

cdef enum:
    LAST_EXACT_POWER_OF_TEN = 22
    MOST_DIGITS = 39


cdef struct Vector:
    const char* data
    const uint64_t* validity  # NULL if no row is
    int kind  # for a decimal, that of its digits
    int scale
    int width  # in bytes, or 0 if it is not a number


ctypedef fused Narrow:
    int8_t
    int16_t
    int32_t
    uint8_t
    uint16_t
    uint32_t
    float
    double


cdef inline Vector open_vector(const capi.Api* api, capi.Handle handle) noexcept nogil:
    cdef capi.Handle logical = api.vector_get_column_type(handle)
    cdef int kind = api.get_type_id(logical), scale = 0
    if kind == capi.DECIMAL:
        kind, scale = api.decimal_internal_type(logical), api.decimal_scale(logical)
    api.destroy_logical_type(&logical)
    cdef int width = (
        1 if kind in (capi.BOOLEAN, capi.TINYINT, capi.UTINYINT)
        else 2 if kind in (capi.SMALLINT, capi.USMALLINT)
        else 4 if kind in (capi.INTEGER, capi.UINTEGER, capi.FLOAT)
        else 8 if kind in (capi.BIGINT, capi.UBIGINT, capi.DOUBLE)
        else 16 if kind in (capi.HUGEINT, capi.UHUGEINT)
        else 0
    )
    return Vector(
        <char*>api.vector_get_data(handle), api.vector_get_validity(handle), kind, scale, width
    )


cdef inline bint is_null(const Vector* vector, Py_ssize_t row) noexcept nogil:
    return vector.validity and not vector.validity[row >> 6] >> (row & 63) & 1


cdef inline bint has_nulls(const Vector* vector, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t word
    cdef uint64_t nulls = 0
    if not vector.validity:
        return False
    for word in range(count >> 6):
        nulls |= ~vector.validity[word]
    if count & 63:
        nulls |= ~vector.validity[count >> 6] << (64 - (count & 63))
    return nulls != 0


cdef inline bint is_constant(const Vector* vector, Py_ssize_t count) noexcept nogil:
    """DuckDB repeats a constant for every row."""
    return vector.width and not has_nulls(vector, count) and not memcmp(
        vector.data, vector.data + vector.width, (count - 1) * vector.width
    )


cdef inline double nearest(uint64_t low, uint64_t high, int scale) noexcept nogil:
    """(high * 2^64 + low) / 10^scale, except that nothing above 2^53 is rounded down to it."""
    if not high and low <= MOST_TRIALS and scale <= LAST_EXACT_POWER_OF_TEN:
        return low / pow(10, scale)
    cdef char text[MOST_DIGITS + 16]
    cdef uint64_t middle, bottom
    cdef bint has_fraction = False
    cdef int place
    for place in range(MOST_DIGITS):  # long division by ten
        middle = (high % 10) << 32 | low >> 32
        bottom = (middle % 10) << 32 | <uint32_t>low
        high, low = high // 10, (middle // 10) << 32 | bottom // 10
        text[MOST_DIGITS - 1 - place] = c"0" + bottom % 10
        has_fraction |= place < scale and bottom % 10 != 0
    snprintf(text + MOST_DIGITS, 16, "e-%d", scale)
    cdef double rounded = strtod(text, NULL)
    # 2^53 ends in 2, and what rounds to it is within 1 of it.
    if rounded == MOST_TRIALS and text[MOST_DIGITS - 1 - scale] + has_fraction > c"2":
        return rounded + 2
    return rounded


cdef inline bint widen_short(
    const uint64_t* words, int step, Py_ssize_t count, double* out
) noexcept nogil:
    """Convert integers of `step` words, if all are in [0, 2^52). Unlike a cast, this vectorises."""
    cdef uint64_t excess = 0, bits
    cdef double shifted
    cdef Py_ssize_t row
    for row in range(count):
        excess |= words[row * step] >> 52 | (words[row * step + 1] if step == 2 else 0)
        bits = words[row * step] | BITS_OF_2_TO_52
        memcpy(&shifted, &bits, 8)
        out[row] = shifted - <double>(MOST_TRIALS >> 1)
    return not excess


cdef inline void widen_long(const Vector* vector, Py_ssize_t count, double* out) noexcept nogil:
    cdef const uint64_t* words = <const uint64_t*>vector.data
    cdef bint is_signed = vector.kind in (capi.BIGINT, capi.HUGEINT)
    cdef uint64_t low, high
    cdef Py_ssize_t row
    for row in range(count):
        if is_null(vector, row):
            continue
        if vector.width == 16:
            low, high = words[2 * row], words[2 * row + 1]
        else:
            low = words[row]
            high = -(low >> 63) if is_signed else 0
        if is_signed and <int64_t>high < 0:
            out[row] = -nearest(-low, ~high + (low == 0), vector.scale)
        else:
            out[row] = nearest(low, high, vector.scale)


cdef inline void widen(const Narrow* values, Py_ssize_t count, double* out) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(count):
        out[row] = values[row]


cdef inline bint read_doubles(const Vector* vector, Py_ssize_t count, double* out) noexcept nogil:
    """Whether every row is a number or NULL."""
    cdef const char* data = vector.data
    cdef int scale = vector.scale
    cdef Py_ssize_t row
    if not vector.width:
        for row in range(count):
            if not is_null(vector, row):
                return False
    elif vector.kind == capi.DOUBLE:
        widen(<const double*>data, count, out)
    elif vector.kind == capi.FLOAT:
        widen(<const float*>data, count, out)
    elif vector.kind == capi.TINYINT:
        widen(<const int8_t*>data, count, out)
    elif vector.kind == capi.SMALLINT:
        widen(<const int16_t*>data, count, out)
    elif vector.kind == capi.INTEGER:
        widen(<const int32_t*>data, count, out)
    elif vector.width == 1:
        widen(<const uint8_t*>data, count, out)
    elif vector.width == 2:
        widen(<const uint16_t*>data, count, out)
    elif vector.width == 4:
        widen(<const uint32_t*>data, count, out)
    elif scale > LAST_EXACT_POWER_OF_TEN or not (
        widen_short(<const uint64_t*>data, 1, count, out) if vector.width == 8
        else widen_short(<const uint64_t*>data, 2, count, out)
    ):
        widen_long(vector, count, out)
        scale = 0
    cdef double unit = pow(10, scale)  # exact, as the digits are, so one division rounds
    for row in range(count if scale else 0):
        out[row] /= unit
    for row in range(count if has_nulls(vector, count) else 0):
        if is_null(vector, row):
            out[row] = NAN
    return True
