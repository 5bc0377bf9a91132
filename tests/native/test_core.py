"""The compiled core against its twins and against the libraries that they stand in for."""

import json
import os
import random
import struct
import subprocess
import sys
from array import array
from decimal import Decimal

import google_crc32c
import numpy as np
import pytest

from tests.support import (
    entry,
    example,
    field,
    frames,
    header,
    needs_core,
    sequence_example,
    varint,
)
from tfr_cli.decoders.example import ROW_TYPES
from tfr_cli.decoders.messages import message_class
from tfr_cli.formats.tfrecord.crc import implied_length
from tfr_cli.model.values import JsonStyle, json_line
from tfr_cli.native import TWINS, floats
from tfr_cli.native.example import views as examples
from tfr_cli.native.example import wire as example_wire
from tfr_cli.native.example.projection import project_examples
from tfr_cli.native.example.writer import frame_examples
from tfr_cli.native.frames import framing, index, records
from tfr_cli.native.frames import search as frame_search

pytestmark = needs_core


def both(function, *args):
    """The function's result, which its twin must give too."""
    assert function is not TWINS[function.__name__]
    result = function(*args)
    assert repr(TWINS[function.__name__](*args)) == repr(result)
    return result


@pytest.mark.parametrize("without_instruction", ["", "1"])
def test_crc_equals_the_library_at_every_length(without_instruction):
    script = (
        "import random, google_crc32c as g\n"
        "from tfr_cli.native.frames.framing import extend_crc as e\n"
        "for n in [*range(420), 1535, 1536, 1537, 70_001]:\n"
        "    d = random.Random(n).randbytes(n)\n"
        "    assert (e(0, d), e(7, d)) == (g.value(d), g.extend(7, d)), n"
    )
    env = {"TFR_NO_CRC_INSTRUCTION": "1"} if without_instruction else {}
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | env).returncode == 0


def test_frames_are_the_bytes_that_tensorflow_writes():
    assert both(framing.pack_frames, [b"", b"abc"]).hex() == (
        "000000000000000029039807d8ea82a2" + "0300000000000000b099490e6162636e57f121"
    )


def test_a_length_follows_from_its_crc():
    for length in (0, 1, 35_615, 2**32 - 1):
        crc = framing.masked(google_crc32c.value(struct.pack("<Q", length)))
        assert implied_length(crc) == length


def test_scanning_frames():
    rng = random.Random(1)
    for _ in range(200):
        payloads = [rng.randbytes(rng.randrange(40)) for _ in range(rng.randrange(6))]
        data = frames(payloads)
        assert both(framing.scan_frames, data, len(data), True) == (len(payloads), len(data))
        assert both(framing.split_frames, data) == payloads
        assert len(both(framing.frame_offsets, data)) == 8 * (len(payloads) + 1)
        noise = rng.randbytes(rng.randrange(30))
        assert both(frame_search.find_header, noise + data) == (len(noise) if data else -1)
        both(framing.scan_frames, data[: rng.randrange(99)] + noise, rng.randrange(99), False)


def test_searching_with_running_crcs():
    rng = random.Random(5)
    for _ in range(200):
        step, phase = rng.choice([1, 8, 256]), rng.randrange(8)
        false = b"".join(header(rng.randrange(9, 1500)) for _ in range(rng.randrange(9)))
        data = memoryview(bytes(8) + false + frames([rng.randbytes(1500)]))
        running = array("Q", bytes(8) + both(frame_search.running_crcs, 0, data[phase:], step))
        points = (memoryview(running), phase, step)
        start, stop = sorted(rng.sample(range(len(data)), 2))
        crc = both(frame_search.crc_between, data, start, stop, *points)
        assert crc == google_crc32c.value(bytes(data[start:stop]))
        found = both(frame_search.find_possible_frame, data, len(data), len(data), 9999, *points)
        assert found == both(frame_search.find_final_header, data) == 8 + len(false)
        both(
            frame_search.find_possible_frame, data[:stop], start, rng.randrange(3000), 900, *points
        )


def test_floats_have_their_shortest_spelling():
    rng = random.Random(2)
    bits = [rng.getrandbits(32) for _ in range(4000)] + [e << 23 for e in range(1, 255)] + [1, 2]
    bits += [rng.randrange(109 << 23, 151 << 23) for _ in range(8000)]  # The usual magnitudes.
    values = [v for v in np.array(bits, "u4").view("f4") if np.isfinite(v)]
    payload = frames([example(x=[float(v) for v in values])])
    text = both(examples.examples_to_json, payload, 0, False, False, ())[0]
    spelled = json.loads(text, parse_float=Decimal, parse_int=pytest.fail)["x"]
    assert spelled == [Decimal(np.format_float_scientific(v)) for v in values]
    assert [both(floats.shortest, float(v)) for v in values] == list(map(float, spelled))


def test_the_float_that_double_rounding_would_change_survives():
    value = struct.unpack("<f", struct.pack("<I", 0x15AE43FD))[0]
    for nearby in (value, float(np.nextafter(np.float32(value), np.float32(1)))):
        assert np.float32(both(floats.shortest, nearby)) == np.float32(nearby)


def test_integers_of_every_length():
    edges = [base**power + step for base in (2, 10) for power in range(19) for step in (-1, 0)]
    values = [*range(20_000), *edges, *(-edge for edge in edges), 2**63 - 1, -(2**63), 2**56]
    text = both(examples.examples_to_json, frames([example(x=values)]), 0, False, False, ())[0]
    assert text.decode() == '{"x":' + str(values).replace(" ", "") + "}\n"


def test_the_json_form():
    payload = example(
        {"image/encoded": [b"\xff\xd8\xff\xe0"], "none": None, "label": [7]},
        score=[4.3, 1.0, float("nan"), float("-inf")],
        name=["café\n"],
        empty=int,
    )
    assert both(examples.examples_to_json, frames([payload]), 0, False, False, ())[0].decode() == (
        '{"empty":[],"image/encoded":[{"base64":"/9j/4A=="}],"label":[7],"name":["café\\n"],'
        '"none":null,"score":[4.3,1.0,"NaN","-Infinity"]}\n'
    )


def random_values(rng):
    count = rng.choice([1, 1, 2, 20])
    return rng.choice(
        [
            None,
            rng.choice([int, float, bytes]),
            [rng.choice([0, -1, 2**63 - 1, -(2**63), rng.randrange(999)]) for _ in range(count)],
            [rng.uniform(-9, 9) * 10.0 ** rng.randrange(-9, 20) for _ in range(count)],
            [rng.choice([b"", 'é"\\'.encode(), rng.randbytes(5)]) for _ in range(count)],
        ]
    )


def random_payload(rng):
    def names():
        return rng.sample(
            ["a", "ab", "é", "", "image/object/x", "image/object/y"], rng.randrange(5)
        )

    context = {name: random_values(rng) for name in names()}
    if rng.random() < 0.7:
        return example(context)
    lists = {name: [random_values(rng) for _ in range(rng.randrange(3))] for name in names()}
    return sequence_example(context, lists)


def as_protobuf_reads(payload):
    def values(feature):
        kind = feature.WhichOneof("kind")
        return kind and list(getattr(feature, kind).value)

    message = message_class("SequenceExample").FromString(payload)
    lists = message.feature_lists.feature_list
    return {
        "context": {name: values(value) for name, value in sorted(message.context.feature.items())},
        "feature_lists": {name: list(map(values, lists[name].feature)) for name in sorted(lists)},
    }


def test_examples_read_as_protobuf_reads_them_also_when_joined_or_mutated():
    rng = random.Random(3)
    accepted = 0
    for _ in range(1500):
        payload = bytearray(random_payload(rng) + (random_payload(rng) * rng.randrange(2)))
        if payload and rng.random() < 0.5:
            payload[rng.randrange(len(payload))] = rng.choice(
                [0, 8, 10, 18, 26, rng.randrange(256)]
            )
        flags, data = both(example_wire.inspect_example, bytes(payload)), frames([bytes(payload)])
        style = JsonStyle(rng.random() < 0.5, frozenset(["a"]))
        text = both(examples.examples_to_json, data, 0, False, *style)[0]
        typed = both(examples.decode_examples, data, 0, False, ROW_TYPES)[0]
        assert text == b"".join(json_line(row, style) for row in typed)
        if not flags & (example_wire.MALFORMED | example_wire.UNKNOWN_INNER):
            accepted += 1
            rows = both(examples.decode_examples, data, 0, True, None)[0]
            assert repr(rows) == repr([as_protobuf_reads(bytes(payload))])
    assert accepted > 700


UNEVEN = [1, 300, -1, 2**55, 2**56, 0] * 4


@pytest.mark.parametrize(
    ("body", "values", "flags"),
    [
        (field(3, b"\x08\x01\x08\x02"), [1, 2], 0),
        (field(3, field(1, b"\x01") + field(1, b"\x02")), [1, 2], example_wire.SPLIT_LIST),
        (field(3, field(1, b"\x01")) * 2, [1, 1], example_wire.SPLIT_LIST),
        (field(1, field(1, b"x")) + field(3, field(1, b"\x05")), [5], example_wire.TWO_KINDS),
        (field(3, b"".join(b"\x08" + varint(n) for n in UNEVEN)), UNEVEN, 0),
        (field(2, b"\x0d\0\0\x80?" * 9), [1.0] * 9, 0),
        (field(3, b"\x08\x01" * 9 + field(1, b"\x02")), [1] * 9 + [2], example_wire.SPLIT_LIST),
        (field(3, field(1, varint(-1) * 3)), [-1] * 3, 0),
        (field(3, field(1, b"\x01" * 9 + b"\x80" * 10 + b"\x01")), None, example_wire.MALFORMED),
        (field(2, field(1, b"abc")), None, example_wire.MALFORMED),
    ],
)
def test_unusual_encodings(body, values, flags):
    payload = field(1, entry("a", body))
    assert both(example_wire.inspect_example, payload) == flags
    rows = both(examples.decode_examples, frames([payload]), 0, False, None)[0]
    assert rows == ([{"a": values}] if values else [])


def test_projecting_on_the_wire_gives_the_bytes_that_rows_give():
    rng = random.Random(4)
    names = {"a": "z", "ab": None, "é": "a", "": "image/object/x"}
    classes = (*ROW_TYPES[1:4], ROW_TYPES[0], ROW_TYPES[4])
    for _ in range(500):
        data, others = frames([random_payload(rng)]), rng.random() < 0.5
        projected, count, _ = both(project_examples, data, 0, False, names, others)
        (row,) = examples.decode_examples(data, 0, False, ROW_TYPES)[0]
        clash = False
        for part in row.values() if type(row) is ROW_TYPES[4] else [row]:
            pairs = [(names.get(n, n if others else None), part.pop(n)) for n in list(part)]
            kept = [(name, values) for name, values in pairs if name is not None]
            part.update(kept)
            clash |= len(part) < len(kept)
        assert count == (not clash)
        assert clash or projected == frame_examples([row], {}, classes)[0]


def test_choosing_and_sorting_records():
    data, offsets = b"abbccc", array("Q", [0, 1, 3, 6])
    assert both(records.gather, data, offsets, array("Q", [2, 0]))[0] == b"ccca"
    low, high = both(records.draw_rows, -5, 10, 1000, array("Q", [2**62]))
    assert len(low) + len(high) == 8000
    assert 200 < len(low) / 8 < 300
    both(records.draw_keys, 2**70, 3, 5)
    keys, numbers = array("Q", [2**63, 1, 5]), array("q", [7, -1, 9])
    entries = both(records.make_entries, data, offsets, keys, 4, numbers, numbers)
    assert both(records.sort_entries, entries)[0] == b"bbccca"
    assert [n for n, b in enumerate(both(records.deal_entries, entries, 56)) if b] == [0, 128]


def test_index_lines():
    assert both(index.index_lines, array("Q", [0, 19, 35]).tobytes(), 5) == b"5 19\n24 16\n"
    assert both(index.index_ends, b"5 19\r\n24 16\n41 1\n", 5) == (
        array("Q", [24, 40]).tobytes(),
        12,
    )
    assert both(index.index_ends, b"0 19", 0) == (b"", 0)
