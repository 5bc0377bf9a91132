"""json-array: one JSON array of records, on one line or on many, read and written as a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.base import FileWriter, Span
from tfr_cli.formats.batch import Batch, Item, LineBatch, Places, map_batches
from tfr_cli.formats.json.jsonl import JsonlReader
from tfr_cli.formats.json.writer import JsonlWriter
from tfr_cli.formats.lines import Lines, utf8_chunks, wrong_encoding
from tfr_cli.storage.base import Sink

_STRING_BODY = rb'(?:[^"\\]++|\\.)*+'
_STRING = rb'"' + _STRING_BODY + rb'"'
_REST_OF_STRING = re.compile(_STRING_BODY, re.DOTALL)
# Each passes over all that cannot end a record: between records a comma can, and in one it cannot.
_BETWEEN_RECORDS = re.compile(rb'(?:[^"\[\]{},]++|' + _STRING + rb")*+", re.DOTALL)
_IN_RECORD = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+", re.DOTALL)
_STRING_OR_SPACE = re.compile(rb"(" + _STRING + rb")|\s+", re.DOTALL)
_SPACE = b" \t\r\n"


class _Splitter:
    """Finds the commas between records. Whether each record is sound is left to the parser."""

    def __init__(self, offset: int) -> None:
        self.held = bytearray()  # From the start of the record that is not yet whole.
        self.offset, self.line = offset, 1  # Of `held`.
        self.closed = False
        self._scanned = self._depth = self._records = 0
        self._in_string = False

    def records(self, chunk: bytes | bytearray) -> Iterator[tuple[bytes, int, int]]:
        """Each record that `chunk` completes, with its line and offset."""
        self.held += chunk
        if not self._depth and not self._open():
            return
        while (end := self._next_end()) is not None:
            sign, text = self.held[end], bytes(self.held[:end])
            record = text.lstrip(_SPACE)
            indent = len(text) - len(record)
            line, offset = self.line + text.count(b"\n", 0, indent), self.offset + indent
            if sign == ord("}") or not (record or (self.closed and not self._records)):
                message = f"line {line} has a '{chr(sign)}' where the array cannot have one"
                raise DataError(message, "Correct the line.")
            self._drop(end + 1)
            if record:
                self._records += 1
                yield record.rstrip(_SPACE), line, offset
            if self.closed:
                self._open()
                return

    def _drop(self, size: int) -> None:
        self.offset, self.line = self.offset + size, self.line + self.held.count(b"\n", 0, size)
        del self.held[:size]
        self._scanned = 0

    def _open(self) -> bool:
        """Outside the array, only space may stand. Gives whether the array has now begun."""
        self._drop(len(self.held) - len(self.held.lstrip(_SPACE)))
        if not self.held:
            return False
        if self.closed:
            hint = "If each line is a record, leave out --from json-array, or give --from jsonl."
            raise DataError(f"line {self.line} has more text after the end of the array", hint)
        if self.held[0] != ord("["):
            hint = "If the records are in a field, take them out first: jq -c '.NAME[]'."
            raise DataError("the file does not start with the '[' of a JSON array", hint)
        self._drop(1)
        self._depth = 1
        return True

    def _next_end(self) -> int | None:
        held = self.held
        while True:
            pattern = _IN_RECORD if self._depth > 1 else _BETWEEN_RECORDS
            passed = (_REST_OF_STRING if self._in_string else pattern).match(held, self._scanned)
            assert passed
            at = self._scanned = passed.end()
            if at == len(held) or held[at] == ord("\\"):
                return None
            self._scanned += 1
            if held[at] == ord('"'):
                self._in_string = not self._in_string
            elif held[at] in b"[{":
                self._depth += 1
            elif self._depth > 1:
                self._depth -= 1
            else:
                self.closed = held[at] == ord("]")
                self._depth = 0 if self.closed else 1
                return at


class JsonArrayReader(JsonlReader):
    noun = "the record at line"
    splittable = False

    def batches(self, span: Span) -> Iterator[Item]:
        return map_batches(self.sound_runs, self._records())

    def _records(self) -> Iterator[Lines | Problem]:
        path, start, limits = self.source.input.path, self.source.text_start, self.options.limits
        splitter = _Splitter(start)
        found: list[tuple[bytes, int, int]] = []
        record = 0

        def taken() -> Iterator[Lines]:
            nonlocal record
            if found:
                texts, numbers, offsets = map(list, zip(*found, strict=True))
                found.clear()
                yield Lines(texts, numbers, Places(path, record, offsets), sum(map(len, texts)))
                record += len(texts)

        try:
            for chunk in utf8_chunks(self.source, self.options):
                if not splitter.offset and b"\0" in chunk[:4]:
                    raise wrong_encoding(self.options.encoding)
                for item in splitter.records(chunk):
                    if len(item[0]) > limits.record:
                        raise limits.exceeded("record", "the length of a record")
                    found.append(item)
                if len(splitter.held) > limits.record:
                    raise limits.exceeded("record", "the length of a record")
                yield from taken()
            if not splitter.closed and splitter.offset > start:
                hint = "Copy the file again, or keep the whole records with --skip-corrupt."
                raise DataError("the file ends inside the array", hint, code="truncated")
        except DataError as error:
            yield from taken()
            yield error.problem._replace(place=Place(path, record, splitter.offset))

    def one_line(self, text: bytes) -> bytes:
        return _STRING_OR_SPACE.sub(rb"\1", text) if b"\n" in text or b"\r" in text else text


class JsonArrayWriter(JsonlWriter):
    def open(self, sink: Sink) -> FileWriter:
        return _ArrayFile(sink)


class _ArrayFile(FileWriter):
    """A record on each line. The first bracket stands alone, so the file is never JSONL."""

    _before = b"[\n"

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, LineBatch)
        if batch.count:
            self.sink.write(self._before + bytes(batch.data[:-1]).replace(b"\n", b",\n"))
            self._before = b",\n"

    def close(self) -> None:
        self.sink.write(b"[\n]\n" if self._before == b"[\n" else b"\n]\n")
        super().close()


READER, WRITER = JsonArrayReader, JsonArrayWriter
