"""A key for each record: the value of a feature, spelled so that equal values are equal bytes.

A key is JSON in the form of `RowForm`. A list of one is its item, and an empty one is MISSING.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfr_cli.conversion.lookup import Lookup
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection.positions import Sourced
from tfr_cli.engine.selection.sifting import Sifted
from tfr_cli.errors import DataError, UsageError, did_you_mean
from tfr_cli.expressions.columns import column_at
from tfr_cli.expressions.features import stored_value
from tfr_cli.expressions.projection import Projection
from tfr_cli.formats.batch import Batch, readable
from tfr_cli.model.row_form import RowForm
from tfr_cli.model.types import is_sequence
from tfr_cli.model.values import Row
from tfr_cli.native.text.canonical import canonical_lines

MISSING = b"null"
_FORM = RowForm()


def key_of(value: Row) -> bytes:
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return _FORM.line(value)


def values_in(key: bytes) -> list[bytes]:
    """The keys of a list's distinct items, and of the items of lists in it."""
    if not key.startswith(b"["):
        return [key]
    items = (one for item in json.loads(key) for one in values_in(key_of(item)))
    return [item for item in dict.fromkeys(items) if item != MISSING] or [MISSING]


def any_list(keys: Iterable[bytes]) -> bool:
    return b"\n[" in b"\n" + b"\n".join(keys)


class _Names(NamedTuple):
    """An option's names, as a NameWatch asks for them."""

    option: str
    names: Sequence[str]
    patterns: Sequence[str] = ()
    packs: Sequence[str] = ()

    def input_names(self) -> dict[str, str]:
        return dict.fromkeys(self.names, self.option)

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        hint = did_you_mean(name, known) or "See the features with `tfr schema`."
        return UsageError(f"{self.option} names '{name}', which no record has", hint)


class Keys(Lookup):
    """Only the named features are decoded. A record that cannot be read raises DataError."""

    def __init__(self, option: str, names: Sequence[str], dataset: Dataset) -> None:
        if not names or not all(names):
            raise UsageError(f"{option} needs the name of a feature")
        super().__init__(_Names(option, names), dataset)
        self.option, self.names = option, tuple(names)
        self._projection = Projection(names, dataset.options.limits)

    def of(self, item: Sourced) -> Sequence[bytes]:
        """With several names, each key is theirs with tabs between."""
        return self.read(item, self._keys)

    def single(self, item: Sifted) -> Sequence[bytes]:
        """For an option that puts each record in one group."""
        if any_list(keys := self.of(item.kept)):
            row = next(row for row, key in enumerate(keys) if key.startswith(b"["))
            count = len(json.loads(keys[row]))
            message = f"{self.option} '{self.names[0]}' has {count:,} values in this record"
            hint = "Choose a feature that has one, or leave such records out with --where."
            raise DataError(message, hint, item.kept.batch.places[row], "schema")
        return keys

    def _keys(self, batch: Batch, folders: Mapping[str, Row]) -> Sequence[bytes]:
        by_name = self._from_columns(batch) or self._from_rows(batch)
        for name, keys in zip(self.names, by_name, strict=True):
            if name in folders:
                given = key_of(folders[name])
                keys[:] = [given if key == MISSING else key for key in keys]
        if len(by_name) == 1:
            return by_name[0]
        return list(map(b"\t".join, zip(*by_name, strict=True)))

    def _from_columns(self, batch: Batch) -> list[list[bytes]] | None:
        narrow = self._projection.columns(batch)
        if not narrow or is_sequence(narrow.schema):
            return None
        by_name = []
        for name in self.names:
            column = column_at(narrow.table, name)
            if not (lines := column and canonical_lines(column, True)):
                return None
            by_name.append(lines.splitlines())
        return by_name

    def _from_rows(self, batch: Batch) -> list[list[bytes]]:
        rows = [row for run in readable(self._projection.decode(batch)) for row in run.rows]
        return [[key_of(stored_value(row, name)) for row in rows] for name in self.names]
