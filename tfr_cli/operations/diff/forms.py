"""Brings the records of two datasets into one form, in which equal content has equal frames.

If either holds Examples, the other's records are mapped to Examples. Otherwise they are compared
as rows, since that mapping would narrow their floats and hide a difference.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from tfr_cli.contracts.contract import Contract
from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import LimitError, Notices, Problem, error_for
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.row_form import RowForm, flat_type
from tfr_cli.model.values import Schema
from tfr_cli.native.example.diff import digest_records
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.storage.base import Buffer

if TYPE_CHECKING:
    from tfr_cli.contracts.as_examples import ExampleMapper, Mapped

_ANYTHING = Contract("example", {}, {}, extra_features=True)


class Form:
    """For one side. Every record becomes exactly one frame."""

    def __init__(
        self,
        dataset: Dataset,
        as_examples: bool,
        schema: Schema | None,
        contract: Contract,
        row_form: RowForm,
    ) -> None:
        self._decoding, self._as_examples = dataset.options.decoding, as_examples
        self._schema, self._contract, self._row_form = schema, contract, row_form

    @cached_property
    def _mapper(self) -> ExampleMapper:
        from tfr_cli.contracts.as_examples import ExampleMapper

        contract = self._contract if self._as_examples else None
        return ExampleMapper(self._decoding.limits, self._schema, contract)

    def frames(self, batch: Batch) -> Iterator[FrameBatch]:
        """A record that does not decode raises."""
        if examples := batch.as_example_frames():
            return iter([examples])
        from tfr_cli.contracts.as_examples import featureless

        if not featureless(batch):
            return self._mapped(batch) if self._as_examples else self._plain(batch)
        if frames := batch.as_frames():
            return iter([self._opaque(frames.data, batch)])
        return self._plain(batch)

    def _opaque(self, frames: Buffer, like: Batch) -> FrameBatch:
        """Beside Examples, such payloads may be Examples too."""
        decoder = "example" if self._as_examples else "bytes"
        batch = FrameBatch.framed(frames, like.count, like.places, decoder, self._decoding)
        batch.guessed = True
        return batch

    def _mapped(self, batch: Batch) -> Iterator[FrameBatch]:
        row = 0
        for item in self._mapper.map(batch):
            if not isinstance(item, Problem):
                yield from self._where_it_fits(item, batch, row)
                row += item.frames.count
            elif item.severity == "error":
                yield from self._plain(batch.take(range(row, row + 1)))
                row += 1

    def _where_it_fits(self, mapped: Mapped, batch: Batch, first: int) -> Iterator[FrameBatch]:
        """A record that no Example could hold stays a row, and so equals none."""
        misfits = {row for (row, _), unfit in mapped.unfit.items() if not unfit.kind}
        start = 0
        for fail, rows in groupby(range(mapped.frames.count), misfits.__contains__):
            stop = start + sum(1 for _ in rows)
            if fail:
                yield from self._plain(batch.take(range(first + start, first + stop)))
            else:
                yield mapped.frames.take(range(start, stop))
            start = stop

    def _plain(self, batch: Batch) -> Iterator[FrameBatch]:
        from tfr_cli.model.types import PAYLOAD_FIELD, holds_payloads

        if lines := self._lines_from_columns(batch):
            yield FrameBatch.of(lines.splitlines(), batch.places, "json", self._decoding)
            return
        is_guess = (frames := batch.as_frames()) and frames.guessed
        for item in batch.decode() if is_guess else self._mapper.rows(batch):
            if not isinstance(item, Problem):
                wrapped = holds_payloads(batch.schema)
                rows = [row[PAYLOAD_FIELD] for row in item.rows] if wrapped else item.rows
                yield from self._framed_rows(rows, item)
            elif item.severity == "error":
                raise error_for(item)

    def _lines_from_columns(self, batch: Batch) -> bytes | None:
        from tfr_cli.model.types import holds_payloads

        if cells := batch.as_cells():
            columns = cells.typed_as(self._schema).as_columns() if self._schema else None
        elif shape := batch.shape():
            columns = batch.spelled_columns(shape.schema())
        else:
            columns = batch.as_columns()
        if not columns or holds_payloads(columns.schema):
            return None
        return self._row_form.lines(columns.table)

    def _framed_rows(self, rows: list[Any], batch: RowBatch) -> Iterator[FrameBatch]:
        start = 0
        for is_payload, group in groupby(rows, lambda row: isinstance(row, str | bytes)):
            run = list(group)
            like = batch.take(range(start, start := start + len(run)))
            if is_payload:
                yield self._opaque(pack_frames(list(map(_payload, run))), like)
            else:
                lines = list(map(self._row_form.line, run))
                yield FrameBatch.of(lines, like.places, "json", self._decoding)


def _payload(row: str | bytes) -> bytes:
    return row.encode(errors="surrogatepass") if isinstance(row, str) else row


def digests_of(runs: Iterable[FrameBatch], first: int = 0) -> bytes:
    """Numbered from `first`."""
    digests = []
    for run in runs:
        digests.append(digest_records(run.data, run.holds_examples, first))
        first += run.count
    return b"".join(digests)


def own_form(dataset: Dataset, cell_types: Schema | None) -> Form:
    """For comparing a dataset's records with one another."""
    start = dataset.first_batch()
    as_examples = bool(start and start.as_example_frames())
    row_form = RowForm(names_branches=bool(start and _has_union_of_records(start, dataset)))
    return Form(dataset, as_examples, cell_types, _ANYTHING, row_form)


def common_forms(first: Dataset, second: Dataset) -> tuple[Form, Form]:
    """Text declares no types, so it takes those of the other side."""
    sides = first, second
    if any(form.has_footer for side in sides for form in side.distinct_formats()):
        first.rewindable()
        second.rewindable()
    if any(form.declares_schema for side in sides for form in side.distinct_formats()):
        _read_in_one_unit(sides)
    starts = [side.first_batch() for side in sides]
    examples = [bool(batch and batch.as_example_frames()) for batch in starts]
    row_form = RowForm(
        names_branches=all(batch and _has_union_of_records(batch, first) for batch in starts),
        is_flat=any(map(_has_cells, sides)),
    )

    def form(own: int) -> Form:
        side, other, start = sides[own], sides[1 - own], starts[own]
        if not any(examples):
            schema = _csv_type(side, other, starts[1 - own]) if _has_cells(side) else None
            schema = schema and flat_type(schema)
            return Form(side, False, schema, _ANYTHING, row_form)
        untyped = start and start.schema is None and not examples[own]
        return Form(side, True, None, _contract_of(other) if untyped else _ANYTHING, row_form)

    return form(0), form(1)


def _read_in_one_unit(sides: tuple[Dataset, Dataset]) -> None:
    from tfr_cli.conversion.planning.durations import type_in_one_unit

    if schema := type_in_one_unit(*sides):
        for side in sides:
            side.options = side.options._replace(schema=schema)


def _has_union_of_records(batch: Batch, dataset: Dataset) -> bool:
    from tfr_cli.model.types import kind_of, places_in, table_type

    try:
        places = places_in(table_type(batch.schema or "null", dataset.options.limits))
    except LimitError:  # A small schema can have too many paths to follow.
        return False
    return any(list(map(kind_of, choices)).count("record") > 1 for _, choices in places)


def _contract_of(dataset: Dataset) -> Contract:
    from tfr_cli.contracts.profile import Profile

    dataset.rewindable()
    return dataset.summarise(partial(Profile, dataset.options.limits)).contract()


def _has_cells(dataset: Dataset) -> bool:
    return any(form.holds_text_cells for form in dataset.distinct_formats())


def _csv_type(side: Dataset, other: Dataset, others_start: Batch | None) -> Schema | None:
    from tfr_cli.conversion.planning.source_types import inferred_type
    from tfr_cli.model.types import table_type

    if others_start and others_start.schema is not None:
        return table_type(others_start.schema, side.options.limits)
    if _has_cells(other):
        side.rewindable()
        other.rewindable()
        other = Dataset(side.inputs + other.inputs, side.options, side.job)
    return inferred_type(other, Notices())
