"""Unpacked records that have no type yet, as a column with a form."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from typing import Self

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, LineBatch, Places, RowBatch, UntypedBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.model.column_types import UseRows
from tfr_cli.model.form_paths import without_lists
from tfr_cli.model.forms import Formed
from tfr_cli.model.inference import Shape
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import JsonStyle


class FormedBatch(UntypedBatch):
    """Records as a column and its `Form` (see model/forms.py). All are known to decode."""

    is_decoded = True

    def __init__(self, records: Formed, places: Places) -> None:
        self._records, self.places, self.count = records, places, records.column.length
        self.size = max(records.column.nbytes, self.count)

    def with_type(self, schema: Schema | None) -> Batch:
        """As records that declare this type, if there is one."""
        if schema is None:
            return self
        return self.columns(schema) or self._rows(schema)

    def formed(self) -> Formed:
        return self._records

    def take(self, rows: Sequence[int]) -> Self:
        if rows == range(self.count):
            return self
        return type(self)(self._records.take(rows), self.places.take(rows))

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        yield self._rows(None)

    def _rows(self, schema: Schema | None) -> RowBatch:
        column, form = self._records
        return RowBatch(form.rows(column), self.places, self.size, schema)

    def check(self) -> Iterator[Problem]:
        return iter(())

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        try:
            records = without_lists(self._records, style.unwrap) if style.unwrap else self._records
            text, bounds = records.json_lines(style.quote_ints)
        except UseRows:
            yield from super().json_lines(style)
        else:
            yield LineBatch(text, self.count, self.places, array("Q", bounds))

    def shape(self) -> Shape | None:
        try:
            return self._records.shape()
        except UseRows:
            return None

    def _columns(self, schema: Schema, as_is: bool, ignore_others: bool) -> ColumnBatch | None:
        try:
            table = self._records.table(schema, as_is, ignore_others)
        except UseRows:
            return None
        return ColumnBatch(table, self.places, self.size, schema)
