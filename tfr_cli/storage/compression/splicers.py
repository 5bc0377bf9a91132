"""For each compression, how chunks that were compressed apart become one stream."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable

from zlib_ng import zlib_ng  # Up to twice as fast as zlib, and tighter than isal.

Task = Callable[[], bytes]

_DEFLATE_WINDOW = 1 << 15
_BZIP2_END = 0x177245385090


class Splicer(ABC):
    """`task` and `splice` see the chunks in order. The tasks themselves run on any thread."""

    header = b""
    chunk_size = 1 << 20

    @abstractmethod
    def task(self, chunk: bytearray) -> Task: ...

    def splice(self, compressed: bytes) -> bytes:
        return compressed

    @abstractmethod
    def trailer(self) -> bytes: ...


def splicer_for(compression: str, level: int, jobs: int) -> Splicer:
    if compression == "zstd":
        return _Zstd(level, jobs)
    if compression in ("gzip", "zlib"):
        return _Deflate(level, is_gzip=compression == "gzip")
    return _Bzip2(level) if compression == "bzip2" else _Xz(level)


class _Deflate(Splicer):
    """Each chunk may refer to the end of the one before, and is padded to a whole byte."""

    def __init__(self, level: int, is_gzip: bool) -> None:
        self._level, self._is_gzip = level, is_gzip
        self.header = b"\x1f\x8b\x08\0\0\0\0\0\0\xff" if is_gzip else b"\x78\x9c"
        self._add_to_checksum = zlib_ng.crc32 if is_gzip else zlib_ng.adler32
        self._checksum = self._add_to_checksum(b"")
        self._length = 0
        self._window = b""

    def task(self, chunk: bytearray) -> Task:
        window, self._window = self._window, bytes(chunk[-_DEFLATE_WINDOW:])
        self._checksum = self._add_to_checksum(chunk, self._checksum)
        self._length += len(chunk)

        def deflate() -> bytes:
            engine = zlib_ng.compressobj(self._level, wbits=-15, zdict=window)
            return engine.compress(chunk) + engine.flush(zlib_ng.Z_SYNC_FLUSH)

        return deflate

    def trailer(self) -> bytes:
        last_block = b"\x03\0"
        if self._is_gzip:
            return last_block + struct.pack("<II", self._checksum, self._length % 2**32)
        return last_block + struct.pack(">I", self._checksum)


class _Bzip2(Splicer):
    """Each chunk is one block. Blocks are not padded, so they are joined bit by bit."""

    def __init__(self, level: int) -> None:
        self._level = level
        self.header = b"BZh%d" % level
        self.chunk_size = 79_900 * level  # Coding its runs can grow a chunk by a quarter.
        self._checksum = 0
        self._spare, self._spare_bits = 0, 0

    def task(self, chunk: bytearray) -> Task:
        import bz2

        return lambda: bz2.compress(chunk, self._level)

    def splice(self, compressed: bytes) -> bytes:
        checksum = int.from_bytes(compressed[10:14])
        self._checksum = (self._checksum << 1 & 0xFFFFFFFF | self._checksum >> 31) ^ checksum
        ending, tail = _BZIP2_END << 32 | checksum, int.from_bytes(compressed[-11:])
        cut = 80 + next(padding for padding in range(8) if (tail >> padding) % 2**80 == ending)
        return self._append(int.from_bytes(compressed[4:]) >> cut, 8 * len(compressed) - 32 - cut)

    def trailer(self) -> bytes:
        padding = -self._spare_bits % 8
        return self._append((_BZIP2_END << 32 | self._checksum) << padding, 80 + padding)

    def _append(self, bits: int, count: int) -> bytes:
        bits |= self._spare << count
        whole, self._spare_bits = divmod(self._spare_bits + count, 8)
        self._spare = bits & (1 << self._spare_bits) - 1
        return (bits >> self._spare_bits).to_bytes(whole)


class _Xz(Splicer):
    """Each chunk is one block, and their one-line indexes are joined at the end."""

    _FLAGS = b"\0\x04"  # Blocks are checked by CRC-64.

    def __init__(self, level: int) -> None:
        self._level = level
        self.header = b"\xfd7zXZ\0" + self._FLAGS + _crc32(self._FLAGS)
        self.chunk_size = 1 << (22 if level <= 6 else 24)
        self._index: list[bytes] = []

    def task(self, chunk: bytearray) -> Task:
        import lzma

        # A dictionary larger than the chunk would only cost memory.
        size = max(4096, len(chunk))
        filters = [{"id": lzma.FILTER_LZMA2, "preset": self._level, "dict_size": size}]
        return lambda: lzma.compress(chunk, check=lzma.CHECK_CRC64, filters=filters)

    def splice(self, compressed: bytes) -> bytes:
        index_size = 4 * (1 + int.from_bytes(compressed[-8:-4], "little"))
        index = compressed[-12 - index_size : -12]
        self._index.append(index[2:-4].rstrip(b"\0"))  # Two sizes, neither ending in a zero.
        return compressed[12 : -12 - index_size]

    def trailer(self) -> bytes:
        index, count = bytearray(1), len(self._index)
        while count > 0x7F:
            index.append(count & 0x7F | 0x80)
            count >>= 7
        index += bytes([count]) + b"".join(self._index)
        index += bytes(-len(index) % 4)
        footer = struct.pack("<I", len(index) // 4) + self._FLAGS
        return bytes(index) + _crc32(bytes(index)) + _crc32(footer) + footer + b"YZ"


class _Zstd(Splicer):
    """The library makes one frame on threads of its own, the same for any number above 0."""

    def __init__(self, level: int, jobs: int) -> None:
        import zstandard

        parameters = zstandard.ZstdCompressionParameters(
            compression_level=level, write_checksum=True, threads=jobs, job_size=1 << 21
        )
        self._engine = zstandard.ZstdCompressor(compression_params=parameters).compressobj()

    def task(self, chunk: bytearray) -> Task:
        ready = self._engine.compress(chunk)
        return lambda: ready

    def trailer(self) -> bytes:
        return self._engine.flush()


def _crc32(data: bytes) -> bytes:
    return struct.pack("<I", zlib_ng.crc32(data))
