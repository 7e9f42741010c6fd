"""The part of DuckDB's C API that scalar functions need. Its wheels have no header."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

ctypedef void* Handle
ctypedef void (*Callback)(Handle call, Handle chunk, Handle result) noexcept nogil

cdef enum:  # duckdb_type
    BOOLEAN = 1
    TINYINT = 2
    SMALLINT = 3
    INTEGER = 4
    BIGINT = 5
    UTINYINT = 6
    USMALLINT = 7
    UINTEGER = 8
    UBIGINT = 9
    FLOAT = 10
    DOUBLE = 11
    HUGEINT = 16
    DECIMAL = 19
    UHUGEINT = 32
    ANY = 34


cdef struct Access:  # duckdb_extension_access
    void (*set_error)(Handle extension, const char* message) noexcept nogil
    Handle* (*get_database)(Handle extension) noexcept nogil


cdef struct Descriptor:  # duckdb_extension_descriptor, layout 1
    uint32_t version
    void* set_error
    void* internal
    const char* name
    const char* extension_version
    const char* api_version
    void* entry_cpp
    uint8_t (*entry_capi_v1)(Handle extension, Access* access) noexcept nogil


ctypedef int32_t (*Describe)(Descriptor* descriptor) noexcept nogil


cdef struct Api:  # DuckDB's names, less "duckdb_". An int is a type, or else 0 for success.
    int (*register_static_extension)(Describe) noexcept nogil
    int (*connect)(Handle database, Handle* connection) noexcept nogil
    void (*disconnect)(Handle* connection) noexcept nogil

    Handle (*create_logical_type)(int) noexcept nogil
    void (*destroy_logical_type)(Handle*) noexcept nogil
    int (*get_type_id)(Handle) noexcept nogil
    int (*decimal_internal_type)(Handle) noexcept nogil
    uint8_t (*decimal_scale)(Handle) noexcept nogil

    Handle (*create_scalar_function)() noexcept nogil
    void (*destroy_scalar_function)(Handle*) noexcept nogil
    void (*scalar_function_set_name)(Handle, const char*) noexcept nogil
    void (*scalar_function_add_parameter)(Handle, Handle kind) noexcept nogil
    void (*scalar_function_set_return_type)(Handle, Handle kind) noexcept nogil
    void (*scalar_function_set_special_handling)(Handle) noexcept nogil
    void (*scalar_function_set_function)(Handle, Callback) noexcept nogil
    void (*scalar_function_set_error)(Handle call, const char* message) noexcept nogil
    Handle (*create_scalar_function_set)(const char* name) noexcept nogil
    void (*destroy_scalar_function_set)(Handle*) noexcept nogil
    int (*add_scalar_function_to_set)(Handle overloads, Handle function) noexcept nogil
    int (*register_scalar_function_set)(Handle connection, Handle overloads) noexcept nogil

    uint64_t (*data_chunk_get_size)(Handle) noexcept nogil
    uint64_t (*data_chunk_get_column_count)(Handle) noexcept nogil
    Handle (*data_chunk_get_vector)(Handle, uint64_t column) noexcept nogil
    Handle (*vector_get_column_type)(Handle) noexcept nogil
    void* (*vector_get_data)(Handle) noexcept nogil
    uint64_t* (*vector_get_validity)(Handle) noexcept nogil
    void (*vector_ensure_validity_writable)(Handle) noexcept nogil


cdef inline void look_up(object address_of, str name, void* slot) except *:
    (<size_t*>slot)[0] = address_of("duckdb_" + name)


cdef inline void fill_api(Api* api, object address_of) except *:
    look_up(address_of, "register_static_extension", &api.register_static_extension)
    look_up(address_of, "connect", &api.connect)
    look_up(address_of, "disconnect", &api.disconnect)
    look_up(address_of, "create_logical_type", &api.create_logical_type)
    look_up(address_of, "destroy_logical_type", &api.destroy_logical_type)
    look_up(address_of, "get_type_id", &api.get_type_id)
    look_up(address_of, "decimal_internal_type", &api.decimal_internal_type)
    look_up(address_of, "decimal_scale", &api.decimal_scale)
    look_up(address_of, "create_scalar_function", &api.create_scalar_function)
    look_up(address_of, "destroy_scalar_function", &api.destroy_scalar_function)
    look_up(address_of, "scalar_function_set_name", &api.scalar_function_set_name)
    look_up(address_of, "scalar_function_add_parameter", &api.scalar_function_add_parameter)
    look_up(address_of, "scalar_function_set_return_type", &api.scalar_function_set_return_type)
    look_up(
        address_of, "scalar_function_set_special_handling",
        &api.scalar_function_set_special_handling,
    )
    look_up(address_of, "scalar_function_set_function", &api.scalar_function_set_function)
    look_up(address_of, "scalar_function_set_error", &api.scalar_function_set_error)
    look_up(address_of, "create_scalar_function_set", &api.create_scalar_function_set)
    look_up(address_of, "destroy_scalar_function_set", &api.destroy_scalar_function_set)
    look_up(address_of, "add_scalar_function_to_set", &api.add_scalar_function_to_set)
    look_up(address_of, "register_scalar_function_set", &api.register_scalar_function_set)
    look_up(address_of, "data_chunk_get_size", &api.data_chunk_get_size)
    look_up(address_of, "data_chunk_get_column_count", &api.data_chunk_get_column_count)
    look_up(address_of, "data_chunk_get_vector", &api.data_chunk_get_vector)
    look_up(address_of, "vector_get_column_type", &api.vector_get_column_type)
    look_up(address_of, "vector_get_data", &api.vector_get_data)
    look_up(address_of, "vector_get_validity", &api.vector_get_validity)
    look_up(address_of, "vector_ensure_validity_writable", &api.vector_ensure_validity_writable)
