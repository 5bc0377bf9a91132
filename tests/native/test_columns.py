"""Columns give back the rows that they were built from, however they are cut and joined."""

import pickle
import random

import pytest

from tests.random_tables import batch_of, column_of, needs_core, random_rows, random_schema
from tfr_cli.model.column_types import column_type, values_of
from tfr_cli.model.conform import conformer
from tfr_cli.model.scalars import Changes
from tfr_cli.model.schema import Annotated, Array, DecimalType, Fixed, Recursive, Union
from tfr_cli.model.types import merged, optional, record_of
from tfr_cli.native.columns.column import ColumnType, table_of
from tfr_cli.native.columns.kernels import null_column, take

pytestmark = needs_core


@pytest.mark.parametrize("seed", range(60))
def test_rows_survive_slices_and_takes(seed):
    rng = random.Random(seed)
    schema = random_schema(rng, 3)
    rows = random_rows(rng, schema, rng.randint(1, 40))
    batch = batch_of(rows, schema)
    (decoded,) = pickle.loads(pickle.dumps(batch)).decode()
    assert repr(decoded.rows) == repr(rows)
    start, stop = sorted(rng.choices(range(len(rows) + 1), k=2))
    chosen = rng.choices(range(len(rows)), k=rng.randint(0, 50))
    assert values_of(take(batch.table, range(start, stop))) == rows[start:stop]
    assert values_of(take(batch.table, chosen)) == [rows[i] for i in chosen]


def test_columns_are_conformed_as_their_rows_are():
    taken = 0
    for seed in range(750):
        rng = random.Random(seed)
        kinds = rng.sample(["int", "long", "float", "double", "string", "bytes", "enum", "uuid"], 2)
        own, other = (random_schema(rng, 2, kinds) for _ in range(2))
        wanted = rng.choice([other, merged([own, other])])
        rows = random_rows(rng, own, 3)
        found = batch_of(rows, own).columns(wanted)
        if found:
            taken += 1
            assert values_of(found.table) == list(map(conformer(wanted, Changes()), rows))
    assert taken > 150


def test_a_null_does_not_become_required():
    batch = batch_of([{"a": None, "b": 1}], record_of({"a": optional("long"), "b": "int"}))
    assert batch.columns(record_of({"a": "long", "b": "int"})) is None
    assert values_of(batch.columns(record_of({"b": "long"}), True).table) == [{"b": 1}]
    assert batch.columns(record_of({"a": optional("long")})) is None


def test_a_table_is_assembled_from_columns():
    lists = null_column(column_type(optional(Array("long"))), 2)
    floats = column_of([4.3, 0.5], ColumnType("float"))
    table = table_of({"a": lists, "b": floats}, 2)
    assert values_of(table) == [{"a": None, "b": 4.3}, {"a": None, "b": 0.5}]
    assert values_of(table, exact=True)[0]["b"] == 4.300000190734863


@pytest.mark.parametrize(
    "schema",
    [
        Union(("long", DecimalType(39))),
        Array(Recursive("Row")),
        DecimalType(39),
        Annotated(Fixed("D", 12), "duration"),
    ],
)
def test_some_types_stay_rows(schema):
    assert column_type(record_of({"a": schema})) is None


def test_buffers_that_do_not_fit_are_refused():
    text = column_of(["ab", "c"], ColumnType("string"))
    falling = bytes([0, 0, 0, 0, 9, 0, 0, 0, 3, 0, 0, 0])
    for change in ({"length": 3}, {"values": b"ab"}, {"offsets": falling}):
        with pytest.raises(ValueError, match="does not match"):
            values_of(text._replace(**change))
    with pytest.raises(ValueError, match="past the end"):
        take(text, [2])
