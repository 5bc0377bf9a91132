"""The row walker: values, JSON, Examples, limits, and the twin against the core."""

import math
import random
import struct
from datetime import date
from decimal import Decimal

import pytest

from tests.avro.kit import (
    Read,
    array,
    block,
    encoded,
    fastavro_file,
    fastavro_rows,
    header,
    logical,
    long,
    needs_core,
    random_table,
    raw_file,
    record,
    sized,
)
from tests.support import example, frames
from tfr_cli.errors import LimitError
from tfr_cli.formats.avro.batch import CompiledSchema
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.tfrecord.to_example import encode_payloads
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle, json_line
from tfr_cli.native import TWINS
from tfr_cli.native.avro import rows as avro
from tfr_cli.native.avro.logical import logical_value

ENUM = {"type": "enum", "name": "E", "symbols": ["a", "b"]}
CHAIN = record("Link", next=["null", "Link"])
DECIMAL = logical("decimal", "bytes", precision=9, scale=2)


def assert_json_is_of_the_rows(read):
    for quote in (False, True):
        lines = b"".join(json_line(row, JsonStyle(quote)) for row in read.rows())
        assert read.text(quote_ints=quote) == lines


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_read_as_fastavro_reads_them(seed):
    data = fastavro_file(*random_table(seed), codec="deflate", sync_interval=200)
    read = Read(data)
    assert (repr(read.rows(exact=True)), read.problems) == (repr(fastavro_rows(data)), [])
    assert_json_is_of_the_rows(read)
    rows = read.rows()
    assert next(read.batches[0].take([5, 1]).decode()).rows == [rows[5], rows[1]]


@pytest.mark.parametrize(
    ("schema", "stored", "expected"),
    [
        ("float", struct.pack("<f", 4.3), 4.3),
        ("double", struct.pack("<d", -math.inf), "-Infinity"),
        ("long", long(-(2**63)), -(2**63)),
        ("bytes", sized(b"\xff"), {"base64": "/w=="}),
        (array("int"), long(-2) + sized(b"\2\4") + b"\2\6\0", [1, 2, 3]),
        ({"type": "map", "values": "int"}, b"\6\2k\2\2j\4\2k\6\0", {"k": 3, "j": 2}),
        (logical("date", "int"), long(-719162), "0001-01-01"),
        (logical("date", "int"), long(2932897), 2932897),
        (logical("date", "long"), long(1), 1),
        (logical("time-millis", "int"), long(3_723_004), "01:02:03.004000"),
        (logical("time-micros"), long(-1), -1),
        (logical("timestamp-millis"), long(-1), "1969-12-31T23:59:59.999000+00:00"),
        (logical("timestamp-micros"), long(2**63 - 1), 2**63 - 1),
        (logical("timestamp-nanos"), long(-(2**63)), "1677-09-21T00:12:43.145224192+00:00"),
        (logical("local-timestamp-nanos"), long(10**9), "1970-01-01T00:00:01"),
        (logical("local-timestamp-millis"), long(0), "1970-01-01T00:00:00"),
        (
            logical("uuid", "fixed", size=16),
            bytes(range(16)),
            "00010203-0405-0607-0809-0a0b0c0d0e0f",
        ),
        (logical("uuid", "fixed", size=2), b"ab", "ab"),
        (logical("uuid", "string"), sized(b"not one"), "not one"),
        (logical("duration", "fixed", size=12), struct.pack("<3I", 1, 2, 3004), "P1M2DT3.004S"),
        (DECIMAL, sized(b"\xfb"), "-0.05"),
        (DECIMAL, sized(b""), "0.00"),
        (DECIMAL | {"scale": 10}, sized(b"a"), "a"),
        (logical("decimal", "fixed", size=1, precision=3), b"a", "a"),
        (logical("big-decimal", "bytes"), sized(sized(b"\x7b") + long(-2)), "12300"),
        (
            logical("big-decimal", "bytes"),
            sized(sized(b"\x7b") + long(-(2**30))),
            "1.23E+1073741826",
        ),
        (logical("big-decimal", "bytes"), sized(b"oops"), "oops"),
        (logical("unheard-of", "int"), long(7), 7),
    ],
)
def test_values_as_json(schema, stored, expected):
    read = Read(raw_file(schema, stored))
    assert read.json() == [expected]
    assert_json_is_of_the_rows(read)


def test_dates_across_the_calendar():
    days = [*range(-719162, 2932897, 1009), *range(10_900, 11_400), *range(47_400, 47_600)]
    read = Read(raw_file(logical("date", "int"), *map(long, days)))
    assert read.json() == [date.fromordinal(day + 719163).isoformat() for day in days]


def test_decimals_of_every_size():
    rng = random.Random(0)
    numbers = [rng.randbytes(rng.choice([0, 1, 2, 8, 17, 420, 1024, 1025])) for _ in range(300)]
    numbers += [b"\x80\0\0", b"\0\0", b"\xff\xff"] * 20
    scales = [0, 1, -1, 5, 999, 1000, 1003, -990, -1000, 3000, -(2**31)]
    rows = [sized(sized(number) + long(rng.choice(scales))) for number in numbers]
    read = Read(raw_file(logical("big-decimal", "bytes"), *rows))
    assert {type(row) for row in read.rows()} == {Decimal, bytes}
    assert_json_is_of_the_rows(read)


@pytest.mark.parametrize(
    ("schema", "stored", "words"),
    [
        ("boolean", b"\2", "boolean"),
        ("int", long(2**31), "too large"),
        ("long", b"\xff" * 9 + b"\2", "too large"),
        ("string", sized(b"\xed\xa0\x80"), "UTF-8"),
        ("bytes", long(-1), "negative"),
        ("bytes", long(2**62), "past the block's end"),
        (ENUM, long(-1), "enum index"),
        (["null", "int"], long(-1) + b"\0", "union index"),
        (array("int"), long(-1) + long(2) + b"\2\0", "stated size"),
        (array("int"), long(-(2**63)) + b"\0", "past the block's end"),
        ("int", b"\2\2", "left over"),
    ],
)
def test_unsound_rows(schema, stored, words):
    read = Read(raw_file(schema, stored))
    assert (read.rows(), read.codes) == ([], ["avro-block"])
    assert words in read.problems[0].message


def test_depth_limit():
    assert not Read(raw_file(CHAIN, b"\2" * 99 + b"\0")).problems
    assert Read(raw_file(CHAIN, b"\2" * 100 + b"\0")).codes == ["limit"]
    assert Read(raw_file(record("Endless", next="Endless"), b"")).codes == ["limit"]


def test_rows_too_deep_for_fastavro_are_refused_without_the_core():
    deep = Read(raw_file(CHAIN, b"\2" * 19_999 + b"\0"), depth=10**30).batches[0]
    with pytest.raises(LimitError, match="needs the compiled core"):
        TWINS["avro_rows"](deep.compiled.program, deep.data, 1, True, logical_value)


@needs_core
def test_the_core_reads_any_depth():
    deep = Read(raw_file(CHAIN, b"\2" * 19_999 + b"\0"), depth=10**30)
    assert deep.text() == b'{"next":' * 20_000 + b"null" + b"}" * 20_000 + b"\n"
    assert len(deep.rows()) == 1


def test_expansion_limit():
    nulls = array("null")
    assert Read(raw_file(nulls, long(5) + b"\0"), expansion=5).rows() == [[None] * 5]
    assert Read(raw_file(nulls, long(3) * 2 + b"\0"), expansion=5).codes == ["limit"]
    assert Read(raw_file(nulls, long(2**62) + b"\0")).codes == ["limit"]
    assert not Read(raw_file(array(["null", "int"]), long(9) + bytes(10)), expansion=5).problems
    assert Read(header("null") + block(2**62, b"")).codes == ["limit"]
    assert Read(header(record()) + block(3, b"")).rows() == [{}] * 3
    doubling = record("R0", a="null")
    for level in range(1, 80):
        doubling = record(f"R{level}", a=doubling, b=f"R{level - 1}")
    assert Read(raw_file(doubling, b"")).codes == ["limit"]


def test_rows_that_stand_for_much_get_batches_of_their_own():
    read = Read(raw_file(array("null"), *[long(9_000_000) + b"\0"] * 50))
    assert [batch.count for batch in read.batches] == [1] * 50


def test_unwrap():
    read = Read(fastavro_file(record(a=array("int"), b=array("int")), [{"a": [1], "b": [2]}]))
    assert read.text(unwrap=frozenset("a")) == b'{"a":1,"b":[2]}\n'


def examples_of(schema, rows):
    batch = Read(fastavro_file(schema, rows)).batches[0]
    *warnings, made = encode_payloads(batch, WriteOptions("tfrecord"))
    return bytes(made.data), warnings


def test_examples():
    point = record("P", x="double", on=["null", "boolean"])
    schema = record(z="long", tags=array(["string", "null"]), p=point, q=["null", "P"], e=ENUM)
    schema["fields"].append({"name": "b", "type": array("float"), "tfr.name": "a/b"})
    rows = [
        {"z": -1, "tags": ["é", ""], "p": {"x": 4.3, "on": True}, "q": None, "e": "b", "b": [0.5]},
        {
            "z": 0,
            "tags": [],
            "p": {"x": 1.0, "on": None},
            "q": {"x": 2.0, "on": False},
            "e": "a",
            "b": [],
        },
    ]
    expected = [
        {"a/b": [0.5], "e": ["b"], "p/on": [1], "p/x": [4.3], "tags": ["é", ""], "z": [-1]},
        {
            "a/b": float,
            "e": ["a"],
            "p/x": [1.0],
            "q/on": [0],
            "q/x": [2.0],
            "tags": bytes,
            "z": [0],
        },
    ]
    assert examples_of(schema, rows) == (frames(map(example, expected)), [])


def test_examples_are_refused_where_float32_changes_a_whole_part():
    values = [[4.3, math.nan, math.inf], [1700000001.0, 0.1 + 0.2], [1e-60, 2.0**24 + 1]]
    _, (warning,) = examples_of(record(t=array("double")), [{"t": t} for t in values])
    assert warning.message == "float32 changes 't': 1700000001 becomes 1700000000.0"
    assert (warning.place.record, warning.topic, warning.repeats) == (1, "t", 2)


def same_both_ways(name, *args):
    result = getattr(avro, name)(*args)
    assert repr(TWINS[name](*args)) == repr(result), name
    return result


@pytest.mark.parametrize("seed", range(75))
@needs_core
def test_the_twin_equals_the_core_on_mutated_bytes(seed):
    schema, rows = random_table(seed, 3)
    compiled, rng = CompiledSchema(schema, Limits(depth=4, expansion=50)), random.Random(seed)
    sound = encoded(schema, rows)
    for attempt in range(40):
        data = bytearray(sound)
        for _ in range(attempt % 3):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 1])] = rng.randbytes(rng.choice([0, 1, 1, 1]))
        walk = (compiled.program, data, 3)
        if same_both_ways("avro_scan", *walk, 20)[0]:
            continue
        same_both_ways("avro_offsets", *walk)
        same_both_ways("avro_rows", *walk, attempt % 2, logical_value)
        if seed % 4:
            same_both_ways("avro_rearrange", *walk, (2, b"new", 0))
