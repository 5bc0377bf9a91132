"""Row groups of a wide table whose cells are nearly all null.

The footer has an entry for each column of each group, and the writer holds them all. So such a
table needs few groups of many rows, which fit in memory only without their nulls.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

import pyarrow as pa

from tfr_cli.errors import Problem
from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.groups import weigher
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.batch import Batch
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import columns_of, fields_of, record_of
from tfr_cli.native.arrow.capsules import exported

FEWEST_COLUMNS = 1000
GROUP_BYTES = 64 << 20
_MOST_PRESENT = 0.05  # Of the first row's cells.
# About the memory of a cell while it is held, of the chunks that it becomes, and of a plain null.
_HELD_BYTES, _CHUNK_BYTES, _NULL_BYTES = 150, 500, 8


class _Cell(NamedTuple):
    row: int
    column: int
    values: Arrow  # Shared with the other cells of its batch and type.
    at: int
    size: int


def is_sparse(batch: Arrow) -> bool:
    """Judged by the first row alone, so that it does not depend on how batches were cut."""
    if batch.num_columns < FEWEST_COLUMNS or not all(map(_is_flat, batch.schema.types)):
        return False
    present = sum(not column.null_count for column in batch.slice(0, 1).columns)
    return bool(present <= _MOST_PRESENT * batch.num_columns)


def _is_flat(type_: Arrow) -> bool:
    item = type_.value_type if pa.types.is_list(type_) else type_
    is_wrapped = pa.types.is_dictionary(item) or isinstance(item, pa.BaseExtensionType)
    return not (pa.types.is_nested(item) or is_wrapped)


class SparseExamples:
    """Makes only the columns that a batch of Examples has values for. The rest share nulls."""

    def __init__(self, schema: Schema, arrow_schema: Arrow) -> None:
        self._types, self._arrow_schema = columns_of(schema), arrow_schema
        self._numbers = {name: number for number, name in enumerate(self._types)}
        kinds: dict[Arrow, int] = {}
        self._kind_of_column = [kinds.setdefault(type_, len(kinds)) for type_ in arrow_schema.types]
        self._kinds = list(kinds)

    @classmethod
    def of(cls, schema: Schema, arrow_schema: Arrow, plain: list[Arrow]) -> Self | None:
        """None unless the table is wide, has plain types, and is null where a feature is absent."""
        if len(plain) < FEWEST_COLUMNS or list(arrow_schema) != plain:
            return None
        if any(field.default is not None for field in fields_of(schema)):
            return None
        return cls(schema, arrow_schema) if all(map(_is_flat, arrow_schema.types)) else None

    @cached_property
    def _required(self) -> set[str]:
        return {field.name for field in self._arrow_schema if not field.nullable}

    def columns(self, batch: Batch) -> Arrow | None:
        """None if the batch is not sparse, or has anything unusual."""
        if not batch.examples() or batch.size > batch.count * len(self._types):
            return None
        names = set(self._required)
        for item in batch.decode(exact=True):
            if isinstance(item, Problem) or not all(isinstance(row, dict) for row in item.rows):
                return None
            names.update(*item.rows)
        if not names or not names <= self._types.keys():
            return None
        narrow = batch.columns(record_of({name: self._types[name] for name in names}))
        if not (narrow and (table := exported(narrow.table))):
            return None
        nulls = [pa.nulls(batch.count, type_) for type_ in self._kinds]
        arrays = [nulls[kind] for kind in self._kind_of_column]
        for name, array in zip(
            narrow.table.type.names, pa.record_batch(table).columns, strict=True
        ):
            arrays[self._numbers[name]] = array
        return pa.RecordBatch.from_arrays(arrays, schema=self._arrow_schema)


class SparseGroups:
    """Gathers the cells that are not null, and gives tables whose runs of nulls share memory."""

    def __init__(self, schema: Arrow) -> None:
        self._schema = schema
        self._by_type: dict[Arrow, list[int]] = defaultdict(list)
        for column, type_ in enumerate(schema.types):
            self._by_type[type_].append(column)
        self._start_group()

    def _start_group(self) -> None:
        self._held: list[list[tuple[int, Arrow, int]]] = [[] for _ in self._schema.names]
        self.rows = self._cells = self._bytes = 0

    def add(self, batch: Arrow) -> Iterator[Arrow]:
        """The groups that these rows complete."""
        ordered = sorted(self._cells_of(batch), key=lambda cell: cell.row)
        by_row = {row: list(cells) for row, cells in groupby(ordered, lambda cell: cell.row)}
        for row in range(batch.num_rows):
            for cell in by_row.get(row, ()):
                self._held[cell.column].append((self.rows, cell.values, cell.at))
                self._cells += 1
                self._bytes += cell.size + _HELD_BYTES
            self.rows += 1
            self._bytes += 2 * _NULL_BYTES  # The shared nulls, and the levels of one column.
            plain = self.rows * len(self._held) * _NULL_BYTES
            if self._bytes + min(plain, self._cells * _CHUNK_BYTES) >= GROUP_BYTES:
                yield self.take_group()

    def _cells_of(self, batch: Arrow) -> Iterator[_Cell]:
        arrays, count = batch.columns, batch.num_rows
        for columns in self._by_type.values():
            if not (used := [column for column in columns if arrays[column].null_count < count]):
                continue
            joined = pa.concat_arrays([arrays[column] for column in used])
            present = compute("indices_nonzero", joined.is_valid())
            values = joined.take(present)
            weigh = weigher(values)
            for at, index in enumerate(present.to_pylist()):
                yield _Cell(index % count, used[index // count], values, at, weigh(at, at + 1))

    def take_group(self) -> Arrow:
        """All the rows that are held."""
        nulls = {type_: pa.nulls(self.rows, type_) for type_ in self._by_type}
        pairs = zip(self._held, self._schema.types, strict=True)
        columns = [_column(cells, nulls[type_]) for cells, type_ in pairs]
        self._start_group()
        return pa.Table.from_arrays(columns, schema=self._schema)


def _column(cells: list[tuple[int, Arrow, int]], nulls: Arrow) -> Arrow:
    chunks, done = [], 0
    for row, values, at in cells:
        if row > done:
            chunks.append(nulls.slice(0, row - done))
        chunks.append(values.slice(at, 1))
        done = row + 1
    if done < len(nulls):
        chunks.append(nulls.slice(0, len(nulls) - done))
    if len(cells) * _CHUNK_BYTES > len(nulls) * _NULL_BYTES:
        return pa.concat_arrays(chunks)
    return pa.chunked_array(chunks)
