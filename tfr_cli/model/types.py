"""Reading, building and merging the types of `schema.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any, TypeGuard, get_args

from tfr_cli.limits import Limits
from tfr_cli.model.schema import (
    DURATION_UNIT,
    PAYLOAD,
    WIDE_INTEGER,
    Annotated,
    Array,
    Collection,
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
from tfr_cli.model.values import Row

PAYLOAD_FIELD = "payload"
INTEGERS = frozenset({"int", "long", "integer"})
FRACTIONS = frozenset({"float", "double", "decimal", "big-decimal"})
NUMBERS = INTEGERS | FRACTIONS
SEQUENCE_PARTS = ("context", "feature_lists")
UNITS: tuple[Any, ...] = ("s", "ms", "us", "ns")
_PRIMITIVES: dict[str, Primitive] = {name: name for name in get_args(Primitive)}
_STORAGE: dict[str, Primitive] = {"date": "int", "time-millis": "int", "uuid": "string"}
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
    return schema if isinstance(schema, str) else schema.kind


def of_kind(kind: str) -> Schema:
    """A primitive, a moment or a UUID."""
    return _PRIMITIVES.get(kind) or Annotated(_STORAGE.get(kind, "long"), kind)


def storage_of(schema: Schema) -> Schema:
    """Without its logical type."""
    return schema.storage if isinstance(schema, Annotated | DecimalType) else schema


def branch_name(schema: Schema) -> str:
    """What Avro calls it in a union: its full name, or else its storage's kind."""
    storage = storage_of(schema)
    return (
        storage.name if isinstance(storage, Record | Recursive | Enum | Fixed) else kind_of(storage)
    )


def unit_of(schema: Schema) -> str | None:
    """The unit of time that a long counts, if it is marked as a duration."""
    unit = schema.attributes.get(DURATION_UNIT) if isinstance(schema, Annotated) else None
    return unit if unit in UNITS else None


def duration_in(unit: str) -> Schema:
    return Annotated("long", attributes={DURATION_UNIT: unit})


def is_moment(kind: str) -> bool:
    return kind == "date" or "time" in kind


def members(schema: Schema) -> tuple[Schema, ...]:
    """The types that a value may have, null too."""
    return schema.members if isinstance(schema, Union) else (schema,)


def branches(schema: Schema) -> list[Schema]:
    """The same, null aside."""
    return [choice for choice in members(schema) if kind_of(choice) != "null"]


def first_branch(schema: Schema) -> Schema:
    """Null if it has no other."""
    return next(iter(branches(schema)), "null")


def is_nullable(schema: Schema) -> bool:
    return "null" in map(kind_of, members(schema))


def union(choices: Iterable[Schema], nullable: bool = False) -> Schema:
    choices = tuple(choices)
    if nullable or not choices:
        choices = ("null", *choices)
    return choices[0] if len(choices) == 1 else Union(choices)


def optional(schema: Schema) -> Schema:
    return schema if is_nullable(schema) else union(branches(schema), nullable=True)


def required(schema: Schema) -> Schema:
    return union(branches(schema))


def items_of(schema: Schema) -> Schema:
    """The type of a list's items. Any other type stands for itself, as a list of one."""
    return schema.items if isinstance(schema, Array) else schema


def wide_integer(digits: int) -> Schema:
    return DecimalType(digits, attributes={WIDE_INTEGER: True})


def record_of(columns: Mapping[str, Schema], name: str = "Row") -> Record:
    return with_columns(Record(name, ()), columns)


def records_in(schema: Schema) -> list[Record]:
    return [branch for branch in members(schema) if isinstance(branch, Record)]


def fields_of(schema: Schema) -> list[Field]:
    """A record's fields. Any other type has none."""
    return [field for record in records_in(schema) for field in record.fields]


def columns_of(schema: Schema) -> dict[str, Schema]:
    """The same, as their names and types."""
    return {field.name: field.type for field in fields_of(schema)}


def with_columns(schema: Schema, columns: Mapping[str, Schema]) -> Record:
    """A record with these fields. They keep their attributes, and a default while it applies."""
    record = records_in(schema)[0]
    old = {field.name: field for field in record.fields}
    return record.replace(fields=tuple(_with_type(old.get(n), n, t) for n, t in columns.items()))


def _with_type(old: Field | None, name: str, type_: Schema) -> Field:
    if old and old.type == type_:
        return old
    attributes = {k: v for k, v in old.attributes.items() if k != "default"} if old else {}
    if members(type_)[:1] == ("null",):
        attributes["default"] = None
    return Field(name, type_, attributes, old.former_name if old else "")


def with_inner(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """`schema` with `change` made to each type that stands directly inside it."""
    if isinstance(schema, Union):
        return Union(tuple(map(change, schema.members)))
    if isinstance(schema, Collection):
        return schema.replace(items=change(schema.items))
    if isinstance(schema, Record):
        return schema.replace(fields=tuple(f.replace(type=change(f.type)) for f in schema.fields))
    return schema


def with_values(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """`schema` with `change` made to the type of its values, through its unions and lists."""
    if isinstance(schema, Union):
        return merged(with_values(member, change) for member in schema.members)
    return Array(with_values(schema.items, change)) if isinstance(schema, Array) else change(schema)


def places_in(schema: Schema, path: str = "") -> Iterator[tuple[str, list[Schema]]]:
    """The branches of a type and of every type inside it, each with its field's name."""
    yield path, branches(schema)
    for branch in branches(schema):
        if isinstance(branch, Collection):
            yield from places_in(branch.items, path)
        for name, child in columns_of(branch).items():
            yield from places_in(child, f"{path}/{name}" if path else name)


def types_in(schema: Schema) -> Iterator[Schema]:
    """Every branch, at any depth."""
    return (branch for _, choices in places_in(schema) for branch in choices)


def has_defaults(schema: Schema) -> bool:
    """Whether a missing field, at any depth, would become something other than null."""
    return any(f.default is not None for branch in types_in(schema) for f in fields_of(branch))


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


def may_be_no_object(schema: Schema) -> bool:
    """Whether a record of this type can be a value that has no fields, other than null."""
    return any(kind_of(branch) not in ("record", "map") for branch in branches(schema))


def holds_payloads(schema: Schema | None) -> bool:
    if not isinstance(schema, Record) or PAYLOAD not in schema.attributes:
        return False
    return list(columns_of(schema)) == [PAYLOAD_FIELD]


def table_type(schema: Schema, limits: Limits) -> Schema:
    """A type that is safe to walk: each use of a record is spelled out, within the limit on fields.

    A file's own type may name one record so often that its paths have no end in sight.
    """
    fields = 0
    records: dict[str, Record] = {}

    def visit(schema: Schema, enclosing: tuple[str, ...]) -> Schema:
        nonlocal fields
        if isinstance(schema, Recursive) and schema.name not in enclosing:
            schema = records[schema.name]
        if isinstance(schema, Record):
            records[schema.name] = schema
            fields += len(schema.fields)
            if fields > limits.features:
                raise limits.exceeded("features", "the number of fields in the schema")
            enclosing += (schema.name,)
        return with_inner(schema, lambda inner: visit(inner, enclosing))

    return visit(schema, ())


def unrolled(record: Record, definition: Schema | None = None) -> Record:
    """`record` with a definition in place of its name, so that its top level alone can change."""

    def visit(schema: Schema) -> Schema:
        if isinstance(schema, Recursive | Record) and schema.name == record.name:
            return (definition or record) if isinstance(schema, Recursive) else schema
        return with_inner(schema, visit)

    return record.replace(fields=tuple(f.replace(type=visit(f.type)) for f in record.fields))


def merged(schemas: Iterable[Schema]) -> Schema:
    """A type that holds every value of all these. Records merge by their fields' names."""
    schemas = list(schemas)
    if schemas and schemas.count(schemas[0]) == len(schemas):
        return schemas[0]
    # What one type has side by side, as a union that Avro declares does, stays apart.
    unions = [list(map(kind_of, branches(schema))) for schema in schemas]
    by_name = {kind for kinds in unions for kind in kinds if kinds.count(kind) > 1}
    found: dict[str, Schema] = {}
    nullable = False
    for schema in schemas:
        nullable |= is_nullable(schema)
        for branch in branches(schema):
            key = kind_of(branch)
            key = f"{key} {branch_name(branch)}" if key in by_name else key
            found[key] = _merged_alike(found[key], branch) if key in found else branch
    for narrow, wide in _WIDER:
        if wide in found and not any(narrow in kinds and wide in kinds for kinds in unions):
            found.pop(narrow, None)
    return union(list(found.values()), nullable)


def _merged_alike(one: Schema, other: Schema) -> Schema:
    if one == other:
        return one
    match one, other:
        case Record(), Record():
            ours, theirs = columns_of(one), columns_of(other)
            both = {n: merged([ours.get(n, "null"), theirs.get(n, "null")]) for n in ours | theirs}
            return with_columns(one, both)
        case Collection(items=items), Collection(items=others):
            return (Array if isinstance(one, Array) else Map)(merged([items, others]))
        case Enum() as first, Enum() as second:
            return first.replace(symbols=tuple(dict.fromkeys(first.symbols + second.symbols)))
        case Fixed(size=size), Fixed(size=other_size):
            return one if size == other_size else "bytes"
        case DecimalType() as narrow, DecimalType() as wide:
            scale = max(narrow.scale, wide.scale)
            whole = max(side.precision - side.scale for side in (narrow, wide))
            return narrow.replace(precision=whole + scale, scale=scale, storage="bytes")
    if kind_of(one) != "long":
        return one
    unit, other_unit = unit_of(one), unit_of(other)
    return duration_in(max(unit, other_unit, key=UNITS.index)) if unit and other_unit else "long"


def described(schema: Schema) -> str:
    """A type in a few words, for messages."""
    return " or ".join(map(_described_branch, branches(schema))) or "null"


def _described_branch(schema: Schema) -> str:
    kind = kind_of(schema)
    if isinstance(schema, Collection):
        return f"{'list' if kind == 'array' else kind} of {described(schema.items)}"
    if isinstance(schema, DecimalType) and kind == "decimal":
        return f"decimal({schema.precision},{schema.scale})"
    sized = {"long": "int64", "int": "int32", "double": "float64", "float": "float32"}
    return sized.get(kind, kind)
