"""JSON Lines: one JSON value on each line."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Self

from tfr_cli.errors import DataError, Place, Problem, TfrError
from tfr_cli.formats.base import Reader, Span, Writer
from tfr_cli.formats.batch import Batch, Item, LineBatch, Places, RowBatch
from tfr_cli.formats.lines import Lines, read_lines, wrong_encoding
from tfr_cli.formats.terminal import escaped_lines
from tfr_cli.model.values import JsonStyle, Opaque, Row, json_line

_NEGATIVE_ZERO = re.compile(rb"-0[\s,\]}]")  # As jq prints -0.0.
_DIGITS_ONLY = bytes(
    ord("0") if byte in b"0123456789" else byte if byte == ord(".") else ord(" ")
    for byte in range(256)
)
_ARRAY = re.compile(rb"\s*\[")
_JQ_HINT = "For an array, give --from json-array. Else put each record on one line: jq -c . does."


class JsonBatch(RowBatch):
    """Rows with their lines, which are copied as they are when nothing changes."""

    lines: list[bytes]

    @classmethod
    def parsed(cls, rows: list[Row], lines: list[bytes], places: Places) -> Self:
        batch = cls(rows, places, sum(map(len, lines)) + len(lines))
        batch.lines = lines
        return batch

    def take(self, rows: Sequence[int]) -> Self:
        lines = [self.lines[row] for row in rows]
        return self.parsed([self.rows[row] for row in rows], lines, self.places.take(rows))

    def stored_bounds(self) -> tuple[array[int], int]:
        return array("Q", accumulate(map(len, map(bytes.strip, self.lines)), initial=0)), 0

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        if style != JsonStyle():
            yield from super().json_lines(style)
        else:
            yield LineBatch.of([line.strip() + b"\n" for line in self.lines], self.places)


class JsonlReader(Reader):
    noun = "line"  # What a message calls a record, before the number of its line.

    def lines(self) -> Iterator[Lines | Problem]:
        blocks = read_lines(self.source, self.options)
        first = next(blocks, None)
        if isinstance(first, Lines) and len(first.texts) == 1 and _ARRAY.match(first.texts[0]):
            # A pipe's record cannot wait to learn whether another will follow.
            in_pipe = self.source.input.size is None
            yield from [first] if in_pipe else []
            if (second := next(blocks, None)) is None:
                message = "the file is one JSON array, and so one record"
                hint = "To read each of its items as a record, give --from json-array."
                yield Problem("json-array", message, hint, Place(self.source.input.path))
            yield from filter(None, [None if in_pipe else first, second])
        elif first:
            yield first
        yield from blocks

    def one_line(self, text: bytes) -> bytes:
        return text

    def batches(self, span: Span) -> Iterator[Item]:
        for lines in self.lines():
            if isinstance(lines, Problem):
                yield lines
                continue
            self.position += lines.size
            self.next_record += len(lines.texts)
            rows = self._quickly(lines.texts)
            if rows is None:
                yield from self._carefully(lines)
            else:
                yield JsonBatch.parsed(rows, list(map(self.one_line, lines.texts)), lines.places)

    def _quickly(self, texts: list[bytes]) -> list[Row] | None:
        """The rows, if orjson reads them all exactly."""
        import orjson

        joined, depth = b"\n".join(texts), self.options.limits.depth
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
        return list(map(_with_bytes, rows)) if b'"base64"' in joined else rows

    def _carefully(self, lines: Lines) -> Iterator[Item]:
        rows: list[Row] = []
        texts: list[bytes] = []
        for index, text in enumerate([*lines.texts, None]):
            problem = None
            if text is not None:
                try:
                    row, strict = self._parse(text, lines.numbers[index])
                    rows.append(row)
                    texts.append(self.one_line(strict))
                    continue
                except TfrError as error:
                    problem = error.problem._replace(place=lines.places[index])
            if rows:
                places = lines.places.take(range(index - len(rows), index))
                yield JsonBatch.parsed(rows, texts, places)
                rows, texts = [], []
            if problem:
                yield problem

    def _parse(self, line: bytes, number: int) -> tuple[Row, bytes]:
        """The row, and a line of strict JSON for it."""
        import json

        from tfr_cli.decoders.json_text import parse_json

        try:
            text = line.decode().removeprefix("\ufeff")
            row = parse_json(text, self.options.limits)
            if "-0" in text:
                row = json.loads(text, parse_int=lambda n: -0.0 if n == "-0" else int(n))
            if "\\ud" in text.lower():
                json.dumps(row, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            message = f"{self.noun} {number} has half of a surrogate pair, which UTF-8 cannot hold"
            raise DataError(message, "Correct the \\u escape.") from None
        except ValueError as error:
            if isinstance(error, UnicodeDecodeError) or b"\0" in line[:2]:
                raise wrong_encoding(self.options.encoding, f"{self.noun} {number}") from None
            raise _not_json(line, f"{self.noun} {number}", error) from None
        row = _with_bytes(row) if '"base64"' in text else row
        lenient = "NaN" in text or "Infinity" in text
        return row, json_line(row, JsonStyle())[:-1] if lenient else text.encode()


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
    hint = "Correct the line, or pass over such lines with --skip-corrupt."
    return DataError(f"{what} is not valid JSON: {error}", hint)


def _with_bytes(value: Row) -> Row:
    """`value` with each `{"base64": ...}` as the bytes that it stands for."""
    from tfr_cli.model.scalars import base64_bytes

    def visit(value: Row) -> Row:
        if isinstance(value, list):
            return [visit(item) for item in value]
        if not isinstance(value, dict):
            return value
        data = base64_bytes(value)
        return {key: visit(item) for key, item in value.items()} if data is None else Opaque(data)

    return visit(value)


class JsonlWriter(Writer):
    def encode(self, batch: Batch) -> Iterator[Item]:
        lines = batch.json_lines(self.options.style)
        return escaped_lines(lines) if self.options.on_terminal else lines


READER, WRITER = JsonlReader, JsonlWriter
