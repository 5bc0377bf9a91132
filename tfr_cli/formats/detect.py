"""Opens an input, and recognises its compression and format from its content."""

import os
import re
from collections.abc import Callable

from tfr_cli.errors import Place, Problem, error_for
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS
from tfr_cli.formats.base import OpenInput, ReadOptions
from tfr_cli.formats.empty import EmptyReader
from tfr_cli.native.frames.framing import HEADER
from tfr_cli.storage.base import STDIO, Input, Stream
from tfr_cli.storage.compression.kinds import GZIP_MAGIC, recognise, split_suffix
from tfr_cli.storage.peekable import Peekable
from tfr_cli.storage.streams import Counted

_HEAD = 4096
_MARK = 4  # The longest byte order mark.
_AVRO_BLOCKS = 256 << 10


def format_by_name(path: str) -> str | None:
    """The format that a path's suffix claims, ignoring a compression's suffix after it."""
    stem = split_suffix(path)[0].lower()
    return next((name for name, form in FORMATS.items() if stem.endswith(form.suffixes)), None)


def claimed_format(path: str) -> str | None:
    """As `format_by_name`, and also from the middle of a name, where TFDS puts it."""
    name = path.rpartition("/")[2].lower()
    inside = (form.name for form in FORMATS.values() if any(w in name for w in form.name_words))
    return format_by_name(path) or next(inside, None)


def format_by_signature(head: bytes) -> str | None:
    return next((f.name for f in FORMATS.values() if f.signature and f.signature(head)), None)


def open_source(
    input: Input, raw: Stream, options: ReadOptions, advance: Callable[[int], None] | None = None
) -> OpenInput:
    """Takes over `raw`, the input's stored bytes. `advance` is told how many are read."""
    stream = Peekable(Counted(raw, advance) if advance else raw)
    try:
        if options.format and FORMATS[options.format].is_message and not options.compression:
            from tfr_cli.formats.avro.messages.framing import compression_around

            around = compression_around(stream, options.format, input.path)
            options = options._replace(compression=around)
        compression, signed = options.compression, None
        if not compression:
            # A plain file's first length can look like gzip's magic, so the signature comes first.
            signed = format_by_signature(head := _head(stream))
            compression = "none" if signed else recognise(head, input.path)
        if compression != "none":
            from tfr_cli.storage.compression.decompress import decompress

            stream = Peekable(decompress(stream, compression, options.limits))
        form = options.format or signed or _format(stream, input.path, compression, options)
        if FORMATS[form].declares_schema and not (stream.peek(1) or stream.is_damaged):
            return OpenInput(input, form, compression, stream, EmptyReader)
        encoding = None
        if not FORMATS[form].binary:
            from tfr_cli.formats.text_forms import marked_encoding

            encoding = marked_encoding(stream.peek(_MARK))
    except BaseException:
        stream.close()
        raise
    return OpenInput(input, form, compression, stream, marked_encoding=encoding)


def _head(stream: Peekable) -> bytes:
    """Enough first bytes to judge by, without waiting longer than that on a slow pipe."""
    head = stream.peek(_HEAD, wait=False)
    while len(head) < _HEAD and not _is_telling(head):
        if len(stream.peek(len(head) + 1)) == len(head):
            break
        head = stream.peek(_HEAD, wait=False)
    return head


def _is_telling(head: bytes) -> bool:
    if len(head) >= HEADER and (format_by_signature(head) or head.startswith(GZIP_MAGIC)):
        return True
    return head[:1] in b'{["' and re.match(rb'[^\0-\x1f]*[]}"]\r?\n', head) is not None


def _format(stream: Peekable, path: str, compression: str, options: ReadOptions) -> str:
    head = _head(stream)
    if found := format_by_signature(head):
        return found
    claimed = claimed_format(path)
    if claimed == "npz" and head.startswith(b"PK"):  # It may have no array, or start with a folder.
        return claimed
    if not head:
        return claimed or DEFAULT_FORMAT
    from tfr_cli.formats.diagnosis import known_stranger, unrecognised
    from tfr_cli.formats.text_forms import as_utf8, enough_text, starts_as_bare_json, text_format

    stranger: Problem | None = known_stranger(as_utf8(head))
    if claimed == "avro" and not (stranger or b"Obj".startswith(head[:3]) or b"avro." in head):
        head = stream.peek(_AVRO_BLOCKS)  # It is not even a header that is cut or damaged.
        stranger = unrecognised(head, len(head) < _AVRO_BLOCKS, path, compression)
    if stranger:
        raise error_for(stranger._replace(place=Place(path)))
    if claimed and FORMATS[claimed].binary:
        return claimed
    # What is left may be a TFRecord whose start is damaged, and its reader will say if not.
    suffix = os.path.splitext(split_suffix(path)[0])[1].lower()
    head = enough_text(head, stream, options.limits.record, suffix)
    if found := text_format(head, claimed, suffix, options.dialect.stated):
        return found
    # A pipe has no name to say so. In a folder, a file that holds a number is seldom data.
    if path == STDIO and starts_as_bare_json(head):
        return "jsonl"
    if len(head) < HEADER and re.fullmatch(rb"([ -~]+\r?\n)+", head):  # It is no cut header.
        raise error_for(unrecognised(head, True, path, compression)._replace(place=Place(path)))
    return DEFAULT_FORMAT
