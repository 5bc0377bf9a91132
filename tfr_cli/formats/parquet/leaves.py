"""The fields of an Arrow schema that are Parquet's own columns."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa
import pyarrow.parquet as pq

from tfr_cli.formats.arrow.arrow_types import Arrow


def leaves_of(file: Arrow) -> list[Arrow]:
    """A file's columns. `file.schema` would keep its footer in a cycle, long after the reading."""
    return list(pq.ParquetSchema(file.metadata))


def with_leaves(schema: Arrow, change: Callable[[Arrow], Arrow]) -> Arrow:
    """`schema` with `change` made to each field that has no parts, in Parquet's order."""

    def visit(field: Arrow) -> Arrow:
        type_ = getattr(field.type, "storage_type", field.type)
        if not type_.num_fields:
            return change(field)
        is_map = pa.types.is_map(type_)
        old = (
            list(type_.field(0).type) if is_map else list(map(type_.field, range(type_.num_fields)))
        )
        new = list(map(visit, old))
        if all(one is other for one, other in zip(old, new, strict=True)):
            return field
        if pa.types.is_struct(type_):
            return field.with_type(pa.struct(new))
        return field.with_type(pa.map_(*new) if is_map else pa.list_(*new))

    return pa.schema(map(visit, schema), schema.metadata)
