"""Changing the field that a name means. `model/paths.py` has the rules for names."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

from tfr_cli.errors import UsageError, near_miss
from tfr_cli.model import types
from tfr_cli.model.paths import type_paths
from tfr_cli.model.values import Row, Schema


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

    def retyped(schema: Any, path: str) -> Schema:
        nonlocal found
        if not path:
            found = True
            return change(schema)
        if isinstance(schema, list):
            return [retyped(branch, path) for branch in schema]
        if types.kind_of(schema) == "array":
            return types.array_of(retyped(schema["items"], path))
        if types.kind_of(schema) != "record" or not (step := step_into_type(schema, path)):
            return schema  # type: ignore[no-any-return]
        fields = types.columns_of(record := types.unrolled(schema))
        return types.with_columns(record, fields | {step[0]: retyped(fields[step[0]], step[1])})

    result = retyped(schema, name)
    if not found:
        raise no_such_field(option, name, type_paths(schema))
    return result


def no_such_field(option: str, name: str, known: Iterable[str]) -> UsageError:
    known = list(known)
    if meant := near_miss(name, known):
        hint = f"Did you mean '{meant}'?"
    elif any(other.startswith(f"{name}/") for other in known):
        hint = f"Several features begin with '{name}/'. In a TFDS folder, -d tfds nests them."
    else:
        hint = "See the features with `tfr schema`."
    return UsageError(f"{option} names '{name}', which no record has", hint)
