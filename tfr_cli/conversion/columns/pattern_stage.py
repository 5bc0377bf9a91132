"""The column options for records of no known type, when a pattern is among them."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from tfr_cli.conversion.column_work import ColumnWork, UseRows
from tfr_cli.conversion.columns.plan import ColumnChanges
from tfr_cli.conversion.columns.stage import ColumnStage
from tfr_cli.model.column_types import schema_of
from tfr_cli.model.paths import row_parts, row_paths, type_paths
from tfr_cli.model.scalars import Changes, Convert
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column

Names = tuple[str, ...]


class PatternStage(NamedTuple):
    """Each record's own names say what the patterns stand for."""

    columns: ColumnChanges
    narrows: bool

    def changer(self, changes: Changes) -> Convert:
        @lru_cache(64)
        def changer_for(paths: Names, top: Names) -> Convert:
            return self._stage(paths, top).changer(changes)

        def change(row: Row) -> Row:
            parts = row_parts(row)
            paths = dict.fromkeys(path for part in parts for path in row_paths(part))
            top = (name for part in parts if isinstance(part, dict) for name in part)
            changed: Row = changer_for(tuple(paths), tuple(top))(row)
            return changed

        return change

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        names = table.type.names
        is_flat = tuple(type_paths(schema_of(table.type))) == names
        if not is_flat or not set(self.columns.patterns).isdisjoint(names):
            raise UseRows
        return self._stage(names, names).on_columns(table, work)

    def _stage(self, paths: Names, top: Names) -> ColumnStage:
        return self.columns.expanded(paths, top).stage(frozenset(), self.narrows)
