"""Serialising rows as framed Examples, in the one encoding that every parser reads alike.

Keys are sorted, a list is one packed run, and a map entry always has its key and its value.
"""

import math
import struct
from typing import Any

from tfr_cli.native import compiled
from tfr_cli.native.floats import narrowed, shortest
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.native.varints import varint

# For each feature that float32 changes: how many values, and the first one's row and value.
Losses = dict[str, tuple[int, int, float]]
_WHOLE_IN_FLOAT32 = 2**24  # It holds every whole number up to this.


@compiled
def frame_examples(
    rows: list[Any], kinds: dict[str, type], classes: tuple[type, ...], /
) -> tuple[bytes, Losses] | None:
    """The frames, or None unless every value is plainly of its feature's kind.

    `classes` are BytesList, FloatList, Int64List, Example and SequenceExample. A list of one of
    the first three has its own kind; other lists and bare values have the one in `kinds`. None
    is a kindless feature in an Example, and an absent one in any other dict. A memoryview is
    a list of float32.
    """
    writer = _Writer(kinds, classes)
    try:
        return pack_frames([writer.message(row) for row in rows]), writer.losses
    except (ValueError, OverflowError):
        return None


def changes_in_float32(value: float) -> bool:
    """Whether float32 changes the whole part of a number in its range, and not only a fraction.

    A float32's own shortest spelling, such as 1e30, is no change.
    """
    if not _WHOLE_IN_FLOAT32 < abs(value) < math.inf:
        return False
    return narrowed(float(value)) != math.trunc(value) and shortest(float(value)) != value


def field(number: int, body: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(body)) + body


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("not plain")


def _is_int64(value: Any) -> bool:
    return isinstance(value, int) and -(2**63) <= value < 2**63


class _Writer:
    def __init__(self, kinds: dict[str, type], classes: tuple[type, ...]) -> None:
        self._kinds, self._lists = kinds, classes[:3]
        self._example: Any = classes[3]
        self._sequence: Any = classes[4]
        self._row = -1
        self.losses: Losses = {}

    def message(self, row: Any) -> bytes:
        self._row += 1
        if type(row) is not self._sequence:
            return field(1, self._map(row, steps=False))
        context = self._map(row.get("context"), steps=False)
        return field(1, context) + field(2, self._map(row.get("feature_lists"), steps=True))

    def _map(self, members: Any, steps: bool) -> bytes:
        _require(isinstance(members, dict) and all(isinstance(name, str) for name in members))
        entries = []
        for name, value in sorted(members.items()):
            if value is None and type(members) is not self._example:
                continue
            if steps:
                _require(type(value) is list)
                body = b"".join(field(1, self._feature(name, step)) for step in value)
            else:
                body = self._feature(name, value)
            entries.append(field(1, field(1, name.encode()) + field(2, body)))
        return b"".join(entries)

    def _feature(self, name: str, value: Any) -> bytes:
        if value is None:
            return b""
        if isinstance(value, memoryview):
            _require(self._kinds.get(name, self._lists[1]) is self._lists[1])
            return field(2, field(1, bytes(value)) if value else b"")
        kind = self._kinds.get(name, type(value))
        _require(kind in self._lists and (type(value) is kind or type(value) not in self._lists))
        number = self._lists.index(kind) + 1
        values = value if isinstance(value, list) else [value]
        if number == 1:
            _require(all(isinstance(item, str | bytes) for item in values))
            blobs = (item.encode() if isinstance(item, str) else item for item in values)
            return field(number, b"".join(field(1, blob) for blob in blobs))
        if number == 2:
            run = self._floats(name, values)
        else:
            _require(all(map(_is_int64, values)))
            run = b"".join(map(varint, values))
        return field(number, run and field(1, run))

    def _floats(self, name: str, values: list[Any]) -> bytes:
        _require(all(isinstance(item, float) or _is_int64(item) for item in values))
        for item in filter(changes_in_float32, values):
            count, row, first = self.losses.get(name, (0, self._row, item))
            self.losses[name] = (count + 1, row, first)
        return struct.pack(f"<{len(values)}f", *map(float, values))
