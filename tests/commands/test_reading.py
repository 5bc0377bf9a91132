"""`cat` and `count`, run as a user runs them."""

import base64
import gzip
import hashlib
import os
import pickle
import random
import subprocess

import numpy as np
import pytest

from tests.support import (
    SAMPLES,
    TFR,
    example,
    expected_samples,
    field,
    frame,
    frames,
    needs_samples,
    sequence_example,
    tfr,
    write_records,
)

IDS = [example(id=[number]) for number in range(100)]


def ids(run):
    return [row["id"][0] for row in run.rows]


@pytest.mark.parametrize("sample", expected_samples("tfrecord"), ids=lambda entry: entry["file"])
def test_public_samples(sample):
    path = SAMPLES / sample["file"]
    assert tfr("count", path).out == f"{sample['records']}\n"
    assert (
        hashlib.sha256(tfr("cat", "--to", "raw", path).raw).hexdigest() == sample["payloads_sha256"]
    )
    assert len(tfr("cat", "--strict", path).rows) == sample["records"]


@needs_samples
def test_avro_rows_are_printed_before_the_stray_byte_is_reported():
    run = tfr("cat", SAMPLES / "avro/apache-avro/person-10.no-codec.avro", code=1)
    assert len(run.rows) == 10
    assert "stray byte" in run.err


def test_count_forms(here):
    write_records(here / "d/a.tfrecord", IDS[:3])
    (here / "d/b.tfrecord").write_bytes(gzip.compress(frames(IDS[:2])))
    (here / "d/_SUCCESS").touch()
    assert tfr("count", "d").out == "5\n"
    assert tfr("count", "--per-file", "d").out == "3\td/a.tfrecord\n2\td/b.tfrecord\n"
    assert tfr("count", "--json", "d/a*").json == {
        "records": 3,
        "files": [{"path": "d/a.tfrecord", "records": 3}],
    }
    assert "twice" in tfr("count", "-", "-", stdin=frames(IDS), code=2).err
    assert tfr("count", stdin=gzip.compress(frames(IDS))).out == "100\n"
    assert tfr("count", "--files-from", "-", stdin=b"d/a.tfrecord\r\n\nd/b.tfrecord\n").out == "5\n"


def test_damage_names_file_place_cause_and_next_step(here):
    (here / "a.tfrecord").write_bytes(frames(IDS[:2]) + frame(IDS[2])[:-1] + b"?" + frame(IDS[3]))
    run = tfr("cat", "a.tfrecord", code=1)
    assert ids(run) == [0, 1]
    for part in ("a.tfrecord", "record 2", "offset 62", "checksum", "at 74", "tfr repair"):
        assert part in run.err
    assert tfr("count", "a.tfrecord", code=1).out == ""
    assert tfr("count", "--no-verify", "a.tfrecord").out == "4\n"
    assert ids(tfr("cat", "--skip-corrupt", "a.tfrecord", code=3)) == [0, 1, 3]


def test_what_is_not_there(here):
    write_records(here / "train.tfrecord", IDS)
    assert "train.tfrecord" in tfr("count", "trian.tfrecord", code=4).err
    assert tfr("count", "--allow-missing", "none*").out == "0\n"
    (here / "job").mkdir()
    (here / "job/_SUCCESS").touch()
    assert "no data file" in tfr("count", "job", code=4).err


def test_a_gap_in_shards_is_refused(here):
    for number in (0, 2):
        write_records(here / f"d/a-0000{number}-of-00003", IDS)
    assert "1 of 3 shards is missing: 1" in tfr("count", "d", code=1).err
    assert tfr("count", "d/a-00000-of-00003").err == ""
    assert tfr("count", "-q", "d", "--allow", "missing-shard").err == ""
    tfr("count", "--strict", "d", "--allow", "missing-shard", code=1)
    tfr("count", "d/a@3", code=1)


def test_a_late_sequence_example_is_printed_whole():
    data = frames([*IDS * 500, sequence_example({"id": [1]}, {"rgb": [[0.5], None]})])
    expected = {"context": {"id": [1]}, "feature_lists": {"rgb": [[0.5], None]}}
    assert tfr("cat", "--skip", 49_999, stdin=data).rows == [{"id": [99]}, expected]
    assert "sequence-example" in tfr("cat", "-d", "example", stdin=data, code=1).err


def test_auto_hides_nothing():
    odd = [IDS[1], IDS[2] + field(7, b"secret"), b"some text", b"\xff\xfe"]
    run = tfr("cat", stdin=frames(odd))
    assert [run.rows[0], run.rows[1]["7"], *run.rows[2:]] == [
        {"id": [1]},
        "secret",
        "some text",
        {"base64": "//4="},
    ]
    assert "record 1" in run.err
    assert "--decoder proto" in tfr("cat", "-d", "example", stdin=frames(odd[:2]), code=1).err
    assert tfr("cat", stdin=frames([b"", b"text", b""])).rows == ["", "text", ""]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_proto_json_is_recognised_with_any_line_ending(ending):
    text = tfr("cat", "--to", "proto-json", stdin=frames(IDS[:2])).raw
    assert ids(tfr("cat", stdin=text.replace(b"\n", ending))) == [0, 1]


@pytest.mark.parametrize(
    "payload",
    [
        example(image=[b"\xff" * 50_000]),
        sequence_example({}, {"image": [[b"\xff" * 50_000]]}),
        sequence_example({"image": [b"\xff" * 50_000]}, {"x": [[1]]}),
    ],
    ids=["example", "lists", "context"],
)
def test_proto_json_is_recognised_however_long_its_first_line(payload):
    text = tfr("cat", "--to", "proto-json", stdin=frame(payload)).raw
    assert tfr("cat", stdin=text).rows == tfr("cat", stdin=frame(payload)).rows


def test_pickles_are_suggested_and_cannot_call(here):
    matrix = frames([pickle.dumps(np.array([[1.5, 2], [3, 4]]), 5)])
    assert "-d pickle" in tfr("cat", stdin=matrix).err
    assert tfr("cat", "-d", "pickle", stdin=matrix).rows == [[[1.5, 2], [3, 4]]]
    run = tfr("cat", "-d", "pickle", stdin=frame(b"cos\nmkdir\n(Vmade\ntR."), code=1)
    assert "--unsafe-pickle" in run.err
    assert not (here / "made").exists()


def test_selection_in_its_order_of_effect(here):
    write_records(here / "a.tfrecord", IDS[:40])
    write_records(here / "b.tfrecord", IDS[40:])
    assert ids(tfr("cat", ".", "--skip", 38, "-n", 4)) == [38, 39, 40, 41]
    assert tfr("cat", ".", "-n", 0).out == ""
    sampled = ids(tfr("cat", ".", "--sample", 0.3))
    assert 15 < len(sampled) < 45
    assert sampled == ids(tfr("cat", "--sample", "30%", "-j", 1, stdin=frames(IDS)))
    assert sampled != ids(tfr("cat", ".", "--sample", 0.3, "--seed", 1))
    mixed = ids(tfr("cat", ".", "--sample", 0.3, "--shuffle"))
    assert sorted(mixed) == sampled != mixed
    assert ids(tfr("cat", ".", "--sample", 0.3, "--shuffle", "-n", 3)) == mixed[:3]


def test_sources_survive_a_shuffle(here):
    write_records(here / "a.tfrecord", IDS)
    for row in tfr("cat", "a.tfrecord", "--with-source", "--skip", 5, "--shuffle").rows:
        number = row["record"]["id"][0]
        assert list(row.items())[:3] == [
            ("file", "a.tfrecord"),
            ("index", number),
            ("offset", 31 * number),
        ]


def test_a_large_record_is_printed_in_pieces():
    blob, text = b"\xff" + random.Random(0).randbytes(5_000_000), "é\n" * 2_000_000
    (row,) = tfr("cat", stdin=frame(example(blob=[blob], text=[text], n=[1, 2]))).rows
    assert row["text"] == [text]
    assert base64.b64decode(row["blob"][0]["base64"]) == blob
    assert "--max record" in tfr("cat", "--max", "record=1MB", stdin=frame(blob * 4), code=1).err


def test_raw_never_glues_values(here):
    png = b"\x89PNG\r\n\x1a\n"
    write_records(
        here / "a.tfrecord", [example(img=[png]), example(img=[b"x", png]), example(n=[1])]
    )
    assert tfr("cat", "a.tfrecord", "--raw", "img", "-n", 1).raw == png
    assert tfr("cat", "a.tfrecord", "--raw", "img", code=2).raw == b""
    assert "'img'" in tfr("cat", "a.tfrecord", "--raw", "imgs", code=2).err
    tfr("cat", "a.tfrecord", "--raw", "img", "-o", "out")
    assert sorted(os.listdir("out")) == ["000000.png", "000001-000.txt", "000001-001.png"]
    tfr("cat", "a.tfrecord", "--raw", "img", "-o", "out", code=2)


def test_a_closed_pipe_ends_cat_quietly(here):
    write_records(here / "big.tfrecord", IDS * 1000)
    command = f"set -o pipefail; '{TFR}' cat big.tfrecord | head -1"
    done = subprocess.run(["bash", "-c", command], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b'{"id":[0]}\n', b"")


@pytest.mark.parametrize(
    "record",
    [frame(IDS[0]), b'{"id":[0]}\n', gzip.compress(frame(IDS[0]))],
    ids=["plain", "jsonl", "gzip"],
)
def test_a_slow_pipes_records_are_printed_as_they_arrive(record):
    with subprocess.Popen([TFR, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(3):
            process.stdin.write(record)
            process.stdin.flush()
            assert process.stdout.readline() == b'{"id":[0]}\n'


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["vaildate"], "'validate'"),
        (["cat", "-d", "exmple"], "'example'"),
        (["cat", "--to", "jsnol"], "jsonl"),
        (["cat", "--max", "recrod=1"], "record"),
        (["cat", "--shufle"], "--shuffle"),
        (["cat", "--sample", "2"], "from 0 to 1"),
        (["cat", "--fields", "idd"], "'id'"),
    ],
)
def test_mistakes_get_a_suggestion(arguments, suggestion):
    assert suggestion in tfr(*arguments, stdin=frames(IDS), code=2).err
