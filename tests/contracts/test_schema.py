"""`tfr schema`."""

import ast
import json

import fastavro
import pytest

from tests.contracts.records import NAMES
from tests.support import (
    SAMPLES,
    example,
    expected_samples,
    frames,
    sequence_example,
    tfr,
    write_records,
)


def passes_its_own_contract(data, tmp_path):
    contract = tmp_path / "contract.json"
    contract.write_bytes(tfr("schema", "--json", data).raw)
    return tfr("validate", "--schema", contract, data, code=None).code == 0


def write_avro(path, fields, rows, **options):
    fields = [{"name": name, "type": type_} for name, type_ in fields.items()]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "R", "fields": fields}, rows, **options)
    return path


def test_the_contract(tmp_path):
    payloads = [example(id=[1], tags=bytes, never=None), example(id=[2], tags=["a", "b"], x=[0.5])]
    run = tfr("schema", "--json", stdin=frames(payloads))
    assert run.json == {
        "version": 1,
        "decoder": "example",
        "extra_features": False,
        "features": {
            "id": {"type": "int64", "length": 1, "required": True},
            "never": {"type": None, "required": False},
            "tags": {"type": "bytes", "length": {"min": 0, "max": 2}, "required": True},
            "x": {"type": "float", "length": 1, "required": False},
        },
    }
    assert '\n    "id": {"type": "int64", "length": 1, "required": true},\n' in run.out


def test_every_minority_is_shown_with_its_first_record(tmp_path):
    usual = [example(a=[1, 2])] * 10
    odd = [example(late=["x"]), example(a=None), example(a=int), example(a=[1]), example(a=[0.5])]
    write_records(tmp_path / "1.tfrecord", usual)
    write_records(tmp_path / "2.tfrecord", usual + odd + odd[:1])
    run = tfr("schema", "1.tfrecord", "2.tfrecord", cwd=tmp_path)
    for note in [
        "absent in 2 records, first in record 10 of 2.tfrecord",
        "kindless only in record 11 of 2.tfrecord",
        "empty only in record 12 of 2.tfrecord",
        "length 1 only in record 13 of 2.tfrecord",
        "float only in record 14 of 2.tfrecord",
        "present in 2 records, first in record 10 of 2.tfrecord",
        "absent in 24 records, first in record 0 of 1.tfrecord",
    ]:
        assert note in run.out
    assert "\x1b" not in run.out


def test_conflicting_kinds_take_the_majority_and_say_so(tmp_path):
    data = write_records(tmp_path / "a", [example(a=["x"]), example(a=[1]), example(a=[2])])
    run = tfr("schema", "--json", data)
    assert run.json["features"]["a"]["type"] == "int64"
    assert "record 0" in run.err and "commonest kind" in run.err
    assert not passes_its_own_contract(data, tmp_path)
    assert tfr("schema", "--json", "--strict", data, code=1).out == ""


def test_a_sequence_that_appears_late(tmp_path):
    payloads = [example(id=[1]), sequence_example({"id": [2]}, {"w": [[1, 2], None]})]
    data = write_records(tmp_path / "a", payloads)
    contract = tfr("schema", "--json", data).json
    assert contract["decoder"] == "sequence-example"
    assert contract["feature_lists"] == {
        "w": {"type": "int64", "length": {"min": 0, "max": 2}, "required": False}
    }
    assert passes_its_own_contract(data, tmp_path)


def test_names_stay_text(tmp_path):
    names = [*NAMES, "\x1b[31m", "'", "\\'", '"""\nimport os', "\u202e", "\0"]
    mixed = "\rraise SystemExit"
    payloads = [example({name: [1] for name in names} | {mixed: kind}) for kind in (int, float)]
    data = write_records(tmp_path / "a", payloads)
    _, assignment, _ = ast.parse(tfr("schema", "--as", "tf", data).out).body
    assert {key.value for key in assignment.value.keys} == set(names)
    for flags in ([], ["--json"], ["--as", "tf"], ["--as", "spark"], ["--as", "avro"]):
        run = tfr("schema", data, *flags)
        assert not {"\x1b", "\u202e", "\r", "\0"} & set(run.out + run.err)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"x":1,"zip":"02134","o":{"k":[]}}\n{"x":1.5,"zip":"7","o":{"k":[1,2]}}\n'),
        ("a.csv", 'x,zip,o/k\n1,02134,[]\n1.5,7,"[1,2]"\n'),
    ],
)
def test_text_is_typed_over_the_whole_input(tmp_path, name, text):
    data = tmp_path / name
    data.write_text(text)
    expected = {
        "o/k": {"type": "int64", "length": {"min": 0, "max": 2}, "required": True},
        "x": {"type": "float", "length": 1, "required": True},
        "zip": {"type": "bytes", "length": 1, "required": True},
    }
    assert tfr("schema", "--json", data).json["features"] == expected
    piped = tfr("schema", "--json", "--from", name[2:], stdin=text.encode())
    assert piped.json["features"] == expected
    assert passes_its_own_contract(data, tmp_path)


def test_json_payloads_have_a_contract_too(tmp_path):
    data = write_records(tmp_path / "a", [b'{"a": 1}', b'{"a": 2.5}'])
    contract = tfr("schema", "--json", data).json
    assert (contract["decoder"], contract["features"]["a"]["type"]) == ("json", "float")
    assert passes_its_own_contract(data, tmp_path)


def test_payloads_without_features_and_damage(tmp_path):
    assert "no features" in tfr("schema", stdin=frames([b"\xff\xfe"]), code=1).err
    assert "no features" in tfr("schema", "--from", "jsonl", stdin=b"1\n", code=1).err
    assert "record 1" in tfr("schema", stdin=frames([example(a=[1]), b"\xff"]), code=1).err
    for flags in ([], ["--as", "avro"]):
        assert tfr("schema", *flags, stdin=frames([example(a=[1])] * 2)[:-1], code=1).out == ""
    two = frames([example(a=[1]), example(b=[1])])
    assert "--max features" in tfr("schema", "--max", "features=1", stdin=two, code=1).err


def test_avro_headers_and_their_differences(tmp_path):
    write_avro(tmp_path / "1.avro", {"id": "long"}, [{"id": 1}], metadata={"job": "first"})
    second = tmp_path / "2.avro"
    write_avro(second, {"id": "long", "x": "double"}, [{"id": 2, "x": 0.5}], codec="deflate")
    run = tfr("schema", tmp_path)
    for fact in ('job = "first"', "job is absent", "deflate", "only in the second", "absent only"):
        assert fact in run.out
    both = fastavro.parse_schema(tfr("schema", "--as", "avro", tmp_path).json)
    with (tmp_path / "1.avro").open("rb") as file:
        assert list(fastavro.reader(file, both)) == [{"id": 1, "x": None}]
    assert tfr("schema", "--json", second).json["avro"]["codec"] == "deflate"
    assert passes_its_own_contract(second, tmp_path)


def test_a_value_that_no_feature_can_hold_hides_no_other(tmp_path):
    fields = {"id": "long", "v": {"type": "array", "items": ["null", "long"]}}
    run = tfr("schema", "--json", write_avro(tmp_path / "a.avro", fields, [{"id": 1, "v": [None]}]))
    assert list(run.json["features"]) == ["id"] and "'v' has a null in its list" in run.err


@pytest.mark.parametrize("sample", expected_samples("avro"), ids=lambda sample: sample["file"])
def test_avro_samples(sample):
    path = SAMPLES / sample["file"]
    run = tfr("schema", path, code=1 if "damage" in sample else 0)
    assert run.code or run.out.startswith(f"{sample['records']:,} record")


def test_the_avro_schema_takes_the_data(tmp_path):
    data = write_records(tmp_path / "a", [example({"a/b": [1], "c": [b"\xff"]}), example(d=[0.5])])
    schema = tfr("schema", "--as", "avro", data).json
    fastavro.parse_schema(schema)
    (tmp_path / "a.avsc").write_text(json.dumps(schema))
    tfr("convert", data, "-o", tmp_path / "a.avro", "--output-schema", tmp_path / "a.avsc")
    tfr("diff", data, tmp_path / "a.avro")


def test_a_contract_from_no_records_comes_with_a_warning(tmp_path):
    run = tfr("schema", "--json", write_records(tmp_path / "a.tfrecord", []))
    assert run.json["features"] == {} and "no records" in run.err
