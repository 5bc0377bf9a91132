"""Decodes the records that the page opens, and keeps the latest, whose values it will ask for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError, Problem, error_for
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.formats.tfds.folder import tfds_folders
from tfr_cli.model.types import columns_of
from tfr_cli.model.values import Row, weight
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.nest_features import NestFeatures
from tfr_cli.viewer.values import Path, value_at

_MOST_RECORDS = 64
_MOST_WEIGHT = 8 << 20  # Of all but the latest. A number weighs one, and takes about 32 bytes.
_NESTED: Path = ({"as": "tfds"},)  # Begins a path into a record that features.json has shaped.


class Decoded(NamedTuple):
    """What has become of a batch of one record."""

    rows: list[Row]  # Empty if it has failed.
    problems: list[Problem]

    @classmethod
    def of(cls, items: list[Item]) -> Decoded:
        found = list(map_batches(_leniently, items))
        rows = [item.rows[0] for item in found if not isinstance(item, Problem)]
        return cls(rows, [item for item in found if isinstance(item, Problem)])


def _leniently(batch: Batch) -> Iterator[RowBatch | Problem]:
    """A cell of CSV that breaks its contract's type must be shown, to be marked."""
    types = columns_of(batch.schema or "null") if batch.cell_names else {}
    return batch.decode_leniently(lambda name, parser: parser(types.get(name)))


class Record(NamedTuple):
    row: Row  # As the list has it.
    whole: Row  # As it is shown when it is opened,
    root: Path  # and the path to that.
    weight: int

    def value_at(self, path: Path, options: DecoderOptions) -> Any:
        if self.root and path[:1] == self.root:
            return value_at(self.whole, path[1:], options)
        return value_at(self.row, path, options)


class Records:
    """A record of a TFDS folder opens with the shapes of its features.json, as under -d tfds."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        folders = tfds_folders(dataset.inputs, dataset.has_tfds_info)
        self.are_of_tfds = len(folders) == len(dataset.inputs)
        self._nesting = None
        is_changed = any(one.purpose & (For.DECODING | For.FIELDS) for one in settings.given())
        if self.are_of_tfds and len(set(folders.values())) == 1 and not is_changed:
            limits = dataset.options.limits
            with suppress(DataError):  # They then stay flat.
                features = next(iter(folders.values())).features(limits)
                self._nesting = NestFeatures(features, limits) if features else None
        self._lock = threading.Lock()
        self._latest: dict[Hashable, Record] = {}  # The least recently used first.

    def get(self, key: Hashable, read: Callable[[], tuple[Batch, Decoded]]) -> Record:
        """Raises DataError if the record does not decode."""
        with self._lock:
            record = self._latest.get(key)
        record = record or self._made(*read())
        with self._lock:
            self._latest.pop(key, None)
            while self._latest and (
                len(self._latest) >= _MOST_RECORDS
                or sum(one.weight for one in self._latest.values()) > _MOST_WEIGHT
            ):
                del self._latest[next(iter(self._latest))]
            self._latest[key] = record
        return record

    def _made(self, stored: Batch, decoded: Decoded) -> Record:
        if not decoded.rows:
            raise error_for(decoded.problems[-1])
        row = decoded.rows[0]
        nested = self._nesting and Decoded.of(list(self._nesting.on_rows(stored, None)))
        if nested and not nested.problems:
            return Record(row, nested.rows[0], _NESTED, 2 * weight(row))
        return Record(row, row, (), weight(row))
