"""Finding a list that Parquet stores as a run of a few bytes, before Arrow spells it out."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow.parquet as pq

from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.parquet.pages import decompressed, read_page_header, read_varint

# The numbers of fields in a page's header, and in the headers of the two versions of data page.
_VERSION_1, _VERSION_2 = 5, 8
_VALUES, _LEVELS_SIZE = 1, 6


class _Reached(Exception):
    """Arrow has asked for a page."""


class _NoPages(io.RawIOBase):
    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, target: Any, /) -> int:
        raise _Reached


class ChunkMetadata:
    """The metadata of column chunks, without reading a row.

    pyarrow aborts the process if it is asked for metadata that is damaged, but raises an error if
    it meets that while it prepares to read. So it prepares to read from a file that gives nothing.
    """

    def __init__(self, metadata: Arrow, size: int) -> None:
        self._metadata = metadata
        self._file = pq.ParquetFile(
            _NoPages(size), metadata=metadata, buffer_size=1 << 10, pre_buffer=False
        )

    def of(self, group: int, leaves: list[int]) -> list[Arrow]:
        """Raises a fault if any is damaged."""
        try:
            next(self._file.reader.iter_batches(1, [group], leaves, use_threads=False), None)
        except _Reached:
            return list(map(self._metadata.row_group(group).column, leaves))
        return []  # The group has no rows.


def unstored_values(chunk: Arrow, rows: int) -> int:
    """At least how many values the longest row has beyond those that are stored bit by bit."""
    size = chunk.total_uncompressed_size
    # A row that has a run takes two bytes or more for it.
    return int(max(chunk.num_values - rows - 8 * size, 0) // max(min(rows, size // 2), 1))


def longest_run(file: BinaryIO, chunk: Arrow, deepest: int, least: int) -> int:
    """The most items in a run of one list, or 0 if no run has `least`. Raises a fault at damage.

    `deepest` is the column's highest repetition level.
    """
    if chunk.num_values - 8 * chunk.total_uncompressed_size < least:
        return 0
    longest, level_bytes = 0, (deepest.bit_length() + 7) // 8
    long_number = b"[\x80-\xff]{%d}" % (least.bit_length() // 7)  # Most pages have none.
    for levels in _repetition_levels(file, chunk, least):
        runs = io.BytesIO(levels if re.search(long_number, levels) else b"")
        while runs.tell() < len(runs.getbuffer()):
            count, is_packed = divmod(read_varint(runs), 2)
            if is_packed:
                runs.read(min(count * deepest.bit_length(), len(levels)))
            elif any(runs.read(level_bytes)) and count >= least:  # The level 0 begins a row.
                longest = max(longest, count)
    return longest


def _repetition_levels(file: BinaryIO, chunk: Arrow, least: int) -> Iterator[bytes]:
    """Those of each page that has at least so many values."""
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    end = start + chunk.total_compressed_size
    while start < end:
        header, size, stored = read_page_header(file, start, end)
        start = file.tell() + stored
        page = header.get(_VERSION_1) or header.get(_VERSION_2)
        if not isinstance(page, dict) or page.get(_VALUES, 0) < least:
            continue
        data = file.read(stored)
        if _VERSION_2 in header:  # Its levels are never compressed.
            yield data[: page.get(_LEVELS_SIZE, 0)]
        elif 0 <= size <= chunk.total_uncompressed_size:
            data = decompressed(data, size, chunk)
            yield data[4 : 4 + int.from_bytes(data[:4], "little")]
