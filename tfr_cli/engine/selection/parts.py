"""Deals records among the parts of `split --ratio`."""

from __future__ import annotations

import math
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from hashlib import sha256
from typing import Any

from tfr_cli.engine.selection.positions import PARTING, bounds_of
from tfr_cli.errors import DataError, Problem, UsageError, did_you_mean
from tfr_cli.expressions.columns import column_at
from tfr_cli.expressions.projection import Projection
from tfr_cli.formats.batch import Batch
from tfr_cli.limits import Limits
from tfr_cli.model.paths import row_paths, value_at
from tfr_cli.model.scalars import base64_bytes
from tfr_cli.model.types import is_sequence, is_sequence_row
from tfr_cli.model.values import Row, as_text
from tfr_cli.native.columns.column import ColumnType
from tfr_cli.native.columns.dealing import deal_by_hash
from tfr_cli.native.columns.reshaping import cast_column, unwrap_column
from tfr_cli.native.floats import shortest
from tfr_cli.native.frames.records import draw_rows

_SAME_PLACE = "Every record needs one value to be placed by."
# A fraction or a boolean is hashed as something other than its text.
_HASHED_AS_TEXT = ("int", "long", "string", "bytes", "enum", "fixed", "uuid", "date")


def parse_ratio(text: str) -> dict[str, float]:
    hint = "Give NAME=WEIGHT for each part, as in train=80,test=20."
    weights: dict[str, float] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\w[\w.-]*)\s*=\s*(\d+\.?\d*|\.\d+)%?\s*", part)
        if not match:
            raise UsageError(f"'{part}' in --ratio is not a name and a weight", hint)
        if match[1] in weights:
            raise UsageError(f"--ratio names '{match[1]}' twice", hint)
        weights[match[1]] = float(match[2])
    if not 0 < sum(weights.values()) < math.inf:
        raise UsageError("the weights of --ratio must add up to more than zero", hint)
    return weights


class Parts:
    def __init__(
        self, weights: Mapping[str, float], by: str | None, seed: int, limits: Limits
    ) -> None:
        self.names, self.by, self._seed = list(weights), by, seed
        self.weights, self._projection = weights, Projection([by] if by else [], limits)
        self._salt = f"{seed}:".encode()
        total = sum(weights.values())
        self._bounds = bounds_of(weight / total for weight in weights.values())[:-1]

    def deal(self, batch: Batch, position: int) -> Iterator[tuple[int, Batch] | Problem]:
        """Each part's share of a batch whose first record is at `position` in the stream."""
        if self.by is None:
            drawn = draw_rows(self._seed + PARTING, position, batch.count, self._bounds)
        else:
            drawn = self._deal_by_column(batch, self.by)
        if drawn:
            shares: Sequence[array[int]] = [array("Q", rows) for rows in drawn]
        elif self.by is not None:
            shares = [array("Q") for _ in self.names]
            yield from self._deal_by_value(batch, self.by, shares)
        yield from ((part, batch.take(rows)) for part, rows in enumerate(shares) if rows)

    def _deal_by_column(self, batch: Batch, name: str) -> list[bytes]:
        """Nothing, if the rows must take the batch."""
        narrow = self._projection.columns(batch)
        if not narrow or is_sequence(narrow.schema):
            return []
        keys = column_at(narrow.table, name)
        if keys and keys.type.kind == "array":
            keys = unwrap_column(keys)
        if not keys or keys.type.kind not in _HASHED_AS_TEXT:
            return []
        texts = cast_column(keys, ColumnType("bytes", nullable=True))
        return (texts and deal_by_hash(texts, self._salt, self._bounds)) or []

    def _deal_by_value(
        self, batch: Batch, name: str, shares: Sequence[array[int]]
    ) -> Iterator[Problem]:
        first = 0
        for item in batch.decode():
            if isinstance(item, Problem):
                first += item.severity == "error"
                yield item
                continue
            for at, row in enumerate(item.rows):
                try:
                    digest = sha256(self._salt + _canonical(_value(row, name))).digest()
                except DataError as error:
                    yield error.problem._replace(place=item.places[at])
                    return
                shares[bisect_right(self._bounds, int.from_bytes(digest[:8]))].append(first + at)
            first += item.count


def _value(row: Row, name: str) -> Any:
    if is_sequence_row(row):
        row = row.get("context")
    value = value_at(row, name)
    if isinstance(value, list) and len(value) > 1:
        message = f"--by '{name}' has {len(value):,} values in this record"
        raise DataError(message, _SAME_PLACE, code="schema")
    if isinstance(value, list):
        value = value[0] if value else None
    if (data := base64_bytes(value)) is not None:
        return data
    if value is None or isinstance(value, dict | list):
        known = set(row_paths(row))
        hint = _SAME_PLACE if name in known else did_you_mean(name, known) or _SAME_PLACE
        raise DataError(f"the record has no value for --by '{name}'", hint, code="schema")
    return value


def _canonical(value: Any) -> bytes:
    """The bytes that are hashed. They are the same in every format, and must never change."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, float | Decimal):
        value = shortest(float(value))  # All that an Example would keep of it.
        value = int(value) if value.is_integer() else repr(value)
    if isinstance(value, int):
        return str(int(value)).encode()
    return (value if isinstance(value, str) else as_text(value)).encode(errors="surrogatepass")
