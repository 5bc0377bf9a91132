"""Writes one dataset of the benchmark. It runs in TensorFlow's environment.

Usage: datasets.py NAME FOLDER SCALE

The files go into FOLDER, and their count of records and largest payload to stdout, as JSON.
"""

import itertools
import json
import random
import struct
import sys
import zlib
from decimal import Decimal
from pathlib import Path

import crc32c
import fastavro
import numpy as np
import tensorflow as tf

MB = 10**6
CLICKS = 400_000
QUERIES = 300_000
SHAPE_BYTES = 100 * MB
KINDS = {bytes: "bytes_list", float: "float_list", int: "int64_list"}


def fill(feature, values):
    values = [value.encode() for value in values] if isinstance(values[0], str) else values
    getattr(feature, KINDS[type(values[0])]).value.extend(values)


def example(features):
    message = tf.train.Example()
    for name, values in features.items():
        fill(message.features.feature[name], values if isinstance(values, list) else [values])
    return message.SerializeToString(deterministic=True)


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def masked(crc):
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def header(length):
    packed = struct.pack("<Q", length)
    return packed + masked(crc32c.crc32c(packed))


# Each of these yields without end.


def ratings(rng):
    """Three scalars in about 70 bytes, so that the cost of each record is all there is."""
    while True:
        for user, item, stars in rng.integers(0, [10**6, 10**5, 10], (4096, 3)).tolist():
            yield example({"user": user, "item": item, "rating": stars / 2})


def click_rows(rng):
    """A label, 13 floats, and 26 hashed categories with a long tail."""
    dense_names, hashed_names = [f"dense_{n}" for n in range(13)], [f"cat_{n}" for n in range(26)]
    while True:
        labels = (rng.random(1024) < 1 / 29).astype(int).tolist()
        floats = rng.lognormal(size=(1024, 13)).astype(np.float32).tolist()
        hashes = (rng.zipf(1.3, (1024, 26)).astype(np.uint32) * np.uint32(0x9E3779B1)).tolist()
        for label, dense, hashed in zip(labels, floats, hashes, strict=True):
            yield {
                "label": label,
                **dict(zip(dense_names, dense, strict=True)),
                **dict(zip(hashed_names, map("{:08x}".format, hashed), strict=True)),
            }


def clicks(rng):
    return map(example, click_rows(rng))


def tokens(rng):
    """1,024 token ids: long runs of varints."""
    for number in itertools.count():
        yield example({"id": number, "input_ids": (rng.zipf(1.2, 1024) % 50_257).tolist()})


def images(rng):
    """About 110 kB that do not compress."""
    for number in itertools.count():
        jpeg = b"\xff\xd8\xff\xe0" + rng.bytes(int(rng.integers(60_000, 160_000)))
        yield example({"image/encoded": jpeg, "image/class/label": number % 1000})


def distinct(rng):
    """No value of any kind is seen twice."""
    for number in itertools.count():
        yield example({"id": number, "key": rng.bytes(16).hex(), "position": number / 4})


def unsorted_keys(rng):
    """Clicks, with the keys of each record in an order of their own."""
    for row in click_rows(rng):
        entries = []
        for name, value in row.items():
            fill(feature := tf.train.Feature(), [value])
            entries.append(
                field(1, field(1, name.encode()) + field(2, feature.SerializeToString()))
            )
        rng.shuffle(entries)
        yield field(1, b"".join(entries))


def varying_features(rng):
    """From 10 to 60 of 300 features, each with one to four values."""
    forms = (int, lambda value: value / 7, "{:05x}".format)
    while True:
        chosen = rng.choice(300, rng.integers(10, 61), replace=False).tolist()
        values = rng.integers(0, 10**6, (len(chosen), 4)).tolist()
        yield example(
            {
                f"feature_{n}": list(map(forms[n % 3], some[: 1 + some[0] % 4]))
                for n, some in zip(chosen, values, strict=True)
            }
        )


def _words(rng):
    return [
        "".join(map(chr, first + rng.integers(0, 24, rng.integers(2, 9))))
        for first in (0xE0, 0x430, 0x628, 0x4E00, 0x1F600) * 2000
    ]


def non_ascii_text(rng):
    """Words in five scripts, of two to four bytes a letter, under names that are not ASCII."""
    words = _words(rng)
    for number in itertools.count():
        some = [words[n] for n in rng.integers(0, len(words), 60).tolist()]
        title, body = " ".join(some[:6]), " ".join(some[6:52])
        yield example({"id": number, "título": title, "本文": body, "метки": some[52:]})


def unpacked_lists(rng):
    """A tag before every number. TensorFlow reads this form, but does not write it."""
    while True:
        ids = b"".join(b"\x08" + varint(n) for n in (rng.zipf(1.2, 128) % 50_257).tolist())
        weights = b"".join(struct.pack("<Bf", 0x0D, x) for x in rng.random(64).tolist())
        features = {b"ids": field(3, ids), b"weights": field(2, weights)}
        yield field(1, b"".join(field(1, field(1, k) + field(2, v)) for k, v in features.items()))


def sequences(rng):
    """A small context, and three lists of 5 to 40 steps."""
    for number in itertools.count():
        message = tf.train.SequenceExample()
        fill(message.context.feature["id"], [number])
        fill(message.context.feature["user"], [f"user-{rng.integers(10**5)}"])
        lists, steps = message.feature_lists.feature_list, rng.integers(5, 41)
        items = (rng.zipf(1.3, steps) % 10**6).tolist()
        for item, vector in zip(items, rng.random((steps, 4)).tolist(), strict=True):
            fill(lists["item"].feature.add(), [item])
            fill(lists["embedding"].feature.add(), vector)
            fill(lists["action"].feature.add(), [("view", "click", "buy")[item % 3]])
        yield message.SerializeToString(deterministic=True)


def _sentences(rng, length):
    """Of 5,000 words, which have two to nine of the letters from a to p."""
    words = [
        bytes(rng.integers(97, 113, size, np.uint8)).decode() for size in rng.integers(2, 10, 5000)
    ]
    while True:
        yield " ".join(map(words.__getitem__, rng.integers(0, len(words), length).tolist()))


def documents(rng):
    """About 2 kB of text."""
    for number, text in enumerate(_sentences(rng, 300)):
        yield example({"id": number, "text": text})


def arrays(rng):
    """256 floats, as the bytes of one value."""
    for number in itertools.count():
        yield example({"id": number, "x": rng.random(256, np.float32).tobytes()})


def queries(rng):
    """Payloads of JSON."""
    for number, text in enumerate(_sentences(rng, 20)):
        yield json.dumps({"id": number, "query": text, "score": rng.random()}).encode()


def scalar_events(rng):
    """TensorBoard's, with one scalar a step."""
    start, event = 1.7e9, tf.compat.v1.Event
    yield event(wall_time=start, file_version="brain.Event:2").SerializeToString()
    for step in itertools.count():
        summary = {"value": [{"tag": "loss", "simple_value": rng.random()}]}
        yield event(wall_time=start + step, step=step, summary=summary).SerializeToString()


def _record(name, /, **types):
    fields = [{"name": field, "type": type_} for field, type_ in types.items()]
    return {"type": "record", "name": name, "fields": fields}


def _decimal(precision, scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


ORDER = _record(
    "Order",
    id="long",
    placed={"type": "long", "logicalType": "timestamp-micros"},
    delivered=["null", {"type": "int", "logicalType": "date"}],
    total=_decimal(12, 2),
    discount=["null", _decimal(5, 4)],
    gift="boolean",
    note=["null", "string"],
    customer=_record(
        "Customer",
        name="string",
        age=["null", "int"],
        address=["null", _record("Address", city="string", latitude="double", longitude="double")],
    ),
    tags={"type": "array", "items": "string"},
    lines={"type": "array", "items": _record("Line", item="long", price=_decimal(9, 2))},
)


def order_rows(rng):
    """Nulls, timestamps, decimals, nested records, ragged lists, and text in five scripts."""
    pick, words = random.Random(int(rng.integers(2**32))), _words(rng)

    def maybe(value):
        return value if pick.random() < 0.7 else None

    def text(count):
        return " ".join(pick.choices(words, k=count))

    for number in itertools.count():
        prices = [Decimal(pick.randrange(10**5)).scaleb(-2) for _ in range(pick.randrange(7))]
        place = {"latitude": pick.uniform(-90, 90), "longitude": pick.uniform(-180, 180)}
        yield {
            "id": number,
            "placed": 1_700_000_000 * 10**6 + pick.randrange(10**14),
            "delivered": maybe(19_700 + pick.randrange(1000)),
            "total": sum(prices, Decimal("0.00")),
            "discount": maybe(Decimal(pick.randrange(5000)).scaleb(-4)),
            "gift": pick.random() < 0.1,
            "note": maybe(text(pick.randrange(1, 12))),
            "customer": {
                "name": text(2),
                "age": maybe(pick.randrange(18, 90)),
                "address": maybe({"city": text(1), **place}),
            },
            "tags": pick.choices(words[:50], k=pick.randrange(5)),
            "lines": [{"item": pick.randrange(10**6), "price": price} for price in prices],
        }


def _generator(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


class Maker:
    """Each public method writes one kind of dataset."""

    def __init__(self, name, folder, scale):
        self.name, self.folder, self.scale = name, folder, scale
        self.rng = _generator(name)
        self.records = self.largest = 0

    def plain(self, shape, count):
        self._write(f"{self.name}.tfrecord", self._take(shape, self._scaled(count)))

    def sized(self, shape):
        def enough(left):
            for payload in shape(self.rng):
                yield payload
                if (left := left - len(payload) - 16) <= 0:
                    return

        self._write(f"{self.name}.tfrecord", enough(self._scaled(SHAPE_BYTES)))

    def event_log(self):
        self._write("events.out.tfevents.1.host", self._take(scalar_events, self._scaled(500_000)))

    def query_lines(self):
        """The very payloads of the dataset `queries`."""
        self.rng, self.records = _generator("queries"), self._scaled(QUERIES)
        with open(self.folder / "queries.jsonl", "wb") as file:
            file.writelines(line + b"\n" for line in self._take(queries, self.records))

    def messages(self):
        """As a broker's capture leaves them: each has a number, and a body of JSON."""
        self.records = self._scaled(500_000)

        def rows():
            for number, degrees in enumerate(self.rng.uniform(0, 40, self.records).tolist()):
                body = {"device": f"d{number % 100}", "t": degrees, "ok": True, "tags": ["a", "b"]}
                yield {"seq": number, "Body": json.dumps(body).encode()}

        with open(self.folder / "messages.avro", "wb") as file:
            fastavro.writer(file, _record("Message", seq="long", Body="bytes"), rows())

    def rlds(self):
        """Its records are steps."""
        import rlds

        self.records = rlds.write(self.folder, self.rng, self._scaled(1000 * MB))

    def gzip_shards(self):
        for shard in range(8):
            payloads = self._take(clicks, self._scaled(CLICKS // 8))
            self._write(f"clicks-{shard:05}-of-00008.tfrecord.gz", payloads, "GZIP")

    def small_shards(self, count):
        total, payloads = self._scaled(count), itertools.cycle(self._take(clicks, 10_000))
        for shard in range(total):
            self._write(f"clicks-{shard:05}-of-{total:05}.tfrecord", itertools.islice(payloads, 10))

    def avro(self, count):
        types = {int: "long", float: "float", str: "string"}
        first = next(click_rows(self.rng))
        fields = [{"name": name, "type": types[type(value)]} for name, value in first.items()]
        self.records = self._scaled(count)
        with open(self.folder / "clicks.avro", "wb") as file:
            schema = {"type": "record", "name": "Click", "fields": fields}
            fastavro.writer(file, schema, self._take(click_rows, self.records), "deflate")

    def by_polars(self, suffix, method):
        """The clicks table, as another library writes it."""
        import polars

        self.avro(CLICKS)
        table = polars.read_avro(self.folder / "clicks.avro")
        (self.folder / "clicks.avro").unlink()
        getattr(table, method)(self.folder / f"clicks.{suffix}")

    def orders(self, count):
        self.records = self._scaled(count)
        with open(self.folder / "orders.avro", "wb") as file:
            fastavro.writer(file, ORDER, self._take(order_rows, self.records), "deflate")

    def tiny_blocks(self, codec):
        """As a writer that flushes after each row leaves them."""
        self.records = self._scaled(1_000_000)
        schema = {"type": "record", "name": "Tick", "fields": [{"name": "n", "type": "long"}]}
        with open(self.folder / "ticks.avro", "wb") as file:
            rows = ({"n": n} for n in range(self.records))
            fastavro.writer(file, schema, rows, codec, sync_interval=1)

    def confluent(self):
        """Page views as kcat dumps them, beside their schema."""
        self.records = self._scaled(1_000_000)
        types = {
            "user": "long",
            "at": {"type": "long", "logicalType": "timestamp-millis"},
            "page": "string",
            "referrer": ["null", "string"],
            "seconds": "double",
            "tags": {"type": "array", "items": "string"},
        }
        fields = [{"name": name, "type": type_} for name, type_ in types.items()]
        schema = {"type": "record", "name": "View", "fields": fields}
        (self.folder / "7.avsc").write_text(json.dumps(schema))
        parsed = fastavro.parse_schema(schema)
        with open(self.folder / "views", "wb") as file:
            for n, user in enumerate(self.rng.integers(0, 10**7, self.records).tolist()):
                row = {
                    "user": user,
                    "at": 1_700_000_000_000 + 37 * n,
                    "page": f"/products/{user % 9973}",
                    "referrer": f"https://example.com/{user % 97}" if user % 3 else None,
                    "seconds": user % 60_000 / 1000,
                    "tags": ["mobile", "returning", "sale"][: user % 4],
                }
                file.write(b"\0\0\0\0\7")
                fastavro.schemaless_writer(file, parsed, row)
                file.write(b"\n")

    def events(self, has_union):
        """Each is a click, a view or a purchase: as a union, or as three optional fields."""
        self.records = self._scaled(2_000_000)

        def record(name, **types):
            fields = [{"name": field, "type": type_} for field, type_ in types.items()]
            return {"type": "record", "name": name, "fields": fields}

        kinds = {
            "Click": record("Click", x="int", y="int"),
            "View": record("View", page="string"),
            "Purchase": record("Purchase", item="long", price="double"),
        }
        optional = {name: ["null", kind] for name, kind in kinds.items()}
        event = {"event": list(kinds.values())} if has_union else optional
        schema = record("Event", user="long", at="long", **event)

        def rows():
            for n, user in enumerate(self.rng.integers(0, 10**7, self.records).tolist()):
                name, value = (
                    ("Click", {"x": user % 1920, "y": user % 1080}),
                    ("View", {"page": f"/products/{user % 9973}"}),
                    ("Purchase", {"item": user % 9973, "price": user % 10_000 / 100}),
                )[user % 3]
                event = {"event": (name, value)} if has_union else {name: value}
                yield {"user": user, "at": 1_700_000_000_000 + 37 * n, **event}

        with open(self.folder / "events.avro", "wb") as file:
            fastavro.writer(file, schema, rows(), "deflate")

    def large_record(self):
        blob = self.rng.bytes(self._scaled(400 * MB))
        self._write("large.tfrecord", [example({"video": b"x"}), example({"video": blob})])

    def nulls_first(self):
        """A dictionary holds the one long value once, and the first rows do not show it."""
        import polars

        blobs = [None] * 8 + [self.rng.bytes(500_000)] * self._scaled(2000)
        self.records = len(blobs)
        polars.DataFrame({"image": blobs}).write_parquet(self.folder / "nulls-first.parquet")

    def lone_record(self):
        self._write("lone.tfrecord", [example({"video": self.rng.bytes(self._scaled(1000 * MB))})])

    def giant_record(self):
        """3 GiB of zeros, as a hole in the file. TensorFlow would need them all in memory."""
        crc, mebibytes = 0, self._scaled(3 * 1024)
        for _ in range(mebibytes):
            crc = crc32c.crc32c(bytes(2**20), crc)
        self.records, self.largest = 1, mebibytes * 2**20
        with open(self.folder / "giant.tfrecord", "wb") as file:
            file.write(header(self.largest))
            file.seek(self.largest, 1)
            file.write(masked(crc))

    def garbage(self, kind, size):
        """Ten records, the garbage, and the same ten again."""
        size = self._scaled(size)
        path = self._write("garbage.tfrecord", self._take(clicks, 10))
        fillings = {
            "random": lambda: self.rng.bytes(size),
            "zeros": lambda: bytes(size),
            # A search that checks the payload of each of these afresh takes quadratic time.
            "headers": lambda: b"?" + header(size // 2) * (size // 12),
        }
        sound = path.read_bytes()
        path.write_bytes(sound + fillings[kind]() + sound)
        self.records *= 2

    def _scaled(self, count):
        return max(1, round(count * self.scale))

    def _take(self, shape, count):
        return itertools.islice(shape(self.rng), count)

    def _write(self, name, payloads, compression=""):
        with tf.io.TFRecordWriter(str(self.folder / name), compression) as writer:
            for payload in payloads:
                writer.write(payload)
                self.records, self.largest = self.records + 1, max(self.largest, len(payload))
        return self.folder / name


RECIPES = {
    "tiny": (Maker.plain, clicks, 0),  # One record, at any scale.
    "tiny-avro": (Maker.avro, 0),
    "ratings": (Maker.plain, ratings, 5_000_000),
    "clicks": (Maker.plain, clicks, CLICKS),
    "tokens": (Maker.plain, tokens, 50_000),
    "images": (Maker.plain, images, 10_000),
    "distinct": (Maker.plain, distinct, 1_000_000),
    "documents": (Maker.plain, documents, 100_000),
    "arrays": (Maker.plain, arrays, 100_000),
    "queries": (Maker.plain, queries, QUERIES),
    "queries-jsonl": (Maker.query_lines,),
    "event-log": (Maker.event_log,),
    "messages": (Maker.messages,),
    "rlds": (Maker.rlds,),
    "gzip-shards": (Maker.gzip_shards,),
    "clicks-avro": (Maker.avro, CLICKS),
    "clicks-parquet": (Maker.by_polars, "parquet", "write_parquet"),
    "clicks-csv": (Maker.by_polars, "csv", "write_csv"),
    "clicks-jsonl": (Maker.by_polars, "jsonl", "write_ndjson"),
    "orders-avro": (Maker.orders, 200_000),
    "tiny-blocks-null": (Maker.tiny_blocks, "null"),
    "tiny-blocks-deflate": (Maker.tiny_blocks, "deflate"),
    "confluent": (Maker.confluent,),
    "events-union": (Maker.events, True),
    "events-optional": (Maker.events, False),
    "unsorted-keys": (Maker.sized, unsorted_keys),
    "varying-features": (Maker.sized, varying_features),
    "non-ascii-text": (Maker.sized, non_ascii_text),
    "unpacked-lists": (Maker.sized, unpacked_lists),
    "sequence-examples": (Maker.sized, sequences),
    "large-record": (Maker.large_record,),
    "nulls-first": (Maker.nulls_first,),
    "lone-record": (Maker.lone_record,),
    "giant-record": (Maker.giant_record,),
    "random-bytes": (Maker.garbage, "random", 100 * MB),
    "random-bytes-x4": (Maker.garbage, "random", 400 * MB),
    "zeros": (Maker.garbage, "zeros", 100 * MB),
    "false-headers": (Maker.garbage, "headers", 8 * MB),
    "false-headers-x4": (Maker.garbage, "headers", 32 * MB),
    "small-shards": (Maker.small_shards, 2_000),
    "small-shards-x10": (Maker.small_shards, 20_000),
}


if __name__ == "__main__":
    name, folder, scale = sys.argv[1:]
    maker, (method, *arguments) = Maker(name, Path(folder), float(scale)), RECIPES[name]
    method(maker, *arguments)
    print(json.dumps({"records": maker.records, "largest": maker.largest}))
