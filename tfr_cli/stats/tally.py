"""Gathers the statistics of a dataset's records, in one pass and in bounded memory."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.limits import Limits
from tfr_cli.model.blobs import TEXT
from tfr_cli.model.scalars import SPECIAL_FLOATS
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import table_type
from tfr_cli.native import Buffer
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.native.stats import sketches as core
from tfr_cli.native.stats.columns import Columns, FeatureTally, saved_lengths
from tfr_cli.native.stats.spread import Spread
from tfr_cli.native.stats.words import SavedWords
from tfr_cli.stats.blobs import MARKS, BlobCount, BlobCounts
from tfr_cli.stats.dimensions import DimensionTally, Key, key_of, may_be_tensor
from tfr_cli.stats.gaps import columns_to_tally
from tfr_cli.stats.kinds import DOUBLE, stored
from tfr_cli.stats.measures import HEIGHTS, TIME_MARKS, TIMES, WIDTHS, iso_time, iso_times
from tfr_cli.stats.rows import (
    Cells,
    Float32Names,
    RowColumn,
    row_columns,
    too_many_features,
)

_SPECIAL = {text.encode(): number for text, number in SPECIAL_FLOATS.items()}


class Tally:
    """An Accumulator of statistics. It numbers records from its own first one."""

    def __init__(self, limits: Limits, measured: bool = False, by_dimension: bool = False) -> None:
        """`measured` also tallies the sides of images, and the times that text spells."""
        self.limits = limits
        # Each measure has a tally of its own, in which it stands under its feature's name.
        self.measures = {name: Tally(limits) for name in (WIDTHS, HEIGHTS, TIMES) if measured}
        self._marks = MARKS + TIME_MARKS if measured else MARKS
        self.dimensions = DimensionTally() if by_dimension else None
        self._valueless: list[int] = []  # The columns in which Examples have had no value yet.
        self._valued: set[tuple[str, bool]] = set()  # Those in which rows have had one.
        self.records = 0
        self.blobs: dict[Key, BlobCounts] = {}
        self.nulls: Counter[Key] = Counter()
        # In rows, `1` or "NaN" may turn out to stand among floats, so each is counted as a double
        # too. This is how many were, by the kind that they are written as.
        self.doubled: Counter[tuple[Key, int]] = Counter()
        self._state = core.stats_open([])
        self._float32: tuple[Schema, Float32Names] | None = None

    def __getstate__(self) -> dict[str, Any]:
        columns = (core.stats_save_column(self._state, at, False) for at in range(self._width))
        saved = [core.stats_save_sizes(self._state), *columns]
        return vars(self) | {"_state": saved, "_float32": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, _state=core.stats_open(fields["_state"]))

    def add_sizes(self, stored: Batch) -> Iterable[Problem]:
        """Take in the sizes of records as their file has them, whichever fields are then kept."""
        if sizes := stored.stored_bounds():
            core.stats_add_sizes(self._state, *sizes)
        return ()

    def add(self, batch: Batch) -> Iterator[Problem]:
        if not (examples := batch.examples()):
            if not self._add_table(batch):
                yield from self._add_decoded(batch)
            return
        first = self.records

        def add_examples(frames: Buffer, reject: int) -> tuple[None, int, int]:
            width = self._width
            marked, count, size = core.stats_add_examples(
                self._state, frames, reject, self.records, self._most_columns, self._marks
            )
            self.records += count
            self._check_width(batch, self.records - first)
            self._look_at(marked)
            if self.dimensions and (self._has_new_candidate(width) or self.dimensions.has_tensors):
                self.dimensions.add_examples(memoryview(frames)[:size])
            return None, count, size

        for found in examples.walk_examples(add_examples):
            if isinstance(found, Problem):
                yield found
            elif not isinstance(found, tuple):
                yield from self._add_decoded(found)

    def merge(self, later: Tally, shift: int) -> None:
        core.stats_merge(self._state, later._state, self.records)
        for key, counts in later.blobs.items():
            for name, count in counts.items():
                self.blobs.setdefault(key, BlobCounts()).add(name, count, self.records)
        for name, measure in self.measures.items():
            measure.merge(later.measures[name], shift)
        if self.dimensions and later.dimensions:
            self.dimensions.merge(later.dimensions)
        self.nulls.update(later.nulls)
        self.doubled.update(later.doubled)
        self.records += later.records

    @property
    def is_too_wide(self) -> bool:
        return self._width > self.limits.features

    def sizes(self) -> Spread:
        sizes = Columns().sizes
        sizes.restore(SavedWords(core.stats_save_sizes(self._state)))
        return sizes

    def columns(self) -> Iterator[FeatureTally]:
        """One at a time, since as Python's objects they take far more memory."""
        for index in range(self._width):
            yield Columns(skipped=index).restore(core.stats_save_column(self._state, index, True))

    @property
    def _width(self) -> int:
        return core.stats_width(self._state)

    @property
    def _most_columns(self) -> int:
        return min(self.limits.features, 2**62)

    def _has_new_candidate(self, first: int) -> bool:
        """Whether a feature that has just got its first values may be a tensor, and so is worth
        a second reading. The columns from `first` on are new."""
        columns = [*self._valueless, *range(first, self._width)]
        lengths = [saved_lengths(core.stats_save_column(self._state, at, False)) for at in columns]
        self._valueless = [at for at, one in zip(columns, lengths, strict=True) if one.highest < 1]
        return any(map(may_be_tensor, lengths))

    def _check_width(self, batch: Batch, row: int) -> None:
        if self.is_too_wide:
            raise too_many_features(self.limits, batch.places[row])

    def _look_at(self, marked: list[core.Marked]) -> None:
        by_feature: dict[Key, list[core.Marked]] = defaultdict(list)
        for key, run in groupby(marked, itemgetter(0, 1)):
            by_feature[key] += run
        for key, values in by_feature.items():
            self._look_at_feature(key, values)

    def _look_at_feature(self, key: Key, marked: list[core.Marked]) -> None:
        counts = self.blobs.setdefault(key, BlobCounts())
        times, timed_records, widths, heights = (array("q") for _ in range(4))
        if all_times := iso_times(list(map(itemgetter(3), marked))):
            timed_records.append(min(map(itemgetter(2), marked)))
            times, marked = all_times, []
        for _, _, record, data in marked:
            if (time := iso_time(data)) is not None:
                times.append(time)
                timed_records.append(record)
            elif sides := counts.look_at(data, record):
                widths.append(sides[0])
                heights.append(sides[1])
        if times:
            counts.add(TEXT.name, BlobCount(len(times), min(timed_records)))
        for name, numbers in ((TIMES, times), (WIDTHS, widths), (HEIGHTS, heights)):
            if numbers and self.measures:
                rows = array("q", [0]) * len(numbers)
                core.stats_add_values(self.measures[name]._state, *key, INT64, numbers, rows, 0, ())

    def _add_table(self, batch: Batch) -> bool:
        """False if the rows must take the batch."""
        columns, has_gaps = columns_to_tally(batch)
        added = columns and core.stats_add_table(
            self._state, columns.table, self.records, self._most_columns, self._marks, has_gaps
        )
        if not (columns and added):
            return False
        if self.dimensions:
            self.dimensions.add_table(columns.table)
        marked, features = added
        self._look_at(marked)
        for name, nulls, kind, doubled in features:
            self.nulls[name, False] += nulls
            self.doubled[(name, False), kind] += doubled
        self.records += batch.count
        return True

    def _add_decoded(self, batch: Batch) -> Iterator[Problem]:
        for item in batch.decode(exact=True):
            if isinstance(item, Problem):
                yield item
                continue
            known = len(self._valued)
            columns = row_columns(item.rows, self.limits, item.places[0].path)
            for column in columns:
                self._add_column(column, item)
                self._check_width(item, column.first)
                if column.values:
                    self._valued.add((column.name, column.is_list))
            if self.dimensions and (self.dimensions.has_tensors or len(self._valued) > known):
                narrow = {
                    key_of(column.name, column.is_list)
                    for column in columns
                    if self._is_float32(column, item)
                }
                self.dimensions.add_rows(item.rows, narrow)
            self.records += item.count

    def _add_column(self, column: RowColumn, batch: RowBatch) -> None:
        key = key_of(column.name, column.is_list)
        core.stats_add_lengths(
            self._state, *key, array("q", column.lengths), array("q", column.steps)
        )
        if column.nulls:
            self.nulls[key] += column.nulls
        kinds, doubled = _by_kind(column.values, column.rows)
        self.doubled.update({(key, kind): count for kind, count in doubled.items()})
        for kind, (values, rows) in kinds.items():
            if kind == DOUBLE and self._is_float32(column, batch):
                kind, values = FLOAT, array("f", values).tolist()
            items: Any = (
                values if kind == BYTES else array("d" if kind % 4 == FLOAT else "q", values)
            )
            places = (array("q", rows), self.records)
            marked = core.stats_add_values(self._state, *key, kind, items, *places, self._marks)
            self._look_at(marked)

    def _is_float32(self, column: RowColumn, batch: RowBatch) -> bool:
        return column.is_float32 or bool(batch.schema and column.name in self._narrow(batch.schema))

    def _narrow(self, schema: Schema) -> Float32Names:
        if not self._float32 or self._float32[0] is not schema:
            self._float32 = (schema, Float32Names(table_type(schema, self.limits)))
        return self._float32[1]


def _by_kind(values: Sequence[Any], rows: Sequence[int]) -> tuple[dict[int, Cells], dict[int, int]]:
    """The stored values of each kind, and how many of each kind are among the doubles too."""
    classes = set(map(type, values))
    if classes == {float}:
        return {DOUBLE: (values, rows)}, {}
    if classes == {int} and min(values) >= -(2**63) and max(values) < 2**63:
        return {INT64: (values, rows), DOUBLE: (values, rows)}, {INT64: len(values)}
    if classes == {str}:
        texts = [text.encode("utf-8", "surrogatepass") for text in values]
        if _SPECIAL.keys().isdisjoint(texts):
            return {BYTES: (texts, rows)}, {}
    kinds: dict[int, tuple[list[Any], list[int]]] = {}
    doubled: Counter[int] = Counter()

    def put(kind: int, item: Any, row: int) -> None:
        cells = kinds.get(kind) or kinds.setdefault(kind, ([], []))
        cells[0].append(item)
        cells[1].append(row)

    for value, row in zip(values, rows, strict=True):
        kind, item = stored(value)
        put(kind, item, row)
        if kind == INT64 or (isinstance(value, str) and item in _SPECIAL):
            put(DOUBLE, _SPECIAL.get(item, item), row)
            doubled[kind] += 1
    return dict(kinds), doubled
