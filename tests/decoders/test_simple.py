"""The registry, and the decoders `bytes`, `utf-8` and `json`."""

import json
import math

import pytest

from tfr_cli.decoders import BUILT_IN, decoder_names, load_decoder, load_encoder
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError, LimitError, UsageError
from tfr_cli.limits import Limits
from tfr_cli.model.values import jsonable

OPTIONS = DecoderOptions()
JSON = load_decoder("json", OPTIONS)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_decoder_loads_once(name):
    assert name in decoder_names()
    assert load_decoder(name, OPTIONS) is load_decoder(name, OPTIONS)


def test_an_unknown_name_gets_a_near_miss():
    with pytest.raises(UsageError) as caught:
        load_decoder("utf8", OPTIONS)
    assert "Did you mean 'utf-8'?" in caught.value.problem.hint


def test_proto_encodes_only_with_a_descriptor():
    with pytest.raises(UsageError) as caught:
        load_encoder("proto", OPTIONS)
    assert "--descriptor" in caught.value.problem.hint


def test_bytes_always_print_as_base64():
    assert jsonable(load_decoder("bytes", OPTIONS).decode(b"abc")) == {"base64": "YWJj"}


@pytest.mark.parametrize(
    "name, payload",
    [
        ("bytes", b""),
        ("bytes", b"\xff\x00"),
        ("utf-8", "\ufeffcafé\n\0".encode()),
        ("json", b'{"b":[1,2.5,null],"a":"e","id":123456789012345678901}'),
    ],
)
def test_payloads_come_back_from_rows_and_from_json(name, payload):
    row = load_decoder(name, OPTIONS).decode(payload)
    encoder = load_encoder(name, OPTIONS)
    assert encoder.encode(row) == encoder.encode(jsonable(row)) == payload


@pytest.mark.parametrize(
    "name, row",
    [
        ("bytes", {"a": [1]}),
        ("bytes", {"base64": "a!b"}),
        ("bytes", None),
        ("utf-8", b"\xff"),
        ("utf-8", "\ud800"),
        ("utf-8", 7),
    ],
)
def test_misfits_are_refused(name, row):
    with pytest.raises(DataError, match="expected"):
        load_encoder(name, OPTIONS).encode(row)


def test_utf8_names_the_bad_byte():
    with pytest.raises(DataError, match="byte 3 is 0xe9"):
        load_decoder("utf-8", OPTIONS).decode(b"caf\xe9")


def test_json_keeps_big_integers_and_what_python_writes():
    assert JSON.decode(b"[18446744073709551617]") == [2**64 + 1]
    nan, infinity = JSON.decode(json.dumps([math.nan, -math.inf]).encode())
    assert math.isnan(nan) and infinity == -math.inf
    assert JSON.decode(b"\xef\xbb\xbf{}\r\n") == {}


@pytest.mark.parametrize(
    "payload, cause",
    [
        (b'{"a":{"k":1,"k":2}}', "'k' appears twice"),
        (b"[1e999]", "too large"),
        (b"{} {}", "extra data at character 4"),
        (b"", "expecting value"),
        (b"1" * 5000, "digits"),
        ("[1]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_json_is_strict(payload, cause):
    with pytest.raises(DataError, match=cause):
        JSON.decode(payload)


def test_json_depth_is_limited():
    assert JSON.decode(b"[" * 100 + b"]" * 100)
    assert len(JSON.decode(json.dumps([[]] * 500).encode())) == 500
    for depth in (101, 1_000_000):
        with pytest.raises(LimitError):
            JSON.decode(b"[" * depth + b"]" * depth)
    assert load_decoder("json", DecoderOptions(Limits(depth=150))).decode(b"[" * 150 + b"]" * 150)
