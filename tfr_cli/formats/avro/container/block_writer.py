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
_TASK_BYTES = 1 << 18  # Handing a thread one block at a time is slower.
_Block = tuple[int, Buffer]  # How many rows, and their bytes.


class BlockWriter(FileWriter):
    """Ends a block with the row that fills it, wherever the batches ended."""

    def __init__(
        self, sink: Sink, header: bytes, compress: Callable[[Buffer], Buffer], jobs: int
    ) -> None:
        super().__init__(sink)
        self._sync, self._compress, self._jobs = header[-SYNC_BYTES:], compress, jobs
        self._data, self._count = bytearray(), 0
        self._full: list[_Block] = []
        self._pending: deque[Future[list[_Block]]] = deque()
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
            self._end_block()
        if self._full:
            self._start_task(is_last=True)
        while self._pending:
            self._put_all(self._pending.popleft().result())

    def _end_block(self) -> None:
        self._full.append((self._count, self._data))
        self._data, self._count = bytearray(), 0
        if self._jobs == 1 or sum(len(data) for _, data in self._full) >= _TASK_BYTES:
            self._start_task()

    def _start_task(self, is_last: bool = False) -> None:
        blocks, self._full, pending = self._full, [], self._pending
        if self._jobs == 1 or (is_last and not pending):  # Nothing to do meanwhile.
            self._put_all(self._compressed(blocks))
            return
        from tfr_cli.storage.compression.compress import pool

        pending.append(pool(self._jobs).submit(self._compressed, blocks))
        while pending and (len(pending) > 2 * self._jobs or pending[0].done()):
            self._put_all(pending.popleft().result())

    def _compressed(self, blocks: list[_Block]) -> list[_Block]:
        return [(count, self._compress(data)) for count, data in blocks]

    def _put_all(self, blocks: list[_Block]) -> None:
        for count, stored in blocks:
            self._put(count, stored)

    def _put(self, count: int, stored: Buffer) -> None:
        parts = [long_bytes(count) + long_bytes(len(stored)), stored, self._sync]
        for part in parts if len(stored) >= _HUGE_ROW else [b"".join(parts)]:
            self.sink.write(part)
