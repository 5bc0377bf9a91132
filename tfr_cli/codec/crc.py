"""CRC-32C arithmetic for damaged files."""

from functools import cache

from tfr_cli.codec.window import Window
from tfr_cli.native.frames import MASK_DELTA, extend_crc

_POLYNOMIAL = 0x82F63B78
_STEP = 8192


def implied_length(header_crc: int) -> int:
    """The one length under 2^32 that has this masked CRC, found by running the CRC backwards."""
    rotated = (header_crc - MASK_DELTA) & 0xFFFFFFFF
    state = ~(rotated << 15 | rotated >> 17) & 0xFFFFFFFF
    for _ in range(64):
        state = (state ^ _POLYNOMIAL) << 1 | 1 if state >> 31 else state << 1
    return state ^ 0xFFFFFFFF


def _multiply(a: int, b: int) -> int:
    product = 0
    for bit in range(31, -1, -1):
        if a >> bit & 1:
            product ^= b
        b = b >> 1 ^ (_POLYNOMIAL if b & 1 else 0)
    return product


@cache
def _power_of_x(doublings: int) -> int:
    """x to the power 2^doublings, modulo the polynomial."""
    return _multiply(root := _power_of_x(doublings - 1), root) if doublings else 1 << 30


def _shifted(crc: int, size: int) -> int:
    """What `crc` contributes to the CRC once `size` more bytes follow."""
    for bit in range(size.bit_length()):
        if size >> bit & 1:
            crc = _multiply(crc, _power_of_x(bit + 3))
    return crc


class RangeCrcs:
    """The CRCs of ranges that may overlap, at the cost of reading each byte once.

    Without it, many headers that each claim the rest of a file would take quadratic time.
    """

    def __init__(self, window: Window) -> None:
        self._window = window
        self._first = 0  # In steps.
        self._running = [0]  # The CRC from step `_first` up to each later one.

    def of(self, start: int, stop: int) -> int:
        view = self._window.view
        if stop - start < 8 * _STEP:
            return extend_crc(0, view(start, stop))
        low, high = -(-start // _STEP), stop // _STEP
        if not self._first <= low < self._first + len(self._running):
            self._first, self._running = low, [0]
        running = self._running
        for step in range(self._first + len(running) - 1, high):
            running.append(extend_crc(running[-1], view(step * _STEP, (step + 1) * _STEP)))
        head = extend_crc(0, view(start, low * _STEP)) ^ running[low - self._first]
        body = _shifted(head, (high - low) * _STEP) ^ running[high - self._first]
        return extend_crc(body, view(high * _STEP, stop))
