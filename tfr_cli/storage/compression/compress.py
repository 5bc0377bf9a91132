"""Compressing on all cores, into one stream whose bytes depend only on the data and the level.

The data is cut into chunks of a fixed size, which are compressed apart and then spliced.
Concatenated streams would be simpler, but TensorFlow and Hadoop can stop after the first, and
a file cut between two of them looks whole.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from functools import cache
from typing import TYPE_CHECKING

from tfr_cli.errors import UsageError
from tfr_cli.storage.base import Buffer, Sink

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from tfr_cli.storage.compression.splicers import Splicer

# The lowest level, the default and the highest.
_LEVELS = {
    "gzip": (0, 4, 9),
    "zlib": (0, 4, 9),
    "bzip2": (1, 9, 9),
    "xz": (0, 6, 9),
    "zstd": (1, 3, 22),
}


def check_level(compression: str, level: int | None) -> None:
    if level is None:
        return
    if compression not in _LEVELS:
        raise UsageError(
            "--level was given, but the output is not compressed",
            "Add --compression or a suffix such as .gz, or leave out --level.",
        )
    lowest, _, highest = _LEVELS[compression]
    if not lowest <= level <= highest:
        raise UsageError(
            f"{compression} has no level {level}", f"Give a --level from {lowest} to {highest}."
        )


def compress(sink: Sink, compression: str, level: int | None, jobs: int) -> Sink:
    """`sink` itself for "none". One that is dropped without `close` needs no cleaning up."""
    if compression == "none":
        return sink
    check_level(compression, level)
    from tfr_cli.storage.compression.splicers import splicer_for

    level = _LEVELS[compression][1] if level is None else level
    return _Compressing(sink, splicer_for(compression, level, jobs), jobs)


@cache
def pool(jobs: int) -> ThreadPoolExecutor:
    """The threads that all compressing shares."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(jobs, thread_name_prefix="tfr-compress")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=pool.cache_clear)  # A child has none of the threads.


class _Compressing:
    def __init__(self, sink: Sink, splicer: Splicer, jobs: int) -> None:
        self._sink, self._splicer, self._jobs = sink, splicer, jobs
        self._chunk = bytearray()
        self._pending: deque[Future[bytes]] = deque()
        self._closed = False
        sink.write(splicer.header)

    def write(self, data: Buffer, /) -> None:
        rest = memoryview(data).cast("B")
        while rest:
            room = self._splicer.chunk_size - len(self._chunk)
            self._chunk += rest[:room]
            rest = rest[room:]
            if len(self._chunk) == self._splicer.chunk_size:
                self._send()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._chunk:
            self._send(is_last=True)
        while self._pending:
            self._receive()
        self._sink.write(self._splicer.trailer())
        self._sink.close()

    def _send(self, is_last: bool = False) -> None:
        task = self._splicer.task(self._chunk)
        self._chunk = bytearray()
        if self._jobs == 1 or (is_last and not self._pending):  # Nothing to do meanwhile.
            self._sink.write(self._splicer.splice(task()))
            return
        self._pending.append(pool(self._jobs).submit(task))
        while self._pending and (len(self._pending) > 2 * self._jobs or self._pending[0].done()):
            self._receive()

    def _receive(self) -> None:
        self._sink.write(self._splicer.splice(self._pending.popleft().result()))
