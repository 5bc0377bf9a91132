"""Decodes the records that the page opens, and keeps the latest, whose values it will ask for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from tfr_cli.errors import Problem, error_for
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.model.types import columns_of
from tfr_cli.model.values import Row, weight

_MOST_RECORDS = 64
_MOST_WEIGHT = 4 << 20  # Of all but the latest. A number weighs one, and takes about 32 bytes.


class Decoded(NamedTuple):
    """What has become of a batch of one record."""

    rows: list[Row]  # Empty if it has failed.
    problems: list[Problem]

    @classmethod
    def of(cls, items: list[Item]) -> Decoded:
        found = list(map_batches(_leniently, items))
        rows = [item.rows[0] for item in found if not isinstance(item, Problem)]
        return cls(rows, [item for item in found if isinstance(item, Problem)])


def _leniently(batch: Batch) -> Iterator[RowBatch | Problem]:
    """A cell of CSV that breaks its contract's type must be shown, to be marked."""
    types = columns_of(batch.schema or "null") if batch.cell_names else {}
    return batch.decode_leniently(lambda name, parser: parser(types.get(name)))


class LatestRecords:
    """Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._weighed: dict[Hashable, tuple[Row, int]] = {}  # The least recently used first.

    def get(self, key: Hashable, decode: Callable[[], Decoded]) -> Row:
        """Raises DataError if the record does not decode."""
        with self._lock:
            found = self._weighed.get(key)
        if not found:
            rows, problems = decode()
            if not rows:
                raise error_for(problems[-1])
            found = rows[0], weight(rows[0])
        with self._lock:
            self._weighed.pop(key, None)
            while len(self._weighed) >= _MOST_RECORDS or self._weight() > _MOST_WEIGHT:
                del self._weighed[next(iter(self._weighed))]
            self._weighed[key] = found
        return found[0]

    def _weight(self) -> int:
        return sum(weight for _, weight in self._weighed.values())
