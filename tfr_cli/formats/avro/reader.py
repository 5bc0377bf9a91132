"""Reads an Avro container file as batches of checked rows."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator
from contextlib import closing, suppress
from copy import copy
from functools import lru_cache
from io import BytesIO
from itertools import islice

from tfr_cli.errors import DataError, LimitError, Place, Problem, error_for
from tfr_cli.formats.avro.batch import AvroBatch, CompiledSchema, FileSchema
from tfr_cli.formats.avro.container.blocks import MOST_ROWS, BlockReader, Blocks
from tfr_cli.formats.avro.container.codecs import CODECS, READABLE, has_checksum
from tfr_cli.formats.avro.container.header import HEADER_HINT, SYNC_BYTES, read_header
from tfr_cli.formats.avro.container.opener import BlockOpener
from tfr_cli.formats.avro.container.window import AvroWindow
from tfr_cli.formats.avro.gather import Gatherer
from tfr_cli.formats.base import Contents, OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item
from tfr_cli.formats.spark_calendar import with_calendar_refusal
from tfr_cli.limits import Limits
from tfr_cli.model.avro_schema.documents import from_avro, same_schema
from tfr_cli.storage.streams import open_stream, read_exactly

_NO_STOP = 2**63


class AvroReader(Reader):
    splittable = True

    def __init__(self, source: OpenInput, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._path = source.input.path
        place = Place(self._path, None, 0)
        self._window = AvroWindow(source.stream)
        self._header = read_header(self._window, place)
        self.codec, self.metadata = self._header.codec, self._header.metadata
        if self.codec not in READABLE:
            raise DataError(
                f"the Avro header names the unknown codec {self.codec[:40]!r}",
                f"Unless the header is damaged, write the file with one of: {', '.join(CODECS)}.",
                place,
                "compression",
            )
        self._written = _compiled_schema(self._header.schema, options.limits, place)
        self._opener = BlockOpener(self._written.program, options.limits, BATCH_BYTES)
        self.checksummed = has_checksum(self.codec, self._first_block_start())
        self.schema, self._resolver = self._written.schema, None
        if options.schema is not None:
            from tfr_cli.formats.avro.resolver import Resolver

            self._resolver = Resolver(self._written, options.schema, Place(self._path))
            self.schema = options.schema

    def _first_block_start(self) -> bytearray:
        try:
            _, at = self._window.long(self._header.end)
            _, at = self._window.long(at)
        except (EOFError, ValueError):
            return bytearray()
        return self._window.get(at, at + 8)

    def batches(self, span: Span) -> Iterator[Item]:
        return self._resolved(self._written_batches(span))

    def _resolved(self, written: Iterator[Item]) -> Iterator[Item]:
        metadata = self._header.metadata
        for item in with_calendar_refusal(written, metadata, lambda: self._written.table_type):
            if self._resolver and isinstance(item, AvroBatch):
                yield from self._resolver.resolve(item)
            else:
                yield item

    def _written_batches(self, span: Span) -> Iterator[Item]:
        self.position, self.next_record = span.start, span.first
        first_block = self._header.end
        if span.start <= first_block:
            self.began = span.start if span.aligned or not span.start else first_block
            yield from self._read(self._window, first_block, span)
            return
        start = span.start if span.aligned else span.start - SYNC_BYTES
        with closing(open_stream(self.source.input, start)) as stream:
            window = AvroWindow(stream, start)
            sync = self._header.sync
            self.began = start if span.aligned else window.skip_past(sync, start, span.stop)
            if self.began is not None:
                yield from self._read(window, self.began, span)

    def _read(self, window: AvroWindow, start: int, span: Span) -> Iterator[Item]:
        stop = _NO_STOP if span.stop is None else span.stop
        if not span.aligned and span.start and start >= stop:
            self.began = None
            return
        live = self.source.input.size is None  # To read ahead would be to wait.
        blocks = BlockReader(
            window,
            self._header,
            Place(self._path, span.first, start),
            self._opener,
            self._has_same_schema,
            None if self.source.size is None else self._marker_at,
            0 if live else self.options.ahead_jobs,
        )
        gathered = Gatherer(self._written, self._path, self.options.is_wide)
        self.position = start
        while not blocks.finished and (blocks.position < stop or not blocks.resumable):
            for item in blocks.step(stop if blocks.resumable else _NO_STOP):
                self.position, self.next_record = blocks.position, blocks.record
                if isinstance(item, Blocks):
                    yield from gathered.add(item)
                else:
                    yield from gathered.flush()
                    yield item
            if live and blocks.may_wait():
                yield from gathered.flush()
        yield from gathered.flush()

    def can_cut(self, count: int) -> bool:
        return super().can_cut(count) and len(list(islice(self._skim(Span()), count))) == count

    def pass_over(self, span: Span) -> Span:
        rest = span
        for offset, record in self._skim(span):
            rest = Span(offset, span.stop, first=record)
        return super().pass_over(rest)  # Nothing is left of it, unless there is damage.

    def contents(self) -> Contents:
        offsets, records = array("Q", [self._header.end]), array("Q", [0])
        for offset, record in self._skim(Span()):
            offsets.append(offset)
            records.append(record)
        for item in self._written_batches(Span(offsets[-1], first=records[-1])):
            if isinstance(item, Problem):  # It ended the skimming.
                raise error_for(item)
        return Contents(offsets, records)

    def _skim(self, span: Span) -> Iterator[tuple[int, int]]:
        """The offset and the record number after each block, up to any damage. None is opened."""
        at, record = max(span.start, self._header.end), span.first
        end = self.source.size or 0
        with closing(open_stream(self.source.input, at)) as stream, suppress(EOFError, ValueError):
            window = AvroWindow(stream, at)
            while at < (span.stop or end):
                rows, at = window.long(at)
                size, at = window.long(at)
                if not (0 <= rows < MOST_ROWS and 0 <= size <= self.options.limits.block):
                    return
                at, record = at + size + SYNC_BYTES, record + rows
                if window.get(at - SYNC_BYTES, at) != self._header.sync:
                    return
                window.drop(at)
                yield at, record

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        alone, start = copy(self), place.offset or 0
        alone._opener = BlockOpener(self._written.program, self.options.limits, BATCH_BYTES)
        span = Span(start, first=place.record or 0)
        return self._resolved(alone._read(AvroWindow(BytesIO(data), start), start, span))

    def _marker_at(self, offset: int) -> bytes:
        if offset >= (self.source.size or 0):
            return b""
        with closing(open_stream(self.source.input, offset)) as stream:
            return read_exactly(stream, SYNC_BYTES)

    def _has_same_schema(self, text: bytes) -> bool:
        try:
            return same_schema(self._written.schema, from_avro(json.loads(text)))
        except (ValueError, RecursionError):
            return False

    def portability(self) -> list[Problem]:
        from tfr_cli.formats.avro.portability import warnings

        return warnings(self.source, self._header, self._written.parsed, self._opener.out_of_range)


@lru_cache(4)  # The shards of a dataset share one schema.
def _compiled(text: bytes, limits: Limits) -> CompiledSchema:
    schema = json.loads(text)
    return CompiledSchema(FileSchema(schema) if isinstance(schema, dict) else schema, limits)


def _compiled_schema(text: bytes, limits: Limits, place: Place) -> CompiledSchema:
    try:
        compiled = _compiled(bytes(text), limits)
    except ValueError as error:
        cause = "it is not JSON" if isinstance(error, json.JSONDecodeError) else error
        message = f"the schema in the Avro header is invalid: {cause}"
        raise DataError(message, HEADER_HINT, place, "schema") from None
    except RecursionError:
        message = "the schema in the Avro header is nested too deeply to parse"
        raise LimitError(message, "Write the data with a flatter schema.", place) from None
    if compiled.parsed.depth > limits.depth:
        raise limits.exceeded("depth", f"a schema of {compiled.parsed.depth:,} levels", place)
    return compiled
