"""Unpacking by rows, which defines what every step gives."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfr_cli.errors import DataError, Problem, error_for
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, RowBatch, map_batches
from tfr_cli.model.types import branches, columns_of, kind_of
from tfr_cli.model.values import Float32, FloatList, Row, Schema, weight


def unpack_rows(
    batch: Batch, unpack: Callable[[Row], Iterable[Row]], schema: Schema | None
) -> Iterator[Item]:
    """The rows that `unpack` makes of each record, or the DataError that it raises instead."""

    def unpacked(stored: RowBatch) -> Iterator[Item]:
        rows: list[Row] = []
        origins: list[int] = []
        size = 0

        def finished() -> Iterator[Batch]:
            nonlocal rows, origins, size
            if rows:
                yield _UnpackedRows(rows, stored.places.take(origins), size, schema)
            rows, origins, size = [], [], 0

        for at, row in enumerate(stored.rows):
            try:
                made = unpack(row)
            except DataError as error:
                yield from finished()
                yield error.problem._replace(place=stored.places[at])
                continue
            for one in made:
                rows.append(one)
                origins.append(at)
                size += weight(one)
                if size > BATCH_BYTES:
                    yield from finished()
        yield from finished()

    return map_batches(unpacked, batch.decode())


def in_feature(name: str, error: DataError, hint: str) -> Exception:
    """`error`, as that of a feature. `hint` is for one that has none of its own."""
    problem = error.problem
    message = f"'{name}': {problem.message}"
    return error_for(problem._replace(message=message, hint=problem.hint or hint, topic=name))


class _UnpackedRows(RowBatch):
    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        if exact:
            rows = [exact_value(row, self.schema or "null") for row in self.rows]
            yield RowBatch(rows, self.places, self.size, self.schema)
        else:
            yield self

    def as_rows(self) -> None:  # type: ignore[override]
        return None  # Only `decode` can make them exact.


def exact_value(value: Any, schema: Schema) -> Row:
    """In plain classes, with each float32 widened. Its class or its type says that it is one."""
    if isinstance(value, FloatList):
        return array("f", value).tolist()
    if isinstance(value, float):
        kinds = set(map(kind_of, branches(schema)))
        is_narrow = isinstance(value, Float32) or kinds & {"float", "double"} == {"float"}
        return array("f", [value])[0] if is_narrow else float(value)
    if isinstance(value, list):
        items = _inside(schema, "array", "items")
        if items == "float":
            return array("f", value).tolist()
        return [exact_value(item, items) for item in value]
    if isinstance(value, dict):
        fields, others = columns_of(schema), _inside(schema, "map", "values")
        return {name: exact_value(item, fields.get(name, others)) for name, item in value.items()}
    plain: Row = bytes(value) if isinstance(value, bytes) else value
    return plain


def _inside(schema: Schema, kind: str, key: str) -> Schema:
    return next((branch[key] for branch in branches(schema) if kind_of(branch) == kind), "null")
