"""Writing Arrow's columns in groups that follow from the rows alone, however batches were cut."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.batch import ArrowBatch
from tfr_cli.formats.base import FileWriter
from tfr_cli.formats.batch import Batch
from tfr_cli.storage.base import Sink

# About the bytes of a range of an array's values. Unlike `nbytes`, it adds up however they are cut.
_Weigh = Callable[[int, int], int]


class GroupedFile(FileWriter, ABC):
    """A file of row groups. Each ends with the row that brings it to `group_bytes`."""

    def __init__(self, sink: Sink, schema: Arrow, group_bytes: int) -> None:
        super().__init__(sink)
        self.schema, self._group_bytes = schema, group_bytes
        self._held: list[Arrow] = []
        self._held_bytes = 0  # An estimate, which decides only when to look for a group's end.

    @abstractmethod
    def write_group(self, table: Arrow, is_huge: bool) -> None:
        """A huge group has a row so large that it should not be held once more."""

    @abstractmethod
    def write_end(self) -> None: ...

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, ArrowBatch)
        # Not until the next batch, when the earlier stages have let go of a huge record.
        if self._held_bytes >= self._group_bytes * 9 // 8:
            self._write_groups(last=False)
        if batch.count:
            self._held.append(batch.arrow)
            self._held_bytes += batch.size + batch.count

    def close(self) -> None:
        if self._held:
            self._write_groups(last=True)
        self.write_end()
        self.sink.close()

    def _write_groups(self, last: bool) -> None:
        table = pa.Table.from_batches(self._held, self.schema)
        self._held = []
        table = table.combine_chunks()
        weigh = _sum_of([weigher(column.chunk(0)) for column in table.columns])
        start, count, full = 0, table.num_rows, self._group_bytes
        while start < count and (last or weigh(start, count) >= full):
            stop = bisect_left(range(count), full, start, key=lambda row: weigh(start, row))
            self.write_group(table.slice(start, stop - start), weigh(start, stop) >= 2 * full)
            start = stop
        self._held = table.slice(start).to_batches() if start < count else []
        self._held_bytes = weigh(start, count)


def weigher(array: Arrow) -> _Weigh:
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType):
        return weigher(array.storage)
    if pa.types.is_struct(type_):
        return _sum_of([weigher(array.field(i)) for i in range(type_.num_fields)])
    if pa.types.is_fixed_size_list(type_):
        size, first, items = type_.list_size, array.offset, weigher(array.values)
        return lambda start, stop: items((first + start) * size, (first + stop) * size)
    if type_.id not in _OFFSETS or not len(array):
        return lambda start, stop: 8 * (stop - start)
    code, width = _OFFSETS[type_.id]
    stored = memoryview(array.buffers()[1])[width * array.offset :][: width * (len(array) + 1)]
    offsets = stored.cast("B").cast(code)
    if not type_.num_fields:
        return lambda start, stop: 4 * (stop - start) + offsets[stop] - offsets[start]
    items = weigher(array.values)
    return lambda start, stop: 4 * (stop - start) + items(offsets[start], offsets[stop])


def _sum_of(weighers: list[_Weigh]) -> _Weigh:
    return lambda start, stop: sum(weigh(start, stop) for weigh in weighers)


_NARROW = (pa.string(), pa.binary(), pa.list_(pa.null()), pa.map_(pa.string(), pa.null()))
_WIDE = (pa.large_string(), pa.large_binary(), pa.large_list(pa.null()))
_OFFSETS: dict[int, tuple[Any, int]] = {
    **{type_.id: ("i", 4) for type_ in _NARROW},
    **{type_.id: ("q", 8) for type_ in _WIDE},
}


class HeldOutput(io.RawIOBase):
    """A file for Arrow that holds what is written, except within `passed_to`. So no other thread
    uses the sink, and nor does a file that Arrow ends because a failed job has dropped it."""

    def __init__(self) -> None:
        self.held: deque[bytes] = deque()
        self._sink: Sink | None = None

    @contextmanager
    def passed_to(self, sink: Sink) -> Iterator[None]:
        while self.held:
            sink.write(self.held.popleft())
        self._sink = sink
        try:
            yield
        finally:
            self._sink = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        view = memoryview(data).cast("B")
        if self._sink is None:
            self.held.append(data if isinstance(data, bytes) else bytes(view))
        else:
            self._sink.write(view)
        return len(view)
