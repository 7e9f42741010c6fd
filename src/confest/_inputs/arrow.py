"""What Arrow cannot reorder or group as it stands. Importing this module needs PyArrow."""

import pyarrow as pa


def without_views(table: pa.Table) -> pa.Table:
    """Turn the string views that Polars hands over, which have no `take`, into plain strings."""
    schema = pa.schema(map(_plain_field, table.schema), table.schema.metadata)
    return table if schema.equals(table.schema) else table.cast(schema)


def _plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_string_view(kind):
        return field.with_type(pa.large_string())
    if pa.types.is_binary_view(kind):
        return field.with_type(pa.large_binary())
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_plain_field, kind)))
    if pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(_plain_field(kind.value_field)))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_plain_field(kind.value_field)))
    if pa.types.is_fixed_size_list(kind):
        return field.with_type(pa.list_(_plain_field(kind.value_field), kind.list_size))
    return field


def groupable(table: pa.Table) -> pa.Table:
    """Give all chunks one dictionary, and take off extension types such as UUID."""
    stored = [f.with_type(getattr(f.type, "storage_type", f.type)) for f in table.schema]
    return table.cast(pa.schema(stored)).unify_dictionaries()


def with_key_types(groups: pa.Table, keys: pa.Schema) -> pa.Table:
    """Give the keys back the extension types that `groupable` took off."""
    for field in keys:
        if isinstance(field.type, pa.BaseExtensionType):
            position = groups.column_names.index(field.name)
            groups = groups.set_column(position, field, groups[position].cast(field.type))
    return groups
