"""Encodes single values as Avro. Each closure tests for the usual Python type first."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from struct import Struct
from typing import Any

from tfr_cli.formats.avro.stored import HINT, stored_value
from tfr_cli.model import scalars
from tfr_cli.model.avro_schema.graph import Type
from tfr_cli.model.avro_schema.wire import long_bytes, put_long
from tfr_cli.model.scalars import Changes, Misfit, not_a, shown
from tfr_cli.model.values import Int64List, Row
from tfr_cli.native.avro.logical import UUID_TEXT
from tfr_cli.native.example.writer import changes_in_float32
from tfr_cli.native.floats import shortest

_pack_float, _pack_double = Struct("<f").pack, Struct("<d").pack


class Draft:
    """The encoding of a row so far, and how well its values fitted."""

    __slots__ = ("liberties", "losses", "out")

    def __init__(self) -> None:
        self.out = bytearray()
        self.losses: list[Callable[[Changes], object]] = []  # To report, if the draft is kept.
        self.liberties = 0  # How far values were from their types' own forms.

    def only_value(self, value: Row, wanted: str) -> Any:
        """The value in a list of one, which is how an Example holds a scalar."""
        if not isinstance(value, list) or len(value) != 1 or isinstance(value[0], list):
            raise not_a(wanted, value, HINT)
        self.liberties += 2
        return value[0]

    def converted(self, value: Row, convert: Callable[[Row], Any]) -> Any:
        """A number from any form but its own."""
        self.liberties += 1
        if isinstance(value, bool):
            raise not_a("a number", value, HINT)
        try:
            return convert(scalars.unquoted(value))
        except Misfit as misfit:
            raise Misfit(misfit.cause, HINT) from None


Put = Callable[[Draft, Any], None]


def scalar_put(type_: Type, path: str) -> Put:
    put = _storage_put(type_, path)
    return _logical(type_, path, put) if type_.logical else put


def _storage_put(type_: Type, path: str) -> Put:
    match type_.kind:
        case "int" | "long":
            return _integer(32 if type_.kind == "int" else 64)
        case "float":
            return _float(path)
        case "double":
            return _double(path)
        case "enum":
            return _enum(type_)
        case "fixed":
            return _fixed(type_.size)
    return {"null": _null, "boolean": _boolean, "string": _string, "bytes": _bytes}[type_.kind]


def _null(draft: Draft, value: Any) -> None:
    if value is not None:
        raise not_a("null", value, HINT)


def _boolean(draft: Draft, value: Any) -> None:
    is_feature = isinstance(value, Int64List)  # An Example has no booleans, only 0 and 1.
    if type(value) is not bool:
        value = draft.only_value(value, "true or false")
        if type(value) is not bool and not (is_feature and value in (0, 1)):
            raise not_a("true or false", value, HINT)
    draft.out.append(value)


def _integer(bits: int) -> Put:
    least, most = -(1 << (bits - 1)), (1 << (bits - 1)) - 1

    def put(draft: Draft, value: Any) -> None:
        if type(value) is not int:
            if isinstance(value, list):
                value = draft.only_value(value, "an integer")
            if type(value) is not int:
                value = draft.converted(value, scalars.to_integer)
        if 0 <= value < 64:
            draft.out.append(2 * value)
        elif least <= value <= most:
            put_long(draft.out, value)
        else:
            raise Misfit(f"has {shown(value)}, which does not fit {bits} bits", HINT)

    return put


def _float(path: str) -> Put:
    def put(draft: Draft, value: Any) -> None:
        if isinstance(value, list):
            value = draft.only_value(value, "a number")
        if type(value) is not float or not -3.4e38 < value < 3.4e38:
            value = draft.converted(value, scalars.to_float32_range)
        if changes_in_float32(value):
            draft.losses.append(partial(_report_float32, path, value))
        draft.out += _pack_float(value)

    return put


def _report_float32(path: str, value: float, changes: Changes) -> None:
    message = f"float32 changes '{path}': {value!r} becomes {shortest(float(value))!r}"
    hint = "To keep every digit, make the field a double with --output-schema."
    changes.warn("float32-loss", path, message, hint)


def _double(path: str) -> Put:
    def put(draft: Draft, value: Any) -> None:
        if isinstance(value, list):
            value = draft.only_value(value, "a number")
        if type(value) is not float:
            given, value = scalars.unquoted(value), float(draft.converted(value, scalars.to_number))
            if math.isfinite(value) and given != value and given != Decimal(repr(value)):
                draft.losses.append(partial(report_float64, path, given))
        draft.out += _pack_double(value)

    return put


def report_float64(path: str, value: Any, changes: Changes) -> None:
    message = f"a double changes '{path}': {shown(value)} becomes {float(value)!r}"
    hint = "To keep every digit, make the field a long, a decimal or a string in the schema."
    changes.warn("float64-loss", path, message, hint)


def _as_bytes(draft: Draft, value: Any, is_text: bool) -> bytes:
    if isinstance(value, list):
        value = draft.only_value(value, "text" if is_text else "text or bytes")
    draft.liberties += isinstance(value, str) != is_text
    try:
        data = scalars.to_bytes(value)
        if is_text and not isinstance(value, str):
            data.decode()
    except UnicodeDecodeError:
        raise not_a("UTF-8 text", value, HINT) from None
    except Misfit as misfit:
        raise Misfit(misfit.cause, HINT) from None
    return data


def _string(draft: Draft, value: Any) -> None:
    is_plain = type(value) is str and value.isascii()
    data = value.encode() if is_plain else _as_bytes(draft, value, is_text=True)
    put_long(draft.out, len(data))
    draft.out += data


def _bytes(draft: Draft, value: Any) -> None:
    data = value if type(value) is bytes else _as_bytes(draft, value, is_text=False)
    put_long(draft.out, len(data))
    draft.out += data


def _fixed(size: int) -> Put:
    def put(draft: Draft, value: Any) -> None:
        data = _as_bytes(draft, value, is_text=False)
        if len(data) != size:
            raise Misfit(f"has {len(data):,} bytes, where its fixed type has {size:,}", HINT)
        draft.out += data

    return put


def _enum(enum: Type) -> Put:
    indexes = {symbol.encode(): long_bytes(i) for i, symbol in enumerate(enum.symbols)}

    def put(draft: Draft, value: Any) -> None:
        symbol = _as_bytes(draft, value, is_text=True)
        if symbol not in indexes:
            raise not_a(f"a symbol of {enum}", symbol, HINT)
        draft.out += indexes[symbol]

    return put


def _logical(type_: Type, path: str, put_stored: Put) -> Put:
    def put(draft: Draft, value: Any) -> None:
        if isinstance(value, list):
            value = draft.only_value(value, f"a {type_.logical}")
        draft.liberties += isinstance(value, str | bytes | int | float)
        stored = stored_value(type_, value)
        if isinstance(stored, str) and not UUID_TEXT.fullmatch(stored):
            draft.losses.append(partial(_report_uuid, path, stored))
        put_stored(draft, stored)

    return put


def _report_uuid(path: str, text: str, changes: Changes) -> None:
    message = f"'{path}' has {shown(text)}, which is not a UUID, so fastavro and Beam may raise"
    changes.warn("portability", path, message, HINT)
