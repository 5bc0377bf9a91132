"""Finding the type of a conversion's input: declared by its files, given, or inferred."""

from __future__ import annotations

from functools import cached_property, partial
from typing import NamedTuple

from tfr_cli.conversion.stages import PAYLOAD_FORMATS
from tfr_cli.conversion.table_profile import TableProfile
from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import DataError, Place, UsageError
from tfr_cli.formats.base import Span
from tfr_cli.formats.csv.format import CsvReader
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.avro_schema.documents import schema_difference
from tfr_cli.model.values import Schema

DECLARING = frozenset({"avro", "parquet"})


class Header(NamedTuple):
    """What an Avro or Parquet file says about itself."""

    path: str
    schema: Schema
    codec: str | None
    metadata: dict[str, bytes] | None


class InputTypes:
    """Each property looks at the input only when it is first asked for."""

    def __init__(self, dataset: Dataset, live: bool, with_lengths: bool) -> None:
        self._dataset, self._live, self._with_lengths = dataset, live, with_lengths
        self.formats = frozenset(dataset.formats())
        self.undeclared = self.formats - DECLARING - {"csv"}
        self.profile: TableProfile | None = None

    @cached_property
    def headers(self) -> list[Header]:
        """One for each file that differs from the one before it."""
        if "parquet" in self.formats:
            self._dataset.rewindable()  # Its header is at its end.
        headers: list[Header] = []
        for reader in self._dataset.readers() if self.formats & DECLARING else ():
            if reader.schema is not None:
                path = reader.source.input.path
                header = Header(path, reader.schema, reader.codec, reader.metadata)
                if not headers or header[1:] != headers[-1][1:]:
                    headers.append(header)
        return headers

    def require_one_schema(self) -> None:
        first, *others = self.headers
        for other in others:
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
        batch = self._dataset.first_batch() if self.formats <= PAYLOAD_FORMATS else None
        return batch if isinstance(batch, FrameBatch) else None

    @property
    def holds_examples(self) -> bool:
        return self.formats <= PAYLOAD_FORMATS and (not self.frames or self.frames.holds_examples)

    def csv_names(self) -> list[str]:
        """The first header's."""
        for reader in self._dataset.readers():
            if isinstance(reader, CsvReader):
                next(reader.batches(Span()), None)
                if reader.names:
                    return reader.names
        return []

    def opaque(self) -> str | None:
        """How payloads that have no columns travel into a table: as bytes or as utf-8."""
        if not (frames := self.frames):
            return None
        decoders = self.profile.decoders if self.profile else {frames.decoder}
        if len(decoders) > 1 or frames.decoder == "bytes":
            return "bytes"
        if frames.decoder == "utf-8":
            return "utf-8"
        if frames.decoder == "proto":
            return None if frames.decoding.descriptor else "bytes"
        is_table = frames.holds_examples or frames.decoder == "json"
        return "bytes" if frames.guessed and not is_table else None

    def first_pass(self, why: str) -> TableProfile:
        if self._live:
            raise UsageError(
                f"{why} needs the types of all the records, and live input has no end",
                "Describe the input with --schema, or the output with --output-schema. "
                "`tfr schema --json` makes such a file from a sample.",
            )
        if self.profile is None:
            self._dataset.rewindable()
            limits = self._dataset.options.limits
            make = partial(TableProfile, limits, self._with_lengths)
            self.profile = self._dataset.summarise(make)
        return self.profile
