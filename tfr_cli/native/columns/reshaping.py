"""The loops of the column options. None means that only the rows can tell what happens."""

from __future__ import annotations

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.columns.column import Column, ColumnType


@fast_path
def fill_column(column: Column, value: Column, nans: bool, parent: Buffer | None) -> Column | None:
    """With the one value of `value` for each null, and with `nans` for each NaN.

    `parent` is the validity of the record around the column, whose nulls stay.
    """
    return None


@fast_path
def pack_columns(columns: tuple[Column, ...], type_: ColumnType) -> Column | None:
    """A list for each row, of the values or items of all the columns. None if any is null."""
    return None


@fast_path
def unwrap_column(lists: Column) -> Column | None:
    """Each list's one item, or a null. None if a list has several."""
    return None


@fast_path
def list_lengths(lists: Column) -> tuple[int, int] | None:
    """The least and the greatest length. None if every list is null."""
    return None


@fast_path
def cast_column(column: Column, type_: ColumnType) -> Column | None:
    """Scalars as longs, doubles or bytes, by the rules of --cast."""
    return None


@fast_path
def narrow_column(doubles: Column, type_: ColumnType) -> tuple[Column, int, int, float] | None:
    """As float32, with how many values that changes, and the index and value of the first."""
    return None
