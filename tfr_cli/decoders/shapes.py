"""Row-major values as nested lists, for tensors and numpy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import Any


def lists_in(shape: Sequence[int]) -> int:
    """How many lists `nested` makes. An empty shape such as [10**9, 0] is all lists."""
    return sum(accumulate(shape[:-1], mul, initial=1)) if shape else 0


def nested(values: list[Any], shape: Sequence[int]) -> Any:
    """`values` in lists of lists, the innermost of its class. With no dimensions, the value."""
    counts, innermost = accumulate(shape[:-1], mul, initial=1), type(values)
    for length, count in reversed(list(zip(shape, counts, strict=False))):
        values = [innermost(values[at * length : (at + 1) * length]) for at in range(count)]
        innermost = list
    return values[0]
