"""Reading zstd. The library cannot cap its output, so it is fed one block at a time.

A block gives at most 128 KiB, and one that fails takes nothing before it along.
"""

from collections.abc import Iterator

import zstandard

from tfr_cli.storage.base import Buffer
from tfr_cli.storage.compression.kinds import ZSTD_MAGIC, is_skippable_frame
from tfr_cli.storage.compression.stored import Pieces, Stored

_LARGEST_WINDOW = 1 << 31  # As Beam allows.
_RUN_BLOCK = 1  # One byte, repeated.


def read_zstd(stored: Stored) -> Pieces:
    context = zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW)
    while head := stored.peek(4):
        if is_skippable_frame(head):
            for _ in _stretch(stored, int.from_bytes(_field(stored, 8)[4:], "little")):
                pass
            continue
        if not ZSTD_MAGIC.startswith(head):
            raise stored.foreign()
        decoder = context.decompressobj()
        try:
            for part in _frame_parts(stored):
                yield decoder.decompress(part)
        except zstandard.ZstdError as error:
            cause = str(error).rpartition(": ")[2].lower()
            raise stored.damaged(cause, stored.offset - 1) from error
        if not decoder.eof:
            raise stored.damaged("a frame is shorter than it declares", stored.offset - 1)


def _frame_parts(stored: Stored) -> Iterator[Buffer]:
    start = _field(stored, 5)
    flags = start[4]
    single_segment = flags >> 5 & 1
    sizes = (0, 1, 2, 4)[flags & 3] + (single_segment, 2, 4, 8)[flags >> 6]
    yield start + _field(stored, 1 - single_segment + sizes)
    last = False
    while not last:
        header = _field(stored, 3)
        yield header
        block = int.from_bytes(header, "little")
        last = bool(block & 1)
        yield from _stretch(stored, 1 if block >> 1 & 3 == _RUN_BLOCK else block >> 3)
    if flags & 4:
        yield _field(stored, 4)  # The checksum.


def _field(stored: Stored, size: int) -> bytes:
    if len(field := stored.take_exactly(size)) < size:
        raise stored.truncated()
    return field


def _stretch(stored: Stored, size: int) -> Iterator[Buffer]:
    while size:
        if not (piece := stored.take(size)):
            raise stored.truncated()
        size -= len(piece)
        yield piece
