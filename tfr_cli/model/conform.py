"""Deciding whether a row fits a type, and what is lost. Writers only serialise the result.

A value fits in its own form or its JSON one. One that a float or a double changes is noted in
`Changes`. Anything else raises Misfit, and then the row leaves no note behind.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from tfr_cli.errors import near_miss
from tfr_cli.model import scalars
from tfr_cli.model.branches import OBJECT_KINDS, InBranch, in_branch, in_branch_of
from tfr_cli.model.features import check_kind
from tfr_cli.model.leaves import is_own_form, leaf_fitter
from tfr_cli.model.scalars import (
    Changes,
    Convert,
    Misfit,
    changes_in_double,
    is_lost_in_float32,
    not_a,
)
from tfr_cli.model.schema import Array, DecimalType, Field, Map, Record, Recursive, Schema, Union
from tfr_cli.model.types import (
    NUMBERS,
    branches,
    described,
    first_branch,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
    storage_of,
)
from tfr_cli.model.types import union as union_of
from tfr_cli.model.unions import Member, members_of
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row
from tfr_cli.native.floats import shortest

# Given a type, and the union that it is a branch of: what turns a fitted value into the form that
# a writer stores. None if it is stored as it is.
Storage = Callable[[Schema, Union | None], Convert | None]

_FEATURE_KINDS = {"long": Int64List, "float": FloatList, "string": BytesList, "bytes": BytesList}
_PLAIN_CLASSES = {"boolean": bool, "double": float, "string": str, "bytes": bytes}
# Among the branches that hold a value equally well: a double before a float, and `{"base64": …}`
# as bytes before a map.
_TRIED_LAST = ("float", "map")


def conformer(
    schema: Schema, changes: Changes, lenient: bool = False, storage: Storage | None = None
) -> Convert:
    """The function that types a row. It keeps state, so each thread needs its own.

    `lenient` is for a schema that a user gave. It also takes quoted integers, 0 and 1 for a
    boolean, a list of one for a bare value, and features of another kind that fit.
    """
    compiler = _Compiler(changes, lenient, storage or (lambda schema, union: None))
    convert, sequence = compiler.compile(schema, ""), is_sequence(schema)

    def conform(row: Row) -> Any:
        compiler.losses.clear()
        compiler.chosen.clear()
        if row is None and kind_of(schema) == "record":
            raise Misfit("is null", scalars.NULL_RECORD_HINT)
        try:
            result = convert({"context": row} if sequence and not is_sequence_row(row) else row)
        except RecursionError:
            raise Misfit("is nested too deeply", "Flatten the record.") from None
        for report in compiler.losses:
            report()
        return result

    return conform


class _Attempt(NamedTuple):
    """A value as one branch of a union."""

    result: Any
    losses: list[Callable[[], object]]
    coercion_cost: int


class _Compiler:
    def __init__(self, changes: Changes, lenient: bool, storage: Storage) -> None:
        self._changes, self._lenient, self._storage = changes, lenient, storage
        self._records: dict[str, list[Convert]] = {}  # Each list is filled once it is compiled.
        self._definitions: dict[str, Record] = {}
        self._unions_open = 0
        self._coercion_cost = 0  # How far values were from their types' own forms.
        self.losses: list[Callable[[], object]] = []  # To report, if the row is kept.
        self.chosen: dict[tuple[int, int], tuple[Row, _Attempt | Misfit]] = {}

    def compile(self, schema: Schema, path: str) -> Convert:
        choices, nullable = branches(schema), is_nullable(schema)
        union = schema if isinstance(schema, Union) else None
        converts = [self._stored(choice, union, path) for choice in choices]
        convert = converts[0] if len(choices) == 1 else self._union(schema, converts)
        unwraps = self._lenient and not any(kind_of(choice) == "array" for choice in choices)

        def conform(value: Row) -> Any:
            if unwraps and isinstance(value, list) and len(value) < 2:
                self._coercion_cost += 2
                value = value[0] if value else None
            if value is not None:
                return convert(value)
            if not nullable:
                raise Misfit("is null or missing", "Give it a value with --fill-null.")
            return None

        return conform

    def _stored(self, schema: Schema, union: Union | None, path: str) -> Convert:
        convert, store = self._branch(schema, path), self._storage(schema, union)
        return (lambda value: store(convert(value))) if store else convert

    def _union(self, schema: Schema, converts: list[Convert]) -> Convert:
        members = members_of(schema, self._definitions)
        pairs = zip(members, map(_marking, members, converts), strict=True)
        ordered = sorted(pairs, key=lambda pair: kind_of(pair[0].type) in _TRIED_LAST)

        def conform(value: Row) -> Any:
            # Remembered, or unions within unions would be tried in every combination.
            if (key := (id(ordered), id(value))) not in self.chosen:
                self.chosen[key] = value, self._best_branch(ordered, value)
            best = self.chosen[key][1]
            if isinstance(best, Misfit):
                raise Misfit(best.cause, best.hint, best.name)
            self.losses += best.losses
            self._coercion_cost += best.coercion_cost
            return best.result

        return conform

    def _best_branch(self, choices: list[tuple[Member, Convert]], value: Row) -> _Attempt | Misfit:
        """The one that it came from, or stands under; or else the one that loses least, and is
        closest to its own type."""
        if isinstance(value, InBranch) and (own := _namesake(choices, value.branch)):
            attempt = self._attempt(own, value)
            if not isinstance(attempt, Misfit) and not attempt.losses:
                return attempt._replace(result=in_branch_of(value, attempt.result))
        named = _named_in(choices, value)
        if named and named.member.is_shown:
            return self._attempt(named.convert, named.value)
        attempts, in_a_field = [], None
        for _, convert in choices:
            attempt = self._attempt(convert, value)
            if isinstance(attempt, Misfit):
                in_a_field = in_a_field or (attempt if attempt.name else None)
            elif attempt.losses or attempt.coercion_cost:
                attempts.append(attempt)
            else:
                return attempt
        if attempts:
            return min(attempts, key=lambda attempt: (len(attempt.losses), attempt.coercion_cost))
        if named:
            return self._attempt(named.convert, named.value)
        return in_a_field or not_a(described(union_of(one.type for one, _ in choices)), value)

    def _attempt(self, convert: Convert, value: Row) -> _Attempt | Misfit:
        before = self.losses, self._coercion_cost
        self.losses, self._coercion_cost = [], 0
        self._unions_open += 1
        try:
            return _Attempt(convert(value), self.losses, self._coercion_cost)
        except Misfit as misfit:
            return misfit
        finally:
            self.losses, self._coercion_cost = before
            self._unions_open -= 1

    def _branch(self, schema: Schema, path: str) -> Convert:
        match schema:
            case Record():
                self._definitions[schema.name] = schema
                compiled = self._records[schema.name] = []
                compiled.append(self._record(schema, path))
                return compiled[0]
            case Recursive():
                enclosing = self._records[schema.name]
                return lambda value: enclosing[0](value)
            case Array():
                return self._array(schema.items, path)
            case Map():
                return _map(self.compile(schema.items, path))
        return self._leaf(schema, path)

    def _leaf(self, schema: Schema, path: str) -> Convert:
        kind = kind_of(schema)
        fit = leaf_fitter(schema, self._lenient, path)
        unquotes = self._lenient and kind in NUMBERS and "decimal" not in kind

        def conform(value: Row) -> Any:
            if self._unions_open and not is_own_form(value, kind):
                self._coercion_cost += 1
            if unquotes:
                value = scalars.unquoted(value)
            result: Any = fit(value)
            if type(value) is bool and kind in NUMBERS and not self._lenient:
                raise not_a("a number", value, f"For 1 and 0, use --cast {path}=int64 or =float.")
            if kind == "float":
                narrowed = shortest(float(result))
                given = value if isinstance(value, Decimal) else result
                if is_lost_in_float32(given):
                    self.losses.append(partial(self._changes.narrow, path, given))
                elif narrowed != result and math.isfinite(result):
                    self._coercion_cost += 2  # Another branch may hold it unrounded.
                return narrowed
            if kind == "double" and isinstance(value, int | Decimal) and changes_in_double(value):
                self.losses.append(partial(self._changes.widen, path, value))
            return result

        return conform

    def _record(self, schema: Record, path: str) -> Convert:
        names = dict.fromkeys(field.name for field in schema.fields).keys()
        fields = [
            (
                name,
                self._ready_class(field.type),
                self.compile(field.type, f"{path}/{name}" if path else name),
                _default(field),
            )
            for name, field in zip(names, schema.fields, strict=True)
        ]

        def conform(value: Row) -> Row:
            if not isinstance(value, dict):
                raise not_a("an object", value)
            if not value.keys() <= names:
                _refuse_extra(value, list(names))
            if self._unions_open:
                self._coercion_cost += len(names ^ value.keys())
            result = {}
            try:
                for name, ready, convert, default in fields:
                    item = value.get(name, default)
                    result[name] = item if type(item) is ready else convert(item)
            except Misfit as misfit:
                raise misfit.within(name) from None
            return result

        return conform

    def _ready_class(self, schema: Schema) -> type | None:
        """The class whose values need no work. Writers check and take UTF-8 bytes as strings."""
        union = schema if isinstance(schema, Union) else None
        match branches(schema):
            case [only] if self._storage(only, union):
                return None
            case [Array(items=str() as items)] if not self._lenient:
                return None if self._storage(items, None) else _FEATURE_KINDS.get(items)
            case [str() as kind]:
                return _PLAIN_CLASSES.get(kind)
        return None

    def _array(self, items: Schema, path: str) -> Convert:
        convert = self.compile(items, path)
        kind = None if self._lenient else _FEATURE_KINDS.get(kind_of(items))

        def conform(value: Row) -> Row:
            if not isinstance(value, list):
                self._coercion_cost += 2
                return [convert(value)]
            if kind and type(value) in _FEATURE_KINDS.values():
                check_kind(path, value, kind, self._changes)
            return list(map(convert, value))

        return conform


def _marking(member: Member, convert: Convert) -> Convert:
    """An object remembers its branch, which its fields may not tell."""
    if not (member.is_marked and kind_of(member.type) in OBJECT_KINDS):
        return convert
    return lambda value: in_branch(convert(value), member.name, member.is_shown)


class _Named(NamedTuple):
    """An object under the name of its branch, as in `{"Deleted": {"id": 1}}`."""

    member: Member
    convert: Convert
    value: Row


def _named_in(choices: list[tuple[Member, Convert]], value: Row) -> _Named | None:
    if not isinstance(value, dict) or isinstance(value, InBranch) or len(value) != 1:
        return None
    for member, convert in choices:
        if isinstance(value.get(member.name), dict) and kind_of(member.type) in OBJECT_KINDS:
            return _Named(member, convert, value[member.name])
    return None


def _namesake(choices: list[tuple[Member, Convert]], branch: str) -> Convert | None:
    """The branch of this full name or, as in Avro's resolution, of its last part."""
    by_name = {member.name: convert for member, convert in choices}
    by_last_part = {name.rpartition(".")[2]: convert for name, convert in by_name.items()}
    return by_name.get(branch) or by_last_part.get(branch.rpartition(".")[2])


def _map(convert: Convert) -> Convert:
    def conform(value: Row) -> Row:
        if not isinstance(value, dict):
            raise not_a("an object", value)
        for key in value:
            if not isinstance(key, str):
                raise not_a("text, as a map's key must be", key)
            scalars.to_bytes(key)
        return {key: convert(item) for key, item in value.items()}

    return conform


def _default(field: Field) -> Row:
    default: Row = field.default
    first = first_branch(field.type)
    if not isinstance(default, str) or kind_of(storage_of(first)) not in ("bytes", "fixed"):
        return default
    data = default.encode("latin-1", "replace")
    if isinstance(first, DecimalType) and first.kind == "decimal":
        return Decimal(f"{int.from_bytes(data, signed=True)}e-{first.scale}")
    return data


def _refuse_extra(value: dict[str, Row], names: list[str]) -> None:
    for name, item in value.items():
        if name not in names and item is not None:
            meant = near_miss(str(name), names)
            hint = f"If it is '{meant}', use --rename." if meant else "Add it, or use --drop."
            raise Misfit("is not in the schema", hint, str(name))
