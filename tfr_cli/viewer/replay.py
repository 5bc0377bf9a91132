"""A flow of records that can be gone through at will: on to a later row, and back again."""

from __future__ import annotations

import pickle
import threading
import time
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from tfr_cli.errors import Place, Problem, ProblemLog
from tfr_cli.formats.batch import Batch, Item, Places
from tfr_cli.steps.entries import Entries, packed
from tfr_cli.storage.spill import Spill
from tfr_cli.viewer.attention import Abandoned, Attention, NotYet

_MOST_HELD = 8 << 20  # Bytes of the latest batches.


class Piece(NamedTuple):
    """One batch of the flow, without its records."""

    first: int  # Its first row, counted from the start of the flow.
    rows: int
    last_position: int
    problems: list[Problem]  # Those that come just before it.
    ticket: tuple[int, int] | None = None  # Where it is on disk.
    places: tuple[int, int] | None = None  # And its places, if it is shuffled.


class Forgotten(Exception):
    """The flow has passed that row and has not kept it, so it must be read anew."""


class Replay:
    """Reads a flow on a thread of its own, as far as rows are asked for.

    With `keeps_all`, all that it passes goes to disk: for a flow that is long, and that can be
    read only from its start.
    """

    def __init__(
        self,
        read: Callable[[Attention], Iterator[Item]],
        position_of: Callable[[Place], int],
        keeps_all: bool,
        is_shuffled: bool = False,
    ) -> None:
        self.position_of, self._is_shuffled = position_of, is_shuffled
        self._searched = (-1, 0)  # A position, and how many shuffled pieces lack it.
        self._attention = Attention()
        self._spill, self._entries = Spill() if keeps_all else None, Entries()
        self._pieces: list[Piece] = []
        self._held: dict[int, list[Batch]] = {}  # By first row, the least recently used first.
        self._wanted_row = self._wanted_position = -1
        self._error: BaseException | None = None
        self._has_ended = False
        self.last_problems: list[Problem] = []  # Those after the last row.
        threading.Thread(target=self._serve, args=[read], daemon=True).start()

    @property
    def rows(self) -> int:
        """How many it has read."""
        return self._pieces[-1].first + self._pieces[-1].rows if self._pieces else 0

    def close(self) -> None:
        self._attention.abandon()

    def record(self, row: int, deadline: float) -> tuple[list[Problem], Batch] | None:
        """The problems just before a row, and a batch of that row. None if the flow is shorter."""
        with self._attention.changed:
            self._wanted_row = max(self._wanted_row, row)
            self._wait_for(lambda: row < self.rows, deadline)
            if row >= self.rows:
                return None
            piece = self._pieces[bisect_right(self._pieces, row, key=attrgetter("first")) - 1]
            at = row - piece.first
            for batch in self._batches(piece):
                if at < batch.count:
                    break
                at -= batch.count
        return piece.problems if row == piece.first else [], batch.take(range(at, at + 1))

    def row_from(self, position: int, deadline: float) -> int | None:
        """The first row at or after a position; in a shuffled flow, only at it."""
        with self._attention.changed:
            if self._is_shuffled:
                return self._shuffled_row(position, deadline)
            self._wanted_position = max(self._wanted_position, position)
            self._wait_for(lambda: self._last_position() >= position, deadline)
            at = bisect_right(self._pieces, position - 1, key=attrgetter("last_position"))
            if at == len(self._pieces):
                return None
            row = self._pieces[at].first
            for batch in self._batches(self._pieces[at]):
                places = batch.places
                before = bisect_right(
                    range(batch.count), position - 1, key=lambda one: self.position_of(places[one])
                )
                row += before
                if before < batch.count:
                    break
            return row

    def _shuffled_row(self, position: int, deadline: float) -> int | None:
        at = self._searched[1] if self._searched[0] == position else 0
        while time.monotonic() < deadline:
            if at == len(self._pieces) and not self.record(self.rows, deadline):
                return None
            piece = self._pieces[at]
            positions = list(map(self.position_of, self._places_of(piece).places))
            if position in positions:
                return piece.first + positions.index(position)
            self._searched = (position, at := at + 1)
        raise NotYet

    def _last_position(self) -> int:
        return self._pieces[-1].last_position if self._pieces else -1

    def _wait_for(self, is_there: Callable[[], bool], deadline: float) -> None:
        self._attention.wait_for(lambda: is_there() or self._has_ended, deadline)
        if self._error and not is_there():
            raise NotYet if isinstance(self._error, Abandoned) else self._error

    def _batches(self, piece: Piece) -> list[Batch]:
        batches = self._held.pop(piece.first, None)
        if batches is None:
            if not (self._spill and piece.ticket):
                raise Forgotten
            batches = list(self._entries.in_order(self._spill.get(piece.ticket)))
            if self._is_shuffled:
                places, row = self._places_of(piece), 0
                for batch in batches:
                    batch.places = places.take(range(row, row + batch.count))
                    row += batch.count
        self._hold(piece, batches)
        return batches

    def _hold(self, piece: Piece, batches: list[Batch]) -> None:
        self._held[piece.first] = batches
        while len(self._held) > 1 and self._held_size() > _MOST_HELD:
            del self._held[next(iter(self._held))]

    def _held_size(self) -> int:
        # A few rows that were chosen from a batch may keep all its memory.
        sizes = (batch.size for batches in self._held.values() for batch in batches)
        return sum(max(size, _MOST_HELD // 16) for size in sizes)

    def _is_behind(self) -> bool:
        return self.rows <= self._wanted_row or self._last_position() < self._wanted_position

    def _serve(self, read: Callable[[Attention], Iterator[Item]]) -> None:
        try:
            self._take_all(read(self._attention))
        except Exception as error:
            self._error = error.with_traceback(None) if isinstance(error, Abandoned) else error
        with self._attention.changed:
            self._has_ended = True
            self._attention.changed.notify_all()
        with suppress(Abandoned):
            self._attention.check_in(lambda: False)
        with self._attention.changed, self._spill or Spill():
            self._spill, self._held = None, {}

    def _take_all(self, items: Iterator[Item]) -> None:
        problems = ProblemLog()
        for item in items:
            if isinstance(item, Problem):
                problems.add(item)
                continue
            self._add(item, [problem for problem, _ in problems])
            problems = ProblemLog()
            self._attention.check_in(self._is_behind)
        self.last_problems = [problem for problem, _ in problems]

    def _add(self, batch: Batch, problems: list[Problem]) -> None:
        last = self.position_of(batch.places[batch.count - 1])
        piece = Piece(self.rows, batch.count, last, problems)
        entries = self._as_entries(batch) if self._spill else b""
        places = _ListedPlaces.of(batch) if self._is_shuffled else None
        with self._attention.changed:
            if self._spill and entries:
                piece = piece._replace(ticket=self._spill.put(entries))
            if self._spill and places:
                piece = piece._replace(places=self._spill.put(pickle.dumps(places)))
            self._pieces.append(piece)
            self._hold(piece, [batch])
            self._attention.changed.notify_all()

    def _as_entries(self, batch: Batch) -> bytes:
        """Empty if a record cannot be kept, since the later rows would then move up."""
        entries, row = [], 0
        for part in packed(batch):
            if not isinstance(part, Problem):
                entries.append(self._entries.make(part, array("Q", range(row, row + part.count))))
                row += part.count
        return b"".join(entries) if row == batch.count else b""

    def _places_of(self, piece: Piece) -> _ListedPlaces:
        if not (self._spill and piece.places):
            raise Forgotten
        places: _ListedPlaces = pickle.loads(self._spill.get(piece.places))
        return places


class _ListedPlaces(Places):
    """Those of a shuffled batch, which `Entries` would take to be all in one file."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places

    @classmethod
    def of(cls, batch: Batch) -> _ListedPlaces:
        return cls(list(map(batch.places.__getitem__, range(batch.count))))

    def __getitem__(self, row: int) -> Place:
        return self.places[row]
