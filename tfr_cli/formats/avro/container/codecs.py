"""Avro's block codecs. Output is capped, and every checksum that a block has is verified."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tfr_cli.storage.base import Buffer

_LARGEST_WINDOW = 2**31
_ZSTD_STEP = 1024  # zstandard cannot cap its output, and this much input gives at most 32 MiB.
_UNENDED = "its compressed data does not end"


class TooLarge(Exception):
    """The block would decompress to more than the limit."""


class Codec(NamedTuple):
    # Takes the stored bytes and the most to give back. Raises ValueError or TooLarge.
    decompress: Callable[[Buffer, int], Buffer]
    compress: Callable[[Buffer, int], Buffer] | None = None
    levels: range = range(0)
    default_level: int = 0


def has_checksum(codec: str, start: Buffer) -> bool:
    """Whether a block that starts with these eight bytes has a checksum of its rows."""
    if codec == "zstandard":
        return len(start) > 4 and bool(start[4] & 4)
    if codec == "xz":
        return len(start) <= 7 or bool(start[7])
    return codec in ("snappy", "bzip2")


def _capped(data: Buffer, most: int) -> Buffer:
    if len(data) > most:
        raise TooLarge
    return data


def _inflate(stored: Buffer, most: int) -> Buffer:
    from isal import isal_zlib

    inflater = isal_zlib.decompressobj(-15)
    try:
        data = _capped(inflater.decompress(stored, most + 1), most)
    except isal_zlib.error:  # type: ignore[misc]  # Its stub mistypes the class.
        raise ValueError("its deflate data is invalid") from None
    if not inflater.eof:
        raise ValueError(_UNENDED)
    # Python writers cut a zlib stream down to raw deflate, and leave three bytes of its checksum.
    trailer = inflater.unused_data
    if trailer and not isal_zlib.adler32(data).to_bytes(4).startswith(trailer):
        raise ValueError("the bytes after its deflate data are not its zlib checksum")
    return data


def _deflate(data: Buffer, level: int) -> Buffer:
    import zlib

    return zlib.compress(data, level, -15)


def _unsnappy(stored: Buffer, most: int) -> Buffer:
    from binascii import crc32

    import cramjam

    body = memoryview(stored)[:-4]
    try:
        _check_claim(cramjam.snappy.decompress_raw_len(body), 22 * len(body), most)
        data = bytes(cramjam.snappy.decompress_raw(body))
    except cramjam.DecompressionError:
        raise ValueError("its snappy data is invalid") from None
    if crc32(data).to_bytes(4) != stored[-4:]:
        raise ValueError("its snappy checksum does not match")
    return data


def _snappy(data: Buffer, level: int) -> Buffer:
    from binascii import crc32

    import cramjam

    return bytes(cramjam.snappy.compress_raw(data)) + crc32(data).to_bytes(4)


def _unlz4(stored: Buffer, most: int) -> Buffer:
    import cramjam

    size = int.from_bytes(stored[:4], "little")
    _check_claim(size, 255 * len(stored), most)
    try:
        return bytes(cramjam.lz4.decompress_block(stored))
    except cramjam.DecompressionError:
        raise ValueError("its lz4 data is invalid") from None


def _check_claim(size: int, possible: int, most: int) -> None:
    """These libraries allocate the size that the data claims."""
    if size > possible:
        raise ValueError("it claims more bytes than its compressed data can hold")
    if size > most:
        raise TooLarge


def _unzstd(stored: Buffer, most: int) -> Buffer:
    import zstandard

    context = zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW)
    view, data, at = memoryview(stored), bytearray(), 0
    while at < len(view):
        frame = context.decompressobj()
        while not frame.eof:
            if not (step := view[at : at + _ZSTD_STEP]):
                raise ValueError(_UNENDED)
            try:
                data += frame.decompress(step)
            except zstandard.ZstdError:
                raise ValueError("its zstandard data is invalid, or fails its checksum") from None
            _capped(data, most)
            at += len(step)
        at -= len(frame.unused_data)
    return data


def _zstd(data: Buffer, level: int) -> Buffer:
    import zstandard

    return zstandard.ZstdCompressor(level, write_checksum=True).compress(data)


def _unbzip2(stored: Buffer, most: int) -> Buffer:
    import bz2

    return _one_stream("bzip2", bz2.BZ2Decompressor(), OSError, stored, most)


def _bzip2(data: Buffer, level: int) -> Buffer:
    import bz2

    return bz2.compress(data, level)


def _unxz(stored: Buffer, most: int) -> Buffer:
    import lzma

    decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ, _LARGEST_WINDOW)
    return _one_stream("xz", decompressor, lzma.LZMAError, stored, most)


def _xz(data: Buffer, level: int) -> Buffer:
    import lzma

    # A dictionary larger than the block would cost memory and gain nothing.
    dictionary = min(max(len(data), 1 << 12), 1 << 23)
    filters = [{"id": lzma.FILTER_LZMA2, "preset": level, "dict_size": dictionary}]
    return lzma.compress(data, filters=filters)


def _one_stream(
    name: str, decompressor: Any, failure: type[Exception], stored: Buffer, most: int
) -> Buffer:
    try:
        data = _capped(decompressor.decompress(stored, most + 1), most)
    except failure:
        raise ValueError(f"its {name} data is invalid, or fails its checksum") from None
    if not decompressor.eof:
        raise ValueError(_UNENDED)
    if decompressor.unused_data:
        raise ValueError(f"other bytes follow its {name} data")
    return data


READABLE = {
    "null": Codec(_capped, lambda data, level: data),
    "deflate": Codec(_inflate, _deflate, range(10), 4),
    "snappy": Codec(_unsnappy, _snappy),
    "zstandard": Codec(_unzstd, _zstd, range(1, 23), 3),
    "bzip2": Codec(_unbzip2, _bzip2, range(1, 10), 9),
    "xz": Codec(_unxz, _xz, range(10), 6),
    "lz4": Codec(_unlz4),  # Only fastavro writes it.
}
CODECS = tuple(name for name, codec in READABLE.items() if codec.compress)
