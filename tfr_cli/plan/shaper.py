"""What happens to each chosen batch before the sink has it: the changes, fused into one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tfr_cli.errors import Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import FileWriter, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.model.values import Row
from tfr_cli.storage.base import Buffer, Sink

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck
    from tfr_cli.formats.tfrecord.batch import FrameBatch
    from tfr_cli.model.schema import Schema
    from tfr_cli.plan.column_path import ColumnPath
    from tfr_cli.plan.splicing import Splicer
    from tfr_cli.steps.changes import Change

_MOST_CELLS = 1 << 21


class Shaping(NamedTuple):
    """The changes of a plan, and the quicker ways to the same result."""

    changes: Sequence[Change] = ()
    column_path: ColumnPath | None = None
    renaming: tuple[dict[str, str | None], bool] | None = None  # See `FieldSteps.as_renaming`.
    opaque_decoder: str | None = None  # For payloads that travel whole.
    cell_types: Schema | None = None  # What CSV's cells are typed as, once they are chosen.
    row_type: Schema | None = None  # Of the changed rows, for a sink that has no writer's type.
    remakes_examples: bool = False  # A sink that only looks gets Examples back as Examples.
    input_check: ConversionCheck | None = None
    output_check: ConversionCheck | None = None
    splicer: Splicer | None = None


class Shaper:
    """Changes batches and encodes them. It pickles, and takes them on any thread, in any order."""

    def __init__(self, target: WriteOptions, shaping: Shaping = Shaping()) -> None:  # noqa: B008
        self.target, self.shaping = target, shaping
        if not target.in_memory:
            self.writer  # noqa: B018 (a writer checks its options, best before any file is made)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "writer"}

    @property
    def checks(self) -> list[ConversionCheck]:
        return list(filter(None, (self.shaping.input_check, self.shaping.output_check)))

    def clone(self) -> Shaper:
        """For another pass: its contracts' rules on the whole dataset start from nothing."""
        other, shaping = copy(self), self.shaping
        other.shaping = shaping._replace(
            input_check=copy(shaping.input_check), output_check=copy(shaping.output_check)
        )
        return other

    @property
    def does_nothing(self) -> bool:
        return not (self.shaping.changes or self.checks or self.target.style.unwrap)

    @cached_property
    def writer(self) -> Writer:
        return FORMATS[self.target.format].writer(self.target)

    def shape(self, batch: Batch) -> Iterator[Item]:
        """The records as the sink is to have them: the batch itself, if nothing changes them."""
        if self.shaping.cell_types:
            batch = batch.typed_as(self.shaping.cell_types)
        shaped = map_batches(self._checked_and_changed, self._slices(batch))
        return map_batches(self.encode, shaped) if self.shaping.remakes_examples else shaped

    def encode(self, batch: Batch) -> Iterator[Item]:
        return self.writer.encode(batch)

    def open(self, sink: Sink) -> FileWriter:
        return self.writer.open(self.compressing(sink))

    def compressing(self, sink: Sink) -> Sink:
        target = self.target
        if target.compression == "none" or FORMATS[target.format].has_codec:
            return sink
        from tfr_cli.storage.compression.compress import compress

        return compress(sink, target.compression, target.level, target.jobs)

    @cached_property
    def _table_width(self) -> int:
        if not (FORMATS[self.target.format].needs_schema and self.target.schema):
            return 0
        from tfr_cli.model.paths import type_paths

        return sum(1 for _ in type_paths(self.target.schema))

    def _slices(self, batch: Batch) -> Iterable[Batch]:
        """Records that leave out most fields grow, since a table has a cell for each."""
        most = _MOST_CELLS * (2 if self.target.in_memory else 1)  # No writer holds a group too.
        if batch.schema is not None or batch.count * self._table_width <= most:
            return [batch]
        rows, step = range(batch.count), max(1, most // self._table_width)
        return (batch.take(rows[start : start + step]) for start in rows[::step])

    def _checked_and_changed(self, batch: Batch) -> Iterator[Item]:
        shaping, columns = self.shaping, None
        if check := shaping.input_check:
            # The same columns serve the check and the changes, so Examples are parsed only once.
            columns = shaping.column_path.contract_columns(batch) if shaping.column_path else None
            if not (columns and check.passes(columns)):
                yield from check.problems(batch)
        for item in self._changed(batch, columns):
            if shaping.output_check and not isinstance(item, Problem):
                yield from shaping.output_check.problems(item)
            yield item

    def _changed(self, batch: Batch, columns: Batch | None) -> Iterator[Item]:
        shaping = self.shaping
        if not shaping.changes:
            yield batch
        elif shaping.renaming and (examples := batch.examples()):
            yield from self._renamed(examples, *shaping.renaming)
        elif spliced := self._spliced(batch):
            yield spliced
        else:
            changed = shaping.column_path.run(columns or batch) if shaping.column_path else None
            yield from changed or self._on_forms(batch) or self._by_rows(batch)

    def _on_forms(self, batch: Batch) -> list[Item] | None:
        """Records of no type can lose and rename fields, whatever values those hold."""
        shaping = self.shaping
        has_type = batch.schema or batch.cell_names or batch.holds_examples or shaping.row_type
        if has_type or shaping.opaque_decoder or not shaping.renaming:
            return None
        from tfr_cli.formats.formed_batch import FormedBatch
        from tfr_cli.model.column_types import UseRows, or_use_rows

        try:
            records = shaping.changes[0].on_formed(or_use_rows(batch.formed()))
        except UseRows:
            return None
        return [FormedBatch(records, batch.places)]

    def _spliced(self, batch: Batch) -> Batch | None:
        splicer = self.shaping.splicer
        return splicer.run(examples) if splicer and (examples := batch.examples()) else None

    def _renamed(
        self, batch: FrameBatch, names: dict[str, str | None], keeps_others: bool
    ) -> Iterator[Item]:
        """Examples need not be decoded to lose or rename features."""
        from tfr_cli.native.example.projection import project_examples

        are_sequences = batch.decoder == "sequence-example"

        def project(frames: Buffer, reject: int) -> tuple[bytes, int, int]:
            return project_examples(frames, reject, are_sequences, names, keeps_others)

        for frames, run in batch.runs(project):
            if isinstance(frames, bytes):
                yield run.repacked(frames, run.count, run.places)
            else:
                yield from self._by_rows(run)

    def _by_rows(self, batch: Batch) -> Iterator[Item]:
        if self.shaping.opaque_decoder:
            batch = batch.read_as(self.shaping.opaque_decoder)
        return map_batches(self._changed_rows, batch.decode())

    def _changed_rows(self, batch: RowBatch) -> Iterator[Item]:
        from tfr_cli.formats.row_mapping import map_rows
        from tfr_cli.model.scalars import Changes

        changes = Changes()
        changes.places = batch.places
        converts = [change.on_rows(changes) for change in self.shaping.changes]

        def change(row: Row) -> Row:
            for convert in converts:
                row = convert(row)
            return row

        for item in map_rows(batch, change, changes):
            if not isinstance(item, Problem):
                item.schema = self.shaping.row_type
            yield item


class ShaperWithWriter(Shaper):
    """A plan's changes, before a writer that its target's format alone would not give."""

    def __init__(self, shaper: Shaper, make_writer: Callable[[], Writer]) -> None:
        self._make_writer = make_writer
        super().__init__(shaper.target, shaper.shaping)

    @cached_property
    def writer(self) -> Writer:
        return self._make_writer()
