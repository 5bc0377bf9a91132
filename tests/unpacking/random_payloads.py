"""Random files with something to decode or explode in them, and options that do so."""

import csv
import io
import json
import struct
from random import Random

import fastavro

from tests.random_tables import random_rows, random_schema
from tests.support import example, sequence_example, tfr, write_records
from tfr_cli.model.avro_schema.documents import to_avro
from tfr_cli.model.values import jsonable

SOURCES = ("examples", "sequences", "payloads", "jsonl", "avro", "parquet", "csv")
PAYLOADS = ("json", "array", "example", "sequence-example", "avro", "confluent", "utf-8")
DTYPES = {
    "float32": 4, "float64": 8, "float16": 2, "bfloat16": 2, "bool": 1, "int8": 1, "uint8": 1,
    "int16": 2, "uint16": 2, "int32": 4, "uint32": 4, "int64": 8, "uint64": 8,
}  # fmt: skip
_TEXTS = ("", "a", "NaN", 'é"\\\n', "日本", "\U0001f600/", "=1", "2024-01-02", "long " * 5)
_ODD_JSON = (
    b"", b"{", b"-0", b"1e999", b"NaN", b'{"a":1,"a":2}', b"1 2", b'"\n"', b'"\xff"', b"1\n2",
    b'{"base64":"AA=="}', b"18446744073709551616", b"0.1234567890123456789", b'"\\ud800"',
    b"\xef\xbb\xbf1", b'{"a":1,"\\u0061":2}', b"[" * 101 + b"]" * 101,
)  # fmt: skip
_EVENT = {
    "type": "record",
    "name": "Event",
    "fields": [
        {"name": "a", "type": "int"},
        {"name": "b", "type": {"type": "array", "items": "float"}},
        {"name": "c", "type": ["null", "string"], "default": None},
    ],
}


class Maker:
    """`oddness` is how often a value is unlike the others, and `faults` how often it is wrong."""

    def __init__(self, random: Random, oddness, faults):
        self.random, self.oddness, self.faults = random, oddness, faults

    def is_odd(self):
        return self.random.random() < self.oddness

    def json_type(self, depth):
        random = self.random
        kind = random.choice(["int", "float", "text", "bool", *["list", "object"] * depth])
        if kind == "object":
            return {key: self.json_type(depth - 1) for key in random.sample("abcd", 3)}
        return [self.json_type(depth - 1)] if kind == "list" else kind

    def json_value(self, type_):
        random = self.random
        if self.is_odd():
            return random.choice([None, None, self.json_value(self.json_type(1))])
        if isinstance(type_, dict):
            keys = [key for key in type_ if not self.is_odd()]
            keys = keys[::-1] if self.is_odd() and self.is_odd() else keys
            return {key: self.json_value(type_[key]) for key in keys}
        if isinstance(type_, list):
            return [self.json_value(type_[0]) for _ in range(random.randint(0, 3))]
        choices = {
            "int": [0, 1, 2, -7, 2**53 + 1 if self.is_odd() else 3],
            "float": [0.1, 1.0, -2.5e-7, 1e22, random.random()],
            "text": _TEXTS,
            "bool": [True, False],
        }
        return random.choice(choices[type_])

    def json_text(self, value, indent=None):
        return json.dumps(value, indent=indent, ensure_ascii=self.random.random() < 0.5).encode()

    def features(self, lengths=(0, 1, 1, 2)):
        random, count = self.random, self.random.choice(lengths)
        texts = [text.encode() for text in _TEXTS] + [b"\xff"] * self.is_odd()
        features = {
            "a": [random.randint(-3, 3)],
            "b": [random.choice([0.1, 1.5, -3.25]) for _ in range(count or 1)],
            "c": random.choices(texts, k=count or 1),
            "d": [1.5] if self.is_odd() and self.is_odd() else [1] * (count or 1),
        }
        return {name: values for name, values in features.items() if not self.is_odd()}

    def feature_lists(self):
        steps = [self.features() for _ in range(self.random.randint(0, 3))]
        return {f"s{name}": [step.get(name, [1]) for step in steps] for name in "abc"}

    def decoder(self, kind, folder):
        """The TYPE for --decode, and a function that makes a payload."""
        random = self.random
        if kind == "json":
            type_ = {"a": "int", "b": [self.json_type(1)], "c": self.json_type(2)}
            indent = random.choice([None, None, 1])
            return kind, lambda: self.json_text(self.json_value(type_), indent)
        if kind == "array":
            return self._array()
        if kind == "example":
            return kind, lambda: example(self.features())
        if kind == "sequence-example":
            return kind, lambda: sequence_example(self.features(), self.feature_lists())
        if kind == "utf-8":
            return kind, lambda: random.choice(_TEXTS).encode()
        return self._messages(kind, folder)

    def _array(self):
        random = self.random
        dtype = random.choice([*DTYPES, *["float32"] * 5])
        shape = random.choice([[], [3], [-1], [2, 2], [-1, 2], [2, -1], [1, 1, -1]])

        def make():
            count = 1
            for size in shape:
                count *= random.randint(0, 2) if size < 0 else size
            if dtype == "float32" and not self.is_odd():
                return struct.pack(f"<{count}f", *(random.random() for _ in range(count)))
            return bytes(random.choices([0, 0, 1, 0x7C, 0x7F, 0x80, 0xFF], k=count * DTYPES[dtype]))

        return dtype + json.dumps(shape), make

    def _messages(self, kind, folder):
        random, schemas = self.random, folder / "schemas"
        versions = [_EVENT | {"fields": _EVENT["fields"][:2]}, _EVENT]
        schemas.mkdir(exist_ok=True)
        for number, version in enumerate(versions):
            (schemas / f"{number + 1}.avsc").write_text(json.dumps(version))

        def make():
            number = random.randrange(2) if kind == "confluent" and self.oddness else 1
            row = {"a": random.randint(-3, 3), "b": [0.1] * random.randint(0, 2)}
            out = io.BytesIO(b"\0" + (number + 1).to_bytes(4) if kind == "confluent" else b"")
            out.seek(0, io.SEEK_END)
            fastavro.schemaless_writer(
                out, versions[number], row | {"c": random.choice([None, "é"])}
            )
            return out.getvalue()

        return f"{kind}:{schemas if kind == 'confluent' else schemas / '2.avsc'}", make

    def damaged(self, payload):
        if self.random.random() >= self.faults:
            return payload
        return self.random.choice([payload[:-1], payload + b"\1", self.random.choice(_ODD_JSON)])


def write_input(random: Random, folder, source, kind):
    """Gives the file, the options that decode its `x`, and lists that it has as it is stored."""
    maker = Maker(random, random.choice([0, 0, 0.03, 0.2]), random.choice([0, 0, 0, 0.03]))
    decoder, make = maker.decoder(kind, folder)
    count, is_listed = random.choice([1, 5, 60]), random.random() < 0.3

    def payload():
        return maker.damaged(make())

    def payloads():
        return [payload() for _ in range(random.randint(1, 3) if is_listed else 1)]

    def stored():
        return None if maker.is_odd() else payloads() if is_listed else payload()

    def with_x(fields, value):
        return fields if maker.is_odd() else fields | {"x": value}

    path, name = folder / "in.tfrecord", "x"
    if source == "examples":
        write_records(path, [example(with_x(maker.features(), payloads())) for _ in range(count)])
        lists = ["b", "c", "d", "*"]
    elif source == "sequences":
        records = []
        for _ in range(count):
            lists = maker.feature_lists()
            steps = [payloads() for _ in lists["sa"]]
            records.append(sequence_example(maker.features(), with_x(lists, steps)))
        write_records(path, records)
        lists = ["b", "sb", "feature_lists/sc", "s*", "feature_lists/*"]
    elif source in ("payloads", "jsonl"):
        type_ = {"a": "int", "b": ["float"], "n": {"l": [maker.json_type(2)], "m": ["text"]}}
        rows = [maker.json_value(type_) for _ in range(count)]
        rows = [with_x(row, jsonable(stored())) if isinstance(row, dict) else row for row in rows]
        lines = list(map(maker.json_text, rows))
        if source == "jsonl":
            (path := folder / "in.jsonl").write_bytes(b"\n".join(lines) + b"\n")
        else:
            write_records(path, map(maker.damaged, lines))
        lists = ["b", "n/l", "n/m", "n/*", "*/l/a"]
    elif source == "csv":
        with open(path := folder / "in.csv", "w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["a", "b", "x"])
            for at in range(count):
                text = "" if maker.is_odd() else payload().decode(errors="replace")
                table.writerow([at, json.dumps([0.5] * (at % 3)), text])
        lists = ["b"]
    else:
        path, lists = folder / f"in.{source}", ["b", "n/l", "n/*", "*l/a"]
        name = _write_table(maker, path, count, stored, is_listed)
    return path, ["--decode", f"{name}={decoder}"], [*lists, name], name


def _write_table(maker, path, count, stored, is_listed):
    """Beside the payloads it has columns of any types. Gives the payloads' name."""
    random = maker.random
    others = random_schema(random, depth=random.randint(0, 2), name="Others")
    payloads = {"name": "x", "type": ["null", _list_of("bytes") if is_listed else "bytes"]}
    item = _record("Item", {"name": "a", "type": "int"})
    is_nested = random.random() < 0.3
    inner = _record("N", {"name": "l", "type": _list_of(["null", item])}, *[payloads] * is_nested)
    schema = _record(
        "Row",
        {"name": "a", "type": "int"},
        {"name": "b", "type": ["null", _list_of("float")]},
        {"name": "n", "type": ["null", inner]},
        {"name": "o", "type": to_avro(others)},
        *[payloads] * (not is_nested),
    )
    rows = []
    for at, other in enumerate(random_rows(random, others, count)):
        items = [None if maker.is_odd() else {"a": n} for n in range(random.randint(0, 3))]
        row = {"a": at, "b": None if maker.is_odd() else [0.1] * (at % 3), "o": other}
        nested = {"l": items}
        (nested if is_nested else row)["x"] = stored()
        rows.append(row | {"n": None if maker.is_odd() else nested})
    text, type_ = path.with_name("rows.jsonl"), path.with_name("rows.avsc")
    text.write_text("".join(json.dumps(jsonable(row)) + "\n" for row in rows))
    type_.write_text(json.dumps(schema))
    tfr("convert", text, "--schema", type_, "-o", path)
    return "n/x" if is_nested else "x"


def _record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


def _list_of(items):
    return {"type": "array", "items": items}
