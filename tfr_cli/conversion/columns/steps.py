"""What a step of the column options is, and the small ones: keep, drop, rename and unwrap."""

from __future__ import annotations

from typing import Any, Protocol, TypeVar

from tfr_cli.conversion.column_work import ColumnWork, UseRows, or_use_rows
from tfr_cli.errors import UsageError
from tfr_cli.model.scalars import Changes, Convert, Misfit
from tfr_cli.model.types import (
    branches,
    kind_of,
    merged,
    optional,
)
from tfr_cli.model.values import Row, Schema
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.reshaping import unwrapped

Types = dict[str, Schema]
Fields = dict[str, Column]
_Value = TypeVar("_Value")


class ColumnStep(Protocol):
    def plan(self, columns: Types) -> Types:
        """The columns' types after this step. It is not called where they are unknown."""

    def changer(self, changes: Changes) -> Convert:
        """A function from one row's columns, which it may change in place, to the new ones."""

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        """The same for `length` rows at once. It raises UseRows where it cannot match them."""


class Keep:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    def plan(self, columns: dict[str, _Value]) -> dict[str, _Value]:
        return {name: columns[name] for name in self._names if name in columns}

    def changer(self, changes: Changes) -> Convert:
        return self.plan

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        return self.plan(fields)


class Drop:
    def __init__(self, names: list[str]) -> None:
        self._names = frozenset(names)

    def plan(self, columns: dict[str, _Value]) -> dict[str, _Value]:
        return {name: value for name, value in columns.items() if name not in self._names}

    def changer(self, changes: Changes) -> Convert:
        return self.plan

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        return self.plan(fields)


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

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        try:
            return self._renamed(fields)
        except Misfit:
            raise UseRows from None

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

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        lists = (name for name in self._names & fields.keys() if fields[name].type.kind == "array")
        return fields | {n: or_use_rows(unwrapped(fields[n])) for n in lists}
