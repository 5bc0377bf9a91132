"""Reading one of the two datasets of a comparison."""

from __future__ import annotations

from collections.abc import Iterator

from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import Problem, error_for
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Batch
from tfr_cli.operations.diff.forms import Form
from tfr_cli.operations.diff.records import Record


class Side:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.records = 0
        self._warned: set[tuple[str, str]] = set()

    def batches(self) -> Iterator[Batch]:
        """Damage raises: it is no difference, and no likeness either."""
        dataset, self.records = self.dataset, 0
        for input in dataset.inputs:
            for item in dataset.read(input, dataset.options, Span()):
                if isinstance(item, Problem):
                    self._report(item)
                    continue
                if (frames := item.as_frames()) and not frames.guessed:
                    self._report(*(p for p in item.check() if p.severity == "error"))
                self.records += item.count
                yield item

    def _report(self, *problems: Problem) -> None:
        for problem in problems:
            if problem.severity == "error":
                raise error_for(problem)
            if (problem.code, problem.topic) not in self._warned:
                self._warned.add((problem.code, problem.topic))
                self.dataset.job.notices.warn(f"{problem}. {problem.hint}")


def record_in(form: Form, batch: Batch, row: int) -> Record:
    return Record.of(next(form.frames(batch.take(range(row, row + 1)))), 0)
