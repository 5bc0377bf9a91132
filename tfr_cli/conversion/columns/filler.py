"""Puts a value in place of each null and NaN, in a row or in columns."""

from __future__ import annotations

from typing import NamedTuple

from tfr_cli.conversion.column_work import ColumnWork, Likeness, or_use_rows
from tfr_cli.conversion.columns.steps import Fields
from tfr_cli.model.column_types import column_type, kinds_in
from tfr_cli.model.constant_columns import constant_column
from tfr_cli.model.types import (
    is_moment,
)
from tfr_cli.model.values import Row, Schema
from tfr_cli.native import Buffer
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.kernels import null_column
from tfr_cli.native.columns.reshaping import fill_column


class Filler(NamedTuple):
    """How to fill one position in a row."""

    null: Row = None  # What a null becomes. None: it stays.
    nan: Row = None
    items: Filler | None = None
    fields: dict[str, Filler] | None = None
    null_type: Schema = "null"

    def fill(self, value: Row) -> Row:
        if value is None:
            return self.null
        if self.items and isinstance(value, list):
            return type(value)(map(self.items.fill, value))
        if isinstance(value, dict):
            if self.items:
                return {key: self.items.fill(item) for key, item in value.items()}
            return self.fill_members(dict(value))
        nan = self.items.nan if self.items else self.nan
        return nan if nan is not None and (value != value or value == "NaN") else value

    def fill_members(self, members: dict[str, Row]) -> dict[str, Row]:
        for name, filler in (self.fields or {}).items():
            value = members.get(name)
            if type(value) not in (int, float) or value != value:
                value = filler.fill(value)
                if value is not None:
                    members[name] = value
        return members

    def fill_fields(
        self, fields: Fields, length: int, parent: Buffer | None, work: ColumnWork
    ) -> Fields:
        """`parent` is the validity of the record that has these fields."""
        fields = dict(fields)
        for name, filler in (self.fields or {}).items():
            if name in fields or filler.null is not None:
                column = fields.get(name) or Column(ColumnType("null", True), length)
                fields[name] = filler._fill_column(column, parent, work)
        return fields

    def _fill_column(self, column: Column, parent: Buffer | None, work: ColumnWork) -> Column:
        kind = column.type.kind
        if kind == "record":
            fields = self.fill_fields(column.fields, column.length, column.validity, work)
            return column.with_fields(fields)
        if self.items and kind == "map":
            entries = column.children[0]
            values = self.items._fill_column(entries.children[1], None, work)
            return column.with_items(entries.with_fields(entries.fields | {"value": values}))
        if self.items and kind == "array":
            column = column.with_items(self.items._fill_column(column.children[0], None, work))
        nans = self.nan is not None
        if self.null is None or not (nans or column.null_count):
            return column
        if kind == "null":
            type_ = or_use_rows(column_type(self.null_type))._replace(nullable=True)
            column = or_use_rows(null_column(type_, column.length))
        value = or_use_rows(constant_column(self.null, column.type))
        filled = or_use_rows(fill_column(column, value, nans, parent))
        has_spellings = any(k == "decimal" or is_moment(k) for k in kinds_in(value.type))
        if has_spellings and filled is not column:
            work.at_most(Likeness.TYPED)  # A row has the value as it was typed.
        return filled
