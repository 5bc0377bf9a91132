"""Wounds TFRecord files, and checks what survives, what is lost and the reason."""

import bz2
import gzip
import io
import lzma
import random
import zlib

import pytest
import zstandard

from tests.support import frame, frames, header
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.base import ReadOptions, Span
from tfr_cli.formats.detect import open_source
from tfr_cli.formats.tfrecord import crc, frame_search, window
from tfr_cli.formats.tfrecord import frames as frame_codec
from tfr_cli.storage.base import Input

PAYLOADS = [b"abc", b"", b"hello, world" * 3, b"z"]
SMALL = frames(PAYLOADS)
BOUNDARIES = {len(frames(PAYLOADS[:count])): count for count in range(5)}
COMPRESSORS = {
    "gz": gzip.compress,
    "deflate": zlib.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
}


class Trickle(io.BytesIO):
    def readinto(self, target):
        return super().readinto(target[:7])


def read(data, name="a.tfrecord", pipe=False, **options):
    """The payloads, the problems, and the size of the kept frames."""
    options = ReadOptions(**options)
    input, raw = (
        (Input(name), Trickle(data)) if pipe else (Input(name, len(data)), io.BytesIO(data))
    )
    try:
        items = list(open_source(input, raw, options).reader(options).batches(Span()))
    except DataError as error:
        items = [error.problem]
    batches = [item for item in items if not isinstance(item, Problem)]
    problems = [item for item in items if isinstance(item, Problem)]
    return (
        [p for batch in batches for p in batch.payloads()],
        problems,
        sum(b.size for b in batches),
    )


def spots(problems):
    return [(p.code, p.place.record, p.place.offset, p.end) for p in problems]


def flipped(data, bit):
    wounded = bytearray(data)
    wounded[bit // 8] ^= 1 << bit % 8
    return bytes(wounded)


@pytest.mark.parametrize("pipe", [False, True])
def test_every_cut_of_a_plain_file(pipe):
    for size in range(len(SMALL) + 1):
        start = max(boundary for boundary in BOUNDARIES if boundary <= size)
        payloads, problems, _ = read(SMALL[:size], pipe=pipe)
        assert payloads == PAYLOADS[: BOUNDARIES[start]]
        expected = [] if size == start else [("truncated", BOUNDARIES[start], start, size)]
        assert spots(problems) == expected


@pytest.mark.parametrize("pipe", [False, True])
def test_every_flip_of_a_plain_file_costs_one_record(pipe):
    for bit in range(8 * len(SMALL)):
        start = max(boundary for boundary in BOUNDARIES if boundary <= bit // 8)
        hit = BOUNDARIES[start]
        payloads, problems, _ = read(flipped(SMALL, bit), pipe=pipe)
        code = "length-crc" if bit // 8 < start + 12 else "payload-crc"
        assert payloads == PAYLOADS[:hit] + PAYLOADS[hit + 1 :]
        assert spots(problems) == [(code, hit, start, start + 16 + len(PAYLOADS[hit]))]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_no_cut_of_a_compressed_file_passes_and_no_flip_changes_a_record(suffix):
    data = COMPRESSORS[suffix](SMALL)
    for size in range(1, len(data)):
        payloads, problems, _ = read(data[:size], f"a.tfrecord.{suffix}")
        assert payloads == PAYLOADS[: len(payloads)]
        assert [problem.code for problem in problems] == ["truncated"], size
    for bit in range(0, 8 * len(data), 7):  # The tests of decompression flip every one.
        payloads, problems, _ = read(flipped(data, bit), f"a.tfrecord.{suffix}")
        assert set(payloads) <= set(PAYLOADS) if problems else payloads == PAYLOADS


@pytest.mark.parametrize("length", [35_615, 559_903, 40_056])
def test_a_plain_file_that_begins_like_a_compressed_one(length):
    assert read(frame(bytes(length)), "a.gz")[:2] == ([bytes(length)], [])


def test_an_empty_gzip_member_between_two_others():
    data = b"".join(gzip.compress(part) for part in (frame(b"a"), b"", frame(b"b")))
    assert read(data)[:2] == ([b"a", b"b"], [])


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("pipe", [False, True])
def test_a_sound_header_that_claims_terabytes(pipe, keep):
    _, problems, kept = read(frame(b"abc") + header(2**42) + b"x" * 50, pipe=pipe, keep=keep)
    assert (spots(problems), kept) == ([("truncated", 1, 19, 81)], 19)


def wound(rng, payloads):
    """A damaged file, and the payloads whose frames are whole in it."""
    data = bytearray(frames(payloads))
    for _ in range(rng.randint(1, 3)):
        at, size = rng.randrange(len(data)), rng.randint(1, 300)
        kind = rng.choice(["flip", "zero", "insert", "delete"])
        if kind == "flip":
            data[at] ^= 1 << rng.randrange(8)
        elif kind == "zero":
            data[at : at + size] = bytes(len(data[at : at + size]))
        else:
            data[at : at + size * (kind == "delete")] = rng.randbytes(size * (kind == "insert"))
    return bytes(data), [payload for payload in payloads if frame(payload) in data]


@pytest.mark.parametrize("chunk", [64, window.CHUNK])
def test_every_intact_record_is_recovered_and_every_byte_accounted_for(chunk, monkeypatch):
    monkeypatch.setattr(window, "CHUNK", chunk)
    monkeypatch.setattr(crc, "_STEP", 8)
    for seed in range(120):
        rng = random.Random(seed)
        data, intact = wound(rng, [rng.randbytes(rng.randint(8, 400)) for _ in range(20)])
        payloads, problems, kept = read(data)
        hidden = sum((problem.details or {}).get("frames_inside", 0) for problem in problems)
        assert [payload for payload in intact if payload in payloads] == payloads
        assert len(payloads) + hidden == len(intact)
        assert not hidden or "payload-crc" in {problem.code for problem in problems}
        assert kept + sum(problem.end - problem.place.offset for problem in problems) == len(data)
        piped, piped_problems, _ = read(data, pipe=True)
        assert (piped, piped_problems) == (payloads, problems)


NESTED = frames([b"first", frames([b"inner one", b"inner two"]), b"last"])


def test_no_flip_turns_nested_frames_into_records():
    for bit in range(8 * 21, 8 * (len(NESTED) - 20)):
        assert read(flipped(NESTED, bit))[0] == [b"first", b"last"]


def test_a_cut_does_not_turn_nested_frames_into_records():
    payloads, problems, _ = read(NESTED[:-30])
    assert payloads == [b"first"]
    assert (problems[0].code, problems[0].details) == ("truncated", {"frames_inside": 1})


def test_a_deletion_of_exactly_the_next_records_size_hides_it_and_says_so():
    data = frames([b"x" * 100, b"hidden", b"last"])
    payloads, problems, _ = read(data[:20] + data[20 + 22 :])
    assert (payloads, problems[0].details) == ([b"last"], {"frames_inside": 1})


def test_a_deletion_that_makes_a_record_claim_more_than_the_file_has():
    data = frames([b"x" * 1000, b"one", b"two"])
    assert read(data[:20] + data[900:])[0] == [b"one", b"two"]


def test_overlapping_claims_are_checked_in_linear_work(monkeypatch):
    checked = []

    def counted(real):
        return lambda start, data, *more: checked.append(len(data)) or real(start, data, *more)

    for name in ("extend_crc", "running_crcs"):
        monkeypatch.setattr(crc, name, counted(getattr(crc, name)))
    data = (header(2_000_000) + frame(b"ok")) * 200 + b"\x01" * 2_100_000
    assert read(data)[0] == [b"ok"] * 200
    assert sum(checked) < 3 * len(data)


def test_a_record_too_large_to_hold_is_checked_as_it_passes(monkeypatch):
    for module in (frame_codec, frame_search):
        monkeypatch.setattr(module, "LOOKAHEAD", 100)
    data = frames([b"a", b"x" * 5000, b"b"])
    assert read(data, keep=False)[1:] == ([], len(data))
    assert spots(read(flipped(data, 9000), keep=False)[1]) == [("payload-crc", 1, 17, 5033)]


@pytest.mark.parametrize(
    ("data", "offset"),
    [(SMALL + bytes(4096), len(SMALL)), (frame(b"x" * 900)[:100] + bytes(816) + SMALL, 100)],
)
def test_a_zero_filled_region_is_named(data, offset):
    message = read(data)[1][0].message
    assert "zero-filled region" in message
    assert f"at offset {offset}" in message
