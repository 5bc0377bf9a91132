"""One file format per module. A new format is one module and one line in FORMATS."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tfr_cli.formats.base import Reader, Writer


class Format(NamedTuple):
    module: str  # Names its classes READER and WRITER. Imported on first use.
    suffixes: tuple[str, ...]
    binary: bool = True
    has_codec: bool = False  # Compresses inside the file, and so refuses --compression.

    @property
    def reader(self) -> type[Reader]:
        reader: type[Reader] = import_module(f"{__name__}.{self.module}").READER
        return reader

    @property
    def writer(self) -> type[Writer]:
        writer: type[Writer] = import_module(f"{__name__}.{self.module}").WRITER
        return writer


FORMATS = {
    "tfrecord": Format("tfrecord.format", (".tfrecord", ".tfrecords", ".tfrec", ".tfr", ".record")),
    "avro": Format("avro.format", (".avro",), has_codec=True),
    "jsonl": Format("json.jsonl", (".jsonl", ".ndjson", ".json"), binary=False),
    "proto-json": Format("json.proto_json", (), binary=False),
    "csv": Format("csv.format", (".csv", ".tsv"), binary=False),
    "parquet": Format("parquet.format", (".parquet", ".pq"), has_codec=True),
}
