"""Messages that kcat or a connector saved inside JSON, with their keys and tombstones."""

import io
import json
from base64 import b64encode
from pathlib import Path

import fastavro
import pytest

from tests.support import tfr

pytestmark = pytest.mark.usefixtures("here")

FIELDS = [{"name": "id", "type": "long"}, {"name": "name", "type": "string", "default": ""}]
SCHEMAS = {7: FIELDS[:1], 200: FIELDS}
EVENTS = [("a", 7, 1), ("b", 7, 10**12), ("a", None, 0), ("c", 7, 3), ("c", 200, 100)]
DECODE = "--decode", "payload=confluent:schemas"


def message(schema_id, number):
    schema = {"type": "record", "name": "User", "fields": SCHEMAS[schema_id]}
    Path("schemas").mkdir(exist_ok=True)
    Path(f"schemas/{schema_id}.avsc").write_text(json.dumps(schema))
    row = io.BytesIO()
    fastavro.schemaless_writer(row, schema, {"id": number, "name": "Zoë"})
    return schema_id.to_bytes(5) + row.getvalue()


def save(spelled):
    """In Latin-1, since kcat escapes only control characters, and copies every other byte."""
    lines = [
        {"offset": at, "key": key, "payload": schema_id and spelled(message(schema_id, number))}
        for at, (key, schema_id, number) in enumerate(EVENTS)
    ]
    texts = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    Path("topic.json").write_text("\n".join(texts), "latin-1")


@pytest.mark.parametrize(
    ("spelled", "options"),
    [
        (lambda data: data.decode("latin-1"), ["--encoding", "latin-1"]),
        (lambda data: b64encode(data).decode(), []),
    ],
)
def test_each_keys_last_event(spelled, options):
    save(spelled)
    last = 'select distinct on (key) * from data order by "offset" desc'
    query = f"select payload.* from ({last}) where payload is not null order by 1"
    rows = tfr("sql", query, "topic.json", *DECODE, *options).rows
    assert rows == [{"id": 100, "name": "Zoë"}, {"id": 10**12, "name": ""}]
    assert tfr("cat", "topic.json", *DECODE, *options).rows[1]["payload"] == {"id": 10**12}


def test_the_hint_names_the_options_for_kcat():
    save(lambda data: data.decode("latin-1"))
    assert "--encoding latin-1 --decode payload=" in tfr("cat", "topic.json", code=1).err


@pytest.mark.parametrize("text", ["aGVsbG8=", "\0\0\0\0\7€"])
def test_other_text_is_no_message(text):
    message(7, 1)
    Path("d.jsonl").write_text(json.dumps({"payload": text}))
    assert "'payload'" in tfr("cat", "d.jsonl", *DECODE, "--encoding", "latin-1", code=1).err
