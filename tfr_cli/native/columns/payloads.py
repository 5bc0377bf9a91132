"""Columns of bytes that are still to be decoded."""

from __future__ import annotations

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.columns.column import Column, ColumnType


@fast_path
def frames_to_column(frames: Buffer, type_: ColumnType) -> Column | None:
    """The payloads of verified TFRecord frames."""
    return None
