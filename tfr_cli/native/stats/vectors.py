"""Vectors: lists of numbers of one length, laid end to end, and tallied by position."""

from __future__ import annotations

from array import array
from typing import Any

from tfr_cli.native import Buffer, compiled
from tfr_cli.native.example.views import walk
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.native.stats.sketches import State


@compiled
def example_vectors(frames: Buffer, most: int, /) -> list[tuple[bytes, bool, int, str, bytes]]:
    """For each feature that has values: its name, whether it is a feature list, its width, the
    `array` code of its numbers, and those.

    The width is 0, with no numbers, unless its lists all hold 2 to `most` numbers, of one count
    and kind.
    """
    found: dict[tuple[bytes, bool], tuple[int, array[Any]]] = {}
    for record, _ in walk(frames, 0):
        features = ((name, False, [feature]) for name, feature in record.features.items())
        lists = ((name, True, steps) for name, steps in record.lists.items())
        for name, is_list, steps in (*features, *lists):
            for step in (step for step in steps if step.values):
                key, code = (name.encode(), is_list), "d" if step.kind == FLOAT else "q"
                width, numbers = found.setdefault(key, (len(step.values), array(code)))
                is_like = (width, numbers.typecode) == (len(step.values), code)
                if is_like and step.kind != BYTES and 1 < width <= most:
                    numbers.extend(step.values)
                else:
                    found[key] = 0, array("q")
    return [(*key, width, one.typecode, one.tobytes()) for key, (width, one) in found.items()]


@compiled
def stats_add_vectors(
    state: State, name: bytes, is_list: bool, kind: int, width: int, code: str, numbers: Buffer, /
) -> None:
    """Adds the numbers at each position to the column `name/position`.

    `code` is theirs in `array`: i, q, f or d. Only the first two can be tallied as INT64.
    """
    items = array(code, bytes(numbers))
    for at in range(width):
        values = state.column(b"%s/%d" % (name, at), is_list).values(kind, 0)
        for item in items[at::width]:
            if kind == INT64:
                values.add_int(item)
            else:
                values.add_float(float(item), 0)
