"""What people type first, and what must then happen."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

import tfr_cli
from tests.avro.kit import encoded, fastavro_file, record
from tests.support import example, frames, tfr
from tfr_cli.formats.avro.messages import reader
from tfr_cli.formats.tfrecord import window

pytestmark = pytest.mark.usefixtures("here")
USER = record("User", id="int", name="string")
USERS = [{"id": n, "name": "a\n" * (n % 3)} for n in range(40)]
MESSAGES = [b"\0\0\0\0\x01" + encoded(USER, [row]) for row in USERS]
AS_MESSAGES = ["--from", "confluent", "--schema", "schemas"]


def put(name, content):
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content).encode()
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    return name


@pytest.mark.parametrize("suffix", ["jsonl", "avro", "parquet", "tfrecord"])
@pytest.mark.parametrize("keys", ["meta/lang", "year,meta/lang"])
def test_partitions_by_a_nested_field_read_back_as_the_same_records(suffix, keys):
    metas = [{"lang": "en", "n": 1}, {"lang": "de", "n": 2}, {"lang": None, "n": 3}, None]
    rows = [{"id": n, "meta": metas[n % 4], "year": 2020 + n % 2} for n in range(8)]
    tfr("convert", put("in.jsonl", rows), "-o", f"whole.{suffix}")
    tfr("split", "in.jsonl", "--partition-by", keys, "-o", f"t/part.{suffix}")
    assert (
        sorted(tfr("cat", "t").rows, key=lambda row: row["id"])
        == tfr("cat", f"whole.{suffix}").rows
    )
    assert tfr("count", "t", "--where", "`meta/lang` == 'de'").out.split()[0] == "2"
    tfr("convert", "t", "-o", "back.tfrecord")


def test_a_key_with_a_slash_that_the_files_lack_is_still_added():
    put("in.jsonl", [{"meta": {"n": 1}}])
    Path("t/meta%2Flang=en").mkdir(parents=True)
    Path("in.jsonl").rename("t/meta%2Flang=en/part.jsonl")
    assert tfr("cat", "t").rows == [{"meta": {"n": 1}, "meta/lang": "en"}]


def test_messages_are_never_written_by_a_schema_that_tfr_makes_up():
    as_messages = ["--to", "confluent", "--schema-id", 1]
    put("d/a.avro", fastavro_file(USER, USERS[:9])), put("d/b.avro", fastavro_file(USER, USERS[9:]))
    assert tfr("cat", "d", *as_messages).raw == b"".join(MESSAGES)
    put("e/a.avro", fastavro_file(USER, USERS))
    put("e/b.avro", fastavro_file(record("User", id="int"), [{"id": 1}]))
    for job in (
        ["cat", "e"],
        ["cat", "d", "--drop", "name"],
        ["cat", put("a.jsonl", USERS)],
        ["sql", "select * from data", "d"],
    ):
        run = tfr(*job, *as_messages, code=2)
        assert "--output-schema" in run.err and not run.raw


def test_tombstones_are_counted(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_BYTES", 50)
    monkeypatch.setattr(window, "CHUNK", 64)
    put("schemas/1.avsc", [USER])
    values = [one for n, message in enumerate(MESSAGES) for one in [b""] * (n % 3) + [message]]
    put("dump", b"".join(value + b"\n" for value in [*values, b""]))
    for job in (["cat"], ["count"], ["convert", "-o", "out.parquet"]):
        said = tfr(*job, "dump", *AS_MESSAGES).err
        assert said.count("skipped a tombstone") == 1 and "(40 times in all)" in said
    assert tfr("cat", "dump", *AS_MESSAGES).rows == USERS
    assert "tombstone" in tfr("validate", "dump", *AS_MESSAGES).out
    for end in (b"", b"\n"):
        whole = b"".join(message + end for message in MESSAGES)
        assert tfr("cat", *AS_MESSAGES, "--strict", stdin=whole).rows == USERS


def test_a_dump_with_lengths_is_called_that():
    put("schemas/1.avsc", [USER])
    put("dump", b"".join(len(message).to_bytes(4) + message for message in MESSAGES[1:]))
    for options in ([], AS_MESSAGES):
        assert "a length before each" in tfr("count", "dump", *options, code=1).err


def test_compat_does_not_offer_to_allow_an_empty_folder():
    Path("none").mkdir()
    said = tfr("compat", "none", put("new.avsc", [USER]), code=4).err
    assert "Check the path" in said and "--allow-empty" not in said
    assert "--allow-empty" in tfr("count", "none", code=4).err


def test_a_list_of_one_null_may_be_meant_to_be_empty():
    put("a.jsonl", [{"box/x": [0.5], "box/c": [1]}, {"box/x": [None], "box/c": [None]}])
    assert "--keep-items" in tfr("convert", "a.jsonl", "-o", "a.tfrecord", code=1).err
    tfr("convert", "a.jsonl", "--keep-items", "box/*: `box/x` == `box/x`", "-o", "a.tfrecord")
    assert tfr("cat", "a.tfrecord").rows[1] == {"box/c": [], "box/x": []}


def test_drift_knows_a_contract():
    put("c.json", tfr("schema", put("a.jsonl", USERS), "--json").raw)
    assert "this is a contract" in tfr("drift", "c.json", "a.jsonl", code=2).err


def test_a_conversion_to_txt_must_name_its_format():
    put("a.jsonl", USERS)
    assert "--to jsonl" in tfr("convert", "a.jsonl", "-o", "x.txt", code=2).err
    tfr("convert", "a.jsonl", "-o", "x.txt", "--to", "jsonl")
    tfr("convert", "x.txt", "-o", "y.txt")
    tfr("cat", "a.jsonl", "-o", "z.txt")
    assert tfr("cat", "y.txt").rows == tfr("cat", "z.txt").rows == USERS


@pytest.mark.parametrize("night", ["absent.jsonl", "cut.jsonl"])
def test_an_error_replaces_an_earlier_page_of_drift(night):
    put("a.jsonl", USERS * 5), put("cut.jsonl", b'{"id": 1}\n{"id"')
    tfr("drift", "a.jsonl", "a.jsonl", "--html", "d.html")
    assert tfr("drift", "a.jsonl", night, "--html", "d.html", code=None).code in (1, 4)
    assert f"error: {night}" in Path("d.html").read_text()
    tfr("drift", "a.jsonl", "a.jsonl", "--html", "d.html")
    assert "error:" not in Path("d.html").read_text()


@pytest.mark.parametrize(
    "rows", [[1, 2], [-0.5, None, True], [None, {"a": 1}], ["a"], [*range(2000)]]
)
def test_bare_json_values_on_stdin(rows):
    assert tfr("cat", stdin=Path(put("a", rows)).read_bytes()).rows == rows


def test_a_few_words_are_no_cut_tfrecord():
    assert "plain text" in tfr("cat", stdin=b"hi\n", code=1).err


def test_the_stats_page_lists_faulty_boxes():
    Image.new("L", (4, 4)).save(image := io.BytesIO(), "PNG")
    sides = {"xmin": [0.1], "ymin": [0.1], "xmax": [0.5], "ymax": [0.5]}
    boxes = [
        {f"image/object/bbox/{side}": value for side, value in (sides | fault).items()}
        for fault in ({}, {"xmin": [0.9]})
    ]
    put("a.tfrecord", frames(example(box | {"image/encoded": [image.getvalue()]}) for box in boxes))
    page = tfr("stats", "a.tfrecord", "--html", "-").out
    assert page.count("inverted, at record") == 1 and "1 box inverted, at record 1" in page


@pytest.mark.parametrize(
    ("name", "content", "condition"),
    [
        ("a.tfrecord", frames([b"one", b"two", b"two"]), "contains(payload, 'w')"),
        ("a.jsonl", ["one", "two", "two"], "payload[:2] == 'tw'"),
        ("a.jsonl", [{"payload": 1}, 2, 2], "payload == 2"),
        ("a.jsonl", [[1], [2], [2]], "2 in payload"),
        ("a.avro", fastavro_file("boolean", [False, True, True]), "payload == True"),
        ("a.avro", fastavro_file("float", [0.2, 0.1, 0.1]), "payload == 0.1"),
        ("a.avro", fastavro_file([USER, "long"], [USERS[0], 2, 2]), "payload == 2"),
    ],
    ids=range(7),
)
def test_payload_names_a_record_that_is_no_object(name, content, condition):
    rows = tfr("cat", put(name, content)).rows
    assert tfr("cat", name, "--where", condition).rows == rows[1:]
    assert tfr("cat", name, "--unique-by", "payload").rows == rows[:2]
    assert tfr("cat", name, "--limit-per", "payload=1").rows == rows[:2]
    assert sorted(tfr_cli.count(name, by="payload").values()) == [1, 2]
    assert "Did you mean" in tfr("cat", name, "--where", "paylod is None", code=2).err
