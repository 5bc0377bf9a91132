"""An RLDS episode whose steps are given as an array for each field."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_STEPS = "steps"
_FLAGS = ("is_first", "is_last")


def with_listed_steps(record: Any) -> Any:
    """The episode with a list of steps, which RLDS needs. Any other record stays as it is."""
    steps = record.get(_STEPS) if isinstance(record, Mapping) else None
    if not isinstance(steps, Mapping) or not any(flag in steps for flag in _FLAGS):
        return record
    listed = _items(steps)
    return record if listed is None else {**record, _STEPS: listed}


def _items(column: Any) -> list[Any] | None:
    """A value for each step. None unless all that is inside has equally many."""
    if isinstance(column, Mapping):
        inside = [items for one in column.values() if (items := _items(one)) is not None]
        if len(inside) != len(column) or len(set(map(len, inside))) != 1:
            return None
        return [dict(zip(column, step, strict=True)) for step in zip(*inside, strict=True)]
    is_array = getattr(column, "ndim", 0) > 0
    return list(column) if is_array or isinstance(column, list | tuple) else None
