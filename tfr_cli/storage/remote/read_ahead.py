"""Asking for the next small objects while one is read, so that their waits overlap."""

import threading
from collections.abc import Sequence

from tfr_cli.storage.base import Input, Stream
from tfr_cli.storage.paths import is_url
from tfr_cli.storage.remote.downloads import Download, open_download
from tfr_cli.storage.remote.servers import has_shared_client

_MOST_AHEAD = 32
_GROWTH = 8  # More for each input that is opened, so that a look at the first fetches no other.
_FIRST_RANGE = 1 << 20
_LARGEST = 32 << 20  # Beyond this, the wait for an object is little beside its transfer.


class ReadAhead:
    """Follows the order in which inputs are opened, and begins anew wherever that jumps."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = [input for input in inputs if _is_small_object(input)]
        self._numbers = {input: number for number, input in enumerate(self._inputs)}
        self._begun: dict[int, Download] = {}
        self._first = self._next = 0  # Where this run began, and the first input not asked for.
        self._lock = threading.Lock()

    def open(self, input: Input, whole: bool) -> Stream:
        """`whole` says that more than the headers will be read."""
        number = self._numbers.get(input)
        if number is None:
            return open_download(input, 0, None)
        with self._lock:
            if not self._first < number <= self._next:
                self.close()
                self._first = self._next = number
            if passed_over := self._begun.pop(number - _MOST_AHEAD, None):
                passed_over.close()
            ahead = min(_GROWTH * (number - self._first), _MOST_AHEAD)
            stop = min(number + 1 + ahead, len(self._inputs))
            first_range = _FIRST_RANGE if whole else None
            for later in range(max(self._next, number + 1), stop):
                self._begun[later] = Download(self._inputs[later], 0, first_range)
                self._begun[later].begin()
            self._next = max(self._next, stop)
            return self._begun.pop(number, None) or Download(input, 0)

    def close(self) -> None:
        while self._begun:
            self._begun.popitem()[1].close()


def _is_small_object(input: Input) -> bool:
    is_small = input.size is not None and input.size <= _LARGEST
    return is_small and not input.copy and is_url(input.path) and has_shared_client(input.path)
