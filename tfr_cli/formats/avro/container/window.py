"""Reading an Avro container's numbers, blocks and sync markers from a stream, by offset."""

from __future__ import annotations

from tfr_cli.errors import DataError, Problem
from tfr_cli.storage.base import Stream

_READ_BYTES = 1 << 18
_MOST_REUSED = 1 << 23  # The room that a huge block took is given back.


class AvroWindow:
    """Holds only bytes that have really arrived, so that no declared size is ever allocated."""

    def __init__(self, stream: Stream, start: int = 0) -> None:
        self.start = self.end = start
        self.failure: Problem | None = None  # Why a decompressing stream ended early.
        self._stream, self._ended = stream, False
        # It is used again and again, since a new one costs a copy and fresh pages.
        self._held = bytearray()
        self._base = start  # The offset of its first byte, which may have been dropped.
        self._scratch = memoryview(bytearray(_READ_BYTES))

    def reach(self, end: int) -> bool:
        """Read until the bytes before `end` are here. False if the stream ends first."""
        while self.end < end and not self._ended:
            try:
                size = self._stream.readinto(self._scratch)
            except DataError as error:
                self.failure, size = error.problem, 0
            self._append(self._scratch[:size])
            self._ended = not size
        return self.end >= end

    def _append(self, data: memoryview) -> None:
        dropped, kept = self.start - self._base, self.end - self.start
        if dropped > 2 * kept:
            with memoryview(self._held) as held:
                held[:kept] = held[dropped : dropped + kept]
            self._base = self.start
        at = self.end - self._base
        if at + len(data) <= len(self._held):
            memoryview(self._held)[at : at + len(data)] = data
        else:
            del self._held[at:]
            self._held += data
        self.end += len(data)

    def get(self, start: int, end: int) -> bytearray:
        """A copy of the range, or of as much of it as the stream has."""
        if end > self.end:
            self.reach(end)
        return self._held[start - self._base : min(end, self.end) - self._base]

    def view(self, start: int) -> memoryview:
        """What has arrived from `start` on, uncopied. Release it before the window moves."""
        return memoryview(self._held)[start - self._base : self.end - self._base]

    def long(self, at: int) -> tuple[int, int]:
        """The varint at `at`, and its end. Raises EOFError, or ValueError if it is too long."""
        value = 0
        for shift in range(0, 70, 7):
            if at >= self.end and not self.reach(at + 1):
                raise EOFError
            byte = self._held[at - self._base]
            value |= (byte & 0x7F) << shift
            at += 1
            if byte < 0x80 and value < 2**64:
                return (value >> 1) ^ -(value & 1), at
            if byte < 0x80:
                break
        raise ValueError("a number is longer than 64 bits")

    def drop(self, before: int) -> None:
        self.start = max(self.start, min(before, self.end))
        if len(self._held) > _MOST_REUSED:
            del self._held[self.end - self._base :], self._held[: self.start - self._base]
            self._base = self.start

    def find(self, marker: bytes, start: int, end: int) -> int | None:
        """Where `marker` first lies within the range, among the bytes that are here."""
        found = self._held.find(marker, start - self._base, min(end, self.end) - self._base)
        return None if found < 0 else self._base + found

    def skip_past(self, marker: bytes, start: int, stop: int | None = None) -> int | None:
        """Discard up to the end of the next `marker`, and return that offset.

        None if the stream ends first, or once the search has passed `stop`.
        """
        while (found := self.find(marker, start, self.end)) is None:
            start = max(start, self.end - len(marker) + 1)
            self.drop(start)
            if (stop is not None and self.end >= stop) or not self.reach(self.end + 1):
                return None
        self.drop(found + len(marker))
        return found + len(marker)
