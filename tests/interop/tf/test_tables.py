"""TensorFlow parses what tables become, and its own records survive a trip through them."""

import fastavro
import polars as pl
import pytest
import tensorflow as tf

from tests.support import tfr

RECIPE = (
    "--fill-null 0 --pack labels=a,b --pack features=c,d --cast labels=float "
    "--cast features=float --fields labels,features --shuffle --shards 3"
)


def records(*paths):
    return [record.numpy() for record in tf.data.TFRecordDataset([str(path) for path in paths])]


def test_the_spark_recipe_gives_fixed_length_floats(tmp_path):
    count = 1000
    columns = {
        "a": range(count),
        "b": [None if n % 3 else 1 for n in range(count)],
        "c": [n / 4 if n % 5 else float("nan") for n in range(count)],
        "d": [None if n % 2 else 0.5 for n in range(count)],
        "note": [None] * (count - 1) + ["x"],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "table.parquet")
    tfr("split", "table.parquet", *RECIPE.split(), "-o", "out/train.tfrecord", cwd=tmp_path)
    shards = sorted((tmp_path / "out").iterdir())
    spec = dict.fromkeys(("labels", "features"), tf.io.FixedLenFeature([2], tf.float32))
    parsed = tf.io.parse_example(records(*shards), spec)
    rows = tf.concat([parsed["labels"], parsed["features"]], 1).numpy().tolist()
    expected = [[n, n % 3 == 0, n / 4 if n % 5 else 0, 0 if n % 2 else 0.5] for n in range(count)]
    assert len(shards) == 3
    assert rows != expected
    assert sorted(rows) == expected


def test_lists_of_lists_parse_as_a_sequence_example(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id":-7,"tags":[],"rgb":[[1,0.5],[0,2]]}\n')
    tfr("convert", "in.jsonl", "-o", "out.tfrecord", cwd=tmp_path)
    context, lists = tf.io.parse_single_sequence_example(
        records(tmp_path / "out.tfrecord")[0],
        {"id": tf.io.FixedLenFeature([], tf.int64), "tags": tf.io.VarLenFeature(tf.string)},
        {"rgb": tf.io.FixedLenSequenceFeature([2], tf.float32)},
    )
    assert (context["id"].numpy(), len(context["tags"].values)) == (-7, 0)
    assert lists["rgb"].numpy().tolist() == [[1, 0.5], [0, 2]]


@pytest.mark.parametrize("suffix", ["avro", "parquet", "jsonl"])
@pytest.mark.parametrize("kind", [tf.train.Example, tf.train.SequenceExample])
def test_tensorflows_records_come_back_equal(tmp_path, suffix, kind):
    messages = [kind(), kind()]
    for n, message in enumerate(messages):
        features = (message.features if kind is tf.train.Example else message.context).feature
        features["image/encoded"].bytes_list.value.extend([b"\xff\xd8", b"text"][n:])
        features["score"].float_list.value.extend([4.3, 1e-40, float("inf")] * n)
        features[f"only {n}"].int64_list.value.append(-(2**63))
        if kind is tf.train.SequenceExample:
            message.feature_lists.feature_list["rgb"].feature.add().float_list.value.append(0.1)
    with tf.io.TFRecordWriter(str(tmp_path / "in.tfrecord")) as writer:
        for message in messages:
            writer.write(message.SerializeToString())
    tfr("convert", "in.tfrecord", "-o", f"mid.{suffix}", cwd=tmp_path)
    tfr("convert", f"mid.{suffix}", "-o", "back.tfrecord", cwd=tmp_path)
    assert [kind.FromString(r) for r in records(tmp_path / "back.tfrecord")] == messages
    if suffix == "avro":
        with open(tmp_path / "mid.avro", "rb") as file:
            assert len(list(fastavro.reader(file))) == 2
