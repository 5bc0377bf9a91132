"""What happens to records between reading and writing: planned once, then run on each batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeGuard

from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.errors import Notices, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import FileWriter, ReadOptions, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.storage.base import Input, Sink

if TYPE_CHECKING:
    from tfr_cli.conversion.columns.projection import Projection
    from tfr_cli.conversion.name_checks import NameWatch
    from tfr_cli.conversion.partitions import Partitions
    from tfr_cli.engine.dataset import Dataset, Job
    from tfr_cli.model.scalars import Changes, Convert

PAYLOAD_FORMATS = frozenset({"tfrecord", "proto-json"})


class TypingOptions(NamedTuple):
    schema: str | None = None  # The path of a contract or an .avsc, as is the next.
    output_schema: str | None = None
    unwrap: bool = False
    live: bool = False  # The input has no end, so there can be no first pass.
    # The columns that the job itself reads, before `shape`.
    reads: tuple[str, ...] = ()


class Stage(Protocol):
    def changer(self, changes: Changes) -> Convert:
        """The function for one batch's rows. It raises Misfit, and never changes its argument."""


class Conversion:
    """Picklable. `shape` and `encode` may run on several threads, on batches in any order."""

    def __init__(
        self,
        read_options: ReadOptions,
        target: WriteOptions,
        stages: Sequence[Stage] = (),
        partitions: Partitions | None = None,
        opaque: str | None = None,
        watch: NameWatch | None = None,
        projection: Projection | None = None,
    ) -> None:
        """`opaque` is the decoder, bytes or utf-8, for payloads that travel whole.

        `projection` does the work of the first stage on Examples, without decoding them.
        """
        self.read_options, self.target = read_options, target
        self._stages, self._partitions = stages, partitions
        self._opaque, self._watch, self._projection = opaque, watch, projection

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "writer"}

    @cached_property
    def writer(self) -> Writer:
        return FORMATS[self.target.format].writer(self.target)

    def with_partitions(self, batch: Batch, input: Input | None) -> Iterator[Item]:
        """The batch with its folders' columns. Adding them again changes nothing."""
        if self._partitions and input and input.partitions:
            return self._partitions.add(batch, input)
        return iter([batch])

    def shape(self, batch: Batch, input: Input | None) -> Iterator[Item]:
        """The records as they are to be written: the batch itself, if nothing changes them."""
        for item in self.with_partitions(batch, input):
            if isinstance(item, Problem):
                yield item
            elif self._projection and self._needs_no_rows(item):
                for run, done in self._projection.apply(item):
                    yield from self._staged(run, self._stages[1:] if done else self._stages)
            else:
                yield from self._staged(item, self._stages)

    def _needs_no_rows(self, batch: Batch) -> TypeGuard[FrameBatch]:
        seeking_names = self._watch and self._watch.missing
        return isinstance(batch, FrameBatch) and batch.holds_examples and not seeking_names

    def _staged(self, batch: Batch, stages: Sequence[Stage]) -> Iterator[Item]:
        if not stages:
            yield batch
            return
        for rows in self._decoded(batch):
            yield from [rows] if isinstance(rows, Problem) else self._changed(rows, stages)

    def _decoded(self, batch: Batch) -> Iterator[RowBatch | Problem]:
        if self._opaque and isinstance(batch, FrameBatch):
            whole = (batch.data, batch.count, batch.places, self._opaque, batch.decoding)
            return FrameBatch.framed(*whole).decode()
        return batch.decode()

    def _changed(self, batch: RowBatch, stages: Sequence[Stage]) -> Iterator[Item]:
        from tfr_cli.formats.row_mapping import map_rows
        from tfr_cli.model.scalars import Changes

        if self._watch:
            self._watch.look(batch.rows)
        changes = Changes()
        converts = [stage.changer(changes) for stage in stages]

        def change(row: Any) -> Any:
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


def plan_conversion(
    dataset: Dataset, columns: ColumnOptions, target: WriteOptions, typing: TypingOptions, job: Job
) -> Conversion:
    if _is_plain(dataset, columns, target, typing):
        conversion = Conversion(dataset.options, target)
    else:
        from tfr_cli.conversion.plan import Planner

        conversion = Planner(dataset, columns, target, typing, job.notices).plan()
    conversion.writer  # noqa: B018 (a writer checks its options, best before any file is made)
    return conversion


def _is_plain(
    dataset: Dataset, columns: ColumnOptions, target: WriteOptions, typing: TypingOptions
) -> bool:
    """Whether records are only copied or printed, so that no types need be loaded or known."""
    if any(columns) or typing.schema or typing.output_schema or typing.unwrap or target.encoder:
        return False
    if dataset.partitions and (dataset.arrivals or any(i.partitions for i in dataset.inputs)):
        return False
    if target.format == "jsonl":
        return "csv" not in dataset.formats()
    return target.format in PAYLOAD_FORMATS and PAYLOAD_FORMATS.issuperset(dataset.formats())
