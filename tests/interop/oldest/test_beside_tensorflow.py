"""tfr with its oldest dependencies, in one process with TensorFlow 2.15 and its protobuf."""

from importlib.metadata import version

import tensorflow as tf

import tfr_cli
from tests.platforms import suite
from tests.support import tfr


def test_protobuf_is_the_oldest_declared():
    assert version("protobuf").startswith("4.25.")


def test_each_reads_what_the_other_wrote(here):
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.append(0.5)
    with tf.io.TFRecordWriter("theirs.tfrecord.gz", "GZIP") as writer:
        writer.write(example.SerializeToString())
    rows = list(tfr_cli.read("theirs.tfrecord.gz"))
    assert rows == [{"x": [0.5]}]
    tfr_cli.write(rows, "ours.tfrecord")
    (payload,) = tf.data.TFRecordDataset("ours.tfrecord").as_numpy_iterator()
    assert tf.train.Example.FromString(payload) == example


def test_tfrs_own_copy_of_tensorflows_messages_does_not_clash(here):
    tfr_cli.write([tf.io.serialize_tensor([1, 2]).numpy()], "a.tfrecord", encoder="bytes")
    assert tfr("cat", "a.tfrecord", "-d", "tensor").json["values"] == [1, 2]


def test_the_commands_that_other_systems_run(here):
    assert list(suite.record(here)) == []
