"""`repair` and `index`."""

import gzip
import os
import random

import fastavro
import pytest

from tests.support import example, frames, payloads_of, tfr, write_records

PAYLOADS = [example(id=[number], pad=[b"x" * (number % 13)]) for number in range(300)]
DATA = frames(PAYLOADS)


def start_of(number):
    return len(frames(PAYLOADS[:number]))


def test_repair_accounts_for_every_byte(here):
    damaged = DATA[: start_of(5) + 20] + DATA[start_of(5) + 23 : -3]
    (here / "a.tfrecord").write_bytes(damaged)
    (file,) = tfr("repair", "a.tfrecord", "-o", "b.tfrecord", "--json", code=3).json["files"]
    kept = (here / "b.tfrecord").read_bytes()
    assert payloads_of(kept) == PAYLOADS[:5] + PAYLOADS[6:-1]
    assert [(lost["start"], lost["end"], lost["code"]) for lost in file["lost"]] == [
        (start_of(5), start_of(6) - 3, "payload-crc"),
        (start_of(299) - 3, len(damaged), "truncated"),
    ]
    assert (file["kept_bytes"], file["lost_bytes"]) == (len(kept), len(damaged) - len(kept))
    assert (here / "a.tfrecord").read_bytes() == damaged
    assert "lost nothing" in tfr("repair", "b.tfrecord", "-o", "c.tfrecord").out
    tfr("repair", "a.tfrecord", "-o", "a.tfrecord", "-f", code=2)


def test_repair_keeps_all_that_inflates(here):
    rng = random.Random(0)
    payloads = [rng.randbytes(100) for _ in range(1000)]
    (here / "a.gz").write_bytes(gzip.compress(frames(payloads), 0)[:50_000])
    kept = payloads_of(tfr("repair", "a.gz", "-o", "-", code=3).raw)
    assert kept == payloads[: (50_000 - 15) // 116]


def test_repair_of_avro_costs_one_block(here):
    with open("a.avro", "wb") as file:
        fastavro.writer(file, "long", range(20_000), codec="snappy", sync_interval=1000)
    data = bytearray((here / "a.avro").read_bytes())
    data[len(data) // 2] ^= 0xFF
    (here / "a.avro").write_bytes(data)
    tfr("repair", "a.avro", "-o", "b.avro", code=3)
    with open("b.avro", "rb") as file:
        rows = list(fastavro.reader(file))
    assert rows == sorted(set(rows))
    assert 19_400 <= len(rows) < 20_000


def test_index_and_check(here):
    write_records(here / "a.tfrecord", PAYLOADS)
    tfr("index", "a.tfrecord")
    lines = [f"{start_of(n)} {len(payload) + 16}\n" for n, payload in enumerate(PAYLOADS)]
    assert (here / "a.tfrecord.idx").read_text() == "".join(lines)
    tfr("index", "--check", ".")
    tfr("index", "a.tfrecord", code=2)
    for wrong, cause in (
        (lines[:-1], "line 300 is missing"),
        (lines[:7] + lines[8:], "line 8"),
        ([*lines, f"{len(DATA)} 20\n"], "more than the 300"),
        (["what\n"], "line 1"),
    ):
        (here / "other").write_text("".join(wrong))
        assert cause in tfr("index", "--check", "a.tfrecord", "-o", "other", code=1).err
    tfr("index", "--check", "a.tfrecord", "-o", "absent", code=4)


def test_index_refuses_compressed_and_damaged_files(here):
    (here / "a.tfrecord").write_bytes(gzip.compress(DATA))
    assert "compressed" in tfr("index", "a.tfrecord", code=2).err
    (here / "a.tfrecord").write_bytes(DATA[:-1])
    tfr("index", "a.tfrecord", code=1)
    assert os.listdir() == ["a.tfrecord"]


def test_an_index_makes_skip_a_seek(here):
    path = write_records(here / "a.tfrecord", PAYLOADS)
    tfr("index", path)
    # A damaged payload among the skipped records shows that they are not read.
    path.write_bytes(DATA[:14] + b"?" + DATA[15:])
    os.utime(path, (0, 0))
    (row,) = tfr("cat", path, "--skip", 250, "-n", 1, "--with-source").rows
    assert (row["index"], row["offset"], row["record"]["id"]) == (250, start_of(250), [250])
    assert tfr("cat", path, path, "--skip", 599).rows[0]["id"] == [299]


@pytest.mark.parametrize("payloads", [PAYLOADS[::-1], PAYLOADS[1:], PAYLOADS[1:] + PAYLOADS[:1]])
def test_a_stale_index_is_not_trusted_even_if_it_looks_newer(here, payloads):
    path = write_records(here / "a.tfrecord", PAYLOADS)
    tfr("index", path)
    write_records(path, payloads)
    os.utime(path, (0, 0))
    run = tfr("convert", path, "--skip", 130, "-o", "-")
    assert payloads_of(run.raw) == payloads[130:]
    assert "out of date" in run.err
