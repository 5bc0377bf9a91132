"""A sliding view of a stream, addressed by offset."""

from tfr_cli.errors import DataError
from tfr_cli.native.frames.framing import new_buffer
from tfr_cli.storage.base import Stream

CHUNK = 1 << 20
_MOST_SPARE = 16 << 20


class Window:
    """Holds the bytes from `base` to `end`. A view that it has handed out never changes."""

    def __init__(self, stream: Stream, start: int, size: int | None, chunks: int = 1) -> None:
        """It reads so many `chunks` at a time."""
        self._stream, self._step = stream, chunks * CHUNK
        self._buffer = memoryview(b"")
        self.base = self.end = start
        self.size = size  # The stream's length, once that is known.
        self.failure: DataError | None = None  # Damage that ended the stream early.
        self._ended = False

    def view(self, start: int, stop: int | None = None) -> memoryview:
        """The bytes in a range, as far as they are held."""
        stop = self.end if stop is None else min(stop, self.end)
        return self._buffer[start - self.base : stop - self.base]

    def fill(self, keep: int, stop: int) -> bool:
        """Hold the bytes from `keep` to `stop`, or as many as there are. True if all are."""
        while self.end < stop and not self._ended:
            if self.end - self.base == len(self._buffer):
                self._move(min(keep, self.end), stop)
            held = self.end - self.base
            try:
                room = self._buffer[held : held + max(self._step, stop - self.end)]
                got = self._stream.readinto(room)
            except DataError as error:
                self.failure, got = error, 0
            self.end += got
            if not got:
                self._ended, self.size = True, self.end
        return self.end >= stop

    def _move(self, keep: int, stop: int) -> None:
        kept = self.view(keep)
        wanted = stop - keep
        # The spare room keeps a slow advance from copying the same bytes again and again.
        capacity = max(self._step, wanted + min(wanted // 4, _MOST_SPARE))
        if self.size is None:  # A length is only a claim until the bytes have arrived.
            capacity = min(capacity, max(self._step, 2 * len(kept)))
        else:
            capacity = min(capacity, max(self.size, self.end) - keep + 1)
        self._buffer = memoryview(new_buffer(capacity))
        self._buffer[: len(kept)] = kept
        self.base = keep
