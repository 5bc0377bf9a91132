"""Cuts encoded rows into blocks, and compresses those on all cores."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from tfr_cli.formats.avro.container.header import SYNC_BYTES
from tfr_cli.formats.base import FileWriter
from tfr_cli.formats.batch import Batch, PackedBatch
from tfr_cli.model.avro_schema.wire import long_bytes
from tfr_cli.storage.base import Buffer, Sink

if TYPE_CHECKING:
    from concurrent.futures import Future

BLOCK_BYTES = 1 << 16  # Also what one damaged byte costs.
_BLOCK_ROWS = 1 << 16  # For rows that take no bytes.
_HUGE_ROW = 1 << 24  # It gets a block to itself, so that it is neither copied nor queued.


class BlockWriter(FileWriter):
    """Ends a block with the row that fills it, wherever the batches ended."""

    def __init__(
        self, sink: Sink, header: bytes, compress: Callable[[Buffer], Buffer], jobs: int
    ) -> None:
        super().__init__(sink)
        self._sync, self._compress, self._jobs = header[-SYNC_BYTES:], compress, jobs
        self._data, self._count = bytearray(), 0
        self._pending: deque[tuple[int, Future[Buffer]]] = deque()
        sink.write(header)

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, PackedBatch)
        data, offsets, row = memoryview(batch.data), batch.offsets(), 0
        while row < batch.count:
            full = offsets[row] + BLOCK_BYTES - len(self._data)
            stop = bisect_left(
                offsets, full, row, min(batch.count, row + _BLOCK_ROWS - self._count)
            )
            last = data[offsets[stop - 1] : offsets[stop]]
            if len(last) >= _HUGE_ROW:
                self._add(stop - 1 - row, data[offsets[row] : offsets[stop - 1]])
                self._flush()
                self._put(1, self._compress(last))
            else:
                self._add(stop - row, data[offsets[row] : offsets[stop]])
            row = stop

    def close(self) -> None:
        self._flush()
        super().close()

    def _add(self, count: int, rows: Buffer) -> None:
        self._data += rows
        self._count += count
        if len(self._data) >= BLOCK_BYTES or self._count == _BLOCK_ROWS:
            self._end_block()

    def _flush(self) -> None:
        if self._count:
            self._end_block(is_last=True)
        while self._pending:
            self._put_oldest()

    def _end_block(self, is_last: bool = False) -> None:
        count, data = self._count, self._data
        self._data, self._count = bytearray(), 0
        if self._jobs == 1 or (is_last and not self._pending):  # Nothing to do meanwhile.
            self._put(count, self._compress(data))
            return
        from tfr_cli.storage.compression.compress import pool

        pending = self._pending
        pending.append((count, pool(self._jobs).submit(self._compress, data)))
        while pending and (len(pending) > 4 * self._jobs or pending[0][1].done()):
            self._put_oldest()

    def _put_oldest(self) -> None:
        count, stored = self._pending.popleft()
        self._put(count, stored.result())

    def _put(self, count: int, stored: Buffer) -> None:
        parts = [long_bytes(count) + long_bytes(len(stored)), stored, self._sync]
        for part in parts if len(stored) >= _HUGE_ROW else [b"".join(parts)]:
            self.sink.write(part)
