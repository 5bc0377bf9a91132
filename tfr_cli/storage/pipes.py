"""A pipe whose start can be looked at more than once."""

from __future__ import annotations

import os
from contextlib import ExitStack

from tfr_cli.errors import Place, StorageError
from tfr_cli.storage.base import Input, Stream

_STEP = 1 << 20


class Pipe:
    def __init__(self, input: Input, stream: Stream) -> None:
        self.input, self.stream = input, stream
        self.seen = bytearray()
        self.spooled: Input | None = None

    def open(self, last: bool) -> Stream:
        """A stream from the first byte. All but the last keep what they read for the next."""
        return _Replay(self, last)

    def spool(self, cleanup: ExitStack) -> Input:
        """Copy all of it to a temporary file, which lasts until `cleanup` closes."""
        if self.spooled:
            return self.spooled
        import tempfile

        stream, piece = self.open(last=True), memoryview(bytearray(_STEP))
        is_reading = False  # The stream may be a Python caller's, whose faults are its own.
        try:
            descriptor, path = tempfile.mkstemp(prefix="tfr-")
            cleanup.callback(os.unlink, path)
            with open(descriptor, "wb") as copy:
                while True:
                    is_reading = True
                    count = stream.readinto(piece)
                    is_reading = False
                    if not count:
                        break
                    copy.write(piece[:count])
                self.spooled = self.input._replace(copy=path, size=copy.tell())
        except OSError as error:
            if is_reading:
                raise
            raise StorageError(
                f"cannot keep a temporary copy of it: {str(error.strerror).lower()}",
                "Set TMPDIR to a folder with enough room, or name a file in place of the pipe.",
                Place(self.input.path),
            ) from error
        return self.spooled


class _Replay:
    def __init__(self, pipe: Pipe, last: bool) -> None:
        self._pipe, self._last, self._position = pipe, last, 0

    def readinto(self, target: memoryview, /) -> int:
        seen = self._pipe.seen
        if self._position < len(seen):
            count = min(len(target), len(seen) - self._position)
            target[:count] = seen[self._position : self._position + count]
        else:
            count = self._pipe.stream.readinto(target)
            if not self._last:
                seen += target[:count]
        self._position += count
        return count

    def close(self) -> None:
        pass  # The pipe outlives its readers.
