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
from tfr_cli.model.values import JsonStyle, Opaque, Row, json_line

_NEGATIVE_ZERO = re.compile(rb"-0[\s,\]}]")  # As jq prints -0.0.
_DIGITS_ONLY = bytes(
    ord("0") if byte in b"0123456789" else byte if byte == ord(".") else ord(" ")
    for byte in range(256)
)
_JQ_HINT = "Put each record on a line of its own first: jq -c . does, or jq -c '.[]' for an array."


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
    def batches(self, span: Span) -> Iterator[Item]:
        first = b""
        for lines in read_lines(self.source, self.options):
            if isinstance(lines, Problem):
                yield lines
                return
            first = first or lines.texts[0][:64]
            self.position += lines.size
            self.next_record += len(lines.texts)
            rows = self._quickly(lines.texts)
            if rows is None:
                yield from self._carefully(lines)
            else:
                yield JsonBatch.parsed(rows, lines.texts, lines.places)
        if self.next_record == 1 and re.match(rb"\s*\[\s*\{", first):
            message = "the file is one JSON array, and so one record"
            yield Problem("json-array", message, _JQ_HINT, Place(self.source.input.path))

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
                    texts.append(strict)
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
            message = f"line {number} has half of a surrogate pair, which UTF-8 cannot hold"
            raise DataError(message, "Correct the \\u escape.") from None
        except ValueError as error:
            if isinstance(error, UnicodeDecodeError) or b"\0" in line[:2]:
                raise wrong_encoding(self.options.encoding, f"line {number}") from None
            raise _not_json(line, number, error) from None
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


def _not_json(line: bytes, number: int, error: ValueError) -> DataError:
    if line.rstrip().endswith((b"{", b"[", b",")):
        cause = "it is part of a JSON array or of pretty-printed JSON"
        return DataError(f"line {number} is not a whole JSON value: {cause}", _JQ_HINT)
    hint = "Correct the line, or pass over such lines with --skip-corrupt."
    return DataError(f"line {number} is not valid JSON: {error}", hint)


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
        return batch.json_lines(self.options.style)


READER, WRITER = JsonlReader, JsonlWriter
