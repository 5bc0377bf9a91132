"""The kinds of value that statistics tell apart, and how each is held as a number or as bytes."""

from __future__ import annotations

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from tfr_cli.model.values import Row, as_text
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.native.floats import shortest

# The remainder by four says how the sketches store a kind: as BYTES, FLOAT or INT64.
DOUBLE, DECIMAL = 6, 10
BOOLEAN, DATE, TIME, TIMESTAMP, LOCAL_TIMESTAMP = 7, 11, 15, 19, 23
KIND_NAMES = {
    INT64: "int64",
    FLOAT: "float",
    DOUBLE: "double",
    DECIMAL: "decimal",
    BOOLEAN: "boolean",
    DATE: "date",
    TIME: "time",
    TIMESTAMP: "timestamp",
    LOCAL_TIMESTAMP: "local-timestamp",
    BYTES: "bytes",
}
MOMENTS = frozenset({DATE, TIME, TIMESTAMP, LOCAL_TIMESTAMP})

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
DAY = 86_400 * 10**6  # As a moment is held.
_EARLIEST, _LATEST = ((end - _EPOCH) // _MICROSECOND for end in (datetime.min, datetime.max))
_BY_CLASS = (
    (bool, BOOLEAN),
    (int, INT64),
    (float, DOUBLE),
    (Decimal, DECIMAL),
    (datetime, LOCAL_TIMESTAMP),
    (date, DATE),
    (time, TIME),
)


@cache
def _kind_of_class(class_: type) -> int:
    return next((kind for base, kind in _BY_CLASS if issubclass(class_, base)), BYTES)


def stored(value: Any) -> tuple[int, Any]:
    """A scalar's kind, and what stands for it. Moments become microseconds."""
    kind = _kind_of_class(value.__class__)
    if kind == BYTES:
        text = value if isinstance(value, str | bytes) else as_text(value)
        return kind, text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    if kind == INT64 and not -(2**63) <= value < 2**63:
        return DOUBLE, float(Decimal(value))  # Unlike float(), this overflows to infinity.
    if kind == DECIMAL:
        return kind, math.nan if value.is_nan() else float(value)
    if kind == DATE:
        return kind, (value - _EPOCH.date()).days * DAY
    if kind == TIME:
        return kind, (datetime.combine(_EPOCH, value, None) - _EPOCH) // _MICROSECOND
    if kind == LOCAL_TIMESTAMP and value.utcoffset() is not None:
        return TIMESTAMP, (value - _EPOCH.replace(tzinfo=UTC)) // _MICROSECOND
    return kind, (value - _EPOCH) // _MICROSECOND if kind == LOCAL_TIMESTAMP else value


def restored(kind: int, number: float) -> Row:
    """The value that a figure stands for, in the form that `cat` would print."""
    if kind == FLOAT:
        return shortest(number) if _is_float32(number) else number
    if kind not in MOMENTS:
        return number
    latest = DAY - 1 if kind == TIME else _LATEST
    moment = _EPOCH + min(max(round(number), _EARLIEST), latest) * _MICROSECOND
    if kind in (DATE, TIME):
        return moment.date() if kind == DATE else moment.time()
    return moment.replace(tzinfo=UTC) if kind == TIMESTAMP else moment


def difference(kind: int, number: float) -> float:
    """A deviation or an error. Between moments it is in seconds."""
    return number / 10**6 if kind in MOMENTS else number


def _is_float32(number: float) -> bool:
    return math.ldexp(math.frexp(number)[0], 24).is_integer()
