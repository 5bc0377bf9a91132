"""Avro's binary rows to and from columns. None means that only rows can hold the values."""

from __future__ import annotations

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.avro.program import Program
from tfr_cli.native.columns.column import Column, ColumnType


@fast_path
def avro_to_columns(
    program: Program, data: Buffer, count: int, type_: ColumnType, /
) -> Column | None:
    """Sound rows as a table of the program's own type, less any fields that `type_` leaves out."""
    return None


@fast_path
def avro_from_columns(program: Program, table: Column, /) -> tuple[bytearray, bytes] | None:
    """The rows of a table of the program's type, and their boundaries as an `array("Q")`."""
    return None
