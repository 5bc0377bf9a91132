"""CRC-32C arithmetic for damaged files."""

from array import array

from tfr_cli.formats.tfrecord.window import Window
from tfr_cli.native.frames.framing import MASK_DELTA, extend_crc
from tfr_cli.native.frames.search import POLYNOMIAL, crc_between, find_possible_frame, running_crcs

_STEP = 256
_SHORT = 64  # In steps: a range this short is quicker to read than to look up.


def implied_length(header_crc: int) -> int:
    """The one length under 2^32 that has this masked CRC, found by running the CRC backwards."""
    rotated = (header_crc - MASK_DELTA) & 0xFFFFFFFF
    state = ~(rotated << 15 | rotated >> 17) & 0xFFFFFFFF
    for _ in range(64):
        state = (state ^ POLYNOMIAL) << 1 | 1 if state >> 31 else state << 1
    return state ^ 0xFFFFFFFF


class RangeCrcs:
    """The CRCs of a window's ranges, which may overlap, at the cost of reading each byte once."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._first = 0  # In steps.
        self._running = array("Q", [0])  # The CRC from step `_first` up to each later one.

    def of(self, start: int, stop: int) -> int:
        data = self._window.view(start, stop)
        if len(data) < _SHORT * _STEP:
            return extend_crc(0, data)
        return crc_between(data, 0, len(data), *self._checkpoints(start, stop))

    def past_false_frames(self, start: int, stop: int, reach: int, hold: int) -> int:
        """The first place before `stop` where the bytes held do not rule a frame out, or `stop`."""
        end = min(reach, self._window.end)
        data, points = self._window.view(start, end), self._checkpoints(start, end)
        limits = (max(0, stop - start), max(0, reach - start), min(hold, 2**62))
        return start + find_possible_frame(data, *limits, *points)

    def _checkpoints(self, start: int, stop: int) -> tuple[memoryview, int, int]:
        low = -(-start // _STEP)
        passed = low - self._first
        if not 0 <= passed < len(self._running):
            self._first, self._running = low, array("Q", [0])
        elif (gone := self._window.base // _STEP - self._first) > len(self._running) // 2:
            self._first, self._running = self._first + gone, self._running[gone:]
        known = (self._first + len(self._running) - 1) * _STEP
        if known < stop:
            more = running_crcs(self._running[-1], self._window.view(known, stop), _STEP)
            self._running.frombytes(more)
        return memoryview(self._running)[low - self._first :], low * _STEP - start, _STEP
