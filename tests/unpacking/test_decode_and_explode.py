import json
import random
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.support import (
    example,
    field,
    needs_core,
    rows_only,
    sequence_example,
    tfr,
    varint,
    write_records,
)


def records(*rows):
    return write_records(Path("in.tfrecord"), map(example, rows))


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def filled_tensor(size):
    """A TensorProto of int64 that stores one value for all."""
    return b"\x08\x09" + field(2, field(2, b"\x08" + varint(size))) + field(10, b"\x07")


@pytest.mark.parametrize(
    ("type_", "data", "wanted"),
    [
        ("uint8", b"\x01\xff", [1, 255]),
        ("int16[]", b"\xfe\xff", -2),
        ("bool[2]", b"\x01\x00", [True, False]),
        ("uint32", b"\xff" * 4, [2**32 - 1]),
        ("float16", struct.pack("<e", 1.5), [1.5]),
        ("float32[-1, 2]", struct.pack("<4f", 0.1, 2, 3, 4), [[0.1, 2], [3, 4]]),
        ("json", b'{"a":[1]}', {"a": [1]}),
        ("example", example(a=[1]), {"a": [1]}),
        ("tensor", filled_tensor(2), {"dtype": "int64", "shape": [2], "values": [7, 7]}),
    ],
)
def test_each_value_is_decoded(here, type_, data, wanted):
    path = records({"x": [data, data], "y": [1]}, {"y": [2]})
    rows = [{"x": [wanted, wanted], "y": [1]}, {"y": [2]}]
    assert tfr("cat", path, "--decode", f"x={type_}").rows == rows
    tfr("convert", path, "--decode", f"x={type_}", "-o", "o.parquet")
    assert tfr("cat", "o.parquet").rows[0] == rows[0]


def test_a_message_by_name(here):
    descriptor = Path(tfr_cli.__file__).parent / "decoders" / "tensorflow.binpb"
    path = records({"x": [field(1, b"\x05")]})
    options = ("--decode", "x=proto:tensorflow.Int64List", "--descriptor", descriptor)
    assert tfr("cat", path, *options).rows == [{"x": [{"value": [5]}]}]


def test_names_reach_inside(here):
    path = records({"a": [example(b=[b"\x01\x02"])]})
    options = ("--decode", "a=example", "--decode", "a/b=uint8", "--explode", "a")
    assert tfr("cat", path, *options, "--explode", "a/b").rows == [{"a": {"b": [1, 2]}}]
    assert "inside the list 'a'" in tfr("cat", path, *options[:4], "--explode", "a/b", code=1).err
    write_records(path, [sequence_example({"id": [1]}, {"x": [[b"\x01"], [b"\x02"]]})])
    wanted = [{"context": {"id": [1]}, "feature_lists": {"x": [[n]]}} for n in (1, 2)]
    assert tfr("cat", path, "--decode", "x=uint8", "--explode", "x").rows == wanted


def test_a_value_that_does_not_decode(here):
    path = records({"x": [b"1234"]}, {"x": [b"123"]}, {"x": [5]}, {"x": [b"1234"]})
    for command in (["cat"], ["stats"], ["schema"], ["convert", "-o", "o.avro"]):
        error = tfr(*command, path, "--decode", "x=float32", code=1).err
        assert "record 1" in error and "'x': 3 bytes are not a whole number of float32" in error
    run = tfr("cat", path, "--decode", "x=float32", "--skip-corrupt", code=3)
    assert len(run.rows) == 2 and "record 2" in run.err


def test_the_values_of_one_record_share_the_limit(here):
    path = records({"x": [filled_tensor(800)]}, {"x": [filled_tensor(800)] * 2})
    run = tfr("cat", path, "--decode", "x=tensor", "--max", "expansion=1000", code=1)
    assert len(run.rows) == 1 and "record 1" in run.err and "'x'" in run.err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--decode=x", "takes NAME=TYPE"),
        ("--decode=text=flaot32", "Did you mean 'float32'?"),
        ("--decode=text=uint8[-1,-1]", "cannot use the shape"),
        ("--decode=text=proto:M", "--descriptor"),
        ("--decode=txet=json", "Did you mean 'text'?"),
        ("--explode=tag", "Did you mean 'tags'?"),
        ("--explode=text", "'text' is none"),
    ],
)
@pytest.mark.parametrize("name", ["in.jsonl", "in.avro"])
def test_mistakes_in_usage(here, option, message, name):
    tfr_cli.write([{"text": "{}", "tags": [1]}], name)
    assert message in tfr("cat", name, option, code=2).err


def test_an_element_takes_the_place_of_its_list(here):
    path = records({"id": [1], "x": [0.1, 2.0], "w": ["a"]}, {"id": [2], "x": float}, {"id": [3]})
    options = ("--explode", "x", "--explode", "w")
    wanted = [{"id": [1], "w": "a", "x": x} for x in (0.1, 2.0)]
    assert tfr("cat", path, *options).rows == wanted
    assert tfr("cat", path, *options, "--skip", 1).rows == wanted[1:]
    tfr("convert", path, *options, "-o", "o.parquet")
    assert pq.read_schema("o.parquet").types[1:] == [pa.string(), pa.float32()]
    tfr("convert", path, *options, "-o", "o.tfrecord")
    assert tfr("cat", "o.tfrecord").rows[0] == {"id": [1], "w": ["a"], "x": [0.1]}
    assert [type(row["w"]) for row in tfr_cli.read(path, explode=["w"])] == [bytes]


def test_statistics_keep_the_kind_of_float32(here):
    path = records({"x": [0.1, 0.7], "y": [0.3], "z": [struct.pack("<2f", 0.1, 0.7)]})
    flat = tfr("stats", path, "--json").json["features"]
    found = tfr("stats", path, "--decode", "z=float32", "--explode", "y", "--json").json["features"]
    assert (found["x"], found["y"], found["z"]) == (flat["x"], flat["y"], flat["x"])


def test_an_index_does_not_count_exploded_records(here):
    path = records({"x": [1, 2]}, {"x": [3, 4]})
    tfr("index", path)
    assert tfr("cat", path, "--explode", "x", "--skip", 1, "-n", 1).rows == [{"x": 2}]


def test_each_element_has_its_own_raw_file(here):
    tfr("cat", records({"x": ["a", "b"]}, {"x": ["c"]}), "--explode", "x", "--raw", "x", "-o", "o")
    assert [path.read_text() for path in sorted(Path("o").iterdir())] == ["a", "b", "c"]


def test_pipes_and_csv(here):
    rows = lines({"x": [1, 2]}, {"x": 3})
    assert tfr("cat", "--explode", "x", stdin=rows).rows == [{"x": n} for n in (1, 2, 3)]
    assert "no record has" in tfr("cat", "--explode", "y", stdin=rows, code=None).err
    Path("in.csv").write_text('zip,x\n1,"[1,2]"\nA,[3]\n')
    found = tfr("cat", "in.csv", "--explode", "x").rows
    assert found == [{"zip": "1", "x": 1}, {"zip": "1", "x": 2}, {"zip": "A", "x": 3}]


def test_contracts_see_the_unpacked_records(here):
    options = ("--decode", "x=json", "--explode", "x")
    path = records({"x": ['{"n":1}', '{"n":2}']})
    Path("c.json").write_text(tfr("schema", path, *options, "--json").out)
    assert tfr("validate", path, *options, "--schema", "c.json", "--json").json["records"] == 2
    records({"x": ['{"n":1}']}, {"x": ['{"n":1}', '{"n":"a"}']})
    run = tfr("validate", path, *options, "--schema", "c.json", "--json", code=1)
    assert [problem["index"] for problem in run.json["files"][0]["problems"]] == [1]


@needs_core
@pytest.mark.parametrize("seed", range(4))
def test_columns_explode_as_rows_do(here, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr("tfr_cli.steps.explode_columns._MOST_REPEATED", 10 ** (seed + 1))

    def items():
        return [rng.choice([None, {"n": rng.random()}]) for _ in range(rng.randint(0, 9))]

    rows = [{"id": "x" * n, "items": rng.choice([None, items(), items()])} for n in range(40)]
    pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
    found = tfr("cat", "in.parquet", "--explode", "items", "--with-source").rows
    wanted = [(n, row | {"items": x}) for n, row in enumerate(rows) for x in row["items"] or ()]
    assert [(row["index"], row["record"]) for row in found] == wanted
    with rows_only():
        assert tfr("cat", "in.parquet", "--explode", "items", "--with-source").rows == found


def test_ranking_lists(here):
    documents = [field(1, example(score=[score])) for score in (0.5, 0.1)]
    payloads = [b"".join(documents) + field(2, example(query=["q"])), documents[0]]
    path = write_records(Path("in.tfrecord"), payloads)
    assert tfr("cat", path, "-d", "elwc").rows == [
        {"context": {"query": ["q"]}, "examples": [{"score": [0.5]}, {"score": [0.1]}]},
        {"context": {}, "examples": [{"score": [0.5]}]},
    ]
    assert pa.table(tfr_cli.scan(path, "elwc", unwrap=False)).column("examples").to_pylist() == [
        row["examples"] for row in tfr_cli.Records(path, "elwc")
    ]
    assert len(tfr("cat", path, "-d", "elwc", "--explode", "examples").rows) == 3
    Path("c.json").write_text(tfr("schema", path, "-d", "elwc", "--json").out)
    tfr("validate", path, "--schema", "c.json")
    for command in ["cat"], ["stats"], ["schema"], ["convert", "-o", "o.avro"]:
        assert "-d elwc" in tfr(*command, path, code=None).err
    plain = records({"a": [1]})
    assert "elwc" not in tfr("cat", plain).err
    assert "not an ExampleListWithContext" in tfr("cat", plain, "-d", "elwc", code=1).err


def test_records_from_python_are_unpacked_too(here):
    rows = [{"id": 1, "x": [b"\x01", b"\x02"]}]
    for given in rows, iter(rows), pa.Table.from_pylist(rows):
        tfr_cli.write(given, "o.jsonl", decode={"x": "uint8[]"}, explode="x", force=True)
        assert tfr("cat", "o.jsonl").rows == [{"id": 1, "x": 1}, {"id": 1, "x": 2}]
