"""One value on one line of limited room, saying what had to be left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tfr_cli.decoders.signatures import is_tensor
from tfr_cli.formats.tfds.folder import name_of_label
from tfr_cli.model.blobs import BINARY, TEXT, blob_kind, image_size
from tfr_cli.model.values import Opaque, Row, as_text, jsonable
from tfr_cli.render.text import cells, fitting, labelled, plural, safe, size

# ANSI styles, from the few that are legible on both dark and light backgrounds.
PLAIN, BOLD, DIM, STRING, CONSTANT, BLOB, NAME = "", "1", "2", "32", "33", "35", "36"

UNLIMITED = 1 << 40  # The room in which nothing is left out.

Span = tuple[str, str]  # A style, and text that is safe.


class Phrase(NamedTuple):
    spans: list[Span]
    whole: bool = True  # Nothing was left out for lack of room.

    @property
    def width(self) -> int:
        return sum(cells(text) for _, text in self.spans)


class Label(int):
    """A number that has a name."""

    name: str


def with_names(value: Any, names: Sequence[str]) -> Any:
    """A label's number, or lists of those, as `Label`s."""
    if isinstance(value, list):
        return type(value)(with_names(item, names) for item in value)
    if (name := name_of_label(names, value)) is None:
        return value
    label = Label(value)
    label.name = name
    return label


def inline(value: Row, room: int) -> Phrase:
    """Where even the shortest account of `value` needs more than `room`, it takes more."""
    if isinstance(value, str):
        return _text(value, room)
    if isinstance(value, bytes):
        return _bytes(value, room)
    if isinstance(value, list | dict):
        opening, closing = "[]" if isinstance(value, list) else "{}"
        inner = series(value, len(value), room - 2)
        return Phrase([(DIM, opening), *inner.spans, (DIM, closing)], inner.whole)
    if value is None or isinstance(value, bool):
        return Phrase([(CONSTANT, "null" if value is None else str(value).lower())])
    if isinstance(value, Label):
        return Phrase([(PLAIN, labelled(value, safe(value.name[:200])))])
    if isinstance(value, int | float):
        spelling = jsonable(value)
        return Phrase([(CONSTANT if isinstance(spelling, str) else PLAIN, str(spelling))])
    return Phrase([(PLAIN, safe(as_text(value)))])


def series(items: Iterable[Any], count: int, room: int) -> Phrase:
    """As many as fit of `count` items, or of a dict's members, with commas between."""
    if room < 4 and count:
        return Phrase([(DIM, "…")], whole=False)
    shown: list[Phrase] = []
    used = 0
    for item in items:
        # Only the first item may be cut short, and then room is kept to count the others.
        free = room - used - 2 if shown else room - (len(_more(count - 1)) if count > 1 else 0)
        phrase = _member(item, items[item], free) if isinstance(items, dict) else inline(item, free)
        if shown:
            phrase = Phrase([(DIM, ", "), *phrase.spans], phrase.whole)
            if not phrase.whole or used + phrase.width > room:
                break
        shown.append(phrase)
        used += phrase.width
    while 1 < len(shown) < count and used + len(_more(count - len(shown))) > room:
        used -= shown.pop().width
    spans = [span for phrase in shown for span in phrase.spans]
    if len(shown) < count:
        return Phrase([*spans, (DIM, _more(count - len(shown)))], whole=False)
    return Phrase(spans, all(phrase.whole for phrase in shown))


def _more(count: int) -> str:
    return f" … {count:,} more"


def _member(name: str, value: Row, room: int) -> Phrase:
    label = safe(name[: 4 * max(room, 1)])
    phrase = inline(value, room - cells(label) - 2)
    return Phrase([(NAME, label), (DIM, ": "), *phrase.spans], phrase.whole)


def _text(text: str, room: int) -> Phrase:
    if len(text) <= 4 * room and cells(quoted := f'"{_escaped(text)}"') <= room:
        return Phrase([(STRING, quoted)])
    room -= len(f'"… {len(text):,} more characters')
    kept = fitting(text[: 4 * max(room, 0)], room)
    while (excess := cells(_escaped(kept)) - room) > 0 and kept:
        kept = kept[: -max(1, excess // 6)]  # No escape is longer than six.
    rest = plural(len(text) - len(kept), "more character")
    return Phrase([(STRING, f'"{_escaped(kept)}'), (DIM, f"… {rest}")], whole=False)


def _escaped(text: str) -> str:
    return safe(text.replace("\\", "\\\\").replace('"', '\\"'))


def _bytes(data: bytes, room: int) -> Phrase:
    kind = blob_kind(data)
    if not isinstance(data, Opaque) and kind in (TEXT, BINARY):
        if is_tensor(data):
            return _tensor(data, room)
        if (text := _readable(data)) is not None:
            return _text(text, room)
    sides = image_size(data)
    name = f"{kind.name} {sides[0]}×{sides[1]}" if sides else kind.name
    label = f"{name}, {size(len(data))}"
    most = len(data) if room > UNLIMITED // 2 else 16
    count = min(most, (room - len(label) - 3) // 3) if kind in (TEXT, BINARY) else 0
    if count < 1 or not data:
        return Phrase([(BLOB, label)])
    start = data[:count].hex(" ") + " …" * (len(data) > count)
    return Phrase([(BLOB, label), (DIM, f": {start}")])


def _readable(data: bytes) -> str | None:
    """Text with a few control characters is still text, but small raw numbers are not."""
    start = data[:256]
    if 2 * sum(byte < 0x20 and byte not in b"\t\n\r" for byte in start) > len(start) > 2:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _tensor(data: bytes, room: int) -> Phrase:
    from tfr_cli.decoders.tensor import parse_tensor

    tensor = parse_tensor(data)
    label = f"tensor {tensor.dtype.name}{dimensions(tensor.shape)}"
    values = series(tensor.first(max(room, 1)), tensor.size, room - len(label) - 3)
    return Phrase([(BLOB, label), (DIM, " ("), *values.spans, (DIM, ")")], values.whole)


def dimensions(lengths: Sequence[object]) -> str:
    return f"[{'×'.join(map(str, lengths))}]" if lengths else ""
