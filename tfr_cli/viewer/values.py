"""The values inside a record: their columns, their paths, and other ways to read them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from tfr_cli.decoders.auto import judge, looks_pickled
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError, Problem, UsageError
from tfr_cli.formats.batch import Places, RowBatch
from tfr_cli.model.blobs import blob_kind
from tfr_cli.model.pictures import DRAWABLE
from tfr_cli.model.types import PAYLOAD_FIELD, is_sequence_row
from tfr_cli.model.values import Row
from tfr_cli.steps.decode import Decode
from tfr_cli.viewer.tensors import as_wav, flattened, pixels_of, shape_of

# From a record to a value: a field's name, an item's number, or {"as": a way to read it}.
Path = tuple[str | int | dict[str, str], ...]
PIXELS, SOUND = "pixels", "sound"  # Ways that are not among those of --decode.
_ARRAYS = {"uint8": 1, "int16": 2, "int32": 4, "int64": 8, "float16": 2, "float32": 4, "float64": 8}
# Only these types of --decode, since others name files, or a plugin's code.
_DECODINGS = frozenset(
    ["example", "sequence-example", "json", "tensor", "event", "elwc", "proto", "pickle", *_ARRAYS]
)


class Run(NamedTuple):
    """A value, a list of values, or a tensor as lists of lists."""

    path: Path
    value: Any


class Column:
    """All that one name stands for in a record, as a filter and the statistics have it."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.is_listed = False  # Some list lies on the way, so other records may have several.

    def __len__(self) -> int:
        return sum(_count(run.value) for run in self.runs)

    def values(self) -> Iterator[Any]:
        return chain.from_iterable(flattened(run.value) for run in self.runs)

    def images(self) -> list[Path]:
        """The path of each value that a browser can draw."""
        found: list[Path] = []
        for path, value in self.runs:
            if pixels_of(value, path):
                found.append((*path, {"as": PIXELS}))
            elif is_image(value):
                found.append(path)
            elif isinstance(value, list) and value and isinstance(value[0], bytes):
                found += [(*path, at) for at, item in enumerate(value) if is_image(item)]
        return found


def columns_in(row: Row) -> dict[str, Column]:
    found: dict[str, Column] = {}

    def visit(name: str, value: Any, path: Path, is_listed: bool) -> None:
        if isinstance(value, dict) and value:
            for key, item in value.items():
                visit(f"{name}/{key}" if name else key, item, (*path, key), is_listed)
        elif isinstance(value, list) and not _is_flat(value) and not shape_of(value):
            for at, item in enumerate(value):
                visit(name, item, (*path, at), True)
        elif not isinstance(value, dict):
            column = found.setdefault(name or PAYLOAD_FIELD, Column())
            column.is_listed |= is_listed or isinstance(value, list)
            if value is not None:
                column.runs.append(Run(path, value))

    if isinstance(row, dict) and is_sequence_row(row):
        for key, part in row.items():
            visit("", part or {}, (key,), False)
    else:
        visit("", row, (), False)
    return found


def _is_flat(values: list[Any]) -> bool:
    return not any(issubclass(kind, list | dict) for kind in set(map(type, values)))


def _count(run: Any) -> int:
    count = 1
    while isinstance(run, list):
        count, run = count * len(run), run[0] if run else None
    return count


def is_image(value: Any) -> bool:
    return isinstance(value, bytes) and blob_kind(value).name in DRAWABLE


def value_at(row: Any, path: Path, options: DecoderOptions) -> Any:
    """Raises UsageError if there is none, and DataError if it cannot be read as the path says."""
    value = row
    for at, step in enumerate(path):
        way = str(step.get("as")) if isinstance(step, dict) else ""
        sound = re.fullmatch(f"{SOUND}:([1-9][0-9]{{3,5}})", way)  # With its rate.
        if _has_part(value, step):
            value = value[step]
        elif way == PIXELS and (pixels := pixels_of(value, path[:at])):
            value = pixels.png()
        elif sound and len(shape_of(value)) == 1:
            value = as_wav(value, int(sound[1]))
        elif way in _DECODINGS and isinstance(value, bytes | str):
            value = _decoded(value, way, options)
        else:
            raise UsageError("the record has no such value", "Load the page again.")
    return value


def _has_part(value: Any, step: object) -> bool:
    if isinstance(value, dict):
        return isinstance(step, str) and step in value
    return isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value)


def _decoded(value: bytes | str, type_: str, options: DecoderOptions) -> Row:
    step = Decode.parse(f"value={type_}", options._replace(unsafe_pickle=False, message=None))
    for item in step.on_rows(RowBatch([{"value": value}], Places("", 0), len(value)), None):
        for rows in [item] if isinstance(item, Problem) else item.decode():
            if not isinstance(rows, Problem):
                decoded: Row = rows.rows[0]["value"]
                return decoded
            if rows.severity == "error":
                raise DataError(rows.message.removeprefix("'value': "))
    return None


def decodings_of(value: bytes | str, is_text: bool) -> list[str]:
    """The types of --decode that fit a value, the likeliest first."""
    data = value.encode(errors="replace") if isinstance(value, str) else bytes(value)
    if not data:
        return []
    found = []
    with suppress(DataError):
        if (judged := judge(data)) in _DECODINGS:
            found.append(judged)
    if is_text:
        return found
    if looks_pickled(data):
        found.append("pickle")
    return found + [name for name, width in _ARRAYS.items() if len(data) % width == 0]


def first_values(column: Column, count: int) -> list[Any]:
    return list(islice(column.values(), count))
