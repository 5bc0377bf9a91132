import bz2
import gzip
import lzma
import random
import struct
import tracemalloc
import zlib
from functools import cache

import cramjam
import pytest
import zstandard

from tests.storage.streaming import File, Pipe, drain, prose
from tests.support import SAMPLES, frame, needs_samples, payloads_of
from tfr_cli.errors import StorageError, UsageError
from tfr_cli.limits import Limits
from tfr_cli.storage.compression.decompress import decompress
from tfr_cli.storage.compression.kinds import READABLE, canonical, recognise, split_suffix


def sized(chunk):
    return struct.pack(">I", len(chunk)) + bytes(chunk)


def hadoop(pack, step=218_422):
    return lambda data: (
        struct.pack(">I", len(data))
        + b"".join(sized(pack(data[at : at + step])) for at in range(0, len(data), step))
    )


CHECKED = {
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
}
PACK = {
    **CHECKED,
    "hadoop-snappy": hadoop(cramjam.snappy.compress_raw),
    "hadoop-lz4": hadoop(lambda data: cramjam.lz4.compress_block(data, store_size=False)),
    "tf-snappy": lambda data: sized(cramjam.snappy.compress_raw(data)),
}
SMALL = frame(b"abc" * 20) + frame(prose(70)) + frame(b"")
LARGE = prose(1_100_000)  # More than a decoder gives at once.


@cache
def packed_large(name):
    return PACK[name](LARGE)


def read(data, compression, kind=File, step=1 << 16, **limits):
    return drain(decompress(kind(data, step), compression, Limits(**limits)))


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


@pytest.mark.parametrize("name", PACK)
def test_concatenated_and_empty_streams_on_files_and_slow_pipes(name):
    pack = PACK[name]
    data = pack(SMALL) + pack(b"") + packed_large(name) + pack(SMALL)
    assert read(data, name) == read(data, name, Pipe) == (SMALL + LARGE + SMALL, None)
    assert read(pack(SMALL) * 2, name, Pipe, step=1) == (SMALL * 2, None)


@pytest.mark.parametrize("name", READABLE)
def test_no_bytes_are_an_empty_file(name):
    assert read(b"", name) == (b"", None)


@pytest.mark.parametrize("name", PACK)
def test_every_cut_is_truncated(name):
    data = PACK[name](SMALL)
    for cut in range(1, len(data)):
        got, problem = read(data[:cut], name)
        assert problem.code == "truncated", cut
        assert f"compressed offset {cut}" in problem.message
        assert problem.place is None
        assert SMALL.startswith(got)
        assert read(data[:cut], name, Pipe, step=3) == (got, problem)
    assert len(got) >= len(SMALL) - 20
    assert "never closed" in problem.hint


@pytest.mark.parametrize("name", PACK)
def test_every_bit_flip_is_caught_or_harmless_where_there_is_a_checksum(name):
    plain = frame(b"abc" * 20 + prose(20))
    data = PACK[name](plain)
    for bit in range(8 * len(data)):
        got, problem = read(flipped(data, bit), name)
        if problem:
            assert problem.code in ("truncated", "compression", "limit")
        elif name in CHECKED:
            assert got == plain, bit
        else:
            assert len(got) == len(plain), bit


@pytest.mark.parametrize("kind", [File, Pipe])
@pytest.mark.parametrize("name", CHECKED)
def test_a_bad_trailer_costs_no_data(name, kind):
    data = packed_large(name)
    got, problem = read(flipped(data, 8 * (len(data) - 3)), name, kind)
    assert (got, problem.code) == (LARGE, "compression")


@pytest.mark.parametrize("kind", [File, Pipe])
def test_all_that_precedes_a_bad_deflate_block_arrives(kind):
    engine = zlib.compressobj(wbits=31)
    sound = engine.compress(LARGE) + engine.flush(zlib.Z_SYNC_FLUSH)
    got, problem = read(gzip.compress(SMALL, mtime=0) + sound + b"\x07" + LARGE, "gzip", kind)
    assert got == SMALL + LARGE
    assert f"offset {len(gzip.compress(SMALL)) + len(sound)} " in problem.message


@pytest.mark.parametrize("kind", [File, Pipe])
def test_all_that_precedes_a_bad_bzip2_block_arrives(kind):
    data = bz2.compress(LARGE[:250_000], 1)
    second = f"{int.from_bytes(data):0{8 * len(data)}b}".index(f"{0x314159265359:048b}", 40)
    whole_first = bz2.BZ2Decompressor().decompress(data[: second // 8 + 2])
    got, problem = read(flipped(data, second + 24), "bzip2", kind)
    assert len(got) >= max(len(whole_first), 99_900)
    assert (LARGE.startswith(got), problem.code) == (True, "compression")


@pytest.mark.parametrize("name", ["gzip", "zlib"])
def test_damage_in_a_large_file_keeps_what_zlib_keeps(name):
    rng, data = random.Random(1), PACK[name](LARGE[:200_000])
    for _ in range(2):
        at = rng.randrange(20, len(data))
        for wounded in data[:at], data[:at] + bytes(300) + data[at + 300 :]:
            intact = zlib.decompressobj(47).decompress(data[:at])
            got, problem = read(wounded, name)
            assert got.startswith(intact)
            assert problem.code in ("truncated", "compression")


@pytest.mark.parametrize("tail", [bytes(12), bytes(4096), b"\n", b"not compressed at all"])
@pytest.mark.parametrize("name", CHECKED)
def test_anything_after_the_end_is_damage(name, tail):
    for plain in SMALL, LARGE[:100_000]:
        data = CHECKED[name](plain)
        got, problem = read(data + tail, name)
        assert (got, problem.code) == (plain, "compression")
        assert f"offset {len(data)}" in problem.message
        assert ("zeros" in problem.message) == (not any(tail))


@pytest.mark.parametrize("name", ["hadoop-snappy", "hadoop-lz4", "tf-snappy"])
def test_zeros_after_blocks_are_damage(name):
    got, problem = read(PACK[name](SMALL) + bytes(64), name)
    assert (got, problem.code) == (SMALL, "compression")


@pytest.mark.parametrize("name", CHECKED)
def test_a_failing_source_is_not_damage(name):
    source = Pipe(packed_large(name)[:100_000], error=StorageError("gone"))
    assert drain(decompress(source, name, Limits()))[1].code == "unreadable"


@pytest.mark.parametrize("name", CHECKED)
def test_memory_is_flat_and_the_ratio_is_limited(name):
    data = CHECKED[name](bytes(16_000_000))
    stream, target = decompress(File(data), name, Limits()), memoryview(bytearray(1 << 16))
    tracemalloc.start()
    total = sum(iter(lambda: stream.readinto(target), 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (total, peak < 8_000_000) == (16_000_000, True)
    assert "--max ratio=" in read(data, name, block=1000, ratio=10)[1].hint


@pytest.mark.parametrize("name", ["hadoop-snappy", "hadoop-lz4", "tf-snappy"])
def test_the_block_limit(name):
    assert "--max block=" in read(PACK[name](bytes(5000)), name, block=4999)[1].hint
    assert read(PACK[name](bytes(5000)), name, block=5000) == (bytes(5000), None)


def test_zstd_skippable_frames_and_the_largest_window():
    parameters = zstandard.ZstdCompressionParameters(window_log=10)
    engine = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    data = bytearray(engine.compress(SMALL) + engine.flush())
    data[5] = 21 << 3  # A window of 2**31.
    skippable = b"\x53\x2a\x4d\x18\x03\0\0\0abc"
    assert recognise(skippable + data, "-") == "zstd"
    assert read(skippable + data + skippable, "zstd") == (SMALL, None)


def test_a_live_pipe_gives_what_was_flushed_without_waiting():
    engine = zlib.compressobj(wbits=31)
    source = Pipe(engine.compress(SMALL) + engine.flush(zlib.Z_SYNC_FLUSH))
    assert decompress(source, "gzip", Limits()).readinto(memoryview(bytearray(999))) == len(SMALL)
    assert source.reads == 1


def stored_member(size):
    """A gzip member of exactly `size` bytes, by way of its file name."""
    member = gzip.compress(SMALL)
    return (
        member[:3] + b"\x08" + member[4:10] + b"n" * (size - len(member) - 1) + b"\0" + member[10:]
    )


@pytest.mark.parametrize(
    ("name", "data", "reasons"),
    [
        ("gzip", gzip.compress(SMALL), []),
        ("gzip", gzip.compress(b""), []),
        ("gzip", gzip.compress(SMALL) * 3, ["3 gzip members"]),
        ("gzip", gzip.compress(b"") + gzip.compress(SMALL), ["empty gzip member", "2 gzip"]),
        ("gzip", stored_member(262_145) + gzip.compress(SMALL), ["offset 262145", "2 gzip"]),
        ("gzip", stored_member(262_153) + gzip.compress(SMALL), ["2 gzip"]),
        ("zlib", zlib.compress(SMALL) * 2, ["only the first"]),
        ("tf-snappy", PACK["tf-snappy"](bytes(262_144)), []),
        ("tf-snappy", PACK["tf-snappy"](bytes(262_145)), ["262,145 bytes"]),
        ("xz", lzma.compress(SMALL, lzma.FORMAT_ALONE), ["lzma-alone"]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_portability(name, data, reasons):
    stream = decompress(File(data), name, Limits())
    assert drain(stream)[1] is None
    for reason, text in zip(reasons, stream.misreadings() + stream.portability(), strict=True):
        assert reason in text


@needs_samples
@pytest.mark.parametrize("suffix", ["bz2", "deflate", "gz", "lz4", "snappy"])
def test_what_hadoop_wrote(suffix):
    for stem, sizes in ("empty", []), ("small", [3]), ("big", [3, 600_000, 3]):
        path = SAMPLES / "hadoop-codecs" / f"{stem}.{suffix}"
        data, name = path.read_bytes(), split_suffix(path.name)[1]
        assert recognise(data[:4096], path.name) == name
        assert not sizes or recognise(data[:12], "-") == name
        got, problem = read(data, name)
        assert ([len(payload) for payload in payloads_of(got)], problem) == (sizes, None)


@pytest.mark.parametrize("name", PACK)
def test_content_decides_whatever_the_name(name):
    rng = random.Random(2)
    for _ in range(25):
        size = int(2 ** rng.uniform(0, 18))
        data = PACK[name](frame(rng.choice([LARGE[:size], bytes(size), rng.randbytes(size)])))
        for path in "-", "a.tfrecord", "a.gz", "a.snappy", "a.lz4":
            assert recognise(data[:4096], path) == name
        assert recognise(data[:12], "-") == name


def test_other_settings_are_recognised():
    assert recognise(lzma.compress(SMALL, lzma.FORMAT_ALONE)[:12], "-") == "xz"
    for level in range(10):
        for window in 9, 12, 15:
            assert recognise(zlib.compress(LARGE[:9000], level, window)[:4096], "-") == "zlib"


@pytest.mark.parametrize("path", ["-", "a.csv", "a.gz", "a.deflate", "a.snappy", "a.xz"])
@pytest.mark.parametrize(
    "text", ["x^2,y\n1,2\n3,4\n", "x^é;y\n1;2\n3;4\n", "BZh9,b\n1,2\n3,4\n", "HKD,USD\n1,2\n3,4\n"]
)
def test_text_is_not_taken_for_compressed(text, path):
    assert recognise(text.encode(), path) == "none"
    assert recognise(text.encode("latin-1") * 50, path) == "none"


def test_damaged_plain_files_are_not_taken_for_compressed():
    assert recognise(bytes(4096), "-") == "none"
    for size in 0, 3, 93, 256, 65_536:
        data = frame(LARGE[:size])[:4096]
        for bit in range(96):
            assert recognise(flipped(data, bit), "-") == "none", (size, bit)


def test_names():
    names = ["GZIP", "DEFLATE", "LZMA", "UNCOMPRESSED", "AUTO", "Zstd", "lz4", "snappy"]
    expected = ["gzip", "zlib", "xz", "none", None, "zstd", "hadoop-lz4", None]
    assert [canonical(name) for name in names] == expected
    for name in "snappy", "lz4", "tf-snappy", "gzp":
        with pytest.raises(UsageError):
            canonical(name, writing=True)
    assert split_suffix("a.b/c.tfrecord.GZ") == ("a.b/c.tfrecord", "gzip")
    assert split_suffix("a.gz/c") == ("a.gz/c", None)
    assert split_suffix("http://h/a.csv.zst?v=1.2") == ("http://h/a.csv", "zstd")
