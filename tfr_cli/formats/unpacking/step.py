"""A step of unpacking, and the reader that applies the steps to another reader's batches."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Protocol

from tfr_cli.errors import Place, Problem
from tfr_cli.formats import Format
from tfr_cli.formats.base import Contents, Reader, ReadOptions, Source, Span
from tfr_cli.formats.batch import Batch, Item, map_batches
from tfr_cli.formats.empty import EmptyReader
from tfr_cli.model.types import table_type
from tfr_cli.model.values import Schema


class Step(Protocol):
    """It must pickle, and serves several threads."""

    def gives_type(self, has_type: bool) -> bool:
        """Whether its records have a type that is known before any is read."""

    def type_after(self, schema: Schema | None) -> Schema | None:
        """That type, from the one before. Raises UsageError if the step does not fit it."""

    def apply(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        """`schema` is from `type_after`. Each record keeps the place of the one it came from."""


class Unpacking(NamedTuple):
    steps: tuple[Step, ...]
    stored_type: Schema | None = None  # To read the stored records as: see `ReadOptions.schema`.

    def traits(self, stored: Format) -> Format:
        """What the records of such files are, once unpacked."""
        has_type = stored.declares_schema or bool(stored.holds_text_cells and self.stored_type)
        for step in self.steps:
            has_type = step.gives_type(has_type)
        return stored._replace(
            title=f"unpacked {stored.title}",
            declares_schema=has_type,
            holds_payloads=False,
            holds_text_cells=False,
            uses_avro_schema=False,
            skips_columns=False,
        )

    def reader(self, source: Source, options: ReadOptions) -> Reader:
        stored = options._replace(unpacking=None, schema=self.stored_type, keep=True)
        reader = source.reader(stored)
        return reader if isinstance(reader, EmptyReader) else _UnpackingReader(reader, self.steps)


class _UnpackingReader(Reader):
    """Record numbers and offsets stay those of the stored records."""

    def __init__(self, stored: Reader, steps: tuple[Step, ...]) -> None:
        super().__init__(stored.source, stored.options)
        self._stored = stored
        self._steps = []
        declared = stored.schema or stored.options.schema
        self.schema = declared and table_type(declared, self.options.limits)
        for step in steps:
            self.schema = step.type_after(self.schema)
            self._steps.append(partial(step.apply, schema=self.schema))

    def batches(self, span: Span) -> Iterator[Item]:
        return self._unpacked(self._stored_items(span))

    def can_cut(self, count: int) -> bool:
        return self._stored.can_cut(count)

    def pass_over(self, span: Span) -> Span:
        return self._stored.pass_over(span)

    def contents(self) -> Contents:
        return self._stored.contents()

    def prepare_blocks(self) -> None:
        self._stored.prepare_blocks()

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        return self._unpacked(self._stored.read_block(data, place))

    def portability(self) -> list[Problem]:
        return self._stored.portability()

    def _unpacked(self, items: Iterator[Item]) -> Iterator[Item]:
        for step in self._steps:
            items = map_batches(step, items)
        return items

    def _stored_items(self, span: Span) -> Iterator[Item]:
        self.stored_size = 0
        for item in self._stored.batches(span):
            self._follow()
            self.stored_size += 0 if isinstance(item, Problem) else item.size
            yield item
        self._follow()

    def _follow(self) -> None:
        for name in ("began", "position", "next_record", "codec", "checksummed"):
            setattr(self, name, getattr(self._stored, name))
