"""Reading many blocks at once gives what reading them one at a time does."""

import random

import pytest

from tests.avro.kit import COMPRESS, Pipe, Read, block, header, long, record
from tests.support import needs_core
from tfr_cli.errors import Problem
from tfr_cli.formats.avro import reader
from tfr_cli.formats.avro.container import opener, runs
from tfr_cli.formats.base import Span

pytestmark = needs_core
SCHEMA = record(n="long")


def file_of(counts, codec="null"):
    stored = (
        block(count, COMPRESS[codec](b"".join(long(1000 * i + n) for n in range(count))))
        for i, count in enumerate(counts)
    )
    return header(SCHEMA, codec) + b"".join(stored)


def outcome(data, **options):
    read, found = Read(data, **options), []
    for item in read.items:
        if isinstance(item, Problem):
            found.append(item)
        else:
            (decoded,) = item.decode()
            found += [(row, item.places[i]) for i, row in enumerate(decoded.rows)]
    return found, read.reader.position, read.reader.next_record


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_rows_places_and_damage_are_the_same(codec, monkeypatch):
    for seed in range(30):
        rng = random.Random(seed)
        data = bytearray(file_of(rng.choices([0, 1, 1, 3, 70], k=30), codec))
        for _ in range(seed % 3):
            at = rng.randrange(len(header(SCHEMA, codec)), len(data))
            data[at : at + rng.choice([0, 1, 1])] = rng.randbytes(rng.choice([0, 1, 1]))
        span, step = Span(0, rng.choice([None, len(data) // 2])), rng.choice([50, 1 << 20])
        limits = rng.choice([{}, {}, {"block": 100}, {"block": 300, "ratio": 0}])
        together = outcome(data, span=span, stream=Pipe(data, step), **limits)
        with monkeypatch.context() as patch:
            patch.setattr(runs, "avro_blocks", lambda *_: None)
            assert outcome(data, span=span, stream=Pipe(data, step), **limits) == together, seed


@pytest.mark.parametrize("codec", ["deflate", "snappy", "zstandard"])
def test_decompressing_ahead_changes_nothing(codec, monkeypatch):
    early, decompress = [], opener.BlockOpener.decompress_early
    monkeypatch.setattr(
        opener.BlockOpener, "decompress_early", lambda *args: early.append(1) or decompress(*args)
    )
    monkeypatch.setattr(runs, "BATCH_BYTES", 300)
    monkeypatch.setattr(reader, "BATCH_BYTES", 100)
    for seed in range(12):
        rng = random.Random(seed)
        data = bytearray(file_of(rng.choices([0, 1, 3, 20, 70, 200], k=60), codec))
        for _ in range(seed % 3):
            at = rng.randrange(len(header(SCHEMA, codec)), len(data))
            data[at : at + rng.choice([0, 1, 1])] = rng.randbytes(rng.choice([0, 1, 1]))
        options = {"span": Span(0, rng.choice([None, len(data) // 2]))}
        options |= rng.choice([{}, {}, {"block": 300}, {"block": 3000, "ratio": 0}])
        assert outcome(data, jobs=3, **options) == outcome(data, **options), seed
        one, many = (Read(data, jobs=jobs, **options).batches for jobs in (1, 3))
        assert [batch.count for batch in one] == [batch.count for batch in many], seed
    assert early


def test_a_row_cannot_borrow_from_the_next_block():
    data = header(SCHEMA) + block(1, b"\2") + block(1, b"\x80") + block(1, b"\1\2")
    assert Read(data).codes == ["avro-block"] * 2


def test_tiny_blocks_are_checked_many_at_a_time(monkeypatch):
    calls, scan = [], opener.avro_scan_blocks
    monkeypatch.setattr(opener, "avro_scan", None)
    monkeypatch.setattr(opener, "avro_scan_blocks", lambda *args: calls.append(1) or scan(*args))
    (batch,) = Read(file_of([1] * 5000)).batches
    assert (batch.count, len(calls)) == (5000, 13)
