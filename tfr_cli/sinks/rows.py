"""Records as the plain Python values that `read` and `Records` give."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import Any, cast

from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.example import NESTING_EXAMPLES
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.model.branches import InBranch
from tfr_cli.model.schema import Array, Collection, Map, Schema
from tfr_cli.model.types import branches, columns_of
from tfr_cli.model.unions import has_like_records
from tfr_cli.model.values import FeatureBytes, Float32, FloatList, under_its_name, unwrapped
from tfr_cli.plan.shaper import Shaper

_PLAIN_CLASSES = frozenset({bool, int, float, str, bytes})


def python_rows(batch: Batch, shaper: Shaper) -> Iterator[RowBatch | Problem]:
    """`batch` has been shaped by `shaper`."""
    # Such rows have classes that keep their kinds, and float32 by its shortest spelling.
    keeps_kinds = batch.is_decoded or batch.decoder in NESTING_EXAMPLES
    names_branches = any(map(has_like_records, batch.schemas()))
    bare = shaper.target.style.unwrap
    if not (bare or shaper.shaping.row_type) and (rows := _ranking_lists(batch)):
        yield RowBatch(rows, batch.places, batch.size)
        return
    for item in batch.decode(exact=True):
        if keeps_kinds and not isinstance(item, Problem):
            schema = item.schema or shaper.shaping.row_type
            item = RowBatch([_plain(row, schema) for row in item.rows], item.places, item.size)
        elif names_branches and not isinstance(item, Problem):
            item = RowBatch([_plain(row, None) for row in item.rows], item.places, item.size)
        if bare and not isinstance(item, Problem):
            item = RowBatch([unwrapped(row, bare) for row in item.rows], item.places, item.size)
        yield item


def _ranking_lists(batch: Batch) -> list[Any] | None:
    """What `_plain` would make of stored ones, which hold too many values to be walked."""
    if batch.decoder != "elwc" or not (frames := batch.frames()):
        return None
    decoder: Any = load_decoder(batch.decoder, frames.decoding)
    rows: list[Any] | None = decoder.python_rows(frames.data)
    return rows


def _plain(value: Any, schema: Schema | None) -> Any:
    """In Python's own classes, with each float32 widened. Its class or type says that it is one."""
    if isinstance(value, list):
        items = schema and _inside(schema, Array)
        if isinstance(value, FloatList) or items == "float":
            return array("f", value).tolist()
        if not items and _PLAIN_CLASSES.issuperset(map(type, value)):
            return list(value)
        return [_plain(item, items) for item in value]
    if isinstance(value, dict):
        fields = columns_of(schema) if schema else {}
        others = schema and _inside(schema, Map)
        plain = {name: _plain(item, fields.get(name, others)) for name, item in value.items()}
        return under_its_name(value, plain)
    if isinstance(value, InBranch):
        is_float32 = value.branch == "float"
        return array("f", [cast(float, value)])[0] if is_float32 else value.plain_class(value)
    if isinstance(value, Float32) or (schema and value and branches(schema) == ["float"]):
        return array("f", [value])[0]
    return bytes(value) if isinstance(value, FeatureBytes) else value


def _inside(schema: Schema, kind: type[Collection]) -> Schema | None:
    return next((branch.items for branch in branches(schema) if isinstance(branch, kind)), None)
