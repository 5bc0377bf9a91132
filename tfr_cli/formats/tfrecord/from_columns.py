"""Columns as Examples, just as `Flattener` and the writer of rows would make them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tfr_cli.formats.batch import Batch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import SEQUENCE_PARTS, holds_payloads, is_sequence
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.example.columns import FeatureColumn, frame_columns
from tfr_cli.native.example.writer import Losses
from tfr_cli.storage.base import Buffer


class Framed(NamedTuple):
    frames: Buffer
    has_sequences: bool
    losses: Losses


class _OnlyRows(Exception):
    """The features' names, or whether they fit, depend on each row's values."""


def feature_columns(batch: Batch, schema: Schema | None = None) -> tuple[FeatureColumn, ...] | None:
    """The features of records that would become plain Examples. `schema` types untyped ones."""
    columns = batch.columns(schema) if schema and not batch.schema else batch.own_columns()
    if not (columns and columns.count) or holds_payloads(columns.schema):
        return None
    if "feature_lists" in columns.table.type.names:
        return None
    try:
        return tuple(_features(columns.table))
    except _OnlyRows:
        return None


def framed_examples(batch: ColumnBatch, all_sequences: bool = False) -> Framed | None:
    table = batch.table
    every_row = b"\xff" * (table.length // 8 + 1)
    sequences: Buffer = b""
    try:
        if is_sequence(batch.schema):
            features = _sequence_features(table)
            sequences = table.fields["feature_lists"].validity or every_row
        elif "feature_lists" in table.type.names and set(table.type.names) <= set(SEQUENCE_PARTS):
            return None
        else:
            features = _features(table)
    except _OnlyRows:
        return None
    made = frame_columns(tuple(features), table.length, every_row if all_sequences else sequences)
    if not made:
        return None
    frames, has_sequences, losses = made
    lossy = [(f.name, loss) for f, loss in zip(features, losses, strict=True) if loss]
    in_order = dict(sorted(lossy, key=lambda pair: pair[1][1]))
    # A feature and a feature list may share a name, and then the rows count them together.
    return Framed(frames, has_sequences, in_order) if len(in_order) == len(lossy) else None


def _sequence_features(table: Column) -> list[FeatureColumn]:
    parts = table.fields
    context, lists = parts.get("context"), parts["feature_lists"]
    if lists.type.kind == "null" or (lists.null_count and (not context or context.null_count)):
        raise _OnlyRows
    features, feature_lists = _features(context) if context else [], _features(lists)
    if any(map(_is_list, features)) or not all(map(_is_list, feature_lists)):
        raise _OnlyRows
    return features + feature_lists


def _features(record: Column) -> list[FeatureColumn]:
    """Sorted by name, with the feature lists last."""
    if record.type.kind == "map" and not record.children[0].length:
        return []
    if flat := _flat_fields(record.type):
        return [FeatureColumn(name, record.children[at], False, False) for name, at in flat]
    features = list(_leaves(record, (), (), 0))
    if len({feature.name for feature in features}) < len(features):
        raise _OnlyRows
    return sorted(features, key=lambda feature: (_is_list(feature), feature.name))


@lru_cache(16)
def _flat_fields(record: ColumnType) -> list[tuple[str, int]]:
    """The fields' sorted names and positions, if each has scalars or lists of them."""
    scalars = (one.children[0] if one.kind == "array" else one for one in record.children)
    if record.kind != "record" or any(t.children or t.kind in ("null", "record") for t in scalars):
        return []
    return sorted((name, at) for at, name in enumerate(record.names))


def _leaves(
    column: Column, path: tuple[str, ...], lists: tuple[Column, ...], lists_of_records: int
) -> Iterator[FeatureColumn]:
    """`lists` lie around the column, outermost first. So many of them lie around a record too."""
    kind = column.type.kind
    if kind == "record":
        if any(around.children[0].null_count for around in lists):
            raise _OnlyRows  # A null in any list around records may draw an error or a warning.
        for name, field in zip(column.type.names, column.children, strict=True):
            yield from _leaves(field, (*path, name), lists, len(lists))
    elif kind == "array" and len(lists) < 2:
        yield from _leaves(column.children[0], path, (*lists, column), lists_of_records)
    elif column.children or (kind == "null" and lists):
        raise _OnlyRows
    elif kind != "null":
        for around in reversed(lists):
            if around.children[0] is not column:
                type_ = around.type._replace(children=(column.type,))
                around = around._replace(type=type_, children=(column,))
            column = around
        fields = lists_of_records > 0
        yield FeatureColumn(
            "/".join(path), column, fields and lists_of_records == len(lists), fields
        )


def _is_list(feature: FeatureColumn) -> bool:
    type_ = feature.column.type
    return type_.kind == "array" and type_.children[0].kind == "array"
