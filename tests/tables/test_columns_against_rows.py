"""The rows define every result, warning and error. Columns must give the same, only sooner."""

import csv
import json
import os
import shutil
from random import Random
from unittest import mock

import pytest

from tests.random_tables import random_rows, random_schema
from tests.support import example, needs_core, rows_only, tfr, write_records
from tests.tables.random_tables import random_options, write_table
from tfr_cli.contracts.as_examples import ExampleMapper
from tfr_cli.model.avro_schema.documents import to_avro
from tfr_cli.model.values import jsonable
from tfr_cli.plan.shaper import Shaper
from tfr_cli.stats.tally import Tally
from tfr_cli.steps.ratio import Ratio

pytestmark = needs_core
FORMATS = ("tfrecord", "avro", "parquet", "csv", "jsonl")
SEEDS = range(int(os.environ.get("TFR_SEEDS", "2")))


def outcome(arguments, folder):
    shutil.rmtree(folder, ignore_errors=True)
    run = tfr(*arguments, "-j", 1, code=None)
    files = sorted(folder.glob("*"))
    return run.code, run.out, run.err, {path.name: content(path) for path in files}


def content(path):
    if path.suffix != ".parquet":
        return path.read_bytes()
    return tfr("schema", path, "--as", "avro").out, tfr("cat", path).out


def compare(arguments, folder):
    with rows_only():
        expected = outcome(arguments, folder)
    assert outcome(arguments, folder) == expected, " ".join(map(str, arguments))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", FORMATS)
def test_any_table_with_any_options(tmp_path, source, seed):
    random = Random(f"{source} {seed}")
    data, names = write_table(random, tmp_path, source)
    look_both_ways(data, tmp_path, random.choice(FORMATS))
    for target in FORMATS:
        command = ["convert"]
        if random.random() < 0.2:
            command = ["split", "--ratio", "a=1,b=1", "--by", random.choice(names)]
        output = ["-o", tmp_path / "out" / f"table.{target}"]
        compare([*command, data, *random_options(random, names), *output], tmp_path / "out")


def nested_table(random, path):
    """Of any type that columns can hold, nested in any way."""
    schema = random_schema(random, depth=random.randint(0, 3))
    rows = random_rows(random, schema, random.choice([1, 3, 20]))
    text, type_ = path.with_name("rows.jsonl"), path.with_name("rows.avsc")
    text.write_text("".join(json.dumps(jsonable(row)) + "\n" for row in rows))
    type_.write_text(json.dumps(to_avro(schema)))
    tfr("convert", text, "--schema", type_, "-o", path)
    return path


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", ["avro", "parquet", "arrow"])
def test_any_type(tmp_path, source, seed):
    random = Random(f"{source} {seed}")
    data, out = nested_table(random, tmp_path / f"table.{source}"), tmp_path / "out"
    look_both_ways(data, tmp_path, random.choice(FORMATS))
    for target in FORMATS:
        unwrap = ["--unwrap"] if random.random() < 0.3 else []
        compare(["convert", data, *unwrap, "-o", out / f"table.{target}"], out)


def look_both_ways(data, folder, target):
    """The contract is that of the first records, so that later ones may break it."""
    out, start, contract = folder / "out", folder / "start.tfrecord", folder / "contract.json"
    compare(["stats", data, "--json"], out)
    compare(["schema", data], out)
    if tfr("convert", data, "-n", 4, "-o", start, code=None).code == 0:
        contract.write_bytes(tfr("schema", start, "--json").raw)
        compare(["validate", data, "--schema", contract, "--json"], out)
        for option in ("--schema", "--output-schema"):
            compare(["convert", data, option, contract, "-o", out / f"fit.{target}"], out)


@pytest.fixture
def clicks(tmp_path):
    # The keys are of every length around the ends of SHA-256's blocks.
    records = (
        example(n=[n], key=["k" * n], **({"x": [n / 4]} if n % 3 else {})) for n in range(130)
    )
    return write_records(tmp_path / "clicks.tfrecord", records)


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", ["tfrecord", "avro", "parquet"])
def test_the_usual_recipe_needs_no_rows(clicks, tmp_path, source, target):
    table = tmp_path / "data" / "year=2020" / f"table.{source}"
    tfr("convert", clicks, *(["--unwrap"] if source != "tfrecord" else []), "-o", table)
    options = ["--fill-null", 0, "--pack", "all=n,x", "--cast", "all=float", "--drop", "k*"]
    split = ["--shuffle", "--ratio", "a=1,b=1", "--by", "key", "--shards", 2]
    output = tmp_path / "out" / f"part.{target}"
    arguments = ["split", tmp_path / "data", *options, *split, "-o", output]
    with rows_only():
        expected = outcome(arguments, output.parent)
    with (
        mock.patch.object(Shaper, "_by_rows", side_effect=AssertionError),
        mock.patch.object(Ratio, "_deal_by_value", side_effect=AssertionError),
    ):
        assert outcome(arguments, output.parent) == expected
    assert expected[0] == 0 and len(expected[3]) == 4


def _cells(random, kind):
    usual = {"int": [1, 2], "float": [0.5, 1e-50], "text": ["a", "b"], "list": [[1, 2], [3, 4]]}
    odd = [None, 7, 2.0, 1e300, True, "NaN", "", "é", '["a"]', '[ "a"]', "[1]", " ", [], [None]]
    odd += [[[1]], [[]], ["a"], {}, {"a": 1}, {"a": None}, [{"a": 1}], {"base64": "/w=="}]
    return usual[kind], random.choice([usual[kind], [random.choice(odd)], random.sample(odd, 2)])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", ["csv", "jsonl"])
def test_untyped_text_is_looked_at_as_its_rows(tmp_path, source, seed):
    random = Random(f"{source} {seed}")
    start, data, contract = tmp_path / "a.jsonl", tmp_path / f"b.{source}", tmp_path / "c.json"
    kinds = random.sample(["int", "float", "text", "list"], 2)
    usual, later = zip(*(_cells(random, kind) for kind in kinds), strict=True)
    for path, columns in ((start, usual), (data.with_suffix(".jsonl"), later)):
        rows = [{k: c[n % len(c)] for k, c in zip(kinds, columns, strict=True)} for n in range(40)]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    if source == "csv":
        cells = [[v if isinstance(v, str) else json.dumps(v) for v in r.values()] for r in rows]
        with data.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([kinds, *cells])
    contract.write_bytes(tfr("schema", start, "--json", *random.choice([[], ["--tight"]])).raw)
    compare(["stats", data, "--json"], tmp_path / "out")
    compare(["schema", data, "--json", "--tight"], tmp_path / "out")
    compare(["validate", data, "--schema", contract, "--json"], tmp_path / "out")


@pytest.mark.parametrize("source", ["csv", "jsonl"])
def test_regular_text_is_looked_at_without_rows(tmp_path, source):
    rows, contract = tmp_path / "rows.jsonl", tmp_path / "contract.json"
    lines = (json.dumps({"n": n, "text": "a", "xs": [0.5, n / 4]}) + "\n" for n in range(9))
    rows.write_text("".join(lines))
    tfr("convert", rows, "-o", data := tmp_path / f"table.{source}")
    contract.write_bytes(tfr("schema", rows, "--json").raw)
    with (
        mock.patch.object(ExampleMapper, "rows", side_effect=AssertionError),
        mock.patch.object(Tally, "_add_decoded", side_effect=AssertionError),
    ):
        tfr("validate", data, "--schema", contract)
        assert tfr("schema", data, "--json").raw == contract.read_bytes()
        assert json.loads(tfr("stats", data, "--json").out)["records"] == 9
