"""What a name such as `images/bytes` means in a row and in a type, and changing what it means.

A slash steps into a record or a map, unless a field has it in its own name. Through a list, the
name means the list of what it means in each item.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from tfr_cli.errors import UsageError, did_you_mean
from tfr_cli.model import types
from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.schema import Array, Map, Record, Schema, Union
from tfr_cli.model.types import (
    branches,
    columns_of,
    is_sequence,
    is_sequence_row,
    merged,
    optional,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row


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


def type_taken_out(schema: Schema, path: str) -> tuple[Schema, Schema] | None:
    """The type without the field at `path`, and that field's type."""
    if not isinstance(schema, Union):
        return _taken_from_branch(schema, path)
    found = [_taken_from_branch(branch, path) for branch in schema.members]
    if not any(found):
        return None
    rest = (pair[0] if pair else branch for pair, branch in zip(found, schema.members, strict=True))
    taken = merged(pair[1] for pair in found if pair)
    return Union(tuple(rest)), taken if all(found) else optional(taken)


def _taken_from_branch(schema: Schema, path: str) -> tuple[Schema, Schema] | None:
    if isinstance(schema, Map):
        inside = (type_taken_out(schema.items, child) for _, child in _splits(path))
        found = next(filter(None, inside), None)
        if not found:
            return schema, optional(schema.items)
        # Only one key's value loses the field, so the others keep their type, with room for that.
        return schema.replace(items=_either(schema.items, found[0])), optional(found[1])
    if isinstance(schema, Array):
        found = type_taken_out(schema.items, path)
        return found and (schema.replace(items=found[0]), optional(Array(found[1])))
    if not isinstance(schema, Record):
        return None
    columns = columns_of(schema := unrolled(schema))
    if path in columns:
        return with_columns(schema, {n: t for n, t in columns.items() if n != path}), columns[path]
    for parent, child in _splits(path):
        if parent in columns and (found := type_taken_out(columns[parent], child)):
            return with_columns(schema, columns | {parent: found[0]}), found[1]
    return None


def _either(one: Schema, other: Schema) -> Schema:
    if isinstance(one, Union) and isinstance(other, Union):
        return Union(tuple(map(merged, zip(one.members, other.members, strict=True))))
    return merged([one, other])


def type_paths(schema: Schema) -> Iterator[str]:
    for branch in branches(schema):
        if isinstance(branch, Array):
            yield from type_paths(branch.items)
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


def type_parts(schema: Schema) -> list[Schema]:
    """What holds the fields: the record, or the two parts of a SequenceExample."""
    return list(columns_of(schema).values()) if is_sequence(schema) else [schema]


def step_into(names: Collection[str], path: str) -> tuple[str, str] | None:
    """The field among `names` that `path` begins with, and the rest of the path, if any."""
    if path in names:
        return path, ""
    cuts = (at for at, letter in enumerate(path) if letter == "/")
    return next(((path[:at], path[at + 1 :]) for at in cuts if path[:at] in names), None)


def step_into_row(row: dict[str, Any], path: str) -> tuple[str, str] | None:
    """A SequenceExample's features go by their own names too."""
    if (step := step_into(row, path)) or not types.is_sequence_row(row):
        return step
    return next(((part, path) for part in row if step_into(row[part] or (), path)), None)


def step_into_type(schema: Schema, path: str) -> tuple[str, str] | None:
    fields = types.columns_of(schema)
    if (step := step_into(fields, path)) or not types.is_sequence(schema):
        return step
    parts = (part for part in fields if step_into(types.columns_of(fields[part]), path))
    return next(((part, path) for part in parts), None)


def changed_at(value: Any, path: str, change: Callable[[Row], Row]) -> Any:
    """A copy of `value` in which `change` has replaced what is at `path`, if anything is."""
    if not path:
        return change(value)
    if type(value) is list:
        return [changed_at(item, path, change) for item in value]
    if not isinstance(value, dict) or not (step := step_into_row(value, path)):
        return value
    return {**value, step[0]: changed_at(value[step[0]], step[1], change)}


def retyped_at(
    schema: Schema, name: str, change: Callable[[Schema], Schema], option: str
) -> Schema:
    """As `changed_at`, for a type. Raises UsageError if it has no such field."""
    found = False

    def retyped(schema: Schema, path: str) -> Schema:
        nonlocal found
        if not path:
            found = True
            return change(schema)
        if isinstance(schema, Union | Array):
            return types.with_inner(schema, lambda inner: retyped(inner, path))
        if not isinstance(schema, Record) or not (step := step_into_type(schema, path)):
            return schema
        fields = types.columns_of(record := types.unrolled(schema))
        return types.with_columns(record, fields | {step[0]: retyped(fields[step[0]], step[1])})

    result = retyped(schema, name)
    if not found:
        raise no_such_field(option, name, type_paths(schema))
    return result


def type_at(schema: Schema, name: str) -> Schema:
    """The type that `retyped_at` would change: null if there is no such field."""
    found: list[Schema] = []

    def note(type_: Schema) -> Schema:
        found.append(type_)
        return type_

    with suppress(UsageError):
        retyped_at(schema, name, note, "")
    return types.merged(found)


def no_such_field(option: str, name: str, known: Iterable[str]) -> UsageError:
    known = list(known)
    if "," in name and set(name.split(",")).issubset(known):
        hint = f"{option} takes one name. Join several into a new field with --set."
    else:
        hint = group_hint(name, known) or did_you_mean(name, known)
    hint = hint or "See the features with `tfr schema`."
    return UsageError(f"{option} names '{name}', which no record has", hint)


def group_hint(name: str, known: Iterable[str]) -> str:
    """For a name that only begins others, as `steps` does `steps/action`. Empty for any other."""
    if inside := min((other for other in known if other.startswith(f"{name}/")), default=None):
        return f"It only begins names, such as '{inside}'. In a TFDS folder, -d tfds nests them."
    return ""
