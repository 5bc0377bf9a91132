"""What a name in an expression stands for in a row."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfr_cli.expressions.values import stored_moment, value_of
from tfr_cli.model.paths import type_taken_out, value_at
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.types import (
    PAYLOAD_FIELD,
    branches,
    columns_of,
    is_sequence,
    is_sequence_row,
    kind_of,
    may_be_no_object,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row

# Each name's values, which may be lists in turn, or None where it is missing. Float32 values are
# in a FloatList.
Features = dict[str, list[Any] | None]
PLACE = "\0place"  # The key of the record's `Place`, for an expression that needs it.


class Bare(list[Any]):
    """A value that stands in no list. A slice of such a text takes its characters."""


class _BareFloat32(Bare, FloatList):
    pass


def stored_value(row: Row, name: str) -> Any:
    """A SequenceExample's name is looked for in its context, and then in its feature lists.

    A record that is not an object goes by the name `payload`.
    """
    if not isinstance(row, dict):
        return row if name == PAYLOAD_FIELD else None
    if is_sequence_row(row):
        for part in (row.get("context"), row["feature_lists"]):
            if (value := value_at(part, name)) is not None:
                return value
        return None
    return value_at(row, name)


def declared_kinds(schema: Schema | None, names: Iterable[str]) -> dict[str, str]:
    """The kind of each name's values. A row does not show a float32, or a nanosecond moment."""
    if schema is None:
        return {}
    parts = list(columns_of(schema).values()) if is_sequence(schema) else [schema]
    kinds = {}
    for name in names:
        found = next(filter(None, (type_taken_out(part, name) for part in parts)), None)
        choices = branches(found[1]) if found else []
        if name == PAYLOAD_FIELD and may_be_no_object(schema):
            choices = branches(schema)
        while len(choices) == 1 and isinstance(choices[0], Array):
            choices = branches(choices[0].items)
        if len(choices) == 1:
            kinds[name] = kind_of(choices[0])
    return kinds


def features_of(row: Row, names: Iterable[str], kinds: Mapping[str, str]) -> Features:
    return {name: values_of_feature(stored_value(row, name), kinds.get(name, "")) for name in names}


def values_of_feature(stored: Any, kind: str) -> list[Any] | None:
    if stored is None:
        return None
    if isinstance(stored, list):
        return _values(stored, kind)
    values = _values([stored], kind)
    return (_BareFloat32 if kind == "float" else Bare)(values)


def _values(stored: list[Any], kind: str) -> list[Any]:
    if isinstance(stored, Int64List | FloatList | BytesList):
        return stored
    values: list[Any] = [
        _values(one, kind) if isinstance(one, list) else value_of(one) for one in stored
    ]
    if kind.endswith("-nanos"):
        return [stored_moment(one, kind) if isinstance(one, bytes) else one for one in values]
    is_flat = not any(isinstance(one, list) for one in values)
    return FloatList(values) if kind == "float" and is_flat else values
