"""--decode, --explode and JSON payloads on columns give just what the rows do."""

import json
import os
import shutil
import struct
from random import Random
from unittest import mock

import fastavro
import pyarrow as pa
import pytest

import tfr_cli
from tests.support import example, needs_core, rows_only, sequence_example, tfr, write_records
from tests.unpacking.random_payloads import PAYLOADS, SOURCES, write_input
from tfr_cli.errors import TfrError
from tfr_cli.formats.formed_batch import FormedBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.source import units
from tfr_cli.steps.decode import Decode
from tfr_cli.steps.explode import Explode

pytestmark = needs_core
SEEDS = range(int(os.environ.get("TFR_FIRST_SEED", "0")), int(os.environ.get("TFR_SEEDS", "1")))
FORMATS = ("tfrecord", "avro", "parquet", "csv")


def with_small_batches(monkeypatch):
    for size in ("lines.BATCH_BYTES", "avro.reader.BATCH_BYTES", "tfrecord.window.CHUNK"):
        monkeypatch.setattr(f"tfr_cli.formats.{size}", 1500)
    monkeypatch.setattr(units, "UNIT_BYTES", 4000)
    monkeypatch.setattr("tfr_cli.steps.explode_columns._MOST_REPEATED", 2000)


def outcome(arguments, out, jobs):
    shutil.rmtree(out, ignore_errors=True)
    run = tfr(*arguments, "-j", jobs, code=None)
    if run.code and "--explode" in arguments and "-o" in arguments:
        return run.code, "", "", []  # Of several faults, a batch's refusal is told first.
    return run.code, run.out, run.err, list(map(content, sorted(out.glob("*"))))


def content(path):
    """Blocks and row groups may be cut elsewhere."""
    if path.suffix in (".csv", ".jsonl"):
        return "", path.read_text()
    return tfr("schema", path, "--as", "avro").out, tfr("cat", path).out


def compare(arguments, out):
    with rows_only():
        expected = outcome(arguments, out, 1)
    assert outcome(arguments, out, 2) == expected, " ".join(map(str, arguments))


def in_python(path, options):
    keywords = {"decode": [], "explode": []}
    for flag, value in zip(options[::2], options[1::2], strict=True):
        keywords[flag[2:]].append(value)
    keywords["decode"] = dict(text.split("=") for text in keywords["decode"])
    try:
        rows = list(tfr_cli.read(path, **keywords))
        table = pa.table(tfr_cli.scan(path, **keywords))
    except (TfrError, OSError, pa.ArrowException) as error:
        return str(error).partition("Detail")[0]
    return repr(rows), table.schema, repr(table.to_pylist())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", SOURCES)
def test_any_payloads_in_any_file(tmp_path, source, seed, monkeypatch):
    random, out = Random(f"{source} {seed}"), tmp_path / "out"
    kinds = ("json", "utf-8") if source == "csv" else PAYLOADS
    kind = "json" if random.random() < 0.4 else random.choice(kinds)
    path, options, lists, name = write_input(random, tmp_path, source, kind)
    if random.random() < 0.25:
        options = []
    elif kind in ("json", "avro", "confluent", "example"):
        lists.append(f"{name}/b")
    for exploded in random.sample(lists, random.choice([0, 0, 1, 1, 2])):
        options += ["--explode", exploded]
    with_small_batches(monkeypatch)
    test = random.choice(
        ["a > 0", "b == 0.1", "len(c) > 1", f"`{name}/a` > 0", f"len(`{name}/c`) > 1"]
    )
    key, contract = (
        random.choice(["a", "a", "b", "n/m", f"{name}/a", f"{name}/a", f"{name}/c"]),
        out.with_name("c.json"),
    )
    contract.write_bytes(tfr("schema", path, *options, "--json", code=None).raw)
    commands = [
        ["validate", "--schema", contract, "--json"],
        ["cat", "--unique-by", key],
        ["count", "--by", key],
        ["split", "--ratio", "p=1,q=1", "--by", key, "-o", out / "table.jsonl"],
        ["convert", "--set", f"new={test}", "-o", out / "table.avro"],
        ["cat", "--with-source", "--skip-corrupt"],
        ["cat", "--to", "pretty"],
        ["cat", "--int64-as-string", "--skip", 2],
        ["cat", "--where", test],
        ["cat", "--shuffle"],
        ["cat", "--unwrap"],
        ["cat", "--fields", f"{name}/c,a", "--rename", "a=z"],
        ["cat", "--drop", random.choice(["a", name, f"{name}/a", "n/l"])],
        ["stats", "--json"],
        ["schema"],
        ["validate", "--json"],
        ["convert", "--unwrap", "--skip-corrupt", "-o", out / "table.parquet"],
        *(["convert", "-o", out / f"table.{target}"] for target in FORMATS),
    ]
    for command in commands if "TFR_SEEDS" in os.environ else random.sample(commands, 4):
        compare([command[0], path, *options, *command[1:]], out)
    with rows_only():
        expected = in_python(path, options)
    assert in_python(path, options) == expected


def bodies(path):
    """As Event Hubs captures them."""
    properties = {"type": "map", "values": ["long", "string", "null"]}
    fields = [
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "Properties", "type": properties},
        {"name": "Body", "type": ["null", "bytes"]},
    ]
    texts = [
        b'{"t": 1.5, "tags": ["a"], "n": 1}',
        None,
        b'{\n"t": 0.5,\n"more": {}, "tags": ["b", "c"], "n": 0.5}',
    ]
    rows = [{"at": 5, "Properties": {"k": n, "s": "x"}, "Body": b} for n, b in enumerate(texts)]
    with open(path := path.with_suffix(".avro"), "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Row", "fields": fields}, rows)
    return path


def arrays(path):
    rows = [
        {"x": [struct.pack("<4f", 1, 2, 3, n)]} | ({"t": [n]} if n != 1 else {}) for n in range(3)
    ]
    return write_records(path, map(example, rows))


def steps(path):
    return write_records(
        path, [sequence_example({"t": [1]}, {"r": [[0.5], [1.5]], "s": [[1], [2]]})]
    )


def payloads(path):
    return write_records(path, [json.dumps({"t": n, "l": [n, 1]}).encode() for n in range(3)])


@pytest.mark.parametrize(
    ("write", "options", "test"),
    [
        (bodies, ["--decode", "Body=json"], "`Body/t` > 1"),
        (bodies, ["--decode", "Body=json", "--explode", "Body/tags"], "`Body/tags` == 'a'"),
        (arrays, ["--decode", "x=float32[2,2]"], "t > 1"),
        (arrays, ["--decode", "x=uint8", "--explode", "x"], "t > 1"),
        (steps, ["--explode", "feature_lists/*"], None),
        (payloads, [], "t > 1"),
        (payloads, ["--explode", "l"], "l > 1"),
    ],
)
def test_usual_data_is_never_made_into_rows(tmp_path, write, options, test):
    path, out = write(tmp_path / "in.tfrecord"), tmp_path / "out.parquet"
    real_rows = FormedBatch._rows

    def only_a_look(batch, schema):
        # A name is checked, and its type learned, on the first record.
        assert batch.count == 1
        return real_rows(batch, schema)

    with (
        mock.patch.object(Decode, "on_rows", side_effect=AssertionError),
        mock.patch.object(Explode, "on_rows", side_effect=AssertionError),
        mock.patch.object(FrameBatch, "_decode_each", side_effect=AssertionError),
        mock.patch.object(FormedBatch, "_rows", only_a_look),
    ):
        count = len(tfr("cat", path, *options).rows)
        assert tfr("validate", path, *options, "--json").json["records"] == count
        tfr("convert", path, *options, "-o", out)
        tfr("convert", path, *options, "-o", out.with_suffix(".avro"))
        assert not test or 0 < len(tfr("cat", path, *options, "--where", test).rows) < count
    assert len(tfr("cat", out).rows) == count


def test_a_declared_union_beside_a_decoded_field_stays_one(tmp_path):
    path, out = bodies(tmp_path / "in"), tmp_path / "out.parquet"
    tfr("convert", path, "--decode", "Body=json", "-o", out)
    assert [row["Properties"] for row in tfr("cat", out).rows] == [
        {"k": n, "s": "x"} for n in range(3)
    ]


def test_a_batch_that_grows_is_cut_first(tmp_path, monkeypatch):
    monkeypatch.setattr("tfr_cli.plan.unpacking.BATCH_BYTES", 500)
    path = write_records(tmp_path / "in.tfrecord", [example(x=[bytes([n] * 9)]) for n in range(99)])
    found = tfr("cat", path, "--decode", "x=uint8", "--with-source", "-j", 3).rows
    assert [(row["index"], row["record"]) for row in found] == [
        (n, {"x": [[n] * 9]}) for n in range(99)
    ]


def test_a_batch_of_json_nulls_has_nothing_to_decode(tmp_path):
    (path := tmp_path / "in.jsonl").write_text('{"x":null}\n')
    (schema := tmp_path / "m.avsc").write_text('{"type":"record","name":"M","fields":[]}')
    assert tfr("cat", path, "--decode", f"x=avro:{schema}").rows == [{"x": None}]


def test_an_empty_array_of_a_huge_shape_is_refused(tmp_path):
    path = write_records(tmp_path / "in.tfrecord", [example(x=[b""])])
    run = tfr("cat", path, "--decode", "x=uint8[1000000000000,-1]", code=1)
    assert "'expansion' limit" in run.err
