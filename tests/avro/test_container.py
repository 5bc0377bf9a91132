"""Blocks, codecs and damage: wound the bytes, then check survivors, loss and reason."""

import lzma
import random
import zlib
from itertools import accumulate, pairwise

import cramjam
import pytest
import zstandard

from tests.avro.kit import (
    COMPRESS,
    SYNC,
    Pipe,
    Read,
    block,
    encoded,
    fastavro_file,
    fastavro_rows,
    header,
    long,
    raw_file,
    reader_of,
    record,
    sized,
)
from tests.support import SAMPLES, expected_samples
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import BATCH_BYTES

SCHEMA = record(id="long", name="string")
ROWS = [{"id": 1000 + i, "name": f"row {i}"} for i in range(12)]
CHECKSUMMED = ["snappy", "zstandard", "bzip2", "xz"]


def build(codec="null", sync=SYNC, rows=ROWS):
    """A file with three rows to a block, and the blocks' boundaries."""
    groups = (encoded(SCHEMA, rows[i : i + 3]) for i in range(0, len(rows), 3))
    parts = [header(SCHEMA, codec, sync), *(block(3, COMPRESS[codec](g), sync) for g in groups)]
    return b"".join(parts), list(accumulate(map(len, parts)))


def changed(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def flipped(data, bit):
    return changed(data, bit // 8, bytes([data[bit // 8] ^ 1 << bit % 8]))


def assert_accounted(read, data, first_block):
    """Each lost range starts where a kept block or another range ends."""
    starts = sorted({b.places[i].offset for b in read.batches for i in range(b.count)})
    lost = sorted((problem.place.offset, problem.end) for problem in read.problems)
    at = min([first_block, *(start for start, _ in lost)])
    while at < len(data):
        if lost and lost[0][0] == at:
            at = lost.pop(0)[1]
            continue
        assert starts.pop(0) == at
        size = (
            data[at + 1] // 2 if data[at + 1] < 0x80 else data[at + 1] // 2 + 64 * data[at + 2] - 64
        )
        at += 2 + (data[at + 1] >= 0x80) + size
        at += 0 if lost and lost[0][0] == at else 16
    assert at == len(data) == read.reader.position
    assert not starts
    assert all(start == end for start, end in lost)


@pytest.mark.parametrize("entry", expected_samples("avro"), ids=lambda entry: entry["file"])
def test_samples(entry):
    data = (SAMPLES / entry["file"]).read_bytes()
    read = Read(data)
    assert len(read.rows()) == len(read.json()) == entry["records"]
    if "person-10" in entry["file"]:
        (problem,) = read.problems
        assert read.items[-1] is problem
        assert "1 stray byte" in problem.message
        assert (problem.place[1:], problem.end) == ((10, len(data) - 1), len(data))
        return
    assert not read.problems
    is_plain = not any(word in entry["file"] for word in ("syncInMeta", "timestamp_logical"))
    if is_plain and read.reader.codec != "zstandard":
        assert read.rows(exact=True) == fastavro_rows(data)


@pytest.mark.parametrize("codec", COMPRESS)
@pytest.mark.parametrize("step", [1, 7, 1 << 20])
def test_codecs_on_pipes(codec, step):
    data, bounds = build(codec)
    read = Read(data, stream=Pipe(data, step))
    assert (read.rows(), read.problems) == (ROWS, [])
    assert (read.reader.codec, read.reader.checksummed) == (codec, codec in CHECKSUMMED)
    places = [batch.places[i][1:] for batch in read.batches for i in range(batch.count)]
    assert places == [(i, bounds[i // 3]) for i in range(12)]


@pytest.mark.parametrize(
    ("codec", "compress"),
    [
        ("zstandard", zstandard.ZstdCompressor(write_content_size=False).compress),
        ("zstandard", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
        ("xz", lambda data: lzma.compress(data, check=lzma.CHECK_NONE, preset=0)),
        ("deflate", lambda data: zlib.compress(data)[2:-1]),
        ("lz4", lambda data: bytes(cramjam.lz4.compress_block(data))),
    ],
)
def test_other_writers_blocks(codec, compress):
    read = Read(header(SCHEMA, codec) + block(12, compress(encoded(SCHEMA, ROWS))))
    assert (read.rows(), read.problems, read.reader.checksummed) == (ROWS, [], False)


def test_stray_zlib_bytes_catch_damage():
    stored = zlib.compress(encoded(SCHEMA, ROWS), 0)[2:-1].replace(b"row 3", b"row 4")
    read = Read(header(SCHEMA, "deflate") + block(12, stored))
    assert (read.rows(), read.codes) == ([], ["avro-block"])


@pytest.mark.parametrize("codec", COMPRESS)
def test_every_cut(codec):
    data, bounds = build(codec)
    for size in range(len(data)):
        if size < bounds[0]:
            with pytest.raises(DataError) as error:
                Read(data[:size])
            assert error.value.problem.code == "truncated"
            continue
        read, whole = Read(data[:size]), sum(bound <= size for bound in bounds[1:])
        assert read.codes == ([] if size in bounds else ["truncated"])
        assert read.rows() == ROWS[: len(read.rows())]
        assert len(read.rows()) >= 3 * whole
        assert_accounted(read, data[:size], bounds[0])


@pytest.mark.parametrize("codec", COMPRESS)
def test_every_flip_costs_at_most_its_block(codec):
    data, bounds = build(codec)
    for hit, (start, end) in enumerate(pairwise(bounds)):
        # Every bit of a block between others, and a bit of each byte elsewhere.
        for bit in range(8 * start, 8 * end, 1 if hit == 1 else 7):
            read = Read(flipped(data, bit))
            rows, before, after = read.rows(), ROWS[: 3 * hit], ROWS[3 * hit + 3 :]
            assert rows[: len(before)] + rows[len(rows) - len(after) :] == before + after
            if bit // 8 >= end - 16:
                assert (rows, read.codes) == (ROWS, ["avro-block"])
            elif read.problems:
                assert rows == before + after
            elif codec in CHECKSUMMED:
                assert rows == ROWS  # A bit that the codec does not use.
            assert_accounted(read, flipped(data, bit), bounds[0])


def test_every_flip_of_the_header_is_handled():
    data, bounds = build("snappy")
    for bit in range(8 * bounds[0]):
        try:
            read = Read(flipped(data, bit))
        except DataError as error:
            assert error.problem.hint
            continue
        values = [list(row.values()) for row in read.rows()]
        assert values == [list(row.values()) for row in ROWS] or read.problems
        if bit // 8 >= bounds[0] - 16:
            assert read.rows() == ROWS
            assert [(p.place.offset, p.end) for p in read.problems] == [(bounds[0] - 16, bounds[0])]


def test_markers_with_the_same_damage_do_not_overrule_the_header_for_good():
    data, bounds = build("snappy")
    read = Read(flipped(flipped(data, 8 * bounds[1] - 1), 8 * bounds[2] - 1))
    assert (read.rows(), read.codes) == (ROWS, ["avro-block"])


def wounded(data, start, rng):
    at, size = rng.randrange(start, len(data)), rng.choice([1, 3, 16, 40, 200])
    kind = rng.choice(["zero", "garbage", "insert", "delete"])
    filler = bytes(size) if kind == "zero" else rng.randbytes(size * (kind != "delete"))
    return data[:at] + filler + data[at + size * (kind != "insert") :]


def test_seeded_wounds_invent_nothing():
    rows = [{"id": i, "name": f"row {i}"} for i in range(60)]
    data, bounds = build("snappy", rows=rows)
    for seed in range(400):
        damaged = wounded(data, bounds[0], random.Random(seed))
        read = Read(damaged)
        ids = [row["id"] for row in read.rows()]
        assert read.rows() == [rows[i] for i in sorted(set(ids))]
        intact = [i for i, (a, b) in enumerate(pairwise(bounds)) if data[a - 16 : b] in damaged]
        assert {3 * i for i in intact} <= set(ids)
        assert Read(damaged, stream=Pipe(damaged, 5)).problems == read.problems
        assert_accounted(read, damaged, bounds[0])


def test_damage_that_runs_into_a_marker_loses_only_that_block():
    rows = [sized(b"abcdefgh")] * 3
    data = raw_file("bytes", *rows) + block(1, sized(b"next"))
    read = Read(changed(data, data.index(SYNC, len(header("bytes"))) - 4, b"x" * 20))
    assert (read.rows(), read.codes) == ([b"next"], ["avro-block"])


@pytest.mark.parametrize("count", [0, 2, 4, -3, 2**40])
def test_a_wrong_count_is_damage(count):
    data = (
        header(SCHEMA)
        + block(count, encoded(SCHEMA, ROWS[:3]))
        + block(1, encoded(SCHEMA, ROWS[3:4]))
    )
    read = Read(data)
    assert (read.rows(), read.codes) == (ROWS[3:4], ["avro-block"])


def test_record_numbers_count_a_lost_block():
    data, bounds = build("snappy")
    read = Read(flipped(data, 8 * (bounds[1] + 9)))
    assert read.problems[0].place[1:] == (3, bounds[1])
    assert read.batches[-1].places[0][1:] == (6, bounds[2])


def test_sizes_are_not_trusted():
    assert Read(header("long") + long(1) + long(2**60) + b"\2" * 40).codes == ["truncated"]
    claim = b"\xff\xff\xff\xff\x03" + bytes(9)
    assert Read(header("long", "snappy") + block(1, claim)).codes == ["avro-block"]


@pytest.mark.parametrize("codec", COMPRESS)
def test_block_limit(codec):
    large, small = (block(1, COMPRESS[codec](sized(bytes(size)))) for size in (5000, 5))
    read = Read(header("bytes", codec) + large + small, block=1000)
    assert (read.rows(), read.codes) == ([bytes(5)], ["limit"])
    assert "--max block=" in read.problems[0].hint


def test_ratio_limit():
    data = header("bytes", "bzip2") + block(1, COMPRESS["bzip2"](sized(bytes(9000)))) * 50
    read = Read(data, block=10_000, ratio=10)
    assert (len(read.rows()), read.codes, read.problems[0].end) == (2, ["limit"], len(data))


def test_a_marker_inside_a_value_is_data():
    inner = raw_file("bytes", sized(b"inner"))
    assert Read(raw_file("bytes", sized(inner))).rows() == [inner]
    miscounted = Read(header("bytes") + block(2, sized(inner)))
    assert (miscounted.rows(), miscounted.codes) == ([], ["avro-block"])


@pytest.mark.parametrize(("codec", "sync"), [("null", SYNC), ("xz", b"another marker!!")])
def test_joined_files_with_one_schema_are_both_kept(codec, sync):
    (first, _), (second, bounds) = build(), build(codec, sync)
    read = Read(first + second)
    (problem,) = read.problems
    assert read.rows() == ROWS * 2
    assert "joined with `cat`" in problem.message
    assert (problem.place.offset, problem.end) == (len(first), len(first) + bounds[0])


def test_a_joined_file_with_another_schema_is_passed_over():
    first, other = build()[0], raw_file(record(x="long", y="bytes"), b"\2\2a")
    read = Read(first + other + first)
    assert read.rows() == ROWS * 2
    assert "another schema" in read.problems[0].message
    assert read.problems[0].end == len(first + other)


def test_diagnoses():
    data, bounds = build()
    for damaged, words in [
        (changed(data, bounds[1], bytes(60)), "zero-filled"),
        (data + bytes(4096), "zero-filled"),
        (data + b"\n", "1 stray byte follows"),
        (data + b"extra text at the end", "21 stray bytes follow"),
        (data[:-20], "20 more bytes are due"),
    ]:
        assert [words in problem.message for problem in Read(damaged).problems] == [True]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"Obj\x02" + header("int")[4:], "unknown-format"),
        (b"Obj\x01\0" + SYNC, "avro-block"),
        (header("int", "brotli"), "compression"),
        (header("integer"), "schema"),
        (header("int", metadata={b"avro.schema": b"{"}), "schema"),
        (header("int", metadata={b"avro.schema": b"[" * 100_000}), "limit"),
    ],
    ids=range(6),
)
def test_bad_headers(data, code):
    with pytest.raises(DataError) as error:
        Read(data)
    assert error.value.problem.code == code


@pytest.mark.parametrize("missing", [0, 5, 30])
def test_a_failing_stream_gives_its_own_code(missing):
    data = build()[0][: -missing or None]
    read = Read(
        data, stream=Pipe(data, error=DataError("bad gzip", "Copy it.", code="compression"))
    )
    assert read.codes == ["compression"]
    assert read.rows() == ROWS[: 9 if missing > 16 else 12]


def test_a_slow_pipe_is_not_waited_for():
    data, bounds = build()
    stream = Pipe(data[: bounds[2] + 5], error=AssertionError("this read would wait"))
    assert next(reader_of(data, stream=stream).batches(Span())).count == 6


@pytest.mark.parametrize("interval", [100, 10**9])
def test_blocks_are_gathered_and_cut(interval):
    rows = [bytes([i % 256]) * 1000 for i in range(3500)]
    read = Read(fastavro_file("bytes", rows, sync_interval=interval))
    assert read.rows() == rows
    assert len(read.batches) == 4
    assert max(batch.size for batch in read.batches) < BATCH_BYTES + 1100
    assert read.batches[1].take([2, 0]).places[0].record == read.batches[0].count + 2


def events(read, shift=0):
    for item in read.items:
        if isinstance(item, Problem):
            yield item._replace(place=item.place.shifted(shift))
        else:
            rows = next(item.decode()).rows
            yield from ((item.places[i].shifted(shift), row) for i, row in enumerate(rows))


def in_spans(data, path, size):
    """Read as the engine does: prove each join, and scan again where it fails."""
    found, position, records, rescans = [], 0, 0, 0
    for start in range(0, len(data), size):
        stop = start + size if start + size < len(data) else None
        if position >= (stop or len(data)):
            continue
        read = Read(data, Span(start, stop, aligned=not start), path=path)
        if read.reader.began != position:
            read, rescans = Read(data, Span(position, stop), path=path), rescans + 1
        found += events(read, records)
        position, records = read.reader.position, records + read.reader.next_record
    return found, rescans


@pytest.mark.parametrize("size", [1, 17, 50, 333])
def test_spans_of_a_sound_file_join_up(tmp_path, size):
    (path := tmp_path / "x.avro").write_bytes(data := build()[0])
    assert in_spans(data, path, size) == (list(events(Read(data, path=path))), 0)


def test_spans_equal_one_pass_on_damaged_files(tmp_path):
    path, rows = tmp_path / "x.avro", ROWS * 4
    for seed in range(150):
        rng = random.Random(seed)
        data, bounds = build(rng.choice(["null", "snappy"]), rows=rows)
        data += rng.choice([b"", data, build("deflate")[0], build(sync=b"another marker!!")[0]])
        for _ in range(rng.randrange(4)):
            data = wounded(data, bounds[0] - 8, rng)
        path.write_bytes(data)
        found, _ = in_spans(data, path, rng.choice([40, 150, 400]))
        assert found == list(events(Read(data, path=path))), seed


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (header(record(**{"image/encoded": "bytes"})), "'image/encoded' is illegal"),
        (header("int", metadata={b"key": b"\xff"}), "'key' is not UTF-8"),
        (header("int", "lz4"), "not part of Avro"),
        (header(["int", "int"]), "one type twice"),
        (header({"type": "bytes", "logicalType": "decimal", "precision": 0}), "valid decimal"),
        (raw_file({"type": "int", "logicalType": "date"}, long(2**30)), "out of its type's range"),
        (header(record() | {"fields": [{"name": "a", "type": "int", "default": ""}]}), "default"),
    ],
    ids=range(7),
)
def test_portability(data, words):
    (warning,) = Read(data).reader.portability()
    assert (warning.code, words in warning.message) == ("portability", True)
    assert Read(build()[0]).reader.portability() == []
