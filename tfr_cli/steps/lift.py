"""Makes a nested field a column of its own, so that an option can name it as `parent/child`."""

from __future__ import annotations

from typing import Any

from tfr_cli.model.paths import taken_out, type_taken_out
from tfr_cli.model.scalars import Changes, Convert
from tfr_cli.model.types import (
    columns_of,
    record_of,
    with_columns,
)
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column, table_of
from tfr_cli.steps.changes import (
    ColumnWork,
    Fields,
    FieldStep,
    Likeness,
    Types,
    UseRows,
    or_use_rows,
)


class Lift(FieldStep):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def type_after(self, columns: Types) -> Types:
        record = record_of(columns, "")
        for path in self.paths:
            if path not in columns and (found := type_taken_out(record, path)):
                record = with_columns(found[0], columns_of(found[0]) | {path: found[1]})
        return columns_of(record)

    def on_row(self, changes: Changes) -> Convert:
        def change(columns: dict[str, Any]) -> Row:
            for path in self.paths:
                if path not in columns and (found := taken_out(columns, path)):
                    columns = found[0] | {path: found[1]}
            return columns

        return change

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        for path in self.paths:
            if path not in fields and (found := _taken_out(table_of(fields, length), path)):
                fields = found[0].fields | {path: found[1]}
                if found[1].null_count:  # Under a null parent, a row does not get the field.
                    work.at_most(Likeness.SPELLED)
        return fields


def _taken_out(column: Column, path: str) -> tuple[Column, Column] | None:
    """The column without the field at `path`, and that field."""
    if column.type.kind in ("map", "union"):
        raise UseRows
    if column.type.kind == "array":
        rest, field = or_use_rows(_taken_out(column.children[0], path))
        if field.null_count:
            raise UseRows
        return column.with_items(rest), column.with_items(field).as_nullable()
    fields = column.fields if column.type.kind == "record" else {}
    if path in fields:
        field = fields.pop(path)
        return column.with_fields(fields), field.as_nullable()
    for parent, below in fields.items():
        is_above = path.startswith(f"{parent}/")
        if is_above and (found := _taken_out(below, path[len(parent) + 1 :])):
            return column.with_fields(fields | {parent: found[0]}), found[1]
    return None
