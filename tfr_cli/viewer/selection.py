"""The records of one plan, by row or by position."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple, TypeVar

from tfr_cli.errors import Notices, Place, Problem, ProblemLog, TfrError
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.plan.plan import Plan
from tfr_cli.plan.runner import Runner
from tfr_cli.source.dataset import Dataset, open_input
from tfr_cli.source.units import UNIT_BYTES, Unit
from tfr_cli.storage.paths import is_url
from tfr_cli.viewer.attention import Attention, CheckIn, NotYet, attended
from tfr_cli.viewer.census import Census, Stretch
from tfr_cli.viewer.replay import Forgotten, Replay

_Found = TypeVar("_Found")
_MOST_REPLAYS = 4
_NEAR = 1000  # Records past those that have been read. Further ones wait for the count.


class Chosen(NamedTuple):
    """A row of the selection."""

    problems: list[Problem]  # Those between the row before and this one.
    batch: Batch | None  # Of the one record. None just past the last row.
    position: int = 0  # As position() gives it.


class Selection:
    """Its methods raise NotYet at their deadline, and TfrError if the plan fails."""

    def __init__(self, dataset: Dataset, make_plan: Callable[[Dataset], Plan]) -> None:
        self.census = Census(dataset, make_plan)
        self._guard = self.census.attention.changed
        self._replays: dict[object, Replay] = {}  # The least recently used first.

    def close(self) -> None:
        with self._guard:
            self.census.attention.abandon()
            for replay in self._replays.values():
                replay.close()

    def plan(self, deadline: float) -> Plan:
        self.census.wait_for(lambda: self.census.plan, deadline)
        assert self.census.plan
        return self.census.plan

    @property
    def rows(self) -> int:
        """How many are known so far."""
        with self._guard:
            counted = self.census.counted
            return (counted[-1].end_row if counted else 0) + self._rows_read_ahead()

    def row(self, row: int, deadline: float) -> Chosen | None:
        """None if it is further than just past the last."""

        def in_stretch(stretch: Stretch, replay: Replay) -> Chosen | None:
            if not (found := replay.record(row - stretch.first_row, deadline)):
                return None
            problems, batch = found
            earlier = self._problems_between(row, deadline) if row == stretch.first_row else []
            return Chosen([*earlier, *problems], batch, replay.position_of(batch.places[0]))

        if chosen := self._search(row, "end_row", "first_row", in_stretch, deadline):
            return chosen
        return Chosen(self._problems_between(row, deadline), None) if row == self.rows else None

    def row_from(self, position: int, deadline: float) -> int | None:
        """The first row at or after a position. In a shuffled selection, only the row at it."""

        def in_stretch(stretch: Stretch, replay: Replay) -> int | None:
            found = replay.row_from(position, deadline)
            return None if found is None else stretch.first_row + found

        return self._search(position, "end_position", "file_start", in_stretch, deadline)

    def _search(
        self,
        wanted: int,
        end: str,
        start: str,
        look: Callable[[Stretch, Replay], _Found | None],
        deadline: float,
    ) -> _Found | None:
        """What `look` first finds in the stretches that end after what is `wanted`.

        `end` and `start` name the bounds of a stretch, as rows or as positions.
        """
        census, tried = self.census, set[object]()

        def stretch_to_try() -> Stretch | None:
            later = census.counted[bisect_right(census.counted, wanted, key=attrgetter(end)) :]
            if stretch := next((one for one in later if one.rows and _key(one) not in tried), None):
                return stretch
            if not (stretch := census.uncounted) or _key(stretch) in tried:
                return None
            is_near = wanted < getattr(stretch, start) + self._rows_read_ahead() + _NEAR
            is_last = not stretch.unit or stretch.unit.input is census.dataset.inputs[-1]
            return stretch if is_near or (is_last and stretch.is_whole) else None

        self.plan(deadline)
        while True:
            with self._guard:
                if not stretch_to_try():
                    census.has_shown_a_page.set()
                census.wait_for(lambda: stretch_to_try() or census.is_counted, deadline)
                if not (stretch := stretch_to_try()):
                    return None
            if (found := self._in_replay(stretch, look)) is not None:
                return found
            tried.add(_key(stretch))

    def _problems_between(self, row: int, deadline: float) -> list[Problem]:
        """Those after the last row of the stretch before, and of the empty stretches since."""

        def last_problems(stretch: Stretch, replay: Replay) -> list[Problem]:
            replay.record(stretch.rows, deadline)
            return replay.last_problems

        counted, log = self.census.counted, ProblemLog()
        first, stop = (bisect_right(counted, n, key=attrgetter("end_row")) for n in (row - 1, row))
        for stretch in counted[first:stop]:
            if stretch.rows and stretch.problems:
                log.merge(ProblemLog(self._in_replay(stretch, last_problems) or ()))
            else:
                log.merge(ProblemLog(stretch.problems))
        return [problem for problem, _ in log]

    def _rows_read_ahead(self) -> int:
        """Of the stretch that is still being counted."""
        stretch = self.census.uncounted
        replay = self._replays.get(_key(stretch)) if stretch else None
        return replay.rows if replay else 0

    def _in_replay(
        self, stretch: Stretch, look: Callable[[Stretch, Replay], _Found | None]
    ) -> _Found | None:
        try:
            return look(stretch, self._replay(stretch))
        except Forgotten:
            try:
                return look(stretch, self._replay(stretch, anew=True))
            except Forgotten:  # Another request has hurried it on.
                raise NotYet from None

    def _replay(self, stretch: Stretch, anew: bool = False) -> Replay:
        with self._guard:
            replay = self._replays.pop(_key(stretch), None)
            if replay and anew:
                replay.close()
            if anew or not replay:
                replay = self._new_replay(stretch)
            self._replays[_key(stretch)] = replay
            if len(self._replays) > _MOST_REPLAYS:
                self._replays.pop(next(iter(self._replays))).close()
            return replay

    def _new_replay(self, stretch: Stretch) -> Replay:
        census, unit = self.census, stretch.unit
        plan = census.plan
        assert plan
        file_starts: dict[str, list[int]] = {}

        def read(attention: Attention) -> Iterator[Item]:
            own = plan._replace(steps=[CheckIn(attention), *plan.steps])
            if unit:
                runner = Runner.on_worker(own, unit)
            else:
                runner = Runner(own, attended(census.dataset, attention, Notices()))
                runner.records_before = file_starts
            for item in runner.chunks():
                yield census.unless_fatal(item) if isinstance(item, Problem) else item.batch

        def position_of(place: Place) -> int:
            file_start = stretch.file_start if unit else file_starts[place.path][0]
            return file_start + (place.record or 0)

        keeps_all = not unit or _is_slow_to_read_again(unit, stretch, plan.options)
        return Replay(read, position_of, keeps_all, is_shuffled=plan.settings.shuffle)


def _is_slow_to_read_again(unit: Unit, stretch: Stretch, options: ReadOptions) -> bool:
    """Whether it is on a server, or is a whole file that is large or compressed."""
    if is_url(unit.input.path):
        return True
    if not stretch.is_whole:
        return False
    if (unit.input.size or 0) > UNIT_BYTES:
        return True
    try:
        source = open_input(unit.input, options)
    except TfrError:  # The reading tells of it.
        return False
    source.stream.close()
    return source.compression != "none"


def _key(stretch: Stretch) -> object:
    """What stays the same when a stretch is counted."""
    unit = stretch.unit
    return (unit.input.path, unit.span.start, stretch.file_start) if unit else None
