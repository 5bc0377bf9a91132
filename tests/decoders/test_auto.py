"""What `auto` takes a payload for."""

import gzip
import pickle
import random
import struct
import subprocess
import sys

import pytest

from tests.support import (
    ROOT,
    SAMPLES,
    example,
    field,
    needs_samples,
    payloads_of,
    sequence_example,
)
from tfr_cli.decoders.auto import judge, looks_pickled


@pytest.mark.parametrize(
    "payload, name",
    [
        (example(a=[1], none=None), "example"),
        (example(), "example"),
        (field(1, field(1, field(1, b"no value"))), "example"),
        (sequence_example({"id": [1]}, {"x": [[1.0]]}), "sequence-example"),
        (example(a=[1]) + field(7, b"more"), "proto"),
        (field(1, example(a=[1])) + field(1, example(a=[2])), "proto"),
        (b"\x08\x96\x01", "proto"),
        (field(12, b"some text") + b"\x08\x01", "proto"),
        (b"\x09" + struct.pack("<d", 9.5) + b"\x10\x02" + field(3, b"apples"), "proto"),
        (b"\x08\x01" + field(2, b"name"), "proto"),
        (b"\x08\x01" + field(2, b""), "proto"),
        (bytes.fromhex("0801120022040000c03f"), "tensor"),
        (b' {"a": NaN}\n', "json"),
        (b"[1]", "json"),
        (b"123", "utf-8"),
        (b'"quoted"', "utf-8"),
        (b"[INFO] done [ok]", "utf-8"),
        (b'{"a":1,"a":2}', "utf-8"),
        (b"hi", "utf-8"),  # Also field 13, holding 105.
        (b"Mrs.", "utf-8"),  # Also a pickled 29554.
        ("日本語\n".encode(), "utf-8"),
        (b"\x1b[31mred\x1b[0m", "utf-8"),
        (b"\x00\x01\x02", "bytes"),
        (b"\xff\xd8\xff\xe0", "bytes"),
    ],
)
def test_judgements(payload, name):
    assert judge(payload) == name
    assert not looks_pickled(payload)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("value", [{"a": 1}, [1], "text", (1, 2)])
def test_a_pickle_is_only_suggested(value, protocol):
    payload = pickle.dumps(value, protocol)
    assert looks_pickled(payload)
    assert judge(payload) == "bytes"


@pytest.mark.parametrize("length", [2, 3, 4, 5, 8, 9, 16, 32, 100])
def test_random_bytes_rarely_pass_for_a_message(length):
    rng = random.Random(length)
    names = [judge(rng.randbytes(length)) for _ in range(2000)]
    assert sum(name not in ("bytes", "utf-8") for name in names) < 30


@needs_samples
@pytest.mark.parametrize(
    "folder, name",
    [
        ("tf-ranking", "proto"),
        ("nucleus", "proto"),
        ("tensorboard-reducer", "event"),
        ("magenta", "utf-8"),
        ("gdmix", "sequence-example"),
        ("tensor2robot", "example"),
        ("tfx/penguin", "example"),
    ],
)
def test_the_public_samples(folder, name):
    names = set()
    for path in (SAMPLES / "tfrecord" / folder).rglob("*.*"):
        data = path.read_bytes()
        names.update(map(judge, payloads_of(gzip.decompress(data) if data[0] == 0x1F else data)))
    assert names == {name}


def test_judging_an_example_imports_nothing_heavy():
    script = (
        f"import sys; from tfr_cli.decoders.auto import judge; judge({example(a=[1])!r});"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert {"google.protobuf", "json", "pickle", "importlib.metadata"}.isdisjoint(modules)
