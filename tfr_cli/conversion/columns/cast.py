"""--cast: a column's values as int64, float or bytes, wherever in it they are."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, time
from typing import Any

from tfr_cli.conversion.columns.steps import Types
from tfr_cli.model import scalars
from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.features import KIND_NAMES, KINDS
from tfr_cli.model.leaves import to_decimal
from tfr_cli.model.moments import own_kind, stored
from tfr_cli.model.scalars import Changes, Convert, Misfit, base64_bytes, not_a
from tfr_cli.model.types import (
    array_of,
    branches,
    columns_of,
    is_moment,
    is_nullable,
    kind_of,
    union,
    with_columns,
)
from tfr_cli.model.values import Row, Schema

_TYPES = {"int64": "long", "float": "float", "bytes": "bytes"}
_SPECIAL = frozenset({"nan", "inf", "infinity"})


class Cast:
    def __init__(self, kinds: dict[str, str], narrows: bool) -> None:
        self._kinds, self._narrows = kinds, narrows
        self._before: Types = {}

    def plan(self, columns: Types) -> Types:
        self._before = columns
        named = self._kinds.keys() & columns.keys()
        return columns | {n: _cast_type(columns[n], _TYPES[self._kinds[n]]) for n in named}

    def changer(self, changes: Changes) -> Convert:
        casts = {name: self._caster(name, kind, changes) for name, kind in self._kinds.items()}

        def change(columns: dict[str, Any]) -> Row:
            for name, cast in casts.items():
                if name in columns:
                    try:
                        columns[name] = cast(columns[name])
                    except Misfit as misfit:
                        raise misfit.within(name) from None
            return columns

        return change

    def _caster(self, name: str, kind: str, changes: Changes) -> Convert:
        kinds = list(_kinds_in(self._before.get(name, "null")))
        holds_objects = "record" in kinds or "map" in kinds
        # Text is a moment only in a column of nothing else.
        leaves = {kind for kind in kinds if kind not in ("array", "map")}
        unit = leaves.pop() if len(leaves) == 1 and all(map(is_moment, leaves)) else None
        # Numbers that an Example's writer will check and narrow need no work here.
        ready = {int, float} if kind == "float" and not self._narrows else set()

        def scalar(value: Row) -> Row:
            if kind == "bytes":
                return scalars.spelled(value)
            if kind == "int64":
                return scalars.to_int64(_number(value, unit))
            number = scalars.to_float32_range(_number(value, unit))
            return changes.narrow(name, number) if self._narrows else number

        def cast(value: Row) -> Row:
            if isinstance(value, list):
                items = value if ready.issuperset(map(type, value)) else list(map(cast, value))
                return KINDS[kind](items) if type(value) in KIND_NAMES else items
            if isinstance(value, dict) and (holds_objects or base64_bytes(value) is None):
                return in_branch_of(value, {key: cast(item) for key, item in value.items()})
            return None if value is None else scalar(value)

        return cast


def _number(value: Row, unit: str | None) -> Row:
    """The number that text spells, or that a date or time is stored as."""
    if isinstance(value, date | time):
        return stored(value, unit or own_kind(value))
    if not isinstance(value, str | bytes):
        return value
    text = (value if isinstance(value, str) else value.decode("latin-1")).strip()
    if unit:
        return stored(text, unit)
    if text.lstrip("+-").lower() in _SPECIAL and text[1] not in "+-":
        return float(text)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = to_decimal(text)
    except Misfit:
        raise not_a("a number", value, "Correct the value, or leave out --cast.") from None
    return int(number) if text.lstrip("+-").isdigit() and len(text) < 400 else number


def _kinds_in(schema: Schema) -> Iterator[str]:
    """Of a type's branches, and of the items of its lists and maps."""
    for branch in branches(schema):
        yield (kind := kind_of(branch))
        if kind in ("array", "map"):
            yield from _kinds_in(branch["items" if kind == "array" else "values"])


def _cast_type(schema: Schema, leaf: str) -> Schema:
    choices = []
    for branch in branches(schema) or [leaf]:
        match kind_of(branch):
            case "array":
                choices.append(array_of(_cast_type(branch["items"], leaf)))
            case "map":
                choices.append({"type": "map", "values": _cast_type(branch["values"], leaf)})
            case "record":
                columns = {n: _cast_type(t, leaf) for n, t in columns_of(branch).items()}
                choices.append(with_columns(branch, columns))
            case "recursive":
                choices.append(branch)
            case _ if leaf not in choices:
                choices.append(leaf)
    return union(choices, is_nullable(schema))
