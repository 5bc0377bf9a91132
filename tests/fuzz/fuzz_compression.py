"""Hadoop's blocks, TensorFlow's snappy and the other decompressors, through recognition."""

import bz2
import lzma
import zlib
from contextlib import closing
from itertools import accumulate
from random import Random

import cramjam
import zstandard

from tests.fuzz.kit import Choices, Pipe, Wounds, on_disk
from tests.support import frame
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.detect import open_source
from tfr_cli.limits import Limits
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import open_stream

_LIMITS = Limits(block=1 << 17, ratio=100)
_NAMES = ("x", "x.gz", "x.deflate", "x.bz2", "x.xz", "x.zst", "x.snappy", "x.lz4")
_RAW = 7
_HADOOP_CHUNK = 4096


def _sized(data):
    return len(data).to_bytes(4) + bytes(data)


def _snappy(data):
    return _sized(cramjam.snappy.compress_raw(data))


def _lz4(data):
    return _sized(cramjam.lz4.compress_block(data, store_size=False))


def _hadoop(chunk):
    return lambda data, level: (
        len(data).to_bytes(4)
        + b"".join(
            chunk(data[at : at + _HADOOP_CHUNK]) for at in range(0, len(data), _HADOOP_CHUNK)
        )
    )


def _xz(data, level):
    form, kind = [(lzma.FORMAT_XZ, lzma.FILTER_LZMA2), (lzma.FORMAT_ALONE, lzma.FILTER_LZMA1)][
        level % 2
    ]
    return lzma.compress(data, form, filters=[{"id": kind, "preset": 0, "dict_size": 4096}])


def _zstd(data, level):
    settings = {"write_checksum": level & 1, "write_content_size": level & 2}
    skippable = b"\x50\x2a\x4d\x18\2\0\0\0ab" if level == 7 else b""
    return skippable + zstandard.ZstdCompressor(1, **settings).compress(data)


# One member or block of each compression, and the suffix that it goes by.
_WRITERS = {
    "hadoop-snappy": (_hadoop(_snappy), "x.snappy"),
    "hadoop-lz4": (_hadoop(_lz4), "x.lz4"),
    "tf-snappy": (lambda data, level: _snappy(data), "x.snappy"),
    "gzip": (lambda data, level: zlib.compress(data, level, 31), "x.gz"),
    "zlib": (lambda data, level: zlib.compress(data, level, 15 - level % 4), "x.deflate"),
    "bzip2": (lambda data, level: bz2.compress(data, 1), "x.bz2"),
    "xz": (_xz, "x.xz"),
    "zstd": (_zstd, "x.zst"),
}


def seeds(random):
    for write, name in _WRITERS.values():
        for level in (6, 7):
            member = write(frame(b"abc" * 9), level)
            yield bytes([_RAW, 5, _NAMES.index(name) * (level % 2)]) + member * 2
    yield from (random.randbytes(random.randrange(20, 100)) for _ in range(40))


def check(data):
    choices = Choices(data)
    mode, step = choices.below(8), 1 + choices.below(40)
    if mode >= _RAW - 1:
        name = choices.pick(_NAMES)
        _read_both_ways(choices.rest(), name, step)
        return
    compression, level = choices.pick(list(_WRITERS)), choices.below(10)
    write, name = _WRITERS[compression]
    name = name if choices.one_in(2) else "x"
    cut, wounds = choices.below(65536), Wounds(choices, 1 + choices.below(2))
    contents = [_content(choices) for _ in range(1 + choices.below(3))]
    members = [write(content, level) for content in contents]
    file, whole = b"".join(members), b"".join(contents)
    if mode == 0:
        found = _read_both_ways(file, name, step)
        assert found == (compression, whole, None), (compression, found[::2], file[:40])
    elif mode == 1:
        cut %= len(file)
        found, given, error = _read_both_ways(file[:cut], name, step)
        if found == compression:
            kept = sum(end <= cut for end in accumulate(map(len, members)))
            assert whole.startswith(given) and len(given) >= len(b"".join(contents[:kept]))
            assert error or _library(compression, file[:cut]) == given
        assert found == compression or cut < len(members[0]), (compression, found, file[:cut])
    else:
        _read_both_ways(wounds.hit(file), name, step)


def _content(choices):
    """Now and then long enough for isal, and for Hadoop to split a block."""
    noise = Random(choices.below(256)).randbytes(9000) if choices.one_in(5) else b""
    return frame(choices.blob(20) * choices.pick([1, 1, 3, 300]) + noise)


def _read_both_ways(file, name, step):
    input = on_disk(file, name)
    compression, given, error = found = _read(input, open_stream(input))
    piped = _read(Input(name), Pipe(file, step + len(file) // 16))
    assert piped[0] == compression and bool(piped[2]) == bool(error), (piped[::2], found[::2])
    if "limit" not in (error, piped[2]):  # How far it got before the refusal depends on the steps.
        assert piped == found, (compression, len(piped[1]), piped[2], len(given), error)
    if not error:
        assert given == _library(compression, file), compression
    return found


def _read(input, stream):
    """The compression, the bytes, and the code of the error that ended them."""
    options = ReadOptions("tfrecord", decoding=DecoderOptions(_LIMITS))
    source, given, room = open_source(input, stream, options), bytearray(), bytearray(1 << 14)
    with closing(source.stream):
        try:
            while count := source.stream.readinto(memoryview(room)):
                given += room[:count]
        except DataError as error:
            assert (
                error.problem.code in ("compression", "truncated", "limit") and error.problem.hint
            )
            return source.compression, given, error.problem.code
    return source.compression, given, None


def _library(compression, file):
    """What a plain use of the codec's library makes of a whole file. It raises at any damage."""
    if compression == "none":
        return file
    if compression.endswith(("snappy", "lz4")):
        return _blocks(compression, Choices(file))
    open_member = {
        "gzip": lambda: zlib.decompressobj(31),
        "zlib": zlib.decompressobj,
        "bzip2": bz2.BZ2Decompressor,
        "xz": lzma.LZMADecompressor,
        "zstd": lambda: zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj(),
    }[compression]
    data = b""
    while file:
        member = open_member()
        data += member.decompress(file)
        assert member.eof, "a stream that does not end was taken as whole"
        file = member.unused_data
    return data


def _blocks(compression, file):
    def take(size):
        taken = file.take(size)
        assert len(taken) == size, "a block that is cut short was taken as whole"
        return taken

    def number():
        return int.from_bytes(take(4))

    def chunk(most):
        stored = take(number())
        if compression.endswith("snappy"):
            return bytes(cramjam.snappy.decompress_raw(stored))
        room = bytearray(most)
        return room[: cramjam.lz4.decompress_block_into(most.to_bytes(4, "little") + stored, room)]

    data = b""
    while file:
        if compression == "tf-snappy":
            data += chunk(None)
            continue
        end = len(data) + number()
        while len(data) < end:
            data += chunk(end - len(data))
        assert len(data) == end
    return data
