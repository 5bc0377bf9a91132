"""Work units: a file or a byte range of one, run to a summary that can be pickled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

from tfr_cli.engine.accumulator import Accumulator
from tfr_cli.errors import Place, Problem, ProblemLog, TfrError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import Reader, ReadOptions, Source, Span
from tfr_cli.formats.batch import Item
from tfr_cli.formats.detect import open_source
from tfr_cli.native.frames.framing import HEADER, stated_length
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import Fingerprint, Hashed, open_stream, read_exactly

UNIT_BYTES = 32 << 20
_MOST_UNITS = 1024  # For one file. Beyond that they grow, and so do the shards that Beam writes.
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class Runner(Protocol):
    def map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> Iterator[_Result]:
        """The result of each task, in order."""


class Unit(NamedTuple):
    input: Input
    span: Span = Span()
    format: str | None = None  # Of a file that was cut, so that its start is not fetched again.

    @property
    def size(self) -> int:
        return (self.span.stop or self.input.size or 0) - self.span.start


class UnitSummary:
    """What one unit found. Its record numbers count from the unit's own start."""

    def __init__(self, unit: Unit, accumulator: Any) -> None:
        self.format: str | None = None
        self.compression: str | None = None
        self.began: int | None = unit.span.start
        self.ended: int | None = None  # None: nothing after this unit can be read.
        self.numbered = 0  # Record numbers used up, by damage too.
        self.records = 0
        self.size = 0  # Of the intact records, before compression.
        self.unchecked_codec: str | None = None  # The codec of a file that has no checksums.
        self.stored: Fingerprint | None = None
        self.problems = ProblemLog()
        self.portability: list[Problem] = []
        self.accumulator = accumulator


def open_input(input: Input, options: ReadOptions) -> Source:
    return open_source(input, open_stream(input), options)


def plan_units(input: Input, options: ReadOptions) -> list[Unit]:
    """They follow from the input alone, so that no result depends on the number of workers."""
    if input.size is None or input.size <= UNIT_BYTES:
        return [Unit(input)]
    try:
        source = open_input(input, options)
        with closing(source.stream):
            if source.size is None or not FORMATS[source.format].reader.splittable:
                return [Unit(input)]
            is_framed = FORMATS[source.format].is_framed
            first_record = is_framed and stated_length(read_exactly(source.stream, HEADER))
    except TfrError:
        return [Unit(input)]  # Running it reports the problem in its turn.
    # An even count, since a third unit on two cores takes as long as a fourth.
    count = min(2 * -(-input.size // (2 * UNIT_BYTES)), _MOST_UNITS)
    starts = [input.size * part // count for part in range(count)]
    # A unit within the first record would only search all its bytes in vain.
    starts = [start for start in starts if not 0 < start < (first_record or 0)]
    spans = (Span(a, b, aligned=a == 0) for a, b in zip(starts, [*starts[1:], None], strict=True))
    return [Unit(input, span, source.format) for span in spans]


class Scan(NamedTuple):
    """The work of reading a unit through."""

    options: ReadOptions
    make_accumulator: Callable[[], Accumulator] | None = None
    portability: bool = False
    open: Callable[[Input, ReadOptions], Source] = open_input  # For a file that is one unit.
    hashed: bool = False  # Take each file's SHA-256 on the way.
    # Leaves records out, as --where does. The summary is then of the rest.
    choose: Callable[[Iterator[Item], Input], Iterator[Item]] | None = None

    def units(self, input: Input) -> list[Unit]:
        """A hash cannot be taken in parts."""
        return [Unit(input)] if self.hashed else plan_units(input, self.options)

    def run(self, unit: Unit) -> UnitSummary:
        summary = UnitSummary(unit, self.make_accumulator and self.make_accumulator())
        with _noting_failure(unit, summary):
            if not self.hashed:
                self._read_source(self._open_unit(unit), unit.span, summary)
                return summary
            with closing(open_stream(unit.input)) as stream:
                stored = Hashed(stream)
                with _noting_failure(unit, summary):  # A damaged file has a hash too.
                    source = open_source(unit.input, stored, self.options)
                    self._read_source(source, unit.span, summary)
                summary.stored = stored.finish()
        return summary

    def _open_unit(self, unit: Unit) -> Source:
        if not unit.format:
            return self.open(unit.input, self.options)
        return open_input(unit.input, self.options._replace(format=unit.format, compression="none"))

    def _read_source(self, source: Source, span: Span, summary: UnitSummary) -> None:
        summary.format, summary.compression = source.format, source.compression
        with closing(source.stream):
            self._read(source.reader(self.options), span, summary)

    def _read(self, reader: Reader, span: Span, summary: UnitSummary) -> None:
        items = reader.batches(span)
        for item in self.choose(items, reader.source.input) if self.choose else items:
            if isinstance(item, Problem):
                summary.problems.add(item)
                if item.severity == "error" and not self.options.recover:
                    summary.began = reader.began
                    return
                continue
            summary.records += item.count
            summary.size += item.size
            if summary.accumulator:
                summary.began = reader.began
                for problem in summary.accumulator.add(item):
                    summary.problems.add(problem)
        summary.began, summary.ended = reader.began, reader.position
        summary.numbered = reader.next_record
        summary.size = reader.stored_size or summary.size
        if not reader.checksummed:
            summary.unchecked_codec = reader.codec
        if self.portability:
            summary.portability = reader.portability()


@contextmanager
def _noting_failure(unit: Unit, summary: UnitSummary) -> Iterator[None]:
    try:
        yield
    except TfrError as error:
        if not error.problem.code:
            raise
        summary.problems.add(placed(error.problem, unit.input))


def placed(problem: Problem, input: Input) -> Problem:
    return problem if problem.place else problem._replace(place=Place(input.path))
