"""`Records` and `scan` on a server, here and in a forked process."""

import multiprocessing
import pickle

import pyarrow as pa
import pytest

import tfr_cli
from tests.bucket_server import BUCKET
from tests.support import example, frames


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_they_survive_pickling_and_forking(server, scheme):
    for name, numbers in {"a": range(3), "b": range(3, 8)}.items():
        server.put(f"d/{name}.tfrecord", frames(example(n=[n]) for n in numbers))
    folder = f"{scheme}://{BUCKET}/d"
    records, parts = tfr_cli.Records(folder), [tfr_cli.scan(folder, shard=(i, 3)) for i in range(3)]

    def check(records, parts):
        assert records[[7, 0]] == [{"n": [7]}, {"n": [0]}]
        assert [n for part in parts for n in pa.table(part)["n"].to_pylist()] == list(range(8))

    check(records, parts)
    check(*pickle.loads(pickle.dumps((records, parts))))
    fork = multiprocessing.get_context("fork").Process(target=check, args=(records, parts))
    fork.start()
    fork.join(60)
    fork.kill()
    assert fork.exitcode == 0
