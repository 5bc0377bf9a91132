"""Text formats on a terminal, where a record's text must not steer the screen."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tfr_cli.formats.batch import Item, LineBatch

# C0 but for the tab and the line feed, DEL and C1; direction marks, embeddings and isolates.
_OBEYED = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"


def escaped(text: str) -> str:
    """With JSON's escapes, so that a line of JSON keeps its value."""
    return re.sub(_OBEYED, lambda sign: rf"\u{ord(sign[0]):04x}", text)


def escaped_lines(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, LineBatch):
            records = (str(item.data[a:b], "utf-8") for a, b in pairwise(item.offsets()))
            item = LineBatch.of([escaped(record).encode() for record in records], item.places)
        yield item
