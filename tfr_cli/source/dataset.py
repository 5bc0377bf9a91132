"""The inputs of one job, and how to open and read each."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from functools import partial
from itertools import chain
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeVar

from tfr_cli.errors import DataError, Notices, Place, Problem, TfrError, UsageError, error_for
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS, Format
from tfr_cli.formats.base import OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.detect import format_by_name, format_by_signature, open_source
from tfr_cli.formats.empty import EmptyReader
from tfr_cli.native import TURNED_OFF
from tfr_cli.native.frames.framing import HEADER
from tfr_cli.native.varints import varint
from tfr_cli.redaction import without_secrets
from tfr_cli.storage.base import Input
from tfr_cli.storage.compression.kinds import split_suffix
from tfr_cli.storage.find.locate import locate
from tfr_cli.storage.find.non_data import Skipped
from tfr_cli.storage.paths import is_url
from tfr_cli.storage.peekable import Peekable
from tfr_cli.storage.streams import open_stream

if TYPE_CHECKING:
    from tfr_cli.model.schema import Schema
    from tfr_cli.source.partitions import Partitions
    from tfr_cli.storage.pipes import Pipe

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_LONG_JOB = 4_000_000  # Bytes.
_FEW_FILES, _SMALL_FILE = 100, 64 << 10
_PIPE_BYTES_HELD = 16 << 20  # A look that goes further copies the pipe to disk.
_TELLING_BYTES = 12  # Enough for the signature of any format.


class Progress:
    """How many stored bytes the current pass has read, for whoever cares to look."""

    def __init__(self) -> None:
        self.done = self._joining = 0
        self.total: int | None = None

    def start(self, inputs: Sequence[Input], passes: int = 1) -> None:
        """With more `passes`, those begin side by side, and count together."""
        if self._joining:
            self._joining -= 1
            return
        self._joining = passes if passes > 1 else 0
        known = all(input.size is not None for input in inputs)
        self.done, self.total = 0, sum(input.size or 0 for input in inputs) if known else None

    def advance(self, size: int) -> None:
        self.done += size


class Cluster(Protocol):
    """Other machines that run work, as those of --runner do."""

    def map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> Iterator[_Result]:
        """The result of each task, in order."""


class ProgressWithoutCore(Progress):
    """Progress that tells why a long job is slow when there is no compiled core.

    It speaks before the work if the inputs' size tells that it will be long, else during it.
    """

    def __init__(self, notices: Notices, reads_all: bool) -> None:
        super().__init__()
        self._notices, self._reads_all = notices, reads_all
        self._said = Lock()  # The first thread to take it speaks.

    def start(self, inputs: Sequence[Input], passes: int = 1) -> None:
        super().start(inputs, passes)
        if self._reads_all:
            self._explain_if_long(self.total or 0)

    def advance(self, size: int) -> None:
        super().advance(size)
        self._explain_if_long(self.done)

    def _explain_if_long(self, size: int) -> None:
        if size > _LONG_JOB and self._said.acquire(blocking=False):
            if TURNED_OFF:
                why = "TFR_PURE turns off the compiled core"
            else:
                why = "tfr has no compiled core (install it again, with a C++17 compiler)"
            self._notices.note(f"this may be a hundred times slower than usual: {why}")


class Job(NamedTuple):
    """What a job runs on, and where it tells of itself."""

    jobs: int  # Threads.
    notices: Notices
    progress: Progress
    cluster: Cluster | None = None


class Dataset:
    """The inputs of a job. It is a context manager, since it may hold temporary copies of pipes."""

    def __init__(self, inputs: list[Input], options: ReadOptions, job: Job) -> None:
        self.inputs, self.options, self.job = inputs, options, job
        self.specs: Sequence[str] = ()  # What was asked for.
        self.problems: list[Problem] = []  # Of finding the inputs, such as one that is missing.
        # Gaps among files that were chosen one by one. They fail only `validate`.
        self.chosen_gaps: list[Problem] = []
        self.unfinished: list[str] = []  # What shows that a job or a copy has not ended.
        self.has_tfds_info = False  # A listing showed it, so it is worth a request.
        self.split: str | None = None  # That of --split, once it is applied.
        self.partitions: Partitions | None = None  # Also in `options`, as its `folders`.
        self.skipped: list[Skipped] = []
        self.cell_types: Mapping[str, Schema] = {}  # For CSV, by a contract that is only checked.
        self.other_files: list[Input] = []  # That the job reads too, such as a contract.
        self.arrivals: Iterable[Input] = ()  # Inputs that come later, under --watch.
        self._pipes: dict[str, Pipe] = {}
        self._formats: list[str] | None = None
        self._sequence_starts: list[Input] = []
        self._cleanup = ExitStack()
        self._read_ahead = None
        if len(inputs) > 1 and any(is_url(input.path) for input in inputs):
            from tfr_cli.storage.remote.read_ahead import ReadAhead

            self._read_ahead = self._cleanup.enter_context(closing(ReadAhead(inputs)))

    @classmethod
    def locate(
        cls,
        specs: Sequence[str],
        options: ReadOptions,
        job: Job,
        allow_missing: bool = False,
    ) -> Self:
        holds_data = partial(is_data, options=options)
        found = locate(specs, holds_data, job.notices, allow_missing, not options.format)
        pipes = [input.path for input in found.inputs if input.size is None]
        if len(set(pipes)) < len(pipes):
            raise UsageError("a pipe is named twice, and can be read only once", "Name it once.")
        inputs = found.inputs
        if len(inputs) > 1:
            from tfr_cli.source.splits import in_one_format

            inputs = in_one_format(inputs, options.format, job.notices)
        dataset = cls(inputs, options, job)
        dataset.specs, dataset.problems, dataset.skipped = specs, found.problems, found.skipped
        dataset.unfinished, dataset.has_tfds_info = found.unfinished, found.has_tfds_info
        return dataset

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def name(self) -> str:
        """What was asked for, fit for a report."""
        return " ".join(map(without_secrets, self.specs))

    @property
    def files_read(self) -> list[Input]:
        """All that the job reads, and so must not replace."""
        return [*self.inputs, *self.other_files]

    @property
    def jobs(self) -> int:
        """Threads lose more than they gain on small local files, whose work holds the GIL."""
        inputs = self.inputs
        if self.arrivals or any(input.size is None or is_url(input.path) for input in inputs):
            return self.job.jobs
        size = sum(input.size or 0 for input in inputs)
        return 1 if len(inputs) > _FEW_FILES and size < _SMALL_FILE * len(inputs) else self.job.jobs

    def narrowed(self, inputs: list[Input]) -> Self:
        """Some of its inputs, such as a split's. It lasts as long as this dataset does."""
        other = copy(self)
        other.inputs, other._formats, other._sequence_starts = inputs, None, []
        return other

    def use_partitions(self, partitions: "Partitions | None") -> None:
        """From now on, records have these fields of their folders."""
        self.partitions, self.options = partitions, self.options._replace(folders=partitions)

    @property
    def is_live(self) -> bool:
        """Whether more inputs may come."""
        return bool(self.arrivals)

    @property
    def is_remote(self) -> bool:
        return self._read_ahead is not None

    def _pipe(self, input: Input) -> "Pipe":
        if input.path not in self._pipes:
            from tfr_cli.storage.pipes import Pipe

            self._pipes[input.path] = Pipe(input, open_stream(input))
            self._cleanup.callback(self._pipes[input.path].stream.close)
        return self._pipes[input.path]

    def open(self, input: Input, options: ReadOptions, last: bool = True) -> OpenInput:
        """Unless this is the `last` time, a pipe keeps what is read from it."""
        if input.size is None:
            input = self._pipe(input).spooled or input
        if input.size is None:
            raw = self._pipe(input).open(last)
        elif self._read_ahead and is_url(input.path) and not input.copy:
            raw = self._read_ahead.open(input, whole=last)
        else:
            raw = open_stream(input)
        return open_source(input, raw, options, self.job.progress.advance if last else None)

    def rewindable(self) -> None:
        """Make more than one pass possible."""
        self.inputs = [
            input if input.size is not None else self._pipe(input).spool(self._cleanup)
            for input in self.inputs
        ]

    @contextmanager
    def reader(self, input: Input, options: ReadOptions, last: bool = True) -> Iterator[Reader]:
        try:
            source = self.open(input, options, last)
            if input.size is None and not last and FORMATS[source.format].has_footer:
                source.stream.close()  # Even a look reads all of it, which is too much to hold.
                source = self.open(self._pipe(input).spool(self._cleanup), options, last)
            with closing(source.stream):
                yield source.reader(options)
        except TfrError as error:
            if error.problem.code and not error.problem.place:
                raise error_for(placed(error.problem, input)) from error
            raise

    def formats(self) -> list[str]:
        """Each input's format. One that is damaged counts as TFRecord, and fails when read."""
        by_name: dict[str, str] = {}

        def format_of(input: Input) -> str:
            # On a server each look is a request, so one shard speaks for those named like it.
            name = re.sub(r"\d+", "0", input.path) if is_url(input.path) else input.path
            if name not in by_name:
                try:
                    source = self.open(input, self.options, last=False)
                except DataError:
                    return DEFAULT_FORMAT
                with closing(source.stream):
                    if len(self.inputs) > 1 and _may_start_with_sequence(source):
                        self._sequence_starts.append(input)
                by_name[name] = source.format
            return by_name[name]

        if self._formats is None:
            self._formats = [self.options.format or format_of(input) for input in self.inputs]
        return self._formats

    def has_sequences(self) -> bool:
        """Whether one of several files begins with SequenceExamples."""
        self.formats()
        for input in self._sequence_starts[:1]:
            with closing(self.read(input, self.options, Span(), last=False)) as items:
                first = next(items, None)
                return isinstance(first, Batch) and first.decoder == "sequence-example"
        return False

    def distinct_formats(self) -> list[Format]:
        """With the traits of the records that readers give, which may be unpacked."""
        stored = [FORMATS[name] for name in dict.fromkeys(self.formats())]
        return (
            list(map(self.options.unpacking.traits, stored)) if self.options.unpacking else stored
        )

    def readers(self, options: ReadOptions | None = None) -> Iterator[Reader]:
        """A look at each input's header. One that is damaged is left to fail when it is read."""
        for input in self.inputs:
            try:
                with self.reader(input, options or self.options, last=False) as reader:
                    if not isinstance(reader, EmptyReader):
                        yield reader
            except DataError:
                continue

    def first_batch(self, options: ReadOptions | None = None) -> Batch | None:
        for reader in self.readers(options):
            for item in reader.records(Span()):
                if not isinstance(item, Problem):
                    return item
                if item.severity == "error" and not self.options.recover:
                    return None
        return None

    def read(
        self, input: Input, options: ReadOptions, span: Span, last: bool = True
    ) -> Generator[Item, None, None]:
        """One input's batches and damage. Bytes that cannot be had raise StorageError."""
        try:
            with self.reader(input, options, last) as reader:
                self.job.progress.advance(span.start)
                for item in reader.records(span):
                    # A later span comes from a stream of its own, which is not counted.
                    if span.start and not isinstance(item, Problem):
                        self.job.progress.advance(item.size)
                    yield item
        except DataError as error:
            yield error.problem

    def each_input(self) -> Iterator[Input]:
        """Begins a pass."""
        self.job.progress.start(self.inputs)
        return chain(self.inputs, self.arrivals)

    def look_ahead(
        self, options: ReadOptions, only_start: bool = False
    ) -> Generator[Item, None, None]:
        """The records, for a look that leaves a pipe whole for the real pass. Some may come twice.

        With `only_start`, no more of a pipe is read than its first batch.
        """
        for number, input in enumerate(self.inputs):
            seen = 0
            with closing(self.read(input, options, Span(), last=False)) as items:
                for item in items:
                    self.job.progress.advance(0)  # It may pause or end a look that goes on long.
                    yield item
                    if input.size is None and not isinstance(item, Problem):
                        seen += item.size
                        if only_start:
                            return
                        if seen > _PIPE_BYTES_HELD:
                            break
            if seen > _PIPE_BYTES_HELD:
                self.rewindable()
                yield from self.read(self.inputs[number], options, Span(), last=False)

    def can_cut(self, input: Input) -> bool:
        """Whether parts of it may be opened apart from this dataset."""
        return input.size is not None


def open_input(input: Input, options: ReadOptions) -> OpenInput:
    return open_source(input, open_stream(input), options)


def placed(problem: Problem, input: Input) -> Problem:
    return problem if problem.place else problem._replace(place=Place(input.path))


def _may_start_with_sequence(source: OpenInput) -> bool:
    """Whether the first payload has a second field, as a SequenceExample's lists are."""
    if not FORMATS[source.format].is_framed or not isinstance(source.stream, Peekable):
        return FORMATS[source.format].holds_payloads and FORMATS[source.format].binary
    head = source.stream.peek(HEADER + 6)
    size, payload = int.from_bytes(head[:8], "little"), head[HEADER:]
    if not payload.startswith(b"\n"):
        return payload.startswith(b"\x12")
    # If the first field is all of the payload, its length leaves out only itself and its tag.
    return not any(payload.startswith(varint(size - 1 - n), 1) for n in range(1, min(size, 6)))


def is_data(input: Input, options: ReadOptions) -> bool:
    """Whether a file in a folder is data, when its name does not say so."""
    if options.format and FORMATS[options.format].is_message:  # Nothing marks such a file.
        return not input.path.endswith(".avsc")
    if options.format and not FORMATS[options.format].binary:
        return format_by_name(input.path) == (FORMATS[options.format].named_like or options.format)
    try:
        source = open_input(input, options._replace(format=DEFAULT_FORMAT))
    except DataError as error:
        return error.problem.code != "unknown-format"
    except TfrError:
        return True  # It may be data, so that it cannot be read must be reported.
    with closing(source.stream):
        stream = Peekable(source.stream)
        head = stream.peek(_TELLING_BYTES)
    if len(head) < _TELLING_BYTES and stream.is_damaged:
        return True
    is_zeroed = bool(head) and not any(head) and split_suffix(input.path)[1] is not None
    return is_zeroed or format_by_signature(head) is not None
