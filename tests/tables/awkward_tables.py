"""Seeded Avro and Arrow tables of awkward types, and their values as fastavro and pyarrow see them.

A table has a few random columns, and then `x`, `y` and `side`, for the options to work on.
"""

import io
import math
import random
import struct
from base64 import b64encode
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from tests.avro.kit import Generator, array, logical, record

ROWS = 5
OPTION_COLUMNS = [
    {"x": None if n == 1 else n, "y": 7, "side": {"z": n, "w": 1}} for n in range(ROWS)
]
NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_ODD_NAMES = ["plain", "a.b", "é ü", "1st", "with-dash", "UPPER", "type"]


class Nanos(int):
    """A timestamp, as its distance from 1970."""


class RandomAvro(Generator):
    """A value of a union is a pair of its branch's name and itself, as fastavro takes it."""

    def __init__(self, seed):
        super().__init__(seed)
        self.named = {}
        self.fields = [self._field(f"c{n}", 2) for n in range(3)]
        self.rows = [{f["name"]: self.value(f["type"]) for f in self.fields} for _ in range(ROWS)]

    def write(self, path):
        others = record(x=["null", "long"], y="long", side=record("Side", z="long", w="long"))
        rows = [row | more for row, more in zip(self.rows, OPTION_COLUMNS, strict=True)]
        with open(path, "wb") as file:
            fastavro.writer(file, record() | {"fields": self.fields + others["fields"]}, rows)

    def _field(self, name, depth):
        notes = self.random.choice([{}, {"doc": "Words."}, {"aliases": ["old"], "owner": [1]}])
        return {"name": name, "type": self.schema(depth), **notes}

    def _define(self, kind, **rest):
        self.names += 1
        name = f"space{self.names % 2}.N{self.names}"
        self.named[name] = {"type": kind, "name": name, **rest}
        return self.named[name]

    def _like_records(self):
        fields = [{"name": "id", "type": self.random.choice(self.PLAIN[1:])}]
        return [self._define("record", fields=fields) for _ in range(2)]

    def _chain(self):
        link = self._define("record", fields=[{"name": "n", "type": "int"}])
        link["fields"].append({"name": "next", "type": ["null", link["name"]]})
        return link

    def schema(self, depth):
        pick = self.random.choice
        makers = [
            lambda: pick(self.PLAIN[1:]),
            lambda: pick(self.LOGICAL),
            lambda: pick([["null", pick(self.LOGICAL)], [pick(self.PLAIN[1:]), "null"]]),
            lambda: pick([logical("datetime", "string"), {"type": "long", "unit": "cents"}]),
            lambda: self._define("fixed", size=3),
            lambda: pick(list(self.named) or ["int"]),
        ]
        unions = [
            lambda: ["null", *self._like_records()],
            lambda: pick([["int", "long"], ["float", "double"], ["long", "double", "string"]]),
            lambda: ["string", self._define("enum", symbols=["a", "b"])],
            lambda: ["bytes", self._define("fixed", size=2), "string"],
            lambda: [{"type": "map", "values": "int"}, self._like_records()[0]],
            self._chain,
        ]
        nested = [
            lambda: array(self.schema(depth - 1)) | pick([{}, {"java-class": "List"}]),
            lambda: {"type": "map", "values": self.schema(depth - 1)},
            lambda: self._define("record", fields=[self._field(n, depth - 1) for n in "pq"]),
            lambda: self._define("record", fields=[{"name": "base64", "type": "string"}]),
        ]
        return pick(pick([makers, makers, unions, nested if depth else makers]))()

    def value(self, schema):
        if isinstance(schema, list):
            branch = self.random.choice(schema)
            name = branch if isinstance(branch, str) else branch.get("name", branch["type"])
            return None if name == "null" else (name, self.value(branch))
        if isinstance(schema, str):
            return super().value(self.named.get(schema, schema))
        if [field["name"] for field in schema.get("fields", ())] == ["base64"]:
            return {"base64": "YQ=="}
        return super().value("string" if schema.get("logicalType") == "datetime" else schema)


class RandomArrow:
    LEAVES = (
        *(pa.bool_(), pa.int8(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(), pa.int64()),
        *(pa.float32(), pa.float64(), pa.string(), pa.large_string(), pa.binary(), pa.binary(3)),
        *(pa.decimal128(5, 2), pa.decimal128(20, 0), pa.decimal256(50, 9), pa.date32()),
        *(pa.time32("ms"), pa.time64("us"), pa.dictionary(pa.int32(), pa.string())),
        *(pa.duration(unit) for unit in NANOS),
        *(pa.timestamp(unit, zone) for unit in ("ms", "us", "ns") for zone in (None, "Asia/Tokyo")),
    )

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0
        types = {self._name(): self._type(2) for _ in range(3)}
        self.columns = {
            name: pa.array([self._value(type_) for _ in range(ROWS)], type_)
            for name, type_ in types.items()
        }

    def write(self, path):
        others = pa.Table.from_pylist(OPTION_COLUMNS)
        columns = self.columns | dict(zip(others.column_names, others.columns, strict=True))
        write = feather.write_feather if path.suffix == ".arrow" else pq.write_table
        write(pa.table(columns), path)

    def _name(self):
        self.names += 1
        return f"{self.random.choice(_ODD_NAMES)}{self.names}"

    def _type(self, depth):
        match self.random.choice(["leaf", "leaf", "list", "struct", "map"]) if depth else "leaf":
            case "list":
                return self.random.choice([pa.list_, pa.large_list])(self._type(depth - 1))
            case "struct":
                return pa.struct({self._name(): self._type(depth - 1) for _ in range(2)})
            case "map":
                return pa.map_(pa.string(), self._type(depth - 1))
        return self.random.choice(self.LEAVES)

    def _value(self, type_):
        rng, types = self.random, pa.types
        if rng.random() < 0.1:
            return None
        if types.is_map(type_):
            return [(f"k{n}", self._value(type_.item_type)) for n in range(rng.randrange(3))]
        if types.is_struct(type_):
            return {field.name: self._value(field.type) for field in type_}
        if types.is_nested(type_):
            return [self._value(type_.value_type) for _ in range(rng.randrange(3))]
        if types.is_boolean(type_):
            return rng.random() < 0.5
        if types.is_integer(type_):
            least = -(2 ** (type_.bit_width - 1)) if types.is_signed_integer(type_) else 0
            return rng.choice([least, 1, least + 2**type_.bit_width - 1])
        if types.is_floating(type_):
            return rng.choice([rng.gauss(), 0.5, 3.0, -math.inf])
        if types.is_decimal(type_):
            return Decimal(f"{rng.randrange(-(10**4), 10**type_.precision)}E-{type_.scale}")
        if types.is_temporal(type_):
            return rng.randrange(10**4 if types.is_date(type_) or types.is_time(type_) else 10**12)
        if types.is_binary(type_) or types.is_fixed_size_binary(type_):
            return rng.choice([b"abc", b"\xff\0\1"])
        return rng.choice(["text", "12", 'a "b",\nc', "é"])


def arrow_rows(path):
    table = feather.read_table(path) if path.suffix == ".arrow" else pq.read_table(path)
    return [{n: _of_arrow(table[n][row]) for n in table.column_names} for row in range(len(table))]


def _of_arrow(scalar):
    type_, types = scalar.type, pa.types
    if not scalar.is_valid:
        return None
    if types.is_map(type_):
        return {entry[0].as_py(): _of_arrow(entry[1]) for entry in scalar.values}
    if types.is_struct(type_):
        return {name: _of_arrow(value) for name, value in scalar.items()}
    if types.is_nested(type_):
        return [_of_arrow(item) for item in scalar.values]
    if types.is_timestamp(type_):
        return Nanos(scalar.value * NANOS[type_.unit])
    return scalar.value if types.is_duration(type_) else scalar.as_py()


def avro_rows(path):
    reader = fastavro.reader(io.BytesIO(path.read_bytes()))
    originals = dict(_original_names(reader.writer_schema))

    def plain(value):
        if isinstance(value, dict):
            return {originals.get(key, key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, datetime):
            since = value.replace(tzinfo=value.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
            return Nanos(since // timedelta(microseconds=1) * 1000)
        return str(value) if isinstance(value, UUID) else value

    return [plain(row) for row in reader]


def _original_names(json):
    if isinstance(json, dict) and "tfr.name" in json:
        yield json["name"], json["tfr.name"]
    if isinstance(json, dict | list):
        for item in json.values() if isinstance(json, dict) else json:
            yield from _original_names(item)


def means(found, expected):
    """Whether `found`, from any format, is `expected` in one of the documented forms."""
    if isinstance(expected, dict):
        keys = expected.keys() | found.keys() if isinstance(found, dict) else ()
        return isinstance(found, dict) and all(means(found.get(k), expected.get(k)) for k in keys)
    if isinstance(expected, list):
        alike = isinstance(found, list) and len(found) == len(expected)
        return alike and all(map(means, found, expected))
    if isinstance(expected, bytes) and not isinstance(found, bytes):
        is_text = isinstance(found, str) and found.encode() == expected
        return is_text or found == {"base64": b64encode(expected).decode()}
    if expected == "-Infinity" and isinstance(found, float):
        return found == -math.inf
    if isinstance(expected, str) and isinstance(found, bytes):
        return found == expected.encode()
    if isinstance(found, str) and isinstance(expected, Nanos):
        whole, _, fraction = found.removesuffix("+00:00").partition(".")
        seconds = (datetime.fromisoformat(whole) - datetime(1970, 1, 1)) // timedelta(seconds=1)
        return seconds * 10**9 + int(fraction.ljust(9, "0")) == expected
    if isinstance(found, str) and isinstance(expected, date | time):
        return type(expected).fromisoformat(found) == expected
    if isinstance(found, str | float) and isinstance(expected, Decimal):
        return Decimal(str(found)) == expected
    if isinstance(found, str | float) and isinstance(expected, float):
        # A float32 is written in its shortest spelling.
        return expected in (float(found), narrowed(float(found))) or found == narrowed(expected)
    return found == expected


def narrowed(number):
    return struct.unpack("f", struct.pack("f", number))[0] if abs(number) < 3e38 else number
