"""Reading Parquet a few pages at a time, however large its row groups are."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.base import Reader, ReadOptions, Source, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item, Places
from tfr_cli.formats.parquet.arrow_types import Arrow, table_from_arrow
from tfr_cli.formats.parquet.batch import ArrowBatch
from tfr_cli.model.types import columns_of
from tfr_cli.model.values import Schema
from tfr_cli.storage.paths import failure
from tfr_cli.storage.streams import as_file, open_seekable

ARROW_SCHEMA = "ARROW:schema"  # In `metadata`: the columns' exact types.
# Arrow does not tell. In Thrift, the first page's type and two sizes are followed by a fourth int.
_PAGE_WITH_CRC = rb"PAR1(\x15[\x80-\xff]*[\0-\x7f]){3}\x15"
_MOST_ROWS = 4096
_PROBED_ROWS = 8
_FAULTS = (pa.ArrowException, OSError, ValueError)  # Arrow reports a bad page as an OSError.


class ParquetReader(Reader):
    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        file = _seekable(source)
        weakref.finalize(self, file.close)
        try:
            self._file = pq.ParquetFile(
                file,
                buffer_size=1 << 16,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",  # Spark's precision; nanoseconds end in 2262.
                page_checksum_verification=True,
            )
            self._arrow_schema = self._checked_schema()
        except _FAULTS as error:
            raise _bad_footer(error, file) from None
        file.seek(0)
        self.checksummed = re.match(_PAGE_WITH_CRC, file.read(32)) is not None
        self._only = _projection(self._arrow_schema, options.schema)
        if self._only:
            self._arrow_schema = pa.schema(map(self._arrow_schema.field, self._only))
        self.schema = table_from_arrow(self._arrow_schema)
        self.metadata = {ARROW_SCHEMA: self._arrow_schema.serialize().to_pybytes()}
        footer = self._file.metadata
        filled = footer.num_row_groups and footer.num_columns
        self.codec = footer.row_group(0).column(0).compression.lower() if filled else None

    def _checked_schema(self) -> Arrow:
        limits, leaves = self.options.limits, list(self._file.schema)
        if len(leaves) > limits.features:
            raise limits.exceeded("features", f"a schema of {len(leaves):,} columns")
        schema = self._file.schema_arrow
        if _depth(pa.struct(schema), limits.depth) > limits.depth:
            raise limits.exceeded("depth", "the nesting of the schema")
        if any(leaf.physical_type == "INT96" for leaf in leaves):
            instants = (leaf.physical_type == "INT96" for leaf in leaves)
            schema = pa.schema([_in_utc(field, instants) for field in schema], schema.metadata)
        return schema

    def batches(self, span: Span) -> Iterator[Item]:
        path = self.source.input.path
        for index in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(index)
            end = self.next_record + group.num_rows
            try:
                for columns in self._read(index, self._rows_per_batch(index, group)):
                    places = Places(path, self.next_record)
                    self.next_record += columns.num_rows
                    yield ArrowBatch(columns, places, self.schema, self.options.limits)
                if self.next_record != end:
                    raise ValueError(f"it does not hold the {group.num_rows:,} rows it declares")
            except _FAULTS as error:
                yield Problem(
                    "decode",
                    f"row group {index} is damaged: {_first_line(error)}",
                    "Write or copy the file again, or keep the other groups with --skip-corrupt.",
                    Place(path, self.next_record),
                )
                self.next_record = end

    def _read(self, group: int, rows: int) -> Iterator[Arrow]:
        for columns in self._file.iter_batches(rows, [group], self._only, use_threads=False):
            columns.validate(full=True)
            same = columns.schema == self._arrow_schema
            yield columns if same else columns.cast(self._arrow_schema)

    def _rows_per_batch(self, index: int, group: Arrow) -> int:
        stored = group.total_byte_size // max(group.num_rows, 1)
        if stored > self.options.limits.record:
            raise self.options.limits.exceeded("record", f"a row of about {stored:,} bytes")
        # A dictionary stores a large value once, so the stored size alone can mislead.
        probe = next(self._read(index, _PROBED_ROWS), None) if stored < BATCH_BYTES // 16 else None
        size = max(stored, probe.nbytes // probe.num_rows if probe else 0, 1)
        return int(min(max(BATCH_BYTES // size, 1), _MOST_ROWS))


def _projection(stored: Arrow, wanted: Schema | None) -> list[str] | None:
    """The columns to read, if not all: as in Avro, a reader's schema may leave some out."""
    named = columns_of(wanted or "null")
    names = [name for name in stored.names if name in named]
    # Arrow takes a dot in a name for a step into a struct.
    plain = len(set(stored.names)) == len(stored) and not any("." in n for n in stored.names)
    return names if plain and 0 < len(names) < len(stored) else None


def _seekable(source: Source) -> BinaryIO:
    """The index is at the end, so a pipe or a compressed file is first copied to disk."""
    if source.size is not None:
        return open_seekable(source.input)
    import shutil
    import tempfile

    try:
        copy = tempfile.TemporaryFile(prefix="tfr-")  # noqa: SIM115 (the reader closes it)
        shutil.copyfileobj(as_file(source.stream), copy)
        copy.flush()
    except OSError as error:
        raise failure(error, "keep a temporary copy of", source.input.path) from error
    return copy


def _depth(type_: Arrow, most: int) -> int:
    depth, level = 0, [type_]
    while depth <= most and (
        level := [t.field(i).type for t in level for i in range(t.num_fields)]
    ):
        depth += 1
    return depth


def _in_utc(field: Arrow, instants: Iterator[bool]) -> Arrow:
    """INT96 holds instants, though it names no zone. `instants` has a flag for each leaf."""
    type_ = field.type
    if pa.types.is_struct(type_):
        return field.with_type(pa.struct([_in_utc(child, instants) for child in type_]))
    if pa.types.is_map(type_):
        key = _in_utc(type_.key_field, instants)
        return field.with_type(pa.map_(key, _in_utc(type_.item_field, instants)))
    if type_.num_fields:
        items = _in_utc(type_.value_field, instants)
        return field if items == type_.value_field else field.with_type(pa.list_(items))
    return field.with_type(pa.timestamp("us", "UTC")) if next(instants, False) else field


def _first_line(error: Exception) -> str:
    line = str(error).partition("\n")[0].rstrip(". ")[:200]
    return line[:1].lower() + line[1:]


def _bad_footer(error: Exception, file: BinaryIO) -> DataError:
    file.seek(0)
    if file.read(4) not in (b"PAR1", b""):
        hint = "Check the file's name, or say what it is with --from."
        return DataError("it does not begin as a Parquet file does", hint, code="unknown-format")
    file.seek(max(file.seek(0, 2) - 4, 0))
    if file.read(4) != b"PAR1" or file.tell() < 12:
        hint = "Its writer was never closed, or the copy was cut short. Write or copy it again."
        return DataError("the Parquet file ends without its footer", hint, code="truncated")
    message = f"the Parquet footer is damaged: {_first_line(error)}"
    return DataError(message, "Write or copy the file again.")
