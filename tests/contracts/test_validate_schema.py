"""`tfr validate --schema` with a contract."""

import json
import math

import pytest

from tests.contracts.records import write_contract
from tests.support import example, sequence_example, tfr, write_records


def violations(data, features, *flags, **more):
    """Each problem's feature, rule, first record, count, and what is there."""
    contract = write_contract(data.with_name("contract.json"), features, **more)
    run = tfr("validate", "--json", "--schema", contract, data, *flags, code=None)
    problems = run.json["files"][0]["problems"]
    assert run.code == bool(problems)
    keys = ("feature", "rule", "index", "count", "actual")
    return [tuple(problem.get(key, problem["code"]) for key in keys) for problem in problems]


def test_each_rule(tmp_path):
    good = {"label": [9], "tags": ["a"], "score": [0.1]}
    changes = [
        {},
        {"label": [1.0]},
        {"label": [1, 2]},
        {"label": None},
        {"label": [10]},
        {"label": [-1]},
        {"tags": ["a", "c", "d"]},
        {"score": [math.nan]},
        {"other": [1], "nothing": None},
        {"tags": None},
        {"tags": int},
    ]
    data = write_records(tmp_path / "a", [example(good | change) for change in changes])
    rules = {
        "label": {"type": "int64", "length": 1, "required": True, "min": 0, "max": 9},
        "tags": {"type": "bytes", "length": {"min": 0, "max": 12}, "values": ["a", "b"]},
        "score": {"type": "float", "max": 0.1, "finite": True},
    }
    assert violations(data, rules) == [
        ("label", "type", 1, 1, "float"),
        ("label", "length", 2, 1, 2),
        ("label", "required", 3, 1, "kindless"),
        ("label", "max", 4, 1, 10),
        ("label", "min", 5, 1, -1),
        ("tags", "values", 6, 1, "c"),
        ("score", "finite", 7, 1, "NaN"),
        ("other", "extra_features", 8, 1, "present"),
        ("tags", "type", 10, 1, "int64"),
    ]
    assert violations(data, {}, extra_features=True) == []


def test_bounds_are_exact(tmp_path):
    payloads = [example(n=[2**53], x=[4.3]), example(n=[2**53 + 1], x=[4.3000007])]
    rules = {"n": {"type": "int64", "max": 2**53}, "x": {"type": "float", "min": 4.3, "max": 4.3}}
    assert violations(write_records(tmp_path / "a", payloads), rules) == [
        ("n", "max", 1, 1, 2**53 + 1),
        ("x", "max", 1, 1, 4.3000007),
    ]


def test_nan_passes_only_where_it_is_allowed(tmp_path):
    data = write_records(tmp_path / "a", [example(x=[math.nan])])
    assert violations(data, {"x": {"type": "float", "min": 0}}) == [("x", "finite", 0, 1, "NaN")]
    assert violations(data, {"x": {"type": "float", "min": 0, "finite": False}}) == []
    assert violations(data, {"x": {"type": "float", "values": ["NaN"]}}) == []
    assert violations(data, {"x": {"type": "float", "values": [1]}})[0][1] == "values"


def test_feature_lists(tmp_path):
    lists = [{"w": [[1], [2]]}, {"w": [[1], None, [3, 4]]}, {}, {"w": [[1]], "v": []}]
    data = write_records(tmp_path / "a", [sequence_example({}, one) for one in lists])
    rule = {"type": "int64", "length": 1, "required": True, "steps": {"max": 2}}
    assert violations(data, {}, feature_lists={"w": rule}) == [
        ("w", "steps", 1, 1, 3),
        ("w", "length", 1, 1, 0),
        ("w", "required", 2, 1, "absent"),
        ("v", "extra_features", 3, 1, "present"),
    ]
    assert violations(data, {}, extra_features=True) == [("decode", "decode", 0, 4, "decode")]


def test_a_near_miss_and_the_first_ten_places(tmp_path):
    data = write_records(tmp_path / "a", [example(label=[1])] * 5 + [example(lable=[1])] * 25)
    contract = write_contract(tmp_path / "c.json", {"label": {"type": "int64", "required": True}})
    report = tfr("validate", "--json", "--schema", contract, data, code=1).json
    extra, missing = report["files"][0]["problems"]
    assert "did you mean 'label'" in extra["message"] and "'lable'" in missing["message"]
    assert (missing["count"], missing["expected"]) == (25, "present")
    assert [place["index"] for place in missing["places"]] == list(range(5, 15))


RULES = {
    "zip": {"type": "bytes", "length": 1, "values": ["02134", "7", "[1, 2]"]},
    "x": {"type": "float", "required": True},
    "n": {"type": "int64", "max": 5},
}


def test_the_contract_types_json(tmp_path):
    rows = [
        {"zip": "02134", "x": 1, "n": []},
        {"x": ["NaN"], "n": "3", "nothing": None},
        {"x": "abc", "n": 6},
        {"x": [1, None], "n": 1.5},
        {"x": 1, "n": 2**64, "zip": 7},
        [1],
    ]
    data = tmp_path / "a.jsonl"
    data.write_text("\n".join(map(json.dumps, rows)))
    assert [found[:4] for found in violations(data, RULES)] == [
        ("n", "max", 2, 1),
        ("x", "type", 2, 2),
        ("n", "type", 3, 2),
        ("zip", "type", 4, 1),
        ("schema", "schema", 5, 1),
    ]


def test_the_contract_types_csv(tmp_path):
    data = tmp_path / "a.csv"
    data.write_text('zip,x,n\n02134,1,\n7,NaN,"[1,2]"\n"[1, 2]",abc,6\n2134,,1.5\n')
    assert violations(data, RULES) == [
        ("n", "max", 2, 1, 6),
        ("x", "type", 2, 1, "bytes"),
        ("n", "type", 3, 1, "float"),
        ("zip", "values", 3, 1, "2134"),
        ("x", "required", 3, 1, "absent"),
    ]


@pytest.mark.parametrize("suffix", ["avro", "parquet", "jsonl", "csv"])
def test_one_contract_serves_every_format(tmp_path, suffix):
    payloads = [
        example({"a/b": [1], "s": ["x"], "v": [1.0, 2.0]}),
        example({"a/b": [7], "v": float}),
    ]
    source, data = write_records(tmp_path / "a", payloads), tmp_path / f"a.{suffix}"
    tfr("convert", source, "-o", data)
    rules = tfr("schema", "--json", source).json["features"]
    assert violations(data, rules) == []
    rules["a/b"]["max"] = 6
    assert violations(data, rules) == [("a/b", "max", 1, 1, 7)]


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"type": "int"}, "features.a.type"),
        ({"type": ["int64"]}, "features.a.type"),
        ({"type": "int64", "lenght": 1}, "Did you mean 'length'"),
        ({"type": "bytes", "min": 0}, "features.a.min"),
        ({"type": "int64", "min": 1e30}, "features.a.min"),
        ({"type": "int64", "values": [1, "x"]}, "features.a.values[1]"),
        ({"type": "int64", "length": {"min": 2, "max": 1}}, "features.a.length.min"),
        ({"type": "float", "required": "yes"}, "features.a.required"),
    ],
)
def test_a_mistake_in_the_contract_is_named_by_its_key(tmp_path, rule, named):
    contract = write_contract(tmp_path / "c.json", {"a": rule})
    data = write_records(tmp_path / "a", [example(a=[1])])
    assert named in tfr("validate", "--schema", contract, data, code=2).err
