"""Reading ranges of bytes from inputs, on any thread and on both sides of a `fork`."""

from __future__ import annotations

import os
import sys
import weakref
from contextlib import closing

from tfr_cli.storage.base import Input
from tfr_cli.storage.paths import is_url
from tfr_cli.storage.streams import open_seekable, open_stream, read_exactly

_MOST_OPEN = 64  # A dataset can have more files than a process may open.


class _Descriptor:
    """Open for as long as any thread holds it."""

    def __init__(self, input: Input) -> None:
        with open_seekable(input) as file:
            self.number = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.number)


class RangeReader:
    def __init__(self) -> None:
        self._open: dict[Input, _Descriptor] = {}

    def read(self, input: Input, start: int, stop: int) -> bytes:
        """All of the range, or StorageError."""
        file = self._open.get(input)
        if not file and sys.platform != "win32" and not is_url(input.path):
            file = self._opened(input)
        if file and sys.platform != "win32":
            try:  # Unlike seeking, this moves no position that a forked process would share.
                if len(data := os.pread(file.number, stop - start, start)) == stop - start:
                    return data
            except OSError:  # The stream below says what is wrong.
                pass
        with closing(open_stream(input, start, stop)) as stream:
            return read_exactly(stream, stop - start)

    def _opened(self, input: Input) -> _Descriptor:
        if len(self._open) >= _MOST_OPEN:
            self._open.clear()
        file = self._open[input] = _Descriptor(input)
        return file
