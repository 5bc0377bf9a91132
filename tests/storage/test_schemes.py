"""Every command gives the same on each kind of server as on a disk."""

import fsspec
import pytest

from tests.bucket_server import BUCKET
from tests.storage.streaming import drain, find, prose
from tests.support import example, frames, tfr
from tfr_cli.storage.streams import open_stream

COMMANDS = """
convert @/in -o @/out/a.avro
convert @/out/a.avro -o @/out/a.parquet
split @/in -o @/out/s.tfrecord.gz --shards 3
split @/in -o @/out/s.tfrecord.gz --shards 2 --force
merge @/out/s@2.tfrecord.gz -o @/out/m.tfrecord
repair @/cut.tfrecord -o @/out/r.tfrecord
index @/out/m.tfrecord
cat @/out/m.tfrecord --skip 38 --fields n
cat @/out/a.parquet -n 2 --fields n
count @/out/*.tfrecord*
validate @/in
validate @/cut.tfrecord
schema @/in --json
stats @/in --json
diff @/in @/out/m.tfrecord
"""


def shard(start):
    return frames(example(n=[n], text=[prose(20_000, n)]) for n in range(start, start + 20))


FILES = {"in/part-0": shard(0), "in/part-1 #?": shard(20), "cut.tfrecord": shard(0)[:-5]}


def results(top):
    for command in COMMANDS.strip().splitlines():
        run = tfr(*(word.replace("@/", f"{top}/") for word in command.split()), code=None)
        yield command, run.code, " ".join(run.out.replace(str(top), "").split())


def filled(folder):
    (folder / "in").mkdir()
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    return folder


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def on_disk(tmp_path_factory):
    folder = filled(tmp_path_factory.mktemp("disk"))
    said = list(results(folder))
    assert [command for command, code, _ in said if code in (2, 4)] == []
    return said, contents(folder)


@pytest.fixture
def hdfs(tmp_path, monkeypatch):
    """fsspec's own class, with pyarrow's local file system in place of a cluster."""
    arrow = pytest.importorskip("pyarrow.fs")

    def connect(host, port, **_):
        assert (host, port) == ("127.0.0.1", 8020)
        return arrow.LocalFileSystem()

    monkeypatch.setattr(arrow, "HadoopFileSystem", connect)
    yield f"hdfs://127.0.0.1:8020{filled(tmp_path)}"
    fsspec.get_filesystem_class("hdfs").clear_instance_cache()


@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_buckets(on_disk, server, scheme):
    for name, data in FILES.items():
        server.put(name, data)
    assert list(results(f"{scheme}://{BUCKET}")) == on_disk[0]
    assert {key: stored.data for key, stored in server.objects.items()} == on_disk[1]


def test_any_other_scheme(on_disk, tmp_path):
    store, top = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    for name, data in FILES.items():
        store.pipe_file(f"{top}/{name}", data)
    assert list(results(top)) == on_disk[0]
    assert {key.split("/", 2)[2]: store.cat_file(key) for key in store.find(top)} == on_disk[1]


def test_hdfs(on_disk, hdfs, tmp_path):
    assert list(results(hdfs)) == on_disk[0]
    assert contents(tmp_path) == on_disk[1]


def test_hdfs_reads_ranges_of_one_version(hdfs, tmp_path):
    input = find(f"{hdfs}/in")[0][0]
    assert drain(open_stream(input, 7)) == (FILES["in/part-0"][7:], None)
    (tmp_path / "in/part-0").write_bytes(shard(99) * 2)
    assert "changed" in drain(open_stream(input))[1].message
