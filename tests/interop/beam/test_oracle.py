"""Beam's own sources read what we write, and we read what its sinks write."""

import base64
import inspect
import pickle
import re
import tempfile

import apache_beam as beam
import numpy as np
import pytest
from apache_beam import coders
from apache_beam.io import avroio, tfrecordio
from google.protobuf import descriptor_pb2

from tests.support import ROOT, payloads_of, tfr, write_records

PAYLOADS = [b"", b"abc", bytes(range(256)) * 5000, *(b"%d" % n for n in range(500))]
SUFFIXES = ["", ".gz", ".deflate", ".bz2", ".zst", ".xz", ".lzma"]
CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SCHEMA = {
    "type": "record",
    "name": "Row",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "name", "type": ["null", "string"]},
        {"name": "scores", "type": {"type": "array", "items": "double"}},
    ],
}
ROWS = [
    {"id": n << 40, "name": f"café {n}" if n % 3 else None, "scores": [n / 7] * (n % 4)}
    for n in range(2500)
]


def pipeline():
    return beam.Pipeline("FnApiRunner")  # The default runner downloads a program.


def write(elements, sink):
    with pipeline() as p:
        _ = p | beam.Create(elements, reshuffle=False) | sink


def assert_reads(source, expected):
    def append_to(element, path):
        with open(path, "a") as file:
            print(pickle.dumps(element).hex(), file=file)

    with tempfile.NamedTemporaryFile() as found:
        with pipeline() as p:
            _ = p | source | beam.Map(append_to, found.name)
        elements = [pickle.loads(bytes.fromhex(line.decode())) for line in found]
    assert sorted(elements, key=repr) == sorted(expected, key=repr)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_tfrecord_both_ways(tmp_path, suffix):
    sink = tfrecordio.WriteToTFRecord(str(tmp_path / "beam/a"), file_name_suffix=suffix)
    write(PAYLOADS, sink)
    assert payloads_of(tfr("merge", tmp_path / "beam", "-o", "-").raw) == PAYLOADS
    tfr("split", tmp_path / "beam", "--shards=2", "-o", tmp_path / f"ours/a.tfrecord{suffix}")
    assert_reads(tfrecordio.ReadFromTFRecord(str(tmp_path / "ours/a-*")), PAYLOADS)


def test_empty_tfrecord_shards(tmp_path):
    for suffix in SUFFIXES:
        write([], tfrecordio.WriteToTFRecord(str(tmp_path / "a"), file_name_suffix=suffix))
    files = tfr("count", "--json", tmp_path, "--allow=stale-shard").json["files"]
    assert [file["records"] for file in files] == [0] * len(SUFFIXES)


@pytest.mark.parametrize(
    ("coder", "decoder", "elements", "printed"),
    [
        (coders.BytesCoder(), "bytes", [b"\xff"], [{"base64": base64.b64encode(b"\xff").decode()}]),
        (coders.StrUtf8Coder(), "utf-8", ["café", ""], ["café", ""]),
        (
            coders.PickleCoder(),
            "pickle",
            [{"m": np.arange(6.0).reshape(2, 3)}, np.matrix([[1, 2], [3, 4]])],
            [{"m": [[0, 1, 2], [3, 4, 5]]}, [[1, 2], [3, 4]]],
        ),
    ],
)
def test_coders(tmp_path, coder, decoder, elements, printed):
    write(elements, tfrecordio.WriteToTFRecord(str(tmp_path / "a"), coder))
    assert tfr("cat", "-d", decoder, tmp_path).rows == printed


def test_proto_coder_both_ways(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    descriptor_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    (tmp_path / "set.pb").write_bytes(files.SerializeToString())
    kind = descriptor_pb2.EnumValueDescriptorProto
    messages, coder = [kind(name="café", number=7)], coders.ProtoCoder(kind)
    named = ["--descriptor", tmp_path / "set.pb", "--message", kind.DESCRIPTOR.full_name]
    write(messages, tfrecordio.WriteToTFRecord(str(tmp_path / "beam/a"), coder))
    printed = tfr("cat", tmp_path / "beam", *named)
    assert printed.rows == [{"name": "café", "number": 7}]
    ours = tmp_path / "ours.tfrecord"
    tfr("convert", "--from=jsonl", "--encoder=proto", *named, "-o", ours, stdin=printed.raw)
    assert_reads(tfrecordio.ReadFromTFRecord(str(ours), coder), messages)


@pytest.mark.parametrize(
    ("encoder", "coder", "line", "element"),
    [
        ("utf-8", coders.StrUtf8Coder(), '"café"', "café"),
        ("pickle", coders.PickleCoder(), '{"a":[1,2]}', {"a": [1, 2]}),
    ],
)
def test_encoders(tmp_path, encoder, coder, line, element):
    ours = tmp_path / "ours.tfrecord"
    tfr("convert", "--from=jsonl", "--encoder", encoder, "-o", ours, stdin=line.encode())
    assert_reads(tfrecordio.ReadFromTFRecord(str(ours), coder), [element])


@pytest.mark.parametrize("codec", CODECS)
def test_avro_both_ways(tmp_path, codec):
    write(ROWS, avroio.WriteToAvro(str(tmp_path / "beam/a"), SCHEMA, codec))
    write([], avroio.WriteToAvro(str(tmp_path / "beam/empty"), SCHEMA, codec))
    assert tfr("cat", tmp_path / "beam").rows == ROWS
    tfr("convert", tmp_path / "beam", "--codec", codec, "-o", tmp_path / "ours/a.avro")
    tfr("convert", tmp_path / "beam/empty-*", "-o", tmp_path / "ours/empty.avro")
    assert_reads(avroio.ReadFromAvro(str(tmp_path / "ours/*")), ROWS)


@pytest.mark.parametrize("template", [None, "", "-SS", "_S_of_N", "-S-SSS", "-SSS-SS", "-W-SSSSS"])
def test_shard_names(tmp_path, template):
    prefix = str(tmp_path / "beam/a")
    write(PAYLOADS[:2], tfrecordio.WriteToTFRecord(prefix, coders.BytesCoder(), ".x", 11, template))
    source = write_records(tmp_path / "in.tfrecord", PAYLOADS[:2])
    given = [] if template is None else [f"--template={template}"]
    tfr(
        "split",
        source,
        "--shards=11",
        *given,
        "--suffix=.x",
        "--to=tfrecord",
        "-o",
        tmp_path / "ours/a",
    )
    ours, beams = ({p.name for p in (tmp_path / side).iterdir()} for side in ("ours", "beam"))
    assert ours == beams


@pytest.mark.parametrize(
    "transform",
    [
        tfrecordio.ReadFromTFRecord,
        tfrecordio.ReadAllFromTFRecord,
        tfrecordio.WriteToTFRecord,
        avroio.ReadFromAvro,
        avroio.ReadAllFromAvro,
        avroio.WriteToAvro,
    ],
)
def test_the_docs_name_every_parameter(transform):
    page = (ROOT / "docs/beam-and-spark.md").read_text()
    section = page.split("## From Beam's transforms\n")[1].split("\n## ")[0]
    first_column = "".join(re.findall(r"^\|([^|]+)", section, re.MULTILINE))
    listed = set(re.findall(r"`(\w+)`", first_column))
    assert set(inspect.signature(transform).parameters) <= listed
