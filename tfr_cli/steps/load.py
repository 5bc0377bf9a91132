"""`--load NEW=COLUMN`: the bytes of the file that a field names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

from tfr_cli.errors import DataError, UsageError, in_feature
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.model import types
from tfr_cli.model.paths import retyped_at, value_at
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import BytesList, Row
from tfr_cli.options.settings import Settings
from tfr_cli.redaction import without_secrets
from tfr_cli.steps.unpack import Unpack, unpack_rows
from tfr_cli.storage.find.locate import read_small, stat_input
from tfr_cli.storage.inside import path_inside
from tfr_cli.storage.paths import folder_of, is_descriptor

_FOLDER_HINT = "Paths start from the input's own folder, or from that of --load-from DIR."


class Load(Unpack):
    def __init__(self, settings: Settings, text: str) -> None:
        self.new, _, self.name = text.partition("=")
        if not (self.new and self.name):
            raise UsageError(f"--load takes NEW=COLUMN, not '{text}'", "Write image=filename.")
        self.folder, self.limits = settings.load_from, settings.limits()  # None: each input's.

    @classmethod
    def build(cls, settings: Settings) -> Sequence[Self]:
        return [cls(settings, text) for text in settings.load]

    def type_after(self, schema: Schema | None) -> Schema | None:
        if schema is None:
            return None
        retyped_at(schema, self.name, self._loaded_type, "--load")
        columns = types.columns_of(schema)
        self._check_names(columns)
        loaded = self._loaded_type(columns[self.name])
        return types.with_columns(types.required(schema), columns | {self.new: loaded})

    def _check_names(self, fields: dict[str, Any]) -> None:
        if self.new in fields and self.new != self.name:
            message = f"--load would replace '{self.new}', which the records have already"
            raise UsageError(message, "Choose another name.")
        if self.name not in fields:
            message = f"--load takes a field at the top of a record, and '{self.name}' is nested"
            raise UsageError(message, "Convert to TFRecord first, which makes the fields flat.")

    def _loaded_type(self, schema: Schema) -> Schema:
        return types.with_values(schema, self._loaded_value_type)

    def _loaded_value_type(self, schema: Schema) -> Schema:
        kind = types.kind_of(schema)
        if kind not in ("string", "bytes", "enum", "null"):
            message = f"--load is for file names, and '{self.name}' holds {types.described(schema)}"
            raise UsageError(message, "See the fields with `tfr schema`.")
        return "null" if kind == "null" else "bytes"

    def on_rows(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        folder = self.folder
        if folder is None and batch.count:
            path = batch.places[0].path
            folder = "" if is_descriptor(path) else folder_of(path)
        return unpack_rows(batch, partial(self._with_files, folder or ""), schema)

    def _with_files(self, folder: str, row: Row) -> list[Row]:
        if not isinstance(row, dict) or (self.name not in row and value_at(row, self.name) is None):
            return [row]
        self._check_names(row)
        try:
            return [type(row)({**row, self.new: self._loaded(folder, row[self.name])})]
        except DataError as error:
            raise in_feature(self.name, error, _FOLDER_HINT) from None

    def _loaded(self, folder: str, value: Row) -> Any:
        if value is None:
            return None
        if isinstance(value, list):
            files = [self._loaded(folder, item) for item in value]
            return BytesList(files) if isinstance(value, BytesList) else files
        if not isinstance(value, str | bytes):
            raise DataError("it holds no file name", "See the fields with `tfr schema`.")
        name = os.fsdecode(bytes(value)) if isinstance(value, bytes) else value
        if (path := path_inside(folder, name)) is None:
            raise DataError(f"'{name[:200]}' is no file inside {without_secrets(folder) or './'}")
        size = (stat_input(path) or [0])[0]
        if size > self.limits.record:
            raise self.limits.exceeded("record", f"the file '{name}' of {size:,} bytes")
        if (data := read_small(path)) is None:
            raise DataError(f"there is no file {without_secrets(path)}")
        return data
