"""The lines of an index: each record's offset and framed size, in decimal."""

import re
from array import array
from itertools import pairwise

from tfr_cli.native import Buffer, compiled


@compiled
def index_lines(boundaries: Buffer, start: int, /) -> bytes:
    """The lines for records with these boundaries (the bytes of an array("Q")) after `start`."""
    pairs = pairwise(array("Q", bytes(boundaries)))
    return b"".join(b"%d %d\n" % (start + at, end - at) for at, end in pairs)


@compiled
def index_ends(lines: Buffer, start: int, /) -> tuple[bytes, int]:
    """Where each listed record ends, and how much of the text that covers.

    Stops before a line that is cut short or malformed, or whose record does not begin where the
    one before it ends. The first must begin at `start`.
    """
    ends, at = array("Q"), 0
    line = re.compile(rb"([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t\r]*\n")
    while (match := line.match(lines, at)) and int(match[1]) == start:
        start, at = start + int(match[2]), match.end()
        ends.append(start)
    return ends.tobytes(), at
