"""The one way from inputs to encoded batches: read, select, shape, encode."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from copy import copy
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Self, TypeVar

from tfr_cli.conversion.plan import plan_conversion
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.selection import positions as selection
from tfr_cli.engine.selection.positions import Flow, Sourced, sourced
from tfr_cli.engine.selection.tally import LIMIT, READ, SAMPLE, TAIL, Tally
from tfr_cli.engine.settings import Settings
from tfr_cli.engine.splits import warn_of_pooled_splits
from tfr_cli.engine.threads import ordered_map
from tfr_cli.errors import Problem, UsageError
from tfr_cli.formats.base import Span, WriteOptions
from tfr_cli.formats.batch import BATCH_BYTES, Batch
from tfr_cli.storage.base import Input

if TYPE_CHECKING:
    from tfr_cli.engine.pieces import Piece
    from tfr_cli.operations.choosing import Chooser
    from tfr_cli.operations.rejects import Rejects
    from tfr_cli.storage.output.transaction import Draft, Transaction

_Made = TypeVar("_Made", bound=Batch)
_MOST_AHEAD = 8 * BATCH_BYTES
# Gives each part's share of a batch, from the batch and its position in the stream.
Partitioner = Callable[[Batch, int], Iterable[tuple[int, Batch] | Problem]]
_Share = tuple[tuple[int, Batch] | Problem, Input | None]
_Numbered = Iterator[tuple[int, Sourced | Problem]]
_LEAVE_OUT = ("where", "unique", "unique_by", "sample", "limit_per", "tail")
_BY_VALUE = ("where", "unique", "unique_by", "limit_per", "rejects")


class Pipeline:
    """A context manager, which tells of the job's warnings however it ends."""

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        target: WriteOptions,
        outputs: Transaction | None = None,
        live: bool = False,
        interleave: bool = False,
        also_read: tuple[str, ...] = (),
    ) -> None:
        """`also_read` names the columns that the job looks at before they are shaped.

        A job that gives its `outputs` can have --rejects, and ends with `commit`.
        """
        if settings.tail is not None and settings.limit is not None:
            raise UsageError("-n and --tail do not go together", "Choose one of them.")
        self.dataset, self.settings, self._interleave = dataset, settings, interleave
        self.policy = ProblemPolicy(dataset.job.notices, settings.skip_corrupt, settings.strict)
        # For each time that a file is read, how many records the earlier inputs had.
        self.records_before: dict[str, list[int]] = {}
        self._pieces: Sequence[Piece] | None = None
        if settings.watch is not None:
            dataset.arrivals = iter(dataset.arrivals)
            dataset.inputs, live = list(islice(dataset.arrivals, 1)), True
        self.skipped: int | None = None  # Known once the inputs have been read to their end.
        self.tally = Tally()  # Of the latest pass.
        self.chooser: Chooser | None = None
        if settings.given_among(_BY_VALUE):
            from tfr_cli.operations import choosing

            self.chooser = choosing.Chooser(settings, dataset, live)
            also_read += self.chooser.names
        self.conversion = plan_conversion(dataset, settings, target, live, also_read)
        self._outputs = outputs
        self.rejects: Rejects | None = None
        if settings.rejects is not None:
            from tfr_cli.operations import rejects

            self.rejects = rejects.Rejects(outputs, dataset, settings, self.conversion)
        if self.chooser:
            self.chooser.prepare(dataset, self.conversion.read_options)
        # A few records from the start are mostly of one split, so there only the end can tell.
        self._reads_a_prefix = settings.limit is not None and not (settings.shuffle or interleave)
        if not self._reads_a_prefix:
            warn_of_pooled_splits(dataset.inputs, dataset.job.notices)

    def again(self, dataset: Dataset, pieces: Sequence[Piece] | None = None) -> Self:
        """Another run of the same plan, over the same inputs or some pieces of them."""
        other, settings = copy(self), self.settings
        other.dataset, other._pieces, other.records_before = dataset, pieces, {}
        other.conversion = self.conversion.again()
        other.policy = ProblemPolicy(dataset.job.notices, settings.skip_corrupt, settings.strict)
        return other

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.policy.__exit__(*details)

    @property
    def drops_records(self) -> bool:
        """Whether a record that is not skipped may yet be left out."""
        return bool(self.chooser) or self.settings.sample is not None or self.cuts_by_order

    @property
    def cuts_by_order(self) -> bool:
        """Whether the records that are kept depend on the order that --shuffle gives them."""
        return bool(self.settings.given_among(("limit_per", "limit", "tail")))

    def finish(self) -> None:
        settings, notices = self.settings, self.dataset.job.notices
        read_all = not settings.skip and settings.limit is None and self._pieces is None
        if self.chooser and settings.limit != 0:
            self.chooser.finish(notices, self.tally, read_all)
        self.conversion.finish(notices, read_all and not self.drops_records)
        # What is left when a contract's breakers are set aside must still be enough.
        if settings.skip and self.skipped is not None and not self.tally.read:
            notices.note(
                f"--skip {settings.skip:,} leaves no records: the input has {self.skipped:,}"
            )
        complete = read_all and not settings.given_among(_LEAVE_OUT)
        paths = [input.path for input in self.dataset.inputs]
        for check in filter(None, self.conversion.checks):
            for problem in check.last_problems(paths, settings.memory, complete):
                self.policy.handle(problem)
        if self._reads_a_prefix:
            begun = [input for input in self.dataset.inputs if input.path in self.records_before]
            warn_of_pooled_splits(begun, notices)
        self.policy.settle()

    def commit(self, named: Sequence[tuple[Draft, str]]) -> None:
        """Names the job's outputs, and with them the file of --rejects."""
        assert self._outputs
        self._outputs.commit([*named, self.rejects.close()] if self.rejects else named)

    def run(
        self, make: Callable[[Batch], Iterable[_Made | Problem]], deal: Partitioner | None = None
    ) -> Iterator[tuple[int, _Made]]:
        """What `make` makes of each shaped batch, in order, with the number of its part."""
        return self._run(_positioned(self.selected()), partial(self.dealt, deal=deal), make)

    def run_parts(
        self, make: Callable[[Batch], Iterable[_Made | Problem]], shares: _Numbered
    ) -> Iterator[tuple[int, _Made]]:
        """As `run`, for selected records that already have the numbers of their parts."""
        return self._run(shares, lambda item, part: [((part, item.batch), item.input)], make)

    def _run(
        self,
        tasks: _Numbered,
        shares_of: Callable[[Sourced, int], Iterable[_Share]],
        make: Callable[[Batch], Iterable[_Made | Problem]],
    ) -> Iterator[tuple[int, _Made]]:
        def work(task: tuple[int, Sourced | Problem]) -> Iterable[tuple[int, _Made] | Problem]:
            number, item = task
            if isinstance(item, Problem):
                return [item]
            results, done, size = self._process(shares_of(item, number), make), [], 0
            for result in results:
                done.append(result)
                size += 0 if isinstance(result, Problem) else result[1].size
                if size > _MOST_AHEAD:
                    break  # The rest is made as it is taken, so that it need not all be held.
            return chain(done, results)

        with closing(ordered_map(work, tasks, self.dataset.jobs, _weigh)) as results:
            for result in chain.from_iterable(results):
                if isinstance(result, Problem):
                    self.policy.handle(result)
                else:
                    yield result

    def _process(
        self, shares: Iterable[_Share], make: Callable[[Batch], Iterable[_Made | Problem]]
    ) -> Iterator[tuple[int, _Made] | Problem]:
        for share, input in shares:
            if isinstance(share, Problem):
                yield share
                continue
            for shaped in self.conversion.shape(share[1], input):
                for made in [shaped] if isinstance(shaped, Problem) else make(shaped):
                    yield made if isinstance(made, Problem) else (share[0], made)

    def dealt(self, item: Sourced, position: int, deal: Partitioner | None) -> Iterator[_Share]:
        if deal is None:
            yield (0, item.batch), item.input
            return
        for whole in self._partitioned(iter([item])):
            if isinstance(whole, Problem):
                yield whole, None
            else:
                yield from ((share, None) for share in deal(whole.batch, position))
                position += whole.batch.count

    def selected(self, shuffled: bool = True, rehearsal: bool = False) -> Flow:
        """A `rehearsal` chooses the same records, and writes no rejects."""
        settings = self.settings
        if self._interleave:
            from tfr_cli.engine.selection.interleave import interleave

            inputs = self.dataset.each_input()  # They are all open at once, so none reads ahead.
            flows = [self._partitioned(self._read(input, Span(), 0)) for input in inputs]
            flow = self._skipping(interleave(flows))
        elif self._pieces is not None:
            flow = selection.skip(self._read_pieces(self._pieces), settings.skip)
        else:
            flow = self._after_skipping(settings.skip)
        tally = self.tally = Tally()
        flow = tally.counted(READ, flow)
        if self.chooser:
            flow = self.chooser.sift(flow, tally, self.rejects, rehearsal)
        if settings.sample is not None:
            sampled = selection.sample(flow, settings.sample, settings.seed, settings.skip)
            flow = tally.counted(SAMPLE, sampled)
        if settings.shuffle and shuffled:
            from tfr_cli.engine.selection.shuffle import shuffle

            flow, wanted = self._partitioned(flow), None if settings.limit_per else settings.limit
            flow = shuffle(flow, settings.seed, settings.memory, self.dataset.jobs, wanted)
        if self.chooser:
            flow = self.chooser.limit_groups(flow, tally)
        if settings.tail is not None:
            from tfr_cli.engine.selection.tail import tail

            flow = tally.counted(TAIL, tail(flow, settings.tail))
        if settings.limit is not None:
            flow = tally.counted(LIMIT, selection.limit(flow, settings.limit))
        return flow

    def _after_skipping(self, count: int) -> Flow:
        earlier, jobs = 0, self.dataset.jobs  # Asked once, since it looks at every input.
        for input in self.dataset.each_input():
            self.records_before.setdefault(input.path, []).append(earlier)
            span, last = Span(), None
            if count and not self.settings.skip_corrupt:
                from tfr_cli.operations.index import indexed_start

                span = indexed_start(input, count, self.dataset) or span
                count -= span.first
            for item in self._read(input, span, jobs):
                count = yield from selection.skip(iter([item]), count)
                if isinstance(item, Sourced) and item.batch.count:
                    last = item.batch
            earlier += _numbered(last) if last else span.first
        self.skipped = self.settings.skip - count

    def _skipping(self, flow: Flow) -> Flow:
        self.skipped = self.settings.skip - (yield from selection.skip(flow, self.settings.skip))

    def _read(self, input: Input, span: Span, ahead_jobs: int) -> Flow:
        options = self.conversion.read_options._replace(ahead_jobs=ahead_jobs)
        return sourced(self.dataset.read(input, options, span), input)

    def _read_pieces(self, pieces: Sequence[Piece]) -> Flow:
        for piece in pieces:
            yield from sourced(piece.read(self.dataset, self.conversion.read_options), piece.input)

    def _partitioned(self, flow: Flow) -> Flow:
        """With the fields of partition folders added, before the inputs lose their identity."""
        for item in flow:
            if isinstance(item, Problem) or item.input is None:
                yield item
            else:
                yield from sourced(self.conversion.without_input(*item), None)


def _numbered(batch: Batch) -> int:
    """How many records its file has, up to its end."""
    return (batch.places[batch.count - 1].record or 0) + 1


def _positioned(flow: Flow) -> _Numbered:
    position = 0
    for item in flow:
        yield position, item
        position += item.batch.count if isinstance(item, Sourced) else 0


def _weigh(task: tuple[int, Sourced | Problem]) -> int:
    return task[1].batch.size if isinstance(task[1], Sourced) else 0
