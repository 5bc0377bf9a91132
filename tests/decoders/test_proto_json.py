"""The proto-json format, through the command."""

import json
import math

import pytest

from tests.support import example, field, payloads_of, sequence_example, tfr, write_records
from tfr_cli.decoders.json_mapping import from_json
from tfr_cli.decoders.messages import message_class
from tfr_cli.formats.json.proto_json import looks_like_proto_json

ONE = '{"features":{"feature":{"a":{"int64List":{"value":["1"]}}}}}'
FLOATS = [4.3, -0.0, math.nan, -math.inf, 3.4028234663852886e38, 1e-45]
PAYLOADS = [
    example(a=[1]),
    example(b=[b"\xff\xfe", b""], e=int, f=FLOATS, i=[-(2**63), 2**63 - 1], n=None),
    b"",
    example(),
    sequence_example({"id": [1]}, {"rgb": [[0.5], None, float], "z": []}),
    bytes.fromhex("0801120022040000c03f"),
    message_class("Event")(wall_time=1.5, file_version="brain.Event:2").SerializeToString(),
]


def test_the_round_trip_is_exact(tmp_path):
    printed = tfr("cat", "--to", "proto-json", write_records(tmp_path / "a.tfrecord", PAYLOADS))
    assert printed.out.splitlines()[0] == ONE
    tfr("convert", "-", "-o", tmp_path / "b.tfrecord", stdin=printed.raw)
    assert payloads_of((tmp_path / "b.tfrecord").read_bytes()) == PAYLOADS


def test_keys_are_sorted_whatever_their_stored_order(tmp_path):
    path = write_records(tmp_path / "a.tfrecord", [example(b=[1], ab=[1], a=[1])])
    [row] = tfr("cat", "--to", "proto-json", path).rows
    assert list(row["features"]["feature"]) == ["a", "ab", "b"]


def test_rows_of_other_formats_become_examples():
    assert tfr("cat", "--to", "proto-json", stdin=b'{"a":[1]}\n').out == ONE + "\n"


def test_a_bad_line_is_named_after_the_good_ones_are_printed():
    text = f"\ufeff{ONE}\r\n\r\n{ONE.replace('int64List', 'intList')}\r\n"
    run = tfr("cat", stdin=text.encode(), code=1)
    assert run.rows == [{"a": [1]}]
    assert "line 3" in run.err and "intList" in run.err


@pytest.mark.parametrize("payload", [b"plain text", example(a=[1]) + field(9, b"unknown")])
def test_what_the_mapping_cannot_hold_is_refused(tmp_path, payload):
    path = write_records(tmp_path / "a.tfrecord", [payload])
    run = tfr("cat", "--to", "proto-json", path, code=1)
    assert not run.out and "proto-json" in run.err


def with_feature(kind, value):
    return {"features": {"feature": {"a": {kind: {"value": [value]}}}}}


def test_the_mappings_other_spellings_are_accepted():
    kind = message_class("Example")
    assert from_json(kind, with_feature("int64_list", 1)) == example(a=[1])
    assert from_json(kind, with_feature("bytesList", "__4")) == example(a=[b"\xff\xfe"])


@pytest.mark.parametrize(
    "value",
    [
        with_feature("bytesList", "plain text!"),
        with_feature("floatList", 1e39),
        with_feature("floatList", "1e39"),
        with_feature("floatList", True),
        with_feature("int64List", 1.5),
        with_feature("int64List", 9007199254740993.0),
        with_feature("int64List", str(2**63)),
        with_feature("int64List", None),
        {"features": {"feature": {"\ud800": {}}}},
        {"features": []},
        [],
    ],
)
def test_values_that_would_change_are_refused(value):
    with pytest.raises(ValueError, match=r"\w"):
        from_json(message_class("Example"), value)


@pytest.mark.parametrize(
    "row, expected",
    [
        (json.loads(ONE), True),
        ({"features": {"feature": {"kindless": {}}}}, True),
        ({"featureLists": {"featureList": {"x": {"feature": [{"floatList": {}}]}}}}, True),
        (
            {"context": {"feature": {"a": {"int64_list": {"value": [1]}}}}, "feature_lists": {}},
            True,
        ),
        ({"features": [1.0]}, False),
        ({"features": {"base64": "/w=="}}, False),
        ({"features": {"feature": {"a": 1}}}, False),
        ({"context": {}, "feature_lists": {}}, False),
        ({"context": {"feature": [1]}, "feature_lists": {"feature_list": [[1]]}}, False),
        ({"context": {"feature": {"base64": "/w=="}}, "feature_lists": {}}, False),
        ({**json.loads(ONE), "label": 1}, False),
        ({}, False),
        ([], False),
    ],
)
def test_recognition(row, expected):
    assert looks_like_proto_json(json.dumps(row).encode()) is expected
