"""Java's Avro, from the jar in pyspark, reads what we write, and we read what it writes."""

import json
import random

import pytest
from pyspark.java_gateway import launch_gateway

from tests.support import example, sequence_example, tfr, write_records

each_codec = pytest.mark.parametrize(
    "codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
)
NODE = {"type": "record", "name": "Node", "fields": [{"name": "next", "type": ["null", "Node"]}]}
# Each field's type, a value in Avro's JSON encoding, and how we print that value.
FIELDS = {
    "flag": ("boolean", True, True),
    "small": ("int", -(2**31), -(2**31)),
    "large": ("long", 2**63 - 1, 2**63 - 1),
    "single": ("float", 4.3, 4.3),
    "double": ("double", 1e-300, 1e-300),
    "text": ("string", "café 😀", "café 😀"),
    "blob": ("bytes", "\xff\0", {"base64": "/wA="}),
    "pair": ({"type": "fixed", "name": "Pair", "size": 2}, "ab", "ab"),
    "suit": ({"type": "enum", "name": "Suit", "symbols": ["A", "B"]}, "B", "B"),
    "list": ({"type": "array", "items": "long"}, [1, -1], [1, -1]),
    "map": ({"type": "map", "values": "string"}, {"k": "v"}, {"k": "v"}),
    "union": (["null", "int", "long"], {"long": 1}, 1),
    "chain": (NODE, {"next": {"Node": {"next": None}}}, {"next": {"next": None}}),
    "day": ({"type": "int", "logicalType": "date"}, 19_782, "2024-02-29"),
    "at": (
        {"type": "long", "logicalType": "timestamp-micros"},
        -1,
        "1969-12-31T23:59:59.999999+00:00",
    ),
    "price": (
        {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
        "\xfb\x1e",
        "-12.50",
    ),
}
STORED = {name: stored for name, (_, stored, _) in FIELDS.items()}
PRINTED = {name: printed for name, (_, _, printed) in FIELDS.items()}
SCHEMA = {
    "type": "record",
    "name": "Row",
    "fields": [{"name": name, "type": kind} for name, (kind, _, _) in FIELDS.items()],
}


class JavaAvro:
    def __init__(self, jvm):
        self.io, self.avro = jvm.java.io, jvm.org.apache.avro

    def schema(self, text):
        """The strict parser: the file reader's own lets illegal names through."""
        return self.avro.Schema.Parser().parse(text)

    def open(self, path):
        datum_reader = self.avro.generic.GenericDatumReader()
        return self.avro.file.DataFileReader(self.io.File(str(path)), datum_reader)

    def read(self, path):
        return [json.loads(line) for line in self.as_json(path).splitlines()]

    def as_json(self, path):
        """The rows in Avro's JSON encoding, which names each union's branch."""
        reader, text = self.open(path), self.io.ByteArrayOutputStream()
        schema = self.schema(reader.getMetaString("avro.schema"))
        encoder = self.avro.io.EncoderFactory.get().jsonEncoder(schema, text)
        writer = self.avro.generic.GenericDatumWriter(schema)
        while reader.hasNext():
            writer.write(reader.next(), encoder)
        encoder.flush()
        reader.close()
        # Since 1.12, Java spells a float as the double that it widens to.
        return bytes(text.toByteArray()).replace(b"4.300000190734863", b"4.3")

    def write(self, path, schema, rows, codec="null"):
        """Each row is a value of the JSON encoding, or else a line of it."""
        lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        schema = self.schema(json.dumps(schema))
        writer = self.avro.file.DataFileWriter(self.avro.generic.GenericDatumWriter())
        writer.setCodec(self.avro.file.CodecFactory.fromString(codec))
        writer.setSyncInterval(500).setMeta("owner", "java").create(schema, self.io.File(str(path)))
        decoder = self.avro.io.DecoderFactory.get().jsonDecoder(schema, "\n".join(lines))
        reader = self.avro.generic.GenericDatumReader(schema)
        for _ in rows:
            writer.append(reader.read(None, decoder))
        writer.close()
        return path

    def metadata(self, path, key):
        reader = self.open(path)
        value = reader.getMetaString(key)
        reader.close()
        return value


@pytest.fixture(scope="module")
def java():
    """A JVM on loopback with Spark's jars, and no Spark session."""
    gateway = launch_gateway()
    yield JavaAvro(gateway.jvm)
    gateway.shutdown()
    gateway.proc.communicate()


def numbered(row, count=40):
    return [row | {"small": -(2**31) + n} for n in range(count)]


def bare(value):
    """A row of Examples without its unions' branches, whose names are not promised."""
    if isinstance(value, dict) and len(value) == 1:
        [(name, inner)] = value.items()
        if name in ("array", "long", "float", "string", "bytes"):
            return bare(inner)
    if isinstance(value, dict):
        return {name: bare(item) for name, item in value.items()}
    return list(map(bare, value)) if isinstance(value, list) else value


@each_codec
def test_we_read_every_type_that_java_writes(java, tmp_path, codec):
    path = java.write(tmp_path / "java.avro", SCHEMA, numbered(STORED), codec)
    assert tfr("cat", path).rows == numbered(PRINTED)
    assert tfr("validate", path, "--strict", "--json").json["records"] == 40


@each_codec
def test_java_reads_a_copy_with_its_branches_and_metadata(java, tmp_path, codec):
    rows = [*numbered(STORED), STORED | {"union": {"int": 1}}, STORED | {"union": None}]
    source, copy = java.write(tmp_path / "java.avro", SCHEMA, rows), tmp_path / "copy.avro"
    tfr("merge", source, source, "--codec", codec, "-o", copy)
    assert java.read(copy) == rows * 2
    assert [java.metadata(copy, key) for key in ("avro.codec", "owner")] == [codec, "java"]


@each_codec
def test_java_reads_several_blocks_made_from_json(java, tmp_path, codec):
    rng, path = random.Random(0), tmp_path / "out.avro"
    rows = [{"id": n, "text": rng.randbytes(8000).hex()} for n in range(150)]
    tfr("convert", "--codec", codec, "-o", path, stdin="\n".join(map(json.dumps, rows)).encode())
    assert bare(java.read(path)) == rows
    data = path.read_bytes()
    assert data.count(data[-16:]) > 2  # The sync marker follows the header and each block.


def test_java_reads_every_type_that_we_encode(java, tmp_path):
    (tmp_path / "row.avsc").write_text(json.dumps(SCHEMA))
    row = json.dumps(PRINTED | {"union": 2**40}).encode()
    tfr("convert", "--output-schema", "row.avsc", "-o", "out.avro", stdin=row, cwd=tmp_path)
    assert java.read(tmp_path / "out.avro") == [STORED | {"union": {"long": 2**40}}]


def test_avro_json_is_javas_own_both_ways(java, tmp_path):
    odd = {"union": {"int": 1}, "text": '\0"\\\n'}
    rows = [STORED, STORED | odd, STORED | {"union": None, "map": {}, "double": 1e22}]
    schema = SCHEMA | {"namespace": "org.example"}
    rows = json.loads(json.dumps(rows).replace('{"Node"', '{"org.example.Node"'))
    source = java.write(tmp_path / "java.avro", schema, rows)
    ours = tfr("cat", source, "--to", "avro-json").out.splitlines()
    assert list(map(json.loads, ours)) == java.read(source)
    assert java.read(java.write(tmp_path / "again.avro", schema, ours)) == rows
    (tmp_path / "row.avsc").write_text(json.dumps(schema))
    options = ("--from", "avro-json", "--schema", "row.avsc", "-o", "out.avro")
    tfr("convert", *options, stdin=java.as_json(source), cwd=tmp_path)
    assert java.read(tmp_path / "out.avro") == rows


def test_avro_json_spells_special_numbers_as_java_does(java, tmp_path):
    """Java's decoder refuses these, though its encoder writes them."""
    (tmp_path / "row.avsc").write_text('"double"')
    lines = b'"NaN"\n"Infinity"\n"-Infinity"\n'
    options = ("--from", "avro-json", "--schema", "row.avsc", "-o", "out.avro")
    tfr("convert", *options, stdin=lines, cwd=tmp_path)
    assert java.as_json(tmp_path / "out.avro").split() == lines.split()
    assert tfr("cat", tmp_path / "out.avro", "--to", "avro-json").out == lines.decode()


def test_no_rows(java, tmp_path):
    path = java.write(tmp_path / "java.avro", SCHEMA, [], "deflate")
    assert tfr("count", path).out == "0\n"
    tfr("convert", path, "-o", tmp_path / "copy.avro")
    assert java.read(tmp_path / "copy.avro") == []


NAMES = ["image/encoded", "image_encoded", "image.encoded", "0", "é", "a b", ""]


@each_codec
def test_names_that_avro_forbids_pass_through_java_and_come_back(java, tmp_path, codec):
    payloads = [example({name: [n, row] for n, name in enumerate(NAMES)}) for row in range(3)]
    source, path = write_records(tmp_path / "in.tfrecord", payloads), tmp_path / "out.avro"
    tfr("convert", source, "--codec", codec, "-o", path)
    rows = java.read(path)
    assert [sorted(row.values()) for row in bare(rows)] == [
        [[n, row] for n in range(len(NAMES))] for row in range(3)
    ]
    assert bare(rows)[0]["image_encoded"] == [1, 0]
    schema = json.loads(java.metadata(path, "avro.schema"))
    again = java.write(tmp_path / "again.avro", schema, rows, codec)
    tfr("convert", again, "-o", tmp_path / "back.tfrecord")
    tfr("diff", source, tmp_path / "back.tfrecord")


def test_sequence_examples(java, tmp_path):
    payloads = [sequence_example({"video/id": [7, 8]}, {"frame/rgb": [[0.5, 1.0], [0.25]]})]
    tfr("convert", write_records(tmp_path / "in.tfrecord", payloads), "-o", tmp_path / "out.avro")
    [row] = bare(java.read(tmp_path / "out.avro"))
    assert row == {
        "context": {"video_id": [7, 8]},
        "feature_lists": {"frame_rgb": [[0.5, 1.0], [0.25]]},
    }
