"""One record for people: a line for each field, with its name, kind and value in columns."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, cast

from tfr_cli.formats.tfds.folder import LabelNames
from tfr_cli.model.paths import changed_at
from tfr_cli.model.values import (
    BytesList,
    Example,
    FeatureBytes,
    Float32,
    FloatList,
    Int64List,
    Opaque,
    Row,
)
from tfr_cli.render.inline import (
    BOLD,
    DIM,
    NAME,
    PLAIN,
    UNLIMITED,
    Label,
    Span,
    dimensions,
    inline,
    series,
    with_names,
)
from tfr_cli.render.text import cells, fitting, safe

_ITEMS_SHOWN = 4  # Of a list that takes a line or more for each item.
_MEMBERS_SHOWN = 40  # Of a nested object, which may be a map of any size.
_TEXT_LINES = 6
_GAP = "  "
_FEATURE_KINDS: dict[type, str] = {Int64List: "int64", FloatList: "float", BytesList: "bytes"}
_KINDS: dict[type, str] = {
    str: "text",
    Opaque: "bytes",
    dict: "object",
    Example: "features",
    Label: "int",
    Float32: "float",
    FeatureBytes: "bytes",
}


class _Line(NamedTuple):
    name: str  # Safe, and indented.
    kind: str = ""
    value: Any = ...  # The ellipsis: what it holds is on the lines below.
    note: str = ""

    @property
    def stands_alone(self) -> bool:
        return self.value is ... and not self.kind


def pretty(row: Row, heading: str, width: int, color: bool, full: bool = False) -> str:
    """The record's lines, each ending in a newline, and unless `full` at most `width` columns."""
    if isinstance(row, str):
        body = [inline(row, UNLIMITED).spans] if full else _paragraph(row, width)
    else:
        body = _table(row, width, full)
    lines = [_rule(heading, width), *body]
    if not full:
        lines = [_clipped(spans, width) for spans in lines]
    return "".join(f"{_painted(spans, color)}\n" for spans in lines)


def with_label_names(row: Row, labels: LabelNames) -> Row:
    named = row
    for path, names in labels.items():
        named = changed_at(named, path, partial(with_names, names=names))
    return Example(cast(Any, named)) if isinstance(row, Example) else named


def _paragraph(text: str, width: int) -> list[list[Span]]:
    """A record that is only text has several lines to itself."""
    (style, quoted), *left_out = inline(text, _TEXT_LINES * width).spans
    lines = []
    while quoted:
        line = fitting(quoted, width) or quoted[0]
        if len(line) < len(quoted) and (space := line.rfind(" ")) > len(line) // 2:
            line = line[: space + 1]
        lines.append([(style, line)])
        quoted = quoted[len(line) :]
    return [*lines, left_out] if left_out else lines


def _table(row: Row, width: int, full: bool) -> list[list[Span]]:
    lines = list(_Outline(width, full).record(row))
    longest = width * 9 // 20
    sizes = [cells(line.name) for line in lines if not line.stands_alone]
    names = max((size for size in sizes if size <= longest), default=0)
    kinds = min(max(cells(line.kind) for line in lines), width // 4)
    room = UNLIMITED if full else width
    return [spans for line in lines for spans in _drawn(line, names, kinds, room)]


class _Outline:
    """Decides which values get lines of their own."""

    def __init__(self, width: int, full: bool) -> None:
        self._full = full
        self._deepest = width // 10
        self._room = width // 2  # What a value can count on, before the columns are known.

    def record(self, row: Row) -> Iterator[_Line]:
        if isinstance(row, dict) and row and not is_tensor_object(row):
            yield from self._members(row, 0)
        else:
            yield from self._lines("", row, 0)

    def _members(self, row: dict[str, Any], level: int) -> Iterator[_Line]:
        shown = len(row) if self._full or not level or isinstance(row, Example) else _MEMBERS_SHOWN
        for key, value in islice(row.items(), shown):
            name = _GAP * level + _name(key)
            # A chain of objects with one member each reads better as a path.
            while type(row) is dict and _is_wrapper(value) and len(name) < self._room // 2:
                [(inner, value)] = value.items()
                name += f".{_name(inner)}"
            if value is None and isinstance(row, Example):
                yield _Line(name, "no kind")
            elif key == "wall_time" and isinstance(value, float) and 1e9 < value < 1e10:
                moment = f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M:%S} UTC"
                yield _Line(name, "float", value, moment)
            else:
                yield from self._lines(name, value, level)
        yield from _left_out(len(row) - shown, level)

    def _lines(self, name: str, value: Any, level: int) -> Iterator[_Line]:
        kind = kind_in_words(value)
        if is_tensor_object(value):
            kind, value = safe(value["dtype"] + dimensions(value["shape"])), value["values"]
        if not self._unfolds(value, level):
            yield _Line(name, kind, value)
        elif isinstance(value, dict):
            yield _Line(name)
            yield from self._members(value, level + 1)
        else:
            yield _Line(name, kind) if name else _Line(kind)
            shown = len(value) if self._full or len(value) <= _ITEMS_SHOWN + 1 else _ITEMS_SHOWN
            for index, item in enumerate(value[:shown]):
                lines = self._lines(f"{_GAP * (level + 1)}[{index}]", item, level + 1)
                first = next(lines)
                yield (
                    first
                    if isinstance(item, dict) or kind.startswith("list")
                    else first._replace(kind="")
                )
                yield from lines
            yield from _left_out(len(value) - shown, level + 1)

    def _unfolds(self, value: Row, level: int) -> bool:
        if not isinstance(value, list | dict) or not value or level >= self._deepest:
            return False
        if isinstance(value, dict):
            return True
        if not any(isinstance(item, list | dict) for item in value[:_ITEMS_SHOWN]):
            return False
        phrase = series(value, len(value), self._room)
        return not phrase.whole or phrase.width > self._room


def _name(key: str) -> str:
    return safe(key[:1000]) or '""'


def _is_wrapper(value: Row) -> bool:
    return type(value) is dict and len(value) == 1


def _left_out(count: int, level: int) -> Iterator[_Line]:
    if count > 0:
        yield _Line(f"{_GAP * level}… {count:,} more")


def is_tensor_object(value: Row) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"dtype", "shape", "values"}
        and isinstance(value["dtype"], str)
        and isinstance(value["shape"], list)
        and all(isinstance(length, int) for length in value["shape"])
    )


def kind_in_words(value: Any) -> str:
    """Such as "text", "int64[3]", or for nested lists the range of lengths at each level."""
    level, lengths, types = [value], [], set()
    while level and all(isinstance(item, list) or item is None for item in level):
        lists = [item for item in level if item is not None]
        if not lists:
            break
        least, most = min(map(len, lists)), max(map(len, lists))
        lengths.append(f"{least}" if least == most else f"{least}..{most}")
        types = set(map(type, lists))
        if types <= _FEATURE_KINDS.keys():
            break
        level = [inner for item in lists for inner in item]
    if not types or not types <= _FEATURE_KINDS.keys():
        types = set(map(type, level)) - {type(None)}
    names = {_FEATURE_KINDS.get(kind) or _KINDS.get(kind, kind.__name__.lower()) for kind in types}
    if names == {"int", "float"}:
        names = {"number"}
    name = names.pop() if len(names) == 1 else "list" if lengths else ""
    return name + dimensions(lengths)


def _rule(heading: str, width: int) -> list[Span]:
    title = safe(heading)
    if cells(title) > width - 6:  # A path's end says more than its start.
        title = "…" + fitting(title[::-1], width - 7)[::-1]
    return [(DIM, "── "), (BOLD, title), (DIM, " " + "─" * (width - cells(title) - 4))]


def _drawn(line: _Line, names: int, kinds: int, width: int) -> list[list[Span]]:
    is_label = line.name.lstrip().startswith(("[", "… "))
    name: Span = (DIM if is_label else NAME, line.name)
    if line.stands_alone:
        return [[name]]
    if cells(line.name) > names:  # Too long for its column, so the rest goes underneath.
        return [[name], *_drawn(line._replace(name=""), names, kinds, width)]
    spans = [name, (PLAIN, " " * (names - cells(line.name)) + _GAP * bool(names)), (DIM, line.kind)]
    if line.value is ...:
        return [spans]
    spans.append((PLAIN, " " * (kinds - cells(line.kind)) + _GAP * bool(kinds)))
    room = width - sum(cells(text) for _, text in spans)
    if isinstance(line.value, list) and line.value:
        spans += series(line.value, len(line.value), room).spans
    else:
        spans += inline(line.value, room).spans
    return [[*spans, (DIM, _GAP + line.note)] if line.note else spans]


def _clipped(spans: list[Span], width: int) -> list[Span]:
    if sum(cells(text) for _, text in spans) <= width:
        return spans
    kept, room = [], width - 1
    for style, text in spans:
        kept.append((style, fitting(text, room)))
        room -= cells(text)
        if room < 0:
            break
    return [*kept, (DIM, "…")]


def _painted(spans: list[Span], color: bool) -> str:
    return "".join(
        f"\x1b[{style}m{text}\x1b[0m" if color and style and text else text for style, text in spans
    )
