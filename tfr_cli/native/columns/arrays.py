"""Arrays of numbers that are stored as their little-endian memory."""

from __future__ import annotations

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.columns.column import Column


@fast_path
def array_offsets(
    payloads: Column, width: int, shape: tuple[int, ...], most_unstored: int
) -> list[bytes] | None:
    """The offsets of the lists at each depth, for numbers of `width` bytes. One size may be -1.

    None if a payload does not have the shape, or if the payloads stand for more than
    `most_unstored` lists and numbers beyond four for each byte.
    """
    return None


@fast_path
def array_numbers(data: Buffer, dtype: str) -> Buffer | None:
    """The `values` of a column of the `number_type`. Often that is `data` itself."""
    return None
