import bz2
import lzma
import random
import zlib

import pytest
import zstandard

from tests.storage.streaming import Collector, prose
from tfr_cli.errors import UsageError
from tfr_cli.storage.compression.compress import check_level, compress
from tfr_cli.storage.compression.splicers import splicer_for

ONE_STREAM = {
    "gzip": lambda: zlib.decompressobj(31),
    "zlib": zlib.decompressobj,
    "bzip2": bz2.BZ2Decompressor,
    "xz": lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ),
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
DATA = prose(300_000) + bytes(4_000_000) + prose(300_000, 1)


def packed(data, name, level=1, jobs=2, most=1 << 30):
    rng, at, collector = random.Random(most), 0, Collector()
    sink = compress(collector, name, level, jobs)
    while at < len(data):
        sink.write(memoryview(data)[at : (at := at + rng.randint(0, most))])
    sink.close()
    assert collector.closed
    return bytes(collector.data)


def unpacked(data, name):
    engine = ONE_STREAM[name]()
    plain = engine.decompress(data)
    assert engine.eof
    assert not engine.unused_data
    return plain


@pytest.mark.parametrize("name", ONE_STREAM)
def test_one_stream_whatever_the_jobs_and_the_writes(name):
    data = packed(DATA, name)
    assert unpacked(data, name) == DATA
    assert data == packed(DATA, name, jobs=1, most=5000) == packed(DATA, name, jobs=5, most=1 << 21)


@pytest.mark.parametrize("name", ONE_STREAM)
def test_sizes_around_a_chunk(name):
    chunk = splicer_for(name, 1, 1).chunk_size
    for size in 0, 1, chunk - 1, chunk, chunk + 1:
        assert unpacked(packed(DATA[:size], name), name) == DATA[:size]
    assert unpacked(packed(b"abc", name, level=None), name) == b"abc"


def test_bzip2_chunks_stay_one_block_when_runs_expand_them():
    data = b"aaaabbbb" * 25_000
    assert unpacked(packed(data, "bzip2"), "bzip2") == data


@pytest.mark.parametrize("name", ["bzip2", "xz"])
def test_hundreds_of_blocks_splice(name):
    splicer, chunks = splicer_for(name, 1, 1), [DATA[size : 2 * size] for size in range(1, 300)]
    body = b"".join(splicer.splice(splicer.task(bytearray(chunk))()) for chunk in chunks)
    assert unpacked(splicer.header + body + splicer.trailer(), name) == b"".join(chunks)


def test_zstd_has_a_checksum():
    assert zstandard.get_frame_parameters(packed(b"abc", "zstd")).has_checksum


def test_many_sinks_at_once_keep_apart():
    collectors = [Collector() for _ in range(5)]
    sinks = [compress(collector, "gzip", 1, 2) for collector in collectors]
    for _ in range(3):
        for number, sink in enumerate(sinks):
            sink.write(bytes([number]) * 900_000)
    for number, sink in enumerate(sinks):
        sink.close()
        assert unpacked(collectors[number].data, "gzip") == bytes([number]) * 2_700_000


def test_levels():
    assert len(packed(DATA[:99_000], "gzip", level=0)) > 99_000
    assert len(packed(DATA[:99_000], "zstd", 19)) < len(packed(DATA[:99_000], "zstd", 1))
    for name, level in ("gzip", 10), ("bzip2", 0), ("zstd", 23), ("xz", -1), ("none", 1):
        with pytest.raises(UsageError):
            check_level(name, level)
