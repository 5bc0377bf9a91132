"""Checks every file to its end, then the dataset as a whole."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tfr_cli.errors import FoldedProblem, Place, Problem, ProblemLog
from tfr_cli.formats import FORMATS
from tfr_cli.formats.batch import Batch
from tfr_cli.operations.validate.dataset_checks import (
    mixed_compression,
    name_problems,
    wrong_counts,
)
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import Needs, make_plan
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.scan import Accumulate
from tfr_cli.plan.summaries import FileSummary
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.presence import check_as_a_set, mixed_formats
from tfr_cli.storage.find.non_data import Skipped

if TYPE_CHECKING:
    from tfr_cli.model.schema import Schema
    from tfr_cli.operations.manifest import Manifest
    from tfr_cli.operations.validate.contract_scan import ContractScan

_CHECK_THE_CHOICE = "Check the options that choose records."


class Validation(NamedTuple):
    """The verdict of `validate`."""

    files: list[FileSummary]
    problems: ProblemLog  # The dataset's own.
    checked: list[str]
    strict: bool
    skipped: list[Skipped]

    @property
    def records(self) -> int:
        return sum(file.records for file in self.files)

    @property
    def intact(self) -> int:
        """With those that the options did not choose."""
        return sum(file.intact for file in self.files)

    @property
    def ok(self) -> bool:
        return not self.failures()

    def fails(self, problem: Problem) -> bool:
        return self.strict or problem.severity == "error"

    def all_problems(self) -> list[Problem]:
        logs = [*(file.problems for file in self.files), self.problems]
        return [problem for log in logs for problem, _ in log]

    def failures(self) -> list[Problem]:
        return list(filter(self.fails, self.all_problems()))

    def bad_files(self) -> list[str]:
        blamed = {problem.place.path for problem in self.failures() if problem.place}
        return list(dict.fromkeys(file.path for file in self.files if file.path in blamed))

    def as_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "ok": self.ok,
            "records": self.records,
            "checked": self.checked,
            "problems": [problem_as_json(folded, named=True) for folded in self.problems],
            **({"skipped": [one.as_json() for one in self.skipped]} if self.skipped else {}),
            "files": [
                {
                    "path": file.path,
                    "format": file.format,
                    "compression": file.compression,
                    "records": file.records,
                    "problems": list(map(problem_as_json, file.problems)),
                    **({"notes": notes} if (notes := file_notes(file)) else {}),
                }
                for file in self.files
            ],
        }


def problem_as_json(folded: FoldedProblem, named: bool = False) -> dict[str, Any]:
    problem, places = folded
    entry = {
        "severity": problem.severity,
        "code": problem.code,
        "index": problem.place and problem.place.record,
        "offset": problem.place and problem.place.offset,
        "count": problem.repeats,
        "message": str(problem) if named else problem.message,
        "hint": problem.hint,
        **(problem.details or {}),
    }
    if problem.repeats > 1 and not named:
        entry["places"] = [{"index": place.record, "offset": place.offset} for place in places]
    return entry


def file_notes(file: FileSummary) -> list[str]:
    if not file.unchecked_codec:
        return []
    assert file.format
    lack = f"the {FORMATS[file.format].title} data has no checksums"
    if FORMATS[file.format].uses_avro_schema and FORMATS[file.format].has_codec:
        lack = f"the {file.unchecked_codec} codec has no checksum"
    return [f"{lack}, so a changed value can go unseen"]


def has_checksums(file: FileSummary) -> bool:
    if file.compression in ("gzip", "zlib", "bzip2", "xz"):
        return True
    return bool(file.format and FORMATS[file.format].binary and not file.unchecked_codec)


class RecordCheck:
    """Looks inside the records: of TFRecord only if asked to, and of other formats always."""

    def __init__(self, payloads: bool) -> None:
        self._payloads = payloads
        self.declared: list[tuple[Schema, str]] = []  # Each distinct schema, and its first file.
        self._last: Schema | None = None

    def add(self, batch: Batch) -> Iterable[Problem]:
        if batch.schema and batch.count and batch.schema is not self._last:
            self._last = batch.schema
            self._declare(batch.schema, batch.places[0].path)
        return batch.check() if self._payloads or not batch.decoder else ()

    def merge(self, later: Self, shift: int) -> None:
        for schema, path in later.declared:
            self._declare(schema, path)

    def _declare(self, schema: "Schema", path: str) -> None:
        if all(schema != known for known, _ in self.declared):
            self.declared.append((schema, path))


def validate(
    dataset: Dataset,
    settings: Settings,
    on_arrival: Callable[[FileSummary], None] = lambda _: None,
) -> Validation:
    """`on_arrival` is told of each file that a watched dataset brings, as it is checked."""
    parses = bool(settings.decoder or settings.descriptor)
    dataset.options = dataset.options._replace(recover=True)
    contract = _contract_or_schema(dataset, settings)
    sink = contract.sink if contract else Accumulate(partial(RecordCheck, parses), portability=True)
    manifest = None
    if settings.manifest:
        from tfr_cli.operations.manifest import Manifest

        manifest, sink = Manifest(settings.manifest, dataset), sink._replace(hashed=True)
    needs = Needs(
        contents=parses or bool(contract), types_cells=True, reads_all=True, minds_splits=False
    )
    plan = make_plan(dataset, settings.replace(schema=None), needs)
    files, notices = [], dataset.job.notices

    def judged(problem: Problem) -> Problem:
        return notices.judged(problem._replace(hint=notices.fitted(problem.hint)))

    total = RecordCheck(parses)
    for file in Runner(plan, dataset).accumulate(sink, contract.total if contract else total):
        files.append(_with_file_checks(file, settings, manifest))
        if file.problems:
            file.problems = file.problems.changed(judged)
        if dataset.is_live:
            on_arrival(file)
    parsed = needs.contents or any(
        file.format and not FORMATS[file.format].is_framed for file in files
    )
    optional = {"payloads": parsed, "schema": settings.schema, "manifest": manifest}
    checked = ["framing", *(name for name in optional if optional[name]), "dataset"]
    problems = ProblemLog(_dataset_problems(dataset, files, settings))
    if len(total.declared) > 1:
        from tfr_cli.operations.validate.schema_conflicts import schema_conflicts

        problems.merge(ProblemLog(schema_conflicts(total.declared, settings.limits())))
    if manifest and not settings.partial:
        problems.merge(ProblemLog(manifest.missing(files)))
    if contract:
        contract.add_repeats(files)
        whole = not settings.partial and _is_all_read(dataset, files)
        problems.merge(ProblemLog(contract.dataset_problems(files, whole)))
    return Validation(files, problems.changed(judged), checked, settings.strict, dataset.skipped)


def _contract_or_schema(dataset: Dataset, settings: Settings) -> "ContractScan | None":
    """An Avro schema needs no check of its own: the files are read by it."""
    if not settings.schema:
        return None
    from tfr_cli.contracts.contract import Contract
    from tfr_cli.contracts.schema_file import load_schema

    schema = load_schema(settings.schema, settings)
    if isinstance(schema, Contract):
        from tfr_cli.operations.validate.contract_scan import ContractScan

        return ContractScan(schema, dataset, settings)
    _require_avro(dataset, settings.schema)
    dataset.options = dataset.options._replace(schema=schema.schema)
    return None


def _require_avro(dataset: Dataset, schema_path: str) -> None:
    from tfr_cli.errors import UsageError

    for reader in dataset.readers():
        if not FORMATS[reader.source.format].uses_avro_schema and reader.source.input.size != 0:
            raise UsageError(
                f"{schema_path} is an Avro schema, but this file is {reader.source.format}",
                "Check it against a contract, which `tfr schema --json` writes.",
                Place(reader.source.input.path),
            )


def _with_file_checks(
    file: FileSummary, settings: Settings, manifest: "Manifest | None"
) -> FileSummary:
    if not (file.intact or file.problems.first_error() or settings.allow_empty):
        hint = "Beam and Spark write such a shard when they have no data for it."
        file.problems.add(Problem("empty-file", "it holds no records", hint, Place(file.path)))
    listed = manifest.file_problems(file) if manifest else ()
    for problem in [*name_problems(file, bool(settings.from_)), *listed]:
        file.problems.add(problem)
    return file


def _is_all_read(dataset: Dataset, files: list[FileSummary]) -> bool:
    """If not, no total is known."""
    found = [*dataset.problems, *(problem for file in files for problem, _ in file.problems)]
    return not any(problem.code in ("unreadable", "incomplete-write") for problem in found)


def _dataset_problems(
    dataset: Dataset, files: list[FileSummary], settings: Settings
) -> Iterator[Problem]:
    if dataset.is_live:  # Only now are its files known.
        dataset.inputs = [file.input for file in files]
        check_as_a_set(dataset, settings.partial, counts=False)
    missing = [*dataset.problems, *dataset.chosen_gaps]
    yield from missing
    yield from wrong_counts(files, dataset.has_tfds_info)
    yield from mixed_compression(files)
    yield from mixed_formats(dataset)

    logs = [ProblemLog(missing), *(file.problems for file in files)]
    errors = [problem for log in logs for problem, _ in log if problem.severity == "error"]
    if not _is_all_read(dataset, files):
        return
    records = sum(file.records for file in files)
    intact = sum(file.intact for file in files)
    counts = settings.expect_count
    if counts and not counts.holds(records):
        message = f"expected {counts} records, but found {records:,} intact"
        hint = "Look for missing, stale or damaged shards."
        if records != intact:
            message = f"expected {counts} records, but the options chose {records:,} of {intact:,}"
            hint = _CHECK_THE_CHOICE
        yield Problem("count-mismatch", message, hint)
    if not (records or errors or settings.allow_empty or counts == (0, 0)):
        message = "the dataset holds no records" if files else "there are no data files"
        hint = "Check that the job wrote its output here. If empty is right, pass --allow-empty."
        if intact:
            message = f"the options chose 0 of {intact:,} records"
            hint = f"{_CHECK_THE_CHOICE} If none is right, pass --allow-empty."
        yield Problem("empty-dataset", message, hint)
