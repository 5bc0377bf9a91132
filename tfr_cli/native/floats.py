"""Narrowing a number to float32, and the shortest spelling of the result."""

import math
import struct

from tfr_cli.native import compiled

_FLOAT32 = struct.Struct("<f")
_AMBIGUOUS = 7.038531e-26  # Is one float32 if read directly, and another if read as a double.


def narrowed(value: float) -> float:
    try:
        return float(_FLOAT32.unpack(_FLOAT32.pack(value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


@compiled
def shortest(value: float, /) -> float:
    """The double with the fewest digits that narrows to the same float32 as `value` does."""
    value = narrowed(value)
    if not math.isfinite(value) or not value:
        return value
    # Six digits always survive in a normal float32, so %g finds any shorter spelling at six.
    for digits in range(6 if abs(value) > 1e-37 else 1, 10):
        nearest = float(f"{value:.{digits}g}")
        if narrowed(nearest) == value and abs(nearest) != _AMBIGUOUS:
            return nearest
        if abs(math.frexp(value)[0]) == 0.5:  # A power of two has twice the room above it.
            from decimal import ROUND_UP, Context

            above = float(Context(digits, ROUND_UP).create_decimal_from_float(value))
            if narrowed(above) == value:
                return above
    return value
