"""Making columns exactly of a type, where `conform` would do so to their rows without a word."""

from __future__ import annotations

from typing import Any

from tfr_cli.model.column_types import column_type
from tfr_cli.model.types import branches, is_sequence
from tfr_cli.model.values import Schema
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.kernels import null_column, widen_column

# The kinds whose bytes are also those of another.
_STORED_AS = {
    "string": ("enum", "uuid"),
    "bytes": ("string", "enum", "uuid", "fixed"),
}


def conformed(table: Column, schema: Schema, ignore_others: bool = False) -> Column | None:
    """`table` with the type `schema`, or None if only the rows can tell what that is.

    With `ignore_others`, its columns that `schema` lacks are left out.
    """
    type_ = column_type(schema)
    if type_ is None or type_.kind != "record":
        return None
    if table.type == type_:
        return table
    if is_sequence(schema) and "feature_lists" not in table.type.names:
        return None
    if ignore_others:
        fields = table.fields
        table = table.with_fields({name: fields[name] for name in type_.names if name in fields})
    return _conformed(table, type_, schema, 0)


def _conformed(column: Column, type_: ColumnType, schema: Schema, absent: int) -> Column | None:
    """`absent` values are null only because the record around them is."""
    if column.type == type_:
        return column
    nulls, kind = column.null_count, type_.kind
    if nulls > absent and not type_.nullable:
        return None
    if nulls == column.length:
        return null_column(type_, column.length)
    own = column.type._replace(nullable=type_.nullable)
    if own == type_ or own.kind in _STORED_AS.get(kind, ()):
        return column._replace(type=type_)
    if own.kind != kind or not type_.children:
        return widen_column(column, type_)
    (branch,) = branches(schema)
    if kind == "record":
        return _record(column, type_, branch)
    if kind == "map":
        fields = [{"name": "key", "type": "string"}, {"name": "value", "type": branch["values"]}]
        items = _record(column.children[0], type_.children[0], {"fields": fields})
    else:
        items = _conformed(column.children[0], type_.children[0], branch["items"], 0)
    return items and column._replace(type=type_, children=(items,))


def _record(column: Column, type_: ColumnType, schema: dict[str, Any]) -> Column | None:
    given, absent, children = column.fields, column.null_count, []
    for field, field_type in zip(schema["fields"], type_.children, strict=True):
        child = given.pop(field["name"], None)
        if child is None and field.get("default") is None:
            child = Column(ColumnType("null", True), column.length)
        if child is None or not (child := _conformed(child, field_type, field["type"], absent)):
            return None
        children.append(child)
    if any(other.null_count < other.length for other in given.values()):
        return None
    return column._replace(type=type_, children=tuple(children))


def has_defaults(schema: Schema) -> bool:
    """Whether a missing field, at any depth, would become something other than null."""
    for branch in branches(schema):
        parts = branch if isinstance(branch, dict) else {}
        fields = parts.get("fields", ())
        if any(field.get("default") is not None for field in fields):
            return True
        inner = [parts[key] for key in ("items", "values") if key in parts]
        if any(map(has_defaults, [*inner, *(field["type"] for field in fields)])):
            return True
    return False
