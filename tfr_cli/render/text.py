"""Small pieces of wording, and the escape that keeps users' text from steering a terminal."""

from __future__ import annotations

import re

# C0, DEL and C1; direction marks, line separators, embeddings and isolates; lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_NAMED = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def safe(text: str) -> str:
    """`text` on one line, with each character that a terminal would obey spelled out."""
    return text if text.isprintable() else re.sub(_UNSAFE, _escape, text)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _NAMED.get(match[0]) or (rf"\x{code:02x}" if code < 0x100 else rf"\u{code:04x}")


def size(count: float) -> str:
    """A number of bytes in decimal units: "512 B", "1.5 kB", "51 kB"."""
    if count < 999.5:
        return f"{count:.0f} B"
    for unit in ("kB", "MB", "GB", "TB", "PB", "EB"):
        count /= 1000
        if count < 999.5 or unit == "EB":
            break
    return f"{count:.1f} {unit}" if count < 9.95 else f"{count:.0f} {unit}"


def plural(count: int, noun: str) -> str:
    """A count with its noun: "1 record", "1,200 records"."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'x', 'ch', 'sh')) else 's'}"


def cells(text: str) -> int:
    """The columns that safe text takes on a terminal."""
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def fitting(text: str, room: int) -> str:
    """The longest start of safe text that fits in `room` columns."""
    if text.isascii():
        return text[: max(room, 0)]
    for index, character in enumerate(text):
        room -= _character_cells(character)
        if room < 0:
            return text[:index]
    return text


def _character_cells(character: str) -> int:
    from unicodedata import category, east_asian_width

    if character in "\xad\ufe0f":  # A soft hyphen shows, and an emoji selector widens its sign.
        return 1
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1


def labelled(number: object, name: str) -> str:
    return f"{number} ({name})"
