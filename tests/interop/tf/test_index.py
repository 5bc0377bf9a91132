"""The `tfrecord` package reads through our index.

It runs in a process of its own, since its protos clash with TensorFlow's.
"""

import json
import subprocess
import sys

import pytest

from tests.support import example, tfr, write_records

COUNT = 100
READ = """
import json, sys
from tfrecord.reader import tfrecord_loader

def ids(shard):
    return [int(row["id"][0]) for row in tfrecord_loader(*sys.argv[1:], shard=shard)]

print(json.dumps({"shards": [ids((n, 4)) for n in range(4)], "rotated": ids(None)}))
"""
INDEX = """
import sys
from tfrecord.tools.tfrecord2idx import create_index

create_index(*sys.argv[1:])
"""


def python(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], timeout=120)


@pytest.fixture
def data(tmp_path):
    uneven = [example(id=[n], blob=[b"x" * (n * 7919 % 40_000)]) for n in range(COUNT)]
    return write_records(tmp_path / "data.tfrecord", uneven)


def test_the_package_seeks_by_our_index(data):
    tfr("index", data)
    read = json.loads(python(READ, data, f"{data}.idx"))
    assert read["shards"] == [list(range(start, start + 25)) for start in range(0, COUNT, 25)]
    first = read["rotated"][0]  # With no shard, it starts from an entry picked at random.
    assert read["rotated"] == [(first + n) % COUNT for n in range(COUNT)]


def test_its_index_is_ours_and_passes_our_check(data, tmp_path):
    theirs = tmp_path / "data.tfrecord.idx"
    python(INDEX, data, theirs)
    tfr("index", data, "--check")
    tfr("index", data, "-o", tmp_path / "ours.idx")
    assert (tmp_path / "ours.idx").read_bytes() == theirs.read_bytes()
