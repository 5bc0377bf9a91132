"""Records as the plain Python values that `read` and `Records` give."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfr_cli.decoders.example import NESTING_EXAMPLES
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.model.types import branches, columns_of, kind_of
from tfr_cli.model.values import FeatureBytes, Float32, FloatList, Schema, unwrapped

if TYPE_CHECKING:
    from tfr_cli.conversion.conversion import Conversion


def python_rows(batch: Batch, conversion: Conversion) -> Iterator[RowBatch | Problem]:
    """`batch` has been shaped by `conversion`."""
    frames = batch.as_frames()
    # Such rows have classes that keep their kinds, and float32 by its shortest spelling.
    keeps_kinds = batch.as_rows() or (frames and frames.decoder in NESTING_EXAMPLES)
    bare = conversion.target.style.unwrap
    for item in batch.decode(exact=True):
        if keeps_kinds and not isinstance(item, Problem):
            schema = item.schema or conversion.value_type
            item = RowBatch([_plain(row, schema) for row in item.rows], item.places, item.size)
        if bare and not isinstance(item, Problem):
            item = RowBatch([unwrapped(row, bare) for row in item.rows], item.places, item.size)
        yield item


def _plain(value: Any, schema: Schema | None) -> Any:
    """In Python's own classes, with each float32 widened. Its class or type says that it is one."""
    if isinstance(value, list):
        items = schema and _inside(schema, "array", "items")
        if isinstance(value, FloatList) or items == "float":
            return array("f", value).tolist()
        return [_plain(item, items) for item in value]
    if isinstance(value, dict):
        fields = columns_of(schema) if schema else {}
        others = schema and _inside(schema, "map", "values")
        return {name: _plain(item, fields.get(name, others)) for name, item in value.items()}
    if isinstance(value, Float32) or (schema and value and branches(schema) == ["float"]):
        return array("f", [value])[0]
    return bytes(value) if isinstance(value, FeatureBytes) else value


def _inside(schema: Schema, kind: str, key: str) -> Schema | None:
    return next((branch[key] for branch in branches(schema) if kind_of(branch) == kind), None)
