"""The data source, and its options: tfr's keywords, which Spark hands over as text."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from pyspark.sql.datasource import DataSource

from tfr_cli.api.wording import naming_keywords
from tfr_cli.errors import UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import OPTIONS, For
from tfr_cli.options.values import SWITCH, TEXT
from tfr_cli.sinks.table import TableScan
from tfr_cli.spark.reader import SparkReader, planned_scan, table_schema
from tfr_cli.spark.types import spark_schema
from tfr_cli.spark.writer import FolderWriter
from tfr_cli.storage.paths import anchored, plain


class TfrDataSource(DataSource):  # type: ignore[misc]
    # Spark pickles the source after asking for its schema, so this is planned once.
    _scan: TableScan | None = None

    @classmethod
    def name(cls) -> str:
        return "tfr"

    @naming_keywords()
    def schema(self) -> Any:
        settings = self._settings("read", unwrap=True)
        self._scan = planned_scan(self._paths(), settings, "unwrap" not in self.options)
        return spark_schema(table_schema(self._scan))

    @naming_keywords()
    def reader(self, schema: Any) -> SparkReader:
        """If the schema is the user's, lists are read whole, and it decides which are unwrapped."""
        scan = self._scan or planned_scan(self._paths(), self._settings("read"), False)
        return SparkReader(scan, schema)

    @naming_keywords("save")
    def writer(self, schema: Any, overwrite: bool) -> FolderWriter:
        for option in OPTIONS:
            if option.purpose is For.SPLITTING and {option.keyword, option.flag[2:]} & set(
                self.options
            ):
                hint = f"use repartition(), not `{option.keyword}`"
                raise UsageError(f"each partition is one file: {hint}")
        return FolderWriter(self._paths()[0], self._settings("save"), schema, overwrite)

    def _paths(self) -> list[str]:
        paths = json.loads(self.options.get("paths", "[]"))
        paths += [self.options["path"]] if "path" in self.options else []
        if not paths:
            raise UsageError("there is no path: give one to load() or save()")
        return [anchored(plain(path)) for path in paths]

    def _settings(self, job: str, **defaults: Any) -> Settings:
        given = {name: text for name, text in self.options.items() if name not in ("path", "paths")}
        keywords = {name: _keyword(name, text) for name, text in given.items()}
        # Spark runs as many tasks at once as there are cores.
        settings = Settings.from_keywords(job, {"jobs": 1, **defaults, **keywords}, "option")
        if settings.watch is not None:
            raise UsageError("`watch` has no end, and a batch job of Spark's needs one")
        return settings.replace(descriptor=settings.descriptor and anchored(settings.descriptor))


def _keyword(name: str, text: str) -> Any:
    """Several values, or a mapping, come as JSON."""
    kind = next((option.kind for option in OPTIONS if option.keyword == name), TEXT)
    if kind is SWITCH:
        if text.lower() not in ("true", "false"):
            raise UsageError(f"the option `{name}` is true or false, not '{text}'")
        return text.lower() == "true"
    if kind.is_repeatable:
        with suppress(ValueError):
            if isinstance(value := json.loads(text), list | dict):
                return value
    return text
