"""Converting by units against converting in one pass, on many small units and no pipeline."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.interop.beam.kit import files_in, joined, nested_examples
from tests.support import PicklingCluster, example, frames, write_records
from tfr_cli import read
from tfr_cli.errors import Notices, StorageError, TfrError, UsageError
from tfr_cli.operations.count import count
from tfr_cli.options.settings import Settings
from tfr_cli.plan.opening import make_job, open_dataset
from tfr_cli.sinks.distributed import write_on_cluster
from tfr_cli.sinks.files import write_file
from tfr_cli.source import units

PAYLOADS = nested_examples(75_000, 2000, seed=3)


@pytest.fixture(autouse=True)
def small_units(monkeypatch, tmp_path):
    monkeypatch.setattr(units, "UNIT_BYTES", 10_000)
    monkeypatch.chdir(tmp_path)


def run(inputs, output, runner=None, **options):
    """The count of records and of dropped stretches, or the error, and all that was said."""
    settings, said = Settings(**options), []
    job = make_job(settings, Notices(lambda *notice: said.append(notice)))._replace(cluster=runner)
    try:
        with open_dataset(inputs, settings, job) as dataset:
            if runner:
                written = write_on_cluster(dataset, settings, output)
            else:
                written = write_file(dataset, settings, output, guess=None)
    except TfrError as error:
        return error.problem, said
    return (sum(written.files.values()), written.damaged), said


def compare(folder, inputs, suffix, **options):
    for path in [*folder.glob("local/*"), *folder.glob("units/*")]:
        path.unlink()
    local = run(inputs, f"local/a{suffix}", **options)
    assert run(inputs, f"units/a{suffix}", PicklingCluster(), **options) == local, options
    if files_in(folder / "local"):
        for side in ("local", "units"):
            shards = [f"{side}/{name}" for name in files_in(folder / side)]
            run(shards, f"{side}.jsonl", force=True)
        assert (folder / "units.jsonl").read_bytes() == (folder / "local.jsonl").read_bytes()
    else:
        assert files_in(folder / "units") == []
    return local


def test_shards_join_up_to_the_input(tmp_path):
    source = write_records(tmp_path / "in.tfrecord", PAYLOADS)
    write_records(tmp_path / "out/a-00000-of-00001.tfrecord", [b"old"])
    assert "exists" in run(["in.tfrecord"], "out/a.tfrecord", PicklingCluster())[0].message
    assert run(["in.tfrecord"], "out/a.tfrecord", PicklingCluster(), force=True)[0] == (
        len(PAYLOADS),
        0,
    )
    assert files_in(tmp_path / "out") == [f"a-0000{n}-of-00008.tfrecord" for n in range(8)]
    assert joined(tmp_path / "out") == source.read_bytes()


@pytest.mark.parametrize("name", ["in.tfrecord", "in.avro"])
@pytest.mark.parametrize("seed", range(3))
def test_any_selection_over_any_damage(tmp_path, name, seed):
    rng = random.Random(seed)
    write_records(tmp_path / "sound.tfrecord", PAYLOADS)
    run(["sound.tfrecord"], name, codec="null" if name.endswith("avro") else None)
    data = bytearray((tmp_path / name).read_bytes())
    for _ in range(rng.choice([0, 1, 3, 30])):
        at = rng.randrange(1000, len(data))
        data[at : at + rng.choice([1, 1, 300])] = bytes([data[at] ^ 1])
    (tmp_path / name).write_bytes(data)
    for _ in range(2):
        compare(
            tmp_path,
            [name, name],
            ".jsonl",
            skip=rng.choice([0, rng.randrange(2 * len(PAYLOADS))]),
            sample=rng.choice([None, 0.3]),
            limit=rng.choice([None, 0, 1, rng.randrange(len(PAYLOADS))]),
            where=rng.choice([(), (), ["score > 1"], ["id < 100 or blob > 1"]]),
            seed=seed,
            skip_corrupt=rng.random() < 0.7,
        )


@pytest.mark.parametrize("suffix", [".tfrecord.gz", ".avro", ".parquet", ".csv", ".jsonl"])
def test_column_options_and_partitions(tmp_path, suffix):
    write_records(tmp_path / "t/day=1/part-0", PAYLOADS)
    write_records(tmp_path / "t/day=2/part-0", [example(id=[-1], blob=[b""])])
    columns = {"fill_null": ["score=9"], "pack": ["both=id,score"], "cast": ["both=float"]}
    result, _ = compare(tmp_path, ["t"], suffix, drop=["blob"], rename=["day=d"], **columns)
    assert result == (len(PAYLOADS) + 1, 0)
    assert json.loads((tmp_path / "units.jsonl").read_text().splitlines()[-1])["both"] == [-1, 9]


def test_warnings_are_folded_across_units_and_strict_fails_on_them(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jsonl").write_text('{"t":1700000001.0}\n' * 3)
    problem, _ = compare(tmp_path, ["a.jsonl", "b.jsonl"], ".tfrecord")
    assert problem.code == "float32-loss"
    allow = ["float32-loss"]
    result, said = compare(tmp_path, ["a.jsonl", "b.jsonl"], ".tfrecord", allow=allow)
    assert result == (6, 0) and "6 times in all" in said[-1][1]
    problem, _ = compare(tmp_path, ["a.jsonl", "b.jsonl"], ".tfrecord", allow=allow, strict=True)
    assert "--strict" in problem.message


def test_a_misfit_in_a_late_unit_leaves_no_shard(tmp_path):
    write_records(tmp_path / "in.tfrecord", [*PAYLOADS, example(id=[0.5])])
    problem, _ = compare(tmp_path, ["in.tfrecord"], ".tfrecord", cast=["id=int64"])
    assert problem.place.record == len(PAYLOADS)


def test_no_input_gives_one_empty_shard(tmp_path):
    assert run(["absent"], "out/a.tfrecord", PicklingCluster(), allow_missing=True)[0] == (0, 0)
    assert files_in(tmp_path / "out") == ["a-00000-of-00001.tfrecord"]


def test_an_input_that_changes_between_the_passes_is_no_verdict(tmp_path):
    source = write_records(tmp_path / "in.tfrecord", [b"", b""])

    class Changing(PicklingCluster):
        def map(self, work, tasks):
            results = list(super().map(work, tasks))
            source.write_bytes(frames([bytes(16)]))
            return iter(results)

    problem, _ = run(["in.tfrecord"], "out/a.tfrecord", Changing())
    assert problem.code == StorageError.default_code and "changed" in problem.message
    assert files_in(tmp_path / "out") == []


def test_values_are_counted_as_in_one_pass():
    write_records(Path("a.tfrecord"), PAYLOADS)
    settings = Settings(where=["id > 9"], by="score")
    job = make_job(settings, Notices())._replace(cluster=PicklingCluster())
    with open_dataset(["a.tfrecord"], settings, job) as dataset:
        values = count(dataset, settings).values
        with pytest.raises(UsageError, match="--unique needs the whole input"):
            count(dataset, Settings(unique=True))
    assert dict(values) == Counter(row["score"][0] for row in read("a.tfrecord", skip=10))


@pytest.mark.parametrize(
    "option",
    [
        {"shuffle": True}, {"unique": True}, {"unique_by": ["id"]}, {"limit_per": ["id=1"]},
        {"tail": 1}, {"rejects": "r.jsonl"},
    ],
)  # fmt: skip
def test_what_needs_the_whole_input_is_refused(option):
    write_records(Path("in.tfrecord"), PAYLOADS)
    problem, _ = run(["in.tfrecord"], "a.tfrecord", PicklingCluster(), **option)
    assert f"--{next(iter(option)).replace('_', '-')} needs the whole input" in problem.message
