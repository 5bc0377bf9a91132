"""Scalars for encoders, from a row's own values or from the forms that they take in JSON."""

from __future__ import annotations

import math
import re
import struct
from binascii import a2b_base64
from decimal import Decimal
from typing import Any

from tfr_cli.errors import DataError
from tfr_cli.model.values import Row

SPECIAL_FLOATS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_QUOTED_INTEGER = re.compile(r"-?[0-9]{1,400}")
_FLOAT32 = struct.Struct("<f")


def misfit(wanted: str, value: Row) -> DataError:
    return DataError(
        f"expected {wanted}, found {_described(value)}",
        "Give each record the form that `tfr cat` prints for this type, or choose another "
        "--encoder.",
    )


def within(name: str, error: DataError) -> DataError:
    """`error`, saying which field it arose in."""
    return type(error)(f"'{name}': {error.problem.message}", error.problem.hint)


def _described(value: Row) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = repr(value[:41]) if isinstance(value, str | bytes) else str(value)
    return text if len(text) <= 40 else f"{text[:40]}…"


def is_base64_form(value: Row) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("base64"), str)


def as_bytes(value: Any) -> bytes:
    if isinstance(value, bytes):
        return bytes(value)
    if isinstance(value, str):
        try:
            return value.encode()
        except UnicodeEncodeError:
            raise misfit("text without a lone surrogate", value) from None
    if not is_base64_form(value):
        raise misfit('a string or {"base64": ...}', value)
    try:
        return a2b_base64(value["base64"], strict_mode=True)
    except ValueError:
        raise misfit("valid base64", value["base64"]) from None


def as_str(value: Row) -> str:
    try:
        return as_bytes(value).decode()
    except UnicodeDecodeError:
        raise misfit("UTF-8 text", as_bytes(value)) from None


def as_bool(value: Row) -> bool:
    if value not in (True, False):
        raise misfit("true or false", value)
    return bool(value)


def as_int(value: Row, bits: int = 64, signed: bool = True) -> int:
    if isinstance(value, str) and _QUOTED_INTEGER.fullmatch(value):
        value = int(value)
    elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # A larger one may have been rounded on its way here.
    least = -(1 << (bits - 1)) if signed else 0
    if type(value) is not int or not least <= value < least + (1 << bits):
        raise misfit(f"an integer that fits {'' if signed else 'u'}int{bits}", value)
    return value


def as_float(value: Row, bits: int = 64) -> float:
    if isinstance(value, str) and value in SPECIAL_FLOATS:
        return SPECIAL_FLOATS[value]
    if isinstance(value, str) and _QUOTED_INTEGER.fullmatch(value):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise misfit("a number", value)
    try:
        number = float(value)
        if bits == 32:
            _FLOAT32.pack(number)
    except (OverflowError, ValueError):
        raise misfit(f"a number that fits float{bits}", value) from None
    return number
