"""Reading Parquet a few pages at a time, however large its row groups are.

pyarrow aborts the process when it is asked for the metadata of a column chunk that is damaged in
some ways. Reading the chunk raises an error instead, so a row of it is read first, or
`ChunkMetadata` is asked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from tfr_cli.errors import DataError, Place
from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.expansion import VALUE_BYTES, bounded_ranges
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.arrow.table_reader import FAULTS, MOST_ROWS, TableReader, first_line
from tfr_cli.formats.base import OpenInput, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item
from tfr_cli.formats.parquet.geometry import with_geometry_marks
from tfr_cli.formats.parquet.int96 import Int96Columns
from tfr_cli.formats.parquet.leaves import leaves_of
from tfr_cli.formats.parquet.long_lists import ChunkMetadata, longest_run, unstored_values
from tfr_cli.formats.parquet.pages import longest_text
from tfr_cli.formats.spark_calendar import with_calendar_refusal

# Arrow does not tell. In Thrift, the first page's type and two sizes are followed by a fourth int.
_PAGE_WITH_CRC = rb"PAR1(\x15[\x80-\xff]*[\0-\x7f]){3}\x15"
_FEW_ROWS = 8
_USUAL_GAIN = 100  # Ordinary text is not so many times smaller for its dictionary.
_MOST_DECODED = 16 * BATCH_BYTES  # A batch's size if every value were its column's longest.


class ParquetReader(TableReader):
    def __init__(self, source: OpenInput, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._stored = file = self.seekable()
        try:
            self._file = _open(file, page_checksum_verification=True)
            self._leaves, footer = leaves_of(self._file), self._file.metadata
            self.check_limits(self._file.schema_arrow)
            in_nanoseconds = partial(_open, file, "ns", metadata=footer)
            self._int96 = Int96Columns(self._file, self._leaves, in_nanoseconds)
            if self._int96.unit == "ns":
                self._file = _open(file, "ns", metadata=footer, page_checksum_verification=True)
            stored = self._int96.as_instants(self._file.schema_arrow)
            self.declare(with_geometry_marks(stored, self._leaves))
        except FAULTS as error:
            raise _bad_footer(error, file) from None
        file.seek(0)
        self.checksummed = re.match(_PAGE_WITH_CRC, file.read(32)) is not None
        self.parts = self._file.num_row_groups

    def rows_in_parts(self) -> list[int]:
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        return [group.num_rows for group in groups]

    @cached_property
    def codec(self) -> str | None:  # type: ignore[override]
        try:
            return str(self._chunks.of(0, [0])[0].compression.lower())
        except (*FAULTS, IndexError):
            return None

    def batches(self, span: Span) -> Iterator[Item]:
        entries = self._file.metadata.metadata or {}
        metadata = {key.decode(errors="replace"): value for key, value in entries.items()}
        has_int96 = bool(self._int96.names)
        items = super().batches(span)
        return with_calendar_refusal(items, metadata, lambda: self.schema, has_int96)

    def pass_over(self, span: Span) -> Span:
        rows = sum(self._file.metadata.row_group(index).num_rows for index in self.parts_in(span))
        return Span(self.position, first=span.first + rows)

    def read_part(self, index: int) -> Iterator[Item]:
        group = self._file.metadata.row_group(index)
        end = self.next_record + group.num_rows
        with suppress(*FAULTS):  # Damage is met again.
            self._check_lists(index, group.num_rows)
        yield from self._int96.losses(index, self.only, Place(self.source.input.path))
        try:
            for columns in self._read(self._file, index, self._rows_per_batch(index, group)):
                yield from self.numbered(columns)
            if self.next_record != end:
                raise ValueError(f"it does not hold the {group.num_rows:,} rows it declares")
        except FAULTS as error:
            yield self.damage(f"row group {index}", error, "other groups")
            self.next_record = end

    @cached_property
    def _chunks(self) -> ChunkMetadata:
        return ChunkMetadata(self._file.metadata, self._stored.seek(0, 2))

    @cached_property
    def _list_leaves(self) -> list[int]:
        leaves = enumerate(self._leaves)
        return [at for at, leaf in leaves if leaf.max_repetition_level and self._is_read(leaf)]

    def _check_lists(self, index: int, rows: int) -> None:
        """Arrow reads no less than a whole row, whose lists may repeat a value without end."""
        if not self._list_leaves:
            return
        limits, chunks = self.options.limits, self._chunks.of(index, self._list_leaves)
        values = sum(unstored_values(chunk, rows) for chunk in chunks)
        for at, chunk in zip(self._list_leaves, chunks, strict=False):
            if values <= limits.expansion:  # One long list may hide among many short ones.
                deepest = self._leaves[at].max_repetition_level
                values = max(values, longest_run(self._stored, chunk, deepest, limits.expansion))
        if values > limits.expansion:
            what = f"a row that repeats about {values:,} values in row group {index}"
            raise limits.exceeded("expansion", what, Place(self.source.input.path))

    def _check_dictionaries(self, index: int, rows: int) -> None:
        """Measures the rows while their texts are still numbers in a dictionary."""
        limits, place = self.options.limits, self.next_place
        with suppress(*FAULTS):  # Some encodings have no dictionary. Damage is met again.
            for columns in self._read(self._with_dictionaries, index, rows):
                list(bounded_ranges(columns, rows, limits, place))
                place = place.shifted(columns.num_rows)

    def _is_read(self, leaf: Arrow) -> bool:
        return not self.only or leaf.path.split(".")[0] in self.only

    def _read(self, file: Arrow, group: int, rows: int) -> Iterator[Arrow]:
        batches: Iterator[Arrow] = file.iter_batches(rows, [group], self.only, use_threads=False)
        return batches

    def _rows_per_batch(self, index: int, group: Arrow) -> int:
        stored = group.total_byte_size // max(group.num_rows, 1)
        if stored > self.options.limits.record:
            raise self.options.limits.exceeded("record", f"a row of about {stored:,} bytes")
        rows = min(BATCH_BYTES // max(stored, 1), MOST_ROWS, group.num_rows)
        has_texts = any(self._leaves[at].physical_type == "BYTE_ARRAY" for at in self._list_leaves)
        if rows > _FEW_ROWS or has_texts:
            largest = self._largest_row(index, group, max(rows, 1))
            # Nothing says how evenly the rows share their group's size.
            most = largest * group.num_rows - _USUAL_GAIN * group.total_byte_size
            if has_texts and most > VALUE_BYTES * self.options.limits.expansion:
                self._check_dictionaries(index, max(rows, 1))
            rows = min(rows, _MOST_DECODED // largest)
        return int(max(rows, 1))

    def _largest_row(self, index: int, group: Arrow, rows: int) -> int:
        """A dictionary stores a long value once, and a run stores many in a few bytes. So the
        stored size can mislead, and so can the first rows, which may be null."""
        read = [at for at, leaf in enumerate(self._leaves) if self._is_read(leaf)]
        longest = self._longest_by_pages(index, read) or self._longest_by_reading(index, read, rows)
        sizes = (
            group.column(leaf).num_values * (8 + size)
            for leaf, size in zip(read, longest, strict=False)
        )
        return int(max(sum(sizes) // group.num_rows, 1)) if longest else 1

    def _longest_by_pages(self, index: int, leaves: list[int]) -> list[int] | None:
        """The bytes that a value can take, for each leaf. This way decodes no page of data."""
        with suppress(*FAULTS):  # Damage is met again.
            longest = []
            for at, chunk in zip(leaves, self._chunks.of(index, leaves), strict=True):
                is_text = self._leaves[at].physical_type == "BYTE_ARRAY"
                size = longest_text(self._stored, chunk) if is_text else self._leaves[at].length
                if size is None:
                    return None
                longest.append(size + 1 if is_text else max(size, 8))
            return longest
        return None

    def _longest_by_reading(self, index: int, leaves: list[int], rows: int) -> list[int]:
        try:
            first = next(self._read(self._with_dictionaries, index, 1), None)
        except FAULTS:  # Some encodings cannot be read so. Damage is met again.
            first = next(self._read(self._file, index, 1), None)
        if first is None:
            return []
        longest = (size for column in first.columns for size in _longest_values(column))
        return [
            known or self._longest_later(index, leaf, rows)
            for leaf, known in zip(leaves, longest, strict=False)
        ]

    def _longest_later(self, index: int, leaf: int, rows: int) -> int:
        """A dictionary comes only with a value, and the first row's list may have none."""
        reader = self._with_dictionaries.reader
        with suppress(*FAULTS):
            for batch in reader.iter_batches(rows, [index], [leaf], use_threads=False):
                if longest := max(_longest_values(batch.column(0))):
                    return longest
        return 0

    @cached_property
    def _with_dictionaries(self) -> Arrow:
        text = [i for i, leaf in enumerate(self._leaves) if leaf.physical_type == "BYTE_ARRAY"]
        return _open(self._stored, metadata=self._file.metadata, read_dictionary=text)


def _longest_values(array: Arrow) -> Iterator[int]:
    """The bytes that a value can take, for each leaf. Zero where it is not yet known."""
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType):
        yield from _longest_values(array.storage)
    elif pa.types.is_struct(type_):
        for i in range(type_.num_fields):
            yield from _longest_values(array.field(i))
    elif type_.num_fields:
        yield from _longest_values(array.values)
    elif pa.types.is_dictionary(type_):
        yield (
            compute("max", compute("binary_length", array.dictionary)).as_py() + 1
            if len(array.dictionary)
            else 0
        )
    else:
        yield max(array.nbytes // max(len(array), 1), 1)


def _open(file: BinaryIO, int96_unit: str = "us", **options: object) -> Arrow:
    return pq.ParquetFile(
        file,
        buffer_size=1 << 16,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        **options,
    )


def _bad_footer(error: Exception, file: BinaryIO) -> DataError:
    file.seek(0)
    if file.read(4) not in (b"PAR1", b""):
        hint = "Check the file's name, or say what it is with --from."
        return DataError("it does not begin as a Parquet file does", hint, code="unknown-format")
    file.seek(max(file.seek(0, 2) - 4, 0))
    if file.read(4) != b"PAR1" or file.tell() < 12:
        hint = "Its writer was never closed, or the copy was cut short. Write or copy it again."
        return DataError("the Parquet file ends without its footer", hint, code="truncated")
    message = f"the Parquet footer is damaged: {first_line(error)}"
    return DataError(message, "Write or copy the file again.")
