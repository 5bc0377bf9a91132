"""Joins the summaries of units into those of files, proving that no record fell between two."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfr_cli.engine.units import Unit, UnitSummary
from tfr_cli.errors import Problem, ProblemLog
from tfr_cli.formats.base import Span
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import Fingerprint


class FileSummary:
    # A report holds one for each of many thousands of files.
    __slots__ = (
        "compression", "format", "input", "problems", "records", "size", "spans", "stored",
        "stored_records", "unchecked_codec",
    )  # fmt: skip

    def __init__(self, input: Input) -> None:
        self.input = input
        self.format: str | None = None  # None if it could not be opened or recognised.
        self.compression: str | None = None
        self.records = 0  # The intact ones.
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
    total: Any,
) -> FileSummary:
    """Take one file's summaries from `summaries`, and merge their accumulators into `total`.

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
            summary = rescan(unit._replace(span=Span(position, stop)))
        file.format, file.compression = summary.format, summary.compression
        file.stored = summary.stored
        file.unchecked_codec = file.unchecked_codec or summary.unchecked_codec
        file.spans.append((Span(position, stop, first=numbered), summary.records))
        file.records += summary.records
        file.size += summary.size
        file.problems.merge(summary.problems, numbered)
        for problem in summary.portability:
            portability.setdefault((problem.topic, problem.message), problem)
        if total is not None:
            total.merge(summary.accumulator, numbered)
        position, numbered = summary.ended, numbered + summary.numbered
    file.stored_records = numbered
    if (error := file.problems.first_error()) and error.code == "unknown-format":
        file.format = None
    else:
        file.problems.merge(ProblemLog(portability.values()))
    return file
