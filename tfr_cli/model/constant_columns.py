"""One value as a column, to fill nulls with or to repeat for every row."""

from __future__ import annotations

import struct
from decimal import Decimal

from tfr_cli.model.leaves import unscaled
from tfr_cli.model.moments import stored
from tfr_cli.model.scalars import Misfit, to_bytes, to_float32_range
from tfr_cli.model.types import is_moment
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.kernels import null_column
from tfr_cli.native.example.writer import changes_in_float32

_NUMBERS = {
    "boolean": (bool, "<?"),
    "int": (int, "<i"),
    "long": (int, "<q"),
    "float": (float, "<f"),
    "double": (float, "<d"),
}


def constant_column(value: Row, type_: ColumnType) -> Column | None:
    """A scalar, or a list of one. None unless the type holds it as it is."""
    if value is None:
        return null_column(type_, 1)
    if type_.kind == "array":
        if not isinstance(value, list) or len(value) != 1:
            return None
        item = constant_column(value[0], type_.children[0])
        return item and Column(type_, 1, offsets=_offsets(1), children=(item,))
    try:
        data = _stored_bytes(value, type_)
    except (Misfit, struct.error):
        return None
    if data is None:
        return None
    has_offsets = type_.kind in ("string", "bytes", "enum")
    return Column(type_, 1, offsets=_offsets(len(data)) if has_offsets else None, values=data)


def _offsets(length: int) -> bytes:
    return struct.pack("<ii", 0, length)


def _stored_bytes(value: Row, type_: ColumnType) -> bytes | None:
    kind = type_.kind
    if kind in _NUMBERS:
        class_, layout = _NUMBERS[kind]
        if type(value) is not class_:
            return None
        is_lossy = kind == "float" and changes_in_float32(to_float32_range(value))
        return None if is_lossy else struct.pack(layout, value)
    if kind in ("string", "bytes") or (kind == "enum" and value in type_.names):
        return to_bytes(value)
    if is_moment(kind):
        return struct.pack("<i" if kind in ("date", "time-millis") else "<q", stored(value, kind))
    if kind == "decimal" and isinstance(value, Decimal):
        schema = {"type": "bytes", "logicalType": kind, "precision": type_.size}
        return unscaled(value, schema | {"scale": type_.scale}).to_bytes(16, "little", signed=True)
    return None
