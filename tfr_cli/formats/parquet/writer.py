"""Writing Parquet."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from threading import Semaphore
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from tfr_cli.formats.arrow.arrow_types import Arrow, is_list
from tfr_cli.formats.arrow.batch import ArrowBatch
from tfr_cli.formats.arrow.groups import GroupedFile, HeldOutput
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.arrow.table_writer import TableWriter, checked_codec
from tfr_cli.formats.base import FileWriter, WriteOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.parquet.footer import MAGIC, Footer
from tfr_cli.formats.parquet.geometry import with_geometry_types
from tfr_cli.formats.parquet.sparse import SparseExamples, SparseGroups, is_sparse
from tfr_cli.storage.base import Sink
from tfr_cli.storage.compression.compress import pool

if TYPE_CHECKING:
    from concurrent.futures import Future

_ROW_GROUP_BYTES = 16 << 20
_MOST_ENCODING = 2  # Row groups at once, for the sake of memory.
_WRITE_BYTES = 1 << 18
_PAGE_BYTES, _USUAL_BATCH = 1 << 20, 1024  # Arrow's own. A batch is so many values.
_SAMPLE_SIZES = 256, 1 << 16  # Most values that repeat already do so in the smaller sample.
_LONGEST_STATISTIC = 4096  # Parquet drops a longer least or greatest value, after copying it.
_TEXT_TYPES = (pa.string(), pa.binary(), pa.large_string(), pa.large_binary())


class ParquetWriter(TableWriter):
    def __init__(self, options: WriteOptions) -> None:
        self.codec = checked_codec(options, ("snappy", "zstd", "gzip", "lz4", "brotli", "none"))
        super().__init__(options)
        self.threads = min(options.jobs, _MOST_ENCODING)
        self.turns = Semaphore(self.threads)  # Shared by all its files.
        self._sparse = SparseExamples.of(self._schema, self.arrow_schema, self._plain)

    def encode(self, batch: Batch) -> Iterator[Item]:
        if columns := self._sparse and self._sparse.columns(batch):
            yield ArrowBatch(columns, batch.places, self._schema, self.options.decoding.limits)
        else:
            yield from super().encode(batch)

    def open(self, sink: Sink) -> FileWriter:
        return _ParquetFile(sink, self)


class _Encoded(NamedTuple):
    """A row group, as a file of its own."""

    pages: Sequence[bytes]  # Those that have yet to be written.
    size: int  # Of all its pages.
    footer: bytes


class _ParquetFile(GroupedFile):
    """pyarrow encodes a file on one core. So each group is written as a file of its own, on any
    thread, and the pages and footers of those are joined."""

    def __init__(self, sink: Sink, writer: ParquetWriter) -> None:
        super().__init__(sink, writer.arrow_schema, _ROW_GROUP_BYTES)
        self._threads, self._turns = writer.threads, writer.turns
        self._options = {"compression": writer.codec, "compression_level": writer.options.level}
        self._stored = with_geometry_types(self.schema)
        self._has_rows = False
        self._sparse: SparseGroups | None = None
        self._has_groups = False
        self._column_options: Callable[[], dict[str, Any]] = dict  # Waits until they are chosen.
        self._pending: deque[Future[_Encoded]] = deque()
        self._footer: Footer | None = None
        self._position = len(MAGIC)

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, ArrowBatch)
        if batch.count and not self._has_rows:
            self._has_rows = True
            self._sparse = SparseGroups(self.schema) if is_sparse(batch.arrow) else None
        while self._pending and self._pending[0].done():
            self._put(self._pending.popleft().result())
        if not self._sparse:
            super().write(batch)
            return
        for group in self._sparse.add(batch.arrow):
            self.write_group(group, is_huge=True)

    def close(self) -> None:
        if self._sparse and self._sparse.rows:
            self.write_group(self._sparse.take_group(), is_huge=True)
        super().close()

    def write_group(self, table: Arrow, is_huge: bool) -> None:
        is_first, self._has_groups = not self._has_groups, True
        is_encoded_here = self._threads == 1 or is_huge
        if is_first:
            self.sink.write(MAGIC)
            if is_encoded_here:
                self._column_options = _settings_for(table).copy
            else:  # Meanwhile the next group is gathered.
                self._column_options = pool(self._threads).submit(_settings_for, table).result
        if is_encoded_here:
            self._put_pending(leave=0)
            self._put(self._encode(table, is_first, self.sink))
            return
        # Long values, such as images, are quick to encode and as large afterwards as before.
        has_long_values = not is_first and self._column_options()["write_batch_size"] < _USUAL_BATCH
        self._put_pending(leave=0 if has_long_values else self._threads)
        self._turns.acquire()
        self._pending.append(pool(self._threads).submit(self._encode, table, is_first))
        self._pending[-1].add_done_callback(lambda _: self._turns.release())

    def write_end(self) -> None:
        self._put_pending(leave=0)
        if self._footer:
            for part in self._footer.ending():
                self.sink.write(part)
        else:
            with (out := HeldOutput()).passed_to(self.sink):
                self._open(out, has_metadata=True).close()

    def _put_pending(self, leave: int) -> None:
        while len(self._pending) > leave:
            self._put(self._pending.popleft().result())

    def _put(self, group: _Encoded) -> None:
        for part in group.pages:
            self.sink.write(part)
        if self._footer:
            self._footer.add(group.footer, self._position)
        else:
            self._footer = Footer(group.footer)
        self._position += group.size

    def _encode(self, table: Arrow, is_first: bool, sink: Sink | None = None) -> _Encoded:
        """With a sink, the pages go straight to that."""
        table = table if self._stored == self.schema else table.cast(self._stored)
        out = HeldOutput()
        # Each write to a Python file waits for the GIL.
        stream = pa.BufferedOutputStream(pa.PythonFile(out, "w"), _WRITE_BYTES)
        with self._open(stream, has_metadata=is_first) as writer:
            stream.flush()
            out.held.clear()  # The magic number.
            with out.passed_to(sink) if sink else nullcontext():
                writer.write_table(table, row_group_size=table.num_rows)
                stream.flush()
            pages, size, out.held = out.held, stream.tell() - len(MAGIC), deque()
        stream.close()
        ending = b"".join(out.held)
        assert int.from_bytes(ending[-8:-4], "little") == len(ending) - 8, "a page came late"
        return _Encoded(pages, size, ending[:-8])

    def _open(self, out: Arrow, has_metadata: bool) -> Arrow:
        return pq.ParquetWriter(
            out,
            self._stored,
            store_schema=has_metadata,
            write_page_checksum=True,
            write_page_index=False,  # It has offsets that `Footer` does not move.
            **self._options,
            **self._column_options(),
        )


def _settings_for(first_group: Arrow) -> dict[str, Any]:
    """A dictionary of values that hardly repeat takes time, and makes the file larger."""
    dictionaries, statistics, longest = [], [], 1
    for name, column in zip(first_group.column_names, first_group.columns, strict=True):
        for path, values in _leaves(name, column.chunk(0)):
            length = int(_mean_length(values)) if values.type in _TEXT_TYPES else 0
            if is_long := length > _LONGEST_STATISTIC:
                longest = max(longest, length)
            else:
                statistics.append(path)
            if not all(_are_distinct(values.slice(0, n), is_long) for n in _SAMPLE_SIZES):
                dictionaries.append(path)
    # A page ends only after a batch, and one that took in a whole group would be held thrice.
    batch = min(max(_PAGE_BYTES // longest, 1), _USUAL_BATCH)
    return {
        "use_dictionary": dictionaries,
        "write_statistics": statistics,
        "write_batch_size": batch,
    }


def _mean_length(values: Arrow) -> float:
    return float(compute("mean", compute("binary_length", values)).as_py() or 0)


def _are_distinct(sample: Arrow, is_long: bool) -> bool:
    if not (count := len(sample) - sample.null_count):
        return False
    try:
        distinct = compute("unique", _ends(sample) if is_long else sample)
    except pa.ArrowNotImplementedError:
        return False
    return bool(len(distinct) - distinct.null_count > 0.9 * count)


def _ends(values: Arrow) -> Arrow:
    """Long values are told apart by their ends, so that none is copied."""
    from pyarrow.compute import binary_slice

    return binary_slice(values.cast(pa.large_binary()), -256)


def _leaves(path: str, array: Arrow) -> Iterator[tuple[str, Arrow]]:
    """Each of Parquet's columns, by its path there."""
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType):
        yield from _leaves(path, array.storage)
    elif pa.types.is_struct(type_):
        for field, child in zip(type_, array.flatten(), strict=True):
            yield from _leaves(f"{path}.{field.name}", child)
    elif pa.types.is_map(type_):
        first, last = array.offsets[0].as_py(), array.offsets[-1].as_py()
        for name, child in zip(("key", "value"), array.values[first:last].flatten(), strict=True):
            yield from _leaves(f"{path}.key_value.{name}", child)
    elif is_list(type_):
        yield from _leaves(f"{path}.list.element", compute("list_flatten", array))
    else:
        yield path, array
