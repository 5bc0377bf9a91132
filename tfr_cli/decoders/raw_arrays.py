"""`--decode NAME=float32[-1,3]`: an array of numbers that is stored as its memory."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfr_cli.decoders.arrays import Expansion, count_numbers, number_type, numbers_in, solved
from tfr_cli.decoders.dtypes import Dtype
from tfr_cli.decoders.shapes import nested
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import column_type, or_use_rows
from tfr_cli.model.forms import FEATURE, FEATURE_VALUE, PLAIN, Formed, Lists
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.values import Float32, FloatList
from tfr_cli.native.columns.arrays import array_numbers, array_offsets
from tfr_cli.native.columns.column import Column, ColumnType

_MOST_UNSTORED = 1 << 24  # Lists in one batch, however high the limit on a record is.


class RawArray(NamedTuple):
    dtype: Dtype
    shape: tuple[int, ...]
    limits: Limits

    def type(self) -> Schema:
        schema = number_type(self.dtype)
        for _ in self.shape:
            schema = Array(schema)
        return schema

    def decode(self, data: bytes) -> Any:
        shape = solved(self.shape, count_numbers(data, self.dtype))
        Expansion(self.limits).add_lists(shape)
        numbers = numbers_in(data, self.dtype)
        if number_type(self.dtype) == "float":
            numbers = FloatList(numbers) if shape else [Float32(numbers[0])]
        return nested(numbers, shape)

    def formed(self, payloads: Column) -> Formed:
        """The payloads lie end to end, so their bytes are already those of all the numbers."""
        dtype, data = self.dtype, payloads.values or b""
        most = min(self.limits.expansion, _MOST_UNSTORED)
        levels = or_use_rows(array_offsets(payloads, dtype.width, self.shape, most))
        type_ = or_use_rows(column_type(number_type(dtype)))
        numbers = or_use_rows(array_numbers(data, dtype.name))
        column = Column(type_, len(data) // dtype.width, values=numbers)
        form = FEATURE_VALUE if type_.kind == "float" else PLAIN
        for offsets in reversed(levels):
            lists = Column(ColumnType("array"), len(offsets) // 4 - 1, offsets=offsets)
            column = lists.with_items(column)
            form = FEATURE if form is FEATURE_VALUE else Lists(form)
        return Formed(column, form)
