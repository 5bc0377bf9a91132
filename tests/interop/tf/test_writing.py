"""TensorFlow parses what we write."""

import gzip
import json
import random

import numpy as np
import pytest
import tensorflow as tf

from tests.support import example, frame, frames, tfr, write_records

COMPRESSIONS = {"": "", ".gz": "GZIP", ".zlib": "ZLIB"}
each_compression = pytest.mark.parametrize("suffix", COMPRESSIONS)
PAYLOADS = [example(id=[n], text=["é" * (1 + n % 7)], vector=[n / 4, -1.0]) for n in range(300)]


def batches(suffix, *paths):
    return tf.data.TFRecordDataset(list(map(str, paths)), COMPRESSIONS[suffix]).batch(1000)


def records(suffix, *paths):
    return [record for batch in batches(suffix, *paths) for record in batch.numpy()]


def ids(suffix, *paths):
    """The ids of records from PAYLOADS, whose other features must belong to them."""
    spec = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "text": tf.io.FixedLenFeature([], tf.string),
        "vector": tf.io.FixedLenFeature([2], tf.float32),
    }
    parsed = tf.io.parse_example(records(suffix, *paths), spec)
    found = parsed["id"].numpy().tolist()
    assert parsed["text"].numpy().tolist() == ["é".encode() * (1 + n % 7) for n in found]
    assert parsed["vector"].numpy().tolist() == [[n / 4, -1.0] for n in found]
    return found


@pytest.fixture
def source(tmp_path):
    return write_records(tmp_path / "source.tfrecord", PAYLOADS)


@each_compression
def test_convert_from_json(tmp_path, suffix):
    rows = [
        {"i": [2**63 - 1, -(2**63)], "f": [4.3, "NaN", "-Infinity"], "b/c": ["é", ""]},
        {"i": -1, "f": [1, -0.0, 1e-45], "b/c": [{"base64": "/wA="}]},
        {"i": [], "f": None},
    ]
    path, text = tmp_path / f"out.tfrecord{suffix}", "\n".join(map(json.dumps, rows))
    tfr("convert", "-o", path, stdin=text.encode())
    kinds = {"i": tf.int64, "f": tf.float32, "b/c": tf.string}
    spec = {name: tf.io.RaggedFeature(kind) for name, kind in kinds.items()}
    parsed = tf.io.parse_example(records(suffix, path), spec)
    assert parsed["i"].to_list() == [[2**63 - 1, -(2**63)], [-1], []]
    assert parsed["b/c"].to_list() == [["é".encode(), b""], [b"\xff\0"], []]
    assert parsed["f"].row_lengths().numpy().tolist() == [3, 3, 0]
    floats = np.float32([4.3, np.nan, -np.inf, 1, -0.0, 1e-45])
    assert parsed["f"].values.numpy().tobytes() == floats.tobytes()


@pytest.mark.parametrize("through", ["jsonl", "avro", "csv"])
def test_convert_there_and_back(tmp_path, source, through):
    contract, path = tmp_path / "contract.json", tmp_path / "back.tfrecord"
    contract.write_bytes(tfr("schema", source, "--json").raw)
    tfr("convert", source, "-o", tmp_path / f"there.{through}")
    tfr("convert", tmp_path / f"there.{through}", "--output-schema", contract, "-o", path)
    assert ids("", path) == list(range(300))


def test_changed_records(tmp_path, source):
    changes = "--cast id=float --drop text --rename vector=image/vector"
    tfr("convert", source, *changes.split(), "-o", tmp_path / "out.tfrecord")
    spec = {
        "id": tf.io.FixedLenFeature([], tf.float32),
        "text": tf.io.FixedLenFeature([], tf.string, "dropped"),
        "image/vector": tf.io.FixedLenFeature([2], tf.float32),
    }
    parsed = tf.io.parse_example(records("", tmp_path / "out.tfrecord"), spec)
    assert parsed["id"].numpy().tolist() == list(range(300))
    assert set(parsed["text"].numpy()) == {b"dropped"}
    assert parsed["image/vector"].numpy().tolist() == [[n / 4, -1.0] for n in range(300)]


@each_compression
def test_split_and_merge(tmp_path, source, suffix):
    tfr("split", source, "--shards", 3, "-o", tmp_path / f"shards/train.tfrecord{suffix}")
    shards = sorted((tmp_path / "shards").iterdir())
    assert [ids(suffix, shard) for shard in shards] == np.arange(300).reshape(3, 100).tolist()
    merged = tmp_path / f"merged.tfrecord{suffix}"
    tfr("merge", *shards, "-o", merged)
    assert ids(suffix, merged) == list(range(300))
    tfr("merge", *shards, "--interleave", "-o", merged, "--force")
    assert ids(suffix, merged) == np.arange(300).reshape(3, 100).T.ravel().tolist()


@each_compression
def test_empty_shards(tmp_path, source, suffix):
    tfr("split", source, "-n", 2, "--shards", 4, "-o", tmp_path / f"shards/a.tfrecord{suffix}")
    shards = sorted((tmp_path / "shards").iterdir())
    assert len(shards) == 4
    assert ids(suffix, *shards) == [0, 1]


@each_compression
def test_repair(tmp_path, suffix):
    pieces = list(map(frame, PAYLOADS))
    pieces[10], pieces[20], pieces[-1] = pieces[10][:-1] + b"?", pieces[20][3:], pieces[-1][:20]
    (tmp_path / "damaged.tfrecord").write_bytes(b"".join(pieces))
    with pytest.raises(tf.errors.DataLossError):
        records("", tmp_path / "damaged.tfrecord")
    repaired = tmp_path / f"repaired.tfrecord{suffix}"
    tfr("repair", tmp_path / "damaged.tfrecord", "-o", repaired, code=3)
    assert ids(suffix, repaired) == [n for n in range(299) if n not in (10, 20)]


def test_gzip_members_that_tensorflow_drops_become_one(tmp_path):
    parts = frames(PAYLOADS[:100]), b"", frames(PAYLOADS[100:])
    (tmp_path / "joined.gz").write_bytes(b"".join(map(gzip.compress, parts)))
    assert len(ids(".gz", tmp_path / "joined.gz")) == 100
    tfr("convert", tmp_path / "joined.gz", "-o", tmp_path / "one.tfrecord.gz")
    assert ids(".gz", tmp_path / "one.tfrecord.gz") == list(range(300))


@pytest.mark.parametrize(("suffix", "level"), [(".gz", None), (".gz", 1), (".zlib", 9)])
def test_megabytes_compressed_on_several_threads(tmp_path, suffix, level):
    rng = random.Random(0)
    phrases = [rng.randbytes(200) for _ in range(100)]  # These repeat across the threads' chunks.
    blobs = [rng.choice(phrases) + rng.randbytes(rng.randrange(400)) for _ in range(15_000)]
    blobs.insert(5000, rng.randbytes(1_500_000))
    source = write_records(tmp_path / "in.tfrecord", [example(blob=[blob]) for blob in blobs])
    path, options = tmp_path / f"out.tfrecord{suffix}", ["--level", level] if level else []
    tfr("convert", source, "-j", 4, *options, "-o", path)
    assert path.stat().st_size > 4_000_000
    parsed = tf.io.parse_example(
        records(suffix, path), {"blob": tf.io.FixedLenFeature([], "string")}
    )
    assert parsed["blob"].numpy().tolist() == blobs
