"""Seeded records for the tests of contracts, schemas and differences."""

import json
import math
import struct

from tests.support import entry, example, feature, field, sequence_example, varint

NAMES = ["a", "ab", "label", "é", "image/object/bbox/xmin", "image/other!/bbox/xmin", 'q"\n\\']
VALUES = {
    int: [0, 1, 2, -1, 300, 2**63 - 1, -(2**63)],
    float: [0.0, -0.0, 0.1, 1.5, math.nan, math.inf],
    bytes: [b"", b"a", "é".encode(), b"\xff", b"a text that is longer than sixteen"],
}


def values(random, kind=None, length=None):
    kind = kind or random.choice(list(VALUES))
    length = random.choice([0, 1, 1, 2, random.randrange(14)]) if length is None else length
    return random.choices(VALUES[kind], k=length) or kind


def wild_features(random):
    names = random.sample(NAMES, random.randrange(len(NAMES) + 1))
    return {name: None if random.random() < 0.15 else values(random) for name in names}


def wild_record(random):
    """Any kinds and lengths; now and then with feature lists."""
    if random.random() < 0.7:
        return example(wild_features(random))
    lists = {name: list(wild_features(random).values()) for name in random.sample(NAMES, 2)}
    return sequence_example(wild_features(random), lists)


def unpacked(numbers):
    if isinstance(numbers[0], float):
        return field(2, b"".join(b"\x0d" + struct.pack("<f", number) for number in numbers))
    return field(3, b"".join(b"\x08" + varint(number) for number in numbers))


def odd_feature(random, given):
    """The same values, in another encoding that protobuf accepts."""
    forms = [feature(given) + field(9, b""), field(9, b"") + feature(given)]
    if isinstance(given, list):
        halves = [feature(part or type(given[0])) for part in (given[:1], given[1:])]
        forms += [
            b"".join(halves),
            feature([1.0] if type(given[0]) is int else [1]) + feature(given),
        ]
        if not isinstance(given[0], bytes):
            forms += [unpacked(given)] * 3
    elif given in (int, float):
        forms += [field(2 if given is float else 3, field(1, b""))] * 3  # An empty packed run.
    return random.choice(forms)


def odd_entry(random, name, body):
    key, value = field(1, name.encode()), field(2, body)
    return random.choice(
        [
            field(1, value + key),
            field(1, key + key + value),
            field(1, key + field(2, b"") + value),
            field(1, key + value) if body else field(1, key),
            entry(name, b"") + entry(name, body),
            entry(name, body) + entry(name, body),
            entry(name, field(1, field(1, b""))) + entry(name, body),  # At first, another value.
            b"\x0a" + bytes([len(key + value) % 128 | 128, len(key + value) // 128]) + key + value,
            b"\x8a\x00" + entry(name, body)[1:],  # A tag in two bytes.
        ]
    )


def write_contract(path, features, **more):
    path.write_text(json.dumps({"version": 1, "features": features, **more}))
    return path
