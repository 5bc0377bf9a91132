"""The `pickle` decoder, against what Python and numpy write, and against hostile pickles."""

import argparse
import json
import math
import os
import pickle
import pickletools
import random
import struct
import subprocess
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.support import ROOT
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import DataError, LimitError
from tfr_cli.limits import Limits
from tfr_cli.model.values import Example, Int64List, JsonStyle, Opaque, json_line

SAFE = load_decoder("pickle", DecoderOptions())
UNSAFE = load_decoder("pickle", DecoderOptions(unsafe_pickle=True))
PROTOCOLS = range(6)
CUBE = np.arange(24).reshape(2, 3, 4)
NUMBER_TYPES = ["?", "i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f4", "f8", "c8"]
VALUES = [
    [None, True, False, 0, -1, 255, 65536, -(2**70), 1.5, math.inf, "", "é\n\\\ud800"],
    [b"", b"\xff\n", bytearray(), bytearray(b"ab"), 1j, (), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4)],
    {"a": {1: {2, 1}}, "b": frozenset("xy"), "c": set(), (1, 2): range(1, 9, 3)},
    [OrderedDict(z=1, a=2), defaultdict(list, k=[1]), Counter("aab"), deque([1]), deque([2], 5)],
    [array("f", [4.3]), array("q", [-5]), array("B"), Decimal("1.10"), Fraction(2, 3), UUID(int=5)],
    [date(2024, 2, 29), time(1, 2, 3, 4), datetime(2024, 1, 2, 3, 4, 5, 6), timedelta(1, 2, 3)],
    [datetime(2024, 1, 2, tzinfo=UTC), time(1, tzinfo=timezone(timedelta(hours=-3), "x"))],
    [list(range(2500)), {str(key): key for key in range(1200)}, [["shared"]] * 3],
    *(CUBE.astype(dtype) for dtype in [*NUMBER_TYPES, ">c16", "S3", "U3", ">U3", "O"]),
    [np.asfortranarray(CUBE), np.asfortranarray(CUBE.astype("O")), CUBE[:, ::2]],
    [CUBE.transpose(1, 2, 0), CUBE.transpose(2, 0, 1), CUBE.transpose(0, 2, 1)],
    [np.zeros((2, 0, 3)), np.zeros(0), np.array(1.5), np.array([4.3, math.inf], "f4")],
    [np.float32(4.3), np.int64(-7), np.bool_(True), np.str_("é"), np.str_(""), np.bytes_(b"a")],
    CUBE[0].view(np.matrix),
    np.array(["a", "long text"], np.dtypes.StringDType()),
    np.array([(1, (2.5, 3), "é")], [("id", ">i4"), ("xy", "f4", (2,)), ("name", "U2")]),
    np.array([(1, {"a": 1})], [("id", "i4"), ("more", "O")]),
    [np.array(["2020-03-04T05:06"], f"M8[{unit}]") for unit in ("Y", "M", "D", "s", "us", "ns")],
    [np.array(["NaT"], "M8[s]"), np.timedelta64(90, "m")],
]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("index", range(len(VALUES)))
def test_plain_data_equals_what_was_pickled(index, protocol):
    row = SAFE.decode(pickle.dumps(VALUES[index], protocol))
    expected = as_row(VALUES[index], Limits())
    assert row == expected
    assert json_line(row, JsonStyle()) == json_line(expected, JsonStyle())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_named_time_zone_keeps_its_offset(protocol):
    moment = datetime(2024, 10, 27, 2, 30, fold=protocol > 3, tzinfo=ZoneInfo("Europe/Paris"))
    assert SAFE.decode(pickle.dumps(moment, protocol)).isoformat() == moment.isoformat()


def test_numpy_1_and_python_2():
    older = pickle.dumps(CUBE, 2).replace(b"numpy._core", b"numpy.core")
    assert SAFE.decode(older) == CUBE.tolist()
    python_2 = b"(dp0\nS'day'\np1\ncdatetime\ndate\np2\n(U\x04\x07\xe4\x01\x02tRp3\nsS'n'\nL5L\ns."
    assert SAFE.decode(python_2) == {"day": date(2020, 1, 2), "n": 5}


def test_numpy_is_not_imported():
    script = (
        "import sys; from tfr_cli.decoders import load_decoder, DecoderOptions;"
        "print(load_decoder('pickle', DecoderOptions()).decode(sys.stdin.buffer.read()),"
        "'numpy' in sys.modules)"
    )
    payload = pickle.dumps(np.eye(2).view(np.matrix))
    printed = subprocess.check_output([sys.executable, "-c", script], input=payload, cwd=ROOT)
    assert printed.strip() == b"[[1.0, 0.0], [0.0, 1.0]] False"


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_function_is_called_only_with_the_flag(tmp_path, protocol):
    hidden = np.array([Call(os.mkdir, (str(tmp_path / "made"),))])
    payload = pickle.dumps({"a": hidden}, protocol)
    with pytest.raises(DataError, match=r"\.mkdir, which is not plain") as caught:
        SAFE.decode(payload)
    assert "--unsafe-pickle" in caught.value.problem.hint
    assert not (tmp_path / "made").exists()
    assert UNSAFE.decode(payload) == {"a": [None]}
    assert (tmp_path / "made").exists()


def test_unsafe_shows_an_instance_and_explains_a_failure():
    assert UNSAFE.decode(pickle.dumps(argparse.Namespace(a=(1,)))) == {"a": [1]}
    with pytest.raises(DataError, match="No module named 'absent'"):
        UNSAFE.decode(b"cabsent\nThing\n.")


def shared_bomb(pair):
    value = ()
    for _ in range(60):
        value = pair((value, value))
    return pickle.dumps(value, 2)


def array_of(shape, dtype, data):
    function, arguments, _ = CUBE.__reduce__()
    return Call(function, arguments, (1, shape, dtype, False, data))


LONG = b"x" * 100_000
PAST_A_LIMIT = {
    "shared lists": shared_bomb(list),
    "a shared tuple as a key": b"}" + shared_bomb(tuple)[2:-1] + b"Ns.",
    "a shared tuple in a set": b"(" + shared_bomb(tuple)[2:-1] + b"\x91.",
    "a deep key": b"})" + b"\x85" * 200_000 + b"Ns.",
    "deep lists": b"]" * 100_000 + b"a" * 99_999 + b".",
    "mappings as keys": b"}" * 90 + b"\x8c\x01a" + b"Ns" * 90 + b".",
    "a shared string": pickle.dumps([LONG] * 100_000),
    "a shared argument": pickle.dumps([Call(bytearray, (LONG,)) for _ in range(1000)]),
    "a shared buffer": pickle.dumps([array_of((10**5,), np.dtype("u1"), LONG) for _ in range(999)]),
    "an empty array": pickle.dumps(array_of((10**12, 0), np.dtype("u1"), b"")),
    "empty elements": pickle.dumps(array_of((10**12,), np.dtype("V0"), b"")),
    "a shared array": pickle.dumps([np.zeros(10**5)] * 1000),
    "sets in sets": b"(" * 90 + pickle.dumps([LONG] * 1000, 2)[2:-1] + b"N\x91" * 90 + b".",
    "a range": pickle.dumps(range(10**15)),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_bombs_are_past_a_limit(name):
    for decoder in (SAFE, UNSAFE):
        with pytest.raises(LimitError):
            decoder.decode(PAST_A_LIMIT[name])


@pytest.mark.parametrize(
    "payload, cause",
    [
        (b"", "not a valid pickle"),
        (b"]q\x00h\x00a.", "contains itself"),
        (b"N.N.", "ends 2 bytes before"),
        (b"NN.", "exactly one value"),
        (b"h\x05.", "never made"),
        (b"\x8e" + struct.pack("<Q", 2**50) + b".", "not a valid pickle"),
        (b"\x96" + struct.pack("<Q", 2**50) + b".", "not a valid pickle"),
        (b"Pid\n.", "outside itself"),
        (pickle.dumps(Call(bytearray, (2**40,))), "not a valid pickle"),
        (pickle.dumps(Call(getattr, ("", "join"))), "getattr"),
        (pickle.dumps(Call(list, ((),))), "a call of builtins.list"),
        (pickle.dumps(Call(date, (b"\x07\xe4\x02\x1f",))), "day"),
        (pickle.dumps(array_of((1,), np.dtype("O"), b"\x01" * 8)), "O8"),
        (pickle.dumps(array_of((3,), np.dtype("i4"), b"1234")), "4 bytes do not make 3"),
        (pickle.dumps(1 << 100_000), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_pickles_are_refused(payload, cause):
    with pytest.raises(DataError, match=cause):
        SAFE.decode(payload)


def test_a_huge_memo_index_and_colliding_keys_cost_nothing():
    assert SAFE.decode(b"]r\xff\xff\xff\x7f.") == []
    keys = (pickle.dumps(n * sys.hash_info.modulus, 2)[2:-1] + b"N" for n in range(50_000))
    assert len(SAFE.decode(b"}(" + b"".join(keys) + b"u.")) == 50_000


@pytest.mark.filterwarnings("ignore:.*escape")
def test_mutated_pickles_give_a_row_or_a_data_error():
    rng = random.Random(1)
    seeds = [pickle.dumps(value, protocol) for value in VALUES for protocol in (0, 2, 5)]
    seeds = [seed for seed in seeds if len(seed) < 2000]
    opcodes = [ord(opcode.code) for opcode in pickletools.opcodes]
    refused = 0
    for _ in range(3000):
        payload = bytearray(rng.choice(seeds))
        payload[rng.randrange(len(payload))] = rng.choice([rng.choice(opcodes), rng.randrange(9)])
        try:
            json.loads(json_line(SAFE.decode(bytes(payload)), JsonStyle()))
        except DataError:
            refused += 1
    assert 0 < refused < 3000


def test_the_encoder_writes_built_in_types_deterministically():
    text = "shared"
    row = Example(a=Int64List([1]), b=[Opaque(b"x"), text, text])
    copied = {"a": [1], "b": [b"x", text, "".join(["sha", "red"])]}
    assert SAFE.encode(row) == SAFE.encode(copied)
    assert pickle.loads(SAFE.encode(row)) == copied


def test_the_encoder_reads_json_forms():
    row = {"blob": {"base64": "/w=="}, "scores": [1.0, "Infinity"], "name": "NaN"}
    expected = {"blob": b"\xff", "scores": [1.0, math.inf], "name": "NaN"}
    assert pickle.loads(SAFE.encode(row)) == expected
