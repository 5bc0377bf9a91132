"""`-d tfds`: the step that nests a TFDS folder's Examples by its `features.json`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfr_cli.decoders.arrays import NUMBER_DTYPES, number_type
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.tfds.features import BYTES, TEXT, Feature, Features, Group, Sequence
from tfr_cli.formats.tfds.nesting import Nesting, stored_kinds
from tfr_cli.formats.tfds.values import ColumnValues, RowValues
from tfr_cli.limits import Limits
from tfr_cli.model.conform_columns import conformed
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.types import of_kind, optional, record_of
from tfr_cli.model.values import Row
from tfr_cli.steps.unpack import Unpack, unpack_rows


class NestFeatures(Unpack):
    def __init__(self, features: Features, limits: Limits) -> None:
        self._root, self._flat, self._limits = features.root, features.flat, limits
        self._kinds = dict(stored_kinds(features.root))
        self._stored_type = record_of(
            {k: optional(Array(of_kind(t))) for k, t in self._kinds.items()}
        )
        self._type = None if features.flat else _type_of(features.root, "Row")

    def gives_type(self, has_type: bool) -> bool:
        return self._type is not None

    def type_after(self, schema: Schema | None) -> Schema | None:
        return self._type

    def on_columns(self, batch: Batch, schema: Schema | None) -> Iterator[Batch] | None:
        columns = self._nested_columns(batch, schema) if schema else None
        return iter([columns]) if columns else None

    def on_rows(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        return map_batches(self._nested_rows, batch.decode())

    def _nested_columns(self, batch: Batch, schema: Schema) -> ColumnBatch | None:
        if not (flat := batch.columns(self._stored_type)):
            return None
        try:
            nested = Nesting(ColumnValues(flat.table), self._limits).records(self._root)
        except DataError:
            return None
        table = conformed(nested, schema)
        return table and ColumnBatch(table, batch.places, table.nbytes, schema)

    def _nested_rows(self, batch: RowBatch) -> Iterator[Item]:
        for at, row in enumerate(batch.rows):
            for key in sorted(row.keys() - self._kinds.keys()):
                if not self._stays_flat(key):
                    message = f"'{key}' is not in features.json, and is left out"
                    hint = "Without -d tfds, every feature is read."
                    yield Problem("unknown-fields", message, hint, batch.places[at], topic=key)
        yield from unpack_rows(batch, self._nested_row, self._type)

    def _nested_row(self, example: Any) -> list[Row]:
        if not self._kinds:
            return [example]
        values = RowValues(example, marks_kinds=self._type is None)
        (row,) = Nesting(values, self._limits).records(self._root)
        if self._flat:
            row |= {key: value for key, value in example.items() if self._stays_flat(key)}
        return [row]

    def _stays_flat(self, key: str) -> bool:
        inside = (not flat or key == flat or key.startswith(f"{flat}/") for flat in self._flat)
        return key not in self._kinds and any(inside)


def _type_of(feature: Feature, name: str) -> Schema:
    """`name` is for a record."""
    if isinstance(feature, Group):
        children = enumerate(feature.features.items())
        return record_of(
            {key: _type_of(child, f"{name}_{at}") for at, (key, child) in children}, name
        )
    if isinstance(feature, Sequence):
        return Array(_type_of(feature.feature, name))
    schema: Schema
    if feature.dtype in (TEXT, BYTES):
        schema = "string" if feature.dtype == TEXT else "bytes"
    elif feature.encoding == "none" and "float" in feature.dtype:
        schema = "float"  # An Example has no other.
    else:
        schema = number_type(NUMBER_DTYPES[feature.dtype])
    for _ in feature.shape:
        schema = Array(schema)
    return optional(schema) if feature.optional else schema
