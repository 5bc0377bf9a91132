"""Decoding the start of a raw snappy or LZ4 block, which the libraries take only whole.

This recognises a file from its first bytes, and saves what precedes damage in a block.
"""

from typing import NamedTuple


class Prefix(NamedTuple):
    data: bytearray
    sound: bool  # Decoding stopped only because the bytes ran out.


def snappy_length(block: bytes) -> tuple[int, int]:
    """The length that a snappy block declares, and the bytes that say so. (0, 0) if none."""
    length = 0
    for at, byte in enumerate(block[:5]):
        length |= (byte & 0x7F) << 7 * at
        if byte < 0x80:
            return length, at + 1
    return 0, 0


def snappy_prefix(block: bytes, most: int) -> Prefix:
    data = bytearray()
    at = snappy_length(block)[1] or len(block)
    while at < len(block):
        kind, high = block[at] & 3, block[at] >> 2
        width = (max(0, high - 59), 1, 2, 4)[kind]
        number = int.from_bytes(block[at + 1 : at + 1 + width], "little")
        at += 1 + width
        if at > len(block):
            break
        if kind == 0:
            length = 1 + (number if width else high)
            if len(data) + length > most:
                return Prefix(data, False)
            data += block[at : at + length]
            at += length
            continue
        back, length = (
            (number | high >> 3 << 8, 4 + (high & 7)) if kind == 1 else (number, high + 1)
        )
        if not _repeat(data, back, length, most):
            return Prefix(data, False)
    return Prefix(data, True)


def lz4_prefix(block: bytes, most: int) -> Prefix:
    data, at = bytearray(), 0
    while at < len(block):
        token = block[at]
        length, at = _lz4_length(block, at + 1, token >> 4)
        if len(data) + length > most:
            return Prefix(data, False)
        data += block[at : at + length]
        back = int.from_bytes(block[at + length : at + length + 2], "little")
        length, at = _lz4_length(block, at + length + 2, token & 15)
        if at <= len(block) and not _repeat(data, back, length + 4, most):
            return Prefix(data, False)
    return Prefix(data, True)


def _lz4_length(block: bytes, at: int, length: int) -> tuple[int, int]:
    more = length == 15
    while more:
        byte = block[at] if at < len(block) else 0
        length, at, more = length + byte, at + 1, byte == 255
    return length, at


def _repeat(data: bytearray, back: int, length: int, most: int) -> bool:
    if not 0 < back <= len(data) <= most - length:
        return False
    start = len(data) - back
    pattern = data[start : start + length]
    data += (pattern * -(-length // len(pattern)))[:length]
    return True
