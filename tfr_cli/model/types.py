"""Reading and building the types of tables: expanded Avro schemas, in which any name is legal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, TypeGuard

from tfr_cli.limits import Limits
from tfr_cli.model.avro_schema.documents import expanded
from tfr_cli.model.avro_schema.graph import ORIGINAL_NAME, PRIMITIVES, WIDE_INTEGER
from tfr_cli.model.values import Row, Schema

PAYLOAD = "tfr.payload"  # Marks a record whose one field is a TFRecord's payload.
PAYLOAD_FIELD = "payload"
INTEGERS = frozenset({"int", "long", "integer"})
FRACTIONS = frozenset({"float", "double", "decimal", "big-decimal"})
NUMBERS = INTEGERS | FRACTIONS
SEQUENCE_PARTS = ("context", "feature_lists")
DURATION_UNIT = "tfr.unit"  # Marks a long that counts one of UNITS, as Arrow's duration does.
FORMER_NAME = "\0name"  # Of a field that --rename changed. It is never written.
UNITS: tuple[Any, ...] = ("s", "ms", "us", "ns")
_INSIDE = {"array": "items", "map": "values"}
_WIDER = [
    *[("int", "long"), ("int", "double"), ("float", "double"), ("string", "bytes")],
    ("time-millis", "time-micros"),
    *[
        (f"{zone}timestamp-{coarse}", f"{zone}timestamp-{fine}")
        for zone in ("", "local-")
        for coarse, fine in combinations(("millis", "micros", "nanos"), 2)
    ],
]


def kind_of(schema: Schema) -> str:
    """The logical type if there is one, else Avro's own; or union, integer or recursive."""
    if isinstance(schema, list):
        return "union"
    if isinstance(schema, str):
        return schema if schema in PRIMITIVES else "recursive"
    kind = str(schema.get("logicalType", schema["type"]))
    is_whole = kind == "decimal" and WIDE_INTEGER in schema and not schema.get("scale")
    return "integer" if is_whole else kind


def is_moment(kind: str) -> bool:
    return kind == "date" or "time" in kind


def branches(schema: Schema) -> list[Any]:
    """The types that a value may have, null aside: a name or a dict each, as `kind_of` tells."""
    choices = schema if isinstance(schema, list) else [schema]
    return [choice for choice in choices if kind_of(choice) != "null"]


def is_nullable(schema: Schema) -> bool:
    choices = schema if isinstance(schema, list) else [schema]
    return any(kind_of(choice) == "null" for choice in choices)


def union(choices: list[Schema], nullable: bool = False) -> Schema:
    choices = ["null", *choices] if nullable or not choices else choices
    return choices[0] if len(choices) == 1 else choices


def optional(schema: Schema) -> Schema:
    return schema if is_nullable(schema) else union(branches(schema), nullable=True)


def required(schema: Schema) -> Schema:
    return union(branches(schema))


def array_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def wide_integer(digits: int) -> Schema:
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": 0}
    return {**decimal, WIDE_INTEGER: True}


def record_of(columns: dict[str, Schema], name: str = "Row") -> dict[str, Any]:
    return with_columns({"type": "record", "name": name, "fields": []}, columns)


def columns_of(schema: Schema) -> dict[str, Schema]:
    """A record's fields, with their types. Any other type has none."""
    records = [branch for branch in branches(schema) if kind_of(branch) == "record"]
    return {field["name"]: field["type"] for record in records for field in record["fields"]}


def with_columns(record: Any, columns: dict[str, Schema]) -> dict[str, Any]:
    """`record` with these fields. They keep their attributes, and a default while it applies."""
    old = {field["name"]: field for field in record["fields"]}
    fields = [_with_type(old.get(name, {"name": name}), type_) for name, type_ in columns.items()]
    return {**record, "fields": fields}


def _with_type(field: dict[str, Any], type_: Schema) -> dict[str, Any]:
    if field.get("type") == type_:
        return field
    kept = {key: value for key, value in field.items() if key != "default"}
    starts_null = type_ == "null" or (isinstance(type_, list) and type_[:1] == ["null"])
    return kept | {"type": type_} | ({"default": None} if starts_null else {})


def places_in(schema: Schema, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """The branches of a type and of every type inside it, each with its field's name."""
    yield path, branches(schema)
    for branch in branches(schema):
        if key := _INSIDE.get(kind_of(branch)):
            yield from places_in(branch[key], path)
        for name, child in columns_of(branch).items():
            yield from places_in(child, f"{path}/{name}" if path else name)


def is_sequence_row(row: Row) -> TypeGuard[dict[str, Any]]:
    """Whether `row` has the JSON form of a SequenceExample."""
    if not isinstance(row, dict) or "feature_lists" not in row:
        return False
    parts = all(part is None or isinstance(part, dict) for part in row.values())
    return parts and row.keys() <= set(SEQUENCE_PARTS) and any(v is not None for v in row.values())


def is_sequence(schema: Schema) -> bool:
    columns = columns_of(schema)
    if "feature_lists" not in columns or not columns.keys() <= set(SEQUENCE_PARTS):
        return False
    kinds = {kind_of(branch) for part in columns.values() for branch in branches(part)}
    return bool(kinds) and kinds <= {"record", "map"}


def holds_payloads(schema: Schema | None) -> bool:
    if not isinstance(schema, dict) or PAYLOAD not in schema:
        return False
    return list(columns_of(schema)) == [PAYLOAD_FIELD]


def table_type(avro_schema: Schema, limits: Limits) -> Schema:
    """The type of the rows that are read with `avro_schema`: fields have their original names."""
    fields = 0
    records: dict[str, Schema] = {}

    def visit(schema: Schema, enclosing: tuple[str, ...]) -> Schema:
        nonlocal fields
        if isinstance(schema, list):
            return [visit(branch, enclosing) for branch in schema]
        if isinstance(schema, str):  # A name stays only inside the record that it names.
            stays = schema in PRIMITIVES or schema in enclosing
            return schema if stays else visit(records[schema], enclosing)
        if schema["type"] != "record":
            key = _INSIDE.get(schema["type"])
            return schema | {key: visit(schema[key], enclosing)} if key else schema
        records[schema["name"]] = schema
        fields += len(schema["fields"])
        if fields > limits.features:
            raise limits.exceeded("features", "the number of fields in the schema")
        inside = (*enclosing, schema["name"])
        return schema | {"fields": [restored(field, inside) for field in schema["fields"]]}

    def restored(field: dict[str, Any], enclosing: tuple[str, ...]) -> dict[str, Any]:
        rest = {key: value for key, value in field.items() if key != ORIGINAL_NAME}
        name = field.get(ORIGINAL_NAME, field["name"])
        return rest | {"name": name, "type": visit(field["type"], enclosing)}

    return visit(expanded(avro_schema), ())


def unrolled(record: dict[str, Any], definition: Schema | None = None) -> dict[str, Any]:
    """`record` with a definition in place of its name, so that its top level alone can change."""

    def visit(schema: Schema) -> Schema:
        if isinstance(schema, list):
            return list(map(visit, schema))
        if isinstance(schema, str):
            is_own = schema == record.get("name") and schema not in PRIMITIVES
            return (definition or record) if is_own else schema
        if key := _INSIDE.get(schema["type"]):
            return schema | {key: visit(schema[key])}
        is_other = schema["type"] == "record" and schema["name"] != record.get("name")
        return with_visited_fields(schema) if is_other else schema

    def with_visited_fields(schema: dict[str, Any]) -> dict[str, Any]:
        return schema | {"fields": [f | {"type": visit(f["type"])} for f in schema["fields"]]}

    return with_visited_fields(record)


def merged(schemas: Iterable[Schema]) -> Schema:
    """A type that holds every value of all these. Records merge by their fields' names."""
    schemas = list(schemas)
    if schemas and schemas.count(schemas[0]) == len(schemas):
        return schemas[0]
    found: dict[str, Any] = {}
    nullable = False
    for schema in schemas:
        nullable |= is_nullable(schema)
        for branch in branches(schema):
            kind = kind_of(branch)
            found[kind] = _merged_alike(found[kind], branch) if kind in found else branch
    for narrow, wide in _WIDER:
        if wide in found:
            found.pop(narrow, None)
    return union(list(found.values()), nullable)


def _merged_alike(one: dict[str, Any], other: dict[str, Any]) -> Schema:
    if one == other:
        return one
    match kind_of(one):
        case "record":
            ours, theirs = columns_of(one), columns_of(other)
            both = {n: merged([ours.get(n, "null"), theirs.get(n, "null")]) for n in ours | theirs}
            return with_columns(one, both)
        case "array":
            return array_of(merged([one["items"], other["items"]]))
        case "map":
            return {"type": "map", "values": merged([one["values"], other["values"]])}
        case "enum":
            return one | {"symbols": list(dict.fromkeys(one["symbols"] + other["symbols"]))}
        case "long":
            units = {
                side.get(DURATION_UNIT) if isinstance(side, dict) else None for side in (one, other)
            }
            if units <= set(UNITS):
                return {"type": "long", DURATION_UNIT: max(units, key=UNITS.index)}
            return "long"
        case "fixed":
            return one if one["size"] == other["size"] else "bytes"
        case "decimal" | "integer":
            scale = max(side.get("scale", 0) for side in (one, other))
            whole = max(side["precision"] - side.get("scale", 0) for side in (one, other))
            return one | {"type": "bytes", "precision": whole + scale, "scale": scale}
    return one


def described(schema: Schema) -> str:
    """A type in a few words, for messages."""
    return " or ".join(map(_described_branch, branches(schema))) or "null"


def _described_branch(schema: Any) -> str:
    kind = kind_of(schema)
    if kind in ("array", "map"):
        inner = described(schema["items" if kind == "array" else "values"])
        return f"{'list' if kind == 'array' else kind} of {inner}"
    if kind == "decimal":
        return f"decimal({schema['precision']},{schema.get('scale', 0)})"
    return {"long": "int64", "int": "int32", "double": "float64", "float": "float32"}.get(
        kind, kind
    )
