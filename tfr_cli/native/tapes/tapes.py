"""Tapes: rows as tagged bytes, which only this process reads back. `tape.h` has their layout.

A tape keeps all that a row says: the order of its keys, a missing field beside a null, and 1
beside 1.0. So it can be made before the records' type is known, and become columns afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from tfr_cli.native import Buffer, fast_path

if TYPE_CHECKING:
    from tfr_cli.native.columns.column import Column, ColumnType
    from tfr_cli.native.text.json_lines import Tally

MOMENT_KINDS = ("date", "local-timestamp-micros", "timestamp-micros")
Loaders = Sequence[Callable[[int], Any]]  # For each of those, what makes a value of its number.


class Way(IntEnum):
    """How a value gets onto a tape, if its class is not one of JSON's, `bytes` or `tuple`."""

    NONE = 0
    NUMPY = 1  # By its memory if that holds numbers, and else by `tolist`.
    MOMENT = 2


@fast_path
def to_tape(
    value: Any,
    ways: Mapping[type, int],
    moment: Callable[[Any], tuple[int, int] | None],
    depth: int,
    weight: int,
) -> bytes | None:
    """The tape of what `as_row` makes of `value`. None for one that is unusual, or near a limit.

    `moment` gives a place in MOMENT_KINDS and a number. `depth` and `weight` bound the levels
    and the count of values.
    """
    return None


@fast_path
def tapes_to_rows(tapes: Buffer, loaders: Loaders) -> list[Any] | None:
    """This and the functions below take tapes back to back, and give up at any other bytes."""
    return None


@fast_path
def tapes_to_json(tapes: Buffer, quote_ints: bool) -> tuple[bytes, bytes] | None:
    """A line for each, and the lines' bounds as uint64."""
    return None


@fast_path
def tally_tapes(tapes: Buffer, loaders: Loaders) -> Tally | None:
    return None


@fast_path
def tapes_to_columns(
    tapes: Buffer, type_: ColumnType, as_is: bool, has_defaults: bool, ignore_others: bool
) -> Column | None:
    """`Latitude` in text/typed.h explains the flags."""
    return None
