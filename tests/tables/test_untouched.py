"""What no option touches arrives unchanged, and any other change is refused.

TFR_SEEDS=300 tries more tables.
"""

import csv
import io
import json
import os
import re
from base64 import b64decode
from contextlib import nullcontext
from itertools import count

import fastavro
import pyarrow.parquet as pq
import pytest

from tests.avro.kit import record
from tests.support import rows_only
from tests.tables.awkward_tables import (
    OPTION_COLUMNS,
    RandomArrow,
    RandomAvro,
    arrow_rows,
    avro_rows,
    means,
    narrowed,
)


@pytest.fixture(autouse=True, params=["columns", "rows"])
def path_taken(request):
    with rows_only() if request.param == "rows" else nullcontext():
        yield


seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("TFR_SEEDS", "2"))))

SUFFIXES = ("avro", "parquet", "arrow", "jsonl", "csv", "tfrecord")

# Each option, and what it makes of the columns that are there for it.
OPTIONS = {
    "--drop x,y,side": lambda x, y, side: {},
    "--drop side/z": lambda x, y, side: {"x": x, "y": y, "side": {"w": 1}},
    "--rename x=y,y=x": lambda x, y, side: {"y": x, "x": y, "side": side},
    "--cast y=bytes --drop side": lambda x, y, side: {"x": x, "y": b"7"},
    "--fill-null x=9 --pack p=x,y --drop side": lambda x, y, side: {
        "p": [9 if x is None else x, y]
    },
}


def changed(option):
    return [OPTIONS[option](**row) if option in OPTIONS else {} for row in OPTION_COLUMNS]


@seeds
def test_avro_keeps_the_bytes_and_types_of_other_fields(here, seed):
    table = RandomAvro(seed)
    table.write(here / "in.avro")
    for option in (*OPTIONS, "--fields c0,c1,c2"):
        here(f"convert in.avro {option} --strict -f -o out.avro")
        reader = fastavro.block_reader(io.BytesIO((here / "out.avro").read_bytes()))
        fields = json.loads(reader.metadata["avro.schema"])["fields"]
        assert fields[:3] == table.fields, option
        expected, schema = io.BytesIO(), fastavro.parse_schema(record() | {"fields": fields})
        for row, more in zip(table.rows, changed(option), strict=True):
            fastavro.schemaless_writer(expected, schema, row | more)
        assert b"".join(block.bytes_.getvalue() for block in reader) == expected.getvalue(), option


@seeds
def test_parquet_keeps_the_values_and_types_of_other_columns(here, seed):
    table = RandomArrow(seed)
    table.write(here / "in.parquet")
    before = pq.read_table(here / "in.parquet").select(range(3))
    for option in OPTIONS:
        here(f"convert in.parquet {option} --strict -f -o out.parquet")
        after = pq.read_table(here / "out.parquet")
        assert after.schema.types[:3] == before.schema.types, option
        assert after.select(range(3)).to_pylist() == before.to_pylist(), option
        assert after.drop_columns(before.column_names).to_pylist() == changed(option)
    first, second, _ = before.column_names
    here(
        "convert in.parquet -f -o out.parquet",
        "--fields",
        f"{second},{first}",
        "--rename",
        f"{first}=new",
    )
    after = pq.read_table(here / "out.parquet")
    expected = before.select([1, 0]).rename_columns([second, "new"])
    assert (after.schema, after.to_pylist()) == (expected.schema, expected.to_pylist())


def _parsed(text):
    """Without the names under which a union's like records stand."""

    def bare(members):
        is_named = len(members) == 1 and re.fullmatch(r"map|(\w+\.)?N\d+", min(members))
        return members[min(members)] if is_named else members

    return json.loads(text, object_hook=bare)


def _cells_mean(cells, name, expected):
    if name not in cells:
        inner = [key for key in cells if key.startswith(f"{name}/")]
        if expected is None:
            return bool(inner) and not any(cells[key] for key in inner)
        return all(_cells_mean(cells, f"{name}/{key}", item) for key, item in expected.items())
    cell = cells[name]
    if isinstance(expected, list) and not cell.startswith("["):
        (expected,) = expected  # A feature that always has one value is bare.
    if means(cell, expected) or (expected is None and not cell):
        return True
    return means(_parsed(cell), expected)


def _leaves(value, name):
    """Each value that is not null, with the name of its feature."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif value is not None:
        yield name, value


def _features_mean(example, name, expected):
    features = {**example.get("context", example), **example.get("feature_lists", {})}
    wanted = {}
    for feature, value in _leaves(expected, name):
        wanted.setdefault(feature, []).append(narrowed(value) if type(value) is float else value)
    found = {
        key: [
            value
            for step in steps
            for value in (step if isinstance(step, list) else [step])
            if value is not None
        ]
        for key, steps in features.items()
        if f"{key}/".startswith(f"{name}/")
    }
    return means({key: values for key, values in found.items() if values}, wanted)


def _read(here, suffix):
    """The records, and whether one holds a column's value."""
    path = here / f"out.{suffix}"
    if suffix == "tfrecord":
        return here("cat out.tfrecord").rows, _features_mean
    if suffix == "csv":
        return list(
            csv.DictReader(io.StringIO(path.read_bytes().decode(), newline=""))
        ), _cells_mean
    if suffix == "jsonl":
        rows = list(map(_parsed, path.read_bytes().splitlines()))
    elif suffix == "avro":
        rows = avro_rows(path)
    elif b"tfr.schema" in path.read_bytes():  # Unions are structs.
        here(f"convert out.{suffix} -f -o back.avro")
        rows = avro_rows(here / "back.avro")
    else:
        rows = arrow_rows(path)
    return rows, lambda row, name, expected: means(row.get(name), expected)


def _can_tell(suffix, rows):
    """To text, a record of one field `base64` is bytes. To CSV, "" is null and "12" a number."""
    if suffix in ("jsonl", "csv") and "base64" in str(rows):
        return False
    values = (value for row in rows for _, value in _leaves(row, ""))
    texts = (value for value in values if isinstance(value, str | bytes))
    return suffix != "csv" or all(text and not text.isdigit() for text in texts)


def _with_bytes(value):
    if isinstance(value, list):
        return list(map(_with_bytes, value))
    if not isinstance(value, dict):
        return value
    if list(value) == ["base64"]:
        return b64decode(value["base64"])
    return {name: _with_bytes(item) for name, item in value.items()}


def _make_input(here, source, seed):
    """Returns its rows. Text and TFRecord are made of the first table that they can hold."""
    path = here / f"in.{source}"
    if source in ("avro", "parquet", "arrow"):
        (RandomAvro if source == "avro" else RandomArrow)(seed).write(path)
        return avro_rows(path) if source == "avro" else arrow_rows(path)
    seeds = count(seed * 100)
    while True:
        RandomArrow(next(seeds)).write(here / "table.parquet")
        failed = here(f"convert table.parquet -f -o in.{source}", code=None).code
        if not failed and not (run := here(f"cat in.{source}", code=None)).code:
            rows = _with_bytes(run.rows)
            if "feature_lists" not in rows[0]:
                return rows


@seeds
@pytest.mark.parametrize("source", SUFFIXES)
def test_a_value_arrives_in_every_format_or_is_named(here, source, seed):
    rows = _make_input(here, source, seed)
    names = {name for row in rows for name in row if name.split("/")[0] not in OPTION_COLUMNS[0]}
    for suffix in SUFFIXES:
        option = ["--drop", "y"] * (seed % 2)
        run = here(f"convert in.{source} -f -o out.{suffix}", *option, code=None)
        if run.code:
            assert run.code == 1 and any(f"'{name}" in run.err for name in names), run.err
            assert suffix == "tfrecord" or source == "csv" or "is recursive" in run.err, run.err
            continue
        records, holds = _read(here, suffix)
        is_escaped = "spreadsheet" in run.err
        for name in (name for name in names if not (is_escaped and f"'{name}" in run.err)):
            for record_, row in zip(records, rows, strict=True):
                assert holds(record_, name, row.get(name)), (suffix, name, record_, row)
        # Text does not say what an empty list is of, and so which features it would be.
        is_vague = source in ("jsonl", "csv") and suffix == "tfrecord" and "[]" in str(rows)
        if _can_tell(suffix, rows) and not is_vague and "warning" not in run.err and not option:
            here(f"diff in.{source} out.{suffix}")
