"""Avro's messages, as files and inside values. fastavro writes and reads the other side."""

import gzip
import io
import json
import pickle
import random
import shutil
import subprocess
from datetime import UTC, datetime

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fastavro.schema import fingerprint, to_parsing_canonical_form

import tfr_cli
from tests.avro.kit import encoded, fastavro_file, fastavro_rows, logical, random_table, record
from tests.support import TFR, tfr
from tfr_cli.formats.avro.messages import reader
from tfr_cli.formats.avro.messages.framing import CONFLUENT
from tfr_cli.formats.avro.messages.values import MessageValues
from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas
from tfr_cli.formats.tfrecord import window
from tfr_cli.limits import Limits

OLD = record("User", id="int", name="string")
NEW = record("User", id="long", full_name="string", plan="string")
NEW["fields"][1]["aliases"] = ["name"]
NEW["fields"][2]["default"] = "free"
UNUSED = record("Order", total="double")
BY_ID = {1: OLD, 2: NEW, 9: UNUSED}
FRAMED = ["avro-single", "confluent"]
FORMATS = ["avro-datum", *FRAMED]
USERS = [{"id": 60 + n, "name": "a\n" * (n % 4)} for n in range(40)]  # 60 begins as zlib does.
_random = random.Random(1)
MIXED = [
    _random.choice(
        [(1, {"id": n, "name": "old"}), (2, {"id": n, "full_name": "new", "plan": "pro"})]
    )
    for n in range(60)
]
TABLE = [
    row if key == 2 else {"id": row["id"], "full_name": "old", "plan": "free"} for key, row in MIXED
]


def message(form, schema, row, schema_id=1):
    headers = {
        "avro-datum": b"",
        "confluent": b"\0" + schema_id.to_bytes(4),
        "avro-single": b"\xc3\x01"
        + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO")),
    }
    return headers[form] + encoded(schema, [row])


def users(form):
    return [message(form, OLD, row) for row in USERS]


def mixed(form):
    return [message(form, BY_ID[key], row, key) for key, row in MIXED]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A folder of schemas, and batches and reads of a few messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reader, "BATCH_BYTES", 150)
    monkeypatch.setattr(window, "CHUNK", 200)
    (tmp_path / "schemas").mkdir()
    for key, schema in BY_ID.items():
        (tmp_path / f"schemas/{key}.avsc").write_text(json.dumps(schema))
    return tmp_path


def put(data, name="dump"):
    with open(name, "wb") as file:
        file.write(data if isinstance(data, bytes) else json.dumps(data).encode())
    return name


def reading(form, schema="schemas/1.avsc"):
    return ["--from", form, "--schema", schema]


@pytest.mark.parametrize("seed", range(9))
def test_random_rows_are_read_as_in_a_container_and_written_as_fastavro_does(seed, here):
    form, (schema, rows) = FORMATS[seed % 3], random_table(seed + 1)
    schema, rows = record("Outer", n="long", v=schema), [{"n": 1, "v": row} for row in rows]
    data = b"".join(message(form, schema, row, 7) for row in rows)
    put(schema, "s.avsc"), put(fastavro_file(schema, rows), "a.avro")
    assert tfr("cat", put(data), *reading(form, "s.avsc")).raw == tfr("cat", "a.avro").raw
    with_id = ["--schema-id", 7] if form == "confluent" else []
    assert tfr("cat", "a.avro", "--to", form, *with_id).raw == data


@pytest.mark.parametrize("form", FORMATS)
def test_files_pipes_folders_and_gzip(form, here):
    data = b"".join(users(form))
    (here / "topic").mkdir()
    put(data, "topic/part-0"), put(OLD, "topic/user.avsc")
    assert tfr("cat", "topic", *reading(form)).rows == USERS
    assert tfr("cat", *reading(form), stdin=data).rows == USERS
    assert tfr("cat", *reading(form), stdin=gzip.compress(data)).rows == USERS
    with pytest.raises(tfr_cli.UsageError, match="compressed file"):
        tfr_cli.Records(put(gzip.compress(data)), from_=form, schema="schemas/1.avsc")
    assert tfr("count", put(b""), *reading(form), "--allow-empty").out.split()[0] == "0"


@pytest.mark.parametrize("form", FRAMED)
def test_line_breaks_as_kcat_writes_them_with_a_tombstone(form):
    data = b"\n".join([b"", *users(form)[:5], b"", *users(form)[5:], b""])
    assert tfr("cat", put(data), *reading(form)).rows == USERS
    assert list(tfr_cli.Records("dump", from_=form, schema="schemas")) == USERS


def test_a_runner_gets_the_schemas_and_not_their_files(here):
    writers = WriterSchemas("schemas", (), Limits())
    files = writers.files(CONFLUENT)
    sent = pickle.dumps(MessageValues(CONFLUENT, writers.as_table([*files.values()][:2])))
    shutil.rmtree(here / "schemas")
    assert list(map(pickle.loads(sent).decode, mixed("confluent"))) == TABLE


def test_a_live_pipe_is_printed_as_it_comes():
    command = [TFR, "cat", "-n", "1", *reading("confluent", "schemas")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(users("confluent")[0])
        process.stdin.flush()
        assert process.wait(60) == 0
        assert json.loads(process.stdout.read()) == USERS[0]


def test_every_command_and_function():
    put(b"\n".join(mixed("confluent")))
    given, keywords = reading("confluent", "schemas"), {"from_": "confluent", "schema": "schemas"}
    own = [row for _, row in MIXED]
    assert tfr("cat", "dump", *given).rows == own
    assert tfr("cat", "dump", *given, "--tail", 30).rows == own[30:]
    assert sorted(tfr("cat", "dump", *given, "--shuffle").rows, key=lambda r: r["id"]) == own
    pros = [row for row in own if "plan" in row]
    assert tfr("cat", "dump", *given, "--where", "plan == 'pro'").rows == pros
    assert tfr("cat", "dump", *given, "--drop", "id").rows[0].keys() == {"full_name", "plan"}
    for command in ("count", "validate", "stats"):
        assert tfr(command, "dump", *given, "--json").json["records"] == 60
    assert tfr("schema", "dump", *given, "--json").json["features"].keys() == TABLE[0].keys()
    fields = tfr("schema", "dump", *given, "--as", "avro").json["fields"]
    assert [field["name"] for field in fields] == list(TABLE[0])
    tfr("diff", "dump", put(b"".join(mixed("confluent")), "other"), *given)
    tfr("diff", "dump", put(b"".join(mixed("confluent")[1:]), "fewer"), *given, code=1)
    tfr("drift", "dump", "other", *given)
    assert list(tfr_cli.read("dump", **keywords)) == own
    assert pa.table(tfr_cli.scan("dump", **keywords)).to_pylist() == TABLE
    assert pickle.loads(pickle.dumps(tfr_cli.Records("dump", **keywords)))[[59, 3]] == own[59:2:-56]
    assert "`tfr convert`" in tfr("manifest", "dump", *given[:2], "-o", "m", code=2).err


@pytest.mark.parametrize("form", FRAMED)
def test_several_schemas_become_one_table_of_those_that_occur(form):
    data = b"".join(mixed(form))
    tfr("convert", *reading(form, "schemas"), "-o", "t.parquet", stdin=data)
    assert pq.read_table("t.parquet").to_pylist() == TABLE
    assert (
        fastavro_rows(tfr("cat", put(data), *reading(form, "schemas"), "--to", "avro").raw) == TABLE
    )
    tfr("convert", put(b"".join(users(form))), *reading(form, "schemas"), "-o", "old.parquet")
    assert pq.read_table("old.parquet").to_pylist() == USERS


def test_events_that_only_their_names_tell_apart_stay_apart():
    events = {3: record("Created", id="long"), 4: record("Deleted", id="long")}
    for key, schema in events.items():
        put(schema, f"schemas/{key}.avsc")
    put(b"".join(message("confluent", events[key], {"id": 5}, key) for key in (4, 3, 4)))
    written = tfr("cat", "dump", *reading("confluent", "schemas"), "--to", "avro").raw
    rows = fastavro.reader(io.BytesIO(written), return_record_name=True)
    assert [name for name, _ in rows] == ["Deleted", "Created", "Deleted"]


def test_times_in_two_units_are_not_one_table_nor_one_fingerprint():
    schemas = [record("T", at=logical(f"timestamp-{unit}")) for unit in ("millis", "micros")]
    put(schemas[0], "schemas/3.avsc"), put(schemas[1], "schemas/4.avsc")
    put(b"".join(message("confluent", schemas[n], {"at": 5}, 3 + n) for n in (0, 1)))
    run = tfr("convert", "dump", *reading("confluent", "schemas"), "-o", "t.parquet", code=1)
    assert "no one schema" in run.err
    put(message("avro-single", schemas[0], {"at": 5}))
    assert "both have the fingerprint" in tfr("cat", "dump", "--schema", "schemas", code=2).err


@pytest.mark.parametrize("form", FRAMED)
def test_messages_that_are_only_chosen_keep_their_own_headers(form, here):
    messages = mixed(form)
    given = [put(b"\n".join(messages)), *reading(form, "schemas")]
    tfr("convert", *given, "--where", "id >= 9", "--rejects", "few", "-o", "most")
    assert (here / "few").read_bytes() == b"".join(messages[:9])
    assert (here / "most").read_bytes() == b"".join(messages[9:])
    to_table = ["--where", "id >= 9", "--rejects", "again", "-o", "t.parquet"]
    assert "in one run" in tfr("convert", *given, *to_table, code=2).err
    assert "no checksums" in tfr("validate", *given).out
    tfr("split", *given, "--records", 25, "-o", "parts/p")
    parts = [path.read_bytes() for path in sorted((here / "parts").iterdir())]
    assert parts == [b"".join(messages[at : at + 25]) for at in (0, 25, 50)]


@pytest.mark.parametrize("form", FORMATS)
def test_rows_are_written_by_the_given_schema(form, here):
    schema = record("n.R", note=["string", "null"], at=logical("timestamp-millis"), n="int")
    rows = [{"n": n, "note": None, "at": datetime(2020, 1, 1 + n, tzinfo=UTC)} for n in range(3)]
    schema_id = 300 if form == "confluent" else None
    tfr_cli.write(rows, "out", to=form, schema=put(schema, "s.avsc"), schema_id=schema_id)
    assert (here / "out").read_bytes() == b"".join(message(form, schema, r, 300) for r in rows)


def test_an_id_chooses_the_folders_schema_to_write():
    given = [*reading("confluent", "schemas"), "--to", "confluent", "--schema-id", 2]
    written = tfr("cat", put(b"".join(mixed("confluent"))), *given).raw
    assert written == b"".join(message("confluent", NEW, row, 2) for row in TABLE)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--to confluent --schema schemas/1.avsc", "--schema-id N"),
        ("--to confluent --schema schemas --schema-id 5", "no schemas/5.avsc"),
        ("--to confluent --schema schemas/1.avsc --schema-id 2147483648", "at most"),
        ("--to avro-single", "--output-schema"),
        ("--to avro-single --schema schemas", "holds several"),
        ("--schema-id 1", "--to confluent"),
        ("--schema schemas", "only Avro messages"),
        ("--from confluent", "--schema FILE.avsc"),
        ("--from avro-datum --schema schemas", "Name one .avsc"),
        ("--from avro-datum --schema null.avsc", "take no bytes"),
        ("--from confluent --schema .", "named by its id"),
        ("--decode name=confluent", "NAME=confluent:"),
    ],
)
def test_mistakes_in_the_options(options, cause):
    put("null", "null.avsc")
    assert cause in tfr("cat", put(USERS[0], "a.jsonl"), *options.split(), code=2).err


@pytest.mark.parametrize("form", FORMATS)
def test_a_cut_message_is_an_error_at_its_offset(form):
    *whole, last = users(form)
    start = b"".join(whole)
    for kept in range(1, len(last)):
        report = tfr_cli.validate(put(start + last[:kept]), from_=form, schema="schemas/1.avsc")
        (problem,) = report["files"][0]["problems"]
        assert (problem["code"], problem["index"], problem["offset"]) == (
            "truncated",
            39,
            len(start),
        )
    run = tfr("convert", *reading(form), "-o", "out.avro", stdin=start + last[:-1], code=1)
    assert f"record 39, offset {len(start)}" in run.err


@pytest.mark.parametrize("schema", ["schemas", "schemas/1.avsc"])
@pytest.mark.parametrize("form", FRAMED)
def test_what_is_unknown_is_an_error_at_its_offset_and_can_be_skipped(form, schema):
    messages, other = users(form), record("Other", x="string")
    stranger = message(form, other, {"x": "y"}, 77)
    start = b"".join(messages[:20])
    put(start + stranger + b"".join(messages[20:]))
    key = "schema id 77" if form == "confluent" else f"fingerprint {stranger[2:10].hex()}"
    error = tfr("count", "dump", *reading(form, schema), code=1).err
    assert f"record 20, offset {len(start)}: the {key} is unknown" in error
    assert tfr("cat", "dump", *reading(form, schema), "--skip-corrupt", code=3).rows == USERS
    put(b"\n".join([b'{"not": "avro"}', *messages[:9], b"oops", *messages[9:]]))
    assert tfr("cat", "dump", *reading(form, schema), "--skip-corrupt", code=3).rows == USERS


def test_a_header_inside_a_damaged_message_is_no_message():
    inside = users("confluent")[1] + b"more"
    put(users("confluent")[0] + b"\0\0\0\0\x4d" + inside + users("confluent")[2])
    run = tfr("cat", "dump", *reading("confluent", "schemas"), "--skip-corrupt", code=3)
    assert run.rows == [USERS[0], USERS[2]]


def test_a_long_message_and_the_limit():
    row = {"id": 1, "name": "x" * 5000}
    put(message("confluent", OLD, row) * 2)
    assert tfr("cat", "dump", *reading("confluent")).rows == [row, row]
    assert (
        "'record' limit"
        in tfr("cat", "dump", *reading("confluent"), "--max", "record=999", code=1).err
    )


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("name", ["m.bin", "m.avro"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_message_is_named_with_the_option_that_reads_it(form, name, count):
    row = {"id": 1, "name": "Ann"}
    error = tfr("cat", put(message(form, OLD, row) * count, name), code=1).err
    assert f"--from {form}" in error
    assert "TensorFlow" not in error


def test_the_wrong_framing_is_named_and_a_single_object_needs_no_from():
    put(b"".join(users("avro-single")))
    assert "--from avro-single" in tfr("cat", "dump", *reading("confluent"), code=1).err
    assert tfr("cat", "dump", "--schema", "schemas").rows == USERS


def kafka_table(values):
    table = pa.table({"offset": range(len(values)), "value": pa.array(values, pa.binary())})
    pq.write_table(table, "kafka.parquet")
    return "kafka.parquet"


@pytest.mark.parametrize("form", FRAMED)
def test_decode_of_several_schemas_keeps_nulls(form):
    given = [kafka_table([None, *mixed(form)]), "--decode", f"value={form}:schemas"]
    assert [row["value"] for row in tfr("cat", *given).rows] == [None, *(row for _, row in MIXED)]
    tfr("convert", *given, "-o", "t.parquet")
    assert pq.read_table("t.parquet")["value"].to_pylist() == [None, *TABLE]


def test_decode_gives_the_schemas_own_types():
    schema = record("R", at=logical("timestamp-millis"), n="int", never=["null", "float"])
    row = {"at": datetime(2020, 1, 1, tzinfo=UTC), "n": 3, "never": None}
    decode = f"value=avro:{put(schema, 'a=b.avsc')}"
    tfr(
        "convert",
        kafka_table([encoded(schema, [row]), None]),
        "--decode",
        decode,
        "-o",
        "t.parquet",
    )
    column = pq.read_table("t.parquet")["value"]
    assert column.to_pylist() == [row, None]
    assert [field.type for field in column.type] == [
        pa.timestamp("ms", "UTC"),
        pa.int32(),
        pa.float32(),
    ]
    assert [one["value"] for one in tfr_cli.read("kafka.parquet", decode=decode)] == [row, None]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (users("confluent")[1][:-1], "ends before its row does"),
        (users("confluent")[1] + b"x", "bytes after its row"),
        (message("confluent", OLD, USERS[0], 5), "schema id 5 is unknown"),
        (users("avro-single")[0], "looks like avro-single"),
        (b"", "too short"),
    ],
)
def test_a_bad_value_is_an_error_of_its_record(value, cause):
    given = [kafka_table([users("confluent")[0], value]), "--decode", "value=confluent:schemas"]
    error = tfr("cat", *given, code=1).err
    assert "record 1" in error
    assert cause in error
    assert len(tfr("cat", *given, "--skip-corrupt", code=3).rows) == 1
