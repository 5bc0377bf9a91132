"""Columns as JSON, where some hold JSON already, or have nulls that stand for missing fields."""

from __future__ import annotations

from typing import NamedTuple

from tfr_cli.native import fast_path
from tfr_cli.native.columns.column import Column


class Printing(NamedTuple):
    """How a column is written. With no more said, that is as `columns_to_json` writes it."""

    is_json: bool = False  # Each value is its own JSON text.
    omits_null: bool = False  # For a field: where it is null, it is left out.
    inner: tuple[Printing, ...] = ()  # For a list's items, or for each of a record's fields.


@fast_path
def print_json(column: Column, how: Printing, quote_ints: bool) -> tuple[bytes, bytes] | None:
    """A line for each value, and the lines' bounds as uint64."""
    return None
