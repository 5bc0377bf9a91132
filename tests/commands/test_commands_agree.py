"""Every command and function finds the same records, whatever the format, folders and options."""

import os
import random
from collections import Counter

import pyarrow as pa
import pytest

import tfr_cli
from tests.avro.kit import fastavro_file, fastavro_rows, logical, record
from tests.support import example, sequence_example, tfr, write_records
from tfr_cli.formats import batch
from tfr_cli.source import units

pytestmark = pytest.mark.filterwarnings("ignore")

SUFFIXES = ["tfrecord", "tfrecord.gz", "avro", "parquet", "arrow", "jsonl", "csv", "array_record"]
CATS, DOGS = "cats", "dogs"
TARGETS = ["tfrecord", "avro", "parquet", "arrow", "jsonl", "csv"]


def make_dataset(rng, folder, suffix):
    """Gives the records, each with its folder's value if there are folders."""
    is_partitioned, records = rng.random() < 0.6, []
    for shard in range(rng.randint(1, 3)):
        rows = [
            {"id": len(records) + n, "group": rng.randrange(4), "name": f"n{rng.randrange(30)}"}
            for n in range(rng.randint(20, 70))
        ]
        place = folder / f"day={shard + 1}" if is_partitioned else folder
        tfr_cli.write(rows, place / f"part{shard}.{suffix}")
        records += [row | {"day": shard + 1} if is_partitioned else row for row in rows]
    return records


def random_options(rng, names):
    key = rng.choice([name for name in names if name != "id"])
    choices = {
        "skip": rng.randrange(15),
        "where": rng.choice(["id % 3 != 0", "group > 0", f"{key} is not None"]),
        "sample": 0.7,
        "shuffle": True,
        "limit_per": f"{key}=9",
        rng.choice(["limit", "tail"]): rng.randint(1, 60),
        **rng.choice([{"unique": True}, {"unique_by": "name,group"}]),
        **rng.choice([{"drop": key}, {"fields": f"id,{key}"}, {"rename": f"{key}=other"}]),
    }
    return {name: choices[name] for name in rng.sample(sorted(choices), rng.randint(0, 4))}


def as_flags(options):
    flags = [(f"--{name.replace('_', '-')}", value) for name, value in options.items()]
    return [word for flag, value in flags for word in ([flag] if value is True else [flag, value])]


def plain(rows):
    """Without the differences that are the nature of a format: lists of one, and bytes for text."""

    def value(one):
        one = one[0] if isinstance(one, list) else one
        return one.decode() if isinstance(one, bytes) else one

    return [{name: value(one) for name, one in sorted(row.items())} for row in rows]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFR_SEEDS", "2"))))
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_commands_agree(here, monkeypatch, suffix, seed):
    rng = random.Random(f"{suffix} {seed}")
    stored = make_dataset(rng, here / "data", suffix)
    data = "data"
    if seed % 2:
        monkeypatch.setattr(units, "UNIT_BYTES", 1500)
        monkeypatch.setattr(batch, "BATCH_BYTES", 700)
    assert plain(tfr("cat", data).rows) == plain(stored)

    options = random_options(rng, list(stored[0]))
    flags = as_flags(options)
    rows = plain(tfr("cat", data, *flags).rows)
    assert rows, options
    assert int(tfr("count", data, *flags).out.split()[-1]) == len(rows), options
    assert tfr_cli.count(data, **options) == len(rows)
    assert tfr("validate", data, "--json", *flags).json["records"] == len(rows)
    stats = tfr("stats", data, "--json", *flags).json
    assert (stats["records"], set(stats["features"])) == (len(rows), set(rows[0])), options
    assert set(tfr("schema", data, "--json", *flags).json["features"]) == set(rows[0])
    assert plain(tfr_cli.read(data, **options)) == rows
    assert plain(pa.table(tfr_cli.scan(data, **options)).to_pylist()) == rows

    target = rng.choice(TARGETS)
    tfr("split", data, "--shards", 3, "-o", f"shards/part.{target}", *flags)
    assert plain(tfr("cat", "shards").rows) == rows
    parts = [row for part in range(3) for row in tfr_cli.read(data, shard=(part, 3))]
    assert sorted(plain(parts), key=lambda row: row["id"]) == plain(stored)

    tfr("convert", data, "-o", f"copy.{target}")
    tfr("diff", data, f"copy.{target}")
    tfr("diff", data, f"copy.{target}", *flags)
    tfr("drift", data, f"copy.{target}")
    (here / "contract.json").write_text(tfr("schema", data, "--json").out)
    for path in (data, f"copy.{target}"):
        tfr("validate", path, "--schema", "contract.json", "--strict")


@pytest.fixture(params=["tfrecord", "avro", "parquet", "csv", "jsonl"])
def pets(request, here):
    rows = [{"id": number} for number in range(2)]
    for label in ("cat", "dog"):
        tfr_cli.write(rows, here / f"{label}s/label={label}/part.{request.param}")
    return request.param


def test_a_folders_value_is_a_field_to_every_command(pets, here):
    assert "label" in tfr("diff", CATS, DOGS, code=1).out
    assert not tfr("drift", CATS, DOGS, "--json", code=1).json["ok"]
    tfr("diff", CATS, DOGS, "--drop", "label")
    tfr("diff", CATS, DOGS, "--no-partitions")
    assert list(tfr("stats", CATS, "--fields", "label", "--json").json["features"]) == ["label"]
    tfr("merge", CATS, DOGS, "-o", f"all.{pets}")
    assert tfr_cli.count(f"all.{pets}", by="label") == {"cat": 2, "dog": 2}


def test_what_was_saved_without_the_folders_keys_still_passes(pets, here):
    tfr_cli.write(({"id": n} for n in range(300)), here / f"cats/label=cat/more.{pets}")
    (here / "contract.json").write_text(tfr("schema", CATS, "--json", "--no-partitions").out)
    (here / "stats.json").write_text(tfr("stats", CATS, "--json", "--no-partitions").out)
    tfr("validate", CATS, "--schema", "contract.json", "--strict")
    tfr("drift", "stats.json", CATS)


def test_a_function_takes_a_keyword_or_refuses_it(here):
    path = write_records(here / "a.tfrecord", [example(id=[number]) for number in range(5)])
    assert tfr_cli.count(path, watch=0.02, idle_timeout=0.2) == 5
    assert tfr_cli.count(path, limit=2) == tfr_cli.count(path, tail=2) == 2
    for function in (tfr_cli.count, tfr_cli.validate, tfr_cli.read, tfr_cli.scan):
        with pytest.raises(TypeError, match="unexpected keyword 'to'"):
            function(path, to="nonsense")
    with pytest.raises(TypeError, match="is it 'fields'"):
        tfr_cli.read(path, feilds="id")


def test_the_closing_line_is_the_same_on_any_number_of_threads(here):
    write_records(here / "a", (example(id=[n], pad=[bytes(9000)]) for n in range(1000)))
    command = ["convert", "a", "--where", "id >= 0", "-n", 5, "-o", "o.tfrecord", "-f"]
    (line,) = {tfr(*command, "-j", jobs).err for jobs in (1, 2, 8)}
    assert "--where" not in line


def test_a_step_changes_only_the_fields_that_it_names(here):
    price = logical("decimal", "bytes", precision=18, scale=2)
    schema = record(price=price, tags={"type": "map", "values": "long"}, body="bytes")
    rows = [{"price": b"\x7b", "tags": {"a": 1}, "body": b'{"n":1}'}]
    (here / "a.avro").write_bytes(fastavro_file(schema, rows))
    types = pa.table(tfr_cli.scan("a.avro", decode="body=json")).schema
    assert (types[0].type, pa.types.is_map(types[1].type)) == (pa.decimal128(18, 2), True)
    tfr("convert", "a.avro", "--decode", "body=json", "-o", "b.avro")
    assert fastavro_rows((here / "b.avro").read_bytes())[0]["body"] == {"n": 1}


@pytest.mark.parametrize("twice", ["--schema a --schema=b", "-n 1 --limit 2", "-j1 -j2"])
def test_an_option_of_one_value_is_given_once(twice):
    assert "more than once" in tfr("cat", "x", *twice.split(), code=2).err


def test_a_dataset_has_one_shape_of_record(here):
    write_records(here / "d/a.tfrecord", [example(id=[1])])
    write_records(here / "d/b.tfrecord", [sequence_example({"id": [2]}, {"steps": [[1]]})])
    for rows in (tfr("cat", "d").rows, tfr_cli.read("d")):
        assert Counter(map(tuple, rows)) == {("context", "feature_lists"): 2}
