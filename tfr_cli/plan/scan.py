"""Runs work units into accumulators, on this machine's threads or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from tfr_cli.errors import Problem, TfrError, UsageError, error_for
from tfr_cli.formats.base import OpenInput, ReadOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.detect import open_source
from tfr_cli.plan.shaper import Shaper
from tfr_cli.plan.summaries import Accumulator, FileSummary, UnitSummary, combine
from tfr_cli.source.dataset import Dataset, open_input, placed
from tfr_cli.source.units import Unit, guessed_units
from tfr_cli.steps.base import Pass, Step, chunks_of, run_steps
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import Hashed, open_stream
from tfr_cli.threads import MOST_WEIGHT, ordered_map

_Accumulator = TypeVar("_Accumulator", bound=Accumulator)
_LOOKS_AT_ONCE = 8  # At the starts of large objects, each of which is a wait for a server.
# Large units that are being read or wait to be merged. An accumulator may take 10 MB or more.
_MOST_SUMMED, _MOST_COUNTED = 16, 48
_SPOILS_TYPES = ("header", "footer", "swallowed-rows")  # The cause, before what follows from it.


class Accumulate(NamedTuple):
    """The sink of a job that sums its records up. With nothing set, it counts them."""

    make: Callable[[], Any] | None = None  # Gives an `Accumulator`.
    # Gives it each chosen batch before the fields are changed.
    add_stored: Callable[[Any, Batch], Iterable[Problem]] | None = None
    portability: bool = False  # Ask each reader for its warnings on the file as a whole.
    hashed: bool = False  # Take each file's SHA-256 on the way.


class UnitScan(NamedTuple):
    """The work of taking one unit through a plan, into an accumulator of its own. It pickles."""

    options: ReadOptions
    sink: Accumulate = Accumulate()
    steps: Sequence[Step] = ()
    shaper: Shaper | None = None
    open: Callable[[Input, ReadOptions], OpenInput] = open_input  # For a file that is one unit.

    def run(self, unit: Unit) -> UnitSummary:
        summary = UnitSummary(unit, self.sink.make and self.sink.make())
        with closing(self.read(unit, summary)) as items:
            chosen: Iterator[Item] = items
            if self.steps:
                state = Pass()
                state.positions.update(unit.positions)
                flow = run_steps(self.steps, chunks_of(items, unit.input), state)
                chosen = (item if isinstance(item, Problem) else item.batch for item in flow)
                summary.tally = state.tally
            for item in chosen:
                if not self.take(item, summary):
                    summary.ended = None
                    break
        if self.shaper:
            summary.totals = [check.take_totals() for check in self.shaper.checks]
        return summary

    def take(self, item: Item, summary: UnitSummary) -> bool:
        """Add a chosen batch or a problem. False if the pass over its file must end there."""
        if isinstance(item, Problem):
            summary.problems.add(item)
            return item.severity != "error" or self.options.recover
        summary.size += item.size
        try:
            for problem in self._added(item, summary):
                summary.problems.add(problem)
        except TfrError as error:
            summary.problems.add(_as_problem(error, item.places[0].path))
            return False
        return True

    def _added(self, batch: Batch, summary: UnitSummary) -> Iterator[Problem]:
        accumulator = summary.accumulator
        if self.sink.add_stored:
            yield from self.sink.add_stored(accumulator, batch)
        for item in self.shaper.shape(batch) if self.shaper else [batch]:
            if isinstance(item, Problem):
                yield item
                continue
            summary.records += item.count
            if accumulator:
                yield from accumulator.add(item)

    def read(self, unit: Unit, summary: UnitSummary) -> Generator[Item, None, None]:
        """The unit's records. What is learned of its file goes in `summary`."""
        with ExitStack() as stack:
            hashed = None
            try:
                if self.sink.hashed:
                    hashed = Hashed(stack.enter_context(closing(open_stream(unit.input))))
                    stack.callback(_finish_hash, hashed, unit, summary)  # A damaged file has one.
                source = self._opened(unit, hashed)
                stack.callback(source.stream.close)
                summary.format, summary.compression = source.format, source.compression
                reader = source.reader(self.options)
                for item in unit.own(reader.records(unit.span)):
                    summary.began = reader.began
                    summary.intact += 0 if isinstance(item, Problem) else item.count
                    yield item
            except TfrError as error:
                yield _as_problem(error, unit.input.path)
                return
            summary.began, summary.ended = reader.began, reader.position
            summary.numbered = reader.next_record
            summary.size = reader.stored_size or summary.size
            if not reader.checksummed:
                summary.unchecked_codec = reader.codec
            if self.sink.portability:
                summary.portability = reader.portability()

    def _opened(self, unit: Unit, hashed: Hashed | None) -> OpenInput:
        if hashed:
            return open_source(unit.input, hashed, self.options)
        if not unit.format:
            return self.open(unit.input, self.options)
        return open_input(unit.input, self.options._replace(format=unit.format, compression="none"))


def _finish_hash(hashed: Hashed, unit: Unit, summary: UnitSummary) -> None:
    try:
        summary.stored = hashed.finish()
    except TfrError as error:
        summary.problems.add(_as_problem(error, unit.input.path))


def _as_problem(error: TfrError, path: str) -> Problem:
    """A mistake in the options is no problem of a file's, and is raised again."""
    if not error.problem.code:
        raise error
    return placed(error.problem, Input(path))


def scan_units(
    dataset: Dataset,
    scan: UnitScan,
    merge: Callable[[UnitSummary, int], None] = lambda *_: None,
    files: Sequence[Sequence[Unit]] | None = None,
) -> Iterator[FileSummary]:
    """Each file's summary, in order. `files` has the units of each, if they are known."""
    job = dataset.job
    job.progress.start(dataset.inputs)
    if files is None:
        cut = partial(_units_of, dataset, scan)
        files = list(ordered_map(cut, dataset.inputs, _LOOKS_AT_ONCE if dataset.is_remote else 1))
    units = list(chain.from_iterable(files))
    if job.cluster:
        if pipe := next((i for i in dataset.inputs if i.size is None or i.copy), None):
            raise UsageError(
                f"a runner's workers cannot read {pipe.path}, which is a pipe",
                "Name a file or a URL, or leave out --runner.",
            )
        summaries = job.cluster.map(scan.run, units)
    else:
        scan = scan._replace(open=dataset.open)
        jobs = max(1, min(dataset.jobs, len(units)))
        share = MOST_WEIGHT // (_MOST_SUMMED if scan.sink.make else _MOST_COUNTED)
        summaries = ordered_map(scan.run, units, jobs, lambda unit: min(unit.size, share))

    def counted(unit: Unit, summary: UnitSummary) -> UnitSummary:
        """A whole file that is read here counts its own bytes as they come."""
        if unit.format or scan.sink.hashed or job.cluster:
            job.progress.advance(unit.size)
        return summary

    summaries = map(counted, units, summaries)
    for own in files:
        yield combine(own, summaries, scan.run, merge)


def _units_of(dataset: Dataset, scan: UnitScan, input: Input) -> list[Unit]:
    """A hash cannot be taken in parts."""
    is_whole = scan.sink.hashed or not dataset.can_cut(input)
    return [Unit(input)] if is_whole else guessed_units(input, scan.options)


def first_pass(
    dataset: Dataset, make: Callable[[], _Accumulator], options: ReadOptions
) -> _Accumulator:
    """Sums up all the records. It goes over damage, which is for the real pass to report."""
    total = make()

    def merge(summary: UnitSummary, shift: int) -> None:
        total.merge(summary.accumulator, shift)

    for file in scan_units(dataset, UnitScan(options, Accumulate(make)), merge):
        raise_unless_damage(file)
        for problem, _ in file.problems:
            judged = dataset.job.notices.judged(problem)
            if judged.is_refused and problem.code in _SPOILS_TYPES:
                raise error_for(judged)
    return total


def raise_unless_damage(file: FileSummary) -> None:
    for problem, _ in file.problems:
        if problem.code == "unreadable" or (problem.code == "limit" and problem.end is None):
            raise error_for(problem)
