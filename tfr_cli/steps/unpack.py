"""Steps that look inside a stored record. They are part of the source, and run as it is read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from tfr_cli.errors import DataError, UsageError
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, RowBatch, map_batches
from tfr_cli.model.paths import changed_at
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import Row, weight
from tfr_cli.steps.base import Step


class Unpack(Step):
    """A step that makes other records of the stored ones, before any are chosen."""

    name = ""  # The field that it changes. Empty for the whole record.
    drops_records = False
    growth = 1  # How many times larger it may make a batch, as columns.

    def gives_type(self, has_type: bool) -> bool:
        """Whether its records have a type that is known before any is read."""
        return has_type

    def type_after(self, schema: Schema | None) -> Schema | None:
        """That type, from the one before. Raises UsageError if the step does not fit it."""
        raise NotImplementedError

    def on_columns(self, batch: Batch, schema: Schema | None) -> Iterator[Batch] | None:
        """What `on_rows` would give, if that has no problem. It runs on any thread."""
        return None

    def on_rows(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        """`schema` is from `type_after`. Each record keeps the place of the one it came from."""
        raise NotImplementedError

    def values_in(self, row: Row) -> list[Row]:
        """What its name stands for in a record."""
        values: list[Row] = []
        changed_at(row, self.name, values.append)
        return values

    def can_use(self, value: Row) -> bool:
        """Whether a record with this value shows that the name is the right one."""
        return True

    def unusable(self) -> UsageError:
        """The refusal when no record does."""
        raise NotImplementedError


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
