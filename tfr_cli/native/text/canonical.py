"""Columns as the JSON of `model.row_form`, in which equal content has equal bytes."""

from __future__ import annotations

from tfr_cli.native import fast_path
from tfr_cli.native.columns.column import Column


@fast_path
def canonical_lines(column: Column, as_keys: bool) -> bytes | None:
    """A line for each value. `as_keys` makes a list of one its item, and an empty list null."""
    return None
