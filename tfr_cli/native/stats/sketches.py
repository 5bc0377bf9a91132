"""Feeding, merging and saving the sketches of a dataset's features.

`stats_open` gives a state that only these functions can use, one thread at a time. The core and
the twins save it as the same bytes. Records are numbered from `first`.

A byte string that begins with one of `marks`, where ? is any byte, is handed back for a closer
look. The others are counted as text or binary.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from functools import cache
from itertools import pairwise, repeat
from typing import Any

from tfr_cli.native import Buffer, compiled, fast_path
from tfr_cli.native.columns.column import Column
from tfr_cli.native.example.views import walk
from tfr_cli.native.example.wire import FLOAT, INT64
from tfr_cli.native.stats.columns import Columns, FeatureTally
from tfr_cli.native.stats.values import BINARY, TEXT
from tfr_cli.native.stats.words import SavedWords

State = Any
Marks = tuple[bytes, ...]
Marked = tuple[bytes, bool, int, bytes]  # A name, whether it is a list's, a record and a value.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]")


@compiled
def stats_open(saved: list[bytes], /) -> State:
    """From nothing, or from the saved sizes followed by the saved columns."""
    columns = Columns()
    if saved:
        columns.sizes.restore(SavedWords(saved[0]))
    for column in saved[1:]:
        columns.restore(column)
    return columns


@compiled
def stats_add_examples(
    state: State, frames: Buffer, reject: int, first: int, most: int, marks: Marks, /
) -> tuple[list[Marked], int, int]:
    """Stops before a rejected record, or within one that makes more than `most` columns."""
    marked: list[Marked] = []
    count = size = 0
    for record, end in walk(frames, reject):
        features = ((name, False, [feature]) for name, feature in record.features.items())
        lists = ((name, True, steps) for name, steps in record.lists.items())
        for name, is_list, steps in (*features, *lists):
            column = state.column(name.encode(), is_list)
            if is_list:
                column.steps.add(len(steps))
            for step in steps:
                if step.kind or is_list:
                    column.lengths.add(len(step.values))
                if step.kind:
                    column.values(step.kind, first + count)
                    marked += _add(column, step.kind, step.values, repeat(first + count), marks)
            if len(state.all) > most:
                return marked, count, size
        count, size = count + 1, end
    return marked, count, size


@compiled
def stats_add_values(
    state: State,
    name: bytes,
    is_list: bool,
    kind: int,
    items: array[int] | array[float] | list[bytes],
    rows: array[int],
    first: int,
    marks: Marks,
    /,
) -> list[Marked]:
    """`items` are of type "q", "d" or bytes. `rows` has each one's row, and is never empty."""
    column = state.column(name, is_list)
    column.values(kind, first + rows[0])
    return _add(column, kind, items, map(first.__add__, rows), marks)


@fast_path
def stats_add_table(
    state: State, table: Column, first: int, most: int, marks: Marks, has_gaps: bool, /
) -> tuple[list[Marked], list[tuple[bytes, int, int, int]]] | None:
    """Also gives each feature's name, its nulls inside lists, its kind, and how many of its
    values were counted as doubles too. None, with nothing added, if the rows must take it.

    With `has_gaps`, a field that is null was missing from its row."""
    return None


def _add(column: FeatureTally, kind: int, items: Any, records: Any, marks: Marks) -> list[Marked]:
    values, marked = column.kinds[kind], []
    for item, record in zip(items, records, strict=False):
        if kind % 4 == INT64:
            values.add_int(item)
        elif kind % 4 == FLOAT:
            values.add_float(item, record)
        else:
            values.add_bytes(item)
            if _pattern(marks).match(item):
                marked.append((column.name, column.is_list, record, item))
            else:
                binary = _NOT_TEXT.search(item.decode(errors="surrogateescape"))
                values.tally(BINARY if binary else TEXT, record)
    return marked


@cache
def _pattern(marks: Marks) -> re.Pattern[bytes]:
    choices = (b".".join(map(re.escape, mark.split(b"?"))) for mark in marks)
    return re.compile(b"|".join([b"(?!)", *choices]), re.DOTALL)


@compiled
def stats_add_lengths(
    state: State, name: bytes, is_list: bool, lengths: array[int], steps: array[int], /
) -> None:
    column = state.column(name, is_list)
    for spread, numbers in ((column.lengths, lengths), (column.steps, steps)):
        for number, count in Counter(numbers).items():
            spread.add(number, count)


@compiled
def stats_add_sizes(state: State, offsets: array[int], framing: int, /) -> None:
    """The records between `offsets`, less the `framing` bytes of each."""
    for size, count in Counter(end - start for start, end in pairwise(offsets)).items():
        state.sizes.add(size - framing, count)


@compiled
def stats_merge(state: State, later: State, shift: int, /) -> None:
    for theirs in later.all:
        state.column(theirs.name, theirs.is_list).merge(theirs, shift)
    state.sizes.merge(later.sizes)


@compiled
def stats_width(state: State, /) -> int:
    """The number of columns."""
    return len(state.all)


@compiled
def stats_save_sizes(state: State, /) -> bytes:
    return bytes(state.sizes.save())


@compiled
def stats_save_column(state: State, index: int, settled: bool, /) -> bytes:
    """A `settled` column is for reading, and must not be opened again."""
    column: FeatureTally = state.all[index]
    if settled:
        from copy import deepcopy

        column = deepcopy(column)
        for values in column.kinds.values():
            values.settle()
    return column.save()


@compiled
def stats_count_ranks(registers: Buffer, /) -> list[int]:
    """How many of a HyperLogLog's registers have each rank, up to the highest among them."""
    counts = Counter(registers)
    return [counts[rank] for rank in range(max(counts, default=-1) + 1)]
