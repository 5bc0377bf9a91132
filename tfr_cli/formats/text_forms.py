"""Tells the text formats apart, which have no signature."""

import re

from tfr_cli.storage.peekable import Peekable

_PROTO_JSON_START = (
    rb'(\xef\xbb\xbf)?\s*\{\s*("(features|context)"\s*:\s*\{\s*"feature"\s*:\s*\{'
    rb'|("context"\s*:\s*\{\s*\}\s*,\s*)?"featureLists"|"dtype"\s*:\s*"DT_)'
)
_LONGEST_ARRAY_LINE = 4 << 20  # Past it, the error for a line of JSONL names --from json-array.


def enough_text(head: bytes, stream: Peekable, longest: int) -> bytes:
    """`head`, lengthened to a whole line if it may be proto-json or the start of an array."""
    if re.match(_PROTO_JSON_START, head):  # One image is longer than the head.
        line_end = rb"\}\s*?[\r\n]"
    elif re.match(rb"(\xef\xbb\xbf)?\s*\[", head):
        line_end, longest = rb"\S[ \t]*[\r\n]", min(longest, _LONGEST_ARRAY_LINE)
    else:
        return head
    while len(head) < longest and not re.search(line_end, head):
        longer = stream.peek(2 * len(head))
        if len(longer) == len(head):
            break
        head = longer
    return head


def text_format(head: bytes, claimed: str | None, csv_options: bool = False) -> str | None:
    """The format of a file that starts with `head`, and whose name claims a text format or none.

    With `csv_options`, text that is not plainly JSON is CSV.
    """
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if claimed == "csv":
        return claimed
    if not claimed and re.search(rb"[\0\x02-\x08\x0e-\x1f]", text):
        # Hive separates the items of lists and maps by \x02 and \x03.
        is_hive = not re.search(rb"[\0\x0e-\x1f]", text) and _is_table(text, b"\x01")
        return "csv" if is_hive or (csv_options and b"\0" not in text) else None
    first_line, *more = re.split(rb"[\r\n]", text, maxsplit=1)
    first_line = first_line.strip()
    if first_line.startswith(b"{"):
        from tfr_cli.formats.json.proto_json import looks_like_proto_json

        return "proto-json" if looks_like_proto_json(first_line) else "jsonl"
    if first_line.startswith(b"[") and more and _leaves_array_open(first_line):
        return "json-array"
    if csv_options and not claimed and not first_line.startswith(b"[{"):
        return "csv"
    if claimed or re.fullmatch(rb'\[.*|"([^"\\]|\\.)*"?', first_line):
        return "jsonl"
    return "csv" if _is_table(text, b",;\t|\x01") else None


def _leaves_array_open(line: bytes) -> bool:
    bare = re.sub(rb'"(?:[^"\\]++|\\.)*+"?', b"", line)
    return bare.count(b"[") > bare.count(b"]")


def _is_table(text: bytes, separators: bytes) -> bool:
    """Whether most lines hold one separator equally often. Prose has commas, but not so."""
    lines = [line for line in re.sub(rb'"[^"]*"', b"_", text).splitlines() if line.strip()]
    for separator in separators:
        counts = [line.count(separator) for line in lines]
        usual = max(set(counts), key=counts.count, default=0)
        if usual and counts.count(usual) > max(1, len(lines) // 2):
            return True
    return False
