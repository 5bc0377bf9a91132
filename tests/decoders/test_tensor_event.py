"""Tensors and events. tests/interop/tf compares them with TensorFlow's own."""

import json
import math
import struct

import pytest

from tests.support import SAMPLES, field, needs_samples, payloads_of
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.auto import judge
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.dtypes import DTYPES
from tfr_cli.decoders.messages import message_class
from tfr_cli.errors import DataError, LimitError
from tfr_cli.model.values import JsonStyle, json_line

TENSOR = load_decoder("tensor", DecoderOptions())
EVENT = load_decoder("event", DecoderOptions())


def tensor(dtype, shape, **fields):
    dims = {"dim": [{"size": size} for size in shape]}
    return message_class("TensorProto")(dtype=dtype, tensor_shape=dims, **fields)


def decoded(*arguments, **fields):
    return TENSOR.decode(tensor(*arguments, **fields).SerializeToString())


def event(*values, **fields):
    summary = {"summary": {"value": values}} if values else {}
    return message_class("Event")(wall_time=1.7e9, **summary, **fields).SerializeToString()


def through_json(row, quote_ints=True):
    return json.loads(json_line(row, JsonStyle(quote_ints)))


def test_the_scalar_that_tensorflow_writes():
    payload = bytes.fromhex("0801120022040000c03f")
    assert TENSOR.decode(payload) == {"dtype": "float32", "shape": [], "values": 1.5}
    assert TENSOR.encode(TENSOR.decode(payload)) == payload


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.name)
def test_every_dtype_comes_back_through_json(dtype):
    pair = {"": [b"\xff", b"text"], "?": [True, False]}.get(dtype.code, [1, 96])
    values = [[pair, pair]] if dtype.parts == 2 else [pair]
    row = {"dtype": dtype.name, "shape": [1, 2], "values": values}
    payload = TENSOR.encode(row)
    assert judge(payload) == "tensor"
    assert TENSOR.decode(payload) == row
    assert TENSOR.encode(through_json(TENSOR.decode(payload))) == payload


def test_typed_fields_fill_the_shape():
    assert decoded(1, [2, 2], float_val=[4.3])["values"] == [[4.3, 4.3], [4.3, 4.3]]
    assert decoded(6, [3], int_val=[1, -2])["values"] == [1, -2, -2]
    assert decoded(19, [1], half_val=[0xBC00])["values"] == [-1.0]
    assert decoded(14, [1], half_val=[0x3FC0])["values"] == [1.5]
    assert decoded(8, [2], scomplex_val=[1, 2])["values"] == [[1.0, 2.0], [1.0, 2.0]]
    assert decoded(7, [2])["values"] == [b"", b""]
    assert decoded(9, [2, 0, 3])["values"] == [[], []]


@pytest.mark.parametrize(
    "message",
    [
        tensor(1, [10**6, 10**6], float_val=[1]),
        tensor(1, [10**12, 0]),
        tensor(7, [10**6], string_val=[b"x" * 10_000]),
        tensor(1, [1] * 101, float_val=[1]),
    ],
)
def test_a_small_tensor_cannot_stand_for_a_huge_one(message):
    with pytest.raises(LimitError):
        TENSOR.decode(message.SerializeToString())


def test_the_tensors_of_an_event_share_the_limit():
    value = {"tag": "a", "tensor": tensor(1, [9_000_000], float_val=[1])}
    with pytest.raises(LimitError):
        EVENT.decode(event(value, value))


@pytest.mark.parametrize(
    "payload, cause",
    [
        (b"", "no dtype"),
        (b"\xff", "do not parse"),
        (tensor(21, []), "number 21"),
        (tensor(1, [-1]), "not fully known"),
        (tensor(1, [2], tensor_content=b"1234"), "4 bytes do not make"),
        (tensor(1, [1], float_val=[1, 2]), "2 values do not make"),
        (tensor(1, [1], int_val=[1]), "values are in int_val"),
        (tensor(4, [1], int_val=[256]), "does not fit uint8"),
        (tensor(1, [], float_val=[1]).SerializeToString() + field(99, b"x"), "has fields"),
    ],
)
def test_unsound_tensors(payload, cause):
    with pytest.raises(DataError, match=cause):
        TENSOR.decode(payload if isinstance(payload, bytes) else payload.SerializeToString())


@pytest.mark.parametrize(
    "dtype, shape, values",
    [
        ("int8", [1], [128]),
        ("int32", [1], [1.5]),
        ("int64", [1], [1e18]),
        ("float32", [1], [1e300]),
        ("float16", [2], ["NaN", 1e6]),
        ("bfloat16", [1], [3.4e38]),
        ("float32", [2, 1], [[1], [2, 3]]),
        ("float32", [], [1]),
        ("bool", [], "yes"),
        ("float", [], 1),
        ("float32", [-1], []),
    ],
)
def test_rows_that_do_not_fit_a_tensor(dtype, shape, values):
    with pytest.raises(DataError, match="expected"):
        TENSOR.encode({"dtype": dtype, "shape": shape, "values": values})


def test_old_and_new_scalars_have_the_same_keys():
    common = {"step": 3, "wall_time": 1.7e9, "tag": "loss", "value": 4.3}
    assert EVENT.decode(event({"tag": "loss", "simple_value": 4.3}, step=3)) == common
    new = {"tag": "loss", "tensor": tensor(1, [], float_val=[4.3])}
    assert EVENT.decode(event(new, step=3)) == {**common, "dtype": "float32"}


def test_several_values_are_a_list():
    row = EVENT.decode(event({"tag": "a", "simple_value": 0}, {"tag": "b", "simple_value": 2}))
    assert row["step"] == 0
    assert row["values"] == [{"tag": "a", "value": 0.0}, {"tag": "b", "value": 2.0}]


@pytest.mark.parametrize(
    "payload",
    [
        event(file_version="brain.Event:2", source_metadata={"writer": "w"}),
        event(graph_def=field(1, field(1, b"node"))),
        event(session_log={"status": "START"}, step=2**60),
        event({"tag": "a", "simple_value": math.inf}, {"tag": "h", "histo": {"bucket": [1]}}),
        event({"tag": "i", "image": {"width": 1, "encoded_image_string": b"\x89PNG"}}),
        event({"tag": "t", "tensor": tensor(7, [], string_val=[b"hi"]), "metadata": {}}),
        event({"tag": "n", "tensor": tensor(2, [], tensor_content=struct.pack("<d", 0.1))}),
        event({"tag": "unreadable", "tensor": tensor(21, [1])}),
    ],
)
def test_events_come_back_through_json(payload):
    assert judge(payload) == "event"
    assert EVENT.encode(through_json(EVENT.decode(payload))) == payload


def test_unknown_fields_of_an_event_are_shown_at_their_level():
    value = field(1, field(1, b"tag") + field(20, b"inner"))
    payload = event() + field(5, value) + field(20, b"outer")
    row = EVENT.decode(payload)
    assert (row["20"], row["values"]) == ("outer", [{"tag": "tag", "20": "inner"}])
    assert EVENT.encode(row) == payload


def test_an_example_is_not_an_event():
    with pytest.raises(DataError, match="none of an event's fields"):
        EVENT.decode(bytes.fromhex("0a0c0a0a0a016112051a030a0101"))


@needs_samples
def test_the_public_event_file():
    [path] = (SAMPLES / "tfrecord" / "tensorboard-reducer").iterdir()
    payloads = payloads_of(path.read_bytes())
    rows = list(map(EVENT.decode, payloads))
    assert rows[0]["file_version"] == "brain.Event:2"
    assert all(row.keys() == {"step", "wall_time", "tag", "value"} for row in rows[1:])
    assert [EVENT.encode(through_json(row)) for row in rows] == payloads
