"""Tells the text formats apart, which have no signature."""

import re

from tfr_cli.storage.peekable import Peekable

_PROTO_JSON_START = (
    rb'(\xef\xbb\xbf)?\s*\{\s*("(features|context)"\s*:\s*\{\s*"feature"\s*:\s*\{'
    rb'|("context"\s*:\s*\{\s*\}\s*,\s*)?"featureLists"|"dtype"\s*:\s*"DT_)'
)


def enough_text(head: bytes, stream: Peekable, longest: int) -> bytes:
    """`head`, lengthened to a whole line if it may be proto-json: one image is longer than it."""
    if re.match(_PROTO_JSON_START, head):
        while len(head) < longest and not re.search(rb"\}\s*?[\r\n]", head):
            longer = stream.peek(2 * len(head))
            if len(longer) == len(head):
                break
            head = longer
    return head


def text_format(head: bytes, claimed: str | None) -> str | None:
    """The format of a file that starts with `head`, and whose name claims a text format or none."""
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if claimed == "csv":
        return claimed
    if not claimed and re.search(rb"[\0-\x08\x0e-\x1f]", text):
        return None
    first_line = re.split(rb"[\r\n]", text, maxsplit=1)[0].strip()
    if first_line.startswith(b"{"):
        from tfr_cli.formats.json.proto_json import looks_like_proto_json

        return "proto-json" if looks_like_proto_json(first_line) else "jsonl"
    if claimed or re.fullmatch(rb'\[.*|"([^"\\]|\\.)*"?', first_line):
        return "jsonl"
    return "csv" if _is_table(text) else None


def _is_table(text: bytes) -> bool:
    """Whether most lines hold one separator equally often. Prose has commas, but not so."""
    lines = [line for line in re.sub(rb'"[^"]*"', b"_", text).splitlines() if line.strip()]
    for separator in b",;\t|":
        counts = [line.count(separator) for line in lines]
        usual = max(set(counts), key=counts.count, default=0)
        if usual and counts.count(usual) > max(1, len(lines) // 2):
            return True
    return False
