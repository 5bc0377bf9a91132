"""Making rows exactly of a type, or saying which field does not fit."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from tfr_cli.errors import near_miss
from tfr_cli.model import scalars
from tfr_cli.model.features import check_kind
from tfr_cli.model.moments import stored
from tfr_cli.model.scalars import Changes, Convert, Misfit, not_a, shown
from tfr_cli.model.types import (
    branches,
    described,
    is_moment,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row, Schema

_FEATURE_KINDS = {"long": Int64List, "float": FloatList, "string": BytesList, "bytes": BytesList}
_OWN_KINDS = {bool: "boolean", int: "long", float: "double", str: "string", list: "array"}
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


def conformer(schema: Schema, changes: Changes, given: bool = False) -> Convert:
    """The function that types a row. A schema that a user has `given` also takes quoted
    integers, a list of one for a bare value, and features of another kind that fit."""
    convert = _Compiler(changes, given).compile(schema, "")
    if not is_sequence(schema):
        return convert
    return lambda row: convert(row if is_sequence_row(row) else {"context": row})


class _Compiler:
    def __init__(self, changes: Changes, given: bool) -> None:
        self._changes, self._given = changes, given
        self._records: dict[str, Convert] = {}

    def compile(self, schema: Schema, path: str) -> Convert:
        choices = branches(schema)
        nullable, given = is_nullable(schema), self._given
        takes_list = any(kind_of(choice) == "array" for choice in choices)
        convert = self._branch(choices[0], path) if len(choices) == 1 else self._any(choices, path)

        def conform(value: Row) -> Row:
            if given and not takes_list and isinstance(value, list) and len(value) < 2:
                value = value[0] if value else None
            if value is not None:
                return convert(value)
            if not nullable:
                raise Misfit("is null or missing", "Give it a value with --fill-null.")
            return None

        return conform

    def _any(self, choices: list[Schema], path: str) -> Convert:
        converts = [(kind_of(choice), self._branch(choice, path)) for choice in choices]

        def conform(value: Row) -> Row:
            own = _OWN_KINDS.get(type(value))
            for _, convert in sorted(converts, key=lambda pair: pair[0] != own):
                try:
                    return convert(value)
                except Misfit:
                    pass
            raise not_a(described(choices), value)

        return conform

    def _branch(self, schema: Any, path: str) -> Convert:
        kind = kind_of(schema)
        if kind == "record":
            self._records[schema["name"]] = self._record(schema, path)
            return self._records[schema["name"]]
        if kind == "recursive":
            return lambda value: self._records[schema](value)
        if kind == "array":
            return self._array(schema["items"], path)
        if kind == "map":
            return self._map(self.compile(schema["values"], path))
        if kind == "float":
            narrow = self._changes.narrow
            return self._unquoting(lambda value: narrow(path, scalars.to_float32_range(value)))
        if kind in ("int", "long", "integer", "double"):
            return self._unquoting(_SCALARS[kind])
        if kind == "boolean" and self._given:
            return lambda value: _boolean(bool(value) if value in (0, 1) else value)
        if kind in _SCALARS:
            return _SCALARS[kind]
        return lambda value: _detailed(value, kind, schema)

    def _unquoting(self, convert: Convert) -> Convert:
        return (lambda value: convert(scalars.unquoted(value))) if self._given else convert

    def _record(self, schema: dict[str, Any], path: str) -> Convert:
        names = dict.fromkeys(field["name"] for field in schema["fields"]).keys()
        fields = [
            (
                name,
                self._ready_class(f["type"]),
                self.compile(f["type"], _below(path, name)),
                _default(f),
            )
            for name, f in zip(names, schema["fields"], strict=True)
        ]

        def conform(value: Row) -> Row:
            if not isinstance(value, dict):
                raise not_a("an object", value)
            if not value.keys() <= names:
                _refuse_extra(value, list(names))
            result = {}
            try:
                for name, ready, convert, default in fields:
                    item = value.get(name, default)
                    result[name] = item if type(item) is ready else convert(item)
            except Misfit as misfit:
                raise misfit.within(name) from None
            return result

        return conform

    def _ready_class(self, schema: Schema) -> type | None:
        """The class whose values need no work. Writers check and take UTF-8 bytes as strings."""
        match branches(schema):
            case [{"type": "array", "items": str() as items}] if not self._given:
                return _FEATURE_KINDS.get(items)
            case [str() as kind]:
                return {"boolean": bool, "double": float, "string": str, "bytes": bytes}.get(kind)
        return None

    def _array(self, items: Schema, path: str) -> Convert:
        convert = self.compile(items, path)
        kind = None if self._given else _FEATURE_KINDS.get(kind_of(items))

        def conform(value: Row) -> Row:
            if not isinstance(value, list):
                return [convert(value)]
            if kind and type(value) is not kind and type(value) is not list:
                check_kind(path, value, kind, self._changes)
            return list(map(convert, value))

        return conform

    def _map(self, convert: Convert) -> Convert:
        def conform(value: Row) -> Row:
            if not isinstance(value, dict):
                raise not_a("an object", value)
            return {key: convert(item) for key, item in value.items()}

        return conform


def _below(path: str, name: str) -> str:
    return f"{path}/{name}" if path else name


def _default(field: dict[str, Any]) -> Row:
    default = field.get("default")
    first: Any = next(iter(branches(field["type"])), "null")
    storage = first["type"] if isinstance(first, dict) else first
    if not isinstance(default, str) or storage not in ("bytes", "fixed"):
        return default
    data = default.encode("latin-1")
    if kind_of(first) == "decimal":
        return Decimal(f"{int.from_bytes(data, signed=True)}e-{first.get('scale', 0)}")
    return data


def _refuse_extra(value: dict[str, Row], names: list[str]) -> None:
    for name, item in value.items():
        if name not in names and item is not None:
            meant = near_miss(name, names)
            hint = f"If it is '{meant}', use --rename." if meant else "Add it, or use --drop."
            raise Misfit("is not in the schema", hint, name)


def _boolean(value: Row) -> bool:
    if not isinstance(value, bool):
        raise not_a("true or false", value)
    return value


def _int32(value: Row) -> int:
    if not -(2**31) <= (number := scalars.to_integer(value)) < 2**31:
        raise Misfit(f"has {shown(number)}, which does not fit int32")
    return number


def _double(value: Row) -> float:
    number = float(scalars.to_number(value))
    if isinstance(value, int) and number != value and Decimal(repr(number)) != value:
        raise Misfit(f"has {shown(value)}, which a float cannot hold exactly")
    return number


def _string(value: Row) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        raise not_a("text", value)
    try:
        return scalars.spelled(value).decode()
    except UnicodeDecodeError:
        raise not_a("UTF-8 text", value) from None


def to_decimal(value: Row) -> Decimal:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    if isinstance(text, bool | dict | list) or not _DECIMAL.fullmatch(str(text)):
        raise not_a("a decimal", value)
    return Decimal(str(text))


def _uuid(value: Row) -> UUID:
    try:
        return value if isinstance(value, UUID) else UUID(_string(value))
    except ValueError:
        raise not_a("a UUID", value) from None


_SCALARS: dict[str, Convert] = {
    "boolean": _boolean,
    "int": _int32,
    "long": scalars.to_int64,
    "integer": scalars.to_integer,
    "double": _double,
    "string": _string,
    "bytes": scalars.to_bytes,
    "big-decimal": to_decimal,
    "uuid": _uuid,
    "duration": lambda value: value,
}


def _detailed(value: Row, kind: str, schema: dict[str, Any]) -> Row:
    """A value of a type that has a unit, a size, symbols or a scale."""
    if is_moment(kind):
        value = _string(value) if isinstance(value, bytes) else value
        stored(value, kind)
        return value
    if kind == "enum":
        if (symbol := _string(value)) not in schema["symbols"]:
            raise not_a(f"one of {', '.join(schema['symbols'][:10])}", value)
        return symbol
    if kind == "fixed":
        if len(data := scalars.to_bytes(value)) != schema["size"]:
            raise not_a(f"{schema['size']} bytes long", value)
        return data
    number, scale = to_decimal(value), schema.get("scale", 0)
    fraction = format(number, "f").partition(".")[2].rstrip("0")
    if len(fraction) > scale or (number and number.adjusted() >= schema["precision"] - scale):
        raise Misfit(f"has {shown(value)}, which does not fit {described(schema)}")
    return number
