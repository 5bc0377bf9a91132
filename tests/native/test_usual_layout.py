"""The short way through Examples as TensorFlow writes them gives what the full parser gives."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import entry, example, feature, field, frames, needs_core
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.formats.batch import Places
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.schema import Array
from tfr_cli.model.types import optional, record_of
from tfr_cli.native import TWINS
from tfr_cli.native.example import profile
from tfr_cli.native.example.views import decode_examples

pytestmark = needs_core
TYPES = {"": "long", "n": "long", "x": "float", "text": "bytes", "a long name, é" * 8: "bytes"}
SCHEMA = record_of({name: optional(Array(type_)) for name, type_ in TYPES.items()})


def random_values(rng, type_):
    class_, make = {
        "long": (int, lambda: rng.choice([0, 127, 128, -1, rng.getrandbits(63)])),
        "float": (float, lambda: rng.randrange(100) / 4),
        "bytes": (bytes, lambda: rng.choice([b"", b"ab", b"x" * rng.randrange(105, 130)])),
    }[type_]
    count = rng.choice([1, 1, 1, 1, 1, 0, 2, 40, None])
    return None if count is None else [make() for _ in range(count)] or class_


def random_payload(rng, wounds):
    """Its features come in any order, and with `wounds` may be there twice or have a bad byte."""
    names = [name for name in TYPES if rng.random() < 0.9]
    names += names[:1] if rng.random() < wounds else []
    if rng.random() < 0.2:
        rng.shuffle(names)
    entries = (entry(name, feature(random_values(rng, TYPES[name]))) for name in names)
    payload = bytearray(field(1, b"".join(entries)))
    if rng.random() < wounds:
        payload[rng.randrange(min(len(payload), 60))] ^= 1 << rng.randrange(8)
    return bytes(payload)


def test_columns_hold_the_values_of_the_rows():
    rng, taken = random.Random(0), 0
    for _ in range(600):
        payloads = [random_payload(rng, 0.15) for _ in range(rng.choice([1, 2, 6]))]
        batch = FrameBatch.of(payloads, Places("f", 0), "example", DecoderOptions())
        if columns := batch.columns(SCHEMA):
            taken += 1
            (rows,) = batch.decode(exact=True)
            expected = [{name: row.get(name) for name in TYPES} for row in rows.rows]
            assert repr(next(columns.decode(exact=True)).rows) == repr(expected)
    assert taken > 350


def test_columns_go_on_through_many_blocks_of_records_that_are_mostly_alike():
    rng, payloads = random.Random(3), []
    while len(payloads) < 700:
        payloads += [random_payload(rng, 0)] * rng.choice([1, 1, 5, 70])
    batch = FrameBatch.of(payloads, Places("f", 0), "example", DecoderOptions())
    (rows,), (from_columns,) = batch.decode(exact=True), batch.columns(SCHEMA).decode(exact=True)
    assert from_columns.rows == [{name: row.get(name) for name in TYPES} for row in rows.rows]


def test_a_profile_is_that_of_the_twin():
    rng = random.Random(1)
    for _ in range(20):
        runs = [frames(random_payload(rng, 0.15) for _ in range(5)) for _ in range(8)]

        def profiled(get, runs=runs):
            state = get("new_profile")(100)
            steps = [get("profile_examples")(state, run, 0) for run in runs]
            return steps, get("read_profile")(state)

        assert profiled(vars(profile).get) == profiled(TWINS.get)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_row_has_nothing_of_the_rows_that_were_decoded_before_it(threads):
    rng = random.Random(2)
    shapes = [{}, {"a": [1]}, {"a": [2], "b": [3]}, {"a": [4], "c": None}, {"b": [5]}]
    rows = [row for _ in range(100) for row in [rng.choice(shapes)] * rng.randrange(1, 5)]

    def decoded(row):
        (found,), _, _ = decode_examples(frames([example(row)]), 0, False, None)
        copy, found["changed by the caller"] = dict(found), 1
        return copy

    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(decoded, rows)) == rows
