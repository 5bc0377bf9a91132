"""Spark's key=value folders, as fields of the records in them."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.batch import Batch, CellParsers, Item, LineBatch, PackedBatch, RowBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.csv.cells import cell_kind
from tfr_cli.formats.tfrecord.added_fields import as_feature
from tfr_cli.model.column_types import column_type
from tfr_cli.model.conform_columns import constant_column
from tfr_cli.model.schema import Array, Primitive, Schema
from tfr_cli.model.types import (
    branches,
    columns_of,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
    of_kind,
    optional,
    record_of,
    union,
    with_columns,
)
from tfr_cli.model.values import Example, JsonStyle, Row
from tfr_cli.native.columns.kernels import take
from tfr_cli.storage.base import Input

if TYPE_CHECKING:
    from tfr_cli.formats.csv.inference import CsvColumns
    from tfr_cli.formats.tfrecord.batch import FrameBatch
    from tfr_cli.source.dataset import Dataset

_FEATURE_ITEMS: dict[str, Primitive] = {
    "long": "long",
    "double": "float",
}  # Any other kind is text in a feature.
_WHOLE_IN_FLOAT32 = 2**24  # Past it, a feature would change the value's whole part.
_NEVER_OBJECTS = ("bytes", "utf-8", "tensor")  # Decoders.


def _kind(text: str) -> str:
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            date.fromisoformat(text)
            return "date"
    kind = cell_kind(text)
    # Any other spelling would be lost, and 1.10 would fall together with 1.1.
    if kind == "long" and str(int(text)) == text:
        return kind
    is_plain = kind == "double" and repr(float(text)) == text
    return kind if is_plain and abs(float(text)) < _WHOLE_IN_FLOAT32 else "string"


def _common_kind(texts: list[str]) -> str:
    kinds = set(map(_kind, texts))
    return kinds.pop() if len(kinds) == 1 else "string"


class Partitions:
    """The keys of a dataset's partition folders, each with one type over all the inputs."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        inputs = list(inputs)
        values: dict[str, list[str]] = {}
        for input in inputs:
            for key, value in input.partitions:
                values.setdefault(key, []).extend([] if value is None else [value])
        self.kinds = {key: _common_kind(list(set(texts))) for key, texts in values.items()}
        self._nullable = {key for key, texts in values.items() if len(texts) < len(inputs)}
        self._only: Collection[str] | None = None

    def only(self, keys: Collection[str]) -> Self:
        """The same, without any other key."""
        other = copy(self)
        other.kinds = {key: kind for key, kind in self.kinds.items() if key in keys}
        other._only = keys
        return other

    def type_with_keys(self, schema: Schema, as_features: bool = False) -> Schema:
        """`schema` with a column for each key that it lacks: a list of one, `as_features`."""
        if is_sequence(schema):
            parts = columns_of(schema)
            context = parts["context"] if columns_of(parts.get("context", "null")) else None
            extended = self.type_with_keys(context or record_of({}, "Context"), as_features)
            return with_columns(schema, parts | {"context": extended})
        if [kind_of(branch) for branch in branches(schema)] != ["record"]:
            return schema
        columns = columns_of(schema)
        for key, kind in self.kinds.items():
            feature = Array(_FEATURE_ITEMS.get(kind, "string"))
            type_ = feature if as_features else of_kind(kind)
            columns.setdefault(key, optional(type_) if key in self._nullable else type_)
        return union([with_columns(branches(schema)[0], columns)], is_nullable(schema))

    def added_to(self, items: Iterator[Item], input: Input) -> Iterator[Item]:
        """The batches of `input`, with its folders' values."""
        values = {
            key: text and self._value(key, text)
            for key, text in input.partitions
            if self._only is None or key in self._only
        }
        schema: tuple[Schema | None, Schema | None] = None, None
        for item in items:
            if not values or isinstance(item, Problem) or item.decoder in _NEVER_OBJECTS:
                yield item
                continue
            if item.schema is not schema[0]:
                schema = item.schema, item.schema and self.type_with_keys(item.schema)
            yield _InFolders(item, values, self, schema[1])

    def _value(self, key: str, text: str) -> Row:
        kind = _kind(text)
        # A folder that appears under --watch may break the pattern.
        if kind == "string" or kind != self.kinds.get(key, kind):
            return text
        if kind == "date":
            return date.fromisoformat(text)
        return int(text) if kind == "long" else float(text)


def without_nested_keys(
    partitions: Partitions, dataset: Dataset, inputs: Sequence[Input]
) -> Partitions | None:
    """Without a key such as `meta/lang` that the records hold themselves, inside a field."""
    nested = {key for key in partitions.kinds if "/" in key and _is_nested(key, dataset, inputs)}
    if not nested:
        return partitions
    others = partitions.kinds.keys() - nested
    return partitions.only(others) if others else None


def _is_nested(key: str, dataset: Dataset, inputs: Sequence[Input]) -> bool:
    """One record speaks for all. It is best taken from a folder that has a value."""
    from tfr_cli.model.paths import step_into, taken_out

    with_value = [one for one in inputs if dict(one.partitions).get(key) is not None]
    with suppress(DataError):  # Reading the records will tell.
        batch = dataset.narrowed(with_value or list(inputs)).first_batch()
        for rows in batch.take([0]).decode() if batch and batch.count else ():
            row = None if isinstance(rows, Problem) else rows.rows[0]
            if isinstance(row, dict) and key not in row:
                return bool(taken_out(row, key) if with_value else step_into(row, key))
    return False


class _InFolders(Batch):
    """Stored records and their folders' values, joined only in the form that is asked for.

    A record's own field of the same name is kept.
    """

    def __init__(
        self, stored: Batch, values: dict[str, Row], partitions: Partitions, schema: Schema | None
    ) -> None:
        own = stored.cell_names or columns_of(stored.schema or "null")
        self._values = {key: value for key, value in values.items() if key not in own}
        self._stored, self._partitions, self.schema = stored, partitions, schema
        self.count, self.size, self.places = stored.count, stored.size, stored.places
        self.decoder, self.guessed = stored.decoder, stored.guessed
        self.is_decoded = stored.is_decoded

    def _around(self, stored: Batch) -> Self:
        return type(self)(stored, self._values, self._partitions, self.schema)

    def take(self, rows: Sequence[int]) -> Self:
        return self._around(self._stored.take(rows))

    def read_as(self, decoder: str | None) -> Batch:
        return self._around(self._stored.read_as(decoder))

    def typed_as(self, schema: Schema) -> Batch:
        return self._around(self._stored.typed_as(schema))

    @property
    def cell_names(self) -> Sequence[str] | None:
        own = self._stored.cell_names
        return own and [*own, *self._values]

    def infer_cells(self, found: CsvColumns | None) -> CsvColumns | None:
        return self._stored.infer_cells(found)

    def check(self) -> Iterator[Problem]:
        return self._stored.check()

    def offsets(self) -> Sequence[int]:
        return self._stored.offsets()

    def stored_bounds(self) -> tuple[array[int], int] | None:
        return self._stored.stored_bounds()

    def packed(self) -> PackedBatch | None:
        return self._packed

    @cached_property
    def _packed(self) -> PackedBatch | None:
        return self._stored.packed_with(self._values, self._key_types)

    @cached_property
    def _key_types(self) -> Schema:
        known = columns_of(self._partitions.type_with_keys(record_of({})))
        return record_of({key: known.get(key, optional("string")) for key in self._values})

    def frames(self) -> FrameBatch | None:
        return self._packed.frames() if self.decoder and self._packed else None

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        examples = self.examples()
        return examples.json_lines(style) if examples else super().json_lines(style)

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        if examples := self.examples():
            return examples.decode(exact)
        return self._extended(self._stored.decode(exact))

    def decode_leniently(self, parser_of: CellParsers) -> Iterator[RowBatch | Problem]:
        if not self.cell_names:
            return self.decode()
        return self._extended(self._stored.decode_leniently(parser_of))

    def _extended(self, items: Iterator[RowBatch | Problem]) -> Iterator[RowBatch | Problem]:
        for item in items:
            if isinstance(item, Problem):
                yield item
                continue
            rows = [self._with_values(row) if isinstance(row, dict) else row for row in item.rows]
            yield RowBatch(rows, item.places, item.size, self.schema if item.schema else None)
            if not all(isinstance(row, dict) for row in rows):
                yield lost_values(item.places[0])

    def _with_values(self, row: Any) -> Any:
        if is_sequence_row(row):
            context = row.get("context")
            return type(row)(
                row | {"context": self._with_values({} if context is None else context)}
            )
        lacked = {key: value for key, value in self._values.items() if row.get(key) is None}
        if isinstance(row, Example):
            features = {key: as_feature(v) for key, v in lacked.items() if v is not None}
            return Example(sorted((row | features).items()))
        return row | lacked

    def columns(self, schema: Schema, ignore_others: bool = False) -> ColumnBatch | None:
        return self._filled(self._stored.columns, schema, ignore_others)

    def own_columns(
        self, untyped_as: Schema | None = None, ignore_others: bool = False
    ) -> ColumnBatch | None:
        if self.schema is None and not self.cell_names:
            return self._filled(self._stored.own_columns, untyped_as, ignore_others)
        if not (own := self._stored.own_columns()):
            return None
        schema = with_columns(own.schema, columns_of(own.schema) | columns_of(self._key_types))
        return self._filled(own.columns, schema, False)

    def _filled(
        self,
        read: Callable[[Schema, bool], ColumnBatch | None],
        schema: Schema | None,
        partly: bool,
    ) -> ColumnBatch | None:
        """What `read` gives, with the values in the columns that it leaves null."""
        if not schema or kind_of(schema) != "record" or not (type_ := column_type(schema)):
            return None
        wanted = columns_of(schema)
        if is_sequence(schema) or not (partly or self._values.keys() <= wanted.keys()):
            return None
        keys = [key for key in self._values if key in wanted]
        if not (
            stored := read(
                with_columns(schema, wanted | {k: optional(wanted[k]) for k in keys}), partly
            )
        ):
            return None
        fields, first_row = stored.table.fields, array("Q", bytes(8 * self.count))
        for key in keys:
            value = as_feature(self._values[key]) if self.holds_examples else self._values[key]
            field_type = type_.children[type_.names.index(key)]
            is_absent = fields[key].null_count == self.count or fields[key].type.kind == "null"
            fits = value is not None or field_type.nullable
            if not (is_absent and fits and (one := constant_column(value, field_type))):
                return None
            fields[key] = take(one, first_row)
        return ColumnBatch(stored.table.with_fields(fields), self.places, self.size, schema)


def lost_values(place: Place | None = None) -> Problem:
    message = "records that are not objects cannot take the partition folders' values"
    hint = "Name a --decoder that gives objects, or give --no-partitions."
    return Problem("partitions", message, hint, place)
