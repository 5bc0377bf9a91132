"""Spark's key=value folders as columns."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from tfr_cli.conversion.column_path import ExampleColumns, as_examples
from tfr_cli.conversion.column_work import UseRows, or_use_rows
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, Item, RowBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.csv.batch import CsvBatch
from tfr_cli.formats.csv.cells import cell_kind
from tfr_cli.model.column_types import schema_of
from tfr_cli.model.constant_columns import constant_column
from tfr_cli.model.scalars import EXACT_IN_DOUBLE, spelled
from tfr_cli.model.types import (
    array_of,
    branches,
    columns_of,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
    optional,
    record_of,
    union,
    with_columns,
)
from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, Row, Schema
from tfr_cli.native.columns.column import ColumnType
from tfr_cli.native.columns.kernels import take
from tfr_cli.storage.base import Input

_FEATURE_ITEMS = {"long": "long", "double": "float"}  # Any other kind is text in a feature.
_DATE = {"type": "int", "logicalType": "date"}


def _kind(text: str) -> str:
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            date.fromisoformat(text)
            return "date"
    kind = cell_kind(text)
    return kind if kind in ("long", "double") else "string"


def _common_kind(texts: list[str]) -> str:
    kinds = set(map(_kind, texts))
    if kinds == {"long", "double"} and all(abs(float(text)) < EXACT_IN_DOUBLE for text in texts):
        return "double"
    return kinds.pop() if len(kinds) == 1 else "string"


class Partitions:
    """A key has one type over all the inputs. A record's own field of that name is kept."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        inputs = list(inputs)
        values: dict[str, list[str]] = {}
        for input in inputs:
            for key, value in input.partitions:
                values.setdefault(key, []).extend([] if value is None else [value])
        self.kinds = {key: _common_kind(list(set(texts))) for key, texts in values.items()}
        self._nullable = {key for key, texts in values.items() if len(texts) < len(inputs)}
        self._examples = ExampleColumns()

    def plan(self, schema: Schema, as_features: bool) -> Schema:
        """`schema` with the columns, which are lists of one `as_features`."""
        if is_sequence(schema):
            parts = columns_of(schema)
            context = parts["context"] if columns_of(parts.get("context", "null")) else None
            planned = self.plan(context or record_of({}, "Context"), as_features)
            return with_columns(schema, parts | {"context": planned})
        if [kind_of(branch) for branch in branches(schema)] != ["record"]:
            return schema
        columns = columns_of(schema)
        for key, kind in self.kinds.items():
            feature = array_of(_FEATURE_ITEMS.get(kind, "string"))
            type_ = feature if as_features else _DATE if kind == "date" else kind
            columns.setdefault(key, optional(type_) if key in self._nullable else type_)
        return union([with_columns(branches(schema)[0], columns)], is_nullable(schema))

    def values(self, input: Input) -> dict[str, Row]:
        return {key: text and self._value(key, text) for key, text in input.partitions}

    def add(
        self, batch: Batch, input: Input, by_rows: bool, written: Schema | None = None
    ) -> Iterator[Item]:
        values = self.values(input)
        features = {key: _feature(value) for key, value in values.items() if value is not None}
        if not by_rows:
            with suppress(UseRows):
                return iter(self._add_to_columns(batch, values, features, written))
        return self._add_to_rows(batch, values, features)

    def add_to_cells(self, batch: CsvBatch, input: Input) -> CsvBatch:
        """The rows stay text, so that they can still be written as they were spelled."""
        values = {key: v for key, v in self.values(input).items() if key not in batch.names}
        cells = {key: "" if v is None else spelled(v).decode() for key, v in values.items()}
        return batch.with_columns(cells, self.plan(batch.file.options.schema or "null", False))

    def _add_to_columns(
        self, batch: Batch, values: dict[str, Row], features: dict[str, Row], written: Schema | None
    ) -> list[Item]:
        """Examples stay Examples, unless they go straight into a table of the type `written`."""
        frames, direct = batch.as_example_frames(), None
        if frames and written:
            own = {name: t for name, t in columns_of(written).items() if name not in features}
            direct = frames.columns(record_of(own))
        columns = direct or (self._examples.of(frames) if frames else batch.as_columns())
        table = or_use_rows(columns).table
        fields, every_row = table.fields, array("Q", bytes(8 * batch.count))
        if "feature_lists" in fields or table.null_count or (frames and fields.keys() & features):
            raise UseRows
        for key, value in (features if frames else values).items():
            kind = or_use_rows(self.kinds.get(key))
            item = ColumnType(_FEATURE_ITEMS.get(kind, "string"))
            type_ = ColumnType("array", children=(item,)) if frames else ColumnType(kind, True)
            fields.setdefault(key, take(or_use_rows(constant_column(value, type_)), every_row))
        table = table.with_fields(fields)
        if frames and not direct:
            return as_examples(table, frames)
        return [ColumnBatch(table, batch.places, batch.size, schema_of(table.type))]

    def _add_to_rows(
        self, batch: Batch, values: dict[str, Row], features: dict[str, Row]
    ) -> Iterator[Item]:
        def extended(row: Any) -> Any:
            if is_sequence_row(row):
                context = row.get("context")
                return type(row)(row | {"context": extended({} if context is None else context)})
            if isinstance(row, Example):
                return Example(sorted((features | row).items()))
            return row | {key: value for key, value in values.items() if key not in row}

        for item in batch.decode():
            if isinstance(item, Problem):
                yield item
                continue
            rows = [extended(row) if isinstance(row, dict) else row for row in item.rows]
            schema = item.schema and self.plan(item.schema, as_features=False)
            yield RowBatch(rows, item.places, item.size, schema)
            if not all(isinstance(row, dict) for row in rows):
                message = "records that are not objects cannot take the partition folders' values"
                yield Problem("partitions", message, "Give --no-partitions.", item.places[0])

    def _value(self, key: str, text: str) -> Row:
        kind = self.kinds.get(key) or _kind(text)
        with suppress(ValueError):  # A folder that appears under --watch may break the pattern.
            if kind in ("long", "double"):
                return int(text) if kind == "long" else float(text)
            if kind == "date":
                return date.fromisoformat(text)
        return text


def _feature(value: Row) -> Row:
    if isinstance(value, int | float):
        return Int64List([value]) if isinstance(value, int) else FloatList([value])
    return BytesList([spelled(value)])
