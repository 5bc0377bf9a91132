"""Fuses the field steps of a plan into one change, of a type, of rows and of columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any

from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.column_types import schema_of
from tfr_cli.model.paths import row_parts, row_paths, type_paths
from tfr_cli.model.scalars import NULL_RECORD_HINT, Changes, Convert, Misfit, shown
from tfr_cli.model.schema import Field, Map, Schema
from tfr_cli.model.types import (
    SEQUENCE_PARTS,
    columns_of,
    is_nullable,
    is_sequence,
    is_sequence_row,
    merged,
    record_of,
    records_in,
    union,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import Example, Row
from tfr_cli.native.columns.column import Column
from tfr_cli.plan.field_steps import FieldSteps
from tfr_cli.plan.joined_parts import JoinedParts
from tfr_cli.steps.changes import (
    Change,
    ColumnWork,
    FieldStep,
    Likeness,
    Surroundings,
    Types,
    UseRows,
)
from tfr_cli.steps.lift import Lift

if TYPE_CHECKING:
    from tfr_cli.model.forms import Formed


def fused(fields: FieldSteps, single: frozenset[str], narrows: bool) -> FieldChange:
    """See `Surroundings` for the arguments."""

    def placed(steps: list[FieldStep], single: frozenset[str]) -> list[FieldStep]:
        nested = list(dict.fromkeys(name for step in steps for name in step.reads if "/" in name))
        around = (Surroundings(single, narrows, steps[at + 1 :], fields.uses) for at in count())
        own = [step.placed(next(around)) for step in steps]
        return [Lift(nested), *own] if nested else own

    first = [step.placed(Surroundings()) for step in fields.steps if step.sees_whole_record]
    later = [step for step in fields.steps if not step.sees_whole_record]
    for_lists = [step for step in later if step.takes_feature_lists]
    return FieldChange(placed(later, single), placed(for_lists, frozenset()), first)


class FieldChange(Change):
    """Steps for plain fields, and others for the feature lists of a SequenceExample.

    The `first` ones come before either, and see both parts of a SequenceExample as one.
    """

    def __init__(
        self, plain: list[FieldStep], lists: list[FieldStep], first: Sequence[FieldStep] = ()
    ) -> None:
        self.first = first
        self._for_records, self._joined = [*first, *plain], JoinedParts(first) if first else None
        self._parts = dict(zip(SEQUENCE_PARTS, (plain, lists), strict=True))

    def type_after(self, schema: Schema) -> Schema:
        """The output's type. Where the input's is known, this must come before any record."""
        if not is_sequence(schema):
            return _planned(schema, self._for_records, "Row")
        schema = self._joined.type_after(schema) if self._joined else schema
        parts = columns_of(schema).items()
        return with_columns(schema, {n: _planned(t, self._parts[n], n) for n, t in parts})

    def on_rows(self, changes: Changes) -> Convert:
        parts = {name: _chained(steps, changes) for name, steps in self._parts.items()}
        change_record = _chained(self._for_records, changes)
        change_joined = self._joined and self._joined.on_rows(changes)

        def change(row: Row) -> Any:
            if not isinstance(row, dict):
                hint = "Column options work on objects. Choose a --decoder that gives them."
                hint = NULL_RECORD_HINT if row is None else hint
                raise Misfit(f"is {shown(row)}, which has no columns", hint)
            if not is_sequence_row(row):
                return change_record(row)
            row = change_joined(row) if change_joined else row
            return type(row)({n: v if v is None else parts[n](v) for n, v in row.items()})

        return change

    def on_table(self, table: Column, work: ColumnWork) -> Column:
        if "feature_lists" not in table.type.names:
            return _changed_record(table, self._for_records, work)
        if self._joined or not is_sequence(schema_of(table.type)):
            raise UseRows
        parts = table.fields.items()
        return table.with_fields({n: _changed_record(p, self._parts[n], work) for n, p in parts})

    def on_formed(self, records: Formed) -> Formed:
        from tfr_cli.model import form_paths

        steps = self._for_records
        if any(step.changes_values and not isinstance(step, Lift) for step in steps):
            raise UseRows
        column, form = form_paths.records(records)
        if column.null_count or "feature_lists" in form.forms or form.row_class is not dict:
            raise UseRows
        fields: dict[str, Any] = form_paths.members(column, form)
        work = ColumnWork(Changes(), Likeness.EXACT, False)
        for step in steps:
            if not isinstance(step, Lift):
                # These steps go by the names alone.
                fields = step.on_columns(fields, column.length, work)
                continue
            for path in step.paths:
                rest, found = form_paths.taken_out(form_paths.with_members(column, fields), path)
                if path not in fields:
                    fields = form_paths.members(*form_paths.records(rest)) | {path: found}
        return form_paths.with_members(column, fields)


def _changed_record(record: Column, steps: list[FieldStep], work: ColumnWork) -> Column:
    if record.type.kind != "record" or record.null_count:
        raise UseRows
    fields = record.fields
    for step in steps:
        fields = step.on_columns(fields, record.length, work)
    return record.with_fields(fields)


def _chained(steps: list[FieldStep], changes: Changes) -> Convert:
    converts = [step.on_row(changes) for step in steps]

    def change(row: dict[str, Any]) -> Any:
        columns: Any = dict(row)
        for convert in converts:
            columns = convert(columns)
        if isinstance(row, Example):
            return Example(sorted(columns.items()))
        return in_branch_of(row, columns)

    return change


def _planned(schema: Schema, steps: list[FieldStep], name: str) -> Schema:
    records = records_in(schema)
    if len(records) > 1:
        planned = [_planned(record, steps, name) for record in records]
        _planned(merged(records), steps, name)  # The steps must be ready for rows of any of them.
        return union(planned, is_nullable(schema))
    record = unrolled(records[0]) if records else record_of({}, name)
    columns: Types = columns_of(record)
    fields = {field.name: field for field in record.fields}
    for step in steps:
        after = step.type_after(columns)
        # The input's own Arrow type must not come back.
        fields |= {n: fields[n].replace(former_name=None) for n in fields.keys() & step.retypes}
        # A renamed field's doc, default and Arrow type go with it.
        names = {n: step.name_after(n) for n in fields if n in columns}
        fields = {new: _renamed(fields[n], new) for n, new in names.items() if new is not None}
        columns = after
    if not columns and not (records and name == "Row"):
        return Map("bytes")
    record = with_columns(record.replace(fields=tuple(fields.values())), columns)
    return union([record], bool(records) and is_nullable(schema))


def _renamed(field: Field, name: str) -> Field:
    former_name = field.name if field.former_name == "" else field.former_name
    return field if name == field.name else field.replace(name=name, former_name=former_name)


class PatternChange(Change):
    """The field steps for records of no known type, whose own names say what a pattern means."""

    def __init__(self, fields: FieldSteps, narrows: bool) -> None:
        self._fields, self._narrows = fields, narrows

    def on_rows(self, changes: Changes) -> Convert:
        @lru_cache(64)
        def changer_for(paths: tuple[str, ...], top: tuple[str, ...]) -> Convert:
            return self._fused(paths, top).on_rows(changes)

        def change(row: Row) -> Row:
            parts = row_parts(row)
            paths = dict.fromkeys(path for part in parts for path in row_paths(part))
            top = (name for part in parts if isinstance(part, dict) for name in part)
            changed: Row = changer_for(tuple(paths), tuple(top))(row)
            return changed

        return change

    def on_table(self, table: Column, work: ColumnWork) -> Column:
        names = table.type.names
        is_flat = tuple(type_paths(schema_of(table.type))) == names
        if not is_flat or not set(self._fields.patterns).isdisjoint(names):
            raise UseRows
        return self._fused(names, names).on_table(table, work)

    def _fused(self, paths: tuple[str, ...], top: tuple[str, ...]) -> FieldChange:
        return fused(self._fields.expanded(paths, top), frozenset(), self._narrows)
