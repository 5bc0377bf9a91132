"""Choosing and widening the values of columns. None means more than 2 GiB in a buffer."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from tfr_cli.native import fast_path
from tfr_cli.native.columns.column import Column, ColumnType


def take(column: Column, rows: Sequence[int]) -> Column:
    """These rows, in this order. A row may come twice."""
    if rows == range(column.length):
        return column
    if isinstance(rows, range) and rows.step == 1 and rows:
        taken = slice_column(column, rows.start, rows.stop)
    else:
        taken = take_column(column, array("Q", rows))
    if taken is None:
        raise MemoryError
    return taken


@fast_path
def slice_column(column: Column, start: int, stop: int) -> Column | None:
    return None


@fast_path
def take_column(column: Column, rows: array[int]) -> Column | None:
    return None


@fast_path
def null_column(type_: ColumnType, length: int) -> Column | None:
    return None


@fast_path
def widen_column(column: Column, type_: ColumnType) -> Column | None:
    """Ints as longs or doubles, float32 as the double of its shortest spelling, or bytes as text.

    Also wide integers as longs or with other digits, and timestamps' milliseconds as microseconds.
    None for any other pair of types, and if a value would change.
    """
    return None


@fast_path
def join_branches(column: Column, type_: ColumnType) -> Column | None:
    """One column from a union whose branches have all been given this type of scalar."""
    return None


@fast_path
def column_values(
    column: Column, exact: bool, convert: Callable[[ColumnType, Any], Any]
) -> list[Any]:
    """The values as Python objects. `convert` is given those of the logical types, as stored.

    For a union it is given the number of the branch, and the value.
    """
    return []
