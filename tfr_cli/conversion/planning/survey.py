"""Looks at a dataset's formats, headers and first records, each only when it is first asked."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import DataError, Place
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import Span
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.avro_schema.documents import schema_difference
from tfr_cli.model.values import Schema


class Header(NamedTuple):
    """What a file that declares a schema says about itself."""

    path: str
    schema: Schema
    codec: str | None
    metadata: dict[str, bytes] | None


class Survey:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.formats = formats = dataset.distinct_formats()
        self.all_payloads = all(form.holds_payloads for form in formats)
        self.all_declared = all(form.declares_schema for form in formats)
        self.all_avro = bool(formats) and all(form.uses_avro_schema for form in formats)
        self.all_arrow = all(form.skips_columns for form in formats)
        self.any_cells = any(form.holds_text_cells for form in formats)
        # Some records have no type but that of their values.
        self.any_untyped = any(not (f.declares_schema or f.holds_text_cells) for f in formats)

    @cached_property
    def headers(self) -> list[Header]:
        """One for each file that differs from the one before it."""
        if not any(form.declares_schema for form in self.formats):
            return []
        if any(form.has_footer for form in self.formats):
            self.dataset.rewindable()
        headers: list[Header] = []
        for reader in self.dataset.readers():
            if reader.schema is not None:
                path = reader.source.input.path
                # Only the first codec is carried over, and Parquet reads a page to tell its own.
                codec = headers[0].codec if headers else reader.codec
                header = Header(path, reader.schema, codec, reader.metadata)
                if not headers or header[1:] != headers[-1][1:]:
                    headers.append(header)
        return headers

    def require_one_schema(self) -> None:
        for other in self.headers[1:]:
            first = self.headers[0]
            if other.schema != first.schema and (
                how := schema_difference(first.schema, other.schema)
            ):
                raise DataError(
                    f"its schema differs from that of {first.path}, the first: {how}",
                    "Give --schema FILE.avsc, a schema that all the files resolve to.",
                    Place(other.path),
                    "schema",
                )

    @cached_property
    def frames(self) -> FrameBatch | None:
        """The first batch, if all the input is payloads."""
        batch = self.dataset.first_batch() if self.all_payloads else None
        return batch.as_frames() if batch else None

    @property
    def holds_examples(self) -> bool:
        return self.all_payloads and (not self.frames or self.frames.holds_examples)

    @property
    def holds_other_payloads(self) -> bool:
        return self.all_payloads and not self.holds_examples

    @cached_property
    def cell_names(self) -> Sequence[str]:
        """The columns that the first file of text cells names."""
        for reader in self.dataset.readers():
            if FORMATS[reader.source.format].holds_text_cells:
                next(reader.batches(Span()), None)
                if reader.names:
                    return reader.names
        return []

    def opaque_decoder(self, decoders_seen: set[str] | None = None) -> str | None:
        """How payloads that have no columns travel into a table: as bytes or as utf-8.

        `decoders_seen` is what a first pass found. Without one, the first record speaks for all.
        """
        if not (frames := self.frames):
            return None
        if len(decoders_seen or ()) > 1 or frames.decoder == "bytes":
            return "bytes"
        if frames.decoder == "utf-8":
            return "utf-8"
        if frames.decoder == "proto":
            return None if frames.decoding.descriptor else "bytes"
        is_table = frames.holds_examples or frames.decoder == "json"
        return "bytes" if frames.guessed and not is_table else None
