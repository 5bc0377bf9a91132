"""Avro's block codecs. Output is capped, and every checksum that a block has is verified."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tfr_cli.storage.base import Buffer

_LARGEST_WINDOW = 2**31
_ZSTD_STEP = 1024  # zstandard cannot cap its output, and this much input gives at most 32 MiB.
_TINY_BLOCK = 128  # isal takes longer to start than zlib takes to finish.
_UNENDED = "its compressed data does not end"
# Takes the stored bytes and the most to give back. Raises ValueError or TooLarge.
Decompress = Callable[[Buffer, int], Buffer]


class TooLarge(Exception):
    """The block would decompress to more than the limit."""


class Codec(NamedTuple):
    # Imports and prepares once what every block needs. Each thread needs its own.
    decompressor: Callable[[], Decompress]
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


def _inflate() -> Decompress:
    import zlib

    from isal import isal_zlib

    def decompress(stored: Buffer, most: int) -> Buffer:
        inflater = (zlib if len(stored) < _TINY_BLOCK else isal_zlib).decompressobj(-15)
        try:
            data: bytes = inflater.decompress(stored, most + 1)
        except (zlib.error, isal_zlib.error):  # type: ignore[misc]  # A stub is wrong.
            raise ValueError("its deflate data is invalid") from None
        if len(data) > most:
            raise TooLarge
        if not inflater.eof:
            raise ValueError(_UNENDED)
        # Python writers cut zlib's stream down to raw deflate, and leave some of its checksum.
        trailer = inflater.unused_data
        if trailer and not isal_zlib.adler32(data).to_bytes(4).startswith(trailer):
            raise ValueError("the bytes after its deflate data are not its zlib checksum")
        return data

    return decompress


def _deflate(data: Buffer, level: int) -> Buffer:
    from deflate import deflate_compress  # libdeflate: a third less time than zlib-ng.

    stored: Buffer = deflate_compress(data, level)
    return stored


def _unsnappy() -> Decompress:
    from cramjam import DecompressionError, snappy
    from zlib_ng.zlib_ng import crc32

    def decompress(stored: Buffer, most: int) -> Buffer:
        body = memoryview(stored)[:-4]
        try:
            _check_claim(size := snappy.decompress_raw_len(body), 22 * len(body), most)
            snappy.decompress_raw_into(body, data := bytearray(size))
        except DecompressionError:
            raise ValueError("its snappy data is invalid") from None
        if crc32(data).to_bytes(4) != stored[-4:]:
            raise ValueError("its snappy checksum does not match")
        return data

    return decompress


def _snappy(data: Buffer, level: int) -> Buffer:
    from cramjam import snappy
    from zlib_ng.zlib_ng import crc32

    stored = bytearray(snappy.compress_raw_max_len(data))
    stored[snappy.compress_raw_into(data, stored) :] = crc32(data).to_bytes(4)
    return stored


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


def _unzstd() -> Decompress:
    import zstandard

    context = zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW)

    def decompress(stored: Buffer, most: int) -> Buffer:
        view, data, at = memoryview(stored), bytearray(), 0
        while at < len(view):
            frame = context.decompressobj()
            while not frame.eof:
                if not (step := view[at : at + _ZSTD_STEP]):
                    raise ValueError(_UNENDED)
                try:
                    data += frame.decompress(step)
                except zstandard.ZstdError:
                    cause = "its zstandard data is invalid, or fails its checksum"
                    raise ValueError(cause) from None
                _capped(data, most)
                at += len(step)
            at -= len(frame.unused_data)
        return data

    return decompress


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
    "null": Codec(lambda: _capped, lambda data, level: data),
    "deflate": Codec(_inflate, _deflate, range(10), 4),
    "snappy": Codec(_unsnappy, _snappy),
    "zstandard": Codec(_unzstd, _zstd, range(1, 23), 3),
    "bzip2": Codec(lambda: _unbzip2, _bzip2, range(1, 10), 9),
    "xz": Codec(lambda: _unxz, _xz, range(10), 6),
    "lz4": Codec(lambda: _unlz4),  # Only fastavro writes it.
}
CODECS = tuple(name for name, codec in READABLE.items() if codec.compress)
