"""Finding TFRecord frames again after damage, in linear time."""

from tfr_cli.formats.tfrecord.crc import RangeCrcs, implied_length
from tfr_cli.formats.tfrecord.window import Window
from tfr_cli.native.frames.framing import FRAMING, HEADER, masked, stated_length
from tfr_cli.native.frames.search import find_final_header, find_header

# How far a guess may make us read ahead, and the largest record held just to be checked.
LOOKAHEAD = 16 << 20
_FAR = 2**62


class FrameSearch:
    def __init__(self, window: Window, hold: int) -> None:
        """`hold` is the longest payload that may be kept in memory."""
        self._window, self._hold = window, hold
        self._crcs = RangeCrcs(window)
        # Frames that start before this may overlap a payload that failed, and are checked here.
        self.suspect_until = 0
        self._final_frame = 0  # The last header that states the stream's end, once it is sought.

    def length_at(self, at: int, keep: int) -> int | None:
        """The payload length that a sound header at `at` states."""
        self._window.fill(keep, at + HEADER)
        return stated_length(self._window.view(at, at + HEADER))

    def fits(self, end: int) -> bool:
        return self._window.size is None or end <= self._window.size

    def may_fit(self, at: int, length: int) -> bool:
        """For a record too long to hold. A near end is found first, in a pipe as in a file."""
        end = at + length + FRAMING
        if self._window.size is None or self.ends_near(at):
            self._window.fill(at, min(end, at + LOOKAHEAD + 1))
        return self.fits(end)

    def ends_near(self, at: int) -> bool:
        return self._window.size is not None and self._window.size - at <= LOOKAHEAD

    def payload_passes(self, at: int, length: int) -> bool:
        end = at + length + FRAMING
        if not (self.fits(end) and self._window.fill(at, end)):
            return False
        stored = int.from_bytes(self._window.view(end - 4, end), "little")
        if masked(self._crcs.of(at + HEADER, end - 4)) == stored:
            return True
        self.suspect_until = max(self.suspect_until, end)
        return False

    def mended_end(self, at: int) -> int | None:
        """Where a record with a bad header ends, if either half of the header survived.

        Its payload is then passed over whole, so frames nested in it are not taken for records.
        """
        header = self._window.view(at, at + HEADER)
        stated = int.from_bytes(header[:8], "little")
        for length in (stated, implied_length(int.from_bytes(header[8:], "little"))):
            if length <= LOOKAHEAD and self.payload_passes(at, length):
                return at + length + FRAMING
        return None

    def next_frame(self, start: int, stop: int | None = None) -> int | None:
        """The first frame that starts in a range and passes both CRCs.

        One too long to hold is judged by its header here, and by its payload when it is read.
        """
        window, stop = self._window, _FAR if stop is None else stop
        while start < stop and window.fill(start, start + HEADER):
            held = min(stop, window.end - HEADER + 1)  # Whole headers start before this.
            found = find_header(window.view(start, held + HEADER - 1))
            if found < 0:
                start = held
                continue
            at = start + found
            length = int.from_bytes(window.view(at, at + 8), "little")
            if length > self._hold and self.may_fit(at, length):
                return at
            if self.payload_passes(at, length):
                return at
            held = min(stop, window.end - HEADER + 1)
            start = self._crcs.past_false_frames(at + 1, held, window.size or _FAR, self._hold)
        return None

    def frames_within(self, start: int, stop: int) -> int:
        """How many sound frames lie wholly in a range that the window holds."""
        count = 0
        while (found := find_header(self._window.view(start, stop))) >= 0:
            at = self._crcs.past_false_frames(start + found, stop, stop, _FAR)
            if at == stop:
                break
            length = int.from_bytes(self._window.view(at, at + 8), "little")
            count, start = count + 1, at + length + FRAMING
        return count

    def final_frame_follows(self, at: int) -> bool:
        """Whether a header after `at` states the stream's end. The window holds all between."""
        if self._final_frame <= at:
            self._final_frame = at + 1 + find_final_header(self._window.view(at + 1))
        return self._final_frame > at
