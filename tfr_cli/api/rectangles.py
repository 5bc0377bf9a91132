"""Ragged arrays in the forms that loaders stack: padded batches, and one record's own arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tfr_cli.api.arrays import Arrays, Ragged, arrays_of
from tfr_cli.errors import UsageError, did_you_mean
from tfr_cli.formats.batch import Batch
from tfr_cli.model.schema import Collection, Schema
from tfr_cli.model.types import columns_of, first_branch, kind_of, record_of
from tfr_cli.model.unions import is_union, members_of
from tfr_cli.native.columns.column import Column

_PLAIN_NUMBERS = {"int": "i4", "long": "i8", "float": "f4", "double": "f8"}
_Filler = float | str | bytes
Pad = _Filler | Mapping[str, _Filler]


class _Level(NamedTuple):
    """A list around some values, or a null among them."""

    offsets: Any
    is_list: bool


# It takes an array of values, their type, and the levels around them, innermost first.
_Finish = Callable[[Any, Schema, tuple[_Level, ...]], Any]


def _each_leaf(
    arrays: Arrays, schema: Schema, finish: _Finish, levels: tuple[_Level, ...] = ()
) -> Any:
    """A list of records becomes a dict of lists."""
    if is_union(schema):
        schema = record_of({member.name: member.type for member in members_of(schema)})
    branch = first_branch(schema)
    if isinstance(arrays, dict):
        types = columns_of(branch)
        return {name: _each_leaf(one, types[name], finish, levels) for name, one in arrays.items()}
    if not isinstance(arrays, Ragged):
        while isinstance(branch, Collection):
            branch = first_branch(branch.items)
        return finish(arrays, branch, levels)
    levels = (_Level(arrays.offsets, isinstance(branch, Collection)), *levels)
    if isinstance(branch, Collection):
        is_map = kind_of(branch) == "map"
        schema = record_of({"key": "string", "value": branch.items}) if is_map else branch.items
    return _each_leaf(arrays.values, schema, finish, levels)


def check_pad(pad: Pad | None, schema: Schema) -> None:
    if pad is None:
        return
    for value in pad.values() if isinstance(pad, Mapping) else [pad]:
        if not isinstance(value, Real | str | bytes):
            raise TypeError(f"pad takes a number, text or bytes, or a dict of them, not {value!r}")
    known = columns_of(schema)
    for name in pad if isinstance(pad, Mapping) else ():
        if name not in known:
            raise UsageError(f"`pad` names '{name}', which is no column", did_you_mean(name, known))


def padded(batch: dict[str, Arrays], schema: Schema, pad: Pad) -> dict[str, Arrays]:
    """Each list is filled out to the longest of its feature, and so is a missing value."""
    pads = pad if isinstance(pad, Mapping) else dict.fromkeys(batch, pad)
    types = columns_of(schema)
    return batch | {name: _padded(name, batch[name], types[name], pads[name]) for name in pads}


def _padded(name: str, arrays: Arrays, schema: Schema, pad: _Filler) -> Arrays:
    def finish(values: Any, type_: Schema, levels: tuple[_Level, ...]) -> Any:
        for offsets, is_list in levels:
            lengths = np.diff(offsets)
            width = int(lengths.max(initial=0)) if is_list else 1
            filled = np.empty((len(lengths), width, *values.shape[1:]), values.dtype)
            filled.fill(_filler(name, pad, values.dtype, kind_of(type_)))
            filled[np.arange(width) < lengths[:, None]] = values
            values = filled if is_list else filled[:, 0]
        return values

    return _each_leaf(arrays, schema, finish)


def _filler(name: str, pad: _Filler, dtype: Any, kind: str) -> Any:
    """A number says nothing of how to pad text, booleans or times, which get their own blank."""
    if kind == "string":
        return pad.decode() if isinstance(pad, bytes) else pad if isinstance(pad, str) else ""
    if kind in ("bytes", "fixed"):
        return pad.encode() if isinstance(pad, str) else pad if isinstance(pad, bytes) else b""
    if kind == "boolean":
        return pad is True
    if dtype.kind == "M":
        return np.array("NaT", dtype)[()]
    if not isinstance(pad, str | bytes):
        if dtype.kind == "O":
            return Decimal(str(pad)) if "decimal" in kind else None
        with suppress(OverflowError, ValueError, FloatingPointError), np.errstate(all="raise"):
            if (value := dtype.type(pad)) == pad or dtype.kind == "f":
                return value
    hint = f"Give each feature its own, as in pad={{'{name}': 0}}."
    raise UsageError(f"'{name}' holds {dtype}, which cannot be padded with {pad!r}", hint)


def record_arrays(record: Batch, schema: Schema) -> dict[str, Any]:
    """A batch's only record. Text, bytes and lists of unequal lists stay Python's lists."""

    def finish(values: Any, _: Schema, levels: tuple[_Level, ...]) -> Any:
        # No loader stacks an array of objects, and PyTorch wants memory that it may write to.
        values = values.tolist() if values.dtype == object else values.copy()
        for offsets, is_list in levels:
            bounds = list(pairwise(offsets.tolist()))
            widths = {stop - start for start, stop in bounds}
            if not is_list:
                values = [values[start] if start < stop else None for start, stop in bounds]
            elif isinstance(values, np.ndarray) and len(widths) < 2:
                values = values.reshape(len(bounds), max(widths, default=0), *values.shape[1:])
            else:
                values = [values[start:stop] for start, stop in bounds]
        return values[0]

    columns = None if record.is_decoded else record.columns(schema)
    if columns and (plain := _plain_record(columns.table)):
        return plain
    return dict(_each_leaf(arrays_of(record, schema), schema, finish))


def _plain_record(table: Column) -> dict[str, Any] | None:
    """A quick way to a record's arrays. None unless it has only numbers, texts and their lists."""
    record: dict[str, Any] = {}
    for name, column in zip(table.type.names, table.children, strict=True):
        is_list = column.type.kind == "array"
        items = column.children[0] if is_list else column
        kind, data = items.type.kind, items.values or b""
        values: Any
        if items.validity is not None:
            return None
        if kind in _PLAIN_NUMBERS:
            values = np.frombuffer(data, _PLAIN_NUMBERS[kind], items.length).copy()
        elif kind in ("string", "bytes"):
            parts = [data] if items.length == 1 else [data[a:b] for a, b in items.bounds()]
            values = [str(part, "utf-8") if kind == "string" else bytes(part) for part in parts]
        else:
            return None
        record[name] = values if is_list else values[0]
    return record
