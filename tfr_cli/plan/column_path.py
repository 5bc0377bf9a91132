"""Runs the changes of a plan on a batch as columns, where the result is that of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfr_cli.errors import TfrError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.column_types import column_type, kinds_in, schema_of
from tfr_cli.model.scalars import Changes
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import columns_of, table_type
from tfr_cli.native.columns.column import Column
from tfr_cli.plan.source_type import SourceType
from tfr_cli.plan.survey import Request, Survey
from tfr_cli.steps.changes import Change, ColumnWork, Likeness, UseRows, or_use_rows
from tfr_cli.steps.typing import Conform, Wrap

_FEATURE_ITEMS = ("long", "float", "double", "string", "bytes")


class ColumnSource(NamedTuple):
    """How the source's batches become columns."""

    schema: Schema | None = None  # Of the columns that are used. None: each batch has its own.
    ignore_others: bool = False
    is_own_type: bool = False  # Every file that declares a type declares this one.
    changes: int = 0  # So many changes do no more than give rows this type.
    makes_examples: bool = False  # One of those is a contract's.
    whole_schema: Schema | None = None  # If `schema` leaves out columns that are not used.


def column_path(
    survey: Survey,
    request: Request,
    source: SourceType,
    changes: Sequence[Change],
    target: WriteOptions,
) -> ColumnPath | None:
    if not changes or source.opaque_decoder or target.as_values:
        return None
    reading = _column_source(survey, request, source, changes[0])
    needed = _needed_likeness(request, target)
    only_fits = len(changes) == 1 and isinstance(changes[0], Conform)
    if only_fits and FORMATS[target.format].uses_avro_schema and reading.schema == target.schema:
        needed = (
            Likeness.TYPED
        )  # Each value is read straight into the branch that it is written in.
    return ColumnPath(reading, changes, needed, request.to_table)


def _column_source(
    survey: Survey, request: Request, source: SourceType, first: Change
) -> ColumnSource:
    schema = source.records.schema
    if source.records.is_fitted:
        is_table = bool(getattr(first, "kept_types", None))  # It has what no Example can hold.
        return ColumnSource(schema, changes=1, makes_examples=not is_table)
    if isinstance(first, Wrap) and first.schema:
        return ColumnSource(first.schema, is_own_type=len(survey.headers) == 1, changes=1)
    if isinstance(first, Conform) and (source.records.changes or not schema):
        return ColumnSource(first.schema, changes=1)
    if not (used := request.fields.used_type(schema)):
        return ColumnSource(schema)
    one_type = len(survey.formats) == 1 and len(survey.headers) <= 1 and not source.partitions
    return ColumnSource(used, ignore_others=True, is_own_type=one_type, whole_schema=schema)


def _needed_likeness(request: Request, target: WriteOptions) -> Likeness:
    form = FORMATS[target.format]
    if not (target.schema and (request.to_table or request.to_examples)):
        return Likeness.EXACT
    # In a union, 1 and 1.0 would take different branches.
    type_ = column_type(table_type(target.schema, target.decoding.limits))
    has_unions = not type_ or "union" in kinds_in(type_)
    return Likeness.SPELLED if form.holds_text_cells or has_unions else Likeness.TYPED


class ColumnPath:
    """The changes of a plan, on columns.

    `needed` is the writer's. Without `to_table`, records that are Examples stay Examples.
    """

    def __init__(
        self, source: ColumnSource, changes: Sequence[Change], needed: Likeness, to_table: bool
    ) -> None:
        self._source, self._changes = source, changes[source.changes :]
        self._needed, self._to_table = needed, to_table
        self._examples = ExampleColumns()

    def run(self, batch: Batch) -> list[Item] | None:
        """The changed batch, after its problems. None if the rows must take it."""
        try:
            table, work = self._read(batch)
            work.changes.places = batch.places
            for change in self._changes:
                table = change.on_table(table, work)
            changes = work.changes
            changes.losses = dict(sorted(changes.losses.items(), key=lambda loss: loss[1][1]))
            warnings = list(changes.problems(batch.places.__getitem__))
            if work.are_examples and not self._to_table:
                return [*warnings, *as_examples(table, batch)]
        except UseRows:
            return None
        if work.likeness < self._needed:
            return None
        return [*warnings, ColumnBatch(table, batch.places, batch.size, schema_of(table.type))]

    def contract_columns(self, batch: Batch) -> ColumnBatch | None:
        """Examples that are to be a table, as the columns of the input's contract."""
        source, frames = self._source, batch.examples()
        is_wanted = source.makes_examples and self._to_table and not source.ignore_others
        return frames.columns(source.schema) if frames and source.schema and is_wanted else None

    def _read(self, batch: Batch) -> tuple[Column, ColumnWork]:
        source, frames = self._source, batch.examples()
        are_examples = source.makes_examples or (bool(frames) and not source.changes)
        if frames and source.schema:
            kindless = self._to_table or not are_examples  # Such a feature is null in a table.
            columns = frames.example_columns(source.schema, source.ignore_others, kindless)
            likeness = Likeness.SPELLED
        elif frames:
            columns, likeness = self._examples.of(frames), Likeness.SPELLED
        elif batch.schema is not None and not source.changes:
            columns, likeness = self._of_own_type(batch), Likeness.EXACT
        elif self._needed > Likeness.TYPED and batch.schema is None and not are_examples:
            columns, likeness = self._spelled(batch)
        else:
            columns = batch.columns(or_use_rows(source.schema), source.ignore_others)
            likeness = Likeness.SPELLED if are_examples else Likeness.TYPED
            if source.is_own_type and batch.schema is not None:
                likeness = Likeness.EXACT
        return or_use_rows(columns).table, ColumnWork(Changes(), likeness, are_examples)

    def _spelled(self, batch: Batch) -> tuple[ColumnBatch | None, Likeness]:
        schema = or_use_rows(self._source.whole_schema or self._source.schema)
        columns = batch.own_columns(schema)
        if self._source.changes:
            return columns and columns.columns(schema), Likeness.EXACT
        return columns, Likeness.EXACT if batch.cell_names else Likeness.SPELLED

    def _of_own_type(self, batch: Batch) -> ColumnBatch | None:
        schema = self._source.schema
        if schema and self._source.ignore_others and self._source.is_own_type:
            columns = batch.columns(schema, ignore_others=True)
            # Wide integers may be decimals in the rows.
            if columns and "integer" not in kinds_in(columns.table.type):
                return columns
        return batch.own_columns()


class ExampleColumns:
    """Makes columns of Examples that have had no first pass. Most batches are like the last."""

    def __init__(self) -> None:
        self._last_type: Schema | None = None

    def of(self, frames: FrameBatch) -> ColumnBatch | None:
        from tfr_cli.plan.type_profile import TypeProfile

        if columns := self._with_type(frames, self._last_type):
            return columns
        profile = TypeProfile(frames.decoding.limits)
        try:
            profile.add(frames)
        except TfrError:
            return None
        self._last_type = schema = profile.schema()
        return self._with_type(frames, schema)

    @staticmethod
    def _with_type(frames: FrameBatch, schema: Schema | None) -> ColumnBatch | None:
        # Where each record has a few of very many features, columns would be nearly all nulls.
        if not schema or len(columns_of(schema)) * frames.count > frames.size:
            return None
        return frames.example_columns(schema, ignore_others=False, kindless=False)


def as_examples(table: Column, source: Batch) -> list[Item]:
    """A table of features as Examples, with any warnings."""
    from tfr_cli.formats.tfrecord.to_example import payloads_from_columns

    for feature in table.type.children:
        if feature.kind != "array" or feature.children[0].kind not in _FEATURE_ITEMS:
            raise UseRows
    columns = ColumnBatch(table, source.places, source.size, schema_of(table.type))
    frames = source.frames()
    options = WriteOptions(decoding=frames.decoding) if frames else WriteOptions()
    return list(or_use_rows(payloads_from_columns(columns, options) or None))
