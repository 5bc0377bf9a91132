"""How the type of a table is laid out in columns, and what a column's values are as rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, TypeVar
from uuid import UUID

from tfr_cli.model.branches import in_branch, look_alikes
from tfr_cli.model.moments import loader
from tfr_cli.model.schema import Annotated, Array, DecimalType, Enum, Fixed, Map, Record, Schema
from tfr_cli.model.types import (
    branches,
    columns_of,
    is_nullable,
    kind_of,
    of_kind,
    optional,
    record_of,
    union,
    wide_integer,
)
from tfr_cli.model.unions import members_of
from tfr_cli.model.values import Row
from tfr_cli.native import CORE
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.kernels import column_values

_Result = TypeVar("_Result")
_ONLY_IN_ROWS = ("recursive", "duration", "big-decimal")
_MAY_BE_FIXED = ("uuid", "decimal", "integer")
_MOST_DIGITS = 38  # Of a decimal in 128 bits.
_REMEMBERED = 64
use_columns = CORE is not None  # Tests turn it off, to learn what the rows would give.


class UseRows(Exception):
    """Columns cannot give just what the rows would, so the rows must take this batch."""


def or_use_rows(result: _Result | None) -> _Result:
    if result is None:
        raise UseRows
    return result


def column_type(schema: Schema) -> ColumnType | None:
    """The layout of a table type. None without the core, and for what only rows can hold:
    recursion, a duration, or a decimal of more than 38 digits."""
    return _remembered_layout(schema) if use_columns else None


@lru_cache(_REMEMBERED)
def _remembered_layout(schema: Schema) -> ColumnType | None:
    return _layout(schema)


def _layout(schema: Schema) -> ColumnType | None:
    choices = branches(schema) or ["null"]
    if len(choices) > 1:
        return _union(schema)
    kind, nullable = kind_of(choices[0]), is_nullable(schema)
    match branch := choices[0]:
        case Fixed():
            return ColumnType(kind, nullable, branch.size)
        case Enum():
            return ColumnType(kind, nullable, names=branch.symbols)
        case Record():
            return _nested(kind, nullable, columns_of(branch))
        case Array():
            items = _layout(branch.items)
            return items and ColumnType(kind, nullable, children=(items,))
        case Map():
            entries = _nested("record", False, {"key": "string", "value": branch.items})
            return entries and ColumnType(kind, nullable, children=(entries,))
        case DecimalType():
            fits = 0 <= branch.scale <= branch.precision <= _MOST_DIGITS
            return ColumnType(kind, nullable, branch.precision, branch.scale) if fits else None
    return None if kind in (*_ONLY_IN_ROWS, "union") else ColumnType(kind, nullable)


def _union(schema: Schema) -> ColumnType | None:
    members = members_of(schema)
    if any(kind_of(member.type) == "union" for member in members):
        return None
    type_ = _nested("union", is_nullable(schema), {m.name: optional(m.type) for m in members})
    return type_ and type_._replace(shown=tuple(member.is_shown for member in members))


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
    branch: Schema
    if kind == "union":
        return union(map(_member, children, type_.names), type_.nullable)
    if kind == "record":
        fields = zip(type_.names, children, strict=True)
        columns = {n: _schema(child, f"{name}_{at}") for at, (n, child) in enumerate(fields)}
        branch = record_of(columns, name)
    elif kind == "array":
        branch = Array(_schema(children[0], name))
    elif kind == "map":
        branch = Map(_schema(children[0].children[1], name))
    elif kind == "enum":
        branch = Enum(name, type_.names)
    elif kind == "fixed":
        branch = Fixed(name, type_.size)
    elif kind == "integer":
        branch = wide_integer(type_.size)
    elif kind == "decimal":
        branch = DecimalType(type_.size, type_.scale)
    else:
        branch = of_kind(kind)
    return optional(branch) if type_.nullable else branch


def _member(type_: ColumnType, name: str) -> Schema:
    """A branch of a union. A UUID or a decimal that has a name of its own is stored in a fixed."""
    schema = _schema(type_._replace(nullable=False), name)
    is_named = name not in ("string", "bytes", type_.kind)
    if isinstance(schema, Annotated | DecimalType) and is_named and type_.kind in _MAY_BE_FIXED:
        return schema.replace(storage=Fixed(name, 16))
    return schema


def kinds_in(type_: ColumnType) -> set[str]:
    return {type_.kind}.union(*map(kinds_in, type_.children))


def values_of(column: Column, exact: bool = False) -> list[Row]:
    """A column's values as an Avro file of its type would give them; a table's are its rows."""
    marked: dict[int, Sequence[bool]] = {}

    def convert(type_: ColumnType, stored: Any) -> Any:
        if type_.kind != "union":
            return _logical_value(type_, stored)
        if id(type_) not in marked:
            kinds = [child.kind for child in type_.children]
            marked[id(type_)] = type_.shown if exact else look_alikes(kinds)
        at, value = stored
        is_marked = marked[id(type_)][at]
        return in_branch(value, type_.names[at], type_.shown[at]) if is_marked else value

    return column_values(column, exact, convert)


def _logical_value(type_: ColumnType, stored: Any) -> Row:
    if type_.kind == "uuid":
        return UUID(stored)
    if type_.kind in ("decimal", "integer"):
        unscaled = int.from_bytes(stored, "little", signed=True)
        return unscaled if type_.kind == "integer" else Decimal(f"{unscaled}E{-type_.scale}")
    return _loader(type_.kind)(stored)


_loader: Callable[[str], Callable[[int], Row]] = cache(loader)
