"""Reads a stream as runs of sound TFRecord frames, and the damage between them."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from tfr_cli.errors import Code, DataError
from tfr_cli.formats.tfrecord.frame_search import LOOKAHEAD, FrameSearch
from tfr_cli.formats.tfrecord.window import CHUNK, Window
from tfr_cli.native.frames.framing import FRAMING, HEADER, extend_crc, masked, scan_frames

_EVIDENCE = 256 << 10


class Frames(NamedTuple):
    start: int
    end: int
    records: int
    data: memoryview  # Empty for a huge record that was only checked.


class Damage(NamedTuple):
    code: Code
    start: int
    end: int
    evidence: memoryview = memoryview(b"")  # The first of the lost bytes.
    length: int | None = None  # The record's payload length, if that is known.
    frames_inside: int = 0  # Sound frames among the lost bytes.
    failure: DataError | None = None  # What ended the stream, if that is the cause.
    resumed: bool = True  # False if the search that followed found no frame.


class FrameReader:
    """What it yields from a boundary on depends only on the bytes, not on how it got there."""

    def __init__(self, window: Window, largest: int | None, verify: bool, recover: bool) -> None:
        """With `largest` None, huge records are checked as they pass and not kept.

        Without `recover`, the first damage ends the reading and is not measured to its end.
        """
        self._window, self._largest = window, largest
        self._verify, self._recover = verify, recover
        self._hold = LOOKAHEAD if largest is None else largest
        self.search = FrameSearch(window, self._hold)

    def read(self, at: int, stop: int | None) -> Iterator[Frames | Damage]:
        """All that starts before `stop`. Together the pieces cover every byte."""
        window, stop = self._window, sys.maxsize if stop is None else stop
        while at < stop and window.fill(at, at + 1):
            piece = self._next(at, stop)
            yield piece
            if isinstance(piece, Damage) and (piece.failure or not self._recover):
                return
            at = piece.end
        if at < stop and window.failure:
            yield Damage(window.failure.problem.code, at, at, failure=window.failure)

    def _next(self, at: int, stop: int) -> Frames | Damage:
        window, search = self._window, self.search
        length = search.length_at(at, at)
        if length is None:
            return self._cut(at, None) if window.end < at + HEADER else self._bad_header(at)
        end = at + length + FRAMING
        if length > self._hold:
            return self._huge(at, length)
        if not (search.fits(end) and window.fill(at, end)):
            return self._truncated(at, length)
        if at >= search.suspect_until:
            # No frame within reach can be past the limit, unless it is the first.
            view = window.view(at, max(end, at + min(self._hold + FRAMING, 2 * CHUNK)))
            records, size = scan_frames(view, stop - at, self._verify)
            if records:
                return Frames(at, at + size, records, view[:size])
        if search.payload_passes(at, length):
            return Frames(at, end, 1, window.view(at, end))
        return self._bad_payload(at, length)

    def _up_to_next_frame(self, code: Code, at: int, length: int | None) -> Damage:
        self._window.fill(at, at + _EVIDENCE)
        evidence = self._window.view(at, at + _EVIDENCE)
        stop = None if self._recover else at + _EVIDENCE
        found = self.search.next_frame(at + 1, stop)
        end = found or min(self._window.end, stop or sys.maxsize)
        return Damage(code, at, end, evidence[: end - at], length, resumed=found is not None)

    def _bad_header(self, at: int) -> Damage:
        if end := self.search.mended_end(at):
            return self._one_record("length-crc", at, end)
        return self._up_to_next_frame("length-crc", at, None)

    def _bad_payload(self, at: int, length: int) -> Damage:
        end = at + length + FRAMING
        if self.search.length_at(end, at) is not None or self._window.end == end:
            return self._one_record("payload-crc", at, end)
        return self._up_to_next_frame("payload-crc", at, length)

    def _one_record(self, code: Code, at: int, end: int) -> Damage:
        inside = self.search.frames_within(at + 1, end)
        return Damage(code, at, end, self._window.view(at, end), end - at - FRAMING, inside)

    def _cut(self, at: int, length: int | None, inside: int = 0) -> Damage:
        failure, end = self._window.failure, self._window.size or self._window.end
        code = failure.problem.code if failure else "truncated"
        evidence = self._window.view(at, end) if length is None else memoryview(b"")
        return Damage(code, at, end, evidence, length, inside, failure)

    def _truncated(self, at: int, length: int) -> Damage:
        """A record runs past the end: the file was cut, or bytes were deleted from the record.

        After a deletion the file still ends where a frame does, and the frames that follow are
        records. After a cut, any frames are nested in the payload.
        """
        window, search = self._window, self.search
        if not self._recover:
            return self._cut(at, length)
        if length <= self._hold or search.ends_near(at):
            window.fill(at, at + length + FRAMING)
            if not search.final_frame_follows(at):
                return self._cut(at, length, search.frames_within(at + 1, window.end))
        found = search.next_frame(at + 1)
        if found is None:
            return self._cut(at, length)
        return Damage("truncated", at, found, length=length)

    def _huge(self, at: int, length: int) -> Frames | Damage:
        window, end = self._window, at + length + FRAMING
        if not self.search.may_fit(at, length):
            return self._truncated(at, length)
        if self._largest is not None and not self._recover:
            return Damage("limit", at, end, length=length)
        crc, position = 0, at + HEADER
        while position < end - 4 and window.fill(position, position + 1):
            piece = window.view(position, end - 4)
            crc, position = extend_crc(crc, piece), position + len(piece)
        if not window.fill(position, end):
            return self._cut(at, length)
        if self._verify and masked(crc) != int.from_bytes(window.view(end - 4, end), "little"):
            return Damage("payload-crc", at, end, length=length)
        if self._largest is not None:
            return Damage("limit", at, end, length=length)
        return Frames(at, end, 1, memoryview(b""))
