"""Examples to and from columns give just what the rows give."""

import random
import struct

import pytest

from tests.random_tables import SCALARS, batch_of, needs_core, random_rows, random_schema
from tests.support import varint
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import Problem
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.batch import Places
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.formats.tfrecord.from_columns import framed_examples
from tfr_cli.formats.tfrecord.to_example import encode_payloads
from tfr_cli.model.schema import Array
from tfr_cli.model.types import optional, record_of

pytestmark = needs_core


def written(batch, schema, encoder=None):
    items = encode_payloads(batch, WriteOptions("tfrecord", encoder=encoder, schema=schema))
    return [i if isinstance(i, Problem) else (i.decoder, bytes(i.data)) for i in items]


def as_rows_write(batch, encoder=None):
    (rows,) = batch.decode()
    return written(rows, batch.schema, encoder)


@pytest.mark.parametrize("encoder", [None, "example", "sequence-example"])
def test_columns_become_the_examples_of_their_rows(encoder):
    rng, taken = random.Random(str(encoder)), 0
    for _ in range(200):
        kinds = rng.sample(SCALARS, 2)
        schema = random_schema(rng, rng.choice((1, 2, 4)), kinds, ("array", "array", "record"))
        batch = batch_of(random_rows(rng, schema, rng.choice((1, 1, 3, 9))), schema)
        assert written(batch, schema, encoder) == as_rows_write(batch, encoder), schema
        taken += framed_examples(batch) is not None
    assert taken > 120


@pytest.mark.parametrize("depth", [1, 2])
def test_a_list_that_has_nulls_in_place_of_records_is_not_dropped_in_silence(depth):
    item = record_of({"id": "long"}, "Item")
    schema = record_of({"items": Array(optional(item if depth == 1 else Array(item)))})
    problem, _ = written(batch_of([{"items": [None]}], schema), schema)
    assert problem.code == "null-list"


def test_a_table_of_context_and_feature_lists_becomes_sequence_examples():
    rng = random.Random(1)
    steps = optional(Array(optional(Array("double"))))
    context = record_of({"id": optional("long"), "x": Array("string")}, "Context")
    lists = record_of({"y": steps, "w": Array(Array("long"))}, "Lists")
    schema = record_of({"context": context, "feature_lists": optional(lists)})
    taken = 0
    for _ in range(40):
        batch = batch_of(random_rows(rng, schema, 2), schema)
        assert written(batch, schema) == as_rows_write(batch)
        taken += framed_examples(batch) is not None
    assert taken > 10


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def example(*entries):
    return field(1, b"".join(field(1, field(1, k) + field(2, v)) for k, v in entries))


def rows_of(payloads, schema, **options):
    frames = FrameBatch.of(payloads, Places("f", 0), "example", DecoderOptions())
    columns = frames.columns(schema, **options)
    return columns and next(columns.decode()).rows


ONE, HALF, TEXT = (
    field(3, field(1, b"\1")),
    field(2, field(1, struct.pack("<f", 0.5))),
    b"\n\3\n\1a",
)
TABLE = record_of({"n": Array("long"), "t": optional(Array("string"))})


@pytest.mark.parametrize(
    ("entries", "row"),
    [
        ([(b"t", TEXT), (b"n", ONE)], {"n": [1], "t": ["a"]}),
        ([(b"n", field(3, b"")), (b"t", b""), (b"other", b"")], {"n": [], "t": None}),
        ([(b"n", HALF), (b"n", field(3, b"\x08\x02\x08\x03"))], {"n": [2, 3], "t": None}),
        ([(b"t", TEXT)], None),
        ([(b"n", field(2, b""))], None),
        ([(b"n", ONE), (b"other", ONE)], None),
        ([(b"n", ONE), (b"t", field(1, field(1, b"\xc3") + field(1, b"\xa9")))], None),
        ([(b"n", field(3, field(1, b"\x80")))], None),
    ],
)
def test_examples_become_columns_only_if_they_fit_without_a_word(entries, row):
    assert rows_of([example(*entries)] * 2, TABLE) == (row and [row, row])


def test_features_that_are_ignored_must_still_be_sound():
    sound, cut = (example((b"n", ONE), (b"x", x)) for x in (HALF, field(2, field(1, b"abc"))))
    assert rows_of([sound], TABLE, ignore_others=True) == [{"n": [1], "t": None}]
    assert rows_of([cut], TABLE, ignore_others=True) is None
