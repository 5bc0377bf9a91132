"""A record's values as the page draws them: briefly as cells, and whole as a tree.

Every value travels as text, since JavaScript would round a large integer.
"""

from __future__ import annotations

import re
from typing import Any

from tfr_cli.formats.tfds.folder import LabelNames
from tfr_cli.model.blobs import BINARY, TEXT, blob_kind, image_size
from tfr_cli.model.pictures import is_mask
from tfr_cli.model.types import PAYLOAD_FIELD
from tfr_cli.model.values import Opaque
from tfr_cli.render.inline import dimensions, inline, with_names
from tfr_cli.render.pretty import is_tensor_object, kind_in_words
from tfr_cli.render.text import safe, size
from tfr_cli.viewer.conditions import equals, written_name
from tfr_cli.viewer.tensors import pixels_of, shape_of
from tfr_cli.viewer.values import (
    PIXELS,
    SOUND,
    Column,
    Path,
    decodings_of,
    first_values,
    is_image,
)

Json = dict[str, Any]
_CELL_VALUES, _CELL_ROOM, _SHORT_TEXT = 6, 240, 24
_ITEMS, _OPEN_ITEMS, _MEMBERS, _NUMBERS = 20, 2, 500, 64
_TEXT_ROOM, _HEX_BYTES = 5_000, 128
_MORE = 10  # Times as much, each time that more is asked for.
# In one answer: up to here every item of a list is open, and from here nothing is.
_FEW_NODES, _MOST_NODES = 60, 1500
_LEAST_SAMPLES = 1000
_USUAL_HERTZ = (16000, 22050, 44100, 48000)


def cell(name: str, column: Column, labels: LabelNames) -> Json:
    count, values = len(column), first_values(column, _CELL_VALUES)
    made: Json = {"count": count, "isListed": column.is_listed, "values": []}
    if images := column.images():
        return made | {"image": images[0], "count": len(images), "isMask": is_mask(name)}
    if len(column.runs) == 1 and len(shape := shape_of(column.runs[0].value)) > 1:
        made["shape"] = dimensions(shape)
    if count == 1 and _medium(values[0]) == "audio":
        path, value = column.runs[0]
        return made | {"audio": (*path, 0) if isinstance(value, list) else path}
    room = _CELL_ROOM if count == 1 else _CELL_ROOM // 4
    made["values"] = [_brief(name, value, room, labels) for value in values]
    return made


def _brief(name: str, value: Any, room: int, labels: LabelNames) -> Json:
    """One value on one line."""
    condition = equals(written_name(name), value)
    if (text := _text_of(value)) is not None:
        shown = safe(text[:room]) + "…" * (len(text) > room)
        return {
            "text": shown if shown.strip() else f'"{shown}"',
            "is": "text",
            "condition": condition,
        }
    phrase = inline(with_names(value, labels.get(name, ())), min(room, 60))
    kind = "blob" if isinstance(value, bytes) else "number"
    return {"text": "".join(text for _, text in phrase.spans), "is": kind, "condition": condition}


def _text_of(value: Any) -> str | None:
    if isinstance(value, bytes) and not isinstance(value, Opaque) and blob_kind(value) == TEXT:
        return value.decode()
    return value if isinstance(value, str) else None


def _medium(value: Any) -> str:
    """The element that shows a value, if a browser can, and it can hold no script."""
    if not isinstance(value, bytes):
        return ""
    medium = blob_kind(value).media_type.partition("/")[0]
    return "img" if is_image(value) else medium if medium in ("audio", "video") else ""


def media_type(data: bytes) -> str:
    return (blob_kind(data) if _medium(data) else BINARY).media_type


class Outline:
    """Makes the nodes of one answer. A node whose `more` is set has a rest, which starts there."""

    def __init__(self, labels: LabelNames, columns: dict[str, Column]) -> None:
        """`columns` are those of the whole record."""
        self._labels, self._hertz, self._nodes = labels, _sample_rate(columns), 0
        self._names = columns.keys()

    def node(self, value: Any, path: Path, start: int = 0, is_open: bool = True) -> Json:
        self._nodes += 1
        name, kind = self._column_of(path), kind_in_words(value)
        if is_tensor_object(value):
            kind = value["dtype"] + dimensions(value["shape"])
            value, path = value["values"], (*path, "values")
        while isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict):
            value, path = value[0], (*path, 0)
        made: Json = {"path": path, "column": name, "kind": safe(kind), "start": start}
        is_open = is_open and self._nodes < _MOST_NODES
        if isinstance(value, dict | list) and value:
            return made | self._container(value, path, start, is_open)
        if (text := _text_of(value)) is not None:
            return made | self._text(text, start) | self._condition(path, value)
        if isinstance(value, bytes):
            return made | self._blob(value, start) | {"isMask": is_mask(name)}
        return made | {"values": [self._brief(path, value)]}

    def _column_of(self, path: Path) -> str:
        name = "/".join(step for step in path if isinstance(step, str))
        own = re.sub("^(context|feature_lists)/", "", name)  # As a SequenceExample's are named.
        return own if own in self._names and name not in self._names else name or PAYLOAD_FIELD

    def _brief(self, path: Path, value: Any) -> Json:
        brief = _brief(self._column_of(path), value, _CELL_ROOM, self._labels)
        return brief | self._condition(path, value)

    def _condition(self, path: Path, value: Any) -> Json:
        if any(isinstance(step, dict) for step in path):  # No filter sees what the page decodes.
            return {"condition": None}
        return {"condition": equals(written_name(self._column_of(path)), value)}

    def _container(self, value: Any, path: Path, start: int, is_open: bool) -> Json:
        made: Json = {"count": len(value)}
        if pixels_of(value, path):
            made["img"], is_open = (*path, {"as": PIXELS}), is_open and bool(start)
        if isinstance(value, list) and all(map(_is_short, value)):
            stop = start + _NUMBERS * (_MORE if start else 1)
            made["values"] = [self._brief(path, one) for one in value[start:stop]]
            return made | _rest(stop, len(value)) | self._sound(value, path)
        if not is_open:
            return made | {"children": [], "more": start}
        if isinstance(value, dict):
            stop = start + _MEMBERS
            keys: list[Any] = list(value)[start:stop]
        else:
            stop = start + _ITEMS * (_MORE if start else 1)
            keys = list(range(start, min(stop, len(value))))
        made["children"] = [self._child(value[key], path, key) for key in keys]
        return made | _rest(stop, len(value))

    def _child(self, value: Any, parent: Path, key: str | int) -> Json:
        if isinstance(key, str):
            return self.node(value, (*parent, key)) | {"key": safe(key[:1000])}
        is_open = key < _OPEN_ITEMS or self._nodes < _FEW_NODES
        return self.node(value, (*parent, key), is_open=is_open) | {"key": key}

    def _sound(self, numbers: list[Any], path: Path) -> Json:
        """Samples can be played, at the record's own rate or at one that the listener picks."""
        is_named_so = re.search("audio|speech|wav|sound", self._column_of(path), re.IGNORECASE)
        if len(numbers) < _LEAST_SAMPLES or not is_named_so or not shape_of(numbers):
            return {}
        rates = [self._hertz] if self._hertz else _USUAL_HERTZ
        return {"sounds": [[hertz, (*path, {"as": f"{SOUND}:{hertz}"})] for hertz in rates]}

    def _text(self, text: str, start: int) -> Json:
        stop = start + _TEXT_ROOM * (_MORE if start else 1)
        lines = text[start:stop].replace("\r\n", "\n").split("\n")
        shown = "\n".join("\t".join(map(safe, line.split("\t"))) for line in lines)
        made = {"text": shown, "count": len(text), "decodings": decodings_of(text, is_text=True)}
        return made | _rest(stop, len(text))

    def _blob(self, data: bytes, start: int) -> Json:
        kind, sides, medium = blob_kind(data), image_size(data), _medium(data)
        about = kind.name + (f" {sides[0]}×{sides[1]}" if sides else "")
        made: Json = {"about": f"{about}, {size(len(data))}", "count": len(data)}
        if medium:
            return made | {"medium": medium}
        stop = start + _HEX_BYTES * (_MORE if start else 1)
        made["hex"] = data[start:stop].hex()
        made["decodings"] = decodings_of(data, is_text=False) if kind in (TEXT, BINARY) else []
        return made | _rest(stop, len(data))


def _sample_rate(columns: dict[str, Column]) -> int | None:
    names = (name for name in columns if re.search("sampl(e|ing)_?rate$", name, re.IGNORECASE))
    rate = next((value for name in names for value in first_values(columns[name], 1)), None)
    return int(rate) if isinstance(rate, int | float) and 1000 <= rate <= 400_000 else None


def _is_short(value: Any) -> bool:
    """Whether it can share a line with the other items of its list."""
    if not isinstance(value, bytes | str):
        return not isinstance(value, list | dict)
    text = _text_of(value) if len(value) <= _SHORT_TEXT else None
    return text is not None and "," not in text


def _rest(stop: int, count: int) -> Json:
    return {"more": stop} if stop < count else {}
