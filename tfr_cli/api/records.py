"""`Records`: a dataset as a sequence."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, SupportsIndex, Unpack

from tfr_cli.api.display import as_html, as_text, call_text, column_types, value_rows
from tfr_cli.api.keywords import Inputs, dataset_of, paths_of
from tfr_cli.api.wording import naming_keywords, reword
from tfr_cli.errors import Problem, TfrError, UsageError, error_for
from tfr_cli.formats.batch import Batch, RowBatch, map_batches
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.options.typed import ReadKeywords
from tfr_cli.plan.plan import as_values, make_plan
from tfr_cli.render.text import plural
from tfr_cli.sinks.rows import python_rows
from tfr_cli.sinks.table import TableScan
from tfr_cli.source.random_access import RandomAccessFile
from tfr_cli.steps.base import Scope
from tfr_cli.steps.registry import first_option
from tfr_cli.storage.paths import anchored
from tfr_cli.storage.ranges import RangeReader


class Records:
    """The records of `read`, by position: `len(records)`, `records[7]`, `records[[3, 1]]`.

    It can be pickled, and shared among threads and forked processes. Damage raises DataError:
    here if it hides where the records are, and otherwise when its record is asked for.
    With `arrays`, numbers come as numpy's arrays, which a loader stacks as `[batch, k]`.
    """

    @naming_keywords()
    def __init__(
        self,
        inputs: Inputs,
        decoder: str | None = None,
        *,
        arrays: bool = False,
        **options: Unpack[ReadKeywords],
    ) -> None:
        settings = Settings.from_keywords("read", {"decoder": decoder, **options}, "Records")
        _require_fixed_places(settings)
        paths = paths_of(inputs)
        with dataset_of(paths, settings) as dataset:
            self._table = table = TableScan(dataset, settings) if arrays else None
            plan = table.plan if table else make_plan(dataset, settings, as_values(settings))
            self._shaper, reading, explodes = plan.shaper, plan.options, bool(settings.explode)
            self._files = [
                RandomAccessFile(dataset, input, reading, explodes) for input in dataset.inputs
            ]
        self._firsts = list(accumulate((file.count for file in self._files), initial=0))
        self._as_stored = plan.shaper.does_nothing and not (plan.options.folders or arrays)
        self._strict, self._notices = settings.strict, dataset.job.notices
        self._warned: set[tuple[str, str]] = set()
        self._settings, self._specs = settings, list(map(anchored, paths))
        given = {"arrays": arrays or None, **options}
        self._call = call_text("Records", paths, decoder, given)
        self._start_reading()

    def _start_reading(self) -> None:
        self._ranges = RangeReader()
        # Records that are read in order mostly lie in the same block as the one before.
        self._last: tuple[RandomAccessFile, int, list[Batch]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_ranges", "_last")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_reading()

    def __repr__(self) -> str:
        """The same in every process: Grain compares it when it resumes from a checkpoint."""
        return as_text(*self._summary)

    def _repr_html_(self) -> str:
        return as_html(*self._summary)

    @cached_property
    def _summary(self) -> tuple[str, dict[str, str]]:
        """Loaders ask for a repr, so it reads one record, where `schema` may read them all."""
        heading = f"{self._call}: {plural(len(self), 'record')}"
        with suppress(TfrError, IndexError):
            return f"{heading}, of which the first has", value_rows(self[0])
        return heading, {}

    @cached_property
    def schema(self) -> dict[str, str]:
        """Each feature's name, with its type in words. Finding it may take a pass."""
        if self._table:
            return column_types(self._table.maker.schema)
        with naming_keywords(), dataset_of(self._specs, self._settings) as dataset:
            return column_types(TableScan(dataset, self._settings).maker.schema)

    def head(self, n: int = 5) -> list[Any]:
        return self.__getitems__(range(min(n, len(self))))

    def __len__(self) -> int:
        return self._firsts[-1]

    def __iter__(self) -> Iterator[Any]:
        return map(self._record, range(len(self)))

    def __getitem__(self, key: SupportsIndex | slice | Iterable[SupportsIndex]) -> Any:
        try:
            position = operator.index(key)  # type: ignore[arg-type]
        except TypeError:
            if isinstance(key, slice):
                return self.__getitems__(range(len(self))[key])
            if isinstance(key, Iterable):
                return self.__getitems__(key)
            raise
        return self._record(position)

    def __getitems__(self, keys: Iterable[SupportsIndex]) -> list[Any]:
        positions = list(map(operator.index, keys))
        records: list[Any] = [None] * len(positions)
        for at in sorted(range(len(positions)), key=positions.__getitem__):
            records[at] = self._record(positions[at])
        return records

    def _record(self, position: int) -> Any:
        firsts = self._firsts
        if not -firsts[-1] <= position < firsts[-1]:
            raise IndexError(f"there is no record {position} among {firsts[-1]:,}")
        position %= firsts[-1]
        number = bisect_right(firsts, position) - 1
        file, record = self._files[number], position - firsts[number]
        (offsets, records), last = file.contents, self._last
        block = record if type(records) is range else bisect_right(records, record) - 1
        try:
            if last is None or last[1] != block or last[0] is not file:
                data = b""
                if offsets:
                    data = self._ranges.read(file.input, offsets[block], offsets[block + 1])
                if self._as_stored and (row := file.reader.only_row(data)):
                    return row
                batches, warnings = file.read(block, data)
                for warning in warnings:
                    self._report(warning)
                self._last = last = file, block, batches
            return self._shaped(_alone(last[2], record - records[block]))
        except TfrError as error:  # `naming_keywords` would slow every record.
            reword(error)
            raise

    def _shaped(self, record: Batch) -> Any:
        shaper = self._shaper
        if shaper.checks:  # Or else their tallies would grow with every epoch.
            shaper = shaper.clone()
        table, rows = self._table, []
        make = table.maker.encode if table else partial(python_rows, shaper=shaper)
        for item in map_batches(make, shaper.shape(record)):
            if isinstance(item, Problem):
                self._report(item)
            elif table:
                from tfr_cli.api.rectangles import record_arrays

                rows.append(record_arrays(item, table.maker.schema))
            else:
                assert isinstance(item, RowBatch)
                rows += item.rows
        (row,) = rows
        return row

    def _report(self, problem: Problem) -> None:
        problem = self._notices.judged(problem)
        if problem.severity == "error" or self._strict:
            raise error_for(problem)
        if (problem.code, problem.topic) not in self._warned:
            self._warned.add((problem.code, problem.topic))
            self._notices.warn_of(problem)


def _require_fixed_places(settings: Settings) -> None:
    moving = first_option(settings, lambda step: step.drops_records or step.scope > Scope.RECORD)
    others = (one for one in settings.given() if one.purpose & (For.SKIPPING_DAMAGE | For.WATCHING))
    if option := moving or next(others, None):
        raise UsageError(
            f"Records gives every record in its place, and so cannot take `{option.keyword}`",
            "Choose by position, or first write the chosen records with `tfr convert`.",
        )


def _alone(batches: list[Batch], row: int) -> Batch:
    """A batch of just this row of them all."""
    for batch in batches:
        if row < batch.count:
            break
        row -= batch.count
    return batch.take(range(row, row + 1))
