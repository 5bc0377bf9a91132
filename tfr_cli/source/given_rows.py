"""Rows that a Python caller hands over, as a dataset.

They pass as a stream of batches of tapes, so that they can be looked ahead at and spooled for a
first pass exactly as a pipe is.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

from tfr_cli.errors import DataError, Place, StorageError, error_for
from tfr_cli.formats import PRINTED_FORMAT
from tfr_cli.formats.base import OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item, Places
from tfr_cli.formats.tape_batch import Recorder, TapeBatch
from tfr_cli.source.dataset import Dataset, Job
from tfr_cli.storage.base import Input, Stream
from tfr_cli.storage.pipes import Pipe
from tfr_cli.storage.streams import open_stream, read_exactly

NAME = "<records>"
_MOST_RECORDS = 1 << 16  # Of a batch. A tape may be one byte.


class GivenBytes(Dataset):
    """Bytes that are made in this process, as a dataset of one pipe."""

    def __init__(self, name: str, chunks: Iterator[bytes], options: ReadOptions, job: Job) -> None:
        super().__init__([Input(name)], options._replace(compression="none"), job)
        self._given = Pipe(self.inputs[0], _ChunkStream(chunks))

    def _pipe(self, input: Input) -> Pipe:
        return self._given


class _ChunkStream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readinto(self, target: memoryview, /) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        count = min(len(target), len(self._rest))
        target[:count], self._rest = self._rest[:count], self._rest[count:]
        return count

    def close(self) -> None:
        pass


class GivenRows(GivenBytes):
    """Python's own values, as a dataset."""

    def __init__(
        self,
        rows: Iterable[Any],
        options: ReadOptions,
        job: Job,
        record: Callable[[Any], bytes] | None = None,
    ) -> None:
        """`record` makes each a record of a `TapeBatch`."""
        chunks = _chunks(rows, record or Recorder(options.limits).record)
        # Like JSONL, they are values with no declared type.
        super().__init__(NAME, chunks, options._replace(format=PRINTED_FORMAT), job)

    @property
    def jobs(self) -> int:
        """One until all are on disk, so that they are drawn on the caller's own thread."""
        return self.job.jobs if all(input.copy for input in self.inputs) else 1

    def can_cut(self, input: Input) -> bool:
        return False  # Their copy on disk is in no format of ours.

    def open(self, input: Input, options: ReadOptions, last: bool = True) -> OpenInput:
        stream = open_stream(input) if input.copy else self._pipe(input).open(last)
        return OpenInput(input, PRINTED_FORMAT, "none", stream, _RowReader)


def _chunks(rows: Iterable[Any], record: Callable[[Any], bytes]) -> Iterator[bytes]:
    records, size = [], 0
    for number, row in enumerate(rows):
        try:
            records.append(made := record(row))
        except DataError as error:
            raise error_for(error.problem._replace(place=Place(NAME, number))) from None
        size += len(made)
        if size >= BATCH_BYTES or len(records) == _MOST_RECORDS:
            yield _chunk(records)
            records, size = [], 0
    if records:
        yield _chunk(records)


def _chunk(records: list[bytes]) -> bytes:
    """A batch: its count of records, their bounds, and their bytes."""
    bounds = array("Q", accumulate(map(len, records), initial=0))
    return b"".join([len(records).to_bytes(8), bounds, *records])


class _RowReader(Reader):
    def batches(self, span: Span) -> Iterator[Item]:
        stream = self.source.stream
        while count := int.from_bytes(read_exactly(stream, 8)):
            bounds = array("Q", read_exactly(stream, 8 * (count + 1)))
            data = _read_in_place(stream, bounds[-1])
            yield TapeBatch(data, count, Places(NAME, self.next_record), bounds)
            self.next_record += count


def _read_in_place(stream: Stream, size: int) -> bytearray:
    """`read_exactly` copies, since it cannot trust a size. These are our own."""
    rest = memoryview(data := bytearray(size))
    while rest:
        if not (count := stream.readinto(rest)):
            raise StorageError("its temporary copy was cut short", place=Place(NAME))
        rest = rest[count:]
    return data
