"""What a name such as `images/bytes` means in a row and in a type. Every command asks here.

A slash steps into a record or a map, unless a field has it in its own name. Through a list, the
name means the list of what it means in each item.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.types import (
    array_of,
    branches,
    columns_of,
    is_sequence_row,
    kind_of,
    merged,
    optional,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row, Schema


def _splits(path: str) -> list[tuple[str, str]]:
    return [(path[:at], path[at + 1 :]) for at, letter in enumerate(path) if letter == "/"]


def row_parts(row: Row) -> list[Any]:
    """What paths start from: the record, or the two parts of a SequenceExample."""
    return list(row.values()) if is_sequence_row(row) else [row]


def value_at(row: Row, path: str) -> Any:
    """None if the row has nothing there."""
    if isinstance(row, dict) and path in row:
        return row[path]
    found = taken_out(row, path) if isinstance(row, dict) else None
    return found[1] if found else None


def taken_out(value: Row, path: str) -> tuple[Any, Row] | None:
    """A copy of `value` without the field at `path`, and that field's value."""
    if isinstance(value, BytesList | FloatList | Int64List):
        return None
    if isinstance(value, list):
        found = [taken_out(item, path) for item in value]
        if value and not any(found):
            return None
        pairs = [pair or (item, None) for pair, item in zip(found, value, strict=True)]
        return [rest for rest, _ in pairs], [taken for _, taken in pairs]
    if not isinstance(value, dict):
        return None
    if path in value:
        others = {name: item for name, item in value.items() if name != path}
        return in_branch_of(value, others), value[path]
    for parent, child in _splits(path):
        if pair := taken_out(value.get(parent), child):
            return in_branch_of(value, value | {parent: pair[0]}), pair[1]
    return None


def type_taken_out(schema: Schema, path: str) -> tuple[Any, Schema] | None:
    """The type without the field at `path`, and that field's type."""
    if not isinstance(schema, list):
        return _taken_from_branch(schema, path)
    found = [_taken_from_branch(branch, path) for branch in schema]
    if not any(found):
        return None
    rest = [pair[0] if pair else branch for pair, branch in zip(found, schema, strict=True)]
    taken = merged(pair[1] for pair in found if pair)
    return rest, taken if all(found) else optional(taken)


def _taken_from_branch(schema: Any, path: str) -> tuple[Any, Schema] | None:
    if kind_of(schema) == "map":
        inside = (type_taken_out(schema["values"], child) for _, child in _splits(path))
        found = next(filter(None, inside), None)
        if not found:
            return schema, optional(schema["values"])
        # Only one key's value loses the field, so the others keep their type, with room for that.
        return schema | {"values": _either(schema["values"], found[0])}, optional(found[1])
    if kind_of(schema) == "array":
        found = type_taken_out(schema["items"], path)
        return found and (schema | {"items": found[0]}, optional(array_of(found[1])))
    if kind_of(schema) != "record":
        return None
    columns = columns_of(schema := unrolled(schema))
    if path in columns:
        return with_columns(schema, {n: t for n, t in columns.items() if n != path}), columns[path]
    for parent, child in _splits(path):
        if parent in columns and (found := type_taken_out(columns[parent], child)):
            return with_columns(schema, columns | {parent: found[0]}), found[1]
    return None


def _either(one: Schema, other: Schema) -> Schema:
    if isinstance(one, list) and isinstance(other, list):
        return [merged(pair) for pair in zip(one, other, strict=True)]
    return merged([one, other])


def type_paths(schema: Schema) -> Iterator[str]:
    for branch in branches(schema):
        if kind_of(branch) == "array":
            yield from type_paths(branch["items"])
        for name, child in columns_of(branch).items():
            yield name
            yield from (f"{name}/{path}" for path in type_paths(child))


def row_paths(row: Row) -> Iterator[str]:
    """Of a list, only the first item is looked at."""
    if type(row) is list and row:
        yield from row_paths(row[0])
    for name, value in row.items() if isinstance(row, dict) else ():
        yield name
        yield from (f"{name}/{path}" for path in row_paths(value))
