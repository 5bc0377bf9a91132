"""Hadoop's snappy and LZ4, and TensorFlow's snappy: sized blocks, with no magic or checksum.

Hadoop writes a block's decompressed size, then chunks until that is reached. TensorFlow writes
bare chunks. A chunk is its compressed size and its bytes, and every size is a big-endian uint32.
"""

from collections.abc import Generator

from tfr_cli.storage.base import Buffer
from tfr_cli.storage.compression.prefixes import lz4_prefix, snappy_length, snappy_prefix
from tfr_cli.storage.compression.stored import Pieces, Stored

_TENSORFLOW_BLOCK = 262_144
_HADOOP_SNAPPY_CHUNK = 218_422
_SMALLEST_SPLIT = 2048  # A block is split into chunks only where it overflows a buffer.
_SNAPPY_EXPANSION = 22  # Three bytes stand for at most 64.
_LZ4_EXPANSION = 255


def recognise_blocks(head: bytes, claimed: str | None) -> str:
    """The layout that `head` fits. The name decides between two, or where damage leaves none."""
    first, second = int.from_bytes(head[:4]), int.from_bytes(head[4:8])
    fitting = {
        "hadoop-lz4": _starts_lz4(head[8:], second, first),
        "hadoop-snappy": _starts_snappy(head[8:], second, first),
        "tf-snappy": _starts_snappy(head[4:], first, 1 << 32),
    }
    # Much passes for LZ4, but not by chance with the very length that snappy would state.
    if fitting["hadoop-snappy"] and snappy_length(head[8:])[0] in (first, _HADOOP_SNAPPY_CHUNK):
        return "hadoop-snappy"
    if claimed and fitting.get(claimed):
        return claimed
    for compression, fits in fitting.items():
        if fits:
            return compression
    if claimed == "hadoop-snappy" and head[4:5].strip(b"\0") and head[0] == 0:
        return "tf-snappy"
    return claimed if claimed in fitting else "none"


def _starts_snappy(start: bytes, size: int, most: int) -> bool:
    length, used = snappy_length(start)
    if not (0 < length <= most and length // _SNAPPY_EXPANSION < size <= _bound(length)):
        return False
    data, sound = snappy_prefix(start[:size], length)
    return sound and len(start) > used and (len(start) < size or len(data) == length)


def _starts_lz4(start: bytes, size: int, most: int) -> bool:
    if not (start and start[0] >> 4 and 0 < size <= _bound(most)):
        return False
    data, sound = lz4_prefix(start[:size], most)
    least = min(most, _SMALLEST_SPLIT)
    return sound and (size * _LZ4_EXPANSION >= least if len(start) < size else len(data) >= least)


def _bound(length: int) -> int:
    """The most that either format needs to store `length` bytes."""
    return 32 + length + length // 6


def read_hadoop(stored: Stored) -> Pieces:
    empty_blocks = 0
    while stored.peek(1):
        left = _size(stored)
        empty_blocks = 0 if left else empty_blocks + 1
        if left > stored.limits.block:
            raise stored.limits.exceeded(
                "block", f"a block of {left:,} bytes at compressed offset {stored.offset - 4}"
            )
        while left:
            left -= yield from _chunk(stored, _size(stored), left)
    if empty_blocks > 1:  # Hadoop may end a file with one.
        raise stored.trailing(stored.offset - 4 * empty_blocks, zeros=True)


def read_tf_snappy(stored: Stored) -> Pieces:
    while stored.peek(1):
        size = _size(stored)
        if not size:
            raise stored.trailing(stored.offset - 4, zeros=True)
        length, used = snappy_length(stored.peek(min(size, 5)))
        if length > stored.limits.block:
            raise stored.limits.exceeded(
                "block", f"a block of {length:,} bytes at compressed offset {stored.offset - 4}"
            )
        if not used and len(stored.peek(5)) < min(size, 5):
            raise stored.truncated()
        if length > _TENSORFLOW_BLOCK:
            stored.portability["block"] = (
                f"a snappy block holds {length:,} bytes, and TensorFlow cannot read back one "
                f"above {_TENSORFLOW_BLOCK:,}"
            )
        yield from _chunk(stored, size, length)


def _size(stored: Stored) -> int:
    if len(field := stored.take_exactly(4)) < 4:
        raise stored.truncated()
    return int.from_bytes(field)


def _chunk(stored: Stored, size: int, most: int) -> Generator[Buffer, None, int]:
    """Decode a chunk of `size` bytes that may hold up to `most`, and return what it held."""
    start = stored.offset
    if not 0 < size <= _bound(most):
        raise stored.damaged(f"a chunk of {size:,} bytes cannot hold {most:,}", start)
    chunk = stored.take_exactly(size)
    is_lz4 = stored.compression == "hadoop-lz4"
    data = _decode(chunk, most, is_lz4) if len(chunk) == size else None
    if data is None:
        yield (lz4_prefix if is_lz4 else snappy_prefix)(chunk, most).data
        if len(chunk) < size:
            raise stored.truncated()
        raise stored.damaged("a chunk does not decompress", stored.offset - 1)
    yield data
    return len(data)


def _decode(chunk: bytes, most: int, is_lz4: bool) -> memoryview | None:
    import cramjam

    try:
        if is_lz4:
            # With its bound in front, cramjam need not guess whether the block starts with one.
            most = min(most, len(chunk) * _LZ4_EXPANSION)
            target = memoryview(bytearray(most))
            return target[
                : cramjam.lz4.decompress_block_into(most.to_bytes(4, "little") + chunk, target)
            ]
        if snappy_length(chunk)[0] > min(most, len(chunk) * _SNAPPY_EXPANSION):
            return None
        return memoryview(cramjam.snappy.decompress_raw(chunk))
    except cramjam.DecompressionError:
        return None
