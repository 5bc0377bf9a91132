"""The steps that move columns about: lift, pack, keep, drop, rename and unwrap."""

from __future__ import annotations

from typing import Any, Protocol

from tfr_cli.errors import UsageError
from tfr_cli.model.features import KIND_NAMES
from tfr_cli.model.paths import taken_out, type_taken_out
from tfr_cli.model.scalars import Changes, Convert, Misfit
from tfr_cli.model.types import (
    FRACTIONS,
    NUMBERS,
    array_of,
    branches,
    columns_of,
    kind_of,
    merged,
    optional,
    required,
    with_columns,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row, Schema

Types = dict[str, Schema]
_PLAIN_NUMBERS = {int, float}


class ColumnStep(Protocol):
    def plan(self, columns: Types) -> Types:
        """The columns' types after this step. It is not called where they are unknown."""

    def changer(self, changes: Changes) -> Convert:
        """A function from one row's columns, which it may change in place, to the new ones."""


class Lift:
    """Makes `parent/child` a column of its own, so that an option can name a nested field."""

    def __init__(self, paths: list[str]) -> None:
        self._paths = paths

    def plan(self, columns: Types) -> Types:
        record = {"type": "record", "fields": [{"name": n, "type": t} for n, t in columns.items()]}
        for path in self._paths:
            if path not in columns and (found := type_taken_out(record, path)):
                record = with_columns(found[0], columns_of(found[0]) | {path: found[1]})
        return columns_of(record)

    def changer(self, changes: Changes) -> Convert:
        def change(columns: dict[str, Any]) -> Row:
            for path in self._paths:
                if path not in columns and (found := taken_out(columns, path)):
                    columns = found[0] | {path: found[1]}
            return columns

        return change


class Pack:
    """Each pack may use those before it, and several may share a column."""

    def __init__(self, packs: dict[str, list[str]], narrows: bool) -> None:
        self._packs, self._narrows = packs, narrows
        self._used = {name for names in packs.values() for name in names} - packs.keys()

    def plan(self, columns: Types) -> Types:
        columns = dict(columns)
        for name, sources in self._packs.items():
            if name in columns and name not in sources:
                raise UsageError(f"--pack would replace the column '{name}'", "Choose a new name.")
            columns[name] = array_of(_packed_type([columns.get(n, "null") for n in sources]))
        return {name: type_ for name, type_ in columns.items() if name not in self._used}

    def changer(self, changes: Changes) -> Convert:
        def change(columns: dict[str, Any]) -> Row:
            for name, sources in self._packs.items():
                if name in columns and name not in sources:
                    raise Misfit("is already a column", "Give --pack a new name.", name)
                values = list(map(columns.get, sources))
                if not _PLAIN_NUMBERS.issuperset(map(type, values)):
                    values = self._joined(name, sources, values, changes)
                columns[name] = values
            for name in self._used:
                columns.pop(name, None)
            return columns

        return change

    def _joined(self, name: str, sources: list[str], parts: list[Row], changes: Changes) -> Any:
        values: list[Any] = []
        for source, part in zip(sources, parts, strict=True):
            items = part if isinstance(part, list) else [part]
            if None in items:
                hint = "Give nulls a value first, as with --fill-null 0."
                raise Misfit(f"is null, so it cannot be packed into '{name}'", hint, source)
            values += items
        if any(type(value) is not bool for value in values):
            values = [int(value) if type(value) is bool else value for value in values]
        kinds = set(map(type, parts))
        if not kinds <= KIND_NAMES.keys():
            return values
        if kinds == {FloatList, Int64List}:
            return FloatList([changes.narrow(name, v) for v in values] if self._narrows else values)
        if BytesList in kinds and len(kinds) > 1:
            raise Misfit("would hold both bytes and numbers", "Pack features of one sort.", name)
        return kinds.pop()(values)


def _packed_type(types: list[Schema]) -> Schema:
    choices = [choice for type_ in types for choice in branches(type_)]
    items = required(merged(c["items"] if kind_of(c) == "array" else c for c in choices))
    kinds = {kind_of(choice) for choice in branches(items)}
    if len(kinds) > 1 and kinds <= NUMBERS | {"boolean"}:
        return "double" if kinds & FRACTIONS else "long"
    return items


class Keep:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    def plan(self, columns: Types) -> Types:
        return {name: columns[name] for name in self._names if name in columns}

    def changer(self, changes: Changes) -> Convert:
        return self.plan


class Drop:
    def __init__(self, names: list[str]) -> None:
        self._names = frozenset(names)

    def plan(self, columns: Types) -> Types:
        return {name: value for name, value in columns.items() if name not in self._names}

    def changer(self, changes: Changes) -> Convert:
        return self.plan


class Rename:
    """All at once, so that two names can be swapped."""

    _HINT = "Choose another name, or --drop the other column."

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names

    def plan(self, columns: Types) -> Types:
        try:
            return self._renamed(columns)
        except Misfit as misfit:
            raise UsageError(f"'{misfit.name}' {misfit.cause}", misfit.hint) from None

    def changer(self, changes: Changes) -> Convert:
        return self._renamed

    def _renamed(self, columns: dict[str, Any]) -> dict[str, Any]:
        renamed = {self.names.get(name, name): value for name, value in columns.items()}
        if len(renamed) < len(columns):
            names = [self.names.get(name, name) for name in columns]
            twice = next(name for name in self.names.values() if names.count(name) > 1)
            raise Misfit("would name two columns after --rename", self._HINT, twice)
        return renamed


class Unwrap:
    """Lists of at most one value as that value, for a table."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def plan(self, columns: Types) -> Types:
        def bare(schema: Schema) -> Schema:
            choices = branches(schema)
            return optional(merged(c["items"] if kind_of(c) == "array" else c for c in choices))

        return {n: bare(type_) if n in self._names else type_ for n, type_ in columns.items()}

    def changer(self, changes: Changes) -> Convert:
        def change(columns: dict[str, Any]) -> Row:
            for name in self._names & columns.keys():
                if isinstance(values := columns[name], list):
                    if len(values) > 1:
                        hint = "Correct its length in the schema, or leave out --unwrap."
                        raise Misfit(f"has {len(values):,} values, not one", hint, name)
                    columns[name] = values[0] if values else None
            return columns

        return change
