"""Works an expression out for all the records of a table at once.

A step is `(op, args, value)`. `expressions/columns.py` makes them, and settles every type first:
the two sides of an operator are both int64, both double or both bytes.

    one truth for each record   both, either, opposite; one, of int64 values; ask
    a list of values for each   feature, literal, length, is missing (`value` is the column's
                                number, or the literal's values); index; real, from int64;
                                spelled, from float32; none (`value` is any literal of its type);
                                at least and at most, for clip; map, whose keys are in order;
                                matches (`value` is `LinearSearch.truths`);
                                and the language's operators and functions
"""

from __future__ import annotations

from array import array
from typing import Any, NamedTuple

from tfr_cli.native import Buffer, compiled, fast_path
from tfr_cli.native.columns.column import Column, ColumnType

ASK = 3  # Beside false, true and unknown: the rows must judge this record.


class Instruction(NamedTuple):
    op: str
    args: tuple[Instruction, ...] = ()
    value: Any = None


@compiled
def rows_with(truths: Buffer, wanted: bytes, start: int, stop: int, /) -> bytes:
    """The rows in a range whose truth is among `wanted`, as uint64."""
    return array("Q", (row for row in range(start, stop) if truths[row] in wanted)).tobytes()


@fast_path
def judge_columns(
    conditions: tuple[Instruction, ...], columns: tuple[Column, ...], count: int
) -> list[bytes] | None:
    """For each condition, a byte for each record. A column has scalars, or lists of them."""
    return None


@fast_path
def compute_column(
    step: Instruction,
    columns: tuple[Column, ...],
    count: int,
    type_: ColumnType,
    lists: tuple[int, ...],
    is_feature: bool,
) -> Column | None:
    """The values of `step` as a column. None if the rows must be asked about any record.

    One unknown value is a null list, unless one of the columns in `lists` has one item there.
    With `is_feature`, any list of only unknown values is.
    """
    return None


@fast_path
def kept_items(lists: tuple[Column, ...], truths: Column) -> list[Column] | None:
    """Each with the items whose truth is true. None if lengths differ. One truth serves for all."""
    return None
