"""Counts records."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.engine.accumulator import Accumulator
from tfr_cli.engine.combine import FileSummary
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.settings import Settings
from tfr_cli.engine.units import Scan
from tfr_cli.errors import error_for
from tfr_cli.formats.base import ReadOptions

if TYPE_CHECKING:
    from tfr_cli.operations.count_values import ValueCount


class Counts(NamedTuple):
    files: list[tuple[str, int]]  # Each path, with its count of records.
    values: list[ValueCount] | None = None

    @property
    def records(self) -> int:
        return sum(records for _, records in self.files)


def count(dataset: Dataset, hashed: bool = False) -> list[FileSummary]:
    return _sound_files(dataset, Scan(dataset.options._replace(keep=False), hashed=hashed))


def count_chosen(
    dataset: Dataset, settings: Settings, by: str | None = None, verify: bool = True
) -> Counts:
    """The records that the options keep, in each file and for each value of the feature `by`."""
    if settings.unique or settings.unique_by:
        from tfr_cli.operations.count_unique import count_unique

        return Counts(*count_unique(dataset, settings, by, verify))
    scan = Scan(dataset.options._replace(keep=False))
    where = keys = values = None
    if settings.where:
        from tfr_cli.conversion.where import where_in_units

        where, options = where_in_units(settings.where, dataset)
        scan = Scan(options, choose=where.chosen)
    if by is not None:
        from tfr_cli.conversion.keys import Keys
        from tfr_cli.conversion.typed_options import typed_options
        from tfr_cli.operations.count_values import ValueCounter

        options = scan.options if where else typed_options(dataset)
        keys = Keys("--by", [by], dataset)
        keys.check_names(dataset, options)
        values = ValueCounter(keys)
        scan = scan._replace(options=options, make_accumulator=partial(ValueCounter, keys))
    scan = scan._replace(options=scan.options._replace(verify=verify))
    files = _sound_files(dataset, scan, values)
    counts = Counts([(file.path, file.records) for file in files])
    if where:
        where.finish(dataset.job.notices, counts.records)
    if keys:
        keys.finish(dataset.job.notices, complete=not where)
    return counts._replace(values=values.commonest_first()) if values else counts


def _sound_files(
    dataset: Dataset, scan: Scan, total: Accumulator | None = None
) -> list[FileSummary]:
    """Each file's summary. Damage raises, since a smaller number would pass for the answer."""
    files, scan = [], scan._replace(options=scan.options._replace(recover=False))
    with ProblemPolicy(dataset.job.notices, skip_corrupt=False, strict=False) as policy:
        for file in dataset.scan(scan, total):
            for problem, _ in file.problems:
                policy.handle(problem)
            files.append(file)
    return files


def count_files(dataset: Dataset, options: ReadOptions) -> list[FileSummary]:
    files = []
    for file in dataset.scan(Scan(options._replace(keep=False))):
        if not options.recover and (problem := file.problems.first_error()):
            raise error_for(problem)
        files.append(file)
    return files
