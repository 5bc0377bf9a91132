"""The one runner: it carries a plan out in order, or by work units where the steps allow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tfr_cli.errors import Notices, Problem, TfrError, error_for
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, map_batches
from tfr_cli.plan.plan import Plan
from tfr_cli.plan.problem_policy import ProblemPolicy
from tfr_cli.plan.scan import Accumulate, UnitScan, raise_unless_damage, scan_units
from tfr_cli.plan.summaries import Accumulator, FileSummary, UnitSummary, combine
from tfr_cli.source.dataset import Dataset, Job, Progress
from tfr_cli.source.units import Unit
from tfr_cli.steps.base import (
    DAMAGE,
    Chunk,
    Flow,
    Pass,
    RecordCounts,
    Scope,
    chunks_of,
    run_steps,
    size_of,
)
from tfr_cli.storage.base import Input
from tfr_cli.threads import ordered_map

if TYPE_CHECKING:
    from tfr_cli.contracts.totals import Totals

_Made = TypeVar("_Made", bound=Batch)
_Accumulator = TypeVar("_Accumulator", bound=Accumulator)
_MOST_AHEAD = 8 * BATCH_BYTES
_MOST_THREADS = 12  # Between a batch and its result, each may hold 16 times as much in columns.


class Runner:
    """One pass of a plan over its dataset, or over some `units` of that.

    It is a context manager, which tells of the job's warnings however it ends.
    """

    def __init__(
        self,
        plan: Plan,
        dataset: Dataset,
        units: Sequence[Unit] | None = None,
        is_quiet: bool = False,
    ) -> None:
        """`is_quiet` is for a second pass, which would repeat the warnings of the first."""
        self.plan, self.dataset, self._units = plan, dataset, units
        self.shaper, settings = plan.shaper.clone(), plan.settings
        self._notices = dataset.job.notices.silent() if is_quiet else dataset.job.notices
        self.policy = ProblemPolicy(self._notices, settings.skip_corrupt, settings.strict)
        self.state = Pass(dataset.jobs, plan.needs.reads_all)
        self.state.positions.update(units[0].positions if units else {})
        self.reject: Callable[[Batch], None] | None = None  # Takes the records for --rejects.
        # For each time that a file is read, how many records the earlier inputs had.
        self.records_before: dict[str, list[int]] = {}

    @classmethod
    def on_worker(cls, plan: Plan, unit: Unit) -> Self:
        """For another process, which has one unit to do and nobody to tell."""
        job = Job(1, Notices(), Progress())
        job.notices.allowed = plan.settings.allowed()
        return cls(plan, Dataset([unit.input], plan.options, job), [unit])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.policy.__exit__(*details)

    def chunks(self) -> Flow:
        """The records that the steps choose, before their fields are changed."""
        return run_steps(self.plan.steps, self._source(), self.state, self.reject)

    def shaped(self) -> Iterator[Item]:
        """The finished batches and the problems, made on the caller's thread."""
        return map_batches(lambda chunk: self.shaper.shape(chunk.batch), self.chunks())

    def batches(
        self, make: Callable[[Batch], Iterable[_Made | Problem]]
    ) -> Iterator[tuple[int, _Made]]:
        """What `make` makes of each finished batch, on all threads. Each comes with its part."""

        def made(chunk: Chunk) -> Iterator[tuple[int, _Made] | Problem]:
            for shaped in self.shaper.shape(chunk.batch):
                for one in [shaped] if isinstance(shaped, Problem) else make(shaped):
                    yield one if isinstance(one, Problem) else (chunk.part, one)

        def work(item: Chunk | Problem) -> tuple[int, Iterable[tuple[int, _Made] | Problem]]:
            if isinstance(item, Problem):
                return 0, [item]
            results, done, size = made(item), [], 0
            for result in results:
                done.append(result)
                size += 0 if isinstance(result, Problem) else result[1].size
                if size > _MOST_AHEAD:
                    break  # The rest is made as it is taken, so that it need not all be held.
            return size, chain(done, results)

        jobs = min(self.state.jobs, _MOST_THREADS)
        ahead = ordered_map(work, self.chunks(), jobs, size_of, lambda done: done[0])
        with closing(ahead):
            for result in chain.from_iterable(map(itemgetter(1), ahead)):
                if isinstance(result, Problem):
                    self.policy.handle(result)
                else:
                    yield result

    def _source(self) -> Flow:
        dataset, options = self.dataset, self.plan.options
        if self._units is not None:
            for unit in self._units:
                items = unit.own(dataset.read(unit.input, options, unit.span))
                yield from chunks_of(items, unit.input)
        elif self.plan.settings.interleave:
            from tfr_cli.plan.interleave import interleave

            inputs = dataset.each_input()  # They are all open at once, so none reads ahead.
            yield from interleave([chunks_of(dataset.read(i, options, Span()), i) for i in inputs])
        else:
            yield from self._each_input()

    def _each_input(self) -> Flow:
        options, earlier = self.plan.options._replace(ahead_jobs=self.state.jobs), 0
        for input in self.dataset.each_input():
            self.records_before.setdefault(input.path, []).append(earlier)
            span, last = self._after_skipping(input), None
            items: Iterator[Item] = self.dataset.read(input, options, span)
            if (guess := self.plan.needs.guess) and not span.start:
                items = guess.watch(items, input)
            for item in items:
                if not isinstance(item, Problem) and item.count:
                    last = item
                yield item if isinstance(item, Problem) else Chunk(item, input)
            earlier += (last.places[last.count - 1].record or 0) + 1 if last else span.first

    def _after_skipping(self, input: Input) -> Span:
        """With an index beside the file, --skip is a seek."""
        settings, positions = self.plan.settings, self.state.positions
        if (left := settings.skip - positions["--skip"]) <= 0 or self.plan.options.recover:
            return Span()
        from tfr_cli.source.index import indexed_start

        span = indexed_start(input, left, self.dataset) or Span()
        positions["--skip"] += span.first
        return span

    def accumulate(self, sink: Accumulate, total: Any = None) -> Iterator[FileSummary]:
        """Each file's summary, with its problems. The accumulators are merged into `total`."""
        plan, dataset = self.plan.in_any_order(), self.dataset
        shaper = None if self.shaper.does_nothing else self.shaper
        scan = UnitScan(plan.options, sink, plan.steps, shaper)

        def merge(summary: UnitSummary, shift: int) -> None:
            if total is not None and summary.accumulator:
                total.merge(summary.accumulator, shift)
            self.absorb(summary.tally, summary.totals)

        # A contract's rules on the whole dataset must not count a unit that is then read again.
        if plan.scope is Scope.RECORD and not self.shaper.checks:
            yield from scan_units(dataset, scan, merge)
            for input in dataset.arrivals:
                yield from scan_units(Dataset([input], dataset.options, dataset.job), scan, merge)
        elif dataset.job.cluster:
            units, error = self.positioned_units()
            files = [list(own) for _, own in groupby(units, lambda unit: id(unit.input))]
            yield from scan_units(dataset, scan, merge, files)
            if error:
                raise error
        else:
            yield from self._accumulate_in_order(scan._replace(open=dataset.open), merge)

    def summarise(self, sink: Accumulate, total: Any = None) -> list[FileSummary]:
        """As `accumulate`, for a job that damage stops: a part would pass for the whole."""
        files = []
        for file in self.accumulate(sink, total):
            for problem, _ in file.problems:
                self.policy.handle(problem)
            files.append(file)
        return files

    def _accumulate_in_order(
        self, scan: UnitScan, merge: Callable[[UnitSummary, int], None]
    ) -> Iterator[FileSummary]:
        """One accumulator takes all the records. A file that is named twice counts as its first."""
        accumulator = scan.sink.make and scan.sink.make()
        read: list[tuple[Unit, UnitSummary]] = []
        by_path: dict[str, UnitSummary] = {}

        def source() -> Flow:
            for unit in map(Unit, self.dataset.each_input()):
                read.append((unit, summary := UnitSummary(unit, accumulator)))
                by_path.setdefault(unit.input.path, summary)
                self.records_before[unit.input.path] = []
                yield from chunks_of(scan.read(unit, summary), unit.input)

        for path, item in _by_file(run_steps(scan.steps, source(), self.state)):
            if not scan.take(item, by_path.get(path) or read[-1][1]) and not scan.options.recover:
                break
        for at, (unit, summary) in enumerate(read):
            summary.accumulator = None if at else accumulator
            yield combine([unit], iter([summary]), scan.run, merge)

    def positioned_units(self) -> tuple[list[Unit], TfrError | None]:
        """The units that one pass would read, and the error that would stop it.

        Each has a proven start, and knows its position for every step that goes by one.
        """
        units, error = self._proven_units()
        counts, steps = [unit.records or 0 for unit in units], self.plan.steps
        for at, step in enumerate(steps):
            if step.scope is Scope.POSITION:
                position, placed, passed = 0, [], []
                for unit, count in zip(units, counts, strict=True):
                    if (kept := step.lets_through(position, count)) is None:
                        break
                    placed.append(unit._replace(positions={**unit.positions, step.flag: position}))
                    position += count
                    passed.append(kept)
                if step.lets_through(position, 0) is None:
                    error = None  # One pass would stop before it.
                self.state.positions[step.flag] = position
                units, counts = placed, passed
            elif step.drops_records and any(s.scope is Scope.POSITION for s in steps[at + 1 :]):
                assert self.dataset.job.cluster
                work = partial(_count_chosen, self.plan._replace(steps=steps[: at + 1]))
                counts = list(self.dataset.job.cluster.map(work, units)) if units else []
        return units, error

    def _proven_units(self) -> tuple[list[Unit], TfrError | None]:
        units = []
        for file in list(scan_units(self.dataset, UnitScan(self.plan.options))):
            units += [Unit(file.input, span, records=records) for span, records in file.spans]
            for problem, _ in file.problems:
                if self.policy.stops_at(problem):
                    return units, error_for(problem)
        return units, None

    def absorb(self, tally: RecordCounts | None, totals: Sequence[Totals]) -> None:
        """Take over what a unit has counted apart."""
        if tally:
            self.state.tally.merge(tally)
        for check, own in zip(self.shaper.checks, totals, strict=False):
            check.add_totals(own)

    def dropped(self) -> dict[str, int]:
        """How many records each option dropped, in order of effect."""
        tally, flags = (
            self.state.tally,
            [step.flag for step in self.plan.steps if step.drops_records],
        )
        dropped = Counter(tally.dropped)
        # What is not wanted of a whole input never comes out of it, to be counted.
        dropped[flags[-1] if flags else DAMAGE] += tally.read - tally.kept - dropped.total()
        order = dict.fromkeys([DAMAGE, *(flag for flag in dropped if flag not in flags), *flags])
        return {flag: dropped[flag] for flag in order if dropped[flag]}

    def finish(self) -> None:
        """After the pass, and before any output is kept: this may yet fail the job."""
        plan, notices = self.plan, self._notices
        if plan.needs.guess:
            plan.needs.guess.confirm()
        dropped, passed = self.dropped(), self.state.tally.read
        passed -= sum(n for flag, n in dropped.items() if all(s.flag != flag for s in plan.steps))
        for step in plan.steps if self._units is None and plan.settings.limit != 0 else ():
            passed -= dropped.pop(step.flag, 0)
            step.finish(notices, passed, self.state)
        # What is left when a contract's breakers are set aside must still be enough.
        leaves_out = any(s.drops_records and s.flag != "--rejects" for s in plan.steps)
        is_complete = self._units is None and not (leaves_out or plan.settings.partial)
        paths = [input.path for input in self.dataset.inputs]
        for check in self.shaper.checks:
            for problem in check.last_problems(paths, plan.settings.memory, is_complete):
                self.policy.handle(problem)
        self.policy.settle()


def sum_up(
    plan: Plan, dataset: Dataset, make: Callable[[], _Accumulator], total: _Accumulator
) -> _Accumulator:
    """An extra pass of a plan, into `total`. It leaves damage for the real pass to report."""
    dataset.rewindable()
    for file in Runner(plan, dataset).accumulate(Accumulate(make), total):
        raise_unless_damage(file)
    return total


def _by_file(flow: Flow) -> Iterator[tuple[str, Batch | Problem]]:
    for item in flow:
        if isinstance(item, Problem):
            yield item.place.path if item.place else "", item
        elif item.input:
            yield item.input.path, item.batch
        else:
            rows: dict[str, list[int]] = {}
            for row in range(item.batch.count):
                rows.setdefault(item.batch.places[row].path, []).append(row)
            yield from ((path, item.batch.take(own)) for path, own in rows.items())


def _count_chosen(plan: Plan, unit: Unit) -> int:
    chunks = Runner.on_worker(plan, unit).chunks()
    return sum(item.batch.count for item in chunks if not isinstance(item, Problem))
