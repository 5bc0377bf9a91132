"""The lines of a stream, in batches. On a slow pipe, a line is passed on as soon as it ends."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, Problem, TfrError, UsageError
from tfr_cli.formats.base import ReadOptions, Source
from tfr_cli.formats.batch import Places

# Decoded text takes many times the memory of its bytes, so these batches are small.
TEXT_BATCH_BYTES = 1 << 18


class Lines(NamedTuple):
    """Lines that are not blank, and so hold a record each."""

    texts: list[bytes]  # In UTF-8 if the file was sound, without the line ending.
    numbers: list[int]  # As an editor counts lines: from 1, blank ones too.
    places: Places
    size: int


def read_lines(source: Source, options: ReadOptions) -> Iterator[Lines | Problem]:
    """A problem comes last: the stream failed, or a line is past the 'record' limit."""
    path = source.input.path
    record, number, offset = 0, 1, 0
    try:
        for block in line_blocks(source, options):
            lines = block.splitlines(keepends=True)
            starts = list(accumulate(map(len, lines), initial=offset))
            if offset == 0:
                lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
            kept = [row for row, line in enumerate(lines) if line.strip()]
            if kept:
                yield Lines(
                    [lines[row].rstrip(b"\r\n") for row in kept],
                    [number + row for row in kept],
                    Places(path, record, [starts[row] for row in kept]),
                    len(block),
                )
            record, number, offset = record + len(kept), number + len(lines), starts[-1]
    except UsageError:
        raise
    except TfrError as error:
        yield error.problem._replace(place=Place(path, record, offset))


def line_blocks(source: Source, options: ReadOptions) -> Iterator[bytes]:
    """Runs of whole lines in UTF-8, with their endings. Only the last may lack one."""
    limit = options.limits.record
    held: list[bytes] = []
    size = 0
    for chunk in utf8_chunks(source, options.encoding):
        # A carriage return at the very end may yet be followed by its line feed.
        cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
        if size + len(chunk) > limit:
            lengths = [len(line) for line in chunk.splitlines()]
            if max(size + lengths[0], *lengths) > limit:
                raise options.limits.exceeded("record", "the length of a line")
        if cut:
            yield b"".join([*held, chunk[:cut]])
            held, size = [], 0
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


def utf8_chunks(source: Source, encoding: str) -> Iterator[bytes]:
    codec = text_codec(encoding)
    buffer = memoryview(bytearray(TEXT_BATCH_BYTES))
    chunks = iter(lambda: bytes(buffer[: source.stream.readinto(buffer)]), b"")
    if codec.name == "utf-8":
        yield from chunks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        raise wrong_encoding(encoding) from None
