"""The Python API lives in one process with TensorFlow, whichever is imported first."""

import subprocess
import sys

import pytest

# The package loads its parts on first use, so only a real use shows a clash.
OURS = """
import tfr_cli

rows = [{"id": [n], "name": [b"\\xff"], "score": [n / 2]} for n in range(3)]
tfr_cli.write(rows, "ours.tfrecord.gz")
assert list(tfr_cli.read("ours.tfrecord.gz")) == rows
tfr_cli.write(rows, "ours.json", to="proto-json")
assert list(tfr_cli.read("ours.json", from_="proto-json")) == rows
tfr_cli.write([b"\\x08\\x01\\x12\\0\\x22\\x04\\0\\0\\xc0\\x3f"], "tensor.tfrecord")
assert [row["dtype"] for row in tfr_cli.read("tensor.tfrecord", "tensor")] == ["float32"]
"""
THEIRS = """
import tensorflow as tf

message = tf.train.Example()
message.features.feature["id"].int64_list.value.append(7)
with tf.io.TFRecordWriter("theirs.tfrecord") as writer:
    writer.write(message.SerializeToString())
"""
BOTH = """
assert list(tfr_cli.read("theirs.tfrecord")) == [{"id": [7]}]
assert tfr_cli.count("theirs.tfrecord") == 1
assert tfr_cli.validate("theirs.tfrecord", decoder="example").ok

[batch] = tf.data.TFRecordDataset("ours.tfrecord.gz", "GZIP").batch(10)
parsed = tf.io.parse_example(batch, {"score": tf.io.FixedLenFeature([], tf.float32)})
print(parsed["score"].numpy().tolist())
"""
ALONE = """
import sys

assert "tensorflow" not in sys.modules
"""


@pytest.mark.parametrize("pure", [False, True], ids=["native", "pure"])
@pytest.mark.parametrize("start", [OURS + ALONE + THEIRS, THEIRS + OURS], ids=["first", "second"])
def test_beside_tensorflow(tmp_path, monkeypatch, start, pure):
    monkeypatch.delenv("TFR_PURE", raising=False)
    if pure:
        monkeypatch.setenv("TFR_PURE", "1")
    command = [sys.executable, "-c", start + BOTH]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "[0.0, 0.5, 1.0]\n"), done.stderr
