"""Reading CSV.

A plain row is UTF-8, has one cell for each column and sound quotes, is neither blank nor the
header again, and does not look as if it had swallowed other rows. In a table of one column, an
empty line before another row is plain too.
"""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.native import Buffer, fast_path

if TYPE_CHECKING:
    from tfr_cli.native.columns.column import Column, ColumnType
    from tfr_cli.native.text.json_lines import Tally

Sample = tuple[str, int, int]  # A cell, how often it comes, and its first row.
POINT, COMMA, POINT_OR_COMMA = range(3)  # The decimal signs that a column may have.


class Signs(NamedTuple):
    delimiter: int  # A character's code, as are the next two, which are -1 if there is none.
    quote: int
    escape: int
    spaced: bool
    nulls: tuple[bytes, ...]


@fast_path
def find_csv_rows(
    block: Buffer,
    signs: Signs,
    width: int,
    header: tuple[bytes, ...],
    trusts_quotes: bool,
    offset: int,
    line: int,
) -> tuple[bytes, bytes, bytes, int] | None:
    """The plain rows that a block starts with. It lies at `offset` in its file, after `line` lines.

    Gives as uint64 their bounds, which take in any empty lines after them, their offsets in the
    file and their first lines; and then the number of the last line that they cover.
    """
    return None


@fast_path
def sample_csv_cells(
    data: Buffer, signs: Signs, is_text: bytes, fractions: array[int], depth: int
) -> list[tuple[int, list[Sample], Tally | None] | None] | None:
    """For each column: how many cells are not empty, its distinct cells, and a tally of its lists.

    Of numbers, lists and blobs that look alike, only the first is given. Of a column whose byte in
    `is_text` is set, only cells that may be blobs or Hive's null. None for a column with a cell
    that may be a list, and is not plain.

    So is the first number with each form of fraction, unless the column's uint64 in `fractions`
    has its bit: twice its count of digits, plus one if it ends in 0.
    """
    return None


@fast_path
def csv_to_columns(
    data: Buffer,
    signs: Signs,
    decimal_signs: bytes,
    type_: ColumnType,
    as_is: bool,
    has_defaults: bool,
    depth: int,
) -> Column | None:
    """`type_` has a field for each cell, and `decimal_signs` a byte. See `Latitude` in typed.h."""
    return None
