"""Writing Parquet in row groups that follow from the rows alone."""

from __future__ import annotations

import io
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfr_cli.errors import Problem, UsageError
from tfr_cli.formats.base import FileWriter, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch
from tfr_cli.formats.parquet.arrow_types import (
    Arrow,
    arrow_field,
    field_from_arrow,
    is_list,
    is_vector,
    one_branch,
)
from tfr_cli.formats.parquet.batch import ArrowBatch
from tfr_cli.formats.parquet.reader import ARROW_SCHEMA
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.model.conform import conformer
from tfr_cli.model.moments import stored
from tfr_cli.model.scalars import Changes, Convert, Misfit, to_text
from tfr_cli.model.types import (
    PAYLOAD,
    columns_of,
    holds_payloads,
    is_moment,
    kind_of,
    record_of,
    table_type,
)
from tfr_cli.storage.base import Sink

CODECS = {
    **{name: name for name in ("snappy", "gzip", "zstd", "lz4", "brotli", "none")},
    **{"null": "none", "uncompressed": "none", "deflate": "gzip", "zstandard": "zstd"},
}
_ROW_GROUP_BYTES = 16 << 20


class ParquetWriter(Writer):
    def __init__(self, options: WriteOptions) -> None:
        super().__init__(options)
        self._codec = _checked_codec(options)
        self._schema = one_branch(
            table_type(options.schema or record_of({}), options.decoding.limits)
        )
        self._columns = columns_of(self._schema)
        self._plain = [arrow_field(name, type_) for name, type_ in self._columns.items()]
        serialised = (options.metadata or {}).get(ARROW_SCHEMA)
        source = pa.ipc.read_schema(pa.py_buffer(serialised)) if serialised else pa.schema([])
        own = {field.name: field for field in source}
        fields = [self._as_it_was(field, own.get(field.name)) for field in self._plain]
        mark = {PAYLOAD: "tfrecord"} if holds_payloads(self._schema) else None
        # Spark's and pandas' notes describe the columns, and hold only while those are the same.
        self._arrow_schema = source if fields == list(source) else pa.schema(fields, mark)

    def _as_it_was(self, plain: Arrow, own: Arrow | None) -> Arrow:
        """The input's own field, where the column has kept its type."""
        if own is None or arrow_field(own.name, field_from_arrow(own, "Row")) != plain:
            return plain
        try:
            _restored(pa.array([], plain.type), own.type)
        except pa.ArrowException:
            return plain
        return own

    def encode(self, batch: Batch) -> Iterator[Item]:
        if isinstance(batch, ArrowBatch) and batch.arrow.schema == self._arrow_schema:
            yield batch
            return
        for decoded in batch.decode():
            if isinstance(decoded, Problem):
                yield decoded
                continue
            changes = Changes()
            fit = conformer(self._schema, changes, storage=_storage)
            for item in map_rows(decoded, fit, changes):
                yield from [item] if isinstance(item, Problem) else self._as_columns(item)

    def _as_columns(self, batch: RowBatch) -> Iterator[Item]:
        arrays = []
        try:
            if not self._columns:
                raise Misfit("has no fields, and Parquet needs a column", "Write Avro or JSONL.")
            for plain, field in zip(self._plain, self._arrow_schema, strict=True):
                arrays.append(self._column(batch.rows, plain, field))
        except Misfit as misfit:
            if batch.count == 1:
                yield misfit.problem(batch.places[0])
                return
            for half in (range(batch.count // 2), range(batch.count // 2, batch.count)):
                yield from self._as_columns(batch.take(half))
            return
        columns = pa.RecordBatch.from_arrays(arrays, schema=self._arrow_schema)
        yield ArrowBatch(columns, batch.places, self._schema, self.options.decoding.limits)

    def _column(self, rows: list[dict[str, Any]], plain: Arrow, field: Arrow) -> Arrow:
        name = plain.name
        values = [row[name] for row in rows]
        try:
            return _restored(pa.array(values, plain.type), field.type)
        except (pa.ArrowException, OverflowError, UnicodeError):
            raise Misfit(f"has a value that does not fit {field.type}", name=name) from None

    def open(self, sink: Sink) -> FileWriter:
        return _ParquetFile(sink, self._arrow_schema, self._codec, self.options.level)


def _checked_codec(options: WriteOptions) -> str:
    codec, level = CODECS.get((options.codec or "snappy").lower()), options.level
    if not codec:
        hint = "Choose snappy, zstd, gzip, lz4, brotli or none."
        raise UsageError(f"Parquet has no codec '{options.codec}'", hint)
    if level is not None:
        if codec == "none" or not pa.Codec.supports_compression_level(codec):
            raise UsageError(f"{codec} has no levels", "Leave out --level, or use --codec zstd.")
        least = max(pa.Codec.minimum_compression_level(codec), 0)
        most = pa.Codec.maximum_compression_level(codec)
        if not least <= level <= most:
            raise UsageError(f"{codec} has no level {level}", f"Choose from {least} to {most}.")
    return codec


def _restored(array: Arrow, type_: Arrow) -> Arrow:
    if array.type == type_:
        return array
    if isinstance(type_, pa.BaseExtensionType) and type_.extension_name == "arrow.uuid":
        digits = (text and bytes.fromhex(text.replace("-", "")) for text in array.to_pylist())
        return pa.array(digits, type_.storage_type).cast(type_)
    if is_vector(type_):
        dense = (v if v is None else {"type": 1, "values": v} for v in array.to_pylist())
        return pa.array(dense, type_)
    return array.cast(type_)


def _storage(schema: Any, union: object) -> Convert | None:
    """What makes a fitted value one that Arrow takes."""
    kind = kind_of(schema)
    if is_moment(kind):
        return lambda value: stored(value, kind)
    too_long = kind in ("decimal", "integer") and schema["precision"] > 76
    return to_text if too_long or kind in ("uuid", "big-decimal") else None


def _weight(array: Arrow) -> int:
    """About the bytes of some values. Unlike `nbytes`, it adds up however they are cut."""
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType):
        return _weight(array.storage)
    if pa.types.is_map(type_):
        return _weight(pa.ListArray.from_arrays(array.offsets, array.values))
    if is_list(type_):
        return 4 * len(array) + _weight(array.flatten())
    if pa.types.is_struct(type_):
        return sum(map(_weight, array.flatten()))
    if type_ in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        return int(4 * len(array) + (pc.sum(pc.binary_length(array)).as_py() or 0))
    if type_ in (pa.string_view(), pa.binary_view()):
        return _weight(array.cast(pa.large_binary()))
    return 8 * len(array)


class _SinkFile(io.RawIOBase):
    """Arrow ends a file that is dropped, and that must not reach the sink of a failed job."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self.pieces.append(bytes(data))
        return len(self.pieces[-1])


class _ParquetFile(FileWriter):
    def __init__(self, sink: Sink, schema: Arrow, codec: str, level: int | None) -> None:
        super().__init__(sink)
        self._schema, self._out = schema, _SinkFile()
        self._writer = pq.ParquetWriter(
            self._out, schema, compression=codec, compression_level=level, write_page_checksum=True
        )
        self._held: list[Arrow] = []
        self._room = _ROW_GROUP_BYTES

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, ArrowBatch)
        rest = batch.arrow
        while (weight := sum(map(_weight, rest.columns))) >= self._room:
            rows = _rows_to_fill(rest, self._room)
            self._held.append(rest.slice(0, rows))
            self._end_group()
            rest = rest.slice(rows)
        if rest.num_rows:
            self._held.append(rest)
            self._room -= weight

    def _end_group(self) -> None:
        table = pa.Table.from_batches(self._held, self._schema).combine_chunks()
        self._held, self._room = [], _ROW_GROUP_BYTES
        self._writer.write_table(table, row_group_size=table.num_rows)
        self._drain()

    def _drain(self) -> None:
        pieces, self._out.pieces = self._out.pieces, []
        for piece in pieces:
            self.sink.write(piece)

    def close(self) -> None:
        if self._held:
            self._end_group()
        self._writer.close()
        self._drain()
        self.sink.close()


def _rows_to_fill(columns: Arrow, room: int) -> int:
    def weight(rows: int) -> int:
        return sum(map(_weight, columns.slice(0, rows).columns))

    return bisect_left(range(columns.num_rows), room, key=weight)
