"""Whatever a payload holds, a decoder gives a row that prints, or a DataError."""

import json
import random

import pytest

from tests.support import example, field
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.auto import judge
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.messages import message_class
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle, json_line
from tfr_cli.render.pretty import pretty

OPTIONS = DecoderOptions(Limits(expansion=1000))
SHAPE = {"dim": [{"size": 2}, {"size": 1}]}
TENSORS = [
    {"dtype": 1, "tensor_shape": SHAPE, "tensor_content": bytes(range(8))},
    {"dtype": 7, "tensor_shape": SHAPE, "string_val": [b"ab"]},
    {"dtype": 19, "tensor_shape": {}, "half_val": [15360]},
]
VALUES = [{"tag": "a", "simple_value": 1}, *({"tag": "t", "tensor": each} for each in TENSORS)]
SEEDS = [
    *(message_class("TensorProto")(**each).SerializeToString() for each in TENSORS),
    message_class("Event")(wall_time=1.7e9, step=1, summary={"value": VALUES}).SerializeToString(),
    field(1, example(a=[1], b=["x"])) + field(2, example(c=[1.5])),
    example(a=[1], b=["x"]),
    b'{"a": [1, 2.5e3, "\\u00e9"]}',
]


def wounded(rng):
    payload = bytearray(rng.choice(SEEDS))
    for _ in range(rng.randint(1, 2)):
        payload[rng.randrange(len(payload))] ^= 1 << rng.randrange(8)
    return bytes(payload)


@pytest.mark.parametrize("name", ["auto", "tensor", "event", "proto", "json"])
def test_flipped_bits(name):
    rng = random.Random(name)
    decoded = 0
    for _ in range(700):
        payload = wounded(rng)
        try:
            row = load_decoder(judge(payload) if name == "auto" else name, OPTIONS).decode(payload)
        except DataError as error:
            assert error.problem.hint
            continue
        json.loads(json_line(row, JsonStyle()))
        assert pretty({"row": row, "payload": payload}, "", 80, color=False).endswith("\n")
        decoded += 1
    assert decoded > 10
