"""What a step is, and what passes from one step to the next."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from enum import IntEnum
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from tfr_cli.errors import DataError, Notices, Problem, UsageError
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.storage.base import Input
from tfr_cli.threads import ordered_map

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck
    from tfr_cli.expressions.tree import Node
    from tfr_cli.expressions.view import View
    from tfr_cli.formats.base import ReadOptions
    from tfr_cli.options.settings import Settings
    from tfr_cli.source.dataset import Dataset

_Found = TypeVar("_Found")
Mask = bytes | bytearray  # A byte for each record: 1 to keep it, and 0 to drop it.
DAMAGE = "--skip-corrupt"  # What a record is dropped by when a step cannot read it.
CONTRACT = "the contract"  # And under --rejects, when it breaks a rule.


class Scope(IntEnum):
    """What a step must see. It decides where the step can run."""

    RECORD = 0  # One record at a time: any work unit, anywhere.
    POSITION = 1  # A unit, and how many records came before it.
    PREFIX = 2  # All the records before, in order. It still streams.
    WHOLE = 3  # The end of the input.


class Rejected(NamedTuple):
    """The records of a batch that are for --rejects, as rows of the batch as it was read."""

    whole: Batch
    kept: Sequence[int]
    rows: Sequence[int] = ()


class Chunk(NamedTuple):
    """A batch on its way through the steps, with an account of what they have dropped from it.

    The account is settled at the end, so that it leaves out whatever a thread has read ahead.
    """

    batch: Batch
    input: Input | None  # None once the inputs are mixed.
    dropped: tuple[tuple[str, int], ...] = ()  # Each with the flag that dropped them.
    rejected: Rejected | None = None  # Only under --rejects.
    part: int = 0  # Of a split by ratio.

    def take(self, rows: Sequence[int], flag: str = "") -> Chunk:
        """With only these rows. `flag` is charged with the others."""
        if len(rows) == self.batch.count:
            return self
        charge = ((flag, self.batch.count - len(rows)),) if flag else ()
        rejected = self.rejected
        if rejected:
            rejected = rejected._replace(kept=[rejected.kept[row] for row in rows])
        return Chunk(self.batch.take(rows), self.input, self.dropped + charge, rejected, self.part)

    def keep(self, mask: Mask, flag: str, rejects: bool = False) -> Chunk:
        """As `take`. With `rejects`, the others are for --rejects."""
        if 0 not in mask:
            return self
        from tfr_cli.native.columns.expression import rows_with

        chunk = self
        if rejects and self.rejected:
            whole, kept, rows = self.rejected
            more = compress(kept, (not flag for flag in mask))
            chunk = self._replace(rejected=Rejected(whole, kept, sorted([*rows, *more])))
        return chunk.take(array("Q", rows_with(mask, b"\1", 0, len(mask))), flag)

    def halves(self) -> list[Chunk]:
        middle = self.batch.count // 2
        first, second = self.take(range(middle)), self.take(range(middle, self.batch.count))
        second = second._replace(dropped=())
        if first.rejected and second.rejected:
            rows = first.rejected.rows
            cut = bisect_left(rows, second.rejected.kept[0])
            first = first._replace(rejected=first.rejected._replace(rows=rows[:cut]))
            second = second._replace(rejected=second.rejected._replace(rows=rows[cut:]))
        return [first, second]


# Problems pass through every step untouched. A chunk may be empty, and must still be passed on.
Flow = Iterator[Chunk | Problem]


def chunks_of(items: Iterable[Item], input: Input | None) -> Flow:
    return (item if isinstance(item, Problem) else Chunk(item, input) for item in items)


def size_of(item: Chunk | Problem) -> int:
    return 0 if isinstance(item, Problem) else item.batch.size


class RecordCounts:
    """How many records a job read and kept, and which option dropped how many."""

    def __init__(self) -> None:
        self.read = self.kept = 0  # From the first record after --skip.
        self.dropped: Counter[str] = Counter()

    def merge(self, other: RecordCounts) -> None:
        self.read += other.read
        self.kept += other.kept
        self.dropped += other.dropped


class Pass:
    """One pass of records through the steps: what they may use, and what they have counted."""

    def __init__(self, jobs: int = 1, reads_all: bool = False) -> None:
        """With `reads_all`, a step that has had enough still lets the input be read to its end."""
        self.jobs, self.reads_all = jobs, reads_all
        self.positions: Counter[str] = Counter()  # By flag, the records that have reached a step.
        self.tally = RecordCounts()


class Context(NamedTuple):
    """What is known once the rest of a plan is made."""

    dataset: Dataset
    options: ReadOptions  # How it will be read.
    later: Sequence[Step]
    is_live: bool
    contract: ConversionCheck | None  # The input's.


class Step:
    """Something that a job does to its records: one option, and one row of `options/table.py`.

    This class chooses, orders or deals records, in `run`. Most such steps are a `Filter`. To change
    fields, write a `FieldStep`; to look inside a stored record, an `Unpack`.

    A step must pickle, and serves many passes and threads. What it counts goes in the `Pass`.
    """

    flag: str  # Set from its row.
    scope = Scope.RECORD
    reads: Sequence[str] = ()  # The fields that it looks at.
    reads_every_field = False
    written: Node | None = None  # Its expression, if it has one.
    drops_records = True
    fills_rejects = False  # What it drops is for --rejects.
    only_reorders = False
    has_output = False  # A file of its own, which is named when the job ends.
    holds_for_a_part = True  # False if its promise would be broken where each shard is taken alone.
    most_wanted: int | None = None  # It needs no more than so many records.

    def __init__(self, settings: Settings) -> None:
        """Raises UsageError if the option's value is wrong."""

    @classmethod
    def build(cls, settings: Settings) -> Sequence[Self]:
        """The steps that the option stands for."""
        return [cls(settings)]

    @property
    def needs(self) -> Sequence[str]:
        """The fields that some record must have."""
        return self.reads

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        """The refusal of a name that no record has."""
        from tfr_cli.model.paths import no_such_field

        return no_such_field(self.flag, name, known)

    def see(self, view: View) -> None:
        """A step that reads fields takes new names and casts from `view`, and amends `reads`."""

    def prepare(self, context: Context) -> None:
        """Called once, before the first pass."""

    def run(self, flow: Flow, state: Pass) -> Flow:
        raise NotImplementedError

    def lets_through(self, position: int, count: int) -> int | None:
        """For a step of POSITION: how many it keeps of `count` that follow `position` others.

        None if it wants no more at all.
        """
        return count

    def finish(self, notices: Notices, passed: int, state: Pass) -> None:
        """After a pass over the whole input, in which `passed` records came out of it."""


class Filter(Step):
    """A step that judges each record alone."""

    fills_rejects = True

    def mask(self, batch: Batch) -> Mask:
        """Raises DataError at a record that it cannot judge. It runs on several threads."""
        raise NotImplementedError

    def run(self, flow: Flow, state: Pass) -> Flow:
        def kept(chunk: Chunk) -> Chunk:
            return chunk.keep(self.mask(chunk.batch), self.flag, rejects=True)

        for item in examined(flow, kept, state.jobs):
            yield item if isinstance(item, Problem) else item[1] or item[0]


Examined = tuple[Chunk, _Found | None] | Problem


def examined(flow: Flow, look: Callable[[Chunk], _Found], jobs: int) -> Iterator[Examined[_Found]]:
    """What `look` finds in each chunk, on `jobs` threads. An empty chunk comes with None.

    Where it raises DataError, the chunk is halved until the record is alone. The problem then
    takes that record's place.
    """

    def work(item: Chunk | Problem) -> Iterable[Examined[_Found]]:
        if isinstance(item, Problem):
            return [item]
        try:
            return [(item, look(item) if item.batch.count else None)]
        except DataError as error:
            return around_failure(item, error.problem)

    def around_failure(chunk: Chunk, problem: Problem) -> Iterator[Examined[_Found]]:
        """A generator, so that a job which stops at the first problem looks no further."""
        if chunk.batch.count > 1:
            yield from chain.from_iterable(map(work, chunk.halves()))
        else:
            yield chunk.take(range(0), DAMAGE), None
            yield problem

    with closing(ordered_map(work, flow, jobs, size_of)) as results:
        yield from chain.from_iterable(results)


def run_steps(
    steps: Sequence[Step], flow: Flow, state: Pass, reject: Callable[[Batch], None] | None = None
) -> Flow:
    """The records that come out of the steps, in chunks that are not empty."""
    is_first = True
    for step in steps:
        if step.scope is Scope.WHOLE:
            flow, is_first = _settled(flow, state.tally, reject, is_first, is_last=False), False
        flow = step.run(flow, state)
    return _settled(flow, state.tally, reject, is_first, is_last=True)


def _settled(
    flow: Flow,
    tally: RecordCounts,
    reject: Callable[[Batch], None] | None,
    is_first: bool,
    is_last: bool,
) -> Flow:
    for item in flow:
        if isinstance(item, Problem):
            yield item
            continue
        count = item.batch.count
        for flag, dropped in item.dropped:
            tally.dropped[flag] += dropped
            tally.read += dropped if is_first else 0
        tally.read += count if is_first else 0
        tally.kept += count if is_last else 0
        if reject and item.rejected and item.rejected.rows:
            reject(item.rejected.whole.take(item.rejected.rows))
        if count:
            yield Chunk(item.batch, item.input, part=item.part)
