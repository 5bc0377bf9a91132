"""Logical values, or their text, as the numbers and bytes that Avro stores. Nothing is rounded."""

from __future__ import annotations

import re
import struct
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

from tfr_cli.model.avro_schema.graph import Type
from tfr_cli.model.avro_schema.wire import long_bytes, sized
from tfr_cli.model.scalars import Misfit, base64_bytes, not_a, shown, to_integer, unquoted
from tfr_cli.native.avro.logical import EPOCH, UUID_TEXT

HINT = "Correct the value, or give its field another type with --output-schema."
_MOST_DIGITS = 2400  # What LONGEST_DECIMAL bytes can hold.
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"(.*[0-9]{2}:[0-9]{2}:[0-9]{2})[.,]([0-9]{1,30})([-+Z].*)?")
_PART = "(?:([0-9]{1,10})%s)?"
_DURATION = re.compile(
    f"P(?=.){_PART % 'Y'}{_PART % 'M'}{_PART % 'W'}{_PART % 'D'}"
    rf"(?:T(?=.){_PART % 'H'}{_PART % 'M'}(?:([0-9]{{1,10}})(?:\.([0-9]{{1,3}})0*)?S)?)?"
)
_NANOS_IN = {"date": 86_400 * 10**9, "millis": 10**6, "micros": 10**3, "nanos": 1}


def stored_value(type_: Type, value: Any) -> int | bytes | str:
    """What a logical type stores for `value`. Raises Misfit."""
    try:
        if type_.logical == "uuid":
            return _uuid(type_, value)
        if isinstance(value, bytes):  # Text that has been through an Example.
            value = value.decode()
        if type_.logical == "duration":
            return _duration(value)
        if type_.logical == "decimal":
            return _decimal(type_, _number(value))
        if type_.logical == "big-decimal":
            return _big_decimal(_number(value))
        return _ticks(type_.logical, value)
    except (ValueError, TypeError, InvalidOperation, struct.error):
        raise not_a(f"a {type_.logical}", value, HINT) from None


def _uuid(type_: Type, value: Any) -> bytes | str:
    value = base64_bytes(value) or value
    if isinstance(value, bytes) and len(value) == type_.size == 16:
        return value
    text = value.decode() if isinstance(value, bytes) else value
    text = str(text) if isinstance(text, UUID) else text
    if UUID_TEXT.fullmatch(text) and type_.kind == "fixed":
        return UUID(text).bytes
    if type_.kind == "fixed":
        raise ValueError
    return str(text)


def _duration(text: str) -> bytes:
    if not (match := _DURATION.fullmatch(text)):
        raise ValueError
    years, months, weeks, days, hours, minutes, seconds = map(int, match.groups("0")[:7])
    millis = ((hours * 60 + minutes) * 60 + seconds) * 1000 + int((match[8] or "").ljust(3, "0"))
    return struct.pack("<3I", 12 * years + months, 7 * weeks + days, millis)


def _number(value: Any) -> Decimal:
    if not isinstance(value, str | int | float | Decimal) or not _NUMBER.fullmatch(str(value)):
        raise ValueError
    return Decimal(str(value))


def _decimal(type_: Type, number: Decimal) -> bytes:
    sign, digits, exponent = number.as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    zeros = int(exponent) + type_.scale + len(digits) - len(significant) if significant else 0
    if zeros < 0 or len(significant) + zeros > min(type_.precision, _MOST_DIGITS):
        wanted = f"decimal({type_.precision},{type_.scale})"
        raise Misfit(f"has {shown(number)}, which does not fit {wanted}", HINT)
    return _twos_complement((-1) ** sign * int(significant or 0) * 10**zeros, type_.size)


def _big_decimal(number: Decimal) -> bytes:
    sign, digits, exponent = number.as_tuple()
    if len(digits) > _MOST_DIGITS or not -(2**31) < int(exponent) <= 2**31:
        raise ValueError
    unscaled = (-1) ** sign * int("".join(map(str, digits)))
    return sized(_twos_complement(unscaled, 0)) + long_bytes(-int(exponent))


def _twos_complement(number: int, size: int) -> bytes:
    shortest = (number if number >= 0 else ~number).bit_length() // 8 + 1
    return number.to_bytes(size or shortest, signed=True)


def _ticks(logical: str, value: Any) -> int:
    is_compact_date = logical == "date" and isinstance(value, str) and len(value) == 8
    stored = value if is_compact_date and value[0] in "12" else unquoted(value)
    if isinstance(stored, int | float) and not isinstance(stored, bool):
        return to_integer(stored)
    ticks, rest = divmod(_nanos(logical, value), _NANOS_IN[logical.rpartition("-")[2]])
    if rest:
        raise Misfit(f"has {shown(value)}, which is too precise for a {logical}", HINT)
    return ticks


def _nanos(logical: str, value: Any) -> int:
    """Since 1970, or since midnight. A timestamp without a zone is in UTC."""
    is_time, fraction = logical.startswith("time-"), 0
    if isinstance(value, str):
        if match := _FRACTION.fullmatch(value):  # `fromisoformat` would drop nanoseconds.
            value, digits = match[1] + (match[3] or ""), match[2].rstrip("0")
            fraction = int(digits.ljust(9, "0"))
            if len(digits) > 9:
                raise ValueError
        elif "." in value or "," in value:
            raise ValueError
        value = time.fromisoformat(value) if is_time else datetime.fromisoformat(value)
    if is_time:
        value = datetime.combine(EPOCH, value)
    elif type(value) is date:
        value = datetime.combine(value, time())
    if not isinstance(value, datetime):
        raise ValueError
    offset = value.utcoffset()
    if offset is not None and not logical.startswith("timestamp"):
        raise Misfit(f"has a time zone, which a {logical} cannot hold", HINT)
    since = value.replace(tzinfo=None) - EPOCH - (offset or timedelta())
    return since // timedelta(microseconds=1) * 1000 + fraction
