"""avro-json, against fastavro's writer of that encoding."""

import io
import json

import fastavro
import pytest

from tests.avro.kit import (
    Read,
    array,
    fastavro_file,
    logical,
    long,
    random_table,
    raw_file,
    record,
    sized,
)
from tests.support import tfr

ENUM = {"type": "enum", "name": "E", "namespace": "ns", "symbols": ["A"]}


@pytest.fixture
def read(tmp_path):
    def run(schema, text, *arguments, command="cat", **expected):
        (tmp_path / "s.avsc").write_text(json.dumps(schema))
        (tmp_path / "in.json").write_bytes(text.encode())
        options = ("in.json", "--from", "avro-json", "--schema", "s.avsc", *arguments)
        return tfr(command, *options, cwd=tmp_path, **expected)

    return run


def binary_rows(data):
    return b"".join(batch.data for batch in Read(data).batches)


@pytest.mark.parametrize("seed", range(25))
def test_both_ways_agree_with_fastavro(seed, read, tmp_path):
    schema, rows = random_table(seed, 5)
    data, theirs = fastavro_file(schema, rows), io.StringIO()
    fastavro.json_writer(theirs, schema, rows)
    ours = tfr("cat", "--to", "avro-json", stdin=data).out
    if '"float"' not in json.dumps(schema):  # fastavro spells a float32 as a double.
        assert list(map(json.loads, ours.splitlines())) == [
            json.loads(line) for line in theirs.getvalue().splitlines()
        ]
    for text in (theirs.getvalue(), ours):
        read(schema, text, "-fo", "out.avro", command="convert")
        assert binary_rows((tmp_path / "out.avro").read_bytes()) == binary_rows(data)


def test_branches_special_numbers_bytes_and_recursion(read):
    schema = record(u=["int", "long", ENUM, "bytes", "float"], next=["null", "R"])
    lines = (
        '{"u":{"long":1},"next":{"R":{"u":{"int":1},"next":{"R":{"u":{"ns.E":"A"},"next":null}}}}}\n'
        '{"u":{"bytes":"ÿ\\u0000"},"next":{"R":{"u":{"float":"NaN"},"next":null}}}\n'
        '{"u":{"float":4.3},"next":{"R":{"u":{"float":"-Infinity"},"next":null}}}\n'
    )
    assert read(schema, lines, "--to", "avro-json").out == lines
    assert read(schema, lines).rows[1]["u"] == {"base64": "/wA="}


def test_logical_values_are_stored_ones_and_names_are_avros(read):
    schema = record(day=logical("date", "int"), a_b="string")
    schema["fields"][1]["tfr.name"] = "a/b"
    written = tfr("cat", "--to", "avro-json", stdin=raw_file(schema, long(1) + sized(b"x"))).out
    assert written == '{"day":1,"a_b":"x"}\n'
    assert read(schema, written).rows == [{"day": "1970-01-02", "a/b": "x"}]


def test_other_formats_are_written_by_the_schema_that_tfr_prints(read, tmp_path):
    (tmp_path / "t.csv").write_text("id,note\n1,\n2,x\n")
    written = tfr("cat", tmp_path / "t.csv", "--to", "avro-json").out
    schema = tfr("schema", tmp_path / "t.csv", "--as", "avro").json
    assert read(schema, written).rows == [{"id": 1, "note": None}, {"id": 2, "note": "x"}]


def test_a_missing_field_takes_its_default(read):
    schema = record(a=["string", "null"])
    schema["fields"][0]["default"] = "none"
    assert read(schema, "\ufeff{}\r\n\r\n").rows == [{"a": "none"}]


@pytest.mark.parametrize(
    ("type_", "line", "cause"),
    [
        ("long", '{"a":1.5}', "field 'a' is not of its type, long"),
        ("long", '{"a":true}', "field 'a' is not of its type, long"),
        ("int", '{"a":2147483648}', "field 'a' is not of its type, int"),
        ("float", '{"a":1e300}', "field 'a' is not of its type, float"),
        ("bytes", '{"a":"€"}', "field 'a' is not of its type, bytes"),
        ("string", '{"a":"\\ud800"}', "field 'a' is not of its type, string"),
        (["null", "long"], '{"a":3}', 'must be null or {"long": …}'),
        (array(record("In", b="int")), '{"a":[{}]}', "field 'a.b' is missing"),
        ("long", '{"a":1,"b":2}', "field 'b' is not in the schema"),
        ("long", '{"a":1,"a":2}', "appears twice"),
        ("long", "{", "without --pretty"),
    ],
)
def test_what_does_not_fit_is_refused(read, type_, line, cause):
    error = read(record(a=type_), f"\n{line}\n", code=1).err
    assert cause in " ".join(error.split())
    assert "in.json: record 0" in error
    assert "line 2" in error


def test_bad_lines_can_be_skipped_and_validated(read):
    assert read("long", '1\n"x"\n3\n', "--skip-corrupt", code=3).rows == [1, 3]
    assert read("long", '1\n"x"\n3\n', "--json", command="validate", code=1).json["records"] == 2


def test_limits_hold(read):
    nulls = read(array("null"), "[null,null,null]\n", "--max", "expansion=2", code=1)
    assert "expansion" in nulls.err
    chain = '{"a":[' * 4 + "]}" * 4
    assert "depth" in read(record(a=array("R")), chain, "--max", "depth=6", code=1).err


def test_reading_needs_the_schema():
    assert "--schema FILE.avsc" in tfr("cat", "--from", "avro-json", stdin=b"1\n", code=2).err
