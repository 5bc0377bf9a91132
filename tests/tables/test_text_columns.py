"""CSV and JSON lines in the core, and in work units, give just what plain Python gives."""

import json
import os
import struct
from itertools import chain
from random import Random
from unittest import mock

import pytest

import tfr_cli
from tests.random_tables import batch_of, random_rows, random_schema
from tests.support import needs_core, tfr
from tests.tables.random_text import avro_type, python_only, random_csv, random_fields, random_jsonl
from tfr_cli.errors import Problem
from tfr_cli.formats import lines
from tfr_cli.formats.base import ReadOptions, WriteOptions
from tfr_cli.formats.batch import Places, RowBatch
from tfr_cli.formats.csv.batch import CsvBatch
from tfr_cli.formats.csv.writer import CsvWriter
from tfr_cli.formats.doubles import double_changes
from tfr_cli.formats.json.batch import JsonBatch
from tfr_cli.model.types import optional, record_of
from tfr_cli.model.values import JsonStyle
from tfr_cli.native.text.json_lines import check_json_lines
from tfr_cli.plan import shaper
from tfr_cli.source import units

SEEDS = range(int(os.environ.get("TFR_SEEDS", "4")))


def text_file(random, folder, form, count):
    """The arguments that read it."""
    fields, odd = random_fields(random), random.choice((0, 0, 0.01, 0.05))
    path, schema = folder / f"in.{form}", folder / "in.avsc"
    options = {"from": form}
    if form == "csv":
        data, more = random_csv(random, fields, odd, count)
        options |= more
    else:
        data = random_jsonl(random, fields, odd, count)
    if random.random() < 0.4:
        options["schema"] = schema
        schema.write_text(json.dumps(avro_type(fields)))
    path.write_bytes(data)
    listed = {
        name: value if isinstance(value, list) else [value] for name, value in options.items()
    }
    return [path, *(f"--{name}={value}" for name in listed for value in listed[name])], list(fields)


def outcome(arguments, output):
    output.unlink(missing_ok=True)
    run = tfr("convert", *arguments, "-o", output, "--skip-corrupt", "-j", 1, code=None)
    return run.code, run.err, output.exists() and output.read_bytes()


@needs_core
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_any_text_converts_as_its_rows_do(tmp_path, form, seed):
    random = Random(f"{form} {seed}")
    source, names = text_file(random, tmp_path, form, random.choice((5, 20, 80)))
    for target in ("avro", "tfrecord", "csv", "jsonl"):
        options = random.choice(([], [], ["--drop", names[0]], ["--shuffle"]))
        arguments, output = [*source, *options], tmp_path / f"out.{target}"
        with python_only():
            expected = outcome(arguments, output)
        assert outcome(arguments, output) == expected, (target, options)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_work_units_find_what_one_reader_finds(tmp_path, monkeypatch, form, seed):
    random = Random(f"units {form} {seed}")
    source, _ = text_file(random, tmp_path, form, 400)
    source = [argument for argument in source if not str(argument).startswith("--schema")]

    def results():
        runs = (tfr(*command.split(), *source, code=None) for command in ("validate --json", "cat"))
        return [(run.code, run.out, run.err) for run in runs]

    expected = results()
    monkeypatch.setattr(units, "UNIT_BYTES", max(20, source[0].stat().st_size // 5))
    monkeypatch.setattr(lines, "_COUNTED_AT_ONCE", 37)
    assert results() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_units_and_shards_take_each_record_once(tmp_path, monkeypatch, form, encoding):
    rows = [{"n": n, "text": f"ééé\n{n},x\n" * 3} for n in range(100)]
    texts = [f'{row["n"]},"{row["text"]}"' if form == "csv" else json.dumps(row) for row in rows]
    path = tmp_path / f"in.{form}"
    path.write_text("n,text\n" * (form == "csv") + "\n".join(texts), encoding)
    monkeypatch.setattr(units, "UNIT_BYTES", 500)
    options = {"encoding": encoding, "quote": '"'} if form == "csv" else {"encoding": encoding}
    assert tfr_cli.count(path, strict=True, **options) == 100
    shards = (tfr_cli.read(path, shard=(number, 3), **options) for number in range(3))
    assert sorted(chain(*shards), key=lambda row: row["n"]) == rows


@needs_core
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_real_table_needs_no_rows(tmp_path, form):
    fields = {"id": "long", "at": "timestamp-micros", "day": "date", "price": "decimal"}
    fields |= {"note": "string", "tags": ["string"], "parts": [{"n": "long", "x": "float"}]}
    source, schema = tmp_path / f"in.{form}", tmp_path / "in.avsc"
    schema.write_text(json.dumps(avro_type(fields)))
    (tmp_path / "rows.jsonl").write_bytes(random_jsonl(Random(1), fields, 0, 200))
    tfr("convert", tmp_path / "rows.jsonl", "--schema", schema, "-o", source)
    with (
        mock.patch.object(CsvBatch, "cells", side_effect=AssertionError),
        mock.patch.object(JsonBatch, "decode", side_effect=AssertionError),
    ):
        for target in ("avro", "csv", "jsonl"):
            tfr("convert", source, "-f", "-o", tmp_path / f"out.{target}")
        tfr("convert", source, "--schema", schema, "-o", tmp_path / "typed.avro")
        tfr("convert", source, "--schema", schema, "-o", tmp_path / "typed.jsonl")


@needs_core
def test_objects_with_a_few_of_very_many_keys_stay_rows():
    texts = [b'{"k%d":1}' % number for number in range(2000)]
    schema = record_of({f"k{number}": optional("long") for number in range(2000)})
    batch = JsonBatch.of(texts, Places("in", 0), ReadOptions())
    assert batch.columns(schema) is None
    assert batch.take(range(10)).columns(schema).count == 10


def test_a_table_far_wider_than_its_records_is_made_in_slices(tmp_path, monkeypatch):
    monkeypatch.setattr(shaper, "_MOST_CELLS", 100)
    source, output = tmp_path / "in.jsonl", tmp_path / "out.csv"
    source.write_text("".join(f'{{"k{number}":{number}}}\n' for number in range(25)))
    with mock.patch.object(CsvWriter, "encode", autospec=True, side_effect=CsvWriter.encode) as spy:
        tfr("convert", source, "-o", output, "-j", 1)
    assert [call.args[1].count for call in spy.call_args_list] == [4] * 6 + [1]
    assert [line.strip(",") for line in output.read_text().split()[1:]] == list(map(str, range(25)))


def written(items):
    return [item if isinstance(item, Problem) else bytes(item.data) for item in items]


@needs_core
def test_columns_are_written_as_their_rows_are():
    for seed in range(20 * len(SEEDS)):
        random = Random(seed)
        schema = random_schema(random)
        columns = batch_of(random_rows(random, schema, 12), schema)
        rows = RowBatch(next(columns.decode()).rows, columns.places, 1)
        writer = CsvWriter(WriteOptions("csv", schema=schema, delimiter=random.choice(",\t")))
        style = JsonStyle(quote_ints=random.random() < 0.3)
        expected = written(writer.encode(rows)), written(rows.json_lines(style))
        with mock.patch.object(type(columns), "decode", side_effect=AssertionError):
            assert (written(writer.encode(columns)), written(columns.json_lines(style))) == expected


@needs_core
@pytest.mark.parametrize("kind", ["float", "double"])
def test_floats_of_every_size_are_spelled_as_python_spells_them(kind):
    random, schema = Random(kind), record_of({"x": kind})
    values = [random.uniform(-1, 1) * 10 ** random.randint(-12, 20) for _ in range(3000)]
    values += [1e-4, 1e-5, 9.9999e-5, 1e16, 1e15, 1e-40, float("nan"), float("-inf")]
    columns = batch_of([{"x": value} for value in values], schema)
    rows = RowBatch(next(columns.decode()).rows, columns.places, 1)
    writer = CsvWriter(WriteOptions("csv", schema=schema))
    assert written(writer.encode(columns)) == written(writer.encode(rows))


@needs_core
def test_the_core_takes_a_number_only_if_a_double_keeps_it():
    random, kept = Random(0), 0
    for _ in range(500 * len(SEEDS)):
        (value,) = struct.unpack("<d", struct.pack("<Q", random.randrange(0x7FF << 52)))
        value = random.choice((value, random.random(), random.randrange(2**55) / 4))
        text = f"{value:.{random.randint(14, 19)}e}"
        if random.random() < 0.5:
            digits, _, exponent = text.partition("e")
            text = f"{digits[:-1]}{random.randrange(10)}e{exponent}"
        if check_json_lines(text.encode() + b"\n", 0, 10):
            kept += 1
            assert not double_changes(text, float(text)), text
    assert kept > 200 * len(SEEDS)
