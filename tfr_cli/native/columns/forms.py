"""The loops behind `model/forms.py`. Row numbers are uint64."""

from __future__ import annotations

from array import array

from tfr_cli.native import fast_path
from tfr_cli.native.columns.column import Column


@fast_path
def without_nulls(column: Column) -> Column | None:
    return None


@fast_path
def with_nulls(values: Column, like: Column) -> Column | None:
    """`values`, one for each that `like` has, with nulls between them where it has those."""
    return None


@fast_path
def is_text(column: Column) -> bool | None:
    """Whether each value of a column of bytes is UTF-8."""
    return None


@fast_path
def telling_rows(scalars: Column) -> bytes | None:
    """A few rows that show `Shape.add` as much as all the values would.

    They are the first value, the least and the greatest whole number or decimal, and a text that
    names no float.
    """
    return None


@fast_path
def rows_by_value(column: Column) -> dict[bytes, bytes] | None:
    """The rows of each distinct text or bytes, in order of appearance."""
    return None


@fast_path
def rows_of_items(lists: Column) -> bytes | None:
    """For each item, the row of its list."""
    return None


@fast_path
def cuts_by_size(column: Column, rows: array[int], most_bytes: int) -> bytes | None:
    """Where to cut `rows` so that each part, once taken, ends soon after `most_bytes`.

    The cuts begin with 0, and end with the number of rows.
    """
    return None
