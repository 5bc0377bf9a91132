"""What work units find, and joining that by file with proof that no record fell between two."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

from tfr_cli.errors import Problem, ProblemLog
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Batch
from tfr_cli.source.units import Unit
from tfr_cli.steps.base import RecordCounts
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import Fingerprint

if TYPE_CHECKING:
    from tfr_cli.contracts.totals import Totals


class Accumulator(Protocol):
    """A sink that sums records up.

    Each work unit fills its own, which must pickle; they are then merged in the input's order.
    The result must not depend on where one batch ends and the next begins.
    """

    def add(self, batch: Batch) -> Iterable[Problem]:
        """Take in a batch, and give what is wrong with its records."""

    def merge(self, later: Self, shift: int) -> None:
        """Take in the next unit, whose record numbers start `shift` records into its file."""


class UnitSummary:
    """What one unit found. Its record numbers count from the unit's own start."""

    def __init__(self, unit: Unit, accumulator: Any) -> None:
        self.unit = unit
        self.format: str | None = None
        self.compression: str | None = None
        self.began: int | None = unit.span.start
        self.ended: int | None = None  # None: nothing after this unit can be read.
        self.numbered = 0  # Record numbers used up, by damage too.
        self.intact = 0  # The records that were read,
        self.records = 0  # and those that the steps kept.
        self.size = 0  # Of the intact records, before compression.
        self.unchecked_codec: str | None = None  # The codec of a file that has no checksums.
        self.stored: Fingerprint | None = None
        self.problems = ProblemLog()
        self.portability: list[Problem] = []
        self.accumulator = accumulator
        self.tally: RecordCounts | None = None
        self.totals: list[Totals] = []  # For each contract, from another process.


class FileSummary:
    """What a pass found in one file."""

    # A report holds one for each of many thousands of files.
    __slots__ = (
        "compression", "format", "input", "intact", "problems", "records", "size", "spans",
        "stored", "stored_records", "unchecked_codec",
    )  # fmt: skip

    def __init__(self, input: Input) -> None:
        self.input = input
        self.format: str | None = None  # None if it could not be opened or recognised.
        self.compression: str | None = None
        self.intact = 0
        self.records = 0  # The intact ones that the steps kept.
        self.stored_records = 0  # Before --explode, and with the damaged ones.
        self.size = 0  # Their bytes, before compression.
        self.unchecked_codec: str | None = None
        self.stored: Fingerprint | None = None  # Only from a scan that hashes.
        self.problems = ProblemLog()
        self.spans: list[tuple[Span, int]] = []  # Proven spans, with their counts of records.

    @property
    def path(self) -> str:
        return self.input.path


def combine(
    units: Sequence[Unit],
    summaries: Iterator[UnitSummary],
    rescan: Callable[[Unit], UnitSummary],
    merge: Callable[[UnitSummary, int], None],
) -> FileSummary:
    """Take one file's summaries from `summaries`, and `merge` each, with its records' shift.

    A unit guesses where its first record is, and may have been misled by frames nested in a
    payload, or have passed over damage. Unless it began where the one before it ended, its range
    is read again from there.
    """
    file = FileSummary(units[0].input)
    portability: dict[tuple[str, str], Problem] = {}
    position: int | None = 0
    numbered = 0
    for unit in units:
        summary, stop = next(summaries), unit.span.stop
        if position is None or (stop is not None and position >= stop):
            continue
        if unit.span.start and summary.began != position:
            summary = rescan(unit._replace(span=Span(position, stop, first=unit.span.first)))
        file.format, file.compression = summary.format, summary.compression
        file.stored = summary.stored
        file.unchecked_codec = file.unchecked_codec or summary.unchecked_codec
        file.spans.append((Span(position, stop, first=numbered), summary.intact))
        file.records += summary.records
        file.intact += summary.intact
        shift = numbered - unit.span.first
        file.size += summary.size
        file.problems.merge(summary.problems, shift)
        for problem in summary.portability:
            portability.setdefault((problem.topic, problem.message), problem)
        merge(summary, shift)
        position, numbered = summary.ended, shift + summary.numbered
    file.stored_records = numbered
    if (error := file.problems.first_error()) and error.code == "unknown-format":
        file.format = None
    else:
        file.problems.merge(ProblemLog(portability.values()))
    return file
