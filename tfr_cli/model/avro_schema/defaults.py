"""Fields' default values, which a schema spells in Avro's JSON encoding."""

from __future__ import annotations

from struct import pack
from typing import Any

from tfr_cli.model.avro_schema.graph import Field, ParsedSchema, Type
from tfr_cli.model.avro_schema.wire import long_bytes, sized


def encoded_default(field: Field) -> bytes | None:
    """The default in Avro's binary encoding. None if there is none, or it does not fit."""
    return _try(field.type, field.json["default"]) if "default" in field.json else None


def when_absent(field: Field) -> bytes | None:
    """The default; or null where the type has it, since null and missing are the same to us."""
    if (default := encoded_default(field)) is not None:
        return default
    return encoded_default(field._replace(json={"default": None}))


def invalid_defaults(parsed: ParsedSchema) -> list[str]:
    return [
        f"the default of field '{field.name}' is not of its type, {field.type}"
        for record in parsed.types
        for field in record.fields
        if "default" in field.json and encoded_default(field) is None
    ]


def _try(type_: Type, value: Any) -> bytes | None:
    try:
        return _encode(type_, value)
    except (ValueError, OverflowError, RecursionError):
        return None


def _encode(type_: Type, value: Any) -> bytes:
    match type_.kind, value:
        case "union", _:
            for index, branch in enumerate(type_.children):
                if (encoded := _try(branch, value)) is not None:
                    return long_bytes(index) + encoded
        case "null", None:
            return b""
        case kind, bool():
            if kind == "boolean":
                return bytes([value])
        case "int" | "long" as kind, int():
            if (value if value >= 0 else ~value).bit_length() < (32 if kind == "int" else 64):
                return long_bytes(value)
        case "float" | "double" as kind, int() | float() | "NaN" | "Infinity" | "-Infinity":
            return pack("<f" if kind == "float" else "<d", float(value))
        case "string", str():
            return sized(value.encode())
        case "bytes", str():
            return sized(value.encode("latin-1"))
        case "fixed", str() if len(value) == type_.size:
            return value.encode("latin-1")
        case "enum", str():
            return long_bytes(type_.symbols.index(value))
        case "array", list():
            return _run([_encode(type_.children[0], item) for item in value])
        case "map", dict():
            items = type_.children[0]
            return _run([sized(key.encode()) + _encode(items, value[key]) for key in value])
        case "record", dict() if all(f.name in value or "default" in f.json for f in type_.fields):
            return b"".join(
                _encode(field.type, value.get(field.name, field.json.get("default")))
                for field in type_.fields
            )
    raise ValueError("the default is of another type")


def _run(items: list[bytes]) -> bytes:
    return long_bytes(len(items)) + b"".join(items) + b"\0" if items else b"\0"
