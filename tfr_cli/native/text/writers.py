"""Columns as text. Each function gives the text, and its records' bounds as uint64."""

from __future__ import annotations

from tfr_cli.native import fast_path
from tfr_cli.native.columns.column import Column


@fast_path
def columns_to_json(table: Column, quote_ints: bool) -> tuple[bytes, bytes] | None:
    """A line for each row, as `json_line` writes it."""
    return None


@fast_path
def columns_to_csv(
    table: Column, delimiter: str, is_literal: bytes
) -> tuple[bytes, bytes, list[tuple[int, int, int]]] | None:
    """A cell for each field. Formulas are escaped, except where `is_literal` has a byte set.

    Also gives, for each column that had any: the first such row, the column, and their number.
    """
    return None
