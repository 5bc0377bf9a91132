"""`count --unique`, which must see the records in order, where other counts run as work units."""

from __future__ import annotations

from collections import Counter

from tfr_cli.conversion.keys import Keys
from tfr_cli.conversion.typed_options import typed_options
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.selection.positions import sourced
from tfr_cli.engine.selection.tally import Tally
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import Problem
from tfr_cli.formats.base import Span
from tfr_cli.operations.choosing import Chooser
from tfr_cli.operations.count_values import ValueCount, ValueCounter


def count_unique(
    dataset: Dataset, settings: Settings, by: str | None, verify: bool
) -> tuple[list[tuple[str, int]], list[ValueCount] | None]:
    """A record counts for the first file that has it."""
    if dataset.job.runner:
        settings.refuse_under_runner()
    options = typed_options(dataset)._replace(verify=verify, recover=False)
    notices = dataset.job.notices
    chooser, tally, values = Chooser(settings, dataset), Tally(), None
    chooser.prepare(dataset, options)
    if by is not None:
        values = ValueCounter(keys := Keys("--by", [by], dataset))
        keys.check_names(dataset, options)
    flows = (sourced(dataset.read(input, options, Span()), input) for input in dataset.each_input())
    counts: Counter[str] = Counter()
    with ProblemPolicy(notices, skip_corrupt=False, strict=False) as policy:
        for item in chooser.sift((item for flow in flows for item in flow), tally):
            if isinstance(item, Problem):
                policy.handle(item)
                continue
            assert item.input
            counts[item.input.path] += item.records
            for problem in values.add(item.batch) if values else ():
                policy.handle(problem)
    chooser.finish(notices, tally, complete=True)
    if values:
        keys.finish(notices, complete=not (settings.where or settings.unique_by))
    files = [(input.path, counts.pop(input.path, 0)) for input in dataset.inputs]
    return files, values.commonest_first() if values else None
