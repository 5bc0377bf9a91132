"""The values that decoded rows are made of, and their JSON form.

A row is None, bool, int, float, str, bytes, Decimal, UUID, date, time or datetime, or a list or
a str-keyed dict of those. A float32 is held as the double with its shortest spelling (4.3, not
4.300000190734863), which narrows back to the same float32.
"""

from __future__ import annotations

import math
from binascii import b2a_base64
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tfr_cli.model.branches import in_branch_of

if TYPE_CHECKING:
    from datetime import date, time
    from decimal import Decimal
    from uuid import UUID

Scalar: TypeAlias = "bool | int | float | str | bytes | Decimal | UUID | date | time"
Row: TypeAlias = "Scalar | list[Any] | dict[str, Any] | None"
# An Avro schema as parsed JSON. It is also the type model of tables, and then names are free.


class Int64List(list[int]):
    """A feature's values. The class keeps the kind of a list that is empty."""


class FloatList(list[float]):
    """A feature's float32 values."""


class BytesList(list[bytes]):
    """A feature's byte strings."""


class Float32(float):
    """One value of a FloatList, by itself."""


class FeatureBytes(bytes):
    """One value of a BytesList, by itself. Like those, it is text in a table if all are UTF-8."""


class Example(dict[str, Any]):
    """Feature names, sorted, with a typed list each, or None for a feature with no kind."""


class SequenceExample(dict[str, Any]):
    """`context`, an Example, and `feature_lists`: names with a list of features each."""


class Opaque(bytes):
    """Bytes that always print as base64, even where they happen to be valid UTF-8."""


class JsonStyle(NamedTuple):
    """How records are spelled as JSON."""

    quote_ints: bool = False  # Print integers as strings, which jq cannot round.
    unwrap: frozenset[str] = frozenset()  # Features to print as a bare value, or null if empty.


def elements(values: list[Any]) -> list[Any]:
    """The values of a list, in classes that keep a feature's kind outside it."""
    if isinstance(values, FloatList):
        return list(map(Float32, values))
    return list(map(FeatureBytes, values)) if isinstance(values, BytesList) else values


def weight(value: Row) -> int:
    """A rough size: one for each value, and for each character or byte."""
    if isinstance(value, dict):
        return 1 + sum(map(weight, value.values()))
    if isinstance(value, list) and not {int, float, bool}.issuperset(map(type, value)):
        return 1 + sum(map(weight, value))
    return 1 + len(value) if isinstance(value, list | str | bytes) else 1


def jsonable(value: Row, quote_ints: bool = False) -> Any:
    """`value` in the types that strict JSON has."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return str(value) if quote_ints else value
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)  # orjson takes no subclass.
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, bytes):
        return _bytes_as_json(value)
    if isinstance(value, dict):
        plain = {key: jsonable(item, quote_ints) for key, item in value.items()}
        return plain if type(value) is dict else under_its_name(value, plain)
    if isinstance(value, list):
        return [jsonable(item, quote_ints) for item in value]
    return as_text(value)


def under_its_name(value: Any, plain: dict[str, Any]) -> dict[str, Any]:
    """`plain`, which is made of `value`, under its branch's name if only that tells the branch."""
    return {value.branch: plain} if getattr(value, "is_shown", False) else plain


def as_text(value: Any) -> str:
    """The spelling of a date, time, decimal or UUID."""
    from decimal import Decimal

    if isinstance(value, Decimal):
        # A huge exponent written out in full would be a few bytes that fill the memory.
        return format(value, "f") if abs(value.adjusted()) < 1000 else str(value)
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def _bytes_as_json(value: bytes) -> str | dict[str, str]:
    if not isinstance(value, Opaque):
        try:
            return value.decode()
        except UnicodeDecodeError:
            pass
    return {"base64": b2a_base64(value, newline=False).decode()}


def unwrapped(row: Row, names: frozenset[str]) -> Row:
    """`row` with each feature in `names` as its one value."""
    if not isinstance(row, dict):
        return row
    if len(row) == 2 and "context" in row and isinstance(row.get("feature_lists"), dict):
        return {**row, "context": unwrapped(row["context"], names)}
    bare = {
        name: (values[0] if values else None)
        if name in names and isinstance(values, list) and len(values) <= 1
        else values
        for name, values in row.items()
    }
    return in_branch_of(row, bare)


def json_line(row: Row, style: JsonStyle) -> bytes:
    """One row as a line of strict JSON."""
    import orjson

    plain = jsonable(unwrapped(row, style.unwrap) if style.unwrap else row, style.quote_ints)
    try:
        return orjson.dumps(plain, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        import json

        # orjson stops at 64-bit integers, lone surrogates and 255 levels of nesting.
        return json.dumps(plain, separators=(",", ":")).encode() + b"\n"
