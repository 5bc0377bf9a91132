"""Statistics of every format and decoder."""

import json
import math
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.stats.figures import check_distribution, document, stats_of
from tests.support import (
    SAMPLES,
    example,
    expected_samples,
    needs_samples,
    sequence_example,
    tfr,
    write_records,
)
from tfr_cli.render.stats.document import stats_document
from tfr_cli.render.stats.page import stats_page
from tfr_cli.render.stats.terminal import stats_lines
from tfr_cli.render.style import Style
from tfr_cli.render.text import cells

ROWS = [
    {"id": 2**62 + 1, "score": 0.1, "name": "é"},
    {"id": -5, "score": 16777217.25, "name": None},
    {"id": 7, "score": None, "name": "é"},
]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_avro(path, rows, **types):
    fields = [{"name": name, "type": type_} for name, type_ in types.items()]
    with open(path, "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Row", "fields": fields}, rows)
    return path


def test_tables_agree_and_keep_their_doubles(tmp_path):
    write_avro(
        tmp_path / "a.avro", ROWS, id="long", score=["null", "double"], name=["null", "string"]
    )
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    write_jsonl(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "a.csv").write_text(f"id,score,name\n{2**62 + 1},0.1,é\n-5,16777217.25,\n7,,é\n")
    write_records(tmp_path / "a.tfrecord", [json.dumps(row).encode() for row in ROWS])
    results = []
    for path in tmp_path.iterdir():
        text = json.dumps(document(path)["features"])
        results.append(json.loads(text.replace(path.name, "a")))
    assert all(result == results[0] for result in results)
    score = results[0]["score"]
    assert (score["type"], score["min"], score["max"], score["missing"]) == (
        "double",
        0.1,
        16777217.25,
        1,
    )
    assert (results[0]["id"]["type"], results[0]["id"]["max"]) == ("int64", 2**62 + 1)
    assert results[0]["name"]["top"] == [{"value": "é", "count": 2}]


def test_a_csv_column_has_one_type_even_from_a_pipe():
    text = "code\n" + "12\n" * 500 + "A1\n"
    found = tfr("stats", "--json", "--from", "csv", stdin=text.encode()).json["features"]["code"]
    assert (found["type"], found["other_types"]) == ("bytes", [])
    assert found["top"][0] == {"value": "12", "count": 500}


def test_a_declared_float32_stays_one(tmp_path):
    rows = [{"x": 4.3, "by": {"k": [0.1]}}]
    maps = {"type": "map", "values": {"type": "array", "items": "float"}}
    features = document(write_avro(tmp_path / "a.avro", rows, x="float", by=maps))["features"]
    assert {name: (found["type"], found["max"]) for name, found in features.items()} == {
        "x": ("float", 4.3),
        "by/k": ("float", 0.1),
    }
    assert features["x"]["mean"] == float(np.float32(4.3))


def test_nested_fields(tmp_path):
    rows = [
        {"user": {"age": 30, "pets": [{"legs": 4}, {"legs": 2}]}, "grid": [[1, 2], [3, None]]},
        {"user": {"age": None, "pets": []}},
        {"user": None},
    ]
    features = document(write_jsonl(tmp_path / "a.jsonl", rows))["features"]
    assert {name: (found["missing"], found["count"]) for name, found in features.items()} == {
        "grid": (2, 3),
        "user/age": (2, 1),
        "user/pets/legs": (2, 2),
    }
    assert features["grid"]["nulls_in_lists"] == 1


def test_json_numbers_are_typed_over_the_whole_input(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"f": 1, "n": 1, "i": 1, "t": "NaN", "m": 1}] * 2)
    write_jsonl(tmp_path / "b.jsonl", [{"f": 2.5, "n": "NaN", "i": 2, "t": "NaN", "m": "one"}])
    features = document(tmp_path, from_="jsonl")["features"]
    types = {
        name: [found["type"], *(other["type"] for other in found["other_types"])]
        for name, found in features.items()
    }
    assert types == {
        "f": ["double"],
        "n": ["double"],
        "i": ["int64"],
        "t": ["bytes"],
        "m": ["int64", "bytes"],
    }
    check_distribution(features["f"], np.array([1, 1, 2.5]))
    assert features["n"]["nan"] == 1


def test_sequence_examples_agree_with_their_json(tmp_path):
    records = [
        sequence_example({"id": [1]}, {"rgb": [[1, 2], [3], None], "none": []}),
        sequence_example({"id": [2]}, {"rgb": []}),
        sequence_example({}, {"text": [["a"], ["b", "a"]]}),
    ]
    path = write_records(tmp_path / "a.tfrecord", records)
    (tmp_path / "a.jsonl").write_bytes(tfr("cat", path).raw)
    direct, printed = (
        json.dumps([found["features"], found["feature_lists"]]).replace("a.jsonl", "a.tfrecord")
        for found in map(document, (path, tmp_path / "a.jsonl"))
    )
    assert direct == printed


def test_logical_types(tmp_path):
    table = {
        "day": [date(1969, 12, 31), date(9999, 12, 31)],
        "at": [datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 1, 1, 0, 0, 2, tzinfo=UTC)],
        "price": [Decimal("1.10"), Decimal("2.20")],
        "ok": [True, True],
    }
    pq.write_table(pa.table(table), tmp_path / "a.parquet")
    found = document(tmp_path)
    day, at, price, ok = map(found["features"].get, table)
    assert (day["type"], day["min"], day["max"]) == ("date", "1969-12-31", "9999-12-31")
    assert (at["type"], at["mean"], at["std"]) == ("timestamp", "2020-01-01T00:00:01+00:00", 1)
    assert (price["type"], price["max"]) == ("decimal", 2.2)
    assert (ok["type"], ok["top"]) == ("boolean", [{"value": True, "count": 2}])
    assert found["record_sizes"] is None
    assert "2020-01-01 00:00:02" in tfr("stats", tmp_path).out


def test_payloads_that_are_not_objects(tmp_path):
    found = document(write_records(tmp_path / "a", [b"one", b"two", b"one"]))["features"]
    assert found["payload"]["top"][0] == {"value": "one", "count": 2}
    payloads = [pickle.dumps(value) for value in (10**400, 2**64, math.nan, "\ud800")]
    found = document(write_records(tmp_path / "b", payloads), decoder="pickle")["features"][
        "payload"
    ]
    assert (found["max"], found["nan"], found["positive_infinity"]) == (2.0**64, 1, 1)


def test_mixed_kinds_show_even_as_an_empty_list(tmp_path):
    records = [example(x=[1]), example(x=[2]), example(x=[0.5]), example(x=bytes)]
    found = document(write_records(tmp_path / "a", records))["features"]["x"]
    kinds = [(k["type"], k["count"], k["first"]["index"]) for k in (found, *found["other_types"])]
    assert kinds == [("int64", 2, 0), ("float", 1, 2), ("bytes", 0, 3)]


@needs_samples
@pytest.mark.parametrize(
    "entry",
    [e for e in expected_samples("tfrecord") + expected_samples("avro") if "damage" not in e],
    ids=lambda entry: entry["file"],
)
def test_public_samples_in_every_view(entry):
    found = stats_of(SAMPLES / entry["file"])
    assert (
        json.loads(json.dumps(stats_document(found), allow_nan=False))["records"]
        == entry["records"]
    )
    assert stats_page(found).startswith(b"<!doctype html>")
    style = Style(1, no_color=True)
    for style.width in (60, 80, 160):
        lines = "\n".join(stats_lines(found, style)).splitlines()
        assert max(map(cells, lines)) <= style.width
