"""Looking for TFRecord frames in damaged bytes.

Many headers that each claim the rest of a file would take quadratic time to check. So a long
range's CRC is worked out from `running`: the CRCs, from any one earlier start, up to the offsets
`phase`, `phase + step` and so on of the data. It is an array("Q"), or its bytes.
"""

import re
from array import array
from collections.abc import Iterator
from functools import cache

from tfr_cli.native import Buffer, compiled
from tfr_cli.native.frames.framing import FRAMING, HEADER, extend_crc, masked, stated_length

POLYNOMIAL = 0x82F63B78


def _headers(data: Buffer) -> Iterator[tuple[int, int]]:
    """Each sound header with a length under 2^40, and where its frame would end."""
    for match in re.compile(rb"\0(?=\0\0(?!\0\0\0\0))").finditer(data, 5):
        at = match.start() - 5
        if (length := stated_length(data[at : at + HEADER])) is not None:
            yield at, at + length + FRAMING


@compiled
def find_header(data: Buffer, /) -> int:
    """Where the first header starts, or -1."""
    return next((at for at, _ in _headers(data)), -1)


@compiled
def find_final_header(data: Buffer, /) -> int:
    """Where the last header starts whose frame would end with the data, or -1."""
    return max((at for at, end in _headers(data) if end == len(data)), default=-1)


@compiled
def running_crcs(crc: int, data: Buffer, step: int, /) -> bytes:
    """`crc`, extended by each whole step of the data in turn."""
    steps = range(0, len(data) - step + 1, step)
    return array("Q", [crc := extend_crc(crc, data[at : at + step]) for at in steps]).tobytes()


def _multiply(a: int, b: int) -> int:
    product = 0
    for bit in range(31, -1, -1):
        if a >> bit & 1:
            product ^= b
        b = b >> 1 ^ (POLYNOMIAL if b & 1 else 0)
    return product


@cache
def _power_of_x(doublings: int) -> int:
    """x to the power 2^doublings, modulo the polynomial."""
    return _multiply(root := _power_of_x(doublings - 1), root) if doublings else 1 << 30


@compiled
def crc_between(
    data: Buffer, start: int, stop: int, running: memoryview, phase: int, step: int, /
) -> int:
    low, high = max(0, -((phase - start) // step)), (stop - phase) // step
    if high <= low:
        return extend_crc(0, data[start:stop])
    crc = extend_crc(0, data[start : phase + low * step]) ^ running[low]
    distance = (high - low) * step
    for bit in range(distance.bit_length()):  # What `crc` contributes after that many more bytes.
        if distance >> bit & 1:
            crc = _multiply(crc, _power_of_x(bit + 3))
    return extend_crc(crc ^ running[high], data[phase + high * step : stop])


@compiled
def find_possible_frame(
    data: Buffer, stop: int, reach: int, hold: int, running: memoryview, phase: int, step: int, /
) -> int:
    """The first header before `stop` that cannot be ruled out, or else `stop`.

    One is ruled out if its frame would end past `reach`, or if its payload lies within the data,
    is no longer than `hold`, and fails its CRC.
    """
    for at, end in _headers(data[: stop + HEADER - 1]):
        if end > reach:
            continue
        if end > len(data) or end - at - FRAMING > hold:
            return at
        crc = crc_between(data, at + HEADER, end - 4, running, phase, step)
        if masked(crc) == int.from_bytes(data[end - 4 : end], "little"):
            return at
    return stop
