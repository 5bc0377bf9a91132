"""The lines of a stream, in batches. On a slow pipe, a line is passed on as soon as it ends."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, Problem, UsageError
from tfr_cli.formats.base import OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item, Places
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import open_stream, read_exactly

_LINE_END = re.compile(rb"\r\n?|\n")
_COUNTED_AT_ONCE = 4 << 20


class LineNumber(NamedTuple):
    """As an editor counts lines: from 1, blank ones too.

    A reader that began in the middle of a file counts from there. The lines before that are
    counted only if the number is printed.
    """

    number: int
    input: Input | None = None
    start: int = 0

    def __str__(self) -> str:
        starts = range(0, self.start, _COUNTED_AT_ONCE)
        pieces = ((start, min(start + _COUNTED_AT_ONCE, self.start)) for start in starts)
        ends = (_line_ends(id(self.input), self.input, *piece) for piece in pieces)
        return str(self.number + sum(ends))


@lru_cache(1 << 16)  # Or each unit of a file that is troubled throughout would read it again.
def _line_ends(listing: int, input: Input, start: int, stop: int) -> int:
    """`listing` tells this job's `input` from an equal one, whose file may have changed since."""
    with closing(open_stream(input, start, stop + 1)) as stream:
        text = read_exactly(stream, stop + 1 - start)
    size = stop - start
    return text.count(b"\n", 0, size) + text.count(b"\r", 0, size) - text.count(b"\r\n")


class Lines(NamedTuple):
    """Lines that are not blank, and so hold a record each."""

    texts: list[bytes]  # In UTF-8 if the file was sound, without the line ending.
    numbers: list[int]  # From 1, where the reader began.
    places: Places
    size: int


def split_lines(block: bytes, start: Place, line: int) -> tuple[Lines, int]:
    """For a block that follows `line` lines. Also gives the number of its last line."""
    lines = block.splitlines(keepends=True)
    starts = list(accumulate(map(len, lines), initial=start.offset or 0))
    if codecs.BOM_UTF8 in block:  # Files that were joined with `cat` each bring their mark.
        lines = [line.removeprefix(codecs.BOM_UTF8) for line in lines]
    kept = [row for row, text in enumerate(lines) if text.strip()]
    texts = [lines[row].rstrip(b"\r\n") for row in kept]
    places = Places(start.path, start.record or 0, [starts[row] for row in kept])
    return Lines(texts, [line + 1 + row for row in kept], places, len(block)), line + len(lines)


def read_lines(source: OpenInput, options: ReadOptions) -> Iterator[Lines | Problem]:
    """A problem comes last: the stream failed, or a line is past the 'record' limit."""
    path = source.input.path
    record, line, offset = 0, 0, source.text_start
    try:
        for block in line_blocks(source, options):
            lines, line = split_lines(block, Place(path, record, offset), line)
            if lines.texts:
                yield lines
            record, offset = record + len(lines.texts), offset + len(block)
    except DataError as error:
        yield error.problem._replace(place=Place(path, record, offset))


class LineReader(Reader):
    """Reads text whose records start on new lines, and so can be read from the middle."""

    splittable = True

    def batches(self, span: Span) -> Iterator[Item]:
        if text_codec(self.source.marked_encoding or self.options.encoding).name == "utf-8":
            yield from self.batches_in(span)
            return
        # Offsets then count recoded bytes, and not the file's, so the first span takes it all.
        if span.start:
            self.began, self.next_record = span.start if span.aligned else None, span.first
        else:
            yield from self.batches_in(span._replace(stop=None))
        self.position = self.source.size or self.position

    @abstractmethod
    def batches_in(self, span: Span) -> Iterator[Item]: ...

    def line_number(self, number: int) -> LineNumber:
        return LineNumber(number, self.source.input, self.began or 0)

    def blocks(self, span: Span) -> Iterator[bytes]:
        """Runs of lines from the span's first, which `began` then tells, to the end of the file.

        One of them starts with the first line that is not in the span.
        """
        self.began = span.start if span.aligned else self._next_line(span)
        if self.began is None:
            return iter(())
        self.position = self.began or self.source.text_start
        return _blocks_from(self.source, self.options, self.began, span.stop)

    def _next_line(self, span: Span) -> int | None:
        offset, step = span.start - 1, 1 << 16
        with closing(open_stream(self.source.input, offset, offset + step)) as stream:
            while offset < (span.stop or offset + 1) and (text := read_exactly(stream, step)):
                if text.endswith(b"\r"):
                    text += read_exactly(stream, 1)
                if end := _LINE_END.search(text):
                    return offset + end.end()
                offset += len(text)
        return None

    def give_up(self) -> None:
        """After damage that hides where the next record starts, no later unit may count."""
        self.position = max(self.position, self.source.size or 0)


def _blocks_from(
    source: OpenInput, options: ReadOptions, offset: int, stop: int | None
) -> Iterator[bytes]:
    rest = source
    if offset:
        stream = open_stream(source.input, offset, stop and stop + BATCH_BYTES)
        rest = source._replace(stream=stream, marked_encoding=None)
        options = options._replace(encoding="utf-8")
    offset += rest.text_start
    try:
        for block in line_blocks(rest, options):
            end = None
            if stop and offset < stop < offset + len(block):
                end = _LINE_END.search(block, stop - offset - 1)
            yield from filter(None, [block[: end.end()], block[end.end() :]] if end else [block])
            offset += len(block)
    finally:
        if rest is not source:
            rest.stream.close()


def line_blocks(source: OpenInput, options: ReadOptions) -> Iterator[bytes]:
    """Runs of whole lines in UTF-8, with their endings. Only the last may lack one."""
    limit = options.limits.record
    held: list[bytes | bytearray] = []
    size = 0
    for chunk in utf8_chunks(source, options):
        # A carriage return at the very end may yet be followed by its line feed.
        cut = chunk.rfind(b"\n") + 1
        cut = max(cut, chunk.rfind(b"\r", cut, -1) + 1)
        if size + len(chunk) > limit:
            lengths = [len(line) for line in chunk.splitlines()]
            if max(size + lengths[0], *lengths) > limit:
                raise options.limits.exceeded("record", "the length of a line")
        if cut:
            block, held, size = b"".join([*held, memoryview(chunk)[:cut]]), [], 0
            yield block
        held.append(chunk[cut:])
        size += len(chunk) - cut
    if size:
        yield b"".join(held)


def text_codec(encoding: str) -> codecs.CodecInfo:
    try:
        "".encode(encoding)
    except LookupError:
        hint = "Give a name that Python knows, such as utf-8, utf-16, cp1252 or latin-1."
        raise UsageError(f"'{encoding}' is not a text encoding", hint) from None
    return codecs.lookup(encoding)


def wrong_encoding(encoding: str, what: str = "the file") -> DataError:
    return DataError(
        f"{what} is not valid {encoding}",
        "Name its encoding with --encoding, such as cp1252, latin-1 or utf-16.",
    )


def utf8_chunks(source: OpenInput, options: ReadOptions) -> Iterator[bytes | bytearray]:
    """The text without its byte order mark, which overrules --encoding.

    A chunk holds only until the next is taken.
    """
    stream, encoding = source.stream, source.marked_encoding or options.encoding
    codec = text_codec(encoding)
    read_exactly(stream, source.text_start)
    buffer = bytearray(BATCH_BYTES * (2 if options.is_wide else 1))
    sizes = iter(lambda: stream.readinto(memoryview(buffer)), 0)
    chunks = (buffer if size == len(buffer) else buffer[:size] for size in sizes)
    if codec.name == "utf-8":
        yield from chunks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(map(bytes, chunks), encoding))
    except UnicodeError:
        raise wrong_encoding(encoding) from None
