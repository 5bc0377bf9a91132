"""Records as Arrow columns, and their values as rows."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self
from uuid import UUID

import pyarrow as pa

from tfr_cli.errors import Problem, TfrError
from tfr_cli.formats.arrow.arrow_types import (
    Arrow,
    arrow_field,
    from_arrow,
    is_list,
    is_vector,
    is_wide_integer,
)
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.arrow.noted_values import restorer
from tfr_cli.formats.batch import Batch, Places, RowBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import column_type
from tfr_cli.model.conform_columns import conformed
from tfr_cli.model.moments import loader
from tfr_cli.model.scalars import Convert, Misfit, to_text
from tfr_cli.model.schema import Record, Schema
from tfr_cli.model.types import kind_of, storage_of
from tfr_cli.model.unions import wrapped_column, wrapper
from tfr_cli.model.values import Row, jsonable
from tfr_cli.native.arrow.capsules import import_array
from tfr_cli.native.floats import shortest

_DENSE_VALUES = 1 << 20  # How far the sparse vectors of one batch of rows may expand.
_DAMAGE_HINT = "Write the file again from its source."


class ArrowBatch(Batch):
    def __init__(
        self, columns: Arrow, places: Places, schema: Schema | None, limits: Limits
    ) -> None:
        self.arrow, self.places, self.schema, self.limits = columns, places, schema, limits
        self.count, self.size = columns.num_rows, columns.nbytes

    @property
    def _is_wrapped(self) -> bool:
        """Whether the rows are no records, and so are the values of the one column."""
        return self.schema is not None and not isinstance(self.schema, Record)

    def take(self, rows: Sequence[int]) -> Self:
        if isinstance(rows, range) and rows.step == 1:
            taken = self.arrow.slice(rows.start, len(rows))
        else:
            # `pa.array` would import pandas, which takes longer than most jobs.
            buffers = [None, pa.py_buffer(struct.pack(f"{len(rows)}q", *rows))]
            taken = self.arrow.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))
        return type(self)(taken, self.places.take(rows), self.schema, self.limits)

    def columns(self, schema: Schema, ignore_others: bool = False) -> ColumnBatch | None:
        if not self._is_wrapped:
            own = column_type(self.schema) if self.schema else None
        elif self.schema and (column := wrapped_column(schema)) and not ignore_others:
            own = column_type(wrapper(self.schema, column.name))
        else:
            return None
        arrow, wanted = self.arrow, column_type(schema)
        if not own or not wanted:
            return None
        if ignore_others:
            names = set(wanted.names)
            kept = {n: t for n, t in zip(own.names, own.children, strict=True) if n in names}
            arrow = arrow.select(list(kept))
            own = own._replace(names=tuple(kept), children=tuple(kept.values()))
        described, array = arrow.__arrow_c_array__()
        table = import_array(described, array, own)
        table = table and conformed(table, schema, ignore_others)
        return table and ColumnBatch(table, self.places, self.size, schema)

    def check(self) -> Iterator[Problem]:
        return iter(()) if self.own_columns() else super().check()

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        vectors = (column for column in self.arrow if is_vector(column.type))
        dense = sum(compute("sum", column.field("size")).as_py() or 0 for column in vectors)
        if dense <= _DENSE_VALUES or self.count == 1:
            try:
                values = _Values(self.limits, exact)
                rows = values.objects(list(self.arrow.schema), self.arrow.columns, self.count)
                if self._is_wrapped:
                    rows = [value for row in rows for value in row.values()]
                if self.schema and (restore := restorer(self.schema, exact)):
                    rows = list(map(restore, rows))
                problem = None
            except Misfit as misfit:
                problem = misfit.problem(self.places[0])
            except TfrError as error:
                problem = error.problem._replace(place=self.places[0])
            if not problem or self.count == 1:
                yield problem or RowBatch(rows, self.places, self.size + 8 * dense, self.schema)
                return
        for half in (range(self.count // 2), range(self.count // 2, self.count)):
            yield from self.take(half).decode(exact)


def _each(convert: Convert, values: list[Row]) -> list[Row]:
    return [None if value is None else convert(value) for value in values]


class _Values:
    """Converts a column at a time, which is several times as fast as a row at a time."""

    def __init__(self, limits: Limits, exact: bool) -> None:
        self._limits, self._exact = limits, exact

    def objects(self, fields: list[Arrow], arrays: list[Arrow], count: int) -> list[Any]:
        names, columns = [field.name for field in fields], []
        for field, array in zip(fields, arrays, strict=True):
            try:
                columns.append(self._of_field(field, array))
            except Misfit as misfit:
                raise misfit.within(field.name) from None
        rows = zip(*columns, strict=True) if columns else [()] * count
        return [dict(zip(names, row)) for row in rows]  # noqa: B905 (strict is far slower)

    def _of_field(self, field: Arrow, array: Arrow) -> list[Any]:
        values: list[Any] = self.of(array)
        return [n if n is None else int(n) for n in values] if is_wide_integer(field) else values

    def of(self, array: Arrow) -> list[Row]:
        type_ = array.type
        if pa.types.is_dictionary(type_):
            return self.of(array.dictionary_decode())
        if isinstance(type_, pa.BaseExtensionType):
            values = self.of(array.storage)
            is_uuid = type_.extension_name == "arrow.uuid"
            return _each(lambda data: UUID(bytes=data), values) if is_uuid else values
        if pa.types.is_nested(type_):
            return self._with_nulls(array, self._nested(array))
        if pa.types.is_temporal(type_):
            return self._moments(array)
        if type_ in (pa.float16(), pa.float32()):
            wide = array.cast(pa.float32()).to_pylist()
            return list(wide) if self._exact else _each(shortest, wide)
        return list(array.to_pylist())

    def _with_nulls(self, array: Arrow, values: list[Row]) -> list[Row]:
        if not array.null_count:
            return values
        present = array.is_valid().to_pylist()
        return [value if is_set else None for value, is_set in zip(values, present, strict=True)]

    def _nested(self, array: Arrow) -> list[Any]:
        type_ = array.type
        if pa.types.is_map(type_):
            entries = pa.ListArray.from_arrays(array.offsets, array.values)
            return [self._map(pairs) for pairs in self._nested(entries)]
        if is_list(type_):
            items = self._of_field(type_.value_field, array.flatten())
            bounds = accumulate(
                (n or 0 for n in compute("list_value_length", array).to_pylist()), initial=0
            )
            return [items[start:stop] for start, stop in pairwise(bounds)]
        rows = self.objects(list(type_), array.flatten(), len(array))
        return [self._dense(row) for row in rows] if is_vector(type_) else rows

    def _map(self, entries: list[dict[str, Any]]) -> Row:
        pairs = (entry.values() for entry in entries)
        return {_key_text(key): value for key, value in pairs}

    def _dense(self, vector: dict[str, Any]) -> Any:
        if vector["type"] != 0:
            return vector["values"]
        size, indices, values = vector["size"], vector["indices"], vector["values"]
        sound = None not in (size, indices, values) and len(indices) == len(values)
        if not sound or not all(index in range(size) for index in indices):
            raise Misfit("is a sparse vector whose indices do not fit it", _DAMAGE_HINT)
        if size > self._limits.expansion:
            raise self._limits.exceeded("expansion", f"a sparse vector of {size:,} values")
        dense = [0.0] * size
        for index, value in zip(indices, values, strict=True):
            dense[index] = value
        return dense

    def _moments(self, array: Arrow) -> list[Row]:
        schema = from_arrow(array.type)
        if kind_of(schema) in ("long", "string"):
            return self.of(array.cast(arrow_field("", schema).type))
        array = array.cast(arrow_field("", schema).type)
        numbers = array.view(pa.int32() if storage_of(schema) == "int" else pa.int64())
        return _each(loader(kind_of(schema)), numbers.to_pylist())


def _key_text(key: Row) -> str:
    plain = jsonable(key)
    if isinstance(plain, dict | list):
        import json

        return json.dumps(plain, separators=(",", ":"))
    return to_text(plain)
