"""Scanning and packing TFRecord frames: length, the length's CRC, payload, the payload's CRC."""

import struct
from array import array
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

from tfr_cli.native import Buffer, compiled

HEADER = 12
FRAMING = 16
MASK_DELTA = 0xA282EAD8
_CRC_STEP = 1 << 20


def masked(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + MASK_DELTA) & 0xFFFFFFFF


def stated_length(header: Buffer) -> int | None:
    """The payload length in the header that `header` begins with, if it passes its CRC."""
    if len(header) < HEADER:
        return None
    length: int
    length, crc = struct.unpack_from("<QI", header)
    return length if masked(extend_crc(0, header[:8])) == crc else None


@cache
def _library_crc() -> Callable[[int, bytes], int]:
    import google_crc32c

    extend: Callable[[int, bytes], int] = google_crc32c.extend
    return extend


@compiled
def extend_crc(crc: int, data: Buffer, /) -> int:
    """The CRC-32C of the bytes that gave `crc`, followed by `data`."""
    for at in range(0, len(data), _CRC_STEP):  # The library takes only bytes, which is a copy.
        crc = _library_crc()(crc, bytes(data[at : at + _CRC_STEP]))
    return crc


@compiled
def scan_frames(data: Buffer, stop: int, verify: bool, /) -> tuple[int, int]:
    """The count and size of the whole, sound frames at the front that start before `stop`."""
    view, count, at = memoryview(data), 0, 0
    lengths: dict[bytes, int | None] = {}  # Headers repeat, and a look-up is cheaper than a CRC.
    while at < stop:
        header = bytes(view[at : at + HEADER])
        if header not in lengths:
            lengths[header] = stated_length(header)
        length = lengths[header]
        if length is None or (end := at + length + FRAMING) > len(view):
            break
        if verify:
            crc = extend_crc(0, view[at + HEADER : end - 4])
            if masked(crc) != int.from_bytes(view[end - 4 : end], "little"):
                break
        count, at = count + 1, end
    return count, at


def _boundaries(frames: Buffer) -> Iterator[int]:
    at = 0
    while at <= len(frames):
        yield at
        at += int.from_bytes(frames[at : at + 8], "little") + FRAMING


@compiled
def frame_offsets(frames: Buffer, /) -> bytes:
    """The boundaries of verified frames, from 0 to their end, as the bytes of an array("Q")."""
    return array("Q", _boundaries(frames)).tobytes()


@compiled
def split_frames(frames: Buffer, /) -> list[bytes]:
    """The payloads of verified frames."""
    return [bytes(frames[at + HEADER : end - 4]) for at, end in pairwise(_boundaries(frames))]


@compiled
def pack_frames(payloads: list[bytes], /) -> bytes:
    pieces: list[bytes] = []
    for payload in payloads:
        length = len(payload).to_bytes(8, "little")
        for part in (length, payload):
            pieces += (part, masked(extend_crc(0, part)).to_bytes(4, "little"))
    return b"".join(pieces)


@compiled
def new_buffer(size: int, /) -> bytearray:
    """Room to read into, of any content: clearing it would take a third as long as the read."""
    return bytearray(size)
