"""Columns of bytes that are still to be decoded."""

from __future__ import annotations

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.columns.column import Column, ColumnType


@fast_path
def frames_to_column(frames: Buffer, type_: ColumnType) -> Column | None:
    """The payloads of verified TFRecord frames."""
    return None


@fast_path
def column_to_frames(payloads: Column) -> bytes | None:
    """A TFRecord frame for each."""
    return None


@fast_path
def cut_payloads(payloads: Column, size: int) -> tuple[Column, Column] | None:
    """The first `size` bytes of each, and the rest. None if one is shorter."""
    return None


@fast_path
def lines_to_column(text: Buffer, bounds: Buffer, type_: ColumnType) -> Column | None:
    """Lines that have these bounds, as uint64, without their line feeds."""
    return None
