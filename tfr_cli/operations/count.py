"""Counts records."""

from collections.abc import Sequence

from tfr_cli.engine.combine import FileSummary
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.units import Scan
from tfr_cli.errors import error_for
from tfr_cli.formats.base import ReadOptions


def count(
    dataset: Dataset, verify: bool = True, hashed: bool = False, where: Sequence[str] = ()
) -> list[FileSummary]:
    """Each file's summary. Damage raises, since a smaller number would pass for the answer."""
    scan, chooser = Scan(dataset.options._replace(keep=False), hashed=hashed), None
    if where:
        from tfr_cli.conversion.where import where_in_units

        chooser, options = where_in_units(where, dataset)
        scan = Scan(options, choose=chooser.chosen)
    files = []
    with ProblemPolicy(dataset.job.notices, skip_corrupt=False, strict=False) as policy:
        options = scan.options._replace(verify=verify, recover=False)
        for file in dataset.scan(scan._replace(options=options)):
            for problem, _ in file.problems:
                policy.handle(problem)
            files.append(file)
    if chooser:
        chooser.finish(dataset.job.notices, sum(file.records for file in files))
    return files


def count_files(dataset: Dataset, options: ReadOptions) -> list[FileSummary]:
    files = []
    for file in dataset.scan(Scan(options._replace(keep=False))):
        if not options.recover and (problem := file.problems.first_error()):
            raise error_for(problem)
        files.append(file)
    return files
