"""Dates, times and timestamps, to and from the numbers that they are stored as."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

from tfr_cli.model.scalars import Convert, not_a, to_int64, unquoted
from tfr_cli.model.values import Row
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.logical import EPOCH, logical_value

_DIGITS = {"millis": 3, "micros": 6, "nanos": 9}
_FAMILIES = {
    "date": avro.DATE,
    "time": avro.TIME,
    "timestamp": avro.TIMESTAMP,
    "local-timestamp": avro.LOCAL_TIMESTAMP,
}
_FRACTION = re.compile(r"(?<=:[0-9]{2})[.,]([0-9]+)")


def _family_and_digits(kind: str) -> tuple[str, int]:
    family, _, unit = kind.rpartition("-")
    return (family, _DIGITS[unit]) if family else (kind, 0)


def loader(kind: str) -> Convert:
    """From the stored number to the value that an Avro row would hold."""
    family, digits = _family_and_digits(kind)
    return partial(logical_value, avro.Node(avro.LONG, _FAMILIES[family], 0, digits, 0, (), ()))


def stored(value: Row, kind: str) -> int:
    """The number for a moment, for its ISO 8601 text, or for the number itself."""
    family, digits = _family_and_digits(kind)
    if isinstance(value := unquoted(value), int | float):
        return to_int64(value)
    try:
        moment, nanos = _parsed(value, family) if isinstance(value, str) else (value, 0)
        if family == "date":
            if type(moment) is not date:
                raise ValueError
            return (moment - EPOCH.date()).days
        nanos += _since_zero(moment, family) // timedelta.resolution * 1000
    except (ValueError, TypeError):
        raise not_a(f"a {kind} in ISO 8601", value) from None
    number, rest = divmod(nanos, 10 ** (9 - digits))
    if rest:
        raise not_a(f"a whole number of the units of {kind}", value)
    return to_int64(number)


def _parsed(text: str, family: str) -> tuple[Row, int]:
    """The moment to its second, and the nanoseconds after that."""
    if family == "date":
        return date.fromisoformat(text), 0
    fraction = match[1].rstrip("0") if (match := _FRACTION.search(text)) else ""
    if len(fraction) > 9:
        raise ValueError
    parse = time.fromisoformat if family == "time" else datetime.fromisoformat
    return parse(_FRACTION.sub("", text)), int(fraction.ljust(9, "0"))


def _since_zero(moment: Any, family: str) -> timedelta:
    if family == "time":
        return datetime.combine(EPOCH, moment) - EPOCH
    if not isinstance(moment, datetime):
        raise TypeError
    zoned = family == "timestamp" and moment.utcoffset() is not None
    return moment - (EPOCH.replace(tzinfo=UTC) if zoned else EPOCH)


def own_kind(value: date | time) -> str:
    if isinstance(value, datetime):
        return "timestamp-micros"
    return "date" if isinstance(value, date) else "time-micros"
