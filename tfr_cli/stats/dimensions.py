"""A tensor's figures for each dimension: each place in its innermost lists.

A feature is a tensor if all those lists hold numbers, and have one length or are empty. That is
learnt from the records, so it holds in every format. One uneven list ends the work on a feature.
"""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterator
from itertools import chain
from operator import sub
from typing import Any, NamedTuple

from tfr_cli.model.scalars import SPECIAL_FLOATS
from tfr_cli.model.types import PAYLOAD_FIELD, is_sequence_row
from tfr_cli.native import Buffer
from tfr_cli.native.columns.column import Column
from tfr_cli.native.example.wire import INT64
from tfr_cli.native.stats import sketches as core
from tfr_cli.native.stats.columns import Columns
from tfr_cli.native.stats.spread import Spread
from tfr_cli.native.stats.values import ALL
from tfr_cli.native.stats.vectors import example_vectors, stats_add_vectors
from tfr_cli.stats.figures import Distribution, distribution
from tfr_cli.stats.kinds import DOUBLE

Key = tuple[bytes, bool]  # A feature's name, and whether it is a feature list.
MOST_DIMENSIONS = 128  # Longer lists are embeddings or tokens, which nobody reads by position.
_CODES = {"int": "i", "long": "q", "float": "f", "double": "d"}
_SECTIONS = {"context": False, "feature_lists": True}


class Dimension(NamedTuple):
    values: int  # With NaN and the infinities.
    numbers: Distribution | None  # None if no value is finite.


class _Vectors(NamedTuple):
    """A feature's innermost lists in one batch."""

    key: Key
    width: int  # 0 if they are not of one length, or not of numbers.
    code: str = "d"  # The numbers' type, in `array`.
    numbers: Buffer = b""  # End to end.
    kinds: tuple[int, ...] = ()  # What they are tallied as.


class DimensionTally:
    """It has a column of sketches for each dimension of each tensor."""

    def __init__(self) -> None:
        self._widths: dict[Key, int] = {}  # 0 for a feature that is no tensor.
        self._state = core.stats_open([])

    def __getstate__(self) -> dict[str, Any]:
        saved = [core.stats_save_sizes(self._state), *self._saved(settled=False)]
        return vars(self) | {"_state": saved}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, _state=core.stats_open(fields["_state"]))

    @property
    def has_tensors(self) -> bool:
        return any(self._widths.values())

    def add_examples(self, frames: Buffer) -> None:
        self._add(
            _Vectors((name, is_list), width, code, numbers, (INT64 if code == "q" else DOUBLE,))
            for name, is_list, width, code, numbers in example_vectors(frames, MOST_DIMENSIONS)
        )

    def add_table(self, table: Column) -> None:
        fields = table.fields
        if "feature_lists" in fields and fields.keys() <= _SECTIONS.keys():
            parts = [(fields[name], _SECTIONS[name]) for name in fields]
        else:
            parts = [(table, False)]
        for part, is_list in parts:
            for name, column in part.fields.items():
                self._add(self._in_column(column, name, is_list))

    def add_rows(self, rows: list[Any], float32: Container[Key] = ()) -> None:
        """The values of the `float32` features may be doubles of their shortest spelling."""
        lists: dict[Key, list[list[Any]]] = {}
        for row in rows:
            if is_sequence_row(row):
                for section, is_list in _SECTIONS.items():
                    for name, value in (row.get(section) or {}).items():
                        for step in value if is_list and isinstance(value, list) else [value]:
                            _gather(step, name, is_list, lists)
            else:
                for name, value in (row if isinstance(row, dict) else {PAYLOAD_FIELD: row}).items():
                    _gather(value, name, False, lists)
        self._add(self._in_lists(key, lists[key], key in float32) for key in sorted(lists))

    def merge(self, later: DimensionTally) -> None:
        core.stats_merge(self._state, later._state, 0)
        for key, width in later._widths.items():
            self._note(key, width)

    def figures(self) -> dict[tuple[Key, int], list[Dimension]]:
        """By feature, and by the kind that its numbers were tallied as."""
        found: dict[tuple[Key, int], list[Dimension]] = {}
        for index, saved in enumerate(self._saved(settled=True)):
            column = Columns(skipped=index).restore(saved)
            key = (column.name.rpartition(b"/")[0], column.is_list)
            for kind, values in column.kinds.items() if self._widths[key] else ():
                numbers = distribution(values.spread, values.counts, not values.floor)
                found.setdefault((key, kind), []).append(Dimension(values.tallies[ALL][0], numbers))
        return found

    def _saved(self, settled: bool) -> Iterator[bytes]:
        for index in range(core.stats_width(self._state)):
            yield core.stats_save_column(self._state, index, settled)

    def _note(self, key: Key, width: int) -> int:
        fits = 1 < width <= MOST_DIMENSIONS and self._widths.get(key, width) == width
        self._widths[key] = width if fits else 0
        return self._widths[key]

    def _add(self, found: Iterator[_Vectors]) -> None:
        for key, width, code, numbers, kinds in found:
            for kind in kinds if self._note(key, width) else ():
                stats_add_vectors(self._state, *key, kind, width, code, numbers)

    def _in_column(
        self, column: Column, name: str, is_list: bool, depth: int = 0
    ) -> Iterator[_Vectors]:
        if column.type.kind == "record":
            for inner, child in column.fields.items():
                yield from self._in_column(child, f"{name}/{inner}", is_list, depth)
        if column.type.kind != "array":
            return
        (items,), key = column.children, key_of(name, is_list)
        if items.type.kind not in _CODES:
            yield from self._in_column(items, name, is_list, depth + 1)
        elif self._widths.get(key) != 0 and items.length:
            offsets = _start(column.offsets, "i", column.length + 1).cast("i")
            width = next(filter(None, offsets))
            is_steps = is_list and not depth
            if is_steps or not 1 < width <= MOST_DIMENSIONS or items.null_count:
                yield _Vectors(key, 0)
                return
            is_even = set(map(sub, offsets[1:], offsets)) <= {0, width}
            code = _CODES[items.type.kind]
            kinds = (INT64, DOUBLE) if code in "iq" else (DOUBLE,)
            numbers = _start(items.values, code, items.length)
            yield _Vectors(key, width * is_even, code, numbers, kinds)

    def _in_lists(self, key: Key, lists: list[list[Any]], is_float32: bool) -> _Vectors:
        width = len(lists[0])
        if self._widths.get(key) == 0 or width > MOST_DIMENSIONS or set(map(len, lists)) != {width}:
            return _Vectors(key, 0)
        numbers: list[Any] = [
            SPECIAL_FLOATS.get(n, n) if type(n) is str else n for n in chain(*lists)
        ]
        classes = set(map(type, numbers))
        if bool in classes or not all(issubclass(one, int | float) for one in classes):
            return _Vectors(key, 0)
        if not all(-(2**63) <= n < 2**63 for n in numbers if isinstance(n, int)):
            return _Vectors(key, 0)
        code = "f" if is_float32 else "q" if classes == {int} else "d"
        # Integers may turn out to stand among floats.
        kinds = (INT64, DOUBLE) if code == "q" else (DOUBLE,)
        return _Vectors(key, width, code, array(code, numbers).tobytes(), kinds)


def may_be_tensor(lengths: Spread) -> bool:
    """By the lengths of an Example's feature so far."""
    return 1 < lengths.highest <= MOST_DIMENSIONS and len(lengths.buckets.keys() - {0}) == 1


def key_of(name: str, is_list: bool) -> Key:
    return name.encode(errors="backslashreplace"), is_list


def _start(buffer: Any, code: str, count: int) -> memoryview:
    """The bytes of a buffer's first `count` numbers."""
    return memoryview(buffer).cast("B")[: count * array(code).itemsize]


def _gather(value: Any, name: str, is_list: bool, lists: dict[Key, list[list[Any]]]) -> None:
    """Adds the innermost lists in `value` to `lists`."""
    if isinstance(value, dict):
        for inner, member in value.items():
            _gather(member, f"{name}/{inner}", is_list, lists)
    elif isinstance(value, list):
        first = next((item for item in value if item is not None), None)
        if isinstance(first, list | dict):
            for item in value:
                _gather(item, name, is_list, lists)
        elif value:
            lists.setdefault(key_of(name, is_list), []).append(value)
