"""Writes Avro container files."""

from __future__ import annotations

import json
from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from tfr_cli.errors import Problem, UsageError, near_miss
from tfr_cli.formats.avro.batch import AvroBatch, CompiledSchema, FileSchema, encode_each
from tfr_cli.formats.avro.container.codecs import CODECS, READABLE
from tfr_cli.formats.avro.container.header import SYNC_BYTES, header_bytes
from tfr_cli.formats.base import FileWriter, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch
from tfr_cli.model.avro_schema.wire import long_bytes, sized
from tfr_cli.model.values import Row
from tfr_cli.native.avro.rows import avro_encode
from tfr_cli.storage.base import Buffer, Sink

if TYPE_CHECKING:
    from concurrent.futures import Future

BLOCK_BYTES = 1 << 16  # Also what one damaged byte costs.
_BLOCK_ROWS = 1 << 16  # For rows that take no bytes.
_OTHER_NAMES = {"none": "null", "uncompressed": "null", "zstd": "zstandard", "lzma": "xz"}


class AvroWriter(Writer):
    def __init__(self, options: WriteOptions) -> None:
        from tfr_cli.formats.avro.names import legalised
        from tfr_cli.model.avro_schema.defaults import when_absent

        super().__init__(options)
        codec = _codec_named(options.codec or "deflate")
        self._compress = _compressor(codec, options.level)
        # A file's own schema is copied as it is, so that other readers see the names they saw.
        is_copy = isinstance(options.schema, FileSchema)
        schema = options.schema if is_copy else legalised(options.schema)
        self._compiled = CompiledSchema(schema, options.decoding.limits)
        types = self._compiled.parsed.types
        self._defaults = tuple(tuple(map(when_absent, type_.fields)) for type_ in types)
        self._header = header_bytes(_schema_text(schema), codec, options.metadata or {})

    def encode(self, batch: Batch) -> Iterator[Item]:
        from tfr_cli.model.avro_schema.documents import same_schema

        if isinstance(batch, AvroBatch) and same_schema(batch.schema, self.options.schema):
            yield batch
        elif encoded := self._encode_columns(batch):
            yield encoded
        else:
            for item in batch.decode():
                yield from [item] if isinstance(item, Problem) else self._encode_rows(item)

    def _encode_columns(self, batch: Batch) -> AvroBatch | None:
        from tfr_cli.native.avro.columns import avro_from_columns

        compiled = self._compiled
        columns = batch.columns(compiled.table_type)
        if not (encoded := columns and avro_from_columns(compiled.program, columns.table)):
            return None
        return AvroBatch(compiled, encoded[0], batch.count, batch.places, array("Q", encoded[1]))

    def _encode_rows(self, batch: RowBatch) -> Iterator[Item]:
        from tfr_cli.model.scalars import Changes

        changes = Changes()
        plain = avro_encode(self._compiled.program, self._defaults, batch.rows)
        if None in plain:
            from tfr_cli.formats.avro.encode import row_encoder

            encode_general = row_encoder(self._compiled, changes)

        def encode(row: Row) -> bytes:
            encoded = plain[changes.row]
            return encode_general(row) if encoded is None else encoded

        return encode_each(batch, encode, changes, self._compiled)

    def open(self, sink: Sink) -> FileWriter:
        return _Blocks(sink, self._header, self._compress, self.options.jobs)


def _codec_named(given: str) -> str:
    name = _OTHER_NAMES.get(given.lower(), given.lower())
    if name not in CODECS:
        meant = "deflate" if name in ("gzip", "zlib") else near_miss(name, CODECS)
        guess = f"Did you mean '{meant}'? " if meant else ""
        hint = f"{guess}Give --codec one of: {', '.join(CODECS)}."
        raise UsageError(f"Avro has no codec '{given}'", hint)
    return name


def _compressor(name: str, level: int | None) -> Callable[[Buffer], Buffer]:
    _, compress, levels, default = READABLE[name]
    assert compress
    if level is not None and not levels:
        raise UsageError(f"the codec '{name}' has no levels", "Leave out --level.")
    if level is not None and level not in levels:
        hint = f"Give a --level from {levels[0]} to {levels[-1]}."
        raise UsageError(f"the codec '{name}' has no level {level}", hint)
    return lambda data: compress(data, default if level is None else level)


def _schema_text(schema: object) -> bytes:
    quoted = json.loads(json.dumps(schema), parse_constant=str)  # A bare NaN is not JSON.
    return json.dumps(quoted, separators=(",", ":")).encode()


class _Blocks(FileWriter):
    """Ends a block with the row that fills it, wherever the batches ended."""

    def __init__(
        self, sink: Sink, header: bytes, compress: Callable[[Buffer], Buffer], jobs: int
    ) -> None:
        super().__init__(sink)
        self._sync, self._compress, self._jobs = header[-SYNC_BYTES:], compress, jobs
        self._data, self._count = bytearray(), 0
        self._pending: deque[Future[bytes]] = deque()
        sink.write(header)

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, AvroBatch)
        data, offsets, row = memoryview(batch.data), batch.offsets(), 0
        while row < batch.count:
            full = offsets[row] + BLOCK_BYTES - len(self._data)
            stop = bisect_left(
                offsets, full, row, min(batch.count, row + _BLOCK_ROWS - self._count)
            )
            self._data += data[offsets[row] : offsets[stop]]
            self._count += stop - row
            row = stop
            if len(self._data) >= BLOCK_BYTES or self._count == _BLOCK_ROWS:
                self._end_block()

    def close(self) -> None:
        if self._count:
            self._end_block()
        while self._pending:
            self.sink.write(self._pending.popleft().result())
        super().close()

    def _end_block(self) -> None:
        task = partial(self._block, self._count, self._data)
        self._data, self._count = bytearray(), 0
        if self._jobs == 1:
            self.sink.write(task())
            return
        from tfr_cli.storage.compression.compress import pool

        pending = self._pending
        pending.append(pool(self._jobs).submit(task))
        while pending and (len(pending) > 4 * self._jobs or pending[0].done()):
            self.sink.write(pending.popleft().result())

    def _block(self, count: int, data: bytearray) -> bytes:
        return long_bytes(count) + sized(self._compress(data)) + self._sync
