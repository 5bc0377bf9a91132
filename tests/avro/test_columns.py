"""Avro to and from columns gives just what the rows give, and what fastavro does."""

import random
from decimal import Decimal
from uuid import UUID

import pytest

from tests.avro.kit import (
    Read,
    array,
    encoded,
    fastavro_file,
    fastavro_rows,
    logical,
    long,
    random_table,
    raw_file,
    record,
    sized,
    write,
    write_batches,
)
from tests.random_tables import SCALARS, batch_of, random_rows, random_schema
from tests.support import needs_core
from tfr_cli.model.avro_schema.documents import from_avro
from tfr_cli.model.column_types import column_type, values_of
from tfr_cli.model.types import merged, record_of, wide_integer

pytestmark = needs_core
KNOWN_TO_FASTAVRO = [kind for kind in SCALARS if "nanos" not in kind]


def batch_in(data):
    (batch,) = Read(data).batches
    return batch


def test_fastavros_files_become_the_columns_of_their_rows():
    taken = 0
    for seed in range(250):
        schema, rows = random_table(seed, 6)
        read = Read(fastavro_file(schema, rows))
        (batch,) = read.batches
        layout = column_type(batch.compiled.table_type)
        columns = batch.own_columns()
        assert (columns is not None) == (layout is not None and layout[:2] == ("record", False))
        if columns:
            taken += 1
            assert repr(values_of(columns.table)) == repr(read.rows()), seed
            assert values_of(columns.table, exact=True) == rows
            written, problems = write_batches(schema, [columns])
            assert (fastavro_rows(written), problems) == (rows, [])
    assert taken > 70


def test_columns_are_written_as_their_rows_are():
    for seed in range(150):
        rng = random.Random(seed)
        schema = random_schema(rng, 3, KNOWN_TO_FASTAVRO if seed % 2 else SCALARS)
        rows = random_rows(rng, schema, rng.randint(1, 12))
        columns = batch_of(rows, schema)
        columns.decode = None  # The rows must not be needed.
        written, _ = write_batches(schema, [columns])
        assert (written, []) == write(schema, rows), seed
        assert repr(values_of(batch_in(written).own_columns().table)) == repr(rows)
        if seed % 2:
            assert fastavro_rows(written) == values_of(columns.table, exact=True)


def test_columns_of_another_type_are_written_as_their_rows_are():
    for seed in range(200):
        rng = random.Random(seed)
        kinds = rng.sample(["int", "long", "float", "double", "string", "bytes", "enum", "uuid"], 2)
        own, other = (random_schema(rng, 1, kinds) for _ in range(2))
        wanted = rng.choice([other, merged([own, other])])
        rows = random_rows(rng, own, 3)
        found, expected = write_batches(wanted, [batch_of(rows, own)]), write(wanted, rows)
        assert found[0] == expected[0], seed
        assert [p.message for p in found[1]] == [p.message for p in expected[1]], seed


@pytest.mark.parametrize("bits", range(1, 64))
def test_numbers_of_every_length(bits):
    schema = record(n="long")
    rows = [{"n": n} for n in (2**bits - 1, -(2**bits), 2 ** (bits - 1), -1 - 2 ** (bits - 1))] * 3
    batch = batch_in(write_batches(schema, [batch_of(rows, from_avro(schema))])[0])
    assert batch.data == encoded(schema, rows)
    assert values_of(batch.own_columns().table) == rows


def test_fixed_forms_null_last_and_renamed_fields():
    money = logical("decimal", "fixed", size=20, precision=38, scale=2)
    schema = record(a=[money, "null"], b=logical("uuid", "fixed", size=16), c=["long"])
    schema["fields"][2]["tfr.name"] = "c/d"
    uuid = UUID("25f95c12-d66b-4070-b581-0d92ec959193")
    amounts = (Decimal("-1.28"), Decimal("1.28"), Decimal("-" + "9" * 36 + ".99"), None)
    rows = [{"a": amount, "b": uuid, "c/d": 1} for amount in amounts]
    written, _ = write(schema, rows)
    columns = batch_in(written).own_columns()
    assert values_of(columns.table) == rows
    columns.decode = None
    assert write_batches(schema, [columns]) == (written, [])


def test_runs_that_state_their_size():
    schema = record(a=array("int"), m={"type": "map", "values": "int"})
    row = long(-2) + sized(b"\2\4") + b"\2\6\0" + long(-1) + sized(sized(b"k") + b"\2") + b"\0"
    columns = batch_in(raw_file(schema, row)).own_columns()
    assert values_of(columns.table) == [{"a": [1, 2, 3], "m": {"k": 1}}]


def test_fields_that_are_left_out_may_be_of_any_type():
    schema = record(odd=["long", "string"], n="int", next=["null", "R"])
    rows = [{"odd": "x", "n": 1, "next": {"odd": 2, "n": 9, "next": None}}] * 2
    batch, wanted = batch_in(fastavro_file(schema, rows)), record_of({"n": "long"})
    assert batch.columns(wanted) is None
    assert values_of(batch.columns(wanted, ignore_others=True).table) == [{"n": 1}] * 2


@pytest.mark.parametrize(
    ("type_", "stored"),
    [
        (logical("date", "int"), long(3_000_000)),
        (logical("time-millis", "int"), long(-1)),
        (logical("timestamp-micros"), long(2**62)),
        (logical("uuid", "string"), sized(b"25F95C12-D66B-4070-B581-0D92EC959193")),
        (logical("uuid", "string"), sized(b"none")),
        (logical("decimal", "bytes", precision=2), sized(b"\x64")),
        (logical("decimal", "bytes", precision=38), sized(b"\1" + bytes(16))),
        (logical("decimal", "bytes", precision=38), sized(b"\0" + b"\xff" * 16)),
        (logical("decimal", "bytes", precision=38), sized(bytes(1025))),
        (logical("duration", "fixed", size=12), bytes(12)),
        ({"type": "map", "values": "int"}, long(2) + (sized(b"k") + b"\2") * 2 + b"\0"),
        (["null", "int", "null"], long(2)),
    ],
)
def test_values_that_columns_cannot_hold_stay_rows(type_, stored):
    assert batch_in(raw_file(record(a=type_), stored)).own_columns() is None


def test_original_names_that_clash_are_not_used():
    schema = record(x="int", b="int")
    schema["fields"][1]["tfr.name"] = "x"
    assert values_of(batch_in(raw_file(schema, b"\2\4")).own_columns().table) == [{"x": 1, "b": 2}]


def test_integers_past_int64():
    schema, rows = record_of({"n": wide_integer(20)}), [{"n": 2**64 - 1}, {"n": -1}]
    written, _ = write(schema, rows)
    columns = batch_in(written).own_columns()
    assert repr(values_of(columns.table)) == repr(Read(written).rows()) == repr(rows)
    columns.decode = None
    assert write_batches(schema, [columns]) == (written, [])
