"""Records as the plain Python values that `read` and `Records` give."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.model.values import FloatList, unwrapped

if TYPE_CHECKING:
    from tfr_cli.conversion.conversion import Conversion


def python_rows(batch: Batch, conversion: Conversion) -> Iterator[RowBatch | Problem]:
    """`batch` has been shaped by `conversion`."""
    if decoded := batch.as_rows():  # Into the types that keep their kinds.
        batch = RowBatch(list(map(_plain, decoded.rows)), batch.places, batch.size)
    bare = conversion.target.style.unwrap
    for item in batch.decode(exact=True):
        if bare and not isinstance(item, Problem):
            item = RowBatch([unwrapped(row, bare) for row in item.rows], item.places, item.size)
        yield item


def _plain(value: Any) -> Any:
    if isinstance(value, FloatList):
        return array("f", value).tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
