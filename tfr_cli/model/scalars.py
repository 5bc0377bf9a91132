"""Single values as a given type, from their own form or their JSON one, with no silent loss."""

from __future__ import annotations

import math
import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from tfr_cli.errors import Code, Place, Problem
from tfr_cli.model.values import Row, as_text, jsonable
from tfr_cli.native.example.writer import changes_in_float32
from tfr_cli.native.floats import narrowed, shortest

Convert = Callable[[Any], Any]
SPECIAL_FLOATS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
EXACT_IN_DOUBLE = 2**53
_QUOTED_INTEGER = re.compile(r"-?[0-9]{1,400}")
_SHOWN = 40
_CAST_HINT = "Correct the value, change the field's type with --cast, or leave it out with --drop."
NULL_RECORD_HINT = "Leave such records out with --where 'FIELD is not None', naming any field."


class Misfit(Exception):
    """A value that does not fit. Whoever knows the field's name, and then the row, adds it."""

    def __init__(self, cause: str, hint: str = _CAST_HINT, name: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint, self.name = cause, hint, name

    def within(self, parent: str) -> Misfit:
        self.name = f"{parent}/{self.name}" if self.name else parent
        return self

    def problem(self, place: Place) -> Problem:
        subject = f"'{self.name}'" if self.name else "the record"
        return Problem("schema", f"{subject} {self.cause}", self.hint, place, topic=self.name)


def not_a(wanted: str, value: Row, hint: str = _CAST_HINT) -> Misfit:
    return Misfit(f"has {shown(value)}, which is not {wanted}", hint)


def shown(value: Row) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else f"a list of {len(value):,}"
    if isinstance(value, str | bytes):
        text = jsonable(value[: _SHOWN + 1])
        if not isinstance(text, str):
            return "binary data"
        return f"the text {text[:_SHOWN]!r}{'…' * (len(text) > _SHOWN)}"
    text = "null" if value is None else to_text(value)
    return text[:_SHOWN] + "…" * (len(text) > _SHOWN)


class Changes:
    """The values of one batch that were written as something else, folded by field."""

    def __init__(self) -> None:
        self.row = 0  # The one being converted.
        self.places: Any = None  # The batch's `Places`, for a change that depends on them.
        self.losses: dict[str, tuple[int, int, Any]] = {}  # As the writer's `Losses`.
        self._others: dict[tuple[str, str], tuple[int, Problem]] = {}

    def narrow(self, name: str, value: float | Decimal) -> float:
        """`value`, which must be in float32's range, as a float32."""
        if is_lost_in_float32(value):
            count, row, first = self.losses.get(name, (0, self.row, value))
            self.losses[name] = (count + 1, row, first)
        return shortest(float(value))

    def widen(self, name: str, value: int | Decimal) -> float:
        """`value`, which must be in a double's range, as a double."""
        if changes_in_double(value):
            message = f"a double changes '{name}': {shown(value)} becomes {float(value)!r}"
            hint = f"To keep every digit, use --cast {name}=bytes, or a decimal in --output-schema."
            self.warn("float64-loss", name, message, hint)
        return float(value)

    def warn(self, code: Code, name: str, message: str, hint: str) -> None:
        blank = Problem(code, message, hint, topic=name, repeats=0)
        row, first = self._others.get((code, name), (self.row, blank))
        self._others[code, name] = (row, first._replace(repeats=first.repeats + 1))

    def problems(self, place_of: Callable[[int], Place]) -> Iterator[Problem]:
        for name, (count, row, value) in self.losses.items():
            yield Problem(
                "float32-loss",
                f"float32 changes '{name}': {_plainly(value)} becomes {shortest(float(value))!r}",
                f"To keep every digit, use --cast {name}=bytes, or =int64 for whole numbers. "
                f"To round it, use --cast {name}=float.",
                place_of(row),
                topic=name,
                repeats=count,
            )
        for row, problem in self._others.values():
            yield problem._replace(place=place_of(row))


def _plainly(value: float | Decimal) -> str:
    """Alike for a row's integer or decimal, and for the double that a column has in its place."""
    if not isinstance(value, float) and changes_in_double(value):
        return shown(value)
    number = float(value)
    return repr(int(number) if abs(number) < EXACT_IN_DOUBLE and number.is_integer() else number)


def is_lost_in_float32(value: float | Decimal) -> bool:
    """A float may have its fraction rounded, but every digit of a decimal is meant."""
    if not isinstance(value, Decimal):
        return changes_in_float32(value)
    if not value.is_finite():
        return False
    return value != narrowed(float(value)) and value != Decimal(repr(shortest(float(value))))


def changes_in_double(value: int | Decimal) -> bool:
    """Whether neither the nearest double nor its shortest spelling is `value`."""
    number = float(value)
    return math.isfinite(number) and value != number and value != Decimal(repr(number))


def base64_bytes(value: Row) -> bytes | None:
    """What `{"base64": ...}` stands for. None for any other value."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("base64"), str):
        try:
            return a2b_base64(value["base64"], strict_mode=True)
        except ValueError:
            pass
    return None


def unquoted(value: Row) -> Row:
    """An integer that was quoted to keep it from jq, as the integer. Others pass as they are."""
    return int(value) if isinstance(value, str) and _QUOTED_INTEGER.fullmatch(value) else value


def to_integer(value: Row) -> int:
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        if abs(value) < EXACT_IN_DOUBLE:
            return int(value)
        hint = "It may have been rounded by jq: `tfr cat --int64-as-string` prevents that."
        raise not_a("an exact integer", value, hint)
    if isinstance(value, Decimal) and value.adjusted() < 400 and value == value.to_integral():
        return int(value)
    raise not_a("an integer", value)


def to_int64(value: Row) -> int:
    number = to_integer(value)
    if not -(2**63) <= number < 2**63:
        hint = "Keep its digits with --cast NAME=bytes, or leave the field out with --drop."
        raise Misfit(f"has {shown(number)}, which does not fit int64", hint)
    return number


def to_number(value: Row) -> float:
    """A float; or an int within int64, left as it is so that its rounding can be reported."""
    if isinstance(value, float):
        return value
    if isinstance(value, str) and value in SPECIAL_FLOATS:
        return SPECIAL_FLOATS[value]
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return int(value)
    if not isinstance(value, int | Decimal):
        raise not_a("a number", value)
    exact = Decimal(value)
    if exact.is_nan():
        return math.nan
    if exact.is_finite() and math.isinf(float(exact)):
        raise Misfit(f"has {shown(value)}, which is too large for a float")
    return float(exact)


def to_float32_range(value: Row) -> float:
    number = to_number(value)
    if 3.4e38 < abs(number) < math.inf and math.isinf(shortest(number)):
        hint = "Keep its digits with --cast NAME=bytes, or leave the field out with --drop."
        raise Misfit(f"has {shown(value)}, which is too large for float32", hint)
    return number


def to_bytes(value: Row) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        try:
            return value.encode()
        except UnicodeEncodeError:
            raise Misfit("has half of a surrogate pair, which UTF-8 cannot hold") from None
    if (decoded := base64_bytes(value)) is None:
        raise not_a("text or bytes", value)
    return decoded


def to_text(value: Row) -> str:
    """How JSON spells a scalar that is neither null nor bytes, without any quotes."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(jsonable(value)) if isinstance(value, str | int | float) else as_text(value)


def spelled(value: Row) -> bytes:
    """Bytes as they are, and any other scalar as its text."""
    return to_bytes(value if isinstance(value, str | bytes | dict | list) else to_text(value))
