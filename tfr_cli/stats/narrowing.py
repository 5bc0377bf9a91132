"""Statistics of a few features, where all of them together are past the `features` limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.limits import Limits
from tfr_cli.model.types import is_sequence_row
from tfr_cli.model.values import Row
from tfr_cli.native.stats import sketches as core
from tfr_cli.stats.tally import Tally


class NarrowTally(Tally):
    """Counts only the features that are `wanted`. It works on rows, and so is slow."""

    def __init__(self, limits: Limits, wanted: Callable[[str], bool]) -> None:
        super().__init__(limits)
        self._wanted = wanted

    def add(self, batch: Batch) -> Iterator[Problem]:
        if sizes := batch.stored_bounds():
            core.stats_add_sizes(self._state, *sizes)
        # An Example's lists keep their kinds only in the form that is not exact.
        for item in batch.decode(exact=not batch.as_example_frames()):
            if isinstance(item, Problem):
                yield item
            else:
                rows = list(map(self._record, item.rows))
                yield from self._add_decoded(RowBatch(rows, item.places, item.size, item.schema))

    def _record(self, row: Row) -> Any:
        if is_sequence_row(row):
            return {part: self._pruned(members, "") for part, members in row.items()}
        return self._pruned(row, "")

    def _pruned(self, value: Any, prefix: str) -> Any:
        if type(value) is list:
            return [self._pruned(item, prefix) for item in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for name, member in value.items():
            if _has_members(member):
                if _has_members(pruned := self._pruned(member, f"{prefix}{name}/")):
                    kept[name] = pruned
            elif self._wanted(prefix + name):
                kept[name] = member
        return kept


def _has_members(value: Row) -> bool:
    if type(value) is list:
        return any(map(_has_members, value))
    return isinstance(value, dict) and bool(value)
