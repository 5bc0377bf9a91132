"""How the type of a table is laid out in columns, and what a column's values are as rows."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from tfr_cli.model.moments import loader
from tfr_cli.model.types import (
    array_of,
    branches,
    columns_of,
    is_nullable,
    kind_of,
    optional,
    record_of,
    wide_integer,
)
from tfr_cli.model.values import Row, Schema
from tfr_cli.native import CORE
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.kernels import column_values

_PLAIN = frozenset({"null", "boolean", "int", "long", "float", "double", "bytes", "string"})
# The Avro types that each logical type may annotate.
_LOGICAL = {
    "uuid": ("string", "fixed"),
    "decimal": ("bytes", "fixed"),
    "integer": ("bytes", "fixed"),
    "date": ("int",),
    "time-millis": ("int",),
    "time-micros": ("long",),
    **{
        f"{zone}timestamp-{unit}": ("long",)
        for zone in ("", "local-")
        for unit in ("millis", "micros", "nanos")
    },
}
_MOST_DIGITS = 38  # Of a decimal in 128 bits.
_REMEMBERED = 64
use_columns = CORE is not None  # Tests turn it off, to learn what the rows would give.
_recent: dict[int, tuple[Schema, ColumnType | None]] = {}


def column_type(schema: Schema) -> ColumnType | None:
    """The layout of a table type. None without the core, and for what only rows can hold: a
    union of two types, recursion, a duration, or a decimal of more than 38 digits."""
    if not use_columns or schema is None:
        return None
    # Every batch asks, with the same object. Holding it keeps its id from being used again.
    if not (known := _recent.get(id(schema))):
        if len(_recent) >= _REMEMBERED:
            _recent.clear()
        known = _recent[id(schema)] = schema, _layout(schema)
    return known[1]


def _layout(schema: Schema) -> ColumnType | None:
    choices = branches(schema) or ["null"]
    if len(choices) > 1:
        return None
    (branch,) = choices
    kind, nullable = kind_of(branch), is_nullable(schema)
    if kind in _PLAIN:
        return ColumnType(kind, nullable)
    if kind == "fixed":
        return ColumnType(kind, nullable, branch["size"])
    if kind == "enum":
        return ColumnType(kind, nullable, names=tuple(branch["symbols"]))
    if kind == "record":
        return _nested(kind, nullable, columns_of(branch))
    if kind == "array":
        items = _layout(branch["items"])
        return items and ColumnType(kind, nullable, children=(items,))
    if kind == "map":
        entries = _nested("record", False, {"key": "string", "value": branch["values"]})
        return entries and ColumnType(kind, nullable, children=(entries,))
    if kind not in _LOGICAL or branch["type"] not in _LOGICAL[kind]:
        return None
    if kind in ("decimal", "integer"):
        precision, scale = branch["precision"], branch.get("scale", 0)
        fits = 0 <= scale <= precision <= _MOST_DIGITS
        return ColumnType(kind, nullable, precision, scale) if fits else None
    return ColumnType(kind, nullable)


def _nested(kind: str, nullable: bool, fields: dict[str, Schema]) -> ColumnType | None:
    children = tuple(child for schema in fields.values() if (child := _layout(schema)))
    if len(children) < len(fields):
        return None
    return ColumnType(kind, nullable, names=tuple(fields), children=children)


@lru_cache(_REMEMBERED)
def schema_of(type_: ColumnType) -> Schema:
    """A table type that has this layout."""
    return _schema(type_, "Row")


def _schema(type_: ColumnType, name: str) -> Schema:
    kind, children = type_.kind, type_.children
    branch: Schema = kind
    if kind == "record":
        fields = zip(type_.names, children, strict=True)
        columns = {n: _schema(child, f"{name}_{at}") for at, (n, child) in enumerate(fields)}
        branch = record_of(columns, name)
    elif kind == "array":
        branch = array_of(_schema(children[0], name))
    elif kind == "map":
        branch = {"type": kind, "values": _schema(children[0].children[1], name)}
    elif kind == "enum":
        branch = {"type": kind, "name": name, "symbols": list(type_.names)}
    elif kind == "fixed":
        branch = {"type": kind, "name": name, "size": type_.size}
    elif kind == "integer":
        branch = wide_integer(type_.size)
    elif kind in _LOGICAL:
        digits = {"precision": type_.size, "scale": type_.scale} if kind == "decimal" else {}
        branch = {"type": _LOGICAL[kind][0], "logicalType": kind, **digits}
    return optional(branch) if type_.nullable else branch


def kinds_in(type_: ColumnType) -> set[str]:
    return {type_.kind}.union(*map(kinds_in, type_.children))


def values_of(column: Column, exact: bool = False) -> list[Row]:
    """A column's values as an Avro file of its type would give them; a table's are its rows."""
    return column_values(column, exact, _logical_value)


def _logical_value(type_: ColumnType, stored: Any) -> Row:
    if type_.kind == "uuid":
        return UUID(stored)
    if type_.kind in ("decimal", "integer"):
        unscaled = int.from_bytes(stored, "little", signed=True)
        return unscaled if type_.kind == "integer" else Decimal(f"{unscaled}E{-type_.scale}")
    return _loader(type_.kind)(stored)


_loader: Callable[[str], Callable[[int], Row]] = cache(loader)
