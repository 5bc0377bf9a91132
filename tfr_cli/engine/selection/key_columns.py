"""The values of `split --by` as a column of the bytes that are hashed."""

from __future__ import annotations

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch
from tfr_cli.model.types import array_of, columns_of, is_sequence, record_of
from tfr_cli.model.values import BytesList, Int64List, Schema
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.reshaping import cast_column, unwrap_column

_FEATURE_TYPES: dict[type, Schema] = {Int64List: array_of("long"), BytesList: array_of("bytes")}
# A fraction or a boolean is hashed as something other than its text.
_HASHED_AS_TEXT = ("int", "long", "string", "bytes", "enum", "fixed", "uuid", "date")


def key_column(batch: Batch, name: str) -> Column | None:
    if not (type_ := _key_type(batch, name)):
        return None
    if not (columns := batch.columns(record_of({name: type_}), ignore_others=True)):
        return None
    (column,) = columns.table.children
    keys = unwrap_column(column) if column.type.kind == "array" else column
    if not keys or keys.type.kind not in _HASHED_AS_TEXT:
        return None
    return cast_column(keys, ColumnType("bytes", nullable=True))


def _key_type(batch: Batch, name: str) -> Schema | None:
    """As it is declared, or as the first record has it."""
    if batch.schema is not None:
        return None if is_sequence(batch.schema) else columns_of(batch.schema).get(name)
    first = next(batch.take(range(1)).decode()) if batch.count else None
    if first is None or isinstance(first, Problem) or not isinstance(row := first.rows[0], dict):
        return None
    value = row.get(name)
    return "string" if isinstance(value, str) else _FEATURE_TYPES.get(type(value))
