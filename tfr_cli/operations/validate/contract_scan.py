"""What `--schema` adds to `validate`: the work on each unit, and the verdicts on the whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from tfr_cli.contracts.check import ContractCheck
from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.schema_file import read_as_stated
from tfr_cli.errors import Problem
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.scan import Accumulate
from tfr_cli.plan.summaries import FileSummary
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.registry import steps_of


class ContractScan:
    """Holds a dataset to a contract. It has the dataset read as the contract says."""

    def __init__(self, contract: Contract, dataset: Dataset, settings: Settings) -> None:
        self._contract, self._memory = contract, settings.memory
        read_as_stated(dataset, contract, settings)
        if dataset.partitions:  # A contract that has no word of a folder's key is not about it.
            dataset.use_partitions(dataset.partitions.only(_names_in(contract, settings)))
        jobs = 1 if dataset.job.cluster else dataset.job.jobs
        make = partial(ContractCheck, contract, dataset.options.limits, jobs)
        self.sink, self.total = Accumulate(make, portability=True), make()

    def add_repeats(self, files: Sequence[FileSummary]) -> None:
        """A value that should be unique is a problem of the file that repeats it."""
        by_path = {file.path: file for file in files}
        for problem in self.total.totals.repeats(list(by_path), self._memory):
            assert problem.place
            by_path[problem.place.path].problems.add(problem)

    def dataset_problems(self, files: Sequence[FileSummary], whole: bool) -> Iterator[Problem]:
        """Counts and shares say nothing of a part of the dataset."""
        if problem := self._contract.unchecked_problem():
            yield problem
        if whole and any(file.records != file.intact for file in files):
            self.total.totals.require_known_names()
        elif whole:
            yield from self.total.totals.problems([file.path for file in files])


def _names_in(contract: Contract, settings: Settings) -> set[str]:
    """The fields that the contract or an option names."""
    names = {key.name for key, _ in contract.rules()}
    if contract.checks:
        from tfr_cli.contracts.checks import judge_of

        names.update(judge_of(contract.checks, settings.limits()).names)
    return names.union(*(step.reads for step in steps_of(settings, For.CHOOSING | For.FIELDS)))
