"""Unpacking by rows, which defines what every step gives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from tfr_cli.errors import DataError, error_for
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, RowBatch, map_batches
from tfr_cli.model.values import Row, Schema, weight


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
                yield RowBatch(rows, stored.places.take(origins), size, schema)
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
