"""Joins small blocks, and cuts large ones, into batches of about BATCH_BYTES."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import repeat

from tfr_cli.errors import Place
from tfr_cli.formats.avro.batch import AvroBatch, CompiledSchema
from tfr_cli.formats.avro.container.blocks import Blocks, BlockStarts
from tfr_cli.formats.batch import BATCH_BYTES, Places


class BlockPlaces(Places):
    """Consecutive rows from several blocks. A row's offset is its block's."""

    def __init__(self, path: str, first: int, runs: list[BlockStarts]) -> None:
        super().__init__(path, first)
        self._runs = runs

    def __getitem__(self, row: int) -> Place:
        record = self._first + row
        run = self._runs[bisect_right(self._runs, record, key=lambda run: run.records[0]) - 1]
        return Place(self._path, record, run.offsets[bisect_right(run.records, record) - 1])

    def columns(self, rows: Sequence[int]) -> tuple[array[int], array[int]]:
        starts = {r: at for run in self._runs for r, at in zip(*run, strict=False)}
        numbers = array("q", map(self._first.__add__, rows))
        records, offsets = list(starts), [-1, *starts.values()]
        blocks = map(bisect_right, repeat(records), numbers)
        return numbers, array("q", map(offsets.__getitem__, blocks))


class Gatherer:
    def __init__(self, compiled: CompiledSchema, path: str, is_wide: bool) -> None:
        self._compiled, self._path = compiled, path
        self._most = BATCH_BYTES * (2 if is_wide else 1)
        self._parts: list[memoryview] = []
        self._runs: list[BlockStarts] = []
        self._first = self._count = self._cost = 0

    def add(self, blocks: Blocks) -> Iterator[AvroBatch]:
        record, data = blocks.starts.records[0], memoryview(blocks.rows.data)
        for count, size, cost in blocks.rows.pieces:
            if self._cost + cost > self._most:
                yield from self.flush()
            if not self._count:
                self._first = record
            self._parts.append(data[:size])
            self._runs.append(blocks.starts)
            self._count += count
            self._cost += cost
            record, data = record + count, data[size:]

    def flush(self) -> Iterator[AvroBatch]:
        if self._count:
            places = BlockPlaces(self._path, self._first, self._runs)
            batch = AvroBatch(self._compiled, _joined(self._parts), self._count, places)
            self._parts, self._runs, self._count, self._cost = [], [], 0, 0
            yield batch


def _joined(parts: list[memoryview]) -> bytes | bytearray:
    """A block that is one batch, as a huge record is, is not copied."""
    whole = parts[0].obj
    if len(parts) == 1 and isinstance(whole, bytes | bytearray) and len(whole) == len(parts[0]):
        return whole
    return b"".join(parts)
