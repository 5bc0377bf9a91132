"""ArrayRecord, against files that its makers' package writes and reads."""

import gzip
import json
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import tfr_cli
from tests.bucket_server import BUCKET, bucket_server
from tests.support import SAMPLES, example, frames, needs_samples, payloads_of, tfr, write_records

package = pytest.importorskip("array_record.python.array_record_module")

PAYLOADS = [example(id=[n], noise=[random.Random(n).randbytes(700)]) for n in range(200)]
BLOCK = 1 << 16


def written(path, payloads=PAYLOADS, options="group_size:1"):
    writer = package.ArrayRecordWriter(str(path), options)
    for payload in payloads:
        writer.write(payload)
    writer.close()
    return path


def read_back(path):
    return package.ArrayRecordReader(str(path)).read_all()


def flipped(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0x10
    (damaged := path.with_name("flipped.array_record")).write_bytes(data)
    return damaged


@pytest.fixture
def file(tmp_path):
    return written(tmp_path / "a.array_record")


@pytest.mark.parametrize(
    "options",
    [
        "group_size:1,uncompressed",
        "group_size:7,brotli",
        "group_size:65536,transpose",
        "group_size:30,snappy,pad_to_block_boundary",
    ],
)
def test_payloads_are_read_as_they_were_written(tmp_path, options):
    file = written(tmp_path / "no-suffix", options=options)
    assert tfr("cat", file, "--to", "tfrecord").raw == frames(PAYLOADS)
    assert tfr_cli.Records(file)[123]["id"] == [123]


@pytest.mark.parametrize("payloads", [[], [b""] * 70_000], ids=["none", "empty"])
def test_records_that_take_no_room(tmp_path, payloads):
    file = written(tmp_path / "a.array_record", payloads, "group_size:65500")
    assert tfr("count", file).out == f"{len(payloads)}\n"


@pytest.mark.parametrize("codec", [[], ["--codec", "none"], ["--codec", "brotli", "--level", "2"]])
def test_what_is_written_has_groups_of_one(tmp_path, codec):
    source, out = write_records(tmp_path / "a.tfrecord", PAYLOADS), tmp_path / "b.arrayrecord"
    tfr("convert", source, "-o", out, *codec)
    assert read_back(out) == PAYLOADS
    assert "group_size:1," in package.ArrayRecordReader(str(out)).writer_options_string()
    assert tfr("convert", source, "--to", "array-record", "-o", "-", *codec).raw == out.read_bytes()


def test_every_command_takes_it(file, tmp_path):
    same = write_records(tmp_path / "a.tfrecord", PAYLOADS)
    for command in (
        ["count"],
        ["schema", "--as", "tf"],
        ["cat", "--where", "id > 190", "--shuffle"],
    ):
        assert tfr(*command, file).out == tfr(*command, same).out
    assert tfr("stats", file, "--json").json["records"] == 200
    tfr("diff", file, same)
    tfr("split", file, "--shards", 3, "-o", tmp_path / "out/part.array_record")
    shards = sorted((tmp_path / "out").iterdir())
    assert [payload for shard in shards for payload in read_back(shard)] == PAYLOADS
    tfr("validate", tmp_path / "out")
    tfr("convert", tmp_path / "out", "-o", tmp_path / "t.parquet")
    tfr("convert", tmp_path / "t.parquet", "-o", tmp_path / "back.array_record")
    assert read_back(tmp_path / "back.array_record") == PAYLOADS


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_pipe(file, packed):
    rows = tfr("cat", "--where", "id < 2", "--fields", "id", stdin=packed(file.read_bytes())).rows
    assert rows == [{"id": [0]}, {"id": [1]}]
    assert tfr("count", stdin=packed(file.read_bytes())).out == "200\n"


def test_a_bucket(file):
    with bucket_server():
        tfr("convert", file, "-o", url := f"s3://{BUCKET}/a.array_record")
        assert payloads_of(tfr("cat", url, "--to", "tfrecord").raw) == PAYLOADS
        assert tfr_cli.Records(url)[-1]["id"] == [199]


def test_a_cut_file_is_an_error_with_its_name(file):
    data = file.read_bytes()
    for size in (0, 5, 64, 1000, len(data) - 1, *range(BLOCK, len(data), BLOCK)):
        file.write_bytes(data[:size])
        run = tfr("count", file, code=1)
        assert (run.out, str(file) in run.err) == ("", True)


def test_a_flipped_file_is_an_error_with_its_name(file):
    size = file.stat().st_size
    for at in (0, 30, 64, 72, 88, 96, *random.Random(0).sample(range(size), 40)):
        assert "flipped.array_record" in tfr("count", flipped(file, at), code=1).err, at


def test_files_joined_end_to_end_are_not_read_as_the_first(file):
    file.write_bytes(file.read_bytes() * 2)
    assert "a second ArrayRecord file" in tfr("count", file, code=1).err


@pytest.mark.parametrize("group", [1, 10])
def test_damage_costs_only_its_group(tmp_path, group):
    file = written(tmp_path / "a.array_record", options=f"group_size:{group},uncompressed")
    file = flipped(file, file.read_bytes().index(PAYLOADS[50]) + 9)
    rows = tfr("cat", file, "--skip-corrupt", "--fields", "id", code=3).rows
    assert [row["id"][0] for row in rows] == [*range(50), *range(50 + group, 200)]
    records = tfr_cli.Records(file)
    with pytest.raises(tfr_cli.DataError, match="record 50"):
        records[50]
    assert records[60]["id"] == [60]


def test_a_record_past_the_limit_is_refused(file):
    assert "'record' limit" in tfr("cat", file, "--max", "record=100", code=1).err


def test_records_serve_threads_pickles_and_forks(file):
    records = tfr_cli.Records(file)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(records.__getitem__, range(200))) == list(tfr_cli.read(file))
    assert pickle.loads(pickle.dumps(records))[7] == records[7]
    if not (child := os.fork()):
        os._exit(records[9]["id"][0])
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.parametrize("main", ["tfrecord", "array_record"])
def test_a_tfds_folder_in_both_formats_is_read_once(tmp_path, main):
    splits = [{"name": "train", "shardLengths": ["200"]}]
    info = {"name": "toy", "fileFormat": main, "splits": splits}
    info["alternativeFileFormats"] = [{"tfrecord": "array_record"}.get(main, "tfrecord")]
    (tmp_path / "dataset_info.json").write_text(json.dumps(info))
    written(tmp_path / "toy-train.array_record-00000-of-00001")
    write_records(tmp_path / "toy-train.tfrecord-00000-of-00001", PAYLOADS)
    for choice, form in (([], main), (["--from", "array-record"], "array_record")):
        rows = tfr("cat", tmp_path, "--with-source", *choice).rows
        assert [f".{form}-" in row["file"] for row in rows] == [True] * 200
        tfr("validate", tmp_path, *choice)


@needs_samples
def test_the_public_sample():
    shards = sorted((SAMPLES / "array-record").iterdir())
    copied = tfr("cat", SAMPLES / "array-record", "--to", "tfrecord").raw
    assert payloads_of(copied) == [payload for shard in shards for payload in read_back(shard)]
