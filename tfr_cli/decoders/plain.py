"""Any plain Python data as a row: what pickles, plugins and Python callers hand over."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MappingView, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from io import BytesIO
from typing import Any, NamedTuple, NoReturn
from uuid import UUID

from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model import values
from tfr_cli.model.values import JsonStyle, Row, json_line, jsonable
from tfr_cli.native.floats import shortest

_SMALL = frozenset({type(None), bool, float})
_TYPED_LISTS = (values.Int64List, values.FloatList, values.BytesList)
_TYPED_DICTS = (values.Example, values.SequenceExample)
_LONGEST_INT = 14_280  # In bits. Python refuses to print more than 4,300 digits.
_SHORT_TEXT = 64  # Repeating a string up to this long costs no more than any other value.
_VALUE_BYTES = 16  # A longer one counts as a value for each of these.


class Pairs(list[tuple[Any, Any]]):
    """A mapping whose keys were never hashed, which for untrusted keys can take for ever."""


class Members(list[Any]):
    """A set whose members were never hashed."""


class Finished(NamedTuple):
    """A row that is known to be sound, and too large to walk for nothing."""

    row: Row
    values: int
    levels: int


class Deferred:
    """An object that is still being built, and can later say which plain data it is."""

    def plain(self) -> Any:
        raise NotImplementedError


def as_row(value: Any, limits: Limits, other: Callable[[Any], Any] | None = None) -> Row:
    """`value` in the vocabulary of `schema.values`. Raises DataError or LimitError.

    `other` gives plain data for an object of any other class, which is otherwise an error.
    """
    try:
        row: Row = _Conversion(limits, other or _refuse).row(value, 0)
        return row
    except RecursionError:
        raise limits.exceeded("depth", "the nesting of a value") from None


# An object (kept alive, so that its id is not used again), its row, its values and its levels.
_Converted = tuple[Any, Row, int, int]


class _Conversion:
    """Converts each object once, so that a bomb of shared references is weighed, not built."""

    def __init__(self, limits: Limits, other: Callable[[Any], Any]) -> None:
        self._limits, self._other = limits, other
        self._seen: dict[int, _Converted | None] = {}
        self._values = 0  # So far, as they would be printed.
        self._repeated = 0  # Of those, the ones that are not stored.
        self._deepest = 0

    def row(self, value: Any, depth: int) -> Any:
        self._values += 1
        kind = type(value)
        if (
            kind in _SMALL
            or (kind is int and value.bit_length() <= 64)
            or ((kind is str or kind is bytes) and len(value) <= _SHORT_TEXT)
        ):
            return value
        if id(value) in self._seen:
            return self._again(self._seen[id(value)], depth)
        self._seen[id(value)] = None
        before, deepest, self._deepest = self._values, self._deepest, depth
        row = self._first(value, depth)
        self._seen[id(value)] = (value, row, self._values - before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return row

    def _again(self, earlier: _Converted | None, depth: int) -> Any:
        if earlier is None:
            raise DataError("a value contains itself", "A record must be a tree, without cycles.")
        _, row, weight, height = earlier
        self._expand(weight)
        self._values += weight
        self._reach(depth + height)
        return row

    def _expand(self, count: int) -> None:
        self._repeated += count
        if self._repeated > self._limits.expansion:
            raise self._limits.exceeded("expansion", "the number of values that a record repeats")

    def _reach(self, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > self._limits.depth:
            raise self._limits.exceeded("depth", "the nesting of a value")

    def _first(self, value: Any, depth: int) -> Any:
        if type(value) is list:  # The commonest, so it goes ahead of the slower tests.
            return self._list(value, depth)
        if isinstance(value, Pairs | Mapping):
            row = self._mapping(value if isinstance(value, Pairs) else value.items(), depth)
            return type(value)(row) if isinstance(value, _TYPED_DICTS) else row
        if isinstance(value, Members | Set):
            before = self._values
            members = self._list(value, depth)
            # Sorting spells each member out, and sets within sets would do so at every level.
            self._expand(self._values - before - len(members))
            return _in_order(members)
        if isinstance(value, Finished):
            self._reach(depth + value.levels)
            self._values += value.values
            return value.row
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self._mapping(zip(value._fields, value, strict=True), depth)
        if isinstance(value, list | tuple | deque | MappingView):
            items: list[Any] = self._list(value, depth)  # type: ignore[arg-type]
            return type(value)(items) if isinstance(value, _TYPED_LISTS) else items
        if isinstance(value, range):
            self._expand(max(0, (value.stop - value.start) // value.step))
            return self._list(value, depth)
        if (stand_in := _stand_in(value)) is not value:
            return self.row(stand_in, depth)
        if (row := _scalar(value)) is None:
            return self.row(self._other(value), depth)
        self._values += _printed_size(row) // _VALUE_BYTES
        return row

    def _list(self, items: Iterable[Any], depth: int) -> list[Row]:
        self._reach(depth + 1)
        return [self.row(item, depth + 1) for item in items]

    def _mapping(self, items: Iterable[tuple[Any, Any]], depth: int) -> Any:
        self._reach(depth + 1)
        pairs = [(self.row(key, depth + 1), self.row(item, depth + 1)) for key, item in items]
        members = {key if type(key) is str else self._key(key): item for key, item in pairs}
        if len(members) == len(pairs):
            return members
        self._reach(self._deepest + 1)
        return [list(pair) for pair in pairs]

    def _key(self, key: Row) -> str:
        plain = jsonable(key)
        if isinstance(plain, str):
            return plain
        # Mappings as keys of keys would double their escapes at each level.
        spelling = _json(key).decode()
        self._expand(spelling.count("\\"))
        self._values += len(spelling) // _VALUE_BYTES
        return spelling


def _json(row: Row) -> bytes:
    return json_line(row, JsonStyle())[:-1]


def _in_order(members: list[Any]) -> list[Row]:
    """A set's members in an order that is the same in every run."""
    rows = sorted(members, key=_json)
    return sorted(rows) if all(isinstance(row, int | float) for row in rows) else rows


def _stand_in(value: Any) -> Any:
    """Simpler data that says the same as `value`, or else `value` itself."""
    if isinstance(value, Deferred):
        return value.plain()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, complex):
        return [float(value.real), float(value.imag)]
    if isinstance(value, array):
        return _narrow(value.tolist()) if value.typecode == "f" else value.tolist()
    if isinstance(value, type):
        return value
    if is_pil_image(value):
        return _as_png(value)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _from_numpy(value)
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value


def is_pil_image(value: Any) -> bool:
    return hasattr(value, "getbands")


def _as_png(image: Any) -> bytes:
    try:
        image.save(file := BytesIO(), "PNG")
    except OSError as error:
        hint = 'Convert it first, as with image.convert("RGB"), or give its file\'s bytes.'
        raise DataError(f"an image cannot be stored as PNG: {error}", hint) from None
    return file.getvalue()


def _from_numpy(value: Any) -> Any:
    name = str(value.dtype)
    if name.startswith("datetime64") and name.endswith(("ns]", "ps]", "fs]", "as]")):
        return value.astype(str).tolist()  # Finer than a datetime holds.
    if names := getattr(value.dtype, "names", None):
        return list(value) if value.shape else {field: value[field] for field in names}
    plain = value.tolist()
    if type(plain) is type(value):  # A long double has no Python twin.
        return complex(plain) if name.startswith("complex") else float(plain)
    return _narrow(plain) if name in ("float32", "complex64") else plain


def _narrow(floats: Any) -> Any:
    if isinstance(floats, complex):
        floats = [floats.real, floats.imag]
    if isinstance(floats, list):
        return [_narrow(item) for item in floats]
    return None if floats is None else shortest(floats)


def _scalar(value: Any) -> Any:
    """The row's form of a number, text or time. None for anything else."""
    if isinstance(value, values.Opaque | Decimal | UUID | date | time):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, int):
        if value.bit_length() > _LONGEST_INT:
            raise DataError(
                f"an integer of {value.bit_length():,} bits is too long to print",
                "Store it as bytes or text.",
            )
        return int(value)
    if isinstance(value, Fraction):
        return f"{_scalar(value.numerator)}/{_scalar(value.denominator)}"
    if isinstance(value, timedelta):
        seconds = Decimal(abs(value) // timedelta.resolution).scaleb(-6).normalize()
        return f"{'-' * (value.days < 0)}PT{seconds:f}S"
    return None


def _refuse(value: Any) -> NoReturn:
    kind = type(value)
    raise DataError(
        f"a {kind.__module__}.{kind.__qualname__} is not plain data",
        "A record can hold containers, numbers, text, bytes, dates, decimals and numpy arrays.",
    )


def _printed_size(scalar: Row) -> int:
    if isinstance(scalar, int):
        return scalar.bit_length() // 3
    if isinstance(scalar, Decimal):
        return len(values.as_text(scalar))
    return len(scalar) if isinstance(scalar, str | bytes) else 0
