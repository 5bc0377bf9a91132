"""`convert`, `split` and `merge`, where they copy records without looking inside."""

import gzip
import hashlib
import os
import random
import subprocess
import zlib
from collections import Counter
from itertools import zip_longest

import pytest

import tfr_cli
from tests.support import TFR, example, frames, payloads_of, tfr, write_records

RNG = random.Random(0)
PAYLOADS = [RNG.randbytes(RNG.randrange(1, 3000)) for _ in range(1000)]
USERS = [example(id=[number], user=[f"u{number % 97}"]) for number in range(1000)]


def shards_in(folder):
    return [payloads_of(path.read_bytes()) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize(
    ("how", "counts"),
    [
        (["--shards", 7], [143] * 6 + [142]),
        (["--records", 400], [400, 400, 200]),
        (["--size", "300kB"], None),
    ],
)
def test_split_and_merge_give_a_file_back_byte_for_byte(here, how, counts):
    whole = write_records(here / "a.tfrecord", PAYLOADS).read_bytes()
    tfr("split", "a.tfrecord", *how, "-o", "out/t.tfrecord")
    shards = shards_in(here / "out")
    if counts:
        assert list(map(len, shards)) == counts
    else:
        assert all(297_000 < len(frames(shard)) <= 300_000 for shard in shards[:-1])
    assert sorted(os.listdir("out"))[1] == f"t-00001-of-{len(shards):05}.tfrecord"
    assert tfr("merge", "out", "-o", "-").raw == whole


def test_few_records_and_none(here):
    tfr("split", "--shards", 3, "-o", "two/t", stdin=frames(PAYLOADS[:2]))
    assert list(map(len, shards_in(here / "two"))) == [1, 1, 0]
    tfr("split", "--records", 3, "-o", "none/t.gz", stdin=b"")
    assert gzip.decompress((here / "none/t-00000-of-00001.gz").read_bytes()) == b""


def test_beams_explicit_names(here):
    tfr(
        "split",
        "--shards",
        2,
        "-o",
        "p",
        "--template",
        "_SS",
        "--suffix",
        ".gz",
        stdin=frames(USERS),
    )
    assert sorted(os.listdir()) == ["p_00.gz", "p_01.gz"]
    assert len(payloads_of(gzip.decompress((here / "p_00.gz").read_bytes()))) == 500


def test_gzip_is_one_member_and_the_same_for_any_jobs():
    outputs = {
        tfr("convert", "-o", "-", "--compression", "GZIP", "-j", jobs, stdin=frames(PAYLOADS)).raw
        for jobs in (1, 3)
    }
    (output,) = outputs
    assert zlib.decompressobj(31).decompress(output) == frames(PAYLOADS)


def test_options_that_do_not_fit(here):
    for arguments in (
        ["convert", "-o", "a.avro", "--compression", "gzip"],
        ["convert", "-o", "a.avro.gz"],
        ["convert", "-o", "a.tfrecord", "--codec", "snappy"],
        ["convert", "-o", "a.tfrecord.gz", "--level", 99],
        ["convert", "-o", "a.tfrecord.snappy"],
        ["split", "-o", "a"],
        ["split", "-o", "a", "--shards", 2, "--records", 2],
        ["split", "-o", "a", "--shards", 2, "--by", "user"],
        ["split", "-o", "a", "--ratio", "../a=1,b=1"],
        ["split", "-o", "-", "--shards", 2],
    ):
        tfr(*arguments, stdin=frames(USERS), code=2)
    assert os.listdir() == []
    assert "TensorFlow cannot read zstd" in tfr("convert", "-o", "a.zst", stdin=frames(USERS)).err


def test_old_outputs(here):
    write_records(here / "a.tfrecord", USERS)
    tfr("split", "a.tfrecord", "--shards", 3, "-o", "out/t")
    (here / "out/.t-00000-of-00003.crc").touch()
    assert "--force" in tfr("split", "a.tfrecord", "--shards", 2, "-o", "out/t", code=2).err
    assert "input" in tfr("split", "out", "--shards", 2, "-o", "out/t", "-f", code=2).err
    assert "input" in tfr("convert", "a.tfrecord", "-o", "./a.tfrecord", "-f", code=2).err
    before = sorted(os.listdir("out"))
    tfr("split", "--records", 9, "-o", "out/t", "-f", stdin=frames(USERS)[:-1], code=1)
    assert sorted(os.listdir("out")) == before
    tfr("split", "a.tfrecord", "--shards", 2, "-o", "out/t", "-f")
    assert sorted(os.listdir("out")) == ["t-00000-of-00002", "t-00001-of-00002"]


def test_many_shards_with_few_open_files(here):
    write_records(here / "a.tfrecord", PAYLOADS[:400])
    script = f"""ulimit -n 40 && '{TFR}' split a.tfrecord --shards 200 -o out/t.gz &&
        '{TFR}' merge out --interleave -o b.tfrecord && '{TFR}' validate -q out"""
    subprocess.run(["bash", "-c", script], check=True)
    assert payloads_of((here / "b.tfrecord").read_bytes()) == PAYLOADS[:400:2] + PAYLOADS[1:400:2]


@pytest.mark.parametrize("inputs", [3, 20])
def test_interleaving_uneven_inputs(here, inputs):
    lanes = [PAYLOADS[lane * 7 : lane * 7 + (lane * 311) % 700] for lane in range(inputs)]
    for number, lane in enumerate(lanes):
        write_records(here / f"part-{number:02}", lane)
    expected = [payload for turn in zip_longest(*lanes) for payload in turn if payload]
    assert payloads_of(tfr("merge", ".", "--interleave", "-o", "-").raw) == expected


def test_a_shuffle_is_the_same_when_it_spills(here):
    path = write_records(here / "a.tfrecord", [*PAYLOADS, bytes(400_000)])
    roomy = tfr("merge", path, "--shuffle", "-o", "-").raw
    assert tfr("merge", path, "--shuffle", "--memory", "1kB", "-j", 1, "-o", "-").raw == roomy
    assert sorted(payloads_of(roomy)) == sorted(payloads_of(path.read_bytes()))
    assert roomy != path.read_bytes()


def test_a_shuffle_is_uniform(here):
    path = write_records(here / "a.tfrecord", [b"a", b"b", b"c"])
    orders = Counter(
        "".join(tfr_cli.read(path, "utf-8", shuffle=True, seed=seed)) for seed in range(300)
    )
    assert len(orders) == 6
    assert sum((count - 50) ** 2 / 50 for count in orders.values()) < 20.5  # Chi-squared, 0.1%.


def test_a_shuffle_mixes_formats(here):
    write_records(here / "a.tfrecord", USERS[:50])
    (here / "b.jsonl").write_text("".join(f'{{"id":[{n}]}}\n' for n in range(50, 100)))
    rows = tfr("cat", "a.tfrecord", "b.jsonl", "--shuffle").rows
    assert sorted(row["id"][0] for row in rows) == list(range(100))


def test_ratios(here):
    tfr("split", "--ratio", "train=80,test=20", "-o", "r/d.tfrecord", stdin=frames(USERS))
    assert sorted(os.listdir("r")) == ["d-test.tfrecord", "d-train.tfrecord"]
    test, train = shards_in(here / "r")
    assert sorted(train + test) == sorted(USERS)
    assert 160 < len(test) < 240
    tfr("split", "--ratio", "train=.8,test=.2", "--shards", 2, "-o", "s/d", stdin=frames(USERS))
    shards = shards_in(here / "s")
    assert (shards[0] + shards[1], shards[2] + shards[3]) == (test, train)
    assert len(shards[2]) - len(shards[3]) in (0, 1)


@pytest.mark.parametrize("form", ["tfrecord", "avro", "csv", "jsonl", "parquet"])
def test_by_follows_the_documented_hash_in_every_format(here, form):
    tfr("convert", "-o", f"a.{form}", stdin=frames(USERS))
    for feature, value in (("user", lambda n: f"u{n % 97}"), ("id", str)):
        tfr(
            "split", f"a.{form}", "--ratio", "a=3,b=1", "--by", feature, "-o", f"{feature}.tfrecord"
        )
        digests = [hashlib.sha256(f"0:{value(n)}".encode()).digest() for n in range(1000)]
        expected = [n for n, digest in enumerate(digests) if digest[0] >= 192]
        assert [row["id"][0] for row in tfr_cli.read(f"{feature}-b.tfrecord")] == expected


def test_by_refuses_a_record_without_the_feature(here):
    data = frames([*USERS[:5], example(user=None)])
    run = tfr("split", "--ratio", "a=1,b=1", "--by", "user", "-o", "d", stdin=data, code=1)
    assert "record 5" in run.err
    assert os.listdir() == []
