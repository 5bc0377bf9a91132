"""The functions that do what a command does: read, write, count, validate and drift."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol, Unpack, overload

from tfr_cli.api.keywords import Inputs, Path, dataset_of, job_of, paths_of
from tfr_cli.api.parts import Part, Shard
from tfr_cli.api.wording import naming_keywords
from tfr_cli.errors import UsageError
from tfr_cli.formats import DEFAULT_FORMAT
from tfr_cli.formats.detect import claimed_format
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import FOLDER_FORMS
from tfr_cli.options.typed import (
    CountKeywords,
    DriftKeywords,
    ReadKeywords,
    ValidateKeywords,
    WriteKeywords,
)
from tfr_cli.plan.opening import read_options, with_records_as_meant
from tfr_cli.plan.runner import Runner
from tfr_cli.source.dataset import Dataset
from tfr_cli.threads import in_one_process


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Report(dict[str, Any]):
    """What a command prints with --json. It is true when the dataset passes."""

    @property
    def ok(self) -> bool:
        return bool(self["ok"])

    def __bool__(self) -> bool:
        return self.ok


class ValidationReport(Report):
    @property
    def records(self) -> int:
        return int(self["records"])


@naming_keywords()
def read(
    inputs: Inputs,
    decoder: str | None = None,
    *,
    shard: Shard | None = None,
    even: bool = False,
    epoch: int | None = None,
    **options: Unpack[ReadKeywords],
) -> Iterator[Any]:
    """The records, as `tfr cat` selects them. An Example is a dict of lists.

    Damage raises DataError, after the good records before it, unless `skip_corrupt` is set.
    `shard=(i, n)` gives the i-th of n parts that share no record, and with `even` all are
    equally long. With `shuffle`, each `epoch` has another order.
    """
    # Building Python objects holds the GIL, so more threads would only take turns.
    settings = Settings.from_keywords("read", {"jobs": 1, "decoder": decoder, **options})
    part = Part(shard, even, epoch)
    part.check(settings)
    return _records(dataset_of(inputs, settings), settings, part)


def _records(dataset: Dataset, settings: Settings, part: Part) -> Iterator[Any]:
    from tfr_cli.plan.plan import as_values
    from tfr_cli.sinks.files import Outputs
    from tfr_cli.sinks.rows import python_rows

    with naming_keywords(), dataset, Outputs(dataset, settings) as outputs:
        if part.even:
            dataset.rewindable()
        whole = outputs.start(as_values(settings))
        plan, units = part.of(whole.plan, dataset)
        with Runner(plan, dataset, units) as runner:
            runner.reject = whole.reject
            batches = runner.batches(partial(python_rows, shaper=runner.shaper))
            for _, batch in in_one_process(batches):
                yield from batch.rows
            runner.finish()
        outputs.commit([], [])


@naming_keywords("write")
def write(
    records: Iterable[Any] | ArrowStream, output: Path, **options: Unpack[WriteKeywords]
) -> dict[str, int]:
    """Write as `tfr convert` does, or as `tfr split` with `shards`, `partition_by` and so on.

    `records` may be a table, such as a frame of pandas or Polars.
    Gives each file's path with its count of records. Nothing appears until all is written.
    """
    from tfr_cli.sinks.choice import write_output
    from tfr_cli.sinks.shards import asks_for_split

    if isinstance(records, str | bytes | Mapping):
        raise UsageError("`records` is one record, not several", "Put it in a list.")
    path, settings = os.fspath(output), Settings.from_keywords("write", options)
    if not (settings.to or claimed_format(path + (settings.suffix or ""))):
        settings = settings.replace(to=DEFAULT_FORMAT)
    with with_records_as_meant(_given(records, settings), settings) as dataset:
        return write_output(dataset, settings, path, is_split=asks_for_split(settings)).files


def _given(records: Any, settings: Settings) -> Dataset:
    options, job = read_options(settings), job_of(settings)
    # A series has a stream too, but its values are the records.
    if hasattr(records, "__arrow_c_stream__") and not hasattr(type(records), "dtype"):
        from tfr_cli.source.given_table import given_table

        return given_table(records, options, job)
    if settings.to in FOLDER_FORMS:
        from tfr_cli.plan.given_examples import given_examples

        return given_examples(records, job, settings)
    from tfr_cli.source.given_rows import GivenRows

    return GivenRows(records, options, job)


@overload
def count(inputs: Inputs, *, by: None = None, **options: Unpack[CountKeywords]) -> int: ...
@overload
def count(inputs: Inputs, *, by: str, **options: Unpack[CountKeywords]) -> dict[Any, int]: ...
@naming_keywords("count")
def count(
    inputs: Inputs, *, by: str | None = None, **options: Unpack[CountKeywords]
) -> int | dict[Any, int]:
    """The number of records, or with `by` that of each value, commonest first.

    Damage raises DataError, unless `skip_corrupt` is set.
    """
    from tfr_cli.operations.count import count

    settings = Settings.from_keywords("count", {"by": by, **options})
    with dataset_of(inputs, settings) as dataset:
        counts = count(dataset, settings)
    if counts.values is None:
        return counts.records
    by_value: dict[Any, int] = {}
    is_in_order = True
    for one in counts.values:
        value = one.hashable
        is_in_order &= value not in by_value  # Python takes True for 1.
        by_value[value] = by_value.get(value, 0) + one.records
    return by_value if is_in_order else dict(Counter(by_value).most_common())


@naming_keywords("validate")
def validate(inputs: Inputs, **options: Unpack[ValidateKeywords]) -> ValidationReport:
    """Check as `tfr validate` does. Problems are in the report, and are not raised."""
    from tfr_cli.operations.validate.report import validate

    settings = Settings.from_keywords("validate", options)
    with dataset_of(inputs, settings, required=False) as dataset:
        return ValidationReport(validate(dataset, settings).as_json())


@naming_keywords("drift")
def drift(baseline: Inputs, new: Inputs, **options: Unpack[DriftKeywords]) -> Report:
    """Compare as `tfr drift` does. Each side is a dataset, or a file of `tfr stats --json`."""
    from tfr_cli.operations.drift import drift, located
    from tfr_cli.render.drift.document import drift_document

    settings = Settings.from_keywords("drift", options)
    with located(paths_of(baseline), paths_of(new), settings, job_of(settings)) as sides:
        return Report(drift_document(drift(sides, settings)))
