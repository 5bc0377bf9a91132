"""Python's own values as a batch of tapes: tagged bytes, which `native/tapes/` explains."""

from __future__ import annotations

import pickle
import sys
from array import array
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import Any

from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import LineBatch, PackedBatch, RowBatch, UntypedBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.text_columns import TextTable
from tfr_cli.limits import Limits
from tfr_cli.model.inference import Shape, shape_of
from tfr_cli.model.moments import loader
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import JsonStyle
from tfr_cli.native.tapes.tapes import (
    MOMENT_KINDS,
    Way,
    tally_tapes,
    tapes_to_columns,
    tapes_to_json,
    tapes_to_rows,
    to_tape,
)

_LOADERS = tuple(map(loader, MOMENT_KINDS))
_FIRST_DAY, _LOCAL_EPOCH = date(1970, 1, 1), datetime(1970, 1, 1)
_EPOCH = _LOCAL_EPOCH.replace(tzinfo=UTC)
_LARGEST_LIMIT = 2**62


class Recorder:
    """Makes the records of a `TapeBatch`. Each is a copy, so the caller may reuse its value."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._ways = limits, _Ways()
        self._depth = min(limits.depth, _LARGEST_LIMIT)
        self._weight = min(limits.expansion, _LARGEST_LIMIT)

    def record(self, value: Any) -> bytes:
        """Raises what `as_row` does."""
        if tape := to_tape(value, self._ways, _moment, self._depth, self._weight):
            return tape
        row = as_row(value, self._limits)
        return to_tape(row, self._ways, _moment, self._depth, self._weight) or pickle.dumps(row)


class _Ways(dict[type, int]):
    def __missing__(self, class_: type) -> int:
        self[class_] = way = _way_of(class_)
        return way


def _way_of(class_: type) -> Way:
    if class_ in (date, datetime):
        return Way.MOMENT
    if not (numpy := sys.modules.get("numpy")):
        return Way.NONE
    # Not their subclasses: a masked array says more than its memory does.
    scalars = (numpy.dtype(code).type for code in "?bBhHiIlLqQefdSU")
    return Way.NUMPY if class_ in (numpy.ndarray, numpy.memmap, *scalars) else Way.NONE


def _moment(value: date) -> tuple[int, int] | None:
    """Its place in MOMENT_KINDS, and its number."""
    if not isinstance(value, datetime):
        return 0, (value - _FIRST_DAY).days
    if value.tzinfo is None:
        return 1, (value - _LOCAL_EPOCH) // timedelta.resolution
    if value.tzinfo is UTC:
        return 2, (value - _EPOCH) // timedelta.resolution
    return None  # A number would not keep its zone.


class TapeBatch(UntypedBatch, PackedBatch):
    """Rows of no declared type. Each is a tape, or a pickle if no tape can hold it."""

    def find_offsets(self) -> Sequence[int]:
        raise TypeError("these records always come with their offsets")

    def _rebased(self, rows: range) -> Sequence[int]:
        bounds = self.offsets()[rows.start : rows.stop + 1]
        return array("Q", map(bounds[0].__rsub__, bounds))

    def decode(self, exact: bool = False) -> Iterator[RowBatch]:
        rows = tapes_to_rows(self.data, _LOADERS)
        if rows is None:
            data = memoryview(self.data)
            rows = [_row(data[start:end]) for start, end in pairwise(self.offsets())]
        yield RowBatch(rows, self.places, self.size)

    def check(self) -> Iterator[Problem]:
        return iter(())

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        if not style.unwrap and (made := tapes_to_json(self.data, style.quote_ints)):
            yield LineBatch(made[0], self.count, self.places, array("Q", made[1]))
        else:
            yield from super().json_lines(style)

    def shape(self) -> Shape | None:
        return shape_of(tally) if (tally := tally_tapes(self.data, _LOADERS)) else None

    def _columns(self, schema: Schema, as_is: bool, ignore_others: bool) -> ColumnBatch | None:
        if not (wanted := TextTable.of(schema)):
            return None
        table = tapes_to_columns(self.data, wanted.type, as_is, wanted.has_defaults, ignore_others)
        return table and ColumnBatch(table, self.places, self.size, schema)


def _row(record: memoryview) -> Any:
    rows = tapes_to_rows(record, _LOADERS)
    return rows[0] if rows else pickle.loads(record)
