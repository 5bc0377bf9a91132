"""Checks how an ArrayRecord file is laid out, which the `array_record` package does not.

The package trusts the index at the file's end, and checks the hash of each chunk that this lists.
It would read two joined files as the first, and set memory aside for a chunk of any size.
Neither checks the two hashes in the header of a stretch of padding, which holds no record.
"""

from __future__ import annotations

import os
import struct

from tfr_cli.errors import Place, Problem
from tfr_cli.limits import Limits

BLOCK = 1 << 16
_BLOCK_HEADER = 24  # It interrupts whatever lies across the start of a block.
_USABLE = BLOCK - _BLOCK_HEADER
_CHUNK_HEADER = struct.Struct("<8xQ8xQQ")  # Stored size; kind and count of records; decoded size.
_SIGNATURE, _METADATA, _PADDING, _RECORDS = b"s", b"m", b"p", b"rt"
_FILE_HEADER = bytes.fromhex(
    "83af70d10d884a3f0000000000000000400000000000000091bac23c9287e1a9"
    "0000000000000000e19f13c0e9b1c37273000000000000000000000000000000"
)
COPY_AGAIN = "Copy the file again."


def layout_problem(file: int, path: str, limits: Limits) -> Problem | None:
    """Follows the chunks from first to last. Raises LimitError for one that is too large."""
    size, start = os.fstat(file).st_size, len(_FILE_HEADER)
    if os.pread(file, start, 0) != _FILE_HEADER:
        return Problem(
            "length-crc", "the file's header is damaged", COPY_AGAIN, Place(path, offset=0)
        )
    while start < size:
        header = _read(file, start, _CHUNK_HEADER.size).ljust(_CHUNK_HEADER.size, b"\0")
        stored, kind_and_count, decoded = _CHUNK_HEADER.unpack(header)
        count, kind = divmod(kind_and_count, 256)
        end = _chunk_end(start, stored, count)
        if kind in _SIGNATURE:
            message = "a second ArrayRecord file begins inside it"
            hint = "Such files cannot be joined end to end. Join the originals with `tfr merge`."
            return Problem("length-crc", message, hint, Place(path, offset=start))
        is_metadata = kind in _METADATA and start == len(_FILE_HEADER) and not count
        if end > size or not (is_metadata or kind in _RECORDS + _PADDING):
            message = "the header of a chunk is damaged"
            return Problem("length-crc", message, COPY_AGAIN, Place(path, offset=start))
        if kind in _PADDING and (
            count or decoded or _read(file, start, len(header) + stored)[len(header) :].strip(b"\0")
        ):
            message = "the padding between two chunks is damaged"
            return Problem("payload-crc", message, COPY_AGAIN, Place(path, offset=start))
        if decoded > (limits.record if count == 1 else limits.block):
            name, what = ("record", "a record") if count == 1 else ("block", "a group of records")
            raise limits.exceeded(name, f"{what} of {decoded:,} bytes", Place(path, offset=start))
        start = end
    return None


def _after(start: int, size: int) -> int:
    """Where so many bytes of a chunk end."""
    return start + size + _BLOCK_HEADER * ((size + (start + _USABLE - 1) % BLOCK) // _USABLE)


def _chunk_end(start: int, stored: int, count: int) -> int:
    """A chunk takes at least a byte for each record, and never ends in a block's header."""
    least = start + count
    if 0 < least % BLOCK <= _BLOCK_HEADER:
        least += _BLOCK_HEADER + 1 - least % BLOCK
    return max(least, _after(start, _CHUNK_HEADER.size + stored))


def _read(file: int, start: int, size: int) -> bytes:
    """Up to a block's worth of a chunk's first bytes, without the block header among them."""
    size, before = min(size, _USABLE), -start % BLOCK
    data = os.pread(file, size + _BLOCK_HEADER, start)
    return (data[:before] + data[before + _BLOCK_HEADER :])[:size]
