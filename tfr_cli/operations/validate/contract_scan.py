"""What `--schema` adds to `validate`: the work on each unit, and the verdicts on the whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from tfr_cli.contracts.check import ContractCheck
from tfr_cli.contracts.contract import Contract
from tfr_cli.engine.combine import FileSummary
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.settings import Settings
from tfr_cli.engine.units import Scan
from tfr_cli.errors import Problem


class ContractScan:
    def __init__(self, contract: Contract, dataset: Dataset, settings: Settings) -> None:
        self._contract, self._memory = contract, settings.memory
        options = dataset.options
        decoder = options.decoder if settings.decoder or settings.descriptor else contract.decoder
        jobs = 1 if dataset.job.runner else dataset.job.jobs
        make = partial(ContractCheck, contract, options.limits, jobs)
        options = options._replace(recover=True, keep=True, decoder=decoder)
        self.scan, self.total = Scan(options, make, portability=True), make()

    def add_repeats(self, files: Sequence[FileSummary]) -> None:
        """A value that should be unique is a problem of the file that repeats it."""
        by_path = {file.path: file for file in files}
        for problem in self.total.totals.repeats(list(by_path), self._memory):
            assert problem.place
            by_path[problem.place.path].problems.add(problem)

    def dataset_problems(self, files: Sequence[FileSummary], whole: bool) -> Iterator[Problem]:
        """Counts and shares say nothing of a part of the dataset."""
        if self._contract.warning:
            yield self._contract.warning
        yield from self._checks_of_folders(files)
        if whole:
            yield from self.total.totals.problems([file.path for file in files])

    def _checks_of_folders(self, files: Sequence[FileSummary]) -> Iterator[Problem]:
        """A check passes where its feature is missing, as a partition folder's always is."""
        keys = {key for file in files for key, _ in file.input.partitions}
        keys -= {key.name for key, rule in self._contract.rules() if rule.required}
        if not (keys and self._contract.checks):
            return
        from tfr_cli.expressions.syntax import parse

        checks = (parse(text, self.scan.options.limits) for text in self._contract.checks)
        named = {name for check in checks for name in check.names}
        for key in sorted(keys & named):
            message = f"a check names '{key}', and `validate` does not read it from the folders"
            hint = "`tfr convert --schema` does. If the records hold it too, make it required."
            yield Problem("unchecked", message, hint, topic=key)
