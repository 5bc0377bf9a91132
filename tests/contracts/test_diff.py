"""`tfr diff`."""

import gzip
import json
import math
from collections import Counter
from contextlib import ExitStack
from random import Random

import pytest

from tests.contracts.records import unpacked, wild_features
from tests.support import entry, example, field, frames, sequence_example, tfr, write_records
from tfr_cli.native.example.diff import SECOND_SIDE, digest_records
from tfr_cli.operations.diff.digests import Digests

ORDERS = pytest.mark.parametrize("order", [[], ["--unordered"]])


def diff(tmp_path, ours, theirs, *flags, code):
    a, b = write_records(tmp_path / "a", ours), write_records(tmp_path / "b", theirs)
    return tfr("diff", a, b, *flags, code=code)


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@ORDERS
def test_sharding_compression_and_key_order_do_not_count(tmp_path, order):
    random = Random(1)
    rows = [wild_features(random) for _ in range(200)]
    others = [example({k: v for k, v in reversed(row.items()) if v is not None}) for row in rows]
    write_records(tmp_path / "b" / "1.tfrecord", others[:77])
    (tmp_path / "b" / "2.tfrecord.gz").write_bytes(gzip.compress(frames(others[77:])))
    run = tfr("diff", "-", tmp_path / "b", *order, stdin=frames(map(example, rows)))
    assert "same 200 records" in run.out


@ORDERS
def test_encodings_do_not_count(tmp_path, order):
    other_nan = field(1, entry("x", field(2, field(1, b"\x01\x00\xc0\xff"))))
    ours = [example(x=[math.nan]), example(n=[1, 2]), example(n=[1])]
    theirs = [other_nan, field(1, entry("n", unpacked([1, 2]))), sequence_example({"n": [1]}, {})]
    diff(tmp_path, ours, theirs, *order, code=0)
    diff(tmp_path, ours[:2], theirs[:2], "-d", "bytes", *order, code=1)


@ORDERS
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (example(a=[1]), example(a=[1.0])),
        (example(a=int), example()),
        (example(a=int), example(a=float)),
        (example(a=["ab", "c"]), example(a=["a", "bc"])),
        (example(a=[1]), example(a=[1]) + field(7, b"hidden")),
        (sequence_example({}, {"w": [[1], [2]]}), sequence_example({}, {"w": [[1, 2]]})),
        (sequence_example({}, {"w": [int]}), sequence_example({}, {"w": [float]})),
        (b"\xff\x00", b"\xff\x01"),
    ],
)
def test_what_does_count(tmp_path, ours, theirs, order):
    report = diff(tmp_path, [ours], [theirs], "--json", *order, code=1).json
    assert not report["equal"] and report["differences"][0]["features"]
    diff(tmp_path, [ours], [theirs], *order, code=1)


def test_counts_and_the_first_differences(tmp_path):
    ours = [example(id=[n], v=list(range(500))) for n in range(30)]
    theirs = [*ours[:3], example(id=[3], v=[*range(499), 7], new=["x"]), *ours[:25]]
    report = diff(tmp_path, ours, theirs, "--json", code=1).json
    assert (report["changed"], report["a"]["only"], report["b"]["records"]) == (26, 1, 29)
    first, *_, last = report["differences"]
    assert first["a"]["index"] == 3 and (last["a"]["index"], last["b"]) == (29, None)
    assert first["features"][0] == {"feature": "new", "a": None, "b": ["x"]}
    text = diff(tmp_path, ours, theirs, code=1).out
    assert "v, from value 499 on\n    - [499]\n    + [7]" in text
    assert "26 of 29 records differ, and 1 record is only in the first." in text


def test_unordered_counts_copies_and_pairs_a_changed_record(tmp_path):
    one, two = example(id=[1], x=[1]), example(id=[2], x=[2])
    ours, theirs = [one, one, one, two], [example(id=[2], x=[5]), one]
    report = diff(tmp_path, ours, theirs, "--unordered", "--json", code=1).json
    assert (report["a"]["only"], report["b"]["only"]) == (3, 1)
    repeated, changed = report["differences"]
    assert (repeated["a"]["copies"], repeated["b"]) == (2, None)
    assert changed["features"] == [{"feature": "x", "a": [2], "b": [5]}]


@ORDERS
@pytest.mark.parametrize("suffix", ["avro", "parquet", "jsonl", "csv"])
def test_a_conversion_equals_its_source(tmp_path, suffix, order):
    payloads = [
        example({"a/b": [2**60], "x": [math.nan], "v": float, "zip": ["7"], "blob": [b"\xff"]}),
        example({"a/b": [1], "x": [1.0], "v": [0.1, 2.0], "zip": ["8"], "none": None}),
    ]
    source, other = write_records(tmp_path / "a", payloads), tmp_path / f"b.{suffix}"
    tfr("convert", source, "-o", other)
    tfr("convert", source, "-o", tmp_path / "c.avro")
    tfr("diff", source, other, *order)
    tfr("diff", other, tmp_path / "c.avro", *order)
    tfr("diff", other, write_records(tmp_path / "d", payloads[:1] * 2), *order, code=1)


@ORDERS
def test_tables_keep_their_precision(tmp_path, order):
    ours = lines(tmp_path / "a.jsonl", [{"x": 0.1, "o": {"n": 1, "none": None}}])
    tfr("diff", ours, lines(tmp_path / "b.jsonl", [{"o": {"n": 1.0}, "x": 0.1}]), *order)
    theirs = lines(tmp_path / "c.jsonl", [{"x": 0.1000000001, "o": {"n": 1}}])
    assert "0.1000000001" in tfr("diff", ours, theirs, *order, code=1).out


@ORDERS
def test_a_row_that_no_example_can_hold_is_a_difference(tmp_path, order):
    rows = [{"a": [1]}, {"a": [1, None]}, 5, {"a": 1}]
    data = write_records(tmp_path / "a", [example(a=[1])] * 4)
    report = tfr("diff", "--json", data, lines(tmp_path / "b.jsonl", rows), *order, code=1).json
    assert [pair["b"]["index"] for pair in report["differences"] if pair["b"]] == [1, 2]


@ORDERS
def test_damage_is_an_error_and_not_a_difference(tmp_path, order):
    data = tmp_path / "a"
    data.write_bytes(frames([example(a=[1])] * 3)[:-2])
    run = tfr("diff", data, data, *order, code=1)
    assert run.out == "" and "record 2" in run.err
    assert "does not parse" in diff(tmp_path, [b"\xff"], [b"\xff"], "-d", "example", code=1).err
    tfr("diff", data, tmp_path / "absent", code=4)


@pytest.mark.parametrize("distinct", [1, 300, 20_000])
def test_spilling_gives_the_same_multisets(distinct):
    random = Random(distinct)
    sides = [[b"%d" % random.randrange(distinct) for _ in range(n)] for n in (6000, 5000)]
    with ExitStack() as cleanup:
        digests = Digests(1, cleanup)
        for payloads, side in zip(sides, (0, SECOND_SIDE), strict=True):
            for at in range(0, len(payloads), 100):
                digests.add(digest_records(frames(payloads[at : at + 100]), False, side + at))
        found = digests.unmatched(3)
    for (total, earliest), ours, theirs in zip(found, sides, sides[::-1], strict=True):
        surplus = Counter(ours) - Counter(theirs)
        assert total == surplus.total()
        assert earliest == [(ours.index(p), count) for p, count in list(surplus.items())[:3]]
