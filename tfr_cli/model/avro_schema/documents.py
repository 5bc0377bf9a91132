"""Loading, expanding and comparing Avro schemas."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tfr_cli.errors import Place, UsageError
from tfr_cli.model.avro_schema.defaults import invalid_defaults
from tfr_cli.model.avro_schema.graph import (
    NAMED,
    ORIGINAL_NAME,
    Field,
    ParsedSchema,
    SchemaError,
    Type,
    below,
    where,
)
from tfr_cli.model.values import Schema

_DIFFERENCES_SHOWN = 3
# Holds a `logicalType` that is unknown or invalid, until the schema is written again.
UNREAD_LOGICAL_TYPE = "\0logicalType"


def load_avsc(text: bytes, path: str) -> Schema:
    """The schema in an `.avsc` file. Names that Avro forbids pass, since writing mends them."""
    import json

    try:
        schema: Schema = json.loads(text)
        parsed = ParsedSchema(schema)
        mistakes = parsed.flaws + invalid_defaults(parsed)
    except SchemaError as error:
        mistakes = [str(error)]
    except ValueError as error:
        mistakes = [f"it is not JSON ({error})"]
    except RecursionError:
        mistakes = ["it is nested too deeply"]
    if mistakes:
        raise UsageError(
            f"not a valid Avro schema: {mistakes[0]}",
            "Correct the schema. `tfr schema --as avro` prints one for existing data.",
            Place(path),
        )
    return schema


def expanded(schema: Schema) -> Schema:
    """`schema` with each reference replaced by its definition, for walking.

    A reference from inside the type that it names stays, as the full name. Names are full, a
    plain primitive is a string, and a `logicalType` that is left is known and valid.
    """
    return _expand(ParsedSchema(schema).root, {})


def _expand(type_: Type, done: dict[Type, Schema]) -> Schema:
    if type_ in done:
        return done[type_]
    if type_.kind == "union":
        return [_expand(branch, done) for branch in type_.children]
    json = {**type_.json, "type": type_.kind}
    if "logicalType" in json and not type_.logical:
        json[UNREAD_LOGICAL_TYPE] = json.pop("logicalType")
    if type_.kind in NAMED:
        json.pop("namespace", None)
        json["name"] = done[type_] = type_.name
        if type_.json.get("namespace") == "":  # Or it would take that of the type around it.
            json["namespace"] = ""
    if type_.kind == "record":
        json["fields"] = [_expand_field(field, done) for field in type_.fields]
    elif type_.children:
        json["items" if type_.kind == "array" else "values"] = _expand(type_.children[0], done)
    done[type_] = json if len(json) > 1 else type_.kind
    return done[type_]


def _expand_field(field: Field, done: dict[Type, Schema]) -> dict[str, Any]:
    json = field.json | {"type": _expand(field.type, done)}
    if field.label == field.name:
        json.pop(ORIGINAL_NAME, None)
    return json


def same_schema(first: Schema, second: Schema) -> bool:
    """Whether the same bytes mean the same rows. Docs, defaults and aliases do not count."""
    return first == second or not schema_difference(first, second)


def schema_difference(first: Schema, second: Schema) -> str:
    """A short account of how two schemas differ; empty if they are the same."""
    differences = _compare(ParsedSchema(first).root, ParsedSchema(second).root, "", set())
    shown = list(islice(differences, _DIFFERENCES_SHOWN))
    more = sum(1 for _ in differences)
    return "; ".join([*shown, f"and {more} more"] if more else shown)


def _compare(one: Type, other: Type, path: str, seen: set[tuple[Type, Type]]) -> Iterator[str]:
    if (one, other) in seen:
        return
    seen.add((one, other))
    if str(one) != str(other):
        yield f"{where(path)} is {one} in the first and {other} in the second"
        if not one.kind == other.kind == "record":
            return
    if one.symbols != other.symbols:
        yield f"{where(path)} has the symbols {one.symbols} and then {other.symbols}"
    if _own_attributes(one) != _own_attributes(other):
        yield f"{where(path)} is marked {_own_attributes(one)} and then {_own_attributes(other)}"
    if one.kind == "record":
        yield from _compare_fields(one, other, path, seen)
    else:
        for child, other_child in zip(one.children, other.children, strict=False):
            yield from _compare(child, other_child, path, seen)


def _compare_fields(
    one: Type, other: Type, path: str, seen: set[tuple[Type, Type]]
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


def _own_attributes(type_: Type) -> dict[str, Any]:
    """What tfr has noted in a schema about the rows' origin."""
    return {key: value for key, value in type_.json.items() if key.startswith("tfr.")}
