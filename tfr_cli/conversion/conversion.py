"""What happens to each batch between reading and writing, once it has been planned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tfr_cli.errors import Notices, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import FileWriter, ReadOptions, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.model.values import Row, Schema
from tfr_cli.storage.base import Input, Sink

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck
    from tfr_cli.conversion.column_path import ColumnPath
    from tfr_cli.conversion.columns.projection import Projection
    from tfr_cli.conversion.name_checks import NameWatch
    from tfr_cli.conversion.partitions import Partitions
    from tfr_cli.conversion.stages import Stage


class ContractChecks(NamedTuple):
    input: ConversionCheck | None = None
    output: ConversionCheck | None = None


_MOST_CELLS = 1 << 21


class Conversion:
    """Picklable. `shape` and `encode` may run on several threads, on batches in any order."""

    def __init__(
        self,
        read_options: ReadOptions,
        target: WriteOptions,
        stages: Sequence[Stage] = (),
        partitions: Partitions | None = None,
        opaque_decoder: str | None = None,
        watch: NameWatch | None = None,
        projection: Projection | None = None,
        column_path: ColumnPath | None = None,
        checks: ContractChecks = ContractChecks(),  # noqa: B008
        cell_types: Schema | None = None,
        value_type: Schema | None = None,
    ) -> None:
        """`projection` and `column_path` each do the work of all the stages, where they can.

        `value_type` is that of the shaped records, where it is known and the target has none.
        """
        self.read_options, self.target = read_options, target
        self._stages, self._partitions = stages, partitions
        self._opaque_decoder, self._watch, self._projection = opaque_decoder, watch, projection
        self._column_path, self.checks = column_path, checks
        self._cell_types = cell_types
        if cell_types and partitions:
            self._cell_types = partitions.plan(cell_types, as_features=False)
        self.value_type = value_type
        if not target.in_memory:
            self.writer  # noqa: B018 (a writer checks its options, best before any file is made)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "writer"}

    def again(self) -> Conversion:
        """For another pass: its contracts' rules on the whole dataset start from nothing."""
        other = copy(self)
        other.checks = ContractChecks(*map(copy, self.checks))
        return other

    @property
    def does_nothing(self) -> bool:
        return not (
            self._stages or self._partitions or any(self.checks) or self.target.style.unwrap
        )

    @cached_property
    def writer(self) -> Writer:
        return FORMATS[self.target.format].writer(self.target)

    def with_partitions(
        self, batch: Batch, input: Input | None, written: Schema | None = None
    ) -> Iterator[Item]:
        """The batch with its folders' columns. Adding them again changes nothing.

        `written` is the type of the table that it then goes straight into.
        """
        if self._partitions and input and input.partitions:
            return self._partitions.add(batch, input, self.target.as_values, written)
        return iter([batch])

    def without_input(self, batch: Batch, input: Input | None) -> Iterator[Item]:
        """As `with_partitions`, for records that will be shaped with no word of their file."""
        stays_text = self._cell_types and FORMATS[self.target.format].holds_text_cells
        if stays_text and self._partitions and input and (cells := batch.as_cells()):
            return iter([self._partitions.add_to_cells(cells, input)])
        return self.with_partitions(batch, input)

    def shape(self, batch: Batch, input: Input | None) -> Iterator[Item]:
        """The records as they are to be written: the batch itself, if nothing changes them."""
        if self._cell_types and (cells := batch.as_cells()):
            batch = cells.typed_as(self._cell_types)
        slices = self._slices(batch)
        changes_nothing = not (self._stages or self.checks.input or self.checks.output)
        written = self.target.schema if changes_nothing and self._table_width else None
        parts = map_batches(lambda part: self.with_partitions(part, input, written), slices)
        return map_batches(self._shaped, parts)

    @cached_property
    def _table_width(self) -> int:
        if not (FORMATS[self.target.format].needs_schema and self.target.schema):
            return 0
        from tfr_cli.model.paths import type_paths

        return sum(1 for _ in type_paths(self.target.schema))

    def _slices(self, batch: Batch) -> Iterable[Batch]:
        """Records that leave out most fields grow, since a table has a cell for each."""
        if batch.schema is not None or batch.count * self._table_width <= _MOST_CELLS:
            return [batch]
        rows, step = range(batch.count), max(1, _MOST_CELLS // self._table_width)
        return (batch.take(rows[start : start + step]) for start in rows[::step])

    def _shaped(self, batch: Batch) -> Iterator[Item]:
        columns = None
        if check := self.checks.input:
            # The same columns serve the check and the stages, so Examples are parsed only once.
            columns = self._column_path.contract_columns(batch) if self._column_path else None
            if not (columns and check.passes(columns)):
                yield from check.problems(batch)
        for item in self._changed(batch, columns):
            if self.checks.output and not isinstance(item, Problem):
                yield from self.checks.output.problems(item)
            yield item

    def _changed(self, batch: Batch, columns: Batch | None) -> Iterator[Item]:
        if not self._stages:
            yield batch
        elif self._watch and self._watch.missing:
            yield from self._by_rows(batch)
        elif self._projection and (examples := batch.as_example_frames()):
            for run, done in self._projection.apply(examples):
                yield from [run] if done else self._by_rows(run)
        else:
            changed = self._column_path.run(columns or batch) if self._column_path else None
            yield from changed or self._by_rows(batch)

    def _by_rows(self, batch: Batch) -> Iterator[Item]:
        if self._opaque_decoder and (frames := batch.as_frames()):
            batch = frames.read_as(self._opaque_decoder)
        return map_batches(self._changed_rows, batch.decode())

    def _changed_rows(self, batch: RowBatch) -> Iterator[Item]:
        from tfr_cli.formats.row_mapping import map_rows
        from tfr_cli.model.scalars import Changes

        if self._watch:
            self._watch.look(batch.rows)
        changes = Changes()
        converts = [stage.changer(changes) for stage in self._stages]

        def change(row: Row) -> Row:
            for convert in converts:
                row = convert(row)
            return row

        return map_rows(batch, change, changes)

    def encode(self, batch: Batch) -> Iterator[Item]:
        return self.writer.encode(batch)

    def open(self, sink: Sink) -> FileWriter:
        return self.writer.open(sink)

    def finish(self, notices: Notices, complete: bool = True) -> None:
        """After the pass, before the output is kept. `complete`: `shape` saw every record."""
        if self._watch:
            self._watch.finish(notices, complete)
