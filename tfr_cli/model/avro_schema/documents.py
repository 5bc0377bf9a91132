"""Avro's schemas as JSON: loading them, turning them into types and back, and comparing them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, cast

from tfr_cli.errors import Place, UsageError
from tfr_cli.model.avro_schema.graph import (
    ORIGINAL_NAME,
    AvroField,
    AvroType,
    ParsedSchema,
    below,
    where,
)
from tfr_cli.model.schema import (
    Annotated,
    Array,
    AvroJson,
    DecimalType,
    Enum,
    Field,
    Fixed,
    Map,
    Primitive,
    Record,
    Recursive,
    Schema,
    Union,
)
from tfr_cli.storage.paths import read_local

_DIFFERENCES_SHOWN = 3
# The keys of each kind's JSON that are parts of its type. The others are its attributes.
_PARTS = {
    "record": ("name", "fields"),
    "enum": ("name", "symbols"),
    "fixed": ("name", "size"),
    "array": ("items",),
    "map": ("values",),
    "decimal": ("precision", "scale"),
}
# Holds a `logicalType` that is unknown or invalid, until the schema is written again.
UNREAD_LOGICAL_TYPE = "\0logicalType"


def read_avsc(path: str, schema_path: Sequence[str] = ()) -> Schema:
    """The schema in a local `.avsc` file. See `load_avsc`."""
    return load_avsc(read_local(path), path, schema_path)


def load_avsc(text: bytes, path: str, schema_path: Sequence[str] = ()) -> Schema:
    """The schema in an `.avsc` file. Names that Avro forbids pass, since writing mends them."""
    return from_parsed(parse_avsc(text, path, schema_path))


def parse_avsc(text: bytes, path: str, schema_path: Sequence[str] = ()) -> ParsedSchema:
    """A type that it only names comes from the files beside it, or under `schema_path`."""
    from tfr_cli.model.avro_schema.lint import lint

    parsed, faults = lint(text, path, schema_path)
    if mistakes := [fault for fault in faults if fault.stops_tfr]:
        more = f" `tfr validate` lists all {len(mistakes):,} mistakes." if mistakes[1:] else ""
        message = f"not a valid Avro schema: {mistakes[0].message}"
        raise UsageError(message, mistakes[0].hint + more, Place(path))
    assert parsed
    return parsed


def from_avro(document: AvroJson) -> Schema:
    """Raises SchemaError. See `from_parsed`."""
    return from_parsed(ParsedSchema(document))


def from_parsed(parsed: ParsedSchema) -> Schema:
    """The type of the rows. Names are full, and fields have the names that they had in rows.

    A type that is named twice is one object in both places: walk it only after `table_type`.
    """
    schema = _type_of(parsed.root, {})
    return schema if isinstance(schema, str) else schema.read_from(parsed.document)


def _type_of(type_: AvroType, done: dict[AvroType, Schema]) -> Schema:
    if type_ in done:
        return done[type_]
    if type_.kind == "record":
        done[type_] = Recursive(type_.name)
    inner = [_type_of(child, done) for child in type_.children]
    done[type_] = _with_parts(type_, inner)
    return done[type_]


def _with_parts(type_: AvroType, inner: list[Schema]) -> Schema:
    name, kind = type_.name, type_.kind
    parts = {"type", *_PARTS.get(kind, ()), *_PARTS.get(type_.logical, ())}
    rest = {key: value for key, value in type_.json.items() if key not in parts}
    if "logicalType" in rest:
        logical = rest.pop("logicalType")
        rest |= {} if type_.logical else {UNREAD_LOGICAL_TYPE: logical}
    if name and rest.get("namespace") != "":  # Without that it would take the one around it.
        rest.pop("namespace", None)
    match kind:
        case "union":
            return Union(tuple(inner))
        case "record":
            return Record(name, tuple(map(_field_of, type_.fields, inner)), rest)
        case "enum":
            return Enum(name, tuple(type_.symbols), rest)
        case "array" | "map":
            return (Array if kind == "array" else Map)(inner[0], rest)
        case "fixed" if not type_.logical:
            return Fixed(name, type_.size, rest)
    storage = Fixed(name, type_.size) if kind == "fixed" else cast(Primitive, kind)
    if type_.logical == "decimal":
        return DecimalType(type_.precision, type_.scale, storage, rest)
    return Annotated(storage, type_.logical, rest) if type_.logical or rest else storage


def _field_of(field: AvroField, type_: Schema) -> Field:
    rest = {k: v for k, v in field.json.items() if k not in ("name", "type", ORIGINAL_NAME)}
    return Field(field.label, type_, rest)


def to_avro(schema: Schema) -> AvroJson:
    """The JSON that it was read from, or else JSON whose names may yet need `legalised`."""
    if isinstance(schema, str):
        return schema
    if schema.document is not None:
        return schema.document
    match schema:
        case Union():
            return list(map(to_avro, schema.members))
        case Recursive():
            return schema.name
        case Array():
            return {"type": "array", "items": to_avro(schema.items), **schema.attributes}
        case Map():
            return {"type": "map", "values": to_avro(schema.items), **schema.attributes}
        case Record():
            fields = [
                {"name": f.name, "type": to_avro(f.type), **f.attributes} for f in schema.fields
            ]
            return {"type": "record", "name": schema.name, "fields": fields, **schema.attributes}
        case Enum():
            symbols = list(schema.symbols)
            return {"type": "enum", "name": schema.name, "symbols": symbols, **schema.attributes}
        case Fixed():
            return {"type": "fixed", "name": schema.name, "size": schema.size, **schema.attributes}
        case DecimalType():
            digits = {"precision": schema.precision, "scale": schema.scale}
            return {
                **_stored(schema.storage),
                "logicalType": "decimal",
                **digits,
                **schema.attributes,
            }
    assert isinstance(schema, Annotated)
    logical = {"logicalType": schema.logical} if schema.logical else {}
    return {**_stored(schema.storage), **logical, **schema.attributes}


def _stored(storage: Primitive | Fixed) -> dict[str, Any]:
    if isinstance(storage, str):
        return {"type": storage}
    return {"type": "fixed", "name": storage.name, "size": storage.size}


def same_schema(first: Schema, second: Schema) -> bool:
    """Whether the same bytes mean the same rows. Docs, defaults and aliases do not count."""
    return first == second or not schema_difference(first, second)


def schema_difference(first: Schema, second: Schema) -> str:
    """A short account of how two schemas differ; empty if they are the same."""
    one, other = (ParsedSchema(to_avro(schema)).root for schema in (first, second))
    differences = _compare(one, other, "", set())
    shown = list(islice(differences, _DIFFERENCES_SHOWN))
    more = sum(1 for _ in differences)
    return "; ".join([*shown, f"and {more} more"] if more else shown)


def _compare(
    one: AvroType, other: AvroType, path: str, seen: set[tuple[AvroType, AvroType]]
) -> Iterator[str]:
    if (one, other) in seen:
        return
    seen.add((one, other))
    if str(one) != str(other):
        yield f"{where(path)} is {one} in the first and {other} in the second"
        if not one.kind == other.kind == "record":
            return
    if one.symbols != other.symbols:
        yield f"{where(path)} has the symbols {one.symbols} and then {other.symbols}"
    if one.marks != other.marks:
        yield f"{where(path)} is marked {one.marks} and then {other.marks}"
    if one.kind == "record":
        yield from _compare_fields(one, other, path, seen)
    else:
        for child, other_child in zip(one.children, other.children, strict=False):
            yield from _compare(child, other_child, path, seen)


def _compare_fields(
    one: AvroType, other: AvroType, path: str, seen: set[tuple[AvroType, AvroType]]
) -> Iterator[str]:
    ours, theirs = ({field.label: field.type for field in side.fields} for side in (one, other))
    for label, type_ in ours.items():
        if label in theirs:
            yield from _compare(type_, theirs[label], below(path, label), seen)
        else:
            yield f"{where(below(path, label))} is only in the first"
    yield from (f"{where(below(path, n))} is only in the second" for n in theirs if n not in ours)
    if ours.keys() == theirs.keys() and list(ours) != list(theirs):
        yield f"{where(path)} has its fields in another order"
