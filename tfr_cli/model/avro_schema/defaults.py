"""Fields' default values, which a schema spells in Avro's JSON encoding."""

from __future__ import annotations

from tfr_cli.model.avro_schema.graph import Field, ParsedSchema
from tfr_cli.model.avro_schema.json_values import binary_of


def encoded_default(field: Field) -> bytes | None:
    """The default in Avro's binary encoding. None if there is none, or it does not fit."""
    try:
        return binary_of(field.type, field.json["default"], is_default=True)
    except (KeyError, ValueError, RecursionError):
        return None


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
