"""Single values as an expression sees them, and what each operator makes of them.

A value is a number (a bool too, and a decimal as a Fraction), bytes (text is its UTF-8), a
Moment, or an object, which no operator takes. None is unknown, and never gets here.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

from tfr_cli.expressions.tree import ExpressionFault
from tfr_cli.model.blobs import blob_kind, image_size
from tfr_cli.model.moments import nanoseconds, own_kind
from tfr_cli.model.scalars import SPECIAL_FLOATS, Misfit, shown
from tfr_cli.native.floats import shortest

NUMBERS = (int, float, Fraction)
_BEYOND_FLOAT32 = 3.4028235677973366e38  # The least number that rounds to infinity.
_LARGEST_EXPONENT = 1000  # Of a decimal that is kept exact. A few bytes can state a huge one.


class Moment(NamedTuple):
    nanos: int  # Since 1970 in UTC, or since midnight.
    is_time: bool

    @property
    def kind(self) -> str:
        """The type that it is spelled as."""
        return "time-micros" if self.is_time else "timestamp-nanos"


class _StoredMoment(Moment):
    """One that a record has. It compares as any other."""

    kind = ""


class _FloatWord(bytes):
    """Text such as "NaN", which is how JSON has that float. Beside a number, it is one."""


def value_of(stored: Any) -> Any:
    if isinstance(stored, str) and stored in SPECIAL_FLOATS:
        return _FloatWord(stored.encode())
    if isinstance(stored, str | UUID):
        return str(stored).encode(errors="surrogatepass")
    if isinstance(stored, date | time):
        is_local = isinstance(stored, datetime) and stored.tzinfo is None
        return stored_moment(stored, "local-" * is_local + own_kind(stored))
    if isinstance(stored, Decimal):
        is_exact = stored.is_finite() and abs(stored.adjusted()) < _LARGEST_EXPONENT
        return Fraction(stored) if is_exact else float(stored)
    return stored


def stored_moment(value: bytes | date | time, kind: str) -> Moment:
    moment = _StoredMoment(*moment_of(value, isinstance(value, time)))
    moment.kind = kind
    return moment


def moment_of(value: bytes | date | time, is_time: bool) -> Moment:
    spelled = value.decode(errors="replace") if isinstance(value, bytes) else value
    try:
        return Moment(nanoseconds(spelled, "time" if is_time else "timestamp"), is_time)
    except (ValueError, Misfit):
        wanted = "a time, such as '14:30'" if is_time else "a date, such as '2024-01-31T14:30'"
        raise ExpressionFault(f"has {shown(value)} beside a moment", f"Write {wanted}.") from None


def is_float32_range(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < _BEYOND_FLOAT32


def as_float32(literal: Any) -> Any:
    """A literal beside a float32. One that is beyond every float32 stays as it is."""
    return shortest(float(literal)) if is_float32_range(literal) else literal


def described(value: Any) -> str:
    if isinstance(value, Moment):
        return "a time" if value.is_time else "a date"
    if isinstance(value, bool) or not isinstance(value, NUMBERS):
        return shown(value)
    if isinstance(value, int | Fraction) and not -(10**40) < value < 10**40:
        return "a huge number"
    return f"the number {shown(float(value) if isinstance(value, Fraction) else value)}"


def _needs(wanted: str, value: Any) -> ExpressionFault:
    inside = next(iter(value), "b") if isinstance(value, dict) else None
    hint = "" if inside is None else f"Name a field inside it, as in `…/{inside}`."
    return ExpressionFault(f"needs {wanted}, and has {described(value)}", hint)


def number(value: Any) -> Any:
    if isinstance(value, _FloatWord):
        return SPECIAL_FLOATS[value.decode()]
    if not isinstance(value, NUMBERS):
        raise _needs("a number", value)
    return value


def text(value: Any) -> bytes:
    if not isinstance(value, bytes):
        raise _needs("text or bytes", value)
    return value


def truth(value: Any) -> bool:
    if not isinstance(value, (*NUMBERS, _FloatWord)):
        raise _needs("a truth", value)
    return bool(value)


def alike(left: Any, right: Any) -> tuple[Any, Any]:
    """The two in forms that Python compares as the language does."""
    if isinstance(left, bytes) and isinstance(right, bytes):
        return left, right
    if isinstance(left, NUMBERS) and isinstance(right, NUMBERS):
        if type(left) is Fraction or type(right) is Fraction:
            return _as_spelled(left), _as_spelled(right)
        return left, right
    if all(isinstance(value, (*NUMBERS, _FloatWord)) for value in (left, right)):
        return number(left), number(right)
    if isinstance(left, Moment) and isinstance(right, bytes):
        right = moment_of(right, left.is_time)
    elif isinstance(right, Moment) and isinstance(left, bytes):
        left = moment_of(left, right.is_time)
    if isinstance(left, Moment) and isinstance(right, Moment) and left.is_time == right.is_time:
        return left, right
    if isinstance(left, dict) or isinstance(right, dict):
        raise _needs("plain values", {})
    hint = "Write text and dates in quotes, and numbers without. `tfr schema` shows the types."
    raise ExpressionFault(f"has {described(left)} beside {described(right)}", hint)


def _as_spelled(value: Any) -> Any:
    """Beside a decimal, 19.99 is not the nearest double but that very number."""
    return (
        Fraction(repr(float(value))) if isinstance(value, float) and math.isfinite(value) else value
    )


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda left, right: compare(*alike(left, right))


def _arithmetic(work: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def calculate(left: Any, right: Any) -> Any:
        try:
            return work(*alike(number(left), number(right)))
        except ZeroDivisionError:
            raise ExpressionFault(
                "divides by zero", "Rule that out first: x / n if n != 0 else None."
            ) from None
        except OverflowError:
            raise ExpressionFault("has a number that is too large for a float") from None

    return calculate


_add_numbers = _arithmetic(operator.add)


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, bytes) and isinstance(right, bytes):
        return left + right
    return _add_numbers(left, right)


def _side(which: int) -> Callable[[Any], int | None]:
    return lambda value: size[which] if (size := image_size(text(value))) else None


ON_TWO: dict[str, Callable[[Any, Any], Any]] = {
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "+": _add,
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(operator.truediv),
    "//": _arithmetic(operator.floordiv),
    "%": _arithmetic(operator.mod),
    "contains": lambda whole, part: text(whole).find(text(part)) >= 0,
    "startswith": lambda whole, part: text(whole).startswith(text(part)),
    "endswith": lambda whole, part: text(whole).endswith(text(part)),
}
ON_ONE: dict[str, Callable[[Any], Any]] = {
    "truth": truth,
    "not": lambda value: not truth(value),
    "negative": lambda value: -number(value),
    "abs": lambda value: abs(number(value)),
    "isnan": lambda value: number(value) != number(value),
    "isfinite": lambda value: abs(number(value)) < math.inf,
    "size": lambda value: len(text(value)),
    "kind": lambda value: blob_kind(text(value)).name.encode(),
    "width": _side(0),
    "height": _side(1),
}
