"""--pack: the values of several columns as one list."""

from __future__ import annotations

from typing import Any

from tfr_cli.errors import UsageError
from tfr_cli.model.column_types import column_type, schema_of
from tfr_cli.model.features import KIND_NAMES
from tfr_cli.model.scalars import Changes, Convert, Misfit
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.types import FRACTIONS, NUMBERS, branches, items_of, kind_of, merged, required
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.reshaping import cast_column, list_lengths, narrow_column, pack_columns
from tfr_cli.options.settings import Settings
from tfr_cli.steps.changes import (
    ColumnWork,
    Fields,
    FieldStep,
    Likeness,
    Types,
    UseRows,
    names_in,
    or_use_rows,
    pairs_in,
)

_PLAIN_NUMBERS = {int, float}
_SPELLED_ALIKE = ({"int", "long"}, {"float", "double"}, {"string", "bytes"})
_EXACT_DIGITS = 15  # Of a decimal that a double always holds.


class Pack(FieldStep):
    """Each pack may use those before it, and several may share a column."""

    takes_feature_lists = False

    def __init__(self, settings: Settings) -> None:
        packs = pairs_in("--pack", settings.pack, "NAME=a,b,c")
        self._packs = {name: names_in("--pack", [text]) for name, text in packs.items()}
        self.makes = list(packs)
        self.reads = [
            name
            for at, names in enumerate(self._packs.values())
            for name in names
            if name not in list(packs)[:at]
        ]
        self.wants_numbers = self._sources = {n for names in self._packs.values() for n in names}
        self._used = self._sources - packs.keys()

    def name_after(self, name: str) -> str | None:
        return None if name in self._used else name

    def why_gone(self, name: str, flag: str) -> UsageError:
        pack = next(pack for pack, names in reversed(self._packs.items()) if name in names)
        message = f"'{name}' is no longer a column, since --pack put it in '{pack}'"
        return UsageError(message, f"Name '{pack}' instead.")

    def type_after(self, columns: Types) -> Types:
        columns = dict(columns)
        for name, sources in self._packs.items():
            if name in columns and name not in sources:
                raise UsageError(f"--pack would replace the column '{name}'", "Choose a new name.")
            columns[name] = Array(_packed_type([columns.get(n, "null") for n in sources]))
        return {name: type_ for name, type_ in columns.items() if name not in self._used}

    def on_row(self, changes: Changes) -> Convert:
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
            narrows = self.around.narrows and not self._is_cast(name)
            return FloatList([changes.narrow(name, v) for v in values] if narrows else values)
        if BytesList in kinds and len(kinds) > 1:
            raise Misfit("would hold both bytes and numbers", "Pack features of one sort.", name)
        return kinds.pop()(values)

    def _is_cast(self, name: str) -> bool:
        return any(name in step.wants_numbers for step in self.around.later)

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        fields = dict(fields)
        for name, sources in self._packs.items():
            if name in fields and name not in sources:
                raise UseRows
            parts = [or_use_rows(fields.get(source)) for source in sources]
            items = self._item_type(parts, work)
            alike = tuple(self._with_item_type(name, part, items) for part in parts)
            kinds = {_items_of(part).type.kind for part in parts}
            one_spelling = len(kinds) == 1 or kinds in _SPELLED_ALIKE or items.kind == "float"
            if not one_spelling and (name in self._sources or not self._is_cast(name)):
                work.at_most(Likeness.TYPED)
                if "boolean" in kinds and any(map(_has_empty_list, parts)):
                    raise UseRows  # Where a row has no number, its booleans stay booleans.
            fields[name] = or_use_rows(pack_columns(alike, ColumnType("array", children=(items,))))
        return {name: column for name, column in fields.items() if name not in self._used}

    def _item_type(self, parts: list[Column], work: ColumnWork) -> ColumnType:
        if work.are_examples and any(part.type.kind != "array" for part in parts):
            raise UseRows
        distinct = dict.fromkeys(part.type for part in parts)
        items = or_use_rows(column_type(_packed_type(list(map(schema_of, distinct)))))
        narrows = work.are_examples and self.around.narrows and items.kind == "double"
        return ColumnType("float") if narrows else items

    def _with_item_type(self, name: str, part: Column, type_: ColumnType) -> Column:
        items = _items_of(part)
        own = items.type._replace(nullable=False)
        if own == type_:
            return part
        may_round = own.kind == "decimal" and self._may_lose_digits(name, own)
        if may_round or type_.kind not in ("long", "float", "double", "bytes"):
            raise UseRows
        if type_.kind == "float":
            doubles = or_use_rows(cast_column(items, ColumnType("double")))
            items, changed = or_use_rows(narrow_column(doubles, type_))
            if changed:
                raise UseRows
        else:
            items = or_use_rows(cast_column(items, type_))
        return part.with_items(items) if part.type.kind == "array" else items

    def _may_lose_digits(self, name: str, decimal: ColumnType) -> bool:
        """Whether the rows might refuse a decimal that, as a double, would pass unseen."""
        if self.around.narrows:
            return decimal.size > _EXACT_DIGITS
        return not self._is_cast(name)  # The writer of Examples rounds a double freely.


def _items_of(part: Column) -> Column:
    return part.children[0] if part.type.kind == "array" else part


def _has_empty_list(part: Column) -> bool:
    return part.type.kind == "array" and 0 in (list_lengths(part) or ())


def _packed_type(types: list[Schema]) -> Schema:
    choices = [choice for type_ in types for choice in branches(type_)]
    items = required(merged(map(items_of, choices)))
    kinds = {kind_of(choice) for choice in branches(items)}
    if kinds == {"long"}:
        return "long"  # Durations are packed as their counts, whatever their units.
    if len(kinds) > 1 and kinds <= NUMBERS | {"boolean"}:
        return "double" if kinds & FRACTIONS else "long"
    return items
