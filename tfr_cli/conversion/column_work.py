"""What the stages share while they change one batch as columns."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tfr_cli.model.scalars import Changes

_Result = TypeVar("_Result")


class UseRows(Exception):
    """Columns cannot give just what the rows would, so the rows must take this batch."""


def or_use_rows(result: _Result | None) -> _Result:
    if result is None:
        raise UseRows
    return result


class Likeness(IntEnum):
    """How closely columns match the rows that they stand for. A writer needs one of these."""

    TYPED = 0  # Once both have the same type. A row may have 1 where the column has 1.0.
    SPELLED = 1  # Each value is spelled alike, but a row may lack a field that is null.
    EXACT = 2


class ColumnWork:
    def __init__(self, changes: Changes, likeness: Likeness, are_examples: bool) -> None:
        self.changes, self.likeness, self.are_examples = changes, likeness, are_examples

    def at_most(self, likeness: Likeness) -> None:
        self.likeness = min(self.likeness, likeness)
