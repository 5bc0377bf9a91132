"""What a text corpus and a saved Kafka topic bring, and what their users type first."""

import io
import json
from datetime import UTC, date, datetime
from pathlib import Path

import fastavro
import pytest

import tfr_cli
from tests.support import tfr

pytestmark = pytest.mark.usefixtures("here")

FIELDS = [{"name": "id", "type": "long"}, {"name": "plan", "type": "string", "default": "free"}]
SCHEMAS = {n: {"type": "record", "name": "User", "fields": FIELDS[:n]} for n in (1, 2)}


def save_topic(as_saved=lambda schema: schema):
    Path("schemas").mkdir()
    dump = io.BytesIO()
    for number, schema in SCHEMAS.items():
        Path(f"schemas/{number}.avsc").write_text(json.dumps(as_saved(schema)))
        dump.write(number.to_bytes(5))
        fastavro.schemaless_writer(dump, schema, {"id": number, "plan": "pro"})
    Path("users.dump").write_bytes(dump.getvalue())
    return "users.dump", "--from", "confluent", "--schema", "schemas"


def test_sql_takes_a_folder_of_schemas():
    rows = tfr("sql", "select * from data order by id", *save_topic()).rows
    assert rows == [{"id": 1, "plan": "free"}, {"id": 2, "plan": "pro"}]


def test_a_registrys_answer_is_a_schema():
    topic = save_topic(lambda schema: {"subject": "users-value", "schema": json.dumps(schema)})
    assert tfr("cat", *topic, "--fields", "id").rows == [{"id": 1}, {"id": 2}]
    Path("schemas/2.avsc").rename("latest.json")
    assert "2 comparisons" in tfr("compat", "schemas/1.avsc", "latest.json", "--mode", "full").out


@pytest.mark.parametrize("suffix", ["avro", "parquet"])
def test_a_slice_of_one_time_or_number_is_an_error(suffix):
    row = {"ts": datetime(2024, 1, 31, 12, tzinfo=UTC), "zip": 10115}
    tfr_cli.write([row] * 3, path := f"d.{suffix}")
    for name in row:
        assert f"str({name})[" in tfr("cat", path, "--set", f"x={name}[:2]", code=1).err
    assert "str(zip)[" in tfr("count", path, "--where", "zip[:2] == 10", code=1).err


def test_the_hints_lead_to_a_timestamps_day():
    tfr_cli.write([{"ts": datetime(2024, 1, 31, 12, tzinfo=UTC)}], "d.avro")
    assert "str(ts)[:10]" in tfr("cat", "d.avro", "--set", "day=date(ts)", code=2).err
    assert "str(ts)[:10]" in tfr("cat", "d.avro", "--cast", "ts=date", code=1).err
    tfr("convert", "d.avro", "--set", "day=str(ts)[:10]", "--cast", "day=date", "-o", "o.avro")
    assert [row["day"] for row in tfr_cli.read("o.avro")] == [date(2024, 1, 31)]


def test_plus_does_not_pass_for_appending():
    Path("d.jsonl").write_text('{"ids":[5,6]}\n')
    for text in "ids + [2]", "[1] + ids":
        assert "does not join" in tfr("cat", "d.jsonl", "--set", f"ids={text}", code=2).err
    assert tfr("cat", "d.jsonl", "--set", "ids=ids + [1, 2]").rows == [{"ids": [6, 8]}]
    query = "select * replace (ids || [0] as ids) from data"
    assert tfr("sql", query, "d.jsonl").rows == [{"ids": [5, 6, 0]}]


def test_the_hint_counts_words():
    Path("d.jsonl").write_text('{"text":" über  die\\nStraße "}\n{"text":""}\n', "utf-8")
    hint = tfr("count", "d.jsonl", "--where", "words(text) > 1", code=2).err
    expression = hint[hint.index("chars(") : hint.index(", or use")]
    assert [row["n"] for row in tfr("cat", "d.jsonl", "--set", f"n={expression}").rows] == [3, 0]


@pytest.mark.parametrize(
    "job",
    [
        "convert -o o.parquet",
        "convert -o o.tfrecord",
        "schema",
        "cat --drop b",
    ],
)
def test_the_hint_gets_past_a_null_line(job):
    Path("d.jsonl").write_text('{"a":1,"b":2}\nnull\n')
    assert "is not None" in tfr(*job.split(), "d.jsonl", code=1).err
    tfr(*job.split(), "d.jsonl", "--where", "a is not None")


@pytest.mark.parametrize("line", [b'{"t":"\xc3', b'{"t":"\\ud83d"}'])
def test_one_bad_line_is_to_be_skipped(line):
    Path("d.jsonl").write_bytes('{"t":"é"}\n'.encode() + line + b"\n")
    assert "--skip-corrupt" in tfr("cat", "d.jsonl", code=1).err
    assert tfr("cat", "d.jsonl", "--skip-corrupt", code=3).rows == [{"t": "é"}]


def test_the_hint_compares_features_of_two_names():
    Path("a.jsonl").write_text('{"text":"x"}\n')
    Path("b.jsonl").write_text('{"question":"x"}\n')
    overlap = "diff", "--overlap", "--by", "text", "a.jsonl", "b.jsonl"
    assert "--rename OTHER=text" in tfr(*overlap, code=2).err
    assert "share 1" in tfr(*overlap, "--rename", "question=text", code=1).out
