"""The `proto` decoder, with a descriptor set that protoc compiles and without one."""

import json
import random
import struct
import subprocess
import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.support import ROOT, field, varint
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.fields import encode_fields
from tfr_cli.decoders.json_mapping import from_json, to_json_line
from tfr_cli.decoders.messages import chosen_class
from tfr_cli.errors import DataError, StorageError, UsageError
from tfr_cli.model.values import JsonStyle, json_line

BY_NUMBER = load_decoder("proto", DecoderOptions())
SOURCES = {
    "shop.proto": """
        syntax = "proto3";
        package shop;
        import "google/protobuf/timestamp.proto";
        import "old.proto";
        message Order {
          enum State { NEW = 0; PAID = 1; }
          message Item { string name = 1; float price = 2; }
          int64 id = 1;
          State state = 2;
          repeated Item items = 3;
          map<int32, bytes> notes = 4;
          oneof payer { string card = 5; uint64 account = 6; }
          google.protobuf.Timestamp placed_at = 7;
          Old old = 8;
        }""",
    "old.proto": """
        syntax = "proto2";
        message Old { required bool sure = 1; extensions 100 to 200; }
        extend Old { optional sint32 extra = 100; }""",
}
ORDER = {
    "id": -(2**63),
    "state": "PAID",
    "items": [{"name": "thé", "price": 4.3}, {"name": "", "price": float("inf")}],
    "notes": {"-1": b"\xff", "2": b"text"},
    "account": 2**64 - 1,
    "placed_at": {"seconds": 5, "nanos": 0},
    "old": {"sure": False, "[extra]": -3},
}


def protoc(folder, source, output, *flags):
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{folder}", f"-o{output}"]
    subprocess.run([*command, *flags, source], check=True)
    return str(output)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    for name, source in SOURCES.items():
        (folder / name).write_text(source)
    return folder


@pytest.fixture(scope="module")
def options(folder):
    path = protoc(folder, "shop.proto", folder / "set.pb", "--include_imports")
    return DecoderOptions(descriptor=path, message="shop.Order")


def test_the_committed_descriptor_set_agrees_with_its_source(tmp_path):
    folder = ROOT / "tfr_cli" / "decoders"
    protoc(folder, "tensorflow.proto", tmp_path / "fresh.binpb")
    fresh = FileDescriptorSet.FromString((tmp_path / "fresh.binpb").read_bytes())
    assert FileDescriptorSet.FromString((folder / "tensorflow.binpb").read_bytes()) == fresh


def test_a_message_comes_back_through_json(options):
    decoder = load_decoder("proto", options)
    payload = decoder.encode(ORDER)
    assert chosen_class(options).FromString(payload).items[0].name == "thé"
    assert decoder.decode(payload) == ORDER
    for style in (JsonStyle(), JsonStyle(quote_ints=True)):
        assert decoder.encode(json.loads(json_line(ORDER, style))) == payload


def test_a_message_comes_back_through_protobufs_mapping(options):
    payload = load_decoder("proto", options).encode(ORDER)
    mapped = json.loads(to_json_line(chosen_class(options), payload))
    assert mapped["placedAt"] == "1970-01-01T00:00:05Z"
    assert from_json(chosen_class(options), mapped) == payload


def test_zero_is_shown_where_it_cannot_be_told_from_unset(options):
    row = load_decoder("proto", options).decode(b"")
    assert row == {"id": 0, "state": "NEW", "items": [], "notes": {}}


def test_unknown_fields_do_not_vanish(options):
    decoder = load_decoder("proto", options)
    payload = b"\x10\x09" + field(3, field(9, b"inner")) + b"\x78\x07\x85\x01" + b"\0\0\xc0\x3f"
    row = decoder.decode(payload)
    assert (row["state"], row["items"][0]["9"], row["15"]) == (9, "inner", 7)
    assert row["16"] == {"float": 1.5}
    assert decoder.encode(row) == payload


@pytest.mark.parametrize(
    "row, cause",
    [
        ({"itmes": []}, "has no field 'itmes'"),
        ({"items": [{"price": "dear"}]}, "'items': 'price': expected a number"),
        ({"id": 2**63}, "fits int64"),
        ({"id": [1, 2]}, "a list of 2"),
        ({"state": "LOST"}, "one of NEW, PAID"),
        ({"card": "a", "account": 1}, "together with 'card'"),
        ({"old": {}}, "sure"),
        ([], "an object"),
    ],
)
def test_rows_that_do_not_fit(options, row, cause):
    with pytest.raises(DataError, match=cause):
        load_decoder("proto", options).encode(row)


@pytest.mark.parametrize(
    "message, hint",
    [("Order", "mean --message shop.Order?"), ("shop.Ordre", "shop.Order?"), (None, "Order.Item")],
)
def test_a_wrong_message_name(options, message, hint):
    with pytest.raises(UsageError) as caught:
        load_decoder("proto", options._replace(message=message))
    assert hint in caught.value.problem.hint


def test_a_wrong_descriptor_set(folder, options):
    partial = protoc(folder, "shop.proto", folder / "partial.pb")
    with pytest.raises(UsageError, match=r"timestamp\.proto") as caught:
        load_decoder("proto", options._replace(descriptor=partial))
    assert "--include_imports" in caught.value.problem.hint
    with pytest.raises(UsageError, match="not a compiled descriptor set"):
        load_decoder("proto", options._replace(descriptor=str(folder / "shop.proto")))
    with pytest.raises(StorageError, match="no such file"):
        load_decoder("proto", options._replace(descriptor=str(folder / "absent.pb")))
    with pytest.raises(UsageError, match="needs --descriptor"):
        load_decoder("proto", options._replace(descriptor=None))


def test_fields_by_number():
    payload = b"".join(
        [
            b"\x08" + varint(-2),
            field(2, b"hi") + field(2, b"\xff") + field(3, b"\x08\x96\x01") + field(4, b""),
            b"\x2d" + struct.pack("<f", 4.3) + b"\x31" + struct.pack("<Q", 7),
            b"\x3b\x08\x01\x3c",
        ]
    )
    row = BY_NUMBER.decode(payload)
    assert row == {
        "1": -2,
        "2": ["hi", b"\xff"],
        "3": {"1": 150},
        "4": "",
        "5": {"float": 4.3},
        "6": {"fixed64": 7},
        "7": {"group": {"1": 1}},
    }
    assert encode_fields(row) == payload


@pytest.mark.parametrize(
    "payload",
    [b"\x00\x00", b"\x08", b"\x0a\x05ab", b"\x0e", b"\x0b", b"\x0c", b"\x08" + b"\xff" * 9 + b"\2"],
)
def test_the_wire_format_is_read_strictly(payload):
    with pytest.raises(DataError, match="not a protobuf message"):
        BY_NUMBER.decode(payload)


def test_a_guess_at_nested_bytes_never_changes_them():
    rng = random.Random(2)
    alphabet = b"\x00\x01\x02\x04\x08\x0a\x0b\x0c\x0d\x10\x12\x80\xffa"
    for _ in range(5000):
        payload = field(1, bytes(rng.choices(alphabet, k=rng.randrange(9))))
        row = json.loads(json_line(BY_NUMBER.decode(payload), JsonStyle()))
        assert encode_fields(row) == payload


def test_deep_messages_stay_bytes():
    payload = b"\x08\x01"
    for _ in range(3000):
        payload = field(1, payload)
    for deep in (payload, b"\x0b" * 3000 + b"\x0c" * 3000):
        assert encode_fields(BY_NUMBER.decode(deep)) == deep
