"""Runs the steps of the column options on a type, on rows and on columns."""

from __future__ import annotations

from typing import Any

from tfr_cli.conversion.column_work import ColumnWork, UseRows
from tfr_cli.conversion.columns.cast import Cast
from tfr_cli.conversion.columns.steps import ColumnStep, Rename, Types
from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.column_types import schema_of
from tfr_cli.model.scalars import Changes, Convert, Misfit, shown
from tfr_cli.model.types import (
    FORMER_NAME,
    SEQUENCE_PARTS,
    branches,
    columns_of,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
    merged,
    record_of,
    union,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import Example, Row, Schema
from tfr_cli.native.columns.column import Column


class ColumnStage:
    """Steps for plain columns, and others for the feature lists of a SequenceExample."""

    def __init__(self, plain: list[ColumnStep], lists: list[ColumnStep]) -> None:
        self._parts = dict(zip(SEQUENCE_PARTS, (plain, lists), strict=True))

    def plan(self, schema: Schema) -> Schema:
        """The output's type. Where the input's is known, this must come before `changer`."""
        if not is_sequence(schema):
            return _planned(schema, self._parts["context"], "Row")
        parts = columns_of(schema).items()
        return with_columns(schema, {n: _planned(t, self._parts[n], n) for n, t in parts})

    def changer(self, changes: Changes) -> Convert:
        parts = {name: _chained(steps, changes) for name, steps in self._parts.items()}

        def change(row: Row) -> Any:
            if not isinstance(row, dict):
                hint = "Column options work on objects. Choose a --decoder that gives them."
                raise Misfit(f"is {shown(row)}, which has no columns", hint)
            if not is_sequence_row(row):
                return parts["context"](row)
            return type(row)({n: v if v is None else parts[n](v) for n, v in row.items()})

        return change

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        if "feature_lists" not in table.type.names:
            return _changed_record(table, self._parts["context"], work)
        if not is_sequence(schema_of(table.type)):
            raise UseRows
        parts = table.fields.items()
        return table.with_fields({n: _changed_record(p, self._parts[n], work) for n, p in parts})


def _changed_record(record: Column, steps: list[ColumnStep], work: ColumnWork) -> Column:
    if record.type.kind != "record" or record.null_count:
        raise UseRows
    fields = record.fields
    for step in steps:
        fields = step.on_columns(fields, record.length, work)
    return record.with_fields(fields)


def _chained(steps: list[ColumnStep], changes: Changes) -> Convert:
    converts = [step.changer(changes) for step in steps]

    def change(row: dict[str, Any]) -> Any:
        columns: Any = dict(row)
        for convert in converts:
            columns = convert(columns)
        if isinstance(row, Example):
            return Example(sorted(columns.items()))
        return in_branch_of(row, columns)

    return change


def _planned(schema: Schema, steps: list[ColumnStep], name: str) -> Schema:
    records = [branch for branch in branches(schema) if kind_of(branch) == "record"]
    if len(records) > 1:
        planned = [_planned(record, steps, name) for record in records]
        _planned(merged(records), steps, name)  # The steps must be ready for rows of any of them.
        return union(planned, is_nullable(schema))
    records = list(map(unrolled, records))
    columns: Types = columns_of(records)
    fields = {field["name"]: field for record in records for field in record["fields"]}
    for step in steps:
        if isinstance(step, Cast):  # The input's own Arrow type must not come back.
            fields |= {n: fields[n] | {FORMER_NAME: None} for n in fields.keys() & step.kinds}
        if isinstance(step, Rename):  # A field's doc, default and Arrow type go with it.
            fields = {
                step.names.get(n, n): {FORMER_NAME: n} | field if n in step.names else field
                for n, field in fields.items()
                if n in columns
            }
        columns = step.plan(columns)
    if not records or (not columns and name != "Row"):
        return record_of(columns, name) if columns else {"type": "map", "values": "bytes"}
    record = records[0] | {"fields": [field | {"name": n} for n, field in fields.items()]}
    return union([with_columns(record, columns)], is_nullable(schema))
