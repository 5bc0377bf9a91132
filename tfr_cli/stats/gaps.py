"""Columns for the tallies, also of untyped records that lack some fields, as messages often do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfr_cli.formats.batch import Batch

if TYPE_CHECKING:
    from tfr_cli.formats.column_batch import ColumnBatch
    from tfr_cli.model.inference import Shape


def columns_to_tally(batch: Batch) -> tuple[ColumnBatch | None, bool]:
    """As `regular_columns`, and whether each null in them stands for a missing field."""
    shape = batch.shape()
    if not shape or shape.is_regular():
        return batch.own_columns(shape.schema() if shape else None), False
    # Where each record has a few of very many fields, columns would be nearly all nulls.
    is_dense = sum(batch.count for _ in shape.names()) <= batch.size
    if is_dense and _has_one_kind(shape):
        return batch.columns(shape.schema()), True
    return batch.own_columns(), False


def _has_one_kind(shape: Shape) -> bool:
    """At every depth, and never null. Their inferred type then changes no value."""
    inner = filter(None, (*shape.fields.values(), shape.items))
    return len(shape.kinds) <= 1 and "null" not in shape.kinds and all(map(_has_one_kind, inner))
