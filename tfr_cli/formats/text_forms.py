"""Tells the text formats apart, which have no signature."""

import re

from tfr_cli.storage.peekable import Peekable

_PROTO_JSON_START = (
    rb'\s*\{\s*("(features|context)"\s*:\s*\{\s*"feature"\s*:\s*\{'
    rb'|("context"\s*:\s*\{\s*\}\s*,\s*)?"featureLists"|"dtype"\s*:\s*"DT_)'
)
_PLAINLY_JSON = rb'(\[\s*)?\{\s*"[^"]*"\s*:'
_BARE_JSON = rb"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false|null"
_LONGEST_ARRAY_LINE = 4 << 20  # A first line that is an array and goes on past it is all the file.


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    if head[:1].isascii() and not head.startswith(b"\0"):
        return None
    import json

    return {"utf-8-sig": "utf-8", "utf-16": "utf-16", "utf-32": "utf-32"}.get(
        json.detect_encoding(head)
    )


def as_utf8(head: bytes) -> bytes:
    """The first bytes of a file, recoded if they start with a byte order mark, and without it."""
    encoding = marked_encoding(head)
    return head.decode(encoding, "ignore").removeprefix("\ufeff").encode() if encoding else head


def enough_text(head: bytes, stream: Peekable, longest: int, suffix: str) -> bytes:
    """`head` as UTF-8, lengthened as far as it takes to tell proto-json or an array from JSONL."""
    text = as_utf8(head)
    if re.match(_PROTO_JSON_START, text):  # One image is longer than the head.
        enough = rb"\}\s*?[\r\n]"
    elif re.match(rb"\s*\[", text):
        # Only a second line tells JSONL from an array of objects, so even a pipe must wait for it.
        waits = suffix == ".json" or _starts_array_of_objects(text)
        enough = rb"\S[ \t]*+[\r\n]" + (rb"\s*+\S" if waits else b"")
        longest = min(longest, _LONGEST_ARRAY_LINE)
    else:
        return text
    while len(head) < longest and not re.search(enough, text):
        longer = stream.peek(len(head) + 1 if text.endswith(b"\n") else 2 * len(head))
        if len(longer) == len(head):
            break
        head = stream.peek(2 * len(head), wait=False)
        text = as_utf8(head)
    return text


def text_format(head: bytes, claimed: str | None, suffix: str, csv_options: bool) -> str | None:
    """The format of a file that starts with `head`, and whose name claims a text format or none.

    With `csv_options`, text that is not plainly JSON is CSV.
    """
    text = head.lstrip()
    if claimed == "csv" and (csv_options or not re.match(_PLAINLY_JSON, text)):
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
    if first_line.startswith(b"[") and not b"".join(more).strip():
        is_huge = not more and len(head) >= _LONGEST_ARRAY_LINE
        if suffix == ".json" or (
            _starts_array_of_objects(text) and (is_huge or claimed != "jsonl")
        ):
            return "json-array"
    if claimed or re.fullmatch(rb'\[.*|"([^"\\]|\\.)*"?', first_line):
        return "jsonl"
    return "csv" if _is_table(text, b",;\t|\x01") else None


def starts_as_bare_json(head: bytes) -> bool:
    """Whether its whole lines are JSON values, of which the first is a number, a truth or null."""
    lines = [line.strip() for line in head.split(b"\n")[:-1] if line.strip()]
    bare = [line for at, line in enumerate(lines) if not at or line[:1] not in b'{["']
    return bool(bare) and all(re.fullmatch(_BARE_JSON, line) for line in bare)


def _starts_array_of_objects(text: bytes) -> bool:
    return re.match(rb"\s*\[\s*[{\]]", text) is not None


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
