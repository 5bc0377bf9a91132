"""Writing: each attempt at a task writes a hidden file, and the driver names one for each task."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage

from tfr_cli.api.keywords import job_of
from tfr_cli.api.wording import naming_keywords
from tfr_cli.contracts.schema_file import loaded_path
from tfr_cli.errors import Notices, UsageError
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS
from tfr_cli.formats.base import ReadOptions
from tfr_cli.options.settings import Settings
from tfr_cli.plan.opening import make_job, read_options, with_records_as_meant
from tfr_cli.plan.plan import Needs, make_plan
from tfr_cli.plan.runner import Runner
from tfr_cli.sinks.distributed import write_attempt
from tfr_cli.sinks.target import choose_target
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.given_table import given_table
from tfr_cli.spark.types import arrow_schema
from tfr_cli.steps.base import Scope
from tfr_cli.steps.registry import first_option
from tfr_cli.storage.compression.kinds import suffix_of
from tfr_cli.storage.find.shards import DEFAULT_TEMPLATE, ShardNames
from tfr_cli.storage.output.commit import drafts_of
from tfr_cli.storage.output.renames import discard_all
from tfr_cli.storage.output.transaction import Transaction, temporary_name
from tfr_cli.storage.paths import folder_of, is_url, join, plain


@dataclass
class _Attempt(WriterCommitMessage):  # type: ignore[misc]
    temporary: str
    records: int


class FolderWriter(DataSourceArrowWriter):  # type: ignore[misc]
    def __init__(self, folder: str, settings: Settings, schema: Any, overwrite: bool) -> None:
        if option := first_option(settings, lambda step: step.scope > Scope.RECORD):
            raise UsageError(f"each task would apply `{option.keyword}` alone: have Spark do that")
        job = job_of(settings)
        for keyword in ("schema", "output_schema"):  # The workers may not have these files.
            if path := getattr(settings, keyword):
                settings = settings.replace(**{keyword: loaded_path(path, settings, job.notices)})
        self._folder, self._settings, self._overwrite = plain(folder), settings, overwrite
        self._schema, self._run = arrow_schema(schema), os.urandom(4).hex()
        self._target = target = choose_target(folder, settings, job, lambda: DEFAULT_FORMAT)
        suffix = "".join(FORMATS[target.format].suffixes[:1]) + suffix_of(target.compression)
        prefix = join(self._folder, "part" if overwrite else f"part-{self._run}")
        self._names = ShardNames(prefix, DEFAULT_TEMPLATE, suffix)

    @naming_keywords("save")
    def write(self, iterator: Iterator[Any]) -> _Attempt:
        first = next(iterator, None) or pa.RecordBatch.from_pylist([], self._schema)
        table = pa.RecordBatchReader.from_batches(first.schema, chain([first], iterator))
        settings = self._settings
        if not is_url(self._folder):
            os.makedirs(self._folder, exist_ok=True)
        temporary = temporary_name(self._names.prefix, self._run)
        given = given_table(table, read_options(settings), job_of(settings))
        with (
            with_records_as_meant(given, settings) as dataset,
            Runner(make_plan(dataset, settings, Needs(self._target)), dataset) as runner,
        ):
            records = write_attempt(runner, temporary, self._folder)
            runner.finish()
        return _Attempt(temporary, records)

    @naming_keywords("save")
    def commit(self, messages: list[Any]) -> None:
        """Spark passes on one attempt for each task, however many there were."""
        kept = [attempt for attempt in messages if attempt.records] or messages[:1]
        try:
            with Transaction([], force=self._overwrite) as outputs:
                outputs.claim_shards([self._names])
                outputs.claim(self._old_files() if self._overwrite else [])
                drafts = [outputs.adopt(attempt.temporary) for attempt in kept]
                paths = [self._names.name(number, len(kept)) for number in range(len(kept))]
                outputs.commit(list(zip(drafts, paths, strict=True)))
        finally:
            self.abort(messages)

    def abort(self, messages: list[Any]) -> None:
        """Remove what is left of all the attempts."""
        discard_all(drafts_of(self._run, folder_of(temporary_name(self._names.prefix))))

    def _old_files(self) -> list[str]:
        """All that would be read with the new files, but nothing that a link leads out to."""
        job, folder = make_job(self._settings, Notices()), self._folder
        found = {
            input.path
            for form in (DEFAULT_FORMAT, self._target.format)
            for input in Dataset.locate([folder], ReadOptions(form), job, allow_missing=True).inputs
        }
        inside = os.path.join(os.path.realpath(folder), "")
        return [
            path
            for path in sorted(found)
            if is_url(path) or join(os.path.realpath(folder_of(path)), "").startswith(inside)
        ]
