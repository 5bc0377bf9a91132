"""Examples and SequenceExamples as columns with a form, when no type is known for them."""

from __future__ import annotations

from typing import Any

from tfr_cli.model.forms import FEATURE, PLAIN, Fields, Form, Formed, Lists, sparse_fields
from tfr_cli.model.values import Example, SequenceExample
from tfr_cli.native import Buffer
from tfr_cli.native.columns.column import Column, ColumnType, table_of
from tfr_cli.native.columns.forms import is_text
from tfr_cli.native.example import profile, wire
from tfr_cli.native.example.columns import ReadingRules, example_columns

_ITEMS = {wire.BYTES: "bytes", wire.FLOAT: "float", wire.INT64: "long"}
_NULL = ColumnType("null", nullable=True)


class ExampleTables:
    """Reads Examples into columns, trying first the features of the batch before.

    Threads share it, so the result must not depend on which batch came before.
    """

    def __init__(self, most_features: int) -> None:
        self._most_features = most_features
        self._last: tuple[ColumnType, bool] | None = None

    def of(self, frames: Buffer, count: int, as_sequence: bool, guessed: bool) -> Formed | None:
        rules = ReadingRules(as_sequence, as_sequence or guessed, False, False)
        if (last := self._last) and (table := _read(frames, count, *last, rules)):
            return table
        state = profile.new_profile(self._most_features)
        if profile.profile_examples(state, frames, 0)[1] < count:
            return None
        sequences, features, lists = profile.read_profile(state)
        type_, is_sequence = _record(features, as_steps=False), as_sequence or sequences > 0
        if is_sequence:
            parts = type_, _record(lists, as_steps=True)
            type_ = ColumnType("record", names=("context", "feature_lists"), children=parts)
        self._last = type_, is_sequence
        return _read(frames, count, type_, is_sequence, rules)


def _record(features: dict[str, profile.RawFeature], as_steps: bool) -> ColumnType:
    """A feature that has several kinds is given one, and then does not fit."""
    names, children = tuple(sorted(features)), []
    for name in names:
        item = next((_ITEMS[kind] for kind in features[name][2] if kind in _ITEMS), None)
        type_ = _list_of(ColumnType(item)) if item else _NULL
        children.append(_list_of(type_) if as_steps else type_)
    return ColumnType("record", names=names, children=tuple(children))


def _list_of(items: ColumnType) -> ColumnType:
    return ColumnType("array", nullable=True, children=(items,))


def _read(
    frames: Buffer, count: int, type_: ColumnType, is_sequence: bool, rules: ReadingRules
) -> Formed | None:
    parts = type_.children if is_sequence else (type_,)
    # Where each record has a few of very many features, columns would be nearly all nulls.
    if sum(len(part.names) for part in parts) * count > len(frames):
        return None
    if not (table := example_columns(frames, type_, is_sequence, rules)):
        return None
    if not is_sequence:
        return _part(table, Example)
    context, lists = _part(table.children[0], Example), _part(table.children[1], dict)
    table = table.with_fields({"context": context.column, "feature_lists": lists.column})
    forms = {"context": context.form, "feature_lists": lists.form}
    return Formed(table, Fields(forms, row_class=SequenceExample))


def _part(records: Column, row_class: type[dict[str, Any]]) -> Formed:
    """Features, or in a dict feature lists, without those that no record has."""
    columns: dict[str, Column] = {}
    forms: dict[str, Form] = {}
    for name, column in records.fields.items():
        if column.null_count == column.length:
            continue
        if row_class is Example:
            columns[name], forms[name] = _feature(column)
        else:
            steps, form = _feature(column.children[0])
            columns[name], forms[name] = column.with_items(steps), Lists(form)
    return sparse_fields(table_of(columns, records.length), forms, row_class)


def _feature(lists: Column) -> Formed:
    if lists.null_count == lists.length:
        return Formed(Column(_NULL, lists.length), PLAIN)
    items = lists.children[0]
    if items.type.kind == "bytes" and is_text(items):
        lists = lists.with_items(items._replace(type=ColumnType("string")))
    return Formed(lists, FEATURE)
