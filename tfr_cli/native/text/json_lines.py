"""Reading JSON lines.

A plain line is strict JSON in UTF-8 with no repeated key, no integer past int64, no `-0`, and no
number that a double changes. Every parser gives it the same value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfr_cli.native import Buffer, fast_path

if TYPE_CHECKING:
    from tfr_cli.native.columns.column import Column, ColumnType

# What was seen at one position: samples that stand for its values, in order of appearance and with
# nothing inside them; how many values; how many objects; a bit each for lists of none, one and
# more; and the tallies of its fields, and of its lists' items.
Tally = tuple[list[Any], int, int, int, dict[str, "Tally"], "Tally | None"]


@fast_path
def check_json_lines(
    block: Buffer, offset: int, depth: int
) -> tuple[Buffer, bytes, bytes, int, Tally] | None:
    """For a block at `offset` in its file, if it ends a line and all its lines are plain or blank.

    Gives the records, stripped and with a line feed each; as uint64, their bounds there and their
    lines' offsets in the file; the number of lines; and the records' tally.
    """
    return None


@fast_path
def json_lines_to_columns(
    data: Buffer,
    type_: ColumnType,
    as_is: bool,
    has_defaults: bool,
    ignore_others: bool,
    depth: int,
) -> Column | None:
    """For records that a reader has accepted. `Latitude` in typed.h explains the flags."""
    return None
