"""Reads just some named features of a batch, as columns where it can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfr_cli.errors import LimitError, Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.model.types import (
    array_of,
    columns_of,
    is_sequence,
    optional,
    record_of,
    table_type,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row, Schema
from tfr_cli.native.example.projection import project_examples

_FEATURE_TYPES: dict[type, Schema] = {
    Int64List: optional(array_of("long")),
    FloatList: optional(array_of("float")),
    BytesList: optional(array_of("bytes")),
}


class Projection:
    """It remembers the last batch's types, since the next most likely has them too."""

    def __init__(self, names: Sequence[str], limits: Limits) -> None:
        self._names, self._limits = names, limits
        self._declared: tuple[Schema | None, Schema | None] = None, None
        self._of_examples: Schema | None = None

    def type_of(self, batch: Batch) -> Schema | None:
        """The declared type of the fields that hold the names."""
        declared, narrowed = self._declared
        if batch.schema is not declared:
            narrowed = None if batch.schema is None else self._narrowed(batch.schema)
            self._declared = batch.schema, narrowed
        return narrowed

    def _narrowed(self, declared: Schema) -> Schema | None:
        try:
            schema = table_type(declared, self._limits)
        except (LimitError, RecursionError):
            return None
        if is_sequence(schema) or not (fields := columns_of(schema)):
            return schema
        return record_of({name: type_ for name, type_ in fields.items() if self._holds(name)})

    def _holds(self, field: str) -> bool:
        return any(name == field or name.startswith(f"{field}/") for name in self._names)

    def columns(self, batch: Batch) -> ColumnBatch | None:
        if not batch.as_example_frames():
            schema = self.type_of(batch)
            return batch.columns(schema, ignore_others=True) if schema else None
        if self._of_examples is None:
            for _ in self.decode(batch.take(range(min(batch.count, 1)))):
                pass
        return batch.columns(self._of_examples, ignore_others=True) if self._of_examples else None

    def decode(self, batch: Batch) -> Iterator[RowBatch | Problem]:
        """As `Batch.decode`, but the rows may lack the features that are not named."""
        frames = batch.as_example_frames()
        if not frames:
            yield from batch.decode()
            return
        for part in self._projected(frames):
            for item in part.decode():
                if not isinstance(item, Problem):
                    self._learn_types(item.rows)
                yield item

    def _projected(self, frames: FrameBatch) -> Iterator[FrameBatch]:
        names: dict[str, str | None] = {name: name for name in self._names}
        as_sequence = frames.decoder == "sequence-example"
        for data, run in frames.runs(
            lambda data, reject: project_examples(data, reject, as_sequence, names, False)
        ):
            yield run.repacked(data, run.count, run.places) if isinstance(data, bytes) else run

    def _learn_types(self, rows: list[Row]) -> None:
        """A name that no Example has had yet is null, so a batch that has it comes here."""
        types = dict.fromkeys(self._names, "null") | columns_of(self._of_examples or "null")
        for name in self._names:
            values = (row.get(name) for row in rows if isinstance(row, dict))
            known = (_FEATURE_TYPES.get(type(value)) for value in values)
            types[name] = next(filter(None, known), types[name])
        if not self._of_examples or types != columns_of(self._of_examples):
            self._of_examples = record_of(types)
