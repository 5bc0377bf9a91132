"""Lines of JSON as rows, and what is wrong with those that are none."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Places
from tfr_cli.formats.lines import wrong_encoding
from tfr_cli.model.values import Opaque, Row

_NEGATIVE_ZERO = re.compile(rb"-0[\s,\]}]")  # As jq prints -0.0.
_DIGITS_ONLY = bytes(
    ord("0") if byte in b"0123456789" else byte if byte == ord(".") else ord(" ")
    for byte in range(256)
)
_MANY_DIGITS = re.compile(rb"[0-9.]{17}|[0-9][eE]-[0-9]{3}")
_JQ_HINT = "For an array, give --from json-array. Else put each record on one line: jq -c . does."
_PASS_OVER = "pass over such lines with --skip-corrupt."


def quick_rows(texts: list[bytes], depth: int) -> list[Row] | None:
    """The rows, if orjson reads them all exactly."""
    import orjson

    joined = b"\n".join(texts)
    try:
        rows = list(map(orjson.loads, texts))
        # A repeated key is lost in parsing, and its colon with it.
        if orjson.dumps(rows).count(b":") != joined.count(b":"):
            return None
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    if _is_delicate(joined):
        return None
    if any(len(text) > depth < text.count(b"[") + text.count(b"{") for text in texts):
        return None
    return rows


def careful_row(line: bytes, options: ReadOptions, what: Callable[[], str]) -> Row:
    """Raises if `line` is not sound. `what` names it for the message."""
    import json

    from tfr_cli.decoders.json_text import parse_json

    try:
        text = line.decode()
        if text.lstrip().startswith("\ufeff"):
            raise ValueError("it has a stray byte order mark")
        row = parse_json(text, options.limits)
        if "-0" in text:
            row = json.loads(text, parse_int=lambda n: -0.0 if n == "-0" else int(n))
        if "\\ud" in text.lower():
            json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        message = f"{what()} has half of a surrogate pair, which UTF-8 cannot hold"
        raise DataError(message, f"Correct the \\u escape, or {_PASS_OVER}") from None
    except ValueError as error:
        if isinstance(error, UnicodeDecodeError) or b"\0" in line[:2]:
            raise _not_text(line, what(), options.encoding) from None
        raise _not_json(line, what(), error) from None
    return row


def _not_text(line: bytes, what: str, encoding: str) -> DataError:
    """One line may be cut or foreign, and --encoding would then garble all the sound ones."""
    error = wrong_encoding(encoding, what)
    if b"\0" in line[:2]:
        return error
    hint = f"Correct the line, or {_PASS_OVER} "
    hint += "If the whole file has another encoding, name it with --encoding."
    if b'"payload":"\\u0000' in line:
        hint = "For what `kcat -J` saves, give --encoding latin-1 --decode payload=confluent:DIR."
    return DataError(error.problem.message, hint)


def has_bare_specials(line: bytes) -> bool:
    """Whether a sound line has Python's NaN or Infinity, which strict JSON lacks."""
    if b"NaN" not in line and b"Infinity" not in line:
        return False
    return bool(re.search(rb"NaN|Infinity", re.sub(rb'"(?:[^"\\]++|\\.)*+"', b"", line)))


def double_losses(texts: Sequence[bytes], places: Places) -> Iterator[Problem]:
    """A refusal for each field with a number that has more digits than a double holds."""
    import json

    from tfr_cli.formats.doubles import double_changes, double_loss

    class Changed(str):
        pass

    def parse_float(text: str) -> Changed | None:
        return Changed(text) if double_changes(text, float(text)) else None

    def changed(value: Any, path: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, Changed):
            yield path or "value", value
        elif isinstance(value, dict):
            for name, item in value.items():
                yield from changed(item, f"{path}/{name}" if path else name)
        elif isinstance(value, list):
            for item in value:
                yield from changed(item, path)

    found: dict[str, tuple[str, int, int]] = {}
    parse = json.JSONDecoder(parse_float=parse_float).decode
    for row, text in enumerate(texts):
        for name, number in changed(parse(text.decode()), "") if _MANY_DIGITS.search(text) else ():
            first, first_row, count = found.get(name, (number, row, 0))
            found[name] = first, first_row, count + 1
    hint = "To keep every digit, write the number as a string."
    for name, (number, row, count) in found.items():
        yield double_loss(name, number, places[row], count, hint)


def _is_delicate(text: bytes) -> bool:
    """Whether orjson may change something without a word: a long integer, or the sign of zero.
    An escaped colon would upset the count of keys."""
    text = b" " + text + b" "
    if b"\\u003a" in text or b"\\u003A" in text or _NEGATIVE_ZERO.search(text):
        return True
    return b" " + b"0" * 19 in text.translate(_DIGITS_ONLY)


def _not_json(line: bytes, what: str, error: ValueError) -> DataError:
    if line.rstrip().endswith((b"{", b"[", b",")):
        cause = "it is part of a JSON array or of pretty-printed JSON"
        return DataError(f"{what} is not a whole JSON value: {cause}", _JQ_HINT)
    hint = f"Correct the line, or {_PASS_OVER}"
    return DataError(f"{what} is not valid JSON: {error}", hint)


def with_bytes(value: Row, blob: type[bytes] = Opaque) -> Row:
    """`value` with each `{"base64": ...}` as the bytes that it stands for."""
    from tfr_cli.model.scalars import base64_bytes

    def visit(value: Row) -> Row:
        if isinstance(value, list):
            return [visit(item) for item in value]
        if not isinstance(value, dict):
            return value
        data = base64_bytes(value)
        return {key: visit(item) for key, item in value.items()} if data is None else blob(data)

    return visit(value)
