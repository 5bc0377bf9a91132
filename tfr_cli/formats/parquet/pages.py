"""Looking at Parquet's pages, for what pyarrow tells only by decoding them."""

from __future__ import annotations

import io
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.native.arrow.dictionaries import longest_entry

_KIND, _SIZE, _STORED_SIZE = 1, 2, 3  # The numbers of fields in a page's header.
_DICTIONARY = 2  # A kind of page.
_HEADER_BYTES = 1 << 14
_LARGEST_DICTIONARY = 1 << 23  # Writers end theirs at about a mebibyte.


class PageHeader(NamedTuple):
    fields: dict[int, Any]
    size: int
    stored_size: int


def read_page_header(file: BinaryIO, start: int, end: int) -> PageHeader:
    """Leaves the file at the page's data. `end` is its chunk's. Raises a fault at damage."""
    file.seek(start)
    fields = _struct(head := io.BytesIO(file.read(_HEADER_BYTES)))
    stored, size = fields.get(_STORED_SIZE, -1), fields.get(_SIZE, -1)
    if not (isinstance(stored, int) and isinstance(size, int) and 0 <= stored <= end - start):
        raise ValueError("a page has no size")
    file.seek(start + head.tell())
    return PageHeader(fields, size, stored)


def decompressed(data: bytes, size: int, chunk: Arrow) -> bytes:
    if (codec := chunk.compression.lower()) != "uncompressed":
        data = pa.decompress(data, size, codec.replace("lz4", "lz4_raw"), asbytes=True)
    return data


def longest_text(file: BinaryIO, chunk: Arrow) -> int | None:
    """The length of the longest value in a chunk's dictionary, or else of its average value.

    None if only its values can tell. Raises a fault at damage.
    """
    if "DELTA_BYTE_ARRAY" in chunk.encodings:  # Each value may repeat the last one's start.
        return None
    start = min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)))
    header = read_page_header(file, start, start + chunk.total_compressed_size)
    if header.fields.get(_KIND) != _DICTIONARY:
        has_one_later = any("DICTIONARY" in encoding for encoding in chunk.encodings)
        return None if has_one_later else chunk.total_uncompressed_size // max(chunk.num_values, 1)
    if header.size < 0 or max(header.size, header.stored_size) > _LARGEST_DICTIONARY:
        return None
    return longest_entry(decompressed(file.read(header.stored_size), header.size, chunk))


def _struct(source: io.BytesIO, depth: int = 0) -> dict[int, Any]:
    """The integers of a page's header, in Thrift's compact form, and the structs in it."""
    fields: dict[int, Any] = {}
    number = 0
    while tag := int.from_bytes(source.read(1)):
        number, type_ = number + (tag >> 4), tag & 15
        if type_ in (5, 6):
            zigzag = read_varint(source)
            fields[number] = zigzag >> 1 ^ -(zigzag & 1)
        elif type_ == 8:  # Bytes.
            source.read(min(read_varint(source), _HEADER_BYTES))
        elif type_ == 12 and depth < 2:
            inner = _struct(source, depth + 1)
            fields |= {} if depth else {number: inner}
        elif type_ not in (1, 2):  # A boolean is all in its tag.
            raise ValueError("a page's header has an unknown type")
    return fields


def read_varint(source: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = int.from_bytes(source.read(1))
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
